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
from rasp.proofs.finite_state.attention import PLACES, Offers, best_offer

WHOLE_STATES = 500  # past this, a machine is split by token


@dataclass(frozen=True, eq=False)
class Piecewise:
    pieces: Sequence[Bimachine]  # one for all the tokens, or one for each

    @staticmethod
    def periodic(period: int, letters: int, value: Callable[[int, int], Hashable], budget: Budget) -> Piecewise:
        return Piecewise([Bimachine.periodic(period, letters, value, budget)])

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
        return self.pieces if len(self.pieces) > 1 else list(map(first.at_token, range(first.left.shape[1])))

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

    def at_end(self) -> Piecewise:
        return Piecewise([piece.at_end() for piece in self.pieces])

    def after_last_letter(self) -> Piecewise:
        """On the words that follow the alphabet's last letter, and do not contain it."""
        letters = np.arange(self.pieces[0].left.shape[1] - 1)
        kept = self.pieces[:-1] or self.pieces
        return Piecewise([piece.restricted(letters, start=int(piece.left[0, -1])) for piece in kept])

    def shortest_word(self, wanted: Callable[[Any], bool]) -> list[int] | None:
        """A shortest word on which some position holds a wanted value."""
        words = (piece.shortest_word(wanted, first_letter) for first_letter, piece in enumerate(self.pieces))
        return min(filter(None, words), key=len, default=None)


def _made(
    make: Callable[[slice, list[Bimachine], Budget], Bimachine], of: Sequence[Piecewise], budget: Budget
) -> Piecewise:
    """`make` is given the letters of a piece, and that piece of each sequence."""
    if all(len(sequence.pieces) == 1 for sequence in of):
        with suppress(Undecided):
            trial = Budget(min(budget.states, WHOLE_STATES))
            return Piecewise([make(slice(None), [sequence.pieces[0] for sequence in of], trial)])
    rows = zip(*(sequence.by_token for sequence in of))
    return Piecewise([make(slice(letter, letter + 1), list(row), budget) for letter, row in enumerate(rows)])


def join(sequences: Sequence[Piecewise], letters: int, budget: Budget) -> Piecewise:
    """The sequence of the tuples of their values."""
    if not sequences:
        return Piecewise.periodic(1, letters, lambda *_: (), budget)

    return _made(lambda _, machines, budget: bimachine.join(machines, budget), sequences, budget)


def attend(
    queries: Piecewise, keys: Piecewise, offers: Mapping[int, Offers], rightmost: bool, budget: Budget
) -> Piecewise:
    """The number of the value that the best position offers, or None if all are hidden.

    `offers` has an entry for each place, relative to the position that attends, that is not hidden altogether.
    """
    read = keys.whole(budget)

    def attended(here: slice, machines: list[Bimachine], budget: Budget) -> Bimachine:
        rows: Codes = np.array(machines[0].values)
        asked = {place: Offers(offer.ranks[rows], offer.values[rows]) for place, offer in offers.items()}
        return best_offer(machines[0], read, asked, here, rightmost, budget)

    return _made(attended, [queries.numbered()], budget)


def anywhere(flags: Piecewise, budget: Budget) -> Piecewise:
    """Whether any position of the word holds a true value."""
    ranks = np.array([[int(bool(flag)) for flag in flags.values]])
    offers = dict.fromkeys(PLACES, Offers(ranks, ranks))
    return attend(flags.map(lambda _: None), flags, offers, False, budget).map(bool)
