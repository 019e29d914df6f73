"""Settles what the user left open: the longest word, whether there is a start token, and how much is tabulated.

An *attempt* rewrites and lowers the program for one target, and gives a plan or a refusal. Constructions that grow
with the length are allowed only when the user has stated one, and only if the attempt without them says it needs them.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from rasp.compiler import lengths
from rasp.compiler.ir.forms import HeadForm, RegisterForm
from rasp.compiler.lower import lower
from rasp.compiler.meanings import Meanings
from rasp.compiler.provenance import purposes
from rasp.compiler.rewrite import rewrite
from rasp.compiler.rewrite.encodings import lists_by_position
from rasp.compiler.samples import Samples
from rasp.compiler.target import NeedsLength, NeedsStart, Refusal, Target, TooLarge, TooLong
from rasp.errors import RaspError
from rasp.graph.nodes import Kind, walk
from rasp.graph.values import MAX_LISTED_VALUES, Values

_TRIAL_LENGTH = 16  # on shorter words, a table by position can shrink to nothing by accident
_MOST_TABLED = 1 << 16
_PROMISED_FOR_COUNTING = 1_000_000


@dataclass(frozen=True)
class Plan:
    heads: HeadForm
    registers: RegisterForm


class Planner:
    def __init__(self, samples: Samples, target: Target, written: Values | None = None) -> None:
        """`written` may bring what is known already of the values of the program."""
        built = samples.built
        self._samples = samples
        self._target = target
        self._outputs = [binding for binding in (built.output, built.next) if binding]
        self._purposes = purposes(built, self._outputs)
        self._meanings = Meanings(self._samples, self._purposes)
        self._written = written or Values(target.alphabet)
        self._plans: dict[float, Plan | Refusal] = {}

    def plans(self, length: int | None, dialect: str) -> Iterator[Plan]:
        """For that length or the longest that holds, best first. The next is for a model that turns out too large.

        Where there is none it raises the refusal, with the way out.
        """
        roots = [binding.node for binding in self._outputs]
        if dialect != "rasp":
            yield from self._as_promised(length, endless=dialect == "brasp" and not self._target.averages_only)
        if length and lists_by_position(roots, self._written, length):
            # The list is no shorter than a table by position, and would take layers of neurons.
            encoded = Planner(self._samples, self._target, self._written)._attempt(length, stated=True)
            yield from [encoded] if isinstance(encoded, Plan) else []
        yield self._longest() if length is None else self._up_to(length)

    def _as_promised(self, length: int | None, endless: bool) -> Iterator[Plan]:
        """For a `brasp` or `crasp` program with finitely many values, but too many to list by default.

        Arithmetic on wide values is smaller than their tables, but may look positions up, which limits the length.
        `brasp` promises no start token and no limit, and `crasp` a million tokens.
        """
        nodes = walk(binding.node for binding in self._outputs)
        if not any(facts.finite and facts.values is None for facts in map(self._written.__getitem__, nodes)):
            return
        for most_listed in (MAX_LISTED_VALUES, _MOST_TABLED):
            planner = Planner(self._samples, replace(self._target, most_listed=most_listed), self._written)
            if endless:
                found = planner._stages(planner._target)
            elif isinstance(found := planner._unstated(lengths.rounded_up(length or _PROMISED_FOR_COUNTING)), Plan):
                found = found if length else planner._longest()
            if isinstance(found, Plan):
                yield found

    def _longest(self) -> Plan:
        if isinstance(endless := self._unstated(math.inf), Plan):
            return endless
        trial = self._unstated(_TRIAL_LENGTH)
        if isinstance(trial, Plan):
            return _required(self._unstated(lengths.longest(self._unstated, _TRIAL_LENGTH)))
        if Kind.FLOAT in self._written[self._samples.output.node].kind:
            # A real that is 0 on all short words must be exact on them. Longer words give it a size, and a tolerance.
            sized = self._samples.length_with_size()
            if sized and isinstance(self._unstated(sized), Plan):
                return _required(self._unstated(lengths.longest(self._unstated, sized)))
        if not isinstance(trial, TooLong):
            raise trial
        if not (length := lengths.longest(self._unstated, below=_TRIAL_LENGTH)):
            raise self._explained(trial, None, 0)
        return _required(self._unstated(length))

    def _up_to(self, length: int) -> Plan:
        found = self._unstated(lengths.rounded_up(length))
        if not isinstance(found, NeedsLength | TooLong):
            return _required(found)
        if isinstance(found, TooLong) and (limit := lengths.longest(self._unstated, below=length)):
            raise self._explained(found, length, limit)
        found = self._attempt(length, stated=True)
        if isinstance(found, TooLong):
            hopeless = not lengths.longest(lambda shorter: self._attempt(shorter, stated=True), below=min(length, 3))
            raise self._explained(found, length, 0 if hopeless else None)
        if isinstance(found, TooLarge):
            raise RaspError(found.message, found.origin, f"use a smaller max_len, or {found.hint}")
        return _required(found)

    def _explained(self, refusal: TooLong, length: int | None, limit: int | None) -> RaspError:
        """`limit` is the longest length that would do, or None if that is not known."""
        ways = [f"a max_len of at most {limit:,}"] if limit else ["a smaller max_len"] if limit is None else []
        ways += ["float64"] if self._target.floats.name == "float32" else []
        message = refusal.message + (f" on words of {length:,} tokens" if length else ", however short the word")
        return RaspError(message, refusal.origin, f"use {', or '.join(ways or ['smaller constants'])}")

    def _unstated(self, length: float) -> Plan | Refusal:
        """With no construction that grows with the length."""
        if length not in self._plans:
            self._plans[length] = self._attempt(length, stated=False)
        return self._plans[length]

    def _attempt(self, length: float, stated: bool) -> Plan | Refusal:
        """Once one attempt has needed a start token, all later ones have it."""
        found = self._stages(replace(self._target, length=length, length_stated=stated))
        if not isinstance(found, NeedsStart):
            return found
        self._target = replace(self._target, start=True)
        return self._attempt(length, stated)

    def _stages(self, target: Target) -> Plan | Refusal | NeedsStart:
        heads = rewrite(self._samples, target, self._purposes, self._written)
        if isinstance(heads, Refusal):
            return heads
        registers = lower(heads, self._samples.largest_output, self._meanings)
        return Plan(heads, registers) if isinstance(registers, RegisterForm) else registers


def _required(found: Plan | Refusal) -> Plan:
    if isinstance(found, Refusal):
        raise found
    return found
