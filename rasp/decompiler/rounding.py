"""Floating-point arithmetic that holds for every order of summation, with or without fused multiply-add.

A linear-algebra library may add up a dot product in any order, and not in the same order for every row. So a number
here is a middle and a radius that covers every result it may give. The radius is 0 where they all coincide.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rasp.automata.tables import Codes, Undecided
from rasp.transformer.floats import format_of
from rasp.transformer.weights import Readout

Floats = NDArray[np.floating[Any]]

# The share of the tolerance on a real output that the order of summation may use up.
ROUNDING_SHARE = 1 / 16

# Every order is tried for a few short sums, such as those that one edited weight has made inexact.
_TRIED_TERMS = 4
_TRIED_SUMS = 1024
_WIDER_REGISTERS = (53, 64)  # in bits


@dataclass(frozen=True)
class Rounded:
    middle: Floats  # in the model's dtype
    radius: Floats

    @staticmethod
    def exactly(values: Floats) -> Rounded:
        return Rounded(values, np.zeros(values.shape))

    @property
    def magnitude(self) -> Floats:
        return np.abs(self.middle) + self.radius

    def columns(self, chosen: Codes | list[int]) -> Rounded:
        return Rounded(self.middle[:, chosen], self.radius[:, chosen])

    def __add__(self, other: Rounded) -> Rounded:
        """One addition has one order."""
        radius = self.radius + other.radius
        rounding = 2 * np.finfo(self.middle.dtype).eps * (self.magnitude + other.magnitude)
        return Rounded(self.middle + other.middle, np.where(radius > 0, radius + rounding, 0))

    def relu(self) -> Rounded:
        return Rounded(np.maximum(self.middle, 0), np.where(self.middle <= -self.radius, 0, self.radius))

    def __matmul__(self, weights: Floats) -> Rounded:
        limits = np.finfo(weights.dtype)
        bits = limits.nmant + 1
        grains, weight_grains = _grain(self.middle), _grain(weights)
        finest = grains.min(initial=np.inf) * weight_grains.min(initial=np.inf)
        if finest < limits.smallest_normal:
            raise Undecided("the model computes with numbers so small that they may underflow")
        absolute = np.abs(weights).astype(float)
        total, inherited = self.magnitude @ absolute, self.radius @ absolute
        # Multiples of one power of two add up without rounding while their sum fits the mantissa.
        settled = total * limits.eps < finest
        if not settled.all():
            grain = np.full(total.shape, np.inf)
            for ours, theirs in zip(grains.T, weight_grains):
                grain = np.minimum(grain, ours[:, None] * theirs)
            terms = (self.middle != 0).astype(float) @ (weights != 0)
            rounded_products = (np.abs(self.middle) > grains).astype(float) @ (absolute > weight_grains)
            settled = (total * limits.eps < grain) | (terms + rounded_products <= 2)
            for row, column in np.argwhere(~settled & (inherited == 0) & (terms <= _TRIED_TERMS))[:_TRIED_SUMS]:
                pairs = zip(self.middle[row].tolist(), weights[:, column].tolist())
                products = tuple(sorted(Fraction(x) * Fraction(w) for x, w in pairs if x and w))
                settled[row, column] = len({_nearest(total, bits) for total in _sums(products, bits)}) == 1
        rounding = worst_rounding(len(weights), total, weights.dtype)
        return Rounded(self.middle @ weights, np.where(settled & (inherited == 0), 0, inherited + rounding))


def worst_rounding(terms: int, mass: Any, dtype: np.dtype[Any]) -> Any:
    """Of a sum of so many products, whose absolute values add up to `mass`."""
    return 2 * (terms + 2) * float(np.finfo(dtype).eps) * mass


def scores_of(queries: Rounded, keys: Rounded) -> Floats:
    """A row for each query, provided that every order of summation gives the same."""
    products = queries @ keys.middle.T
    if products.radius.any() or (queries.magnitude @ keys.radius.T).any():
        raise Undecided("the rounding of the model's attention scores depends on the order of summation")
    scores: Floats = products.middle / keys.middle.shape[1] ** 0.5
    return scores


def ranks_of(scores: Floats) -> Codes:
    """The rank of each key under each query, from 1."""
    return np.array([np.unique(row, return_inverse=True)[1] + 1 for row in scores])


def decided(logits: Rounded, readout: Readout) -> list[Any]:
    """The output for each row, provided that rounding cannot change it."""
    middle, radius = logits.middle.astype(float), logits.radius
    low, high = middle - radius, middle + radius
    match readout.kind:
        case "symbol":
            best = middle.argmax(axis=1)
            worst_case = np.where(np.arange(middle.shape[1]) == best[:, None], low, high)
            certain = worst_case.argmax(axis=1) == best
            outputs = [readout.labels[label] for label in best]
        case "boolean":
            certain, outputs = (low >= 0) == (high >= 0), (middle[:, 0] >= 0).tolist()
        case "integer":
            certain = (np.rint(low) == np.rint(high)) & (logits.magnitude < 2.0**63)
            outputs = [round(value) for value in middle[:, 0].tolist()]
        case _:
            certain = radius <= ROUNDING_SHARE * format_of(logits.middle.dtype).tolerance * np.abs(middle).clip(1)
            outputs = middle[:, 0].tolist()
    if not certain.all():
        raise Undecided("the model's output depends on how its sums are rounded")
    return outputs


@lru_cache(_TRIED_SUMS)
def _sums(products: tuple[Fraction, ...], bits: int) -> frozenset[Fraction]:
    """What they add up to under every bracketing. Each step may round to `bits`, to a wider register, or not at all."""
    exact = set(products) if len(products) == 1 else set()
    for size in range(1, len(products) // 2 + 1):
        for chosen in combinations(range(len(products)), size):
            one = tuple(products[at] for at in chosen)
            other = tuple(term for at, term in enumerate(products) if at not in chosen)
            exact |= {x + y for x in _sums(one, bits) for y in _sums(other, bits)}
    return frozenset(exact.union(_nearest(total, width) for total in exact for width in (bits, *_WIDER_REGISTERS)))


def _nearest(number: Fraction, bits: int) -> Fraction:
    """With that many significant bits, halves to even. Its denominator is a power of two."""
    unit = Fraction(1 << max(0, number.numerator.bit_length() - bits), number.denominator)
    return round(number / unit) * unit


def _grain(values: Floats) -> Floats:
    """The greatest power of two that divides each value; infinite for 0."""
    fraction, exponent = np.frexp(values.astype(float))
    mantissa = np.ldexp(fraction, 53).astype(np.int64)
    return np.where(mantissa == 0, np.inf, np.ldexp((mantissa & -mantissa).astype(float), exponent - 53))
