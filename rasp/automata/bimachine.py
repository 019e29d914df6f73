"""A sequence as a function of the token and of two automata, which read what stands before it and after it.

The second reads backwards. An attention that looks back extends the first automaton with the best position so far, for
every query and every state of the second; one that looks ahead is the mirror image. Both are minimised after each step.
Two sequences differ exactly if some cell of their joint table does, and the shortest paths to that cell spell a
shortest word that shows it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rasp.automata.tables import Budget, Codes, Paths, minimise, product, restarted


def identity(value: Hashable) -> Hashable:
    """Tells apart values that are equal and print differently: 1, 1.0 and True, or 0.0 and -0.0."""
    if isinstance(value, tuple):
        return tuple(map(identity, value))
    return type(value), value.hex() if isinstance(value, float) else value


@dataclass(frozen=True, eq=False)
class Coded:
    """An array of Python values. Each of `values` occurs in it."""

    codes: Codes
    values: Sequence[Any]

    def relabelled(self, values: Iterable[Hashable]) -> Coded:
        """With a new value for each old one."""
        distinct: dict[Hashable, tuple[int, Hashable]] = {}
        new = [distinct.setdefault(identity(value), (len(distinct), value))[0] for value in values]
        return Coded(np.array(new, np.int32)[self.codes], [value for _, value in distinct.values()])


def coded(array: Codes, values: Sequence[Any] | None = None) -> Coded:
    """The numbers in `array`, or the `values` that they index."""
    top = int(array.max()) + 1
    if top > 4 * array.size + 1024:
        present, codes = np.unique(array, return_inverse=True)
    else:
        occurs = np.zeros(top, bool)
        occurs[array] = True
        present, codes = np.flatnonzero(occurs), (occurs.cumsum(dtype=np.int32) - 1)[array]
    return Coded(codes, present.tolist() if values is None else [values[code] for code in present])


def together(parts: Sequence[Coded], budget: Budget) -> Coded:
    """Tuples of the values that stand in the same cell. The arrays are broadcast."""
    shape = np.broadcast_shapes(*{part.codes.shape for part in parts})
    budget.allow(cells=math.prod(shape))
    joint = Coded(np.zeros(shape, np.int32), [()])
    for part in parts:
        count = len(part.values)
        pairs = coded(joint.codes.astype(np.int64) * count + part.codes)
        budget.allow(cells=len(pairs.values) * (len(parts) + 20))
        joint = Coded(pairs.codes, [(*joint.values[pair // count], part.values[pair % count]) for pair in pairs.values])
    return joint


@dataclass(frozen=True, eq=False)
class Bimachine:
    """`cells[l, a, r]` is the value at a token a, where the tokens before it lead `left` to l, and those after it,
    read backwards, lead `right` to r. Those three parts of a word are independent, so every cell occurs.

    There are cells for every letter, or for a single one that the holder knows.
    """

    left: Codes
    right: Codes
    cells: Coded

    @staticmethod
    def causal(left: Codes, cells: Coded) -> Bimachine:
        """From the values by state and token."""
        return Bimachine(left, np.zeros_like(left[:1]), Coded(cells.codes[:, :, None], cells.values))

    @staticmethod
    def periodic(period: int, letters: int, budget: Budget) -> Bimachine:
        """Its value is the position modulo the period, times `letters`, plus the token's letter."""
        budget.allow(states=period, cells=period * letters)
        left = np.repeat((np.arange(period)[:, None] + 1) % period, letters, axis=1)
        return Bimachine.causal(left, coded(np.arange(left.size).reshape(left.shape)))

    @property
    def values(self) -> Sequence[Any]:
        return self.cells.values

    def map(self, function: Callable[[Any], Hashable]) -> Bimachine:
        return self.relabelled(map(function, self.values))

    def relabelled(self, values: Iterable[Hashable]) -> Bimachine:
        return replace(self, cells=self.cells.relabelled(values)).minimised()

    def at_token(self, letter: int) -> Bimachine:
        """With the cells of that letter alone."""
        return replace(self, cells=coded(self.cells.codes[:, [letter]], self.values)).minimised()

    def minimised(self) -> Bimachine:
        left, right, codes = self.left, self.right, self.cells.codes
        if len(left) > 1:
            left, kept = minimise(left, codes)
            codes = codes[kept]
        if len(right) > 1:
            right, kept = minimise(right, codes.T)
            codes = codes[:, :, kept]
        return Bimachine(left, right, Coded(codes, self.values))

    def mirrored(self) -> Bimachine:
        return Bimachine(self.right, self.left, Coded(self.cells.codes.T, self.values))

    def at_end(self) -> Bimachine:
        """At each position, the value that it would have if the word ended there."""
        return Bimachine.causal(self.left, coded(self.cells.codes[:, :, 0], self.values)).minimised()

    def restricted(self, letters: Codes, start: int = 0) -> Bimachine:
        """On words of those letters, in that order, which follow a prefix that leads `left` to `start`."""
        left, before = restarted(self.left[:, letters], start)
        right, after = restarted(self.right[:, letters], 0)
        here = letters if self.cells.codes.shape[1] > 1 else np.arange(1)
        cells = coded(self.cells.codes[np.ix_(before, here, after)], self.values)
        return Bimachine(left, right, cells).minimised()

    def shortest_word(self, wanted: Callable[[Any], bool], first_letter: int) -> list[int] | None:
        """A shortest word on which some position holds a wanted value. The cells start at `first_letter`."""
        states, letters, others = np.nonzero(np.array(list(map(wanted, self.values)))[self.cells.codes])
        if not len(states):
            return None
        before, after = Paths(self.left), Paths(self.right)
        best = (before.lengths[states] + after.lengths[others]).argmin()
        return [*before.word(states[best]), first_letter + int(letters[best]), *reversed(after.word(others[best]))]


def aligned(machines: Sequence[Bimachine], budget: Budget) -> tuple[Codes, Codes, list[Coded]]:
    """One pair of automata that serves all the machines, and the cells of each over that pair."""
    left, before = product([machine.left for machine in machines], budget)
    right, after = product([machine.right for machine in machines], budget)
    budget.allow(cells=len(left) * machines[0].cells.codes.shape[1] * len(right) * (1 + len(machines) // 8))
    cells = [
        Coded(machine.cells.codes[states][:, :, others], machine.values)
        for machine, states, others in zip(machines, before, after)
    ]
    return left, right, cells


def join(machines: Sequence[Bimachine], budget: Budget) -> Bimachine:
    """The sequence of the tuples of their values."""
    left, right, cells = aligned(machines, budget)
    return Bimachine(left, right, together(cells, budget))
