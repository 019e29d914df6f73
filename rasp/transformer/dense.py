"""Attention as the textbook has it: every query is scored against every key.

Short words run this way, in batches, which are the leading axes of each array. The paths in `fast` must give the same
results, and fall back on these functions for the rows that they cannot answer.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from rasp.transformer.floats import format_of
from rasp.transformer.linear import LANES
from rasp.transformer.masks import Mask
from rasp.transformer.precision import rounded
from rasp.transformer.weights import Array

UNIQUE = ("leftmost", "rightmost")
_BLOCK_CELLS = 1 << 18


def blocks(rows: int, row_size: int) -> Iterable[slice]:
    """Runs of rows small enough to stay in the processor's cache."""
    if 0 < rows * row_size <= _BLOCK_CELLS:
        return (slice(0, rows),)
    step = max(2, _BLOCK_CELLS // max(1, row_size))
    step -= step % LANES if step > LANES else 0
    return (slice(start, start + step) for start in range(0, rows, step))


def underflow(weighting: str, dtype: np.dtype[Any]) -> float:
    """A key whose score is further than this below the best has a weight of exactly 0."""
    return format_of(dtype).underflow if weighting == "softmax" else 0.0


def hidden_by(mask: Mask, rows: Array, length: int) -> Array | None:
    return None if mask is Mask.NONE else mask.hides(np.arange(length), rows[:, None])


def scores_of(queries: Array, keys: Array, hidden: Array | None = None) -> Array:
    width = keys.shape[-1]
    if width == 1 and keys.ndim > 2:  # numpy is slow on batched outer products, so a column of zeros is added.
        queries, keys = (np.concatenate([rows, np.zeros_like(rows)], -1) for rows in (queries, keys))
    scores: Array = queries @ keys.mT
    if width > 1:
        scores /= width**0.5
    if hidden is not None:
        np.copyto(scores, -np.inf, where=hidden)
    return scores


def winners(scores: Array, weighting: str) -> Array:
    chosen: Array = (
        scores.argmax(-1) if weighting == "leftmost" else scores.shape[-1] - 1 - scores[..., ::-1].argmax(-1)
    )
    return chosen


def shares(scores: Array, weighting: str, axis: int = -1) -> Array:
    """Attention weights before they are divided by their sum. The best key has 1, a hidden one 0."""
    top = scores.max(axis, keepdims=True, initial=np.finfo(scores.dtype).min)
    best: Array = scores == top
    # `exp` is very slow where it underflows, and in a compiled model it does at every key but the best. If that is so
    # here, the result is known without calling it.
    if weighting == "softmax":
        vanishing = scores < top - underflow(weighting, scores.dtype)
        if np.count_nonzero(best) + np.count_nonzero(vanishing) < scores.size:
            result: Array = np.exp(scores - top)
            return result
    return best.astype(scores.dtype)


def pattern(scores: Array, weighting: str, bits: int | None) -> Array:
    weights = shares(scores, weighting)
    if weighting in UNIQUE:
        weights *= np.arange(scores.shape[-1]) == winners(scores, weighting)[..., None]
    return rounded(weights / np.maximum(weights.sum(-1, keepdims=True), 1), bits)


def mean(total: Array, mass: Array, bits: int | None) -> Array:
    """Divides once, after adding, so that equal means are equal floats: ten terms of 0.1 do not add up to 1."""
    mass = np.maximum(mass, 1)
    return total / mass if bits is None else total * rounded(1 / mass, bits)


def mix(scores: Array, values: Array, weighting: str, bits: int | None) -> Array:
    if weighting in UNIQUE:
        chosen = winners(scores, weighting)[..., None]
        seen = np.take_along_axis(scores, chosen, -1) > -np.inf
        return np.where(seen, np.take_along_axis(values, chosen, -2), 0)
    if bits is not None and weighting == "softmax":
        return pattern(scores, weighting, bits) @ values
    weights = shares(scores, weighting)
    return mean(weights @ values, weights.sum(-1, keepdims=True), bits)
