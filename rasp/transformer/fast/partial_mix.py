"""Attention over some of the keys, in a form that can be joined with attention over the keys that follow.

A partial mix keeps the best score and two sums. An averaging head whose best score is 5, at two keys with the values 1
and 3, has (5, 2, 4). Joined with a later (5, 1, 8), that is (5, 3, 12), and the mean is 12 / 3.
"""

from __future__ import annotations

from math import exp, inf
from typing import NamedTuple

import numpy as np

from rasp.transformer import dense
from rasp.transformer.weights import Array


class PartialMix(NamedTuple):
    """The best score, and the sums of the shares and of the weighted values when the best key's share is 1."""

    top: float
    mass: float
    total: Array


EMPTY = PartialMix(-inf, 0, np.zeros(1))


def scores_for(query: Array, keys: Array) -> Array:
    """Adds a column at a time, since a matrix product may round equal keys differently and so break their tie."""
    scores: Array = keys[:, 0] * query[0]
    for column in range(1, len(query)):
        scores += keys[:, column] * query[column]
    if len(query) > 1:
        scores /= len(query) ** 0.5
    return scores


def mix_of(scores: Array, values: Array, weighting: str) -> PartialMix:
    if len(scores) == 1:
        return PartialMix(scores.item(), 1, values[0])
    if weighting in dense.UNIQUE:
        winner = dense.winners(scores, weighting)
        return PartialMix(float(scores[winner]), 1, values[winner])
    shares = dense.shares(scores, weighting)
    return PartialMix(float(scores.max()), float(shares.sum(dtype=np.float64)), shares @ values)


def join(earlier: PartialMix, later: PartialMix, weighting: str, underflow: float) -> PartialMix:
    lead = later.top - earlier.top
    if lead > underflow or (lead == 0 and weighting == "rightmost"):
        return later
    if -lead > underflow or weighting == "leftmost":
        return earlier
    if lead == 0:
        return PartialMix(later.top, earlier.mass + later.mass, earlier.total + later.total)
    best, other = (later, earlier) if lead > 0 else (earlier, later)
    share = exp(-abs(lead))
    return PartialMix(best.top, best.mass + share * other.mass, best.total + share * other.total)
