"""Where words lie when they are put end to end."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from rasp.interpreter.columns.arrays import Array, int_type


class WordLayout:
    """An *index* counts through all the words, a *position* within one."""

    def __init__(self, lengths: Array) -> None:
        self.lengths = lengths
        self.ends: Array = lengths.cumsum()
        self.starts: Array = (self.ends - lengths).astype(np.intp, copy=False)
        self.size = int(self.ends[-1])
        self.longest = int(lengths.max())

    def per_index(self, per_word: Array) -> Array:
        """Left to broadcast where there is one word."""
        return per_word if len(per_word) == 1 else per_word.repeat(self.lengths)

    @cached_property
    def indices(self) -> Array:
        return np.arange(self.size)

    @cached_property
    def positions(self) -> Array:
        dtype = int_type(self.longest)
        if len(self.lengths) == 1:
            return np.arange(self.size, dtype=dtype)
        return (self.indices - self.word_starts).astype(dtype)

    @cached_property
    def word_starts(self) -> Array:
        return self.per_index(self.starts)

    @cached_property
    def word_ends(self) -> Array:
        return self.per_index(self.ends)

    def moved(self, offset: float) -> Array:
        """Each index plus `offset`, kept between the start and the end of its word."""
        if offset <= -self.longest or offset >= self.longest:
            return np.broadcast_to(self.word_starts if offset < 0 else self.word_ends, self.size)
        moved = self.indices + int(offset)
        kept: Array = np.maximum(moved, self.word_starts) if offset < 0 else np.minimum(moved, self.word_ends)
        return kept
