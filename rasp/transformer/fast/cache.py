"""One head's keys and values while generating, and its answer to each new query.

For each distinct query the cache remembers the mix over the keys so far. When that query comes again, only the keys
added since are scored. That does not help where every query is new, as when it holds the position. Once such queries
have cost enough, an `Index` of the keys is built, which gives each query a short list of keys that can win.
"""

from __future__ import annotations

from operator import mul

import numpy as np

from rasp.transformer import dense
from rasp.transformer.fast import plane
from rasp.transformer.fast.index import Copies, Index
from rasp.transformer.fast.partial_mix import EMPTY, PartialMix, join, mix_of, scores_for
from rasp.transformer.masks import Mask
from rasp.transformer.weights import Array

_INDEXING_COST = 512  # Putting one key in an index takes as long as computing this many scores.


class Cache:
    """Starts from the queries, keys and values of the prompt. The mask is `j<i` or `j<=i`."""

    def __init__(
        self, mask: Mask, weighting: str, queries: Array, keys: Array, values: Array, bits: int | None
    ) -> None:
        self._strict, self._weighting, self._bits = mask.strict, weighting, bits
        self._queries, self._keys, self._values = queries, keys, values.astype(np.float64)
        self._length = len(keys)
        self._underflow = dense.underflow(weighting, keys.dtype)
        self._mixes: dict[bytes, tuple[int, PartialMix]] = {}
        self._indexes: dict[tuple[float, ...], Index] = {}
        self._axes, self._axes_chosen_at = plane.Axes(0, (), ()), 0
        self._largest, self._measured = [0.0] * keys.shape[1], 0

    def attend(self, query: Array, key: Array, value: Array) -> Array:
        """Appends a position and attends from it. Each argument, and the result, is a matrix of one row."""
        position = self._length
        if position == len(self._keys):
            self._queries, self._keys, self._values = (
                np.concatenate([rows, rows]) for rows in (self._queries, self._keys, self._values)
            )
        self._queries[position], self._keys[position], self._values[position] = query, key, value
        self._length += 1
        limit = self._length - self._strict
        if self._bits is not None and self._weighting == "softmax":
            scores = scores_for(query[0], self._keys[:limit])[None]
            return dense.mix(scores, self._values[:limit].astype(value.dtype), "softmax", self._bits)
        _, mass, total = self._mix(query[0], limit)
        total = total.astype(value.dtype, copy=False)[None]
        return total if mass == 1 else dense.mean(total, value.dtype.type(mass), self._bits)

    def _mix(self, query: Array, limit: int) -> PartialMix:
        name = query.tobytes()
        upto, mix = self._mixes.get(name, (0, EMPTY))
        if limit - upto > _INDEXING_COST and (listed := self._shortlist(query, limit, limit - upto)):
            listed.sort(key=lambda copies: copies.position)
            scores = scores_for(query, self._keys.take([copies.position for copies in listed], 0))
            mix = EMPTY
            for score, copies in zip(scores.tolist(), listed):
                mix = join(mix, PartialMix(score, copies.count, copies.total), self._weighting, self._underflow)
            return mix
        fresh = mix_of(scores_for(query, self._keys[upto:limit]), self._values[upto:limit], self._weighting)
        mix = join(mix, fresh, self._weighting, self._underflow) if upto else fresh
        self._mixes[name] = limit, mix
        return mix

    def _shortlist(self, query: Array, limit: int, unscored: int) -> list[Copies] | None:
        """The keys that can win for this query, or None if the caller must score them all.

        An index is brought up to date only once the scores computed without it have cost as much as the update would.
        A short run therefore never builds one.
        """
        keys = self._keys[:limit]
        if limit > 2 * self._axes_chosen_at:
            axes, self._axes_chosen_at = plane.choose_axes(self._queries[:limit], keys[1:]), limit
            if axes != self._axes:
                self._axes, self._indexes = axes, {}
        asked: list[float] = query.tolist()
        scale, direction = plane.split_one(asked, self._axes)
        if direction not in self._indexes:
            self._indexes[direction] = Index(self._axes, list(direction), self._weighting)
        index = self._indexes[direction]
        index.spent += unscored
        if index.spent < _INDEXING_COST * (limit - index.upto):
            return None
        for key in keys[self._measured :].tolist():
            self._largest = list(map(max, self._largest, map(abs, key)))
        self._measured = limit
        size = sum(map(mul, map(abs, asked), self._largest))
        reach = (plane.rounding(size, keys) + self._underflow * len(query) ** 0.5) / scale
        index.catch_up(keys, self._values, reach)
        listed = index.shortlist(asked[self._axes.slope] / scale, reach, size * plane.SEARCH_ERROR / scale)
        return listed and [Copies([], 0, 0, 1, self._values[0]), *listed]
