"""The analysis of values misses none that the literal evaluator finds."""

import os
import random

import pytest

import rasp
from rasp.graph.nodes import KIND_OF_TYPE
from rasp.graph.values import Values
from tests.support.literal import literal_values
from tests.support.random_graphs import RandomGraph, random_word

SEEDS = range(int(os.environ.get("RASP_SEEDS", 150)))
PREAMBLE = """
@alphabet "a", "b", "c"
c(i) := count [j <= i] Q_a(j)
huge(i) := 1e308 * 10 * c(i)
"""


def assert_covers(values, nodes, word):
    for node, row in literal_values(nodes, word).items():
        facts = values[node]
        low, high = facts.range.up_to(len(word))
        for value in (value for value in row if value is not None):
            assert KIND_OF_TYPE[type(value)] in facts.kind
            assert facts.values is None or repr(value) in map(repr, facts.values)
            assert isinstance(value, str) or (facts.may_be_nan if value != value else low <= value <= high)


def test_random_graphs():
    for seed in SEEDS:
        rng = random.Random(seed)
        made = RandomGraph(rng)
        assert_covers(Values("abc", most_listed=rng.choice([2, 64])), made.sequences, random_word(rng, 8))


@pytest.mark.parametrize(
    "formula",
    [
        "(1 if Q_a(i) else -1) * 0.0",
        "max(max(0, min(1, huge(i))), -3)",
        "huge(i) % 2",
        "sum [j <= i] (1e999 if Q_a(j) else -1e999)",
        "(c(i) + 2^53 + 1) - 2.0^53",
        "mean [j <= i] (c(j) + 2^53 + 1)",
    ],
)
def test_edges_of_floats(formula):
    node = rasp.parse(f"{PREAMBLE}y(i) := {formula}")._built.output.node
    assert_covers(Values("abc"), [node], "baab")
