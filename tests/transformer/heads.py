"""Queries and keys of the kinds that compiled heads have, and of kinds that edited ones may have."""

import numpy as np

from rasp.transformer.fast import attention
from rasp.transformer.masks import Mask
from tests.support import plain_forward


def columns(*parts):
    return np.stack(np.broadcast_arrays(*parts), axis=1).astype(float)


def walk(rng, n):
    return np.cumsum(rng.integers(-3, 4, n))


def zero_scores(rng, n):
    return np.zeros((n, 1)), rng.normal(size=(n, 1))


def few_queries(rng, n):
    return np.eye(4)[rng.integers(4, size=n)], rng.integers(0, 3, (n, 4)).astype(float)


def maximum(rng, n):
    return np.ones((n, 1)), columns(walk(rng, n) - 10**6 * rng.integers(2, size=n))


def few_keys(rng, n):
    return rng.integers(-50, 50, (n, 3)).astype(float), rng.integers(-1, 2, (5, 3))[rng.integers(5, size=n)] * 1.0


def position_lookup(rng, n):
    p = np.arange(n)
    return columns(2 * rng.integers(-5, n + 5, n), 1), columns(p, -(p**2))


def repeated_keys(rng, n):
    k = rng.integers(-n // 4, n // 4, n)
    return columns(2 * rng.integers(-n // 4, n // 4, n), 1), columns(k, 7 - k**2 - rng.integers(2, size=n))


def long_penalties(rng, n):
    """Whole stretches of slopes lie under the envelope, so pruning does not find it."""
    k = rng.permutation(n)
    return columns(2 * rng.integers(0, n, n), 1), columns(k, -(k**2) - 1500 * (k // 70 % 2))


def further_dimensions(rng, n):
    queries, keys = repeated_keys(rng, n)
    return np.hstack([queries, np.eye(2)[rng.integers(2, size=n)]]), np.hstack(
        [keys, np.eye(2)[rng.integers(2, size=n)]]
    )


def count_of_equal_keys(rng, n):
    """Matches score 0, as a start token does."""
    k, x = rng.integers(0, n // 4, (2, n))
    return columns(2 * x, 1, -(x**2)), columns(k, -(k**2), 1)


def count_lookup(rng, n):
    p = np.arange(n)
    r = 1 / (rng.integers(0, p + 1) + 1)
    return columns(1 - r, r), columns(2 * p, -(p**2))


def division(rng, n):
    p, divisor = np.arange(n), rng.integers(1, 9, n)
    return columns(2 * rng.integers(0, n, n) - divisor + 1, divisor), columns(p, -(p**2))


def gated_lookup(rng, n):
    queries, keys = position_lookup(rng, n)
    return queries * rng.integers(2, size=(n, 1)), keys


def plane_of_reals(rng, n):
    return rng.normal(size=(n, 2)), rng.normal(size=(n, 2))


def plane_of_ties(rng, n):
    return rng.integers(-12, 13, (n, 2)) * 1.0, rng.integers(-6, 7, (n, 2)) * 1.0


def near_ties(rng, n):
    """Gaps of a last bit or less, which the sum or the division may close."""
    queries, keys = repeated_keys(rng, n)
    return queries, keys + columns(0, rng.integers(-2, 3, n)) * 2.0 ** rng.integers(-44, -36)


def huge_integers(rng, n):
    queries, keys = repeated_keys(rng, n)
    return queries, keys + [0, 2.0 ** rng.integers(50, 56)]


def rescaled(rng, n):
    queries, keys = repeated_keys(rng, n)
    return queries * 0.1, keys / 3


def unstructured(rng, n):
    return rng.normal(size=(n, 4)), rng.normal(size=(n, 4))


EXACT = [
    *(zero_scores, few_queries, maximum, few_keys, position_lookup, repeated_keys, long_penalties),
    *(further_dimensions, count_of_equal_keys, division, gated_lookup),
]
COMPILED = [*EXACT, count_lookup]
EDITED = [plane_of_reals, plane_of_ties, near_ties, huge_integers, unstructured]


def head(kind, seed, n, weighting, start=False, tie_break=0):
    """As the compiler would write it: for softmax, scaled until all but the best keys underflow."""
    rng = np.random.default_rng(seed)
    queries, keys = kind(rng, n)
    if tie_break:
        queries, keys = np.hstack([queries * (n + 1), np.full((n, 1), tie_break)]), columns(*keys.T, np.arange(n))
    if weighting == "softmax" and kind in COMPILED:
        queries = queries * 2.0 ** (11 if kind in EXACT else 11 + n.bit_length())
    values = rng.integers(-9, 10, (n, 2)).astype(float)
    if start:
        queries[0] = keys[0] = values[0] = 0
    return queries, keys, values


def textbook_head(mask, weighting, queries, keys, values):
    p = np.arange(len(keys))
    scores = queries @ keys.T / keys.shape[1] ** 0.5
    return plain_forward.attend(scores, plain_forward.MASKS[mask](p, p[:, None]), values, weighting)


def assert_as_textbook(mask, weighting, arrays, exactly=False):
    tolerance = 0 if exactly else 1e-9 if arrays[0].dtype == np.float64 else 1e-4
    result = attention.attend(Mask(mask), weighting, *arrays, None)
    assert result.dtype == arrays[2].dtype
    np.testing.assert_allclose(result, textbook_head(mask, weighting, *arrays), 0, tolerance, err_msg=mask + weighting)
