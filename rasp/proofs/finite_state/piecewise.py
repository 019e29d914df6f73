"""A sequence as one bimachine while that is small, and otherwise as one for each token that may stand at the position.

Associative recall must remember an answer for every key, which takes exponentially many states. Where the token is
known, it needs to remember one. Only what is read from other positions has to be put together again.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rasp.automata import bimachine
from rasp.automata.bimachine import Bimachine, Coded, aligned, identity
from rasp.automata.tables import Budget, Codes, Undecided
from rasp.proofs.finite_state.attention import PLACES, Offers, best_offer, states_before
from rasp.proofs.work_budget import WorkBudget

WHOLE_STATES = 500  # past this, a machine is split by token


@dataclass(frozen=True, eq=False)
class Piecewise:
    pieces: Sequence[Bimachine]  # one for all the tokens, or one for each

    @staticmethod
    def by_letter(values: Sequence[Hashable]) -> Piecewise:
        """A function of the token alone."""
        return Piecewise([Bimachine.periodic(1, len(values), Budget())]).relabelled(values)

    @property
    def letters(self) -> int:
        return int(self.pieces[0].left.shape[1])

    @cached_property
    def values(self) -> Sequence[Any]:
        if len(self.pieces) == 1:
            return self.pieces[0].values
        return list({identity(value): value for piece in self.pieces for value in piece.values}.values())

    @cached_property
    def _numbers(self) -> list[list[int]]:
        """Where each value of each piece stands in `values`."""
        if len(self.pieces) == 1:
            return [list(range(len(self.values)))]
        numbers = {identity(value): number for number, value in enumerate(self.values)}
        return [[numbers[identity(value)] for value in piece.values] for piece in self.pieces]

    @cached_property
    def by_token(self) -> Sequence[Bimachine]:
        first = self.pieces[0]
        return self.pieces if len(self.pieces) > 1 else list(map(first.at_token, range(self.letters)))

    def whole(self, budget: Budget) -> Bimachine:
        """Its values are `values`, in that order."""
        if len(self.pieces) == 1:
            return self.pieces[0]
        left, right, cells = aligned(self.pieces, budget)
        codes = np.hstack([np.array(numbers, np.int32)[part.codes] for numbers, part in zip(self._numbers, cells)])
        return Bimachine(left, right, Coded(codes, self.values))

    def map(self, function: Callable[[Any], Hashable]) -> Piecewise:
        return self.relabelled(map(function, self.values))

    def relabelled(self, values: Iterable[Hashable]) -> Piecewise:
        new = list(values)
        return Piecewise([piece.relabelled(new[at] for at in old) for piece, old in zip(self.pieces, self._numbers)])

    def numbered(self) -> Piecewise:
        """With the index of each value in its place."""
        pieces = zip(self.pieces, self._numbers)
        return Piecewise([replace(piece, cells=Coded(piece.cells.codes, numbers)) for piece, numbers in pieces])

    def mirrored(self) -> Piecewise:
        return Piecewise([piece.mirrored() for piece in self.pieces])

    def at_end(self) -> Piecewise:
        return Piecewise([piece.at_end() for piece in self.pieces])

    def after_last_letter(self) -> Piecewise:
        """On the words that follow the alphabet's last letter, and do not contain it."""
        letters = np.arange(self.letters - 1)
        kept = self.pieces[:-1] or self.pieces
        return Piecewise([piece.restricted(letters, start=int(piece.left[0, -1])) for piece in kept])

    def shortest_word(self, wanted: Callable[[Any], bool]) -> list[int] | None:
        """A shortest word on which some position holds a wanted value."""
        words = (piece.shortest_word(wanted, first_letter) for first_letter, piece in enumerate(self.pieces))
        return min(filter(None, words), key=len, default=None)


def _made(
    make: Callable[[slice, list[Bimachine], Budget], Bimachine], of: Sequence[Piecewise], budget: WorkBudget
) -> Piecewise:
    """`make` is given the letters of a piece, and that piece of each sequence."""
    if all(len(sequence.pieces) == 1 for sequence in of):
        machines = [sequence.pieces[0] for sequence in of]
        # A split makes a piece for every letter, which a machine with a state or so for each letter is not worth.
        states = WHOLE_STATES + WHOLE_STATES * of[0].letters // 200
        whole = None
        with suppress(Undecided):
            whole = make(slice(None), machines, Budget(min(budget.sizes.states, states)))
        if whole:
            return Piecewise([_paid_for(whole, budget)])
    rows = enumerate(zip(*(sequence.by_token for sequence in of)))
    return Piecewise([_paid_for(make(slice(at, at + 1), list(row), budget.sizes), budget) for at, row in rows])


def _paid_for(machine: Bimachine, budget: WorkBudget) -> Bimachine:
    states, moves = len(machine.left) + len(machine.right), machine.left.size + machine.right.size
    budget.spend(2000 + 100 * states + 4 * moves + machine.cells.codes.size // 2 + 150 * len(machine.values))
    return machine


def join(sequences: Sequence[Piecewise], letters: int, budget: WorkBudget) -> Piecewise:
    """The sequence of the tuples of their values."""
    if not sequences:
        return Piecewise.by_letter([()] * letters)
    return _made(lambda _, machines, sizes: bimachine.join(machines, sizes), sequences, budget)


def attend(
    queries: Piecewise, keys: Piecewise, offers: Mapping[int, Offers], rightmost: bool, budget: WorkBudget
) -> Piecewise:
    """The number of the value that the best position offers, or None if all are hidden.

    `offers` has an entry for each place, relative to the position that attends, that is not hidden altogether.
    """
    read = _paid_for(keys.whole(budget.sizes), budget)

    def attended(here: slice, machines: list[Bimachine], sizes: Budget) -> Bimachine:
        rows: Codes = np.array(machines[0].values)
        asked = {place: Offers(offer.ranks[rows], offer.values[rows]) for place, offer in offers.items()}
        return best_offer(machines[0], read, asked, here, rightmost, sizes)

    return _made(attended, [queries.numbered()], budget)


def scan(sequence: Piecewise, table: Codes, labels: Sequence[Any], budget: WorkBudget) -> Piecewise:
    """The label of the state that an automaton reaches on the values before each position.

    `table` has a column for each of the sequence's values.
    """
    states = _paid_for(states_before(sequence.whole(budget.sizes), table, budget.sizes), budget)
    return Piecewise([states.map(labels.__getitem__)])


def anywhere(flags: Piecewise, budget: WorkBudget) -> Piecewise:
    """Whether any position of the word holds a true value."""
    ranks = np.array([[int(bool(flag)) for flag in flags.values]])
    offers = dict.fromkeys(PLACES, Offers(ranks, ranks))
    return attend(flags.map(lambda _: None), flags, offers, False, budget).map(bool)
