"""One random graph, compiled and compared with the literal evaluator."""

import random

from rasp import RaspError
from rasp.program import Program
from tests.compiler.agreement import NothingCompared, is_wrong_model, literal_difference, long_words, short_words
from tests.support.random_graphs import RandomGraph, built_of


def wild_trial(seed, length, options):
    """It was "refused", or compiled and "equal", or compiled though the graph "faulted" on every word."""
    rng = random.Random(seed)
    made = RandomGraph(rng, size=3)
    program = Program(built_of(made.graph, made.sequences[-1], alphabet=("a", "b", "c")))
    try:
        model = program.compile(max_len=length, **options(rng))
    except RaspError as refusal:
        assert not is_wrong_model(refusal), seed
        return "refused"
    try:
        found = literal_difference(program, model, [*short_words("abc", 12), *long_words(rng, "abc", length)])
    except NothingCompared:
        return "faulted"
    assert found is None, seed
    return "equal"
