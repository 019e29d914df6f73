from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest

from rasp.decompiler.rounding import Rounded


def every_result(xs, weights):
    """In float32, in each order, with products rounded first and with fused multiply-adds."""
    for order in permutations(zip(xs, weights)):
        plain = fused = np.float32(0)
        for x, weight in order:
            plain += x * weight
            fused = np.float32(float(Fraction(float(fused)) + Fraction(float(x)) * Fraction(float(weight))))
        yield from (plain, fused)


def test_the_radius_covers_every_order_of_summation():
    rng, pool = np.random.default_rng(0), np.array([0, 0, 1, -1, 0.5, 3, 0.1, -0.3, 2**24, -(2**24), 4097], np.float32)
    exact = 0
    for _ in range(400):
        xs, weights = rng.choice(pool, (2, 4))
        result = Rounded.exactly(xs[None]) @ weights[:, None]
        exact += result.radius.item() == 0
        for value in every_result(xs, weights):
            assert abs(float(value) - result.middle.item()) <= result.radius.item()
    assert 50 < exact < 350


def test_a_short_sum_is_exact_where_every_order_agrees():
    terms = Rounded.exactly(np.array([[1.3, 1.0, 1.0], [0.1, 0.2, 0.3]]))
    assert ((terms @ np.ones((3, 1))).radius[:, 0] == 0).tolist() == [True, False]


@pytest.mark.parametrize(("middle", "radius"), [(-1.0, 0.0), (-0.05, 0.1), (1.0, 0.1)])
def test_relu_clears_the_radius_of_a_surely_negative_number(middle, radius):
    assert Rounded(np.array([middle]), np.array([0.1])).relu().radius == radius
