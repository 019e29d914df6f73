"""Lines up the possible states of different situations, so that one remembered value can serve them all.

A move is *faithful* if it maps the states that are possible before it one to one onto those possible after it. It then
teaches nothing and loses nothing. A *frame* is a set of situations joined by faithful moves, with their states put in
*seats* so that each such move leaves every state in its seat. Within a frame, "the state is in one of these seats"
stays true until the next move of another kind.

If a word leads from a situation back to it and permutes its states, there is no such seating. The permutations are
then reported, for counters to undo.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rasp.automata.classes import components
from rasp.synthesis.knowledge import Knowledge
from rasp.synthesis.machine import States, members

Move = tuple[int, int]  # a situation and a letter


@dataclass(frozen=True)
class Twist:
    """Situations that lead to each other by faithful moves, and what each of those does to the seats.

    `cycles` has a row for each move: how often each letter occurs on the cycle that the move closes in a spanning tree.
    """

    moves: Sequence[Move]
    permutations: Sequence[tuple[int, ...]]
    cycles: NDArray[np.int64]


class Frames:
    """`frame_of[situation]` names its frame, `seated[situation]` lists its states by seat, and `keeps` marks the moves
    that stay in a frame and leave every state in its seat.
    """

    def __init__(self, knowledge: Knowledge) -> None:
        self._machine = knowledge.machine
        self._moves = knowledge.moves.tolist()
        self.seated = [list(members(states)) for states in knowledge.possible]
        self.frame_of = list(range(len(knowledge)))
        self._members = {situation: [situation] for situation in self.frame_of}
        self._letter_counts = np.zeros(knowledge.moves.shape, np.int64)
        self.keeps = np.zeros(knowledge.moves.shape, bool)
        self.twists: list[Twist] = []

        faithful = [move for move in np.ndindex(knowledge.moves.shape) if self._is_faithful(knowledge.possible, *move)]
        # Moves that change no state come first, so that equal sets tend to be seated alike.
        faithful.sort(key=lambda move: self._carried(move) != self.seated[move[0]])
        targets: list[list[int]] = [[] for _ in self._moves]
        for move in faithful:
            targets[move[0]].append(self._target(move))
        component_of = {situation: part[0] for part in components(targets) for situation in part}
        inner: dict[int, list[Move]] = {}
        outer: list[Move] = []
        for move in faithful:
            same = component_of[move[0]] == component_of[self._target(move)]
            (inner.setdefault(component_of[move[0]], []) if same else outer).append(move)
        for moves in inner.values():
            if not all(list(map(self._join, moves))):
                self.twists.append(self._twist(moves))
        for move in outer:
            self._join(move)

    def seats(self, situation: int, states: States) -> frozenset[int]:
        return frozenset(seat for seat, state in enumerate(self.seated[situation]) if states >> state & 1)

    def _is_faithful(self, possible: Sequence[States], situation: int, letter: int) -> bool:
        before, target = possible[situation], self._moves[situation][letter]
        image = self._machine.image(before, letter)
        return target >= 0 and image.bit_count() == before.bit_count() > 1 and image == possible[target]

    def _target(self, move: Move) -> int:
        return int(self._moves[move[0]][move[1]])

    def _carried(self, move: Move) -> list[int]:
        """The states after the move, in the seats that they had before it."""
        return [self._machine.moves[state][move[1]] for state in self.seated[move[0]]]

    def _permutation(self, move: Move) -> tuple[int, ...]:
        seats = {state: seat for seat, state in enumerate(self.seated[self._target(move)])}
        return tuple(seats[state] for state in self._carried(move))

    def _cycle(self, move: Move) -> NDArray[np.int64]:
        counts: NDArray[np.int64] = self._letter_counts[move[0]] - self._letter_counts[self._target(move)]
        counts[move[1]] += 1
        return counts

    def _join(self, move: Move) -> bool:
        """Unites the frames at the two ends of the move, by seating the second anew. False if it moves a seat."""
        frame, other = self.frame_of[move[0]], self.frame_of[self._target(move)]
        if frame != other:
            permutation, offset = self._permutation(move), self._cycle(move)
            for situation in self._members[other]:
                self.seated[situation] = [self.seated[situation][seat] for seat in permutation]
                self.frame_of[situation] = frame
            self._letter_counts[self._members[other]] += offset
            self._members[frame] += self._members.pop(other)
        self.keeps[move] = keeps = self._carried(move) == self.seated[self._target(move)]
        return keeps

    def _twist(self, moves: Sequence[Move]) -> Twist:
        return Twist(moves, list(map(self._permutation, moves)), np.array(list(map(self._cycle, moves))))
