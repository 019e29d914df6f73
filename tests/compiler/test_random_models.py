"""Random programs are equal to their models or refused, and the harness that says so can fail."""

import math
import random
from collections import Counter

import pytest

import rasp
from tests.compiler.agreement import NothingCompared, first_difference, literal_difference
from tests.compiler.random_models import FAULTS, difference, judged, meets_floor, trial

AB = '@alphabet "a", "b"\n'


def assert_equal_or_refused(family, trials):
    assert not [each for each in trials if each.outcome in FAULTS]
    assert meets_floor(family, outcomes := Counter(each.outcome for each in trials)), outcomes


@pytest.mark.parametrize("first", [0, 20, 40])
def test_random_programs_are_equal_or_refused(first):
    assert_equal_or_refused("rasp", [trial(seed) for seed in range(first, first + 20)])


@pytest.mark.parametrize(("family", "count"), [("decoder", 5), ("edge decoder", 8), ("edges", 12)])
def test_decoders_and_programs_at_the_edges_are_equal_or_refused(family, count):
    assert_equal_or_refused(family, [trial(seed, family, thorough=False) for seed in range(count)])


def test_a_program_that_always_faults_is_not_called_equal():
    source = AB + 'y(i) := {"c": True, "d": False}[tokens(i)]'
    model = rasp.parse(AB + "y(i) := Q_a(i)").compile()
    with pytest.raises(NothingCompared):
        literal_difference(rasp.parse(source), model, [["a"], ["b"]])
    assert judged(source, {"max_len": 4}, random.Random(0)).outcome in ("faulted", "refused")


@pytest.mark.parametrize(
    ("want", "got", "same"),
    [
        ([1e-12, 0.0], [1e-12, 1e-22], True),
        ([1e-12, 0.0], [1e-12, 1e-20], False),
        ([0.0], [1e-20], False),
        ([math.inf, 1.0], [math.inf, 2.0], False),
        ([1.0], [math.nan], False),
        ([math.nan], [math.nan], True),
    ],
)
def test_the_tolerance_is_relative_to_finite_values_that_the_output_took(want, got, same):
    model = rasp.parse(AB + "y(i) := mean [j <= i] indicator(Q_a(j))").compile(max_len=4)
    assert (first_difference(model, [("ab", want, got)]) is None) == same


@pytest.mark.parametrize(("token", "same"), [('"1"', True), ("True", False), ("1.0", False)])
def test_next_tokens_are_compared_as_they_print(token, same):
    source = '@alphabet "1", "1.0", "True"\nn(i) := {}\ny(i) := Q_1(i)\n@next n'
    model = rasp.parse(source.format(token)).compile()
    assert (difference(rasp.parse(source.format(1)), model, random.Random(0), thorough=False) is None) == same
