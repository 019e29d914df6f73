"""One head's keys and values while generating, and its answer to each new query.

A query that was seen before goes on from its old tally. Where that leaves many keys to score again and again,
an index of the keys takes over.
"""

from __future__ import annotations

from operator import mul

import numpy as np

from rasp.transformer import dense
from rasp.transformer.fast import plane
from rasp.transformer.fast.index import Copies, Index
from rasp.transformer.fast.tally import EMPTY, Tally, join, scores_for, tally_of
from rasp.transformer.masks import Mask
from rasp.transformer.weights import Array

_INDEXING_COST = 512  # Of putting one key in an index, in scores.


class Cache:
    """Starts from the queries, keys and values of the prompt. The mask is `j<i` or `j<=i`."""

    def __init__(
        self, mask: Mask, weighting: str, queries: Array, keys: Array, values: Array, bits: int | None
    ) -> None:
        self._strict, self._weighting, self._bits = mask.strict, weighting, bits
        self._queries, self._keys, self._values = queries, keys, values.astype(np.float64)
        self._length = len(keys)
        self._underflow = dense.underflow(weighting, keys.dtype)
        self._tallies: dict[bytes, tuple[int, Tally]] = {}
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
        _, mass, total = self._tally(query[0], limit)
        total = total.astype(value.dtype, copy=False)[None]
        return total if mass == 1 else dense.mean(total, value.dtype.type(mass), self._bits)

    def _tally(self, query: Array, limit: int) -> Tally:
        name = query.tobytes()
        upto, tally = self._tallies.get(name, (0, EMPTY))
        if limit - upto > _INDEXING_COST and (listed := self._shortlist(query, limit, limit - upto)):
            listed.sort(key=lambda copies: copies.position)
            scores = scores_for(query, self._keys.take([copies.position for copies in listed], 0))
            tally = EMPTY
            for score, copies in zip(scores.tolist(), listed):
                tally = join(tally, Tally(score, copies.count, copies.total), self._weighting, self._underflow)
            return tally
        fresh = tally_of(scores_for(query, self._keys[upto:limit]), self._values[upto:limit], self._weighting)
        tally = join(tally, fresh, self._weighting, self._underflow) if upto else fresh
        self._tallies[name] = limit, tally
        return tally

    def _shortlist(self, query: Array, limit: int, unscored: int) -> list[Copies] | None:
        """An index catches up once going without has cost as much as that does, so a short run never pays for it."""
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
