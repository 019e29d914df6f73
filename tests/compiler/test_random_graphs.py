"""Graphs that no sensible program makes: huge constants, infinities, mixed types, faults."""

import random

import pytest

import rasp
from rasp.program import Program
from tests.compiler.agreement import literal_difference, long_words, short_words
from tests.support.random_graphs import RandomGraph, built_of

LENGTH = 7


def trial(seed):
    """Whether it compiled. If so, it was right."""
    rng = random.Random(seed)
    made = RandomGraph(rng, size=3)
    program = Program(built_of(made.graph, made.sequences[-1], alphabet=("a", "b", "c")))
    try:
        model = program.compile(rng.choice(["hard", "softmax"]), LENGTH, rng.choice(["float64", "float32"]))
    except rasp.RaspError:
        return False
    assert literal_difference(program, model, [*short_words("abc", 12), *long_words(rng, "abc", LENGTH)]) is None, seed
    return True


@pytest.mark.parametrize("first", range(0, 100, 20))
def test_a_wild_graph_is_equal_or_refused(first):
    assert sum(map(trial, range(first, first + 20))) >= 14
