"""Ranges whose ends are polynomials in the length of the word, so that one analysis serves every length.

On a word of n tokens a count lies between 0 and n, and a product of two counts between 0 and n². Arithmetic on ranges
works out such ends, and `up_to` turns them into numbers for one length.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import zip_longest

Number = int | Fraction
# Coefficients of the powers of (length - 1). That is never negative, so coefficients can be compared one by one.
Polynomial = tuple[Number, ...]

_MAX_DEGREE = 8
_LARGEST = 1 << 256


def _trim(coefficients: list[Number]) -> Polynomial | None:
    while len(coefficients) > 1 and not coefficients[-1]:
        coefficients.pop()
    tame = len(coefficients) <= _MAX_DEGREE + 1 and -_LARGEST < min(coefficients) <= max(coefficients) < _LARGEST
    return tuple(coefficients) if tame else None


def _add(left: Polynomial | None, right: Polynomial | None) -> Polynomial | None:
    if left is None or right is None:
        return None
    return _trim([a + b for a, b in zip_longest(left, right, fillvalue=0)])


def _negate(polynomial: Polynomial | None) -> Polynomial | None:
    return None if polynomial is None else tuple([-coefficient for coefficient in polynomial])


def _multiply(left: Polynomial, right: Polynomial) -> Polynomial | None:
    product: list[Number] = [0] * (len(left) + len(right) - 1)
    for power, a in enumerate(left):
        for other_power, b in enumerate(right):
            product[power + other_power] += a * b
    return _trim(product)


def _above(*polynomials: Polynomial | None) -> Polynomial | None:
    known = [polynomial for polynomial in polynomials if polynomial is not None]
    if len(known) < len(polynomials):
        return None
    return _trim([max(column) for column in zip_longest(*known, fillvalue=0)])


def _below(*polynomials: Polynomial | None) -> Polynomial | None:
    return _negate(_above(*map(_negate, polynomials)))


def _tighter_top(left: Polynomial | None, right: Polynomial | None) -> Polynomial | None:
    """Either is a bound: keep the one that is lower on long words."""
    if left is None or right is None:
        return left or right
    difference = _add(left, _negate(right))
    return right if difference and difference[-1] > 0 else left


def _at(polynomial: Polynomial, length: float) -> Number | float:
    if length == math.inf:
        return polynomial[0] if len(polynomial) == 1 else math.inf if polynomial[-1] > 0 else -math.inf
    return sum(value * (int(length) - 1) ** power for power, value in enumerate(polynomial))


@dataclass(frozen=True, slots=True)
class Range:
    """None is an end that is not known."""

    low: Polynomial | None = None
    high: Polynomial | None = None

    @staticmethod
    def between(low: Number | float, high: Number | float) -> Range:
        def end(value: Number | float) -> Polynomial | None:
            if isinstance(value, float):
                return _trim([Fraction(value)]) if math.isfinite(value) else None
            return _trim([value + 0])

        return Range(end(low), end(high))

    def __add__(self, other: Range) -> Range:
        return Range(_add(self.low, other.low), _add(self.high, other.high))

    def __neg__(self) -> Range:
        return Range(_negate(self.high), _negate(self.low))

    def __sub__(self, other: Range) -> Range:
        return self + -other

    def __mul__(self, other: Range) -> Range:
        if not (self.low and self.high and other.low and other.high):
            return Range()
        corners = [_multiply(a, b) for a in (self.low, self.high) for b in (other.low, other.high)]
        return Range(_below(*corners), _above(*corners))

    def __or__(self, other: Range) -> Range:
        return Range(_below(self.low, other.low), _above(self.high, other.high))

    def __and__(self, other: Range) -> Range:
        low = _negate(_tighter_top(_negate(self.low), _negate(other.low)))
        return Range(low, _tighter_top(self.high, other.high))

    def minimum(self, other: Range) -> Range:
        return Range(_below(self.low, other.low), _tighter_top(self.high, other.high))

    def maximum(self, other: Range) -> Range:
        return -(-self).minimum(-other)

    def rounded_out(self, step: int = 1) -> Range:
        """With each coefficient moved outwards to a multiple of 1 / step."""

        def up(polynomial: Polynomial | None) -> Polynomial | None:
            if polynomial is None:
                return None
            multiples = [math.ceil(value * step) for value in polynomial]
            return _trim([Fraction(value, step) if value % step else value // step for value in multiples])

        return Range(_negate(up(_negate(self.low))), up(self.high))

    def up_to(self, length: float) -> tuple[Number | float, Number | float]:
        """The least and the greatest value on words up to that length, which may be infinite."""
        if self.low and self.high and len(self.low) == len(self.high) == 1:
            return self.low[0], self.high[0]
        low, high = self.low and _below(self.low, self.low[:1]), self.high and _above(self.high, self.high[:1])
        return _at(low, length) if low else -math.inf, _at(high, length) if high else math.inf

    def within(self, other: Range) -> bool:
        """Whether, at every length, it lies inside `other`."""
        return (self | other) == other

    @property
    def degree(self) -> float:
        return max(len(self.low), len(self.high)) - 1 if self.low and self.high else math.inf


ZERO = Range((0,), (0,))
UNIT = Range((0,), (1,))
POSITIONS = Range((0,), (0, 1))
COUNTS = Range((0,), (1, 1))
LENGTH = Range((1, 1), (1, 1))
