"""The interpreter against the literal evaluator: values, their types, and where the faults are."""

import os
import random
from itertools import islice

import pytest

from rasp import Program, RaspError
from rasp.graph.nodes import Lookup, Op
from rasp.interpreter import Evaluation, Interpreter
from rasp.words import read_words
from tests.support.literal import literal_values
from tests.support.random_graphs import RandomGraph, built_of, random_word

SEEDS = range(int(os.environ.get("RASP_SEEDS", 150)))


def spelled(values):
    return list(map(repr, values))


def test_values_types_and_faults(every_path):
    for seed in SEEDS:
        rng = random.Random(seed)
        made = RandomGraph(rng)
        word = random_word(rng, 16)
        evaluation = Evaluation(built_of(made.graph, made.sequences[-1]), word)
        expected = literal_values(made.sequences, word)
        for index, node in enumerate(made.sequences):
            assert spelled(evaluation.values(node)) == spelled(expected[node]), (seed, index)


def test_batches_keep_their_words_apart(every_path):
    for seed in SEEDS:
        rng = random.Random(-seed)
        made = RandomGraph(rng, size=3)
        node = made.sequences[-1]
        words = [random_word(rng, 9) for _ in range(rng.choice([1, 4]))]
        expected = [value for word in words for value in literal_values([node], word)[node]]
        ((values, faults),) = Interpreter(built_of(made.graph, node)).run_past_faults(node, read_words(words, None))
        assert faults.tolist() == [value is None for value in expected], seed
        for value, wanted in zip(values.tolist(), expected):
            assert wanted is None or value == wanted or (value != value and wanted != wanted), seed


def test_generation_equals_running_afresh():
    for seed in SEEDS:
        rng = random.Random(seed)
        made = RandomGraph(rng, size=4, causal=True)
        # The next token depends on every character of the last sequence's value.
        text = made.apply(Op.STR, made.sequences[-1])
        node = made.apply(Op.LOOKUP, text, table=Lookup(_Scrambler(x="a")))
        built = built_of(made.graph, node)
        program = Program(built_of(made.graph, node, next=built.output))
        word = random_word(rng, 5)
        stream = program.stream(word, steps=100)
        for _ in range(10):
            expected = literal_values([node], word)[node][-1]
            if expected is None:
                with pytest.raises(RaspError):
                    next(stream)
                break
            assert list(islice(stream, 1)) == [expected], seed
            word = [*word, expected]


class _Scrambler(dict):
    def __contains__(self, key):
        return True

    def __getitem__(self, key):
        return random.Random(str(key)).choice("abc")
