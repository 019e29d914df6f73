"""Splits a machine into smaller ones that can be followed side by side.

A *factor* merges states in a way that every letter respects. "Contains a, b and c" has three factors of two states
each. Their cascades stand side by side at depth 1, where one cascade for the whole machine is three deep.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rasp.synthesis.knowledge import Knowledge, explored
from rasp.synthesis.machine import LOST, Machine, members

_MOST_STATES, _MOST_FACTORS = 64, 8


@dataclass(frozen=True)
class Quotient:
    """`blocks[state]` is the least state that it is merged with, and that state's row has the moves of the block."""

    blocks: list[int]
    rows: Sequence[Sequence[int]]

    @staticmethod
    def finest(moves: Sequence[Sequence[int]]) -> Quotient:
        return Quotient(list(range(len(moves))), moves)

    def merged(self, pair: tuple[int, int], apart: tuple[int, int] | None = None) -> Quotient | None:
        """With the pair in one block, and all that follows from that. None if it would merge the states `apart`.

        A move into a sink fits with any other.
        """
        parents, rows, pending = list(self.blocks), list(self.rows), [pair]

        def root(state: int) -> int:
            while parents[state] != state:
                state = parents[state]
            return state

        for ends in pending:
            low, high = sorted(map(root, ends))
            if low != high:
                parents[high] = low
                if apart and root(apart[0]) == root(apart[1]):
                    return None
                targets = list(zip(rows[low], rows[high]))
                pending += [ends for ends in targets if min(ends) >= 0]
                rows[low] = list(map(max, targets))
        return Quotient(list(map(root, self.blocks)), rows)


def factors(machine: Machine) -> list[Machine]:
    """Machines that together tell all rivals apart. Empty unless there are several, each smaller than this one."""
    if len(machine) > _MOST_STATES:
        return []
    rivals = [(state, other) for state, others in enumerate(machine.rivals) for other in members(others)]
    found: list[Machine] = []
    while rivals:
        blocks = _coarsest(machine, rivals[0])
        if len(set(blocks)) == len(machine) or len(found) == _MOST_FACTORS:
            return []
        found.append(_factor(machine, blocks, [pair for pair in rivals if blocks[pair[0]] != blocks[pair[1]]]))
        rivals = [pair for pair in rivals if blocks[pair[0]] == blocks[pair[1]]]
    return sorted(found, key=lambda factor: list(factor.numbers[1:]))


def side_by_side(machine: Machine, parts: Sequence[Knowledge], most: int) -> Knowledge:
    """What is known of the machine from the knowledge of each of its factors."""
    tables = [part.moves.tolist() for part in parts]
    knowledge, situations = explored(
        machine, (0,) * len(parts), lambda own, letter: tuple(table[k][letter] for table, k in zip(tables, own)), most
    )
    for part, own in zip(parts, np.array(situations).T):
        knowledge = knowledge.adding(*(signal.at(own) for signal in part.signals))
    return knowledge


def _coarsest(machine: Machine, apart: tuple[int, int]) -> list[int]:
    """Merges greedily, and keeps the two states apart."""
    quotient = Quotient.finest(machine.moves)
    for pair in combinations(range(len(machine)), 2):
        if quotient.blocks[pair[0]] == pair[0] and quotient.blocks[pair[1]] == pair[1]:
            quotient = quotient.merged(pair, apart) or quotient
    return quotient.blocks


def _factor(machine: Machine, blocks: Sequence[int], rivals: Sequence[tuple[int, int]]) -> Machine:
    place = {first: k for k, first in enumerate(sorted(set(blocks)))}
    moves = [[LOST] * len(machine.letters) for _ in place]
    numbers: list[tuple[int, ...]] = [() for _ in place]
    for state, row in enumerate(machine.moves):
        numbers[place[blocks[state]]] += machine.numbers[state]
        for letter, target in enumerate(row):
            if target >= 0:
                moves[place[blocks[state]]][letter] = place[blocks[target]]
    masks = [0] * len(place)
    for state, other in rivals:
        masks[place[blocks[state]]] |= 1 << place[blocks[other]]
    return Machine(moves, masks, numbers)
