"""Sets of pairs (i, j) in linear space, and the ways to narrow them.

The keys stand in one array, and each row selects a stretch of it. Under `j <= i` the array is 0, 1, 2, ... and row i
takes the first i + 1. To add `tokens(j) == tokens(i)`, sort the array by token: each row's keys are again a stretch.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rasp.graph.nodes import Op
from rasp.interpreter.columns.arrays import Array, blend

BLOCK = 1 << 17


def running_total(values: Array, dtype: type = np.int64) -> Array:
    """The sum of the first k values, for each k from 0 to all."""
    totals: Array = np.empty(len(values) + 1, dtype)
    totals[0] = 0
    totals[1:] = values
    return np.add.accumulate(totals, out=totals, dtype=dtype)


class Ranges(NamedTuple):
    """Index `rows[r]` attends to `keys[low[r]:high[r]]`, which ascend and are not empty. No row stands twice."""

    keys: Array
    rows: Array
    low: Array
    high: Array
    sign: int = 1  # -1 where these pairs are taken back from others

    @property
    def pairs(self) -> int:
        return int((self.high - self.low).sum(dtype=np.int64))

    def only_rows(self, wanted: Array) -> Ranges:
        """`wanted` has an entry per row."""
        if wanted.all():
            return self
        kept = wanted.nonzero()[0]
        return Ranges(self.keys, self.rows.take(kept), self.low.take(kept), self.high.take(kept), self.sign)

    def between(self, low: Array, high: Array, keys: Array | None = None) -> Ranges:
        return Ranges(self.keys if keys is None else keys, self.rows, low, high, self.sign).only_rows(low < high)

    def only_keys(self, wanted: Array) -> Ranges:
        """`wanted` has an entry per key."""
        before = running_total(wanted)
        return self.between(before.take(self.low), before.take(self.high), self.keys.take(wanted.nonzero()[0]))

    def matching(self, key_codes: Array, row_codes: Array) -> Ranges:
        """The pairs with equal codes. Sorting the rows too keeps the searches in the cache."""
        shift = max(len(self.keys), len(self.rows)).bit_length()
        place = (1 << shift) - 1
        keys = np.sort(key_codes << shift | np.arange(len(self.keys)))
        rows = np.sort(row_codes << shift | np.arange(len(self.rows)))
        order = rows & place
        rows -= order
        low, high = keys.searchsorted(rows + self.low.take(order)), keys.searchsorted(rows + self.high.take(order))
        return Ranges(self.keys.take(keys & place), self.rows.take(order), low, high, self.sign).only_rows(low < high)

    def comparing(self, key_ranks: Array, op: Op, row_ranks: Array, count: int) -> Iterator[Ranges]:
        """The pairs where `key op row`, in one part for each bit at which the ranks can first differ.

        This is the descent of a wavelet matrix, for all rows at once. Each level splits the keys stably by one bit.
        A row goes on among the keys that agree with it, and takes the others if they lie on the wanted side.
        """
        same = self
        for bit in reversed(range((count - 1).bit_length())):
            key_bits, row_bits = key_ranks & 1 << bit != 0, row_ranks & 1 << bit != 0
            order = np.concatenate([(~key_bits).nonzero()[0], key_bits.nonzero()[0]])
            keys, key_ranks = same.keys.take(order), key_ranks.take(order)
            ones_before = running_total(key_bits)
            low, high = ones_before.take(same.low), ones_before.take(same.high)
            zeros = same.low - low, same.high - high
            ones = low + (len(keys) - ones_before[-1]), high + (len(keys) - ones_before[-1])
            low, high = (blend(row_bits, zero, one) for zero, one in zip(zeros, ones))
            wanted = low < high
            if op is not Op.NE:
                wanted &= row_bits if op in (Op.LT, Op.LE) else ~row_bits
            yield Ranges(keys, same.rows, low, high, self.sign).only_rows(wanted)
            low, high = zeros[0] + ones[0] - low, zeros[1] + ones[1] - high
            same, row_ranks = same.between(low, high, keys), row_ranks[low < high]
            if not len(same.rows):
                return
        if op in (Op.LE, Op.GE):
            yield same

    def blocks(self) -> Iterator[tuple[Array, Array, Array]]:
        """Every pair, as rectangles that broadcast: i, j, and which cells are pairs. Each row is in one of them."""
        widths = self.high - self.low
        order = np.argsort(-widths, kind="stable")
        while len(order):
            width = int(widths[order[0]])
            block, order = np.split(order, [max(1, BLOCK // width)])
            low, high = self.low.take(block)[:, None], self.high.take(block)[:, None]
            first, last = low.min(), high.max()
            shared = last - first <= width + width // 2
            places = np.arange(first, last)[None, :] if shared else low + np.arange(width)
            inside = (places >= low) & (places < high) if shared else places < high
            yield self.rows.take(block)[:, None], self.keys.take(places, mode="clip"), inside

    def greatest(self, values: Array) -> Array:
        """Per row, the greatest of `values`, which has a small natural number per key."""
        size = len(values)
        for flipped in (False, True):
            low, high = (size - self.high, size - self.low) if flipped else (self.low, self.high)
            starts = np.zeros(size, bool)
            starts[low] = True
            lift = running_total(starts)[1:] * (int(values.max()) + 1)
            lift_at_end = lift.take(high - 1)
            # Under a mask no range crosses the start of another, so one running maximum serves them all.
            if (lift.take(low) == lift_at_end).all():
                running = np.maximum.accumulate(lift + (values[::-1] if flipped else values))
                best: Array = running.take(high - 1) - lift_at_end
                return best
        levels = np.frexp(self.high - self.low)[1] - 1
        best = np.empty(len(self.rows), values.dtype)
        for level in range(levels.max() + 1):
            span, rows = 1 << level, (levels == level).nonzero()[0]
            best[rows] = np.maximum(values.take(self.low.take(rows)), values.take(self.high.take(rows) - span))
            values = np.maximum(values[:-span], values[span:])
        return best


def cells(i: Array, j: Array, chosen: Array, sign: int = 1) -> Ranges:
    """The chosen cells of a block."""
    counts = np.count_nonzero(chosen, axis=1)
    high = counts.cumsum()
    return Ranges(np.broadcast_to(j, chosen.shape)[chosen], i.ravel(), high - counts, high, sign).only_rows(counts > 0)
