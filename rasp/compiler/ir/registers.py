"""The parts of the register form: registers, which become residual dimensions, and linear forms in them.

A register is written once, by the embedding, a head or some neurons. A linear step takes no register and no weights of
its own: `2a - b` is a form, which folds into the weights of whatever reads it.

At the start token every register is 0, unless it is `wild`. A form's constant is a multiple of `ONE`, which is 0
there too. So the start token looks like no position at all to a head, and no construction has to allow for it.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from rasp.compiler.provenance import Purpose
from rasp.transformer.masks import Mask


@dataclass(frozen=True)
class TokenFeature:
    values: tuple[float, ...]  # by symbol


@dataclass(frozen=True)
class Flag:
    at_start: bool  # 1 at the start token only, or at every other position


@dataclass(frozen=True)
class Power:
    exponent: int  # of the position, with the start token at 0


@dataclass(frozen=True)
class Periodic:
    values: tuple[float, ...]  # by i % len(values)


@dataclass(frozen=True)
class PositionTable:
    values: tuple[float, ...]  # by i


@dataclass(frozen=True)
class ScoredHead:
    mask: Mask
    weighting: str
    score: tuple[tuple[LinearForm, LinearForm], ...]  # the sum of query times key
    scale: int = 1
    wild: bool = False  # from the start token it sees other positions, so what it reads is not 0 there


@dataclass(frozen=True)
class Read:
    head: ScoredHead
    value: LinearForm


@dataclass(frozen=True)
class Neurons:
    weights: tuple[tuple[LinearForm, float], ...]  # the sum of ReLU(form) times weight


Writer = TokenFeature | Flag | Power | Periodic | PositionTable | Read | Neurons


@dataclass(frozen=True, eq=False, repr=False)
class Register:
    writer: Writer
    label: str
    purpose: Purpose
    low: float  # the bounds hold at every position but the start token's
    high: float
    error: float = 0.0  # 0 promises an exact integer
    wild: bool = False  # it may be other than 0 at the start token
    also_serves: dict[Purpose, None] = field(default_factory=dict)  # it is shared, or does the work of several lines

    @property
    def magnitude(self) -> float:
        return max(-self.low, self.high)

    @property
    def is_computed(self) -> bool:
        """Whether a layer writes it, and not the embedding."""
        return isinstance(self.writer, Read | Neurons)

    @property
    def inputs(self) -> list[Register]:
        forms: list[LinearForm] = []
        if isinstance(self.writer, Read):
            forms = [form for term in self.writer.head.score for form in term] + [self.writer.value]
        elif isinstance(self.writer, Neurons):
            forms = [form for form, _ in self.writer.weights]
        return list(dict.fromkeys(register for form in forms for register in form.terms))


class LinearForm:
    """A linear combination of registers, with bounds on its value. Forms with equal terms are equal."""

    __slots__ = ("_hash", "high", "low", "terms")

    def __init__(self, terms: Mapping[Register, float], low: float, high: float) -> None:
        self.terms = terms
        self.low = low
        self.high = high
        self._hash: int | None = None

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self.terms.items()))
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LinearForm) and self.terms == other.terms

    def __add__(self, other: LinearForm | float) -> LinearForm:
        if type(other) is int and other and ONE_REGISTER not in self.terms:  # as for each neuron of a wide table
            return LinearForm({**self.terms, ONE_REGISTER: other}, self.low + other, self.high + other)
        return total([self, other if isinstance(other, LinearForm) else ONE * other])

    def __sub__(self, other: LinearForm | float) -> LinearForm:
        return self + other * -1

    def __rsub__(self, other: float) -> LinearForm:
        return -self + other

    def __neg__(self) -> LinearForm:
        return self * -1

    def __mul__(self, factor: float) -> LinearForm:
        if not factor:
            return NOTHING
        low, high = sorted((self.low * factor, self.high * factor))
        return LinearForm({register: plain(weight * factor) for register, weight in self.terms.items()}, low, high)

    def within(self, low: float, high: float) -> LinearForm:
        return LinearForm(self.terms, max(self.low, low), min(self.high, high))

    @property
    def magnitude(self) -> float:
        return max(-self.low, self.high)

    @property
    def mass(self) -> float:
        """Bounds every partial sum, in whatever order the terms are added."""
        return sum(abs(weight) * register.magnitude for register, weight in self.terms.items())

    @property
    def integral(self) -> bool:
        return all(isinstance(weight, int) and not register.error for register, weight in self.terms.items())

    @property
    def wild(self) -> bool:
        return any(register.wild for register in self.terms)


Score = Sequence[tuple[LinearForm, LinearForm]]  # the sum of query times key


def power_of_two(least: float) -> int:
    return 1 << (math.ceil(least) - 1).bit_length()


def plain(number: float) -> float:
    """An int wherever the number is whole."""
    return int(number) if not isinstance(number, float) or number.is_integer() else number


def form_of(register: Register) -> LinearForm:
    return LinearForm({register: 1}, register.low, register.high)


def total(forms: Iterable[LinearForm]) -> LinearForm:
    terms: dict[Register, float] = {}
    low: float = 0
    high: float = 0
    for form in forms:
        low, high = low + form.low, high + form.high
        for register, weight in form.terms.items():
            terms[register] = plain(terms[register] + weight) if register in terms else weight
    return LinearForm({register: weight for register, weight in terms.items() if weight}, low, high)


ONE_REGISTER = Register(Flag(at_start=False), "one", Purpose("one", "one"), 1, 1)
START_REGISTER = Register(Flag(at_start=True), "start", Purpose("start", "start"), 0, 0)
ONE = form_of(ONE_REGISTER)
START = form_of(START_REGISTER)
NOTHING = LinearForm({}, 0, 0)
