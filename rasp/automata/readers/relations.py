"""Formulas with free variables, as automata over marked words.

A variable's position is shown by a mark on that token, so an automaton with k variables reads a token and k bits.
`and` is then a product, `not` swaps the verdicts, and `exists` guesses where the mark is. Only words with one mark for
each variable are ever asked about, so an automaton may do anything on the others.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from typing import Any

import numpy as np

from rasp.automata.tables import Budget, Codes, Work, explore, minimise, product


@dataclass(frozen=True)
class Machine:
    """A minimal automaton. Its column for a letter and k bits is that letter followed by the bits, in binary."""

    rows: tuple[tuple[int, ...], ...]
    accepting: tuple[bool, ...]


@dataclass(frozen=True)
class Relation:
    variables: tuple[str, ...]
    machine: Machine

    def __invert__(self) -> Relation:
        return replace(
            self, machine=Machine(self.machine.rows, tuple(not verdict for verdict in self.machine.accepting))
        )


class Relations:
    """Builds relations over some number of letters. A formula that repeats a part pays for it once."""

    def __init__(self, letters: int, budget: Budget) -> None:
        self._letters = letters
        self._budget = budget
        self._work = Work(budget)
        self._product, self._projection = cache(self._multiply), cache(self._project)

    def scanning(
        self, variables: Sequence[str], start: Hashable, step: Callable[[Any, int, Sequence[int]], Hashable]
    ) -> Relation:
        """`step` takes a state, a letter and the variables' bits. It gives the next state; "yes" and "no" are final."""
        columns = list(np.ndindex(self._letters, *[2] * len(variables)))

        def successors(state: Hashable) -> list[Hashable]:
            return [state if state in ("yes", "no") else step(state, letter, bits) for letter, *bits in columns]

        states, table = explore(start, successors, self._budget)
        return Relation(tuple(variables), self._minimal(table, [state == "yes" for state in states]))

    def constant(self, truth: bool) -> Relation:
        return Relation((), Machine(((0,) * self._letters,), (truth,)))

    def all(self, relations: Iterable[Relation]) -> Relation:
        return reduce(self._both, relations)

    def exists(self, variable: str, relation: Relation) -> Relation:
        """Words are not empty, so a variable that is not used changes nothing."""
        if variable not in relation.variables:
            return relation
        place, others = (
            relation.variables.index(variable),
            tuple(name for name in relation.variables if name != variable),
        )
        return Relation(others, self._projection(relation.machine, len(others) + 1, place))

    def _both(self, left: Relation, right: Relation) -> Relation:
        variables = tuple(dict.fromkeys(left.variables + right.variables))
        places = tuple(map(variables.index, right.variables))
        return Relation(variables, self._product(left.machine, len(left.variables), right.machine, places))

    def _multiply(self, left: Machine, count: int, right: Machine, places: tuple[int, ...]) -> Machine:
        """The left machine has the first `count` variables, and the right one those at `places`."""
        width = max([count, *(place + 1 for place in places)])
        self._work.spend((len(left.rows) + len(right.rows)) * self._letters << width)
        tables = [self._widened(left, range(count), width), self._widened(right, places, width)]
        table, (ours, theirs) = product(tables, self._budget)
        return self._minimal(table, (np.array(left.accepting)[ours] & np.array(right.accepting)[theirs]).tolist())

    def _widened(self, machine: Machine, places: Sequence[int], width: int) -> Codes:
        columns = np.arange(self._letters << width)
        own = columns >> width
        for place in places:
            own = 2 * own + (columns >> (width - 1 - place) & 1)
        return np.array(machine.rows)[:, own]

    def _project(self, machine: Machine, width: int, place: int) -> Machine:
        """A state is where the machine is if the mark is still to come, and everywhere it may be if it has passed."""
        by_bit = np.array(machine.rows).reshape(len(machine.rows), self._letters << place, 2, 1 << (width - 1 - place))
        plain, marked = (by_bit[:, :, bit].reshape(len(by_bit), -1).tolist() for bit in (0, 1))

        def successors(state: tuple[int, frozenset[int]]) -> Iterable[tuple[int, frozenset[int]]]:
            waiting, passed = state
            self._work.spend(len(passed) * len(plain[0]) // 8)
            return zip(plain[waiting], map(frozenset, zip(marked[waiting], *(plain[other] for other in passed))))

        states, table = explore((0, frozenset[int]()), successors, self._budget)
        return self._minimal(table, [any(machine.accepting[state] for state in passed) for _, passed in states])

    def _minimal(self, table: Codes, accepting: list[bool]) -> Machine:
        self._work.spend(3 * table.size)
        table, kept = minimise(table, np.array(accepting))
        return Machine(tuple(map(tuple, table.tolist())), tuple(accepting[state] for state in kept))
