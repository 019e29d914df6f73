"""Permutations as arrays: `g[p]` is where g sends the point p, and `h[g]` is g followed by h."""

from __future__ import annotations

import numpy as np

from rasp.automata.tables import Codes

Permutation = Codes


def inverse(g: Permutation) -> Permutation:
    result = np.empty_like(g)
    result[g] = np.arange(len(g))
    return result


def power(g: Permutation, exponent: int) -> Permutation:
    if exponent < 0:
        g, exponent = inverse(g), -exponent
    result: Permutation = np.arange(len(g), dtype=g.dtype)
    while exponent:
        if exponent % 2:
            result = g[result]
        g, exponent = g[g], exponent // 2
    return result


def is_identity(g: Permutation) -> bool:
    return bool((g == np.arange(len(g))).all())
