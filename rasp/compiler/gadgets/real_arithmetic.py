"""Products and reciprocals of reals, neither of which is known exactly. They are as good as the dtype's rounding.

Neurons draw only broken lines. But the arch t(1 - t), less its broken line through 16 points, is 16 small arches, each
1/256 of its height. A zigzag maps all of those back onto one, so each layer gains eight binary digits. Products are
differences of two arches. Every step is continuous, so a small error in an operand stays small.

Each gadget gives a form, and its *miss*: how far that form, in exact arithmetic, may be from the true result.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

from rasp.compiler.gadgets.network import Network
from rasp.compiler.ir.registers import ONE, LinearForm, plain, total

_TEETH = 16
_GROWTH = Fraction(9, 8)  # from one corner of a reciprocal's broken line to the next
_WEIGHT_ROUNDING = 2.0**-50  # of the few steps in which the compiler works out a form's weights

Exact = Fraction | int


def product(network: Network, left: LinearForm, right: LinearForm, miss: float = 0.0) -> tuple[LinearForm, float]:
    """With a and b scaled to lie within 1 of 0, ab is 4 * (arch((2 + a - b) / 4) - arch((2 + a + b) / 4)).

    A `miss` that the caller can bear saves layers.
    """
    scales = [2.0 ** math.frexp(form.magnitude)[1] for form in (left, right)]
    size = 4 * scales[0] * scales[1]
    if not 0 < size < math.inf or not min(scales) > network.target.floats.smallest_normal:
        raise network.target.too_long(network.blamed, "the values")
    a, b = left * (1 / scales[0]), right * (1 / scales[1])
    bearable = max(miss / size, network.target.floats.roundoff)
    (apart, short), (together, _) = (_arch(network, (a + b * sign + 2) * 0.25, bearable) for sign in (-1, 1))
    missed = size * (short + _WEIGHT_ROUNDING * (a.mass + b.mass))  # both arches fall short, so their misses do not add
    corners = [x * y for x in (left.low, left.high) for y in (right.low, right.high)]
    return ((apart - together) * size).within(min(corners) - missed, max(corners) + missed), missed


def reciprocal(network: Network, form: LinearForm, least: float) -> tuple[LinearForm, float]:
    """Of a form that is at least `least`, which is positive. One that is less counts as `least`.

    A broken line y through 1 / x, with corners in a fixed ratio, is too high by a factor of 1 + r. That r is a small
    arch between any two corners. And y / (1 + r) is y(1 - r)(1 + r²)(1 + r⁴)..., in which few factors matter.
    """
    roundoff = network.target.floats.roundoff
    if not 1 / roundoff > max(form.high / least, 0) or not 1 / least < math.inf:
        raise network.target.too_long(network.blamed, "the digits")
    corners = [Fraction(least), Fraction(least) * _GROWTH]
    while corners[-1] < form.high:
        corners.append(corners[-1] * _GROWTH)
    result = _broken_line(network, form, corners, [1 / corner for corner in corners])
    zigzag = _broken_line(network, form, corners, [k % 2 for k in range(len(corners))])
    height = float((_GROWTH - 1) ** 2 / _GROWTH)
    arch, short = _arch(network, zigzag, roundoff / height)
    # The result is y / (1 - rest), within `missed`, for a number `rest` that its form gives within `off`.
    rest, off, missed = arch * -height, height * (short + _WEIGHT_ROUNDING), 0.0
    while True:
        step, step_missed = product(network, result, rest, roundoff / least)
        missed += 2 * (step_missed + result.magnitude * off)
        result += step
        largest = rest.magnitude + off
        if largest**2 <= 2 * roundoff:
            return result, missed + 2 * largest**2 * result.magnitude
        rest, square_missed = product(network, rest, rest, roundoff)
        rest, off = rest.within(-square_missed, math.inf), square_missed + 2 * largest * off


def _arch(network: Network, form: LinearForm, bearable: float) -> tuple[LinearForm, float]:
    """t(1 - t) for a t between 0 and 1, and the most that it falls short by."""
    if not any(register not in ONE.terms for register in form.terms):
        constant = sum(form.terms.values())
        return ONE * (constant * (1 - constant)), bearable
    corners = [Fraction(k, _TEETH) for k in range(_TEETH + 1)]
    lines: list[LinearForm] = []
    share = 1.0
    while share / 4 > bearable or not lines:
        if lines:
            form = _broken_line(network, form, corners, [k % 2 for k in range(_TEETH + 1)])
        lines.append(_broken_line(network, form, corners, [t * (1 - t) for t in corners]) * share)
        share /= _TEETH**2
    return total(lines).within(0, 0.25), max(share / 4, bearable)


def _broken_line(network: Network, form: LinearForm, corners: Sequence[Exact], heights: Sequence[Exact]) -> LinearForm:
    """Level outside its corners. Its neurons are ReLU(corner - x), which stay small however large x is.

    All neurons see the same error of the form, so that error grows by the steepest slope, and not by all the weights.
    """
    slopes: list[Exact] = [
        0,
        *((b - a) / Fraction(y - x) for (x, y), (a, b) in zip(pairwise(corners), pairwise(heights))),
        0,
    ]
    bends = (plain(float(after - before)) for before, after in pairwise(slopes))
    neurons = [(float(corner) - form, bend) for corner, bend in zip(corners, bends) if bend and corner > form.low]
    neurons.append((ONE, plain(float(heights[-1]))))
    floats = network.target.floats
    inherited = sum(abs(weight) * register.error for register, weight in form.terms.items())
    error = max(abs(float(slope)) for slope in slopes) * inherited
    for hinge, bend in neurons:
        rounding = max(network.error(hinge) - inherited, 0) + 2 * floats.roundoff * (hinge.mass + form.mass)
        error += abs(bend) * (rounding + (len(neurons) + 2) * floats.roundoff * max(hinge.high, 0))
        error += floats.smallest_normal * (max(hinge.high, 0) + 1)
    network.require_finite(*(bend for _, bend in neurons))
    return network.unchecked_neurons(neurons, float(min(heights)), float(max(heights)), None, error)
