"""Graphs that no sensible program makes: huge constants, infinities, mixed types, faults."""

import random
from collections import Counter

import pytest

import rasp
from rasp.program import Program
from tests.compiler.agreement import NothingCompared, is_wrong_model, literal_difference, long_words, short_words
from tests.support.random_graphs import RandomGraph, built_of

LENGTH = 7


def trial(seed):
    """It was "refused", or compiled and "equal", or compiled though the graph "faulted" on every word."""
    rng = random.Random(seed)
    made = RandomGraph(rng, size=3)
    program = Program(built_of(made.graph, made.sequences[-1], alphabet=("a", "b", "c")))
    try:
        model = program.compile(rng.choice(["hard", "softmax"]), LENGTH, rng.choice(["float64", "float32"]))
    except rasp.RaspError as refusal:
        assert not is_wrong_model(refusal), seed
        return "refused"
    try:
        found = literal_difference(program, model, [*short_words("abc", 12), *long_words(rng, "abc", LENGTH)])
    except NothingCompared:
        return "faulted"
    assert found is None, seed
    return "equal"


@pytest.mark.parametrize("first", range(0, 100, 20))
def test_a_wild_graph_is_equal_or_refused(first):
    outcomes = Counter(map(trial, range(first, first + 20)))
    assert outcomes["refused"] <= 6 and outcomes["equal"] >= 14, outcomes
