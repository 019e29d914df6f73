"""The pairs (i, j) that an attention selects, behind the few questions that reducers ask.

`PairSet` answers each question from a stream of `Ranges`, with a prefix sum or a running maximum over the keys, so the
pairs are never listed. `Scan` and `Grid` answer some of them faster in special cases.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from rasp.interpreter.columns.arrays import Array, spread
from rasp.interpreter.columns.column import Column
from rasp.interpreter.columns.ranks import ranks
from rasp.interpreter.pairs.ranges import Ranges, running_total
from rasp.interpreter.pairs.search import Need


class PairSet:
    """The pairs of some number of rows and keys, and all that the reducers ask of them."""

    def __init__(self, stream: Callable[[Need], Iterable[Ranges]], rows: int, keys: int) -> None:
        self.stream, self.rows, self.keys = stream, rows, keys

    def counts(self) -> Array:
        return self.totals()[0]

    def sums(self, weights: Array) -> tuple[Array, Array]:
        """Per row the sum of its keys' weights, and whether it has a key."""
        counts, sums = self.totals([weights])
        return sums, counts > 0

    def found(self) -> Array:
        """Which rows have a key."""
        return self.end(last=False) >= 0

    def pick(self, items: Column, last: bool) -> tuple[Column, Array]:
        """Per row the item of its first or last key, and whether it has one."""
        chosen = self.end(last)
        return items.take(chosen), chosen >= 0

    def lone(self, items: Column) -> tuple[Column, Array]:
        """Per row the item of its key if it has just one, and its number of keys."""
        counts, index_sums = self.totals([np.arange(self.keys)])
        return items.take(np.where(counts == 1, index_sums, 0)), counts

    def totals(self, weights: Sequence[Array] = ()) -> list[Array]:
        """Per row, the number of keys and then the sum of each array of weights."""
        sums = [np.zeros(self.rows, np.int64), *(np.zeros(self.rows, np.result_type(w, np.int64)) for w in weights)]
        for keys, rows, low, high, sign in self.stream(Need.SUM):
            parts = [high - low]
            for weight in weights:
                before = running_total(weight.take(keys), object if weight.dtype == object else np.int64)
                parts.append(before.take(high) - before.take(low))
            for total, part in zip(sums, parts):
                total[rows] += part if sign > 0 else -part
        return sums

    def end(self, last: bool) -> Array:
        """Per row its first or last key, or -1."""
        found = np.full(self.rows, -1, np.int64)
        unsigned = found.view(np.uint64)  # in which -1 is the greatest
        for keys, rows, low, high, _ in self.stream(Need.LAST if last else Need.FIRST):
            if last:
                found[rows] = np.maximum(found.take(rows), keys.take(high - 1))
            else:
                unsigned[rows] = np.minimum(
                    unsigned.take(rows), keys.take(low).astype(np.int64, copy=False).view(np.uint64)
                )
        return found

    def greatest(self, values: Array) -> Array:
        """Per row the greatest of some small natural numbers, or -1."""
        found = np.full(self.rows, -1)
        for ranges in self.stream(Need.SET):
            found[ranges.rows] = np.maximum(found.take(ranges.rows), ranges.greatest(values.take(ranges.keys)))
        return found

    def extreme(self, items: Column, greatest: bool) -> Array:
        """Per row the last key with the greatest or least item, or -1. A NaN wins, and a fault over that."""
        (rank,), count = ranks(items)
        rank = spread(rank if greatest else count - 1 - rank, self.keys)
        if not items.is_whole:
            rank = np.where(items.floats(math.isnan, np.isnan), count, rank)
        if items.faults is not None:
            rank = np.where(items.faults != 0, count + 1, rank)
        order = np.sort(rank * self.keys + np.arange(self.keys)) % self.keys
        place = np.empty_like(order)
        place[order] = np.arange(self.keys)
        best = self.greatest(place)
        return np.where(best < 0, -1, order.take(best))
