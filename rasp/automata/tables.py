"""Bare transition tables: exploring, multiplying and minimising them within a budget.

A table has a row per state and a column per letter. State 0 is the start, every state can be reached, and states are
numbered breadth first, so tables of the same automaton are equal.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from rasp.errors import RaspError

MAX_STATES = 50_000
_CELLS_PER_STATE = 200

Codes = NDArray[np.integer[Any]]
State = TypeVar("State", bound=Hashable)


class Undecided(RaspError):
    """No automaton could be built. `verify` then searches, and gives this message as its reason."""


def require_whole(value: object, name: str, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise RaspError(f"{name} must be a whole number, {least} or more, not {value!r}")


@dataclass(frozen=True)
class Budget:
    """Bounds the states of every automaton on the way, and in proportion the cells of every table."""

    states: int = MAX_STATES

    def __post_init__(self) -> None:
        require_whole(self.states, "max_states")

    def allow(self, *, states: int = 0, cells: int = 0) -> None:
        if states > self.states or cells > max(self.states, MAX_STATES) * _CELLS_PER_STATE:
            raise Undecided(f"the automaton outgrows the budget of {self.states:,} states", hint="allow more states")


@dataclass
class Work:
    """A running total of steps, each about as costly as a cell of a table, held to a budget."""

    budget: Budget
    spent: int = 0

    def spend(self, steps: int) -> None:
        self.spent += steps
        self.budget.allow(cells=self.spent)


def explore(
    start: State, successors: Callable[[State], Iterable[State]], budget: Budget, width: int = 1
) -> tuple[list[State], Codes]:
    """The states that `start` leads to, and their table. A state takes `width` cells."""
    states, numbers = [start], {start: 0}
    targets = []
    for state in states:
        for target in successors(state):
            if target not in numbers:
                numbers[target] = len(states)
                states.append(target)
            targets.append(numbers[target])
        budget.allow(states=len(states), cells=len(targets) + len(states) * width)
    return states, np.array(targets).reshape(len(states), -1)


def restarted(table: Codes, start: int) -> tuple[Codes, Codes]:
    """The part of any table that `start` leads to, and the old number of each of its states."""
    states, reachable = explore(start, table.tolist().__getitem__, Budget(max(table.size, 1)))
    return reachable, np.array(states)


def product(tables: Sequence[Codes], budget: Budget) -> tuple[Codes, list[Codes]]:
    """The automata run side by side, and for each of them its state in every joint state."""
    distinct = {table.tobytes(): table for table in tables if len(table) > 1}
    if len(distinct) <= 1:
        joint = max(tables, key=len)
        return joint, [np.arange(len(joint)) % len(table) for table in tables]
    rows = [table.tolist() for table in distinct.values()]
    states, joint = explore((0,) * len(rows), lambda state: zip(*map(list.__getitem__, rows, state)), budget, len(rows))
    columns = dict(zip(distinct, np.array(states).T))
    return joint, [columns.get(table.tobytes(), np.zeros(len(joint), int)) for table in tables]


def number_rows(array: NDArray[Any]) -> Codes:
    """Equal rows get equal numbers, in order of first appearance."""
    numbers: dict[bytes, int] = {}
    return np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in array.reshape(len(array), -1)])


def minimise(table: Codes, outputs: NDArray[Any]) -> tuple[Codes, Codes]:
    """Merges the states that no word tells apart by their `outputs`. Also gives an old state for each new one."""
    blocks = number_rows(outputs)
    if 0 < blocks.max() < len(table) - 1 and not _is_stable(table, blocks):
        blocks = _refine(table, blocks.tolist())
    # The states are numbered breadth first. Numbering the blocks in the order of their first states keeps that so.
    kept = np.sort(np.unique(blocks, return_index=True)[1])
    return np.argsort(blocks[kept])[blocks[table[kept]]], kept


def _is_stable(table: Codes, blocks: Codes) -> bool:
    """Whether each state moves to the same blocks as the first of its own block does. It often is so from the start."""
    targets = blocks[table]
    return bool((targets == targets[np.unique(blocks, return_index=True)[1][blocks]]).all())


def _refine(table: Codes, block_of: list[int]) -> Codes:
    """Hopcroft's algorithm."""
    sources = []
    for column in {column.tobytes(): column for column in table.T}.values():
        into: list[list[int]] = [[] for _ in block_of]
        for state, target in enumerate(column.tolist()):
            into[target].append(state)
        sources.append(into)
    blocks: list[set[int]] = [set() for _ in range(max(block_of) + 1)]
    for state, block in enumerate(block_of):
        blocks[block].add(state)
    pending = sorted(range(len(blocks)), key=lambda block: len(blocks[block]))[:-1]
    while pending and len(blocks) < len(block_of):
        splitter = list(blocks[pending.pop()])
        for into in sources:
            touched: dict[int, set[int]] = {}
            for target in splitter:
                for state in into[target]:
                    touched.setdefault(block_of[state], set()).add(state)
            for block, part in touched.items():
                if len(part) < len(blocks[block]):
                    smaller = part if 2 * len(part) <= len(blocks[block]) else blocks[block] - part
                    blocks[block] -= smaller
                    for state in smaller:
                        block_of[state] = len(blocks)
                    pending.append(len(blocks))
                    blocks.append(smaller)
    return np.array(block_of)


class Paths:
    """For each state, a shortest word that leads to it. Of several, it is the first in the order of the alphabet."""

    def __init__(self, table: Codes) -> None:
        targets, first = np.unique(table, return_index=True)
        self._steps = [divmod(cell, table.shape[1]) for cell in first[targets > 0].tolist()]
        lengths = [0]
        for source, _ in self._steps:
            lengths.append(lengths[source] + 1)
        self.lengths = np.array(lengths)

    def word(self, state: int) -> list[int]:
        letters = []
        while state:
            state, letter = self._steps[state - 1]
            letters.append(letter)
        return letters[::-1]


def shortest_path(
    start: State, successors: Callable[[State], Iterable[State]], is_goal: Callable[[State], bool], budget: Budget
) -> list[int]:
    """The letters of a shortest word from `start` to a goal, of which there must be one."""
    steps: dict[State, tuple[State, int]] = {start: (start, -1)}
    queue = [start]
    for state in queue:
        if is_goal(state):
            break
        for letter, target in enumerate(successors(state)):
            if target not in steps:
                steps[target] = state, letter
                queue.append(target)
        budget.allow(cells=10 * len(queue))
    letters = []
    while state != start:
        state, letter = steps[state]
        letters.append(letter)
    return letters[::-1]
