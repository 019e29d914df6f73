"""The keys and values of a head while generating, and its answer to each new query.

For each distinct query the cache remembers the mix over the keys so far. When that query comes again, only the keys
added since are scored. That does not help where every query is new, as when it holds the position. Once such queries
have cost enough, an `Index` of the keys is built, which gives each query a short list of keys that can win.
"""

from __future__ import annotations

from array import array
from collections import deque
from math import inf
from typing import Any

import numpy as np

from rasp.transformer import dense
from rasp.transformer.fast import plane
from rasp.transformer.fast.index import Index
from rasp.transformer.fast.partial_mix import WIDEST_BY_COLUMN, PartialMix, Row, join, mix_of, scorer, scores_for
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
        self._strict, self._weighting, self._dtype = mask.strict, weighting, dtype
        self._key_width, self._value_width = key_width, value_width
        self._keys: array[float] = array(dtype.char)
        self._values: array[float] = array(dtype.char)
        self._limit = -self._strict  # How many keys the newest position sees.
        self._underflow, self._score = dense.underflow(weighting, dtype), scorer(key_width, dtype)
        self._most_without_numpy = _NUMPY_COST if key_width <= WIDEST_BY_COLUMN else 0
        self._mixes: dict[Row, tuple[int, PartialMix]] = {}
        self._indexes: dict[Row, Index] = {}
        self._costly_queries: deque[Row] = deque(maxlen=_SAMPLE)  # The axes are chosen to suit these.
        self._axes, self._choose_axes_at = plane.Axes(0, (), ()), _NUMPY_COST // 2
        self._newest: tuple[int, tuple[Row, Row]] = (-1, ((), ()))  # Most steps need no other entry.
        self._first: tuple[Row, Row] | None = None

    def extend(self, queries: Array, keys: Array, values: Array) -> None:
        """Positions that have attended by other means, as a prompt's have."""
        self._keys.frombytes(keys.tobytes())
        self._values.frombytes(values.tobytes())
        self._limit += len(keys)
        self._costly_queries.extend(queries[-_SAMPLE:].tolist())

    def add(self, key: list[float], value: list[float]) -> None:
        self._keys.fromlist(key)
        self._values.fromlist(value)
        self._limit += 1
        if not self._strict:
            self._newest = self._limit - 1, (key, value)

    def visible(self) -> tuple[Array, Array]:
        """The keys and values that the newest position sees. Nothing can be added while these views are held."""
        keys = np.frombuffer(self._keys, self._dtype, self._limit * self._key_width)
        values = np.frombuffer(self._values, self._dtype, self._limit * self._value_width)
        return keys.reshape(self._limit, self._key_width), values.reshape(self._limit, self._value_width)

    def attend(self, query: tuple[float, ...]) -> PartialMix:
        limit = self._limit
        upto, mix = self._mixes.get(query, _UNSEEN)
        if limit - upto > _FEW:
            if found := self._look_up(query, limit - upto):
                return found
            self._costly_queries.append(query)
        if limit - upto > self._most_without_numpy:
            keys, values = self.visible()
            with np.errstate(all="ignore"):
                fresh = mix_of(scores_for(np.array(query, self._dtype), keys[upto:]), values[upto:], self._weighting)
            mix = join(mix, fresh, self._weighting, self._underflow) if mix else fresh
        else:
            for position in range(upto, limit):
                key, value = self._entry(position)
                fresh = self._score(query, key), 1.0, value
                mix = join(mix, fresh, self._weighting, self._underflow) if mix else fresh
        if mix is None:
            return -inf, 1, [0.0] * self._value_width
        self._mixes[query] = limit, mix
        return mix

    def _entry(self, position: int) -> tuple[Row, Row]:
        if position == self._newest[0]:
            return self._newest[1]
        k, v = self._key_width, self._value_width
        return self._keys[position * k : position * k + k], self._values[position * v : position * v + v]

    def _look_up(self, query: Row, unscored: int) -> PartialMix | None:
        """The mix of the keys that can win for this query, or None if the caller must score them all.

        An index is brought up to date only once doing without it has cost as much as the update would. A short run
        therefore never builds one.
        """
        limit = self._limit
        if limit >= self._choose_axes_at:
            self._choose_axes(query)
        if self._first is None:
            return None
        scale, direction = plane.split_one(query, self._axes)
        index = self._indexes.get(direction)
        if index is None:
            index = Index(self._axes, direction, self._weighting, self._key_width, self._dtype)
            self._indexes[direction] = index
        if limit - index.upto > 1:
            index.spent += min(unscored, _NUMPY_COST + unscored / _KEYS_PER_COST)
            if index.spent < _INDEXING_COST * (limit - index.upto):
                return None
            index.spent = 0
        while index.upto < limit:
            key, value = self._entry(index.upto)
            index.add(key, value, scale)
        listed = index.shortlist(query, scale)
        if listed is None:
            return None
        score, (key, value) = self._score, self._first
        mix: PartialMix = score(query, key), 1.0, value
        for copies in listed:
            mix = join(mix, (score(query, copies[1]), copies[2], copies[3]), self._weighting, self._underflow)
        return mix

    def _choose_axes(self, query: Row) -> None:
        with np.errstate(all="ignore"):
            axes = plane.choose_axes(np.array([*self._costly_queries, query]), self.visible()[0][1:])
        if axes != self._axes:
            self._axes, self._indexes = axes, {}
        self._choose_axes_at, self._first = 2 * self._limit, self._entry(0)
