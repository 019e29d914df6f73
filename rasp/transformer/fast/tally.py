"""Attention over a run of keys, in a form that can be joined with the next run's."""

from __future__ import annotations

from math import exp, inf
from typing import NamedTuple

import numpy as np

from rasp.transformer import dense
from rasp.transformer.weights import Array


class Tally(NamedTuple):
    """The best score, and the sums of the shares and of the weighted values when the best key's share is 1."""

    top: float
    mass: float
    total: Array


EMPTY = Tally(-inf, 0, np.zeros(1))


def scores_for(query: Array, keys: Array) -> Array:
    """Not by BLAS, which may round equal keys differently."""
    scores: Array = np.einsum("nk,k->n", keys, query) / len(query) ** 0.5
    return scores


def tally_of(scores: Array, values: Array, weighting: str) -> Tally:
    if len(scores) == 1:
        return Tally(scores.item(), 1, values[0])
    if weighting in dense.UNIQUE:
        winner = dense.winners(scores, weighting)
        return Tally(float(scores[winner]), 1, values[winner])
    shares = dense.shares(scores, weighting)
    return Tally(float(scores.max()), float(shares.sum(dtype=np.float64)), shares @ values)


def join(earlier: Tally, later: Tally, weighting: str, underflow: float) -> Tally:
    lead = later.top - earlier.top
    if lead > underflow or (lead == 0 and weighting == "rightmost"):
        return later
    if -lead > underflow or weighting == "leftmost":
        return earlier
    if lead == 0:
        return Tally(later.top, earlier.mass + later.mass, earlier.total + later.total)
    best, other = (later, earlier) if lead > 0 else (earlier, later)
    share = exp(-abs(lead))
    return Tally(best.top, best.mass + share * other.mass, best.total + share * other.total)
