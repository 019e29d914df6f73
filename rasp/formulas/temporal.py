"""Temporal formulas that share their parts, and are simplified as they are made.

Text cannot share, so a formula of a few hundred parts may be far too long to write. Each knows its `size` written out.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from rasp.errors import RaspError

_MOST_STEPS = 300_000


class Sign(Enum):
    TOKENS = auto()  # its `detail` is a set of letters: all for true, and none for false
    REMAINDER = auto()  # its `detail` is a modulus and the position's remainder
    NOT = auto()
    AND = auto()
    OR = auto()
    IFF = auto()
    # These look back if the `detail` is -1, and ahead if it is 1. The last two include the present position.
    STEP = auto()
    SOMETIME = auto()
    UNTIL = auto()


@dataclass(frozen=True, eq=False)
class Formula:
    sign: Sign
    parts: tuple[Formula, ...]
    detail: object
    letters: frozenset[int]  # it is false wherever the token is not one of these
    size: int


def directions(formula: Formula) -> set[object]:
    """The ways in which its temporal operators look: -1 for back, and 1 for ahead."""
    parts, seen = [formula], {formula}
    for part in parts:
        parts += (new := set(part.parts) - seen)
        seen |= new
    return {part.detail for part in parts if part.sign in (Sign.STEP, Sign.SOMETIME, Sign.UNTIL)}


class Formulas:
    def __init__(self, letters: int) -> None:
        self._all = frozenset(range(letters))
        self._made: dict[object, Formula] = {}
        self._steps = 0
        self.true, self.false = self.tokens(self._all), self.tokens(())

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            message = f"the program's values fall into too many cases for a formula: over {_MOST_STEPS:,} steps"
            raise RaspError(message, hint="`to_dfa` or `rasp dfa` may still give its automaton")

    def _make(self, sign: Sign, parts: tuple[Formula, ...], detail: object, letters: frozenset[int]) -> Formula:
        self.spend(1)
        size = 1 + sum(part.size for part in parts)
        return self._made.setdefault((sign, parts, detail), Formula(sign, parts, detail, letters, size))

    def tokens(self, letters: Iterable[int]) -> Formula:
        chosen = frozenset(letters)
        return self._make(Sign.TOKENS, (), chosen, chosen)

    def remainder(self, modulus: int, rest: int) -> Formula:
        return self._make(Sign.REMAINDER, (), (modulus, rest), self._all)

    def negation(self, formula: Formula) -> Formula:
        if formula.sign is Sign.TOKENS:
            return self.tokens(self._all - formula.letters)
        return formula.parts[0] if formula.sign is Sign.NOT else self._make(Sign.NOT, (formula,), None, self._all)

    def all(self, *formulas: Formula) -> Formula:
        tests, rest = self._sorted_out(Sign.AND, formulas)
        letters = self._all.intersection(*(formula.letters for formula in formulas))
        if not letters or self._has_opposites(rest):
            return self.false
        implied = self._all.intersection(*(part.letters for part in rest))
        test = [self.tokens(letters)] if tests and letters != implied else []
        return self._joined(Sign.AND, [*test, *rest], letters) or self.true

    def any(self, *formulas: Formula) -> Formula:
        tests, rest = self._sorted_out(Sign.OR, formulas)
        certain = frozenset[int]().union(*(test.letters for test in tests))
        if certain == self._all or self._has_opposites(rest):
            return self.true
        rest = [part for part in rest if not part.letters <= certain]
        if len(rest) == 2 and not certain and self._are_both_or_neither(*rest):
            return self._make(Sign.IFF, min(rest, key=lambda part: part.size).parts, None, self._all)
        letters = certain.union(*(part.letters for part in rest))
        return self._joined(Sign.OR, [self.tokens(certain)] * bool(certain) + rest, letters) or self.false

    def _sorted_out(self, sign: Sign, formulas: Iterable[Formula]) -> tuple[list[Formula], list[Formula]]:
        """The tests of the token, and the other parts, each once."""
        parts = dict.fromkeys(part for one in formulas for part in (one.parts if one.sign is sign else [one]))
        self.spend(len(parts) // 8)
        return [x for x in parts if x.sign is Sign.TOKENS], [x for x in parts if x.sign is not Sign.TOKENS]

    def _has_opposites(self, parts: list[Formula]) -> bool:
        return not {part.parts[0] for part in parts if part.sign is Sign.NOT}.isdisjoint(parts)

    def _are_both_or_neither(self, one: Formula, other: Formula) -> bool:
        pairs = one.sign is other.sign is Sign.AND and len(one.parts) == 2
        return pairs and set(map(self.negation, one.parts)) == set(other.parts)

    def _joined(self, sign: Sign, parts: list[Formula], letters: frozenset[int]) -> Formula | None:
        return self._make(sign, tuple(parts), None, letters) if len(parts) > 1 else next(iter(parts), None)

    def step(self, way: int, formula: Formula) -> Formula:
        return formula if formula is self.false else self._make(Sign.STEP, (formula,), way, self._all)

    def until(self, way: int, meanwhile: Formula, goal: Formula) -> Formula:
        if goal in (self.true, self.false) or meanwhile is self.false:
            return goal
        if meanwhile is self.true or meanwhile is self.negation(goal):
            return self._make(Sign.SOMETIME, (goal,), way, self._all)
        return self._make(Sign.UNTIL, (meanwhile, goal), way, self._all)

    def sometime(self, way: int, formula: Formula) -> Formula:
        return self.until(way, self.true, formula)
