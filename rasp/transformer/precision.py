"""Fixed point: numbers rounded to a given count of fractional bits."""

from __future__ import annotations

from numbers import Integral

import numpy as np

from rasp.errors import RaspError
from rasp.transformer.weights import Array

_MOST_BITS = 64


def checked_bits(precision: object) -> int | None:
    if precision is None:
        return None
    if isinstance(precision, bool) or not isinstance(precision, Integral) or not 0 <= int(precision) <= _MOST_BITS:
        raise RaspError(f"the precision is a number of fractional bits from 0 to {_MOST_BITS}, not {precision!r}")
    return int(precision)


def rounded(numbers: Array, bits: int | None) -> Array:
    """To the nearest multiple of 2^-bits, halves to even. `None` leaves floats as they are."""
    if bits is None:
        return numbers
    multiples: Array = np.rint(np.ldexp(numbers, bits, dtype=np.float64))
    return np.ldexp(multiples, -bits).astype(numbers.dtype, copy=False)
