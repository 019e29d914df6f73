"""Floating-point arithmetic on numbers that depend on counts, for every order of summation.

`Rounded` follows numbers that are constant in each case. A `Number` may also be a form in counts and shares, with a
radius that covers how far the float may be from that form. `Numbers` is a matrix of them with a row for each case, and
leaves all that is constant to `Rounded`.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from rasp.automata.tables import Undecided
from rasp.decompiler.forms import Facts, Form, Rational, Share, Unknown, absolute, exactly, grain
from rasp.decompiler.rounding import Floats, Rounded, worst_rounding
from rasp.transformer.floats import FloatFormat, format_of

# No product of such factors with a share, and no difference of two such products, comes near to underflow.
SMALLEST_FACTOR = Fraction(1, 1 << 32)
_MOST_LISTED = 64  # values of a count that is needed as a constant


class Number(NamedTuple):
    form: Form
    radius: float = 0.0
    signed: bool = True  # the float has the sign of the form, 0 included, whatever the radius

    @staticmethod
    def of(middle: float, radius: float = 0.0) -> Number:
        return Number(Form(exactly(middle)), radius, not radius)


ZERO = Number(Form())


def is_power_of_two(number: Rational) -> bool:
    return bool(number) and absolute(number) == grain([number])


def _fits(number: Rational, floats: FloatFormat) -> bool:
    return not number or (
        is_power_of_two(number.denominator) and absolute(number) <= grain([number]) * (1 << floats.bits)
    )


@lru_cache(1 << 10)
def dot(terms: tuple[tuple[Number, Rational], ...], facts: Facts, dtype: np.dtype[Any]) -> Number:
    """The sum of the numbers times their weights, none of which is 0."""
    floats = format_of(dtype)
    products = [Form.total([(number.form, weight)]) for number, weight in terms]
    factors = [factor for product in products for factor in product.numbers]
    if min(map(absolute, factors)) < SMALLEST_FACTOR:
        raise Undecided("the model scales its counts by numbers so small that they may underflow")
    form = Form.total((product, 1) for product in products)
    inherited = sum(number.radius * float(absolute(weight)) for number, weight in terms)
    mass = sum(map(facts.magnitude, products))
    exact_inputs = not any(number.radius for number, _ in terms)
    # Multiples of one power of two add up without rounding while their sum fits the mantissa.
    if exact_inputs and not any(product.shares for product in products) and mass <= grain(factors) * (1 << floats.bits):
        return Number(form)
    one_rounding = exact_inputs and len(terms) <= 2 and all(is_power_of_two(weight) for _, weight in terms)
    if one_rounding and (len(terms) == 1 or _add_exactly(products, form, facts, floats)):
        return Number(form)
    radius = inherited + worst_rounding(len(terms), float(mass) + inherited, dtype) + floats.smallest_normal
    return Number(form, float(radius), one_rounding or (len(terms) == 1 and terms[0][0].signed))


def _add_exactly(pair: Sequence[Form], total: Form, facts: Facts, floats: FloatFormat) -> bool:
    """Two floats do if their sum is a float. `y - 1` is one for y from ½ to 2^bits: it needs no digit that y lacks."""
    if not total.terms:
        return _fits(total.constant, floats)
    step, varying = sorted(pair, key=lambda form: len(form.terms))
    if step.terms:
        return False
    low, high = facts.span(varying)
    shrinks = 2 * low >= -step.constant if step.constant < 0 else 2 * high <= -step.constant
    return shrinks and max(-low, high) <= grain([step.constant]) * (1 << floats.bits)


def sign_of(number: Number, facts: Facts, floats: FloatFormat) -> tuple[int, float]:
    """A sign, and how far the float may lie on the wrong side of 0, which is 0 if it certainly has that sign."""
    form, shares = number.form, number.form.shares
    margin = 0.0 if number.signed else number.radius
    low, high = facts.span(form)
    if low > margin or high < -margin:
        return (1 if low > 0 else -1), 0.0
    whole, largest_size, error = form, 1, 0.0
    if shares:
        first, factor = shares[0]
        if len(shares) < len(form.terms) or any(share.size != first.size for share, _ in shares):
            raise Undecided("the model compares means over different positions, or a mean with a count")
        largest_size = first.largest_size
        total_low, total_high = facts.span(first.total)
        steep = len(shares) == 1 and absolute(form.constant) * largest_size <= absolute(factor) * grain(
            first.total.numbers
        )
        if steep and total_low <= 0 <= total_high and total_low < total_high:
            # The sign of the total may settle it, and that is the simpler test.
            return facts.sign(first.total), number.radius
        whole = Form.total([*((share.total, weight) for share, weight in shares), (first.size, form.constant)])
        error = 2 * floats.roundoff * float(sum(absolute(weight) * max(-x.low, x.high) for x, weight in shares))
    if sign := facts.sign(whole):
        certain = min(map(absolute, facts.span(whole))) > (Fraction(error) + Fraction(margin)) * largest_size
    else:
        certain = number.signed and _ties_exactly(shares, form.constant, floats)
    return sign, 0.0 if certain else 2 * (error + number.radius)


def _ties_exactly(shares: Sequence[tuple[Share, Rational]], constant: Rational, floats: FloatFormat) -> bool:
    """Where the quotients make a form 0, so do their floats if the one quotient is a float or the two are equal."""
    if len(shares) == 1:
        return _fits(Fraction(constant) / shares[0][1], floats)
    return not shares or (len(shares) == 2 and not constant and absolute(shares[0][1]) == absolute(shares[1][1]))


@dataclass(frozen=True)
class Numbers:
    constants: Rounded  # 0 where there is a form
    forms: dict[tuple[int, int], Number]  # by row and column
    facts: Sequence[Facts]  # by row

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.constants.middle.dtype

    def at(self, row: int, column: int) -> Number:
        middle, radius = self.constants.middle[row, column], self.constants.radius[row, column]
        return self.forms.get((row, column)) or Number.of(float(middle), float(radius))

    def rows(self) -> list[tuple[Number, ...]]:
        constants = self.constants
        pairs = [list(zip(*row)) for row in zip(constants.middle.tolist(), constants.radius.tolist())]
        numbers = {pair: Number.of(*pair) for pair in set().union(*pairs)}
        rows = [list(map(numbers.__getitem__, row)) for row in pairs]
        for (row, column), number in self.forms.items():
            rows[row][column] = number
        return list(map(tuple, rows))

    def replaced(self, constants: Rounded, numbers: dict[tuple[int, int], Number]) -> Numbers:
        """For the same cases: those constants, with the `numbers` in their places."""
        middle, radius, forms = constants.middle.copy(), constants.radius.astype(float), {}
        for place, number in numbers.items():
            form = self.facts[place[0]].without_zeros(number.form)
            middle[place] = radius[place] = 0
            if form.terms:
                forms[place] = number._replace(form=form)
            elif form.constant or not number.signed:
                middle[place] = float(form.constant)
                radius[place] = number.radius + 2 * float(absolute(exactly(float(middle[place])) - form.constant))
        return Numbers(Rounded(middle, radius), forms, self.facts)

    def pinned(self) -> Numbers:
        """With a constant for each form that has one value. Midway through a step, that would only breed new tests."""
        forms = {at: x._replace(form=self.facts[at[0]].pinned(x.form)) for at, x in self.forms.items()}
        return self.replaced(self.constants, forms) if forms else self

    def columns(self, chosen: Sequence[int]) -> Numbers:
        places = {old: new for new, old in enumerate(chosen)}
        forms = {(row, places[column]): number for (row, column), number in self.forms.items() if column in places}
        return Numbers(self.constants.columns(list(chosen)), forms, self.facts)

    def beside(self, other: Numbers) -> Numbers:
        ours, theirs, width = self.constants, other.constants, self.constants.middle.shape[1]
        constants = Rounded(np.hstack([ours.middle, theirs.middle]), np.hstack([ours.radius, theirs.radius]))
        forms = {(row, column + width): number for (row, column), number in other.forms.items()}
        return Numbers(constants, self.forms | forms, self.facts)

    def __matmul__(self, weights: Floats) -> Numbers:
        reached = {(row, out) for row, column in self.forms for out in np.flatnonzero(weights[column]).tolist()}
        numbers = {}
        for row, out in sorted(reached):
            read = np.flatnonzero(weights[:, out]).tolist()
            numbers[row, out] = self._dot(row, [(self.at(row, at), exactly(float(weights[at, out]))) for at in read])
        return self.replaced(self.constants @ weights, numbers)

    def __add__(self, other: Numbers) -> Numbers:
        places = self.forms | other.forms
        numbers = {place: self._dot(place[0], [(self.at(*place), 1), (other.at(*place), 1)]) for place in places}
        return self.replaced(self.constants + other.constants, numbers)

    def plus(self, constants: Floats) -> Numbers:
        return self + Numbers(Rounded.exactly(np.broadcast_to(constants, self.constants.middle.shape)), {}, self.facts)

    def _dot(self, row: int, terms: list[tuple[Number, Rational]]) -> Number:
        terms = [term for term in terms if term[0] != ZERO]
        return terms[0][0] if [weight for _, weight in terms] == [1] else dot(tuple(terms), self.facts[row], self.dtype)

    def relu(self) -> Numbers:
        numbers = {}
        for place, number in self.forms.items():
            facts = self.facts[place[0]]
            if number.radius or number.form.shares:
                sign, doubt = sign_of(number, facts, format_of(self.dtype))
            else:  # one test will do, since 0 may count as either sign
                sign, doubt = facts.span(number.form)[0] >= 0 or facts.is_positive(number.form), 0.0
            passed = number if sign > 0 else ZERO
            numbers[place] = Number(passed.form, doubt, False) if doubt else passed
        return self.replaced(self.constants.relu(), numbers)

    def signs(self) -> Rounded:
        """With a number of the same sign in the place of each form, and a radius past 0 where that is in doubt."""
        signs = {
            place: sign_of(number, self.facts[place[0]], format_of(self.dtype)) for place, number in self.forms.items()
        }
        numbers = {place: Number.of(float(sign), 2.0 * bool(doubt)) for place, (sign, doubt) in signs.items()}
        return self.replaced(self.constants, numbers).constants

    def listed(self, what: str, spared: Container[Unknown] = ()) -> Numbers:
        """Splits the cases until each form is a constant, or has only `spared` unknowns. Until then it stands as 0."""
        known, guesses = self.pinned(), {}
        for (row, column), number in known.forms.items():
            if all(unknown in spared for unknown, _ in number.form.terms):
                continue
            if number.form.shares:
                raise Undecided(f"{what} a mean that no slope has made 0 or 1")
            facts, primitive = self.facts[row], number.form.primitive[0]
            low, high = facts.range(primitive)
            if high - low >= _MOST_LISTED:
                raise Undecided(f"{what} a count or a position, which takes too many values")
            for level in range(low + 1, high + 1):
                facts.at_least(primitive, level)
            guesses[row, column] = ZERO
        return known.replaced(known.constants, known.forms | guesses)
