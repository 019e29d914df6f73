"""Feed-forward constructions on linear forms. All are exact on integers."""

from __future__ import annotations

import math
from collections.abc import Sequence

from rasp.compiler.gadgets.network import Network
from rasp.compiler.ir.registers import ONE, LinearForm, power_of_two, total


def ramp(form: LinearForm, height: float = 1) -> list[tuple[LinearForm, float]]:
    """Neurons that give `height` where an integer is 0 or more, and 0 below: ReLU(x + 1) - ReLU(x), times that."""
    return [(form + 1, height), (form, -height)]


def at_least_zero(network: Network, form: LinearForm) -> LinearForm:
    return network.neurons(ramp(form), 0, 1)


def is_zero(network: Network, form: LinearForm) -> LinearForm:
    return network.neurons(ramp(form) + ramp(form - 1, -1), 0, 1)


def is_positive(network: Network, share: LinearForm) -> LinearForm:
    """1 or 0, for one register that holds a non-zero integer divided by at most the length + 1.

    It is scaled to a y that is at least 2 from 0, so ReLU(y) - ReLU(y - 1) is 1 or 0. The slope is a power of two, so y
    and y - 1 are computed exactly, and so is their difference.
    """
    steep = share * power_of_two(2 * (network.target.length + 1))
    network.require(steep.magnitude, "the comparison")
    return network.unchecked_neurons([(steep, 1), (steep - 1, -1)], 0, 1, None)


def every(network: Network, booleans: Sequence[LinearForm], negated: bool) -> LinearForm:
    """`a and b and c` is ReLU(a + b + c - 2)."""
    excess = total(booleans) - (len(booleans) - 1)
    return network.neurons([(excess, -1), (ONE, 1)] if negated else [(excess, 1)], 0, 1)


def gated(value: LinearForm, misses: LinearForm) -> LinearForm:
    """Its ReLU is `value`, which is never negative, where the count of `misses` is 0, and 0 elsewhere."""
    height = value.high if value.integral else math.ceil(2 * value.high)
    return (value - misses * height).within(-math.inf, value.high)


def gate(network: Network, condition: LinearForm, value: LinearForm) -> LinearForm:
    """The value where the condition holds, else 0."""
    if value.low == value.high:
        return condition * value.low
    if value.high <= 0:
        return -gate(network, condition, -value)
    if not value.magnitude < math.inf:
        raise network.target.too_long(network.blamed, "the values")
    floor = math.floor(min(value.low, 0))
    passed = network.neurons([(gated(value - floor, 1 - condition), 1)], 0, value.high - floor)
    return (passed + condition * floor).within(floor, value.high)


def choose(network: Network, condition: LinearForm, then: LinearForm, otherwise: LinearForm) -> LinearForm:
    chosen = otherwise + gate(network, condition, then - otherwise)
    return chosen.within(min(then.low, otherwise.low), max(then.high, otherwise.high))


def one_of(network: Network, gates: Sequence[tuple[LinearForm, LinearForm]]) -> LinearForm:
    """From pairs of a count of misses and a value: the value of the one pair that has no miss."""
    low, high = min(value.low for _, value in gates), max(value.high for _, value in gates)
    if not high - low < math.inf:
        raise network.target.too_long(network.blamed, "the values")
    floor = math.floor(low)
    neurons = [(gated(value - floor, misses), 1) for misses, value in gates]
    return network.neurons([*neurons, (ONE, floor)], low, high)


def maximum(network: Network, left: LinearForm, right: LinearForm) -> LinearForm:
    """max(a, b) is b + ReLU(a - b)."""
    excess = left - right
    larger = right + network.neurons([(excess, 1)], 0, max(excess.high, 0))
    return larger.within(max(left.low, right.low), max(left.high, right.high))


def small_product(network: Network, small: LinearForm, large: LinearForm) -> LinearForm:
    """Two neurons for each value of `small`: each pair passes `large` on once `small` has reached its level.

    With `small` at 2, the pairs of the levels 1 and 2 each give `large`, and the others 0.
    """
    level, amount = small - small.low, large - large.low
    neurons: list[tuple[LinearForm, float]] = []
    for step in range(1, int(level.high) + 1):
        above = (level - step) * amount.high
        neurons += [(amount + above, 1), (above, -1)]
    product = network.neurons(neurons, 0, level.high * amount.high) + large * small.low + level * large.low
    corners = [a * b for a in (small.low, small.high) for b in (large.low, large.high)]
    return product.within(min(corners), max(corners))


def small_quotient(network: Network, dividend: LinearForm, divisor: LinearForm, low: int, high: int) -> LinearForm:
    """The floor of a quotient that lies between `low` and `high`, as a count of the multiples that fit."""
    neurons = [neuron for times in range(low + 1, high + 1) for neuron in ramp(dividend - divisor * times)]
    return network.neurons(neurons, 0, high - low) + low


def half(network: Network, even: LinearForm) -> LinearForm:
    """Half of an even integer. It takes a register, since a form with a weight of 0.5 would not count as exact."""
    floor = int(even.low) // 2
    lifted = even - 2 * floor
    network.require(lifted.mass)
    return network.unchecked_neurons([(lifted, 0.5)], 0, int(lifted.high) // 2, None) + floor


def piecewise(
    network: Network, form: LinearForm, points: Sequence[int], values: Sequence[float], label: str
) -> LinearForm:
    """Any function of an integer that is one of the ascending `points`: a neuron wherever its slope changes."""
    bends: dict[int, float] = {}
    for point, before, after in zip(points, values, values[1:]):
        bends[point] = bends.get(point, 0) + after - before
        bends[point + 1] = before - after
    form = form.within(points[0], points[-1])
    neurons = [(form - point, bend) for point, bend in bends.items() if bend and point < points[-1]]
    return network.neurons([*neurons, (ONE, values[0])], min(values), max(values), label)
