"""Attention over some of the keys, in a form that can be joined with attention over the keys that follow.

A partial mix keeps the best score and two sums. An averaging head whose best score is 5, at two keys with the values 1
and 3, has (5, 2, [4]). Joined with a later (5, 1, [8]), that is (5, 3, [12]), and the mean is 12 / 3.

Mixes hold Python's numbers, since generation joins several for each token and a call to numpy would cost more than all
of them. Scores are therefore computed in two ways, for one key and for many. Both add a column at a time, so that equal
keys tie whichever way scored them. A matrix product would not promise that.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from math import exp, inf
from operator import add, mul
from typing import Any

import numpy as np

from rasp.transformer import dense
from rasp.transformer.weights import Array

Row = Sequence[float]
# The best score, and the sums of the shares and of the weighted values when the best key's share is 1.
PartialMix = tuple[float, float, Row]

EMPTY: PartialMix = (-inf, 0, [0.0])
WIDEST_BY_COLUMN = 6  # Wider keys go to `einsum`, which keeps ties too, but may round in another way than `scorer`.


def scores_for(query: Array, keys: Array) -> Array:
    width = len(query)
    scores: Array = (
        np.einsum("nk,k->n", keys, query) if width > WIDEST_BY_COLUMN else reduce(add, map(mul, keys.T, query))
    )
    if width > 1:
        scores /= width**0.5
    return scores


def scorer(keys: Row, width: int, dtype: np.dtype[Any]) -> Callable[[Row, int], float]:
    """Scores a query against the key at a position. The keys lie end to end, and more may be added to them."""
    root: float = width**0.5
    if dtype == np.float64 and width == 1:
        return lambda query, at: query[0] * keys[at]
    if dtype == np.float64 and width == 2:
        return lambda query, at: (query[0] * keys[2 * at] + query[1] * keys[2 * at + 1]) / root
    rounded: Callable[[float], Any] = float if dtype == np.float64 else dtype.type
    return lambda query, at: float(
        reduce(add, map(mul, map(rounded, query), keys[at * width : (at + 1) * width])) / root
    )


def mix_of(scores: Array, values: Array, weighting: str) -> PartialMix:
    if weighting in dense.UNIQUE:
        winner = dense.winners(scores, weighting)
        return float(scores[winner]), 1, values[winner].tolist()
    shares = dense.shares(scores, weighting).astype(np.float64, copy=False)
    return float(scores.max()), max(float(shares.sum()), 1), (shares @ values).tolist()


def join(earlier: PartialMix, later: PartialMix, weighting: str, underflow: float) -> PartialMix:
    lead = later[0] - earlier[0]
    if lead > underflow or (lead == 0.0 and weighting == "rightmost"):
        return later
    if -lead > underflow or weighting == "leftmost":
        return earlier
    if lead == 0.0:
        return later[0], earlier[1] + later[1], tuple(map(add, earlier[2], later[2]))
    (top, mass, total), (_, other_mass, other_total) = (later, earlier) if lead > 0 else (earlier, later)
    share = exp(-abs(lead))
    return top, mass + share * other_mass, [one + share * other for one, other in zip(total, other_total)]
