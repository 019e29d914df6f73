"""Makes gates, sharing equal ones and folding constants, and whole numbers as weighted sums of wires."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rasp.errors import RaspError

MAX_GATES = 500_000
MAX_WIRES = 20_000_000
_MAX_FAN_IN = 1 << 62
_WIRES_PER_VALUE = 8  # past this, a sum is written in unary

# A wire is a number: the two constants, then the inputs, then the gates.
FALSE, TRUE = 0, 1
FIRST_INPUT = 2


class Gate(NamedTuple):
    kind: str  # "not", "and", "or" or "majority"
    inputs: tuple[int, ...]
    repeats: tuple[int, ...] = ()  # of a majority gate: how many times each input is wired to it


@dataclass(frozen=True)
class Sum:
    """A constant, plus the weight of each wire that is on."""

    weights: Mapping[int, int] = field(default_factory=dict)
    constant: int = 0
    known: tuple[int, int] | None = None  # bounds that the weights do not show, since some wires exclude others

    @property
    def least(self) -> int:
        return self.constant + sum(weight for weight in self.weights.values() if weight < 0)

    @property
    def bounds(self) -> tuple[int, int]:
        return self.known or (self.least, self.least + sum(map(abs, self.weights.values())))


def too_large(what: str) -> RaspError:
    return RaspError(f"the circuit is too large: {what}", hint="ask for a shorter length")


class Gates:
    def __init__(self, inputs: int) -> None:
        self.wires: dict[Gate, int] = {}
        self._first = FIRST_INPUT + inputs
        self._negations = {FALSE: TRUE, TRUE: FALSE}
        self._work = 0
        self.spend(40 * inputs)

    def spend(self, wires: int) -> None:
        """Counts wires that are only considered too, so that the limit also bounds the time."""
        self._work += wires
        if self._work > MAX_WIRES or len(self.wires) > MAX_GATES:
            raise too_large(f"the limit is {MAX_GATES:,} gates and {MAX_WIRES:,} wires")

    def _gate(self, gate: Gate) -> int:
        return self.wires.setdefault(gate, self._first + len(self.wires))

    def negation(self, wire: int) -> int:
        if wire not in self._negations:
            self._negations[wire] = self._gate(Gate("not", (wire,)))
            self._negations[self._negations[wire]] = wire
        return self._negations[wire]

    def all_of(self, wires: Iterable[int]) -> int:
        return self._connected("and", wires, TRUE, FALSE)

    def any_of(self, wires: Iterable[int]) -> int:
        return self._connected("or", wires, FALSE, TRUE)

    def _connected(self, kind: str, wires: Iterable[int], neutral: int, deciding: int) -> int:
        inputs = set(wires)
        self.spend(len(inputs) + 4)
        if deciding in inputs:
            return deciding
        inputs.discard(neutral)
        return self._gate(Gate(kind, tuple(sorted(inputs)))) if len(inputs) > 1 else next(iter(inputs), neutral)

    def total(self, terms: Iterable[tuple[int, int]], constant: int = 0) -> Sum:
        """Of pairs of a wire and a weight."""
        weights: dict[int, int] = {}
        for wire, weight in terms:
            weights[wire] = weights.get(wire, 0) + weight
        self.spend(2 * len(weights))
        constant += weights.pop(TRUE, 0)
        return Sum({wire: weight for wire, weight in weights.items() if weight and wire != FALSE}, constant)

    def combination(self, *parts: tuple[int, Sum]) -> Sum:
        """Of pairs of a factor and a sum."""
        terms = ((wire, factor * weight) for factor, part in parts for wire, weight in part.weights.items())
        total = self.total(terms, sum(factor * part.constant for factor, part in parts))
        if not any(part.known for _, part in parts):
            return total
        lows, highs = zip(*(sorted(factor * bound for bound in part.bounds) for factor, part in parts))
        return self._within(total, sum(lows), sum(highs))

    def choice(self, condition: int, then: Sum, otherwise: Sum) -> Sum:
        shared = {wire: weight for wire, weight in then.weights.items() if otherwise.weights.get(wire) == weight}
        terms = [(condition, then.constant - otherwise.constant), *shared.items()]
        for holds, branch in ((condition, then), (self.negation(condition), otherwise)):
            terms += [(self.all_of([holds, wire]), w) for wire, w in branch.weights.items() if wire not in shared]
        lows, highs = zip(then.bounds, otherwise.bounds)
        return self._within(self.total(terms, otherwise.constant), min(lows), max(highs))

    def _within(self, number: Sum, low: int, high: int) -> Sum:
        """A choice can double the wires of a sum, so a chain of them needs this to stay polynomial."""
        least, most = number.bounds
        low, high = max(low, least), min(high, most)
        if len(number.weights) > _WIRES_PER_VALUE * (high - low + 1):
            number = self.total([(self.at_least(number, value), 1) for value in range(low + 1, high + 1)], low)
        return replace(number, known=(low, high))

    def at_least(self, number: Sum, bound: int) -> int:
        """One majority gate, padded with a constant so that its middle falls on the bound."""
        self.spend(3 * len(number.weights))
        unit = math.gcd(*number.weights.values()) or 1
        needed = -((number.least - bound) // unit)
        available = sum(map(abs, number.weights.values())) // unit
        if not 0 < needed <= available:
            return TRUE if needed <= 0 else FALSE
        if available > _MAX_FAN_IN // 2:
            raise RaspError("the program's constants are too large: a majority gate would have over 2^62 inputs")
        repeats: dict[int, int] = {}
        for wire, weight in number.weights.items():
            literal = wire if weight > 0 else self.negation(wire)
            repeats[literal] = repeats.get(literal, 0) + abs(weight) // unit
        if padding := available + 1 - 2 * needed:
            repeats[TRUE if padding > 0 else FALSE] = abs(padding)
        return self._gate(Gate("majority", *zip(*sorted(repeats.items()))))
