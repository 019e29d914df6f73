"""An attention pattern as a square of shaded points, in which no mark is lost.

On a long word a point stands for several queries and several keys, and shows the strongest of those pairs. That takes
a look at every pair. Where they are too many, `blocks` picks the rows that say most.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rasp.pictures.patterns import Pattern

MAX_PAIRS = 800_000_000  # of a query and a key, looked at for one picture
ENDS = 32  # rows at each end of the word, which come first
_PAIRS_AT_ONCE = 1 << 19
_FINE = 64  # with more points to a side, a single one is easily overlooked
_NEAR, _FEW = 3, 3  # a mark is lonely if at most _FEW, itself included, lie within _NEAR points of it


class Overview:
    """`shades` run from 0 to 1, each weight relative to the greatest in its row. `seen` counts the rows in them."""

    def __init__(self, pattern: Pattern, length: int, most_points: int) -> None:
        self.size = length + pattern.start
        self.points = min(self.size, most_points)
        self.shades = np.zeros((self.points, self.points))
        self.seen = 0
        self._pattern = pattern
        # Position p lies in the point p * points // size.
        self._firsts = -(-np.arange(self.points) * self.size // self.points)

    def blocks(self, patterns: int) -> Iterator[tuple[Sequence[int], NDArray[Any]]]:
        """Queries and their rows, as many as one of that many patterns may look at. Each block joins `shades`."""
        order = self._by_priority()[: max(2 * ENDS, MAX_PAIRS // (patterns * self.size))]
        step = min(256, max(1, _PAIRS_AT_ONCE // self.size))
        for first in range(0, len(order), step):
            queries = order[first : first + step]
            rows = self._pattern.rows(queries)
            pooled = np.maximum.reduceat(rows.view(np.uint8) if rows.dtype == bool else rows, self._firsts, axis=1)
            tops = pooled.max(axis=1, keepdims=True)
            for query, row in zip(queries, pooled / np.where(tops > 0, tops, 1)):
                shades = self.shades[query * self.points // self.size]
                np.maximum(shades, row, out=shades)
            self.seen += len(queries)
            yield queries, rows

    def lonely(self) -> list[list[int]]:
        """The row and column of each strong mark that stands almost alone, and so is drawn larger."""
        if self.points <= _FINE:
            return []
        strong = self.shades >= 0.5
        around = np.pad(strong, _NEAR).astype(np.uint8)
        for axis in (0, 1):
            around = sliding_window_view(around, 2 * _NEAR + 1, axis=axis).sum(axis=-1, dtype=np.uint8)
        found: list[list[int]] = np.argwhere(strong & (around <= _FEW)).tolist()
        return found

    def _by_priority(self) -> list[int]:
        """Both ends first, then the telling rows, then multiples of 1024, of 512, of 256 and so on.

        Wherever the room runs out, the rows so far are spread evenly over the word.
        """
        rows = np.arange(self.size)
        rank = -(rows & -rows)
        if self.points < self.size:
            rank[self._firsts] = -self.size
            rank[self._changes()] = -self.size - 1
        inward = np.minimum(rows, self.size - 1 - rows)
        order: list[int] = np.argsort(np.where(inward < ENDS, inward - 3 * self.size, rank), kind="stable").tolist()
        return order

    def _changes(self) -> list[int]:
        """In each row of points, the first query whose result is not that of the row's first.

        So if `forall` fails at one position in 100,000, that position's row is looked at.
        """
        values, edges = self._pattern.values, [*self._firsts.tolist(), self.size]
        if values is None:
            return []
        return [
            next((query for query in range(first, end) if values[query] != values[first]), end - 1)
            for first, end in zip(edges, edges[1:])
        ]
