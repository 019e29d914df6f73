"""Graphs that no sensible program makes: huge constants, infinities, mixed types, faults."""

from collections import Counter

import pytest

from tests.compiler.wild_graphs import wild_trial

LENGTH = 7


def trial(seed):
    def options(rng):
        return {"attention": rng.choice(["hard", "softmax"]), "dtype": rng.choice(["float64", "float32"])}

    return wild_trial(seed, LENGTH, options)


@pytest.mark.parametrize("first", range(0, 100, 20))
def test_a_wild_graph_is_equal_or_refused(first):
    outcomes = Counter(map(trial, range(first, first + 20)))
    assert outcomes["refused"] <= 6 and outcomes["equal"] >= 14, outcomes
