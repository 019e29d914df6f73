"""Attention from one query that many positions share, by a running maximum over the keys.

The scan starts from a `PartialMix` of any keys that came earlier, and ends with one. A causal head can therefore take
a long word a block at a time, and carry only a mix for each distinct query from one block to the next.
"""

from __future__ import annotations

import numpy as np

from rasp.transformer import dense
from rasp.transformer.fast import scans
from rasp.transformer.fast.partial_mix import EMPTY, PartialMix, scores_for
from rasp.transformer.weights import Array, Head

_MOST_QUERIES = 48


class Scan:
    """One head's values, ready to be mixed by the scores of one query after another."""

    def __init__(self, weighting: str, values: Array, bits: int | None) -> None:
        self._weighting, self._bits, self._dtype = weighting, bits, values.dtype
        self._underflow = dense.underflow(weighting, values.dtype)
        # Place 0 stands for all earlier keys, so place p is the last that a row with a limit of p sees.
        self._values = np.empty((values.shape[1], len(values) + 1))
        self._values[:, 1:] = values.T

    def mixes(self, scores: Array, limits: Array, earlier: PartialMix = EMPTY) -> tuple[Array, Array, PartialMix]:
        """The mix of `values[:limit]` for each limit, the limits that are unsure, and the mix of all that are scored.

        Softmax is taken to give no weight to a key below the best. Any limit at which that is false is unsure.
        """
        top, mass, self._values[:, 0] = earlier
        scores = np.concatenate([np.array([top], scores.dtype), scores])
        steady = scores.max() == top
        tops = scores[:1] if steady else np.maximum.accumulate(scores)
        leading = scores == tops
        # A slot for each key that was among the best when it came. A run of slots lasts until the best score rises.
        places = np.flatnonzero(leading)
        rises = scans.opens_segment(scores.take(places))
        slots = np.append(limits, len(scores) - 1)
        if len(places) < len(scores):
            slots = (np.cumsum(leading, dtype=np.intp) - 1).take(slots)

        if self._weighting in dense.UNIQUE:
            chosen = places if self._weighting == "rightmost" else places.take(scans.latest(rises))
            totals = self._values.take(chosen.take(slots), 1).T
            mixes, mass = totals[:-1].astype(self._dtype, copy=False), 1.0
        else:
            starts = 0 if steady else scans.latest(rises).take(slots)
            masses = slots + np.where(starts, 1.0 - starts, mass)
            totals = scans.running_sums(self._values.take(places, 1).T, rises).T.take(slots, 1).T
            total, count = (sums[:-1].astype(self._dtype, copy=False) for sums in (totals, masses[:, None]))
            mixes, mass = dense.mean(total, count, self._bits), float(masses[-1])
        return mixes, self._unsure(scores, tops), (float(tops[-1]), mass, totals[-1].tolist())

    def _unsure(self, scores: Array, tops: Array) -> Array:
        if self._underflow:
            before = tops[:-1] if len(tops) > 1 else tops
            gaps = abs(scores[1:] - before)
            if ((gaps > 0) & (gaps <= self._underflow)).any():
                beaten = np.maximum.accumulate(np.where(gaps > 0, np.minimum(scores[1:], before), -np.inf))
                return np.flatnonzero(np.maximum(scores[1:], before) - beaten <= self._underflow) + 1
        return np.zeros(0, np.intp)


class NewQuery(Exception):
    """A query has turned up that needs keys which are gone. The `Carry` knows it now, and the word must start again."""


class NeedsAllKeys(Exception):
    """The head cannot take this word in blocks."""


class Carry:
    """Attention for a causal head that is given one block of a word after another."""

    def __init__(self, head: Head, bits: int | None) -> None:
        self._head, self._bits = head, bits
        self._queries: list[Array] = []
        self._mixes: list[PartialMix] = []

    def rewind(self) -> None:
        """Forgets the keys, and keeps the queries."""
        self._mixes = []

    def attend(self, queries: Array, keys: Array, values: Array) -> Array:
        head = self._head
        # In fixed point, softmax rounds each key's weight separately, so only the full table gives the right sum.
        if self._bits is not None and head.weighting == "softmax":
            raise NeedsAllKeys
        askers = self._askers(queries)
        if 0 < len(self._mixes) < len(askers):
            raise NewQuery
        self._mixes = self._mixes or [EMPTY] * len(askers)
        scan, result = Scan(head.weighting, values, self._bits), np.empty(values.shape, values.dtype, "F")
        for number, (query, rows) in enumerate(zip(self._queries, askers)):
            scores = scores_for(query, keys)
            if not np.isfinite(scores).all():
                raise NeedsAllKeys
            mixes, unsure, self._mixes[number] = scan.mixes(scores, rows + (not head.mask.strict), self._mixes[number])
            if len(unsure):
                raise NeedsAllKeys
            if len(rows) == len(result):
                result = mixes
            else:
                for column, mixed in zip(result.T, mixes.T):
                    column[rows] = mixed
        return result

    def _askers(self, queries: Array) -> list[Array]:
        """For each known query, the rows that ask it. Queries that are new become known."""
        askers: list[Array] = []
        waiting = np.ones(len(queries), bool)
        while len(askers) < len(self._queries) or waiting.any():
            if len(askers) == _MOST_QUERIES:
                raise NeedsAllKeys
            if len(askers) == len(self._queries):
                self._queries.append(queries[waiting.argmax()].copy())
            asks = (queries == self._queries[len(askers)]).all(1)
            waiting ^= asks
            askers.append(np.flatnonzero(asks))
        return askers
