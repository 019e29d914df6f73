"""Compiled models in the numpy back end."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import rasp
from benchmarks.measuring import Bench, Row, peak_bytes, require_same, seconds, timed
from benchmarks.sections.interpreter import batch_row, mixed_words
from benchmarks.workloads import LETTERS, example, word_for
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
