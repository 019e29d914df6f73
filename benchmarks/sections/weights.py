"""Compiled models in the numpy back end."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import rasp
from benchmarks import baselines
from benchmarks.measuring import Bench, Row, peak_bytes, require_same, seconds, timed
from benchmarks.sections.interpreter import batch_row, mixed_words
from benchmarks.workloads import LETTERS, example, random_word, word_for
from tests.support import plain_forward

EXAMPLES = ("dyck1", "dyck_depth2", "recall", "histogram", "reverse", "classic/histogram", "classic/reverse")


def compiled(name: str, attention: str, max_len: int) -> rasp.Model:
    program = example(name)
    return program.compile(attention, max_len, alphabet=None if program.alphabet else LETTERS)


def textbook(model: rasp.Model) -> Any:
    """The model as tests/support/plain_forward.py reads it from a file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.safetensors"
        model.save(path)
        return plain_forward.load(path)


def long_words(bench: Bench) -> Iterator[Row]:
    """a million tokens through the weights, under hard attention"""
    length = bench.size(1_000_000)
    for name in EXAMPLES:
        model, word = compiled(name, "hard", length), word_for(name, length)
        yield _growth(bench, name, model, length)
        peak = peak_bytes(partial(model.run, word))
        yield Row(f"{name}: memory at {length:,} tokens", peak / 1e9, at_most=4, unit=" GB")
        yield _against_textbook(bench, name, model, at_least=100)
    for name in ("sort", "dyck2"):
        yield _growth(bench, name, compiled(name, "hard", length // 10), length // 10)


def largest(bench: Bench) -> Iterator[Row]:
    """a hundred million tokens, 600 layers and deep nesting, through hard-attention weights"""
    part = bench.size(1_000_000)
    references = {"dyck1": baselines.dyck1, "dyck_depth2": baselines.dyck_depth2, "recall": example("recall").run}
    for name, reference in references.items():
        bench.doing(f"{name} on ten million tokens")
        model, word = compiled(name, "hard", 10 * part), word_for(name, part) * 10
        require_same(name, model.run(word), reference(word))
        ours, theirs = bench.best(partial(model.run, word), partial(reference, word))
        against = "the interpreter" if name == "recall" else "hand-written numpy"
        detail = f"{seconds(ours)} against {seconds(theirs)} at {len(word):,} tokens"
        yield Row(f"{name}: time against {against}", ours / theirs, detail)
    yield _longest(bench, word_for("dyck1", part) * 100)
    yield _twice_the_depth(bench, 10 if bench.quick else 300)

    name, length = "classic/dyck_k", bench.size(100_000)
    model = example(name).compile("hard", length, alphabet="()[]{}")
    short, long = _deep_and_wide(length // 10), _deep_and_wide(length)
    require_same(name, model.run(long), example(name).run(long))
    yield bench.growth(f"{name}, deeply nested", model.run, short, long)


def _longest(bench: Bench, word: str) -> Row:
    bench.doing("dyck1 on a hundred million tokens")
    model, outputs = compiled("dyck1", "hard", len(word)), []
    peak = peak_bytes(lambda: outputs.append(model.run(word)))
    require_same("dyck1", outputs[0], baselines.dyck1(word))
    return Row(f"dyck1: memory at {len(word):,} tokens", peak / 1e9, at_most=2, unit=" GB")


def _twice_the_depth(bench: Bench, depth: int) -> Row:
    bench.doing(f"{2 * depth} layers")
    word, runs = random_word(2500, "ab"), []
    for layers in (depth, 2 * depth):
        lines = [f"x{layer + 1}(i) := rightmost [j < i] x{layer}(j) : False" for layer in range(layers)]
        program = rasp.parse("\n".join(['@alphabet "a", "b"', "x0(i) := Q_a(i)", *lines]))
        runs.append(partial(program.compile("hard", len(word)).run, word))
        require_same(f"{layers} layers", runs[-1](), program.run(word))
    shallow, deep = bench.best(*runs)
    detail = f"{seconds(deep)} against {seconds(shallow)} at {len(word):,} tokens"
    return Row(f"{2 * depth} layers against {depth}", deep / shallow, detail, at_most=2.5)


def _deep_and_wide(length: int) -> str:
    """One nest and then pairs, so that both integers that `dyck_k` matches take very many values."""
    opening = random_word(length // 4, "([{")
    return opening + opening[::-1].translate(str.maketrans("([{", ")]}")) + "[]" * (length // 2 - len(opening))


def softmax(bench: Bench) -> Iterator[Row]:
    """softmax models on long words, and batches of short ones"""
    length = bench.size(8192)
    for name in EXAMPLES[:5]:
        yield _against_textbook(bench, name, compiled(name, "softmax", length), at_least=None)
    for name in EXAMPLES[:5]:
        bench.doing(f"a batch through the weights of {name}")
        model = compiled(name, "softmax", 64)
        words = mixed_words(bench.size(10_000), list(map(str, model.alphabet)))
        yield batch_row(bench, name, model, words, at_least=None)


def _growth(bench: Bench, name: str, model: rasp.Model, length: int) -> Row:
    bench.doing(f"{name} through its weights")
    word = word_for(name, length)
    require_same(name, model.run(word), example(name).run(word))
    return bench.growth(name, model.run, word_for(name, length // 10), word)


def _against_textbook(bench: Bench, name: str, model: rasp.Model, at_least: float | None) -> Row:
    bench.doing(f"{name} in the textbook pass")
    word, plain = word_for(name, bench.size(8192)), textbook(model)
    outputs: list[Any] = []
    theirs = timed(lambda: outputs.extend(plain_forward.run(plain, word)))
    require_same(name, model.run(word), outputs)
    (ours,) = bench.best(partial(model.run, word))
    detail = f"{seconds(ours)} against {seconds(theirs)} at {len(word):,} tokens"
    return Row(f"{name}: faster than the textbook pass", theirs / ours, detail, at_least=at_least)
