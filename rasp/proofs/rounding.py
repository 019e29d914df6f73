"""Floating-point arithmetic that holds for every order of summation, with or without fused multiply-add.

A linear-algebra library may add up a dot product in any order, and not in the same order for every row. So a number
here is a middle and a radius that covers every result it may give. The radius is 0 where they all coincide.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rasp.proofs.automata import Undecided

Floats = NDArray[np.floating[Any]]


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

    def __add__(self, other: Rounded) -> Rounded:
        """One addition has one order."""
        radius = self.radius + other.radius
        rounding = 2 * np.finfo(self.middle.dtype).eps * (self.magnitude + other.magnitude)
        return Rounded(self.middle + other.middle, np.where(radius > 0, radius + rounding, 0))

    def relu(self) -> Rounded:
        return Rounded(np.maximum(self.middle, 0), np.where(self.middle <= -self.radius, 0, self.radius))

    def __matmul__(self, weights: Floats) -> Rounded:
        limits = np.finfo(weights.dtype)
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
            for column, row in zip(grains.T, weight_grains):
                grain = np.minimum(grain, column[:, None] * row)
            terms = (self.middle != 0).astype(float) @ (weights != 0)
            rounded_products = (np.abs(self.middle) > grains).astype(float) @ (absolute > weight_grains)
            settled = (total * limits.eps < grain) | (terms + rounded_products <= 2)
        rounding = 2 * (len(weights) + 2) * limits.eps * total
        return Rounded(self.middle @ weights, np.where(settled & (inherited == 0), 0, inherited + rounding))


def _grain(values: Floats) -> Floats:
    """The greatest power of two that divides each value; infinite for 0."""
    fraction, exponent = np.frexp(values.astype(float))
    mantissa = np.ldexp(fraction, 53).astype(np.int64)
    return np.where(mantissa == 0, np.inf, np.ldexp((mantissa & -mantissa).astype(float), exponent - 53))
