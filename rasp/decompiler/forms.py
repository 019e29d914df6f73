"""Linear forms in counts, and what is known of them in one case.

A `Form` is exact. Its unknowns are whole numbers, such as a count or the position, and *shares*: the floats that an
averaging head gives. `Facts` holds the tests, such as `a - b >= 1`, that are settled in a case. Asked about one that is
not, it takes note and guesses, and the caller starts again with the case split on that test.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from rasp.graph.nodes import Node


@dataclass(frozen=True, eq=False)
class Whole:
    """A sequence of whole numbers, with its bounds on words of the length in question."""

    node: Node
    low: int
    high: int
    serial: int
    counted: Node | None = None  # of a count: what it counts
    lag: int | None = None  # of a count of the past: its mask is j <= i - lag


@dataclass(frozen=True, eq=False)
class Share:
    """The float nearest to `total / size`, where `size` is from 1 to `largest_size`."""

    total: Form
    size: Form
    largest_size: int
    low: Fraction
    high: Fraction
    serial: int


Unknown = Whole | Share
Rational = Fraction | int


@dataclass(frozen=True)
class Form:
    constant: Rational = 0
    terms: tuple[tuple[Unknown, Rational], ...] = ()

    @staticmethod
    def of(unknown: Unknown) -> Form:
        return Form(0, ((unknown, 1),))

    @staticmethod
    def total(parts: Iterable[tuple[Form, Rational]], constant: Rational = 0) -> Form:
        factors: dict[Unknown, Rational] = {}
        for form, weight in parts:
            constant += form.constant * weight
            for unknown, factor in form.terms:
                factors[unknown] = factors.get(unknown, 0) + factor * weight
        terms = sorted((term for term in factors.items() if term[1]), key=lambda term: term[0].serial)
        return Form(constant, tuple(terms))

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.constant, self.terms))

    def __add__(self, constant: Rational) -> Form:
        return Form(self.constant + constant, self.terms)

    @property
    def shares(self) -> list[tuple[Share, Rational]]:
        return [(unknown, factor) for unknown, factor in self.terms if isinstance(unknown, Share)]

    @property
    def numbers(self) -> list[Rational]:
        """Its factors and its constant, without zeros."""
        return [number for number in (self.constant, *(factor for _, factor in self.terms)) if number]

    @cached_property
    def primitive(self) -> tuple[Form, Rational]:
        """`2b - 2a + 1` is -2 times `a - b`, plus its constant. All tests are made on such primitive forms."""
        scale = common_divisor(factor for _, factor in self.terms) * (1 if self.terms[0][1] > 0 else -1)
        return Form(0, tuple((unknown, factor // scale) for unknown, factor in self.terms)), scale


class Threshold(NamedTuple):
    """The test `form >= level`, of a primitive form."""

    form: Form
    level: int


def exactly(number: float) -> Rational:
    return int(number) if number.is_integer() else Fraction(number)


def absolute(number: Rational) -> Rational:
    """`abs`, of a type that can be compared."""
    return -number if number < 0 else number


def common_divisor(numbers: Iterable[Rational]) -> Rational:
    numerators, denominators = zip(*(number.as_integer_ratio() for number in numbers))
    return _ratio(math.gcd(*numerators), math.lcm(*denominators))


def grain(numbers: Iterable[Rational]) -> Rational:
    """The greatest power of two that divides them all. They are not all 0."""
    divisor = common_divisor(numbers)
    return _ratio(divisor.numerator & -divisor.numerator, divisor.denominator)


def _ratio(numerator: int, denominator: int) -> Rational:
    """Integers are many times faster than fractions."""
    return numerator if denominator == 1 else Fraction(numerator, denominator)


class Facts:
    def __init__(self, outcomes: Iterable[tuple[Threshold, int]], unsettled: dict[Threshold, None]) -> None:
        self._unsettled = unsettled
        self._ranges: dict[Form, tuple[int, int]] = {}
        self._spans: dict[Form, tuple[Rational, Rational]] = {}
        for (form, level), holds in outcomes:
            low, high = self.range(form)
            self._ranges[form] = (max(low, level), high) if holds else (low, min(high, level - 1))

    def range(self, primitive: Form) -> tuple[int, int]:
        if primitive not in self._ranges:
            ends = [sorted((int(factor * x.low), int(factor * x.high))) for x, factor in primitive.terms]
            self._ranges[primitive] = sum(low for low, _ in ends), sum(high for _, high in ends)
        return self._ranges[primitive]

    def span(self, form: Form) -> tuple[Rational, Rational]:
        """Bounds on its value."""
        if not form.terms:
            return form.constant, form.constant
        if form not in self._spans:
            self._spans[form] = self._new_span(form)
        return self._spans[form]

    def _new_span(self, form: Form) -> tuple[Rational, Rational]:
        low = high = form.constant
        shares = form.shares
        parts = [(self._span_of_share(share), factor) for share, factor in shares]
        wholes = Form(0, tuple(term for term in form.terms if isinstance(term[0], Whole))) if shares else form
        if wholes.terms:
            primitive, scale = wholes.primitive
            parts.append((self.range(primitive), scale))
        for ends, factor in parts:
            low, high = low + ends[factor < 0] * factor, high + ends[factor > 0] * factor
        return low, high

    def _span_of_share(self, share: Share) -> tuple[Rational, Rational]:
        low, high = self.span(share.total)
        # Rounding takes away less than one part in 2^23, in either dtype.
        shrunk = (1 - Fraction(1, 1 << 23)) / share.largest_size
        return low * shrunk if low >= 0 else share.low, high * shrunk if high <= 0 else share.high

    def magnitude(self, form: Form) -> Rational:
        low, high = self.span(form)
        return max(-low, high)

    def without_zeros(self, form: Form) -> Form:
        """Without the shares that are 0."""
        zeros = [share for share, _ in form.shares if self.span(share.total) == (0, 0)]
        return Form(form.constant, tuple(term for term in form.terms if term[0] not in zeros)) if zeros else form

    def pinned(self, form: Form) -> Form:
        """As a constant, if it has one value."""
        low, high = self.span(form)
        return Form(low) if low == high else form

    def at_least(self, primitive: Form, level: int) -> bool:
        low, high = self.range(primitive)
        if low < level <= high:
            self._unsettled[Threshold(primitive, level)] = None
        return low >= level

    def is_positive(self, form: Form, or_zero: bool = False) -> bool:
        """Of a form without shares."""
        if not form.terms:
            return form.constant > 0 or (or_zero and not form.constant)
        primitive, scale = form.primitive
        root = -Fraction(form.constant) / scale
        level = math.ceil(root) if or_zero == (scale > 0) else math.floor(root) + 1
        return self.at_least(primitive, level) == (scale > 0)

    def sign(self, form: Form) -> int:
        return self.is_positive(form) + self.is_positive(form, or_zero=True) - 1
