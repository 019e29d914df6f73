"""Source text of every dialect: the interpreter, its batches, its generation and the value analysis."""

import functools
import os
import pickle
import random

import pytest

import rasp
from rasp.graph.nodes import KIND_OF_TYPE
from rasp.graph.values import Values
from rasp.interpreter import Evaluation
from rasp.words import BadWord
from tests.support.literal import literal_run, literal_values
from tests.support.random_programs import random_decoder, random_program

SEEDS = range(int(os.environ.get("RASP_SEEDS", 40)))
each_dialect = pytest.mark.parametrize("dialect", ["brasp", "crasp", "rasp", "classic"])


@functools.cache
def cases(dialect):
    """Source, program, and words with what the literal evaluator makes of them."""
    found = []
    for seed in SEEDS:
        rng = random.Random(f"{dialect} {seed}")
        source = random_program(rng, dialect)
        program = rasp.parse(source)
        words = ["".join(rng.choices(program.alphabet, k=length)) for length in (1, 2, 5, rng.randint(6, 20))]
        found.append((source, program, {word: literal_run(program._built, word) for word in words}))
    return found


@each_dialect
def test_run(dialect, every_path):
    for source, program, outputs in cases(dialect):
        for word, expected in outputs.items():
            if None in expected:
                with pytest.raises(rasp.RaspError):
                    program.run(word)
            else:
                assert program.run(word).tolist() == expected, (source, word)


@each_dialect
def test_batches(dialect, every_path):
    for source, program, outputs in cases(dialect):
        sound = {word: expected for word, expected in outputs.items() if None not in expected}
        words = [*sound, *reversed(sound)]
        assert [values.tolist() for values in program.run_batch(words)] == [sound[word] for word in words], source
        if all(type(value) is bool for expected in sound.values() for value in expected) and words:
            assert program.accepts_batch(words).tolist() == [sound[word][-1] for word in words], source
        for faulty in outputs.keys() - sound.keys() if sound else ():
            with pytest.raises(BadWord) as caught:
                program.run_batch([*sound, faulty])
            assert caught.value.index == len(sound)


@each_dialect
def test_a_long_word_alone_and_in_a_batch(dialect, monkeypatch):
    """The two take different paths, at a length that the literal evaluator cannot reach."""
    monkeypatch.setattr(rasp.interpreter.interpreter, "LONG_WORD", 0)
    monkeypatch.setattr(rasp.interpreter.pairs.scans, "CARRY_FROM", 0)
    compared = 0
    for seed, (source, program, _) in enumerate(cases(dialect)):
        rng = random.Random(seed)
        # Long runs of one token make carries cross the words of 64 bits.
        word = "".join(rng.choice(program.alphabet) * rng.choice([1, 1, 2, 70, 140]) for _ in range(12))
        try:
            expected = program.run_batch([word, word])[1]
        except rasp.RaspError:
            with pytest.raises(rasp.RaspError):
                program.run(word)
        else:
            assert program.run(word).tolist() == expected.tolist(), (source, word)
            compared += 1
    assert compared > len(SEEDS) / 2


@each_dialect
def test_the_value_analysis_misses_no_value(dialect):
    for source, program, outputs in cases(dialect):
        built = program._built
        analysis = Values(built.alphabet)
        nodes = list(literal_values([binding.node for binding in built.sequences.values()], built.alphabet[:1]))
        for word in (*outputs, *(symbol * 40 for symbol in built.alphabet)):
            evaluation = Evaluation(built, word)
            for node in nodes:
                facts = analysis[node]
                low, high = facts.range.up_to(len(word))
                for token, value in zip(word, evaluation.values(node)):
                    if value is not None:
                        assert KIND_OF_TYPE[type(value)] in facts.kind, (source, word)
                        assert facts.values is None or value in facts.values, (source, word)
                        assert isinstance(value, str) or low <= value <= high, (source, word)
                    if facts.by_token is not None:
                        assert facts.by_token[built.alphabet.index(token)] == value, (source, word)


@each_dialect
def test_a_pickled_program_gives_the_same(dialect):
    for source, program, outputs in cases(dialect)[:10]:
        copy = pickle.loads(pickle.dumps(program))
        assert copy.info == program.info
        for word, expected in outputs.items():
            assert None in expected or copy.run(word).tolist() == expected, source


def test_generation_equals_running_afresh():
    for seed in range(2 * len(SEEDS)):
        rng = random.Random(seed)
        source = random_decoder(rng)
        program = rasp.parse(source)
        built, word = program._built, rng.choices(program.alphabet, k=rng.randint(1, 6))
        stream = program.stream(word, steps=100)
        for _ in range(25):
            expected = Evaluation(built, word).values(built.next.node)[-1]
            if expected is None:
                with pytest.raises(rasp.RaspError):
                    next(stream)
                break
            assert next(stream) == expected, (source, word)
            word.append(expected)
            if expected in built.halt:
                assert list(stream) == []
                break
