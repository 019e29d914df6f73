"""Permutations as arrays: `g[p]` is where g sends the point p, and `h[g]` is g followed by h."""

from __future__ import annotations

import math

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


def order(g: Permutation) -> int:
    """The least power that is the identity."""
    images, unseen, lengths = g.tolist(), set(range(len(g))), set()
    while unseen:
        point, length = unseen.pop(), 1
        while (point := images[point]) in unseen:
            unseen.remove(point)
            length += 1
        lengths.add(length)
    return math.lcm(*lengths)


def prime_factors(number: int) -> list[int]:
    """With repeats. By trial division, since no prime factor of an order exceeds the number of points."""
    factors, divisor = [], 2
    while number > 1:
        if number % divisor:
            divisor += 1
        else:
            factors.append(divisor)
            number //= divisor
    return factors
