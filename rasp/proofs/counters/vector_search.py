"""Breadth-first search over a system's vectors, which covers every word up to the length that it has reached."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from rasp.proofs.counters.system import CounterSystem, Vectors

# In about nanoseconds: for each term at each length, and for each vector and letter beside its terms.
_WORK_PER_TERM, _WORK_PER_MOVE, _WORK_PER_VECTOR = 4000, 120, 600
_WORK_PER_REGISTER = 150  # past the first few, which the work of a move covers


class VectorSearch:
    """Looks for a shortest word at whose last position the system's first output is not 0."""

    def __init__(self, system: CounterSystem) -> None:
        self._system = system
        # Each register is copied, compared and stored, so counting them bounds the memory too.
        self._work_of_a_step = 3 * len(system.terms) + _WORK_PER_REGISTER * max(0, len(system.registers) - 8)
        self._frontier = system.start[None]
        self._seen = set(_keys(self._frontier))
        self._moves: list[
            NDArray[np.intp]
        ] = []  # by length: each new vector's parent, times the letters, plus its letter
        self.word: list[int] | None = None

    @property
    def all_up_to(self) -> int:
        """No word of this length or less reaches the goal."""
        return len(self._moves)

    @property
    def vectors(self) -> int:
        return len(self._seen)

    @property
    def complete(self) -> bool:
        """Every vector that any word reaches has been seen."""
        return not len(self._frontier)

    def advance(self, length: float, work: int) -> None:
        """Goes on to that length, unless the question is settled or the work is used up before."""
        system = self._system
        per_vector = _WORK_PER_VECTOR + system.letters * (_WORK_PER_MOVE + self._work_of_a_step)
        while self.word is None and not self.complete and self.all_up_to < length:
            work -= _WORK_PER_TERM * (len(system.terms) + 20) + len(self._frontier) * per_vector
            if work < 0:
                return
            following, outputs = system.step(self._frontier)
            if outputs[:, :, 0].any():
                self.word = self._word(int(np.flatnonzero(outputs[:, :, 0])[0]))
                return
            rows = following.reshape(len(following) * system.letters, -1) if following.size else system.start[None]
            moves = _first_of_each(rows)
            keys = _keys(rows[moves])
            moves = moves[~np.fromiter(map(self._seen.__contains__, keys), bool, len(keys))]
            self._seen.update(keys)
            self._moves.append(moves)
            self._frontier = rows[moves]

    def _word(self, move: int) -> list[int]:
        letters = []
        for moves in reversed(self._moves):
            parent, letter = divmod(move, self._system.letters)
            letters.append(letter)
            move = int(moves[parent])
        return [move, *reversed(letters)]


def _keys(rows: Vectors) -> list[bytes]:
    if not rows.size:
        return [b""] * len(rows)
    keys: list[bytes] = np.ascontiguousarray(rows).view((np.void, 8 * rows.shape[1])).ravel().tolist()
    return keys


def _first_of_each(rows: Vectors) -> NDArray[np.intp]:
    """Where each distinct row first stands, in order. Sorting one number for each row is much faster than the rows."""
    lows = rows.min(axis=0)
    sizes = (rows.max(axis=0) - lows + 1).tolist()
    if math.prod(sizes) >= 1 << 62:
        first = dict(zip(reversed(_keys(rows)), reversed(range(len(rows)))))
        return np.sort(np.fromiter(first.values(), np.intp))
    return np.sort(np.unique((rows - lows) @ np.cumprod([1, *sizes], dtype=np.int64)[:-1], return_index=True)[1])
