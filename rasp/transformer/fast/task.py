"""One head on one word, as the paths take it.

Under every mask, a query here sees a prefix of the keys, so the paths handle only that case. For a mask that looks
ahead the keys are reversed, and leftmost and rightmost trade places.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from rasp.transformer import dense
from rasp.transformer.fast.scans import kinds_of
from rasp.transformer.masks import Mask
from rasp.transformer.weights import Array

_MIRRORED = {"leftmost": "rightmost", "rightmost": "leftmost"}


class HeadTask:
    """Query `i` sees `keys[: limits[i]]`. Position 0 is `keys[first]`. The paths fill in `result`."""

    def __init__(
        self, mask: Mask, weighting: str, queries: Array, keys: Array, values: Array, bits: int | None
    ) -> None:
        queries, keys, values = map(np.ascontiguousarray, (queries, keys, values))  # The paths pick out whole rows.
        self.length = len(keys)
        self.masked, self.bits = mask is not Mask.NONE, bits
        self.queries, self.result = queries, np.zeros_like(values)
        self.limits = np.arange(self.length) + (not mask.strict) if self.masked else np.full(self.length, self.length)
        self.keys, self.values, self.weighting, self.first = keys, values, weighting, 0
        if mask.anticausal:
            self.keys, self.values, self.limits = keys[::-1].copy(), values[::-1].copy(), self.limits[::-1]
            self.weighting, self.first = _MIRRORED.get(weighting, weighting), self.length - 1
        self.underflow = dense.underflow(weighting, keys.dtype)

    @cached_property
    def query_kinds(self) -> Array:
        return kinds_of(self._counting(self.queries))[1]

    @cached_property
    def key_kinds(self) -> tuple[Array, Array]:
        return kinds_of(self._counting(self.keys))

    def scores(self, rows: Array, keys: Array) -> Array:
        """A lone query is scored twice over. As a vector it could give equal keys unequal scores, by rounding."""
        return dense.scores_of(self.queries.take(np.resize(rows, max(2, len(rows))), 0), keys)[: len(rows)]

    def _counting(self, rows: Array) -> Array:
        """Without the columns that add nothing to any score."""
        return rows if self._live.all() else rows[:, self._live]

    @cached_property
    def _live(self) -> Array:
        live: Array = (self.queries != 0).any(0) & (self.keys != 0).any(0)
        return live
