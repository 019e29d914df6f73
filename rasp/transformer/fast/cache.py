"""The keys and values of a head while generating, and its answer to each new query.

For each distinct query the cache remembers the mix over the keys so far. When that query comes again, only the keys
added since are scored. That does not help where every query is new, as when it holds the position. Once such queries
have cost enough, an `Index` of the keys is built, which gives each query a short list of keys that can win.
"""

from __future__ import annotations

from collections import deque
from math import inf
from typing import Any

import numpy as np

from rasp.transformer import dense
from rasp.transformer.fast import plane
from rasp.transformer.fast.index import Index
from rasp.transformer.fast.partial_mix import WIDEST_BY_COLUMN, PartialMix, Row, join, mix_of, scores_for
from rasp.transformer.fast.past import Past
from rasp.transformer.masks import Mask
from rasp.transformer.weights import Array

# The unit of cost is the time to score one key without numpy.
_FEW = 4  # So many keys are scored without a thought of the index.
_INDEXING_COST = 4  # For each key.
_NUMPY_COST = 32  # For the calls, and then 1 for every `_KEYS_PER_COST` keys.
_KEYS_PER_COST = 64
_SAMPLE = 1024
_UNSEEN = (0, None)


class Cache:
    """The mask is `j<i` or `j<=i`. Each position is added, and then attends."""

    def __init__(self, mask: Mask, weighting: str, key_width: int, value_width: int, dtype: np.dtype[Any]) -> None:
        self._weighting, self._past = weighting, Past(key_width, value_width, dtype)
        self._limit = -mask.strict  # How many keys the newest position sees.
        self._underflow = dense.underflow(weighting, dtype)
        self._most_without_numpy = _NUMPY_COST if key_width <= WIDEST_BY_COLUMN else 0
        self._mixes: dict[Row, tuple[int, PartialMix]] = {}
        self._indexes: dict[Row, Index] = {}
        self._latest: Index | None = None  # The one that answered last, which is asked first.
        self._costly_queries: deque[Row] = deque(maxlen=_SAMPLE)  # The axes are chosen to suit these.
        self._axes: plane.Axes | None = None
        self._choose_axes_at = _NUMPY_COST // 2

    def extend(self, queries: Array, keys: Array, values: Array) -> None:
        """Positions that have attended by other means, as a prompt's have."""
        self._past.keys.frombytes(keys.tobytes())
        self._past.values.frombytes(values.tobytes())
        self._limit += len(keys)
        self._costly_queries.extend(queries[-_SAMPLE:].tolist())

    def add(self, key: list[float], value: list[float]) -> None:
        self._past.keys.fromlist(key)
        self._past.values.fromlist(value)
        self._limit += 1

    def visible(self) -> tuple[Array, Array]:
        """The keys and values that the newest position sees."""
        return self._past.first(self._limit)

    def attend(self, query: tuple[float, ...]) -> PartialMix:
        limit = self._limit
        if self._latest and (found := self._latest.attend(query, limit)):
            return found
        upto, mix = self._mixes.get(query, _UNSEEN)
        if limit - upto > _FEW:
            if found := self._look_up(query, limit - upto):
                return found
            self._costly_queries.append(query)
        if limit - upto > self._most_without_numpy:
            keys, values = self.visible()
            with np.errstate(all="ignore"):
                fresh = mix_of(scores_for(np.array(query, keys.dtype), keys[upto:]), values[upto:], self._weighting)
            mix = join(mix, fresh, self._weighting, self._underflow) if mix else fresh
        else:
            while upto < limit:
                score = self._past.score(query, upto)
                if not (mix and mix[0] - score > self._underflow):
                    fresh = score, 1.0, self._past.value(upto)
                    mix = join(mix, fresh, self._weighting, self._underflow) if mix else fresh
                upto += 1
        if mix is None:
            return -inf, 1, [0.0] * self._past.value_width
        self._mixes[query] = limit, mix
        return mix

    def _look_up(self, query: Row, unscored: int) -> PartialMix | None:
        """The answer of the index for this query's direction, or None if the caller must score all keys.

        An index is brought up to date only once doing without it has cost as much as the update would. A short run
        therefore never builds one.
        """
        limit, self._latest = self._limit, None
        if limit >= self._choose_axes_at:
            self._choose_axes(query)
        if self._axes is None:
            return None
        scale, direction = plane.split_one(query, self._axes)
        index = self._indexes.get(direction)
        if index is None:
            index = self._indexes[direction] = Index(self._axes, direction, self._weighting, self._past)
        if limit - index.upto > 1:
            index.spent += min(unscored, _NUMPY_COST + unscored / _KEYS_PER_COST)
            if index.spent < _INDEXING_COST * (limit - index.upto):
                return None
            index.spent = 0
        while index.upto < limit:
            index.add(scale)
        if found := index.attend(query, limit):
            self._latest = index
        return found

    def _choose_axes(self, query: Row) -> None:
        with np.errstate(all="ignore"):
            axes = plane.choose_axes(np.array([*self._costly_queries, query]), self.visible()[0][1:])
        if axes != self._axes:
            self._axes, self._indexes = axes, {}
        self._choose_axes_at = 2 * self._limit
