"""Fixed point, simulated in floats: numbers are rounded to some fractional bits and held within some integer bits.

With 2 fractional and 3 integer bits, the numbers are the multiples of 0.25 from -8 to 7.75, as in two's complement.
So 1.3 becomes 1.25, and 100 *saturates* at 7.75.
"""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from rasp.errors import RaspError
from rasp.transformer.linear import Dimensions
from rasp.transformer.weights import Array

_MOST_BITS = 64


@dataclass(frozen=True)
class Precision:
    """Either count may be None, which leaves that side of the point as the floats have it."""

    fractional: int | None = None
    integer: int | None = None

    @classmethod
    def checked(cls, precision: object, integer_bits: object) -> Precision:
        return cls(
            _checked_bits(precision, "the precision is a number of fractional bits"),
            _checked_bits(integer_bits, "`integer_bits` is a number of bits"),
        )

    def stored(self, numbers: Array) -> Array:
        """The numbers as a register of this precision would hold them."""
        if self.fractional is not None:
            numbers = rounded(numbers, self.fractional)
        return numbers if self.integer is None else self._saturated(numbers, self.integer)

    def add(self, stream: Array, dimensions: Dimensions, update: Array) -> None:
        """In place. Only the sum saturates, so an update that is out of range may still cancel against the stream."""
        stream.T[dimensions] += rounded(update, self.fractional).T
        if self.integer is not None:
            stream.T[dimensions] = self._saturated(stream.T[dimensions], self.integer)

    def _saturated(self, numbers: Array, bits: int) -> Array:
        limit = numbers.dtype.type(2.0**bits)
        greatest = np.nextafter(limit, 0)
        if self.fractional is not None:
            greatest = min(greatest, limit - 2.0**-self.fractional)
        clipped: Array = numbers.clip(-limit, greatest)
        return clipped

    def __str__(self) -> str:
        counts = {"fractional": self.fractional, "integer": self.integer}
        parts = [f"{bits} {side} bits" for side, bits in counts.items() if bits is not None]
        return f"fixed point with {' and '.join(parts)}" if parts else "floating point"


FLOATING = Precision()


def _checked_bits(bits: object, meaning: str) -> int | None:
    if bits is None:
        return None
    if isinstance(bits, bool) or not isinstance(bits, Integral) or not 0 <= int(bits) <= _MOST_BITS:
        raise RaspError(f"{meaning} from 0 to {_MOST_BITS}, not {bits!r}")
    return int(bits)


def rounded(numbers: Array, bits: int | None) -> Array:
    """To the nearest multiple of 2^-bits, halves to even. `None` leaves floats as they are."""
    if bits is None:
        return numbers
    multiples: Array = np.rint(np.ldexp(numbers, bits, dtype=np.float64))
    return np.ldexp(multiples, -bits).astype(numbers.dtype, copy=False)
