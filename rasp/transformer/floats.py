"""The limits of the two float types that a model may have, for whatever builds, runs or reasons about weights."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class FloatFormat:
    name: str
    bits: int  # Of the significand: every integer up to 2^bits is exact.
    underflow: int  # exp(-x) is exactly 0 for every x above this.
    saturating_gap: int  # A gap between scores that stays above `underflow` when the scores are rounded.
    tolerance: float  # How far a real output may be from the program's, relative to its size.

    @property
    def roundoff(self) -> float:
        """The greatest relative error of one rounding."""
        return 2.0**-self.bits

    @property
    def largest(self) -> float:
        return float(np.finfo(self.name).max)

    @property
    def smallest_normal(self) -> float:
        return float(np.finfo(self.name).smallest_normal)


FLOAT_FORMATS = {
    "float64": FloatFormat("float64", bits=53, underflow=746, saturating_gap=750, tolerance=1e-9),
    "float32": FloatFormat("float32", bits=24, underflow=104, saturating_gap=105, tolerance=1e-4),
}
_BY_DTYPE = {np.dtype(name): floats for name, floats in FLOAT_FORMATS.items()}


def format_of(dtype: np.dtype[np.generic]) -> FloatFormat:
    """Faster than a lookup by `dtype.name`, which numpy works out afresh each time."""
    return _BY_DTYPE[dtype]
