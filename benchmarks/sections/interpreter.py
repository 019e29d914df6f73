"""The interpreter on the examples."""

from __future__ import annotations

import random
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import rasp
from benchmarks import baselines
from benchmarks.measuring import Bench, Row, require_same, seconds, timed
from benchmarks.workloads import LETTERS, example, random_word, word_for

EXAMPLES = ("dyck1", "dyck_depth2", "dyck2", "recall", "histogram", "reverse", "sort")
CLASSIC = ("classic/dyck_k", "classic/histogram", "classic/reverse", "classic/sort")
# Each under the name that Tracr's library gives it, with our example in the papers' notation.
COMPARED = {
    "hist": ("hist = selector_width(select(tokens, tokens, ==));", "histogram"),
    "reverse": ('reverse = aggregate(select(indices, length - indices - 1, ==), tokens, "");', "reverse"),
}
# Dyck-1 as classic programs have it, with no way to count but a mean.
BY_FRACTIONS = """
def count_so_far(marked) {
  return (indices + 1) * aggregate(select(indices, indices, <=), indicator(marked));
}
balance = count_so_far(tokens == "(") - count_so_far(tokens == ")");
balanced = (balance == 0) and (count_so_far(balance < 0) == 0);
"""
_LOOPED = 2000  # words; the loop's time for the others is in proportion


def long_words(bench: Bench) -> Iterator[Row]:
    """a million tokens through the interpreter"""
    length = bench.size(1_000_000)
    for name, program, language, target in (
        ("dyck1", example("dyck1"), "dyck1", 3),
        ("dyck_depth2", example("dyck_depth2"), "dyck_depth2", 3),
        ("dyck1 through fractions", rasp.parse(BY_FRACTIONS), "dyck1", 5),
    ):
        bench.doing(f"{name} against hand-written numpy")
        by_hand, word = getattr(baselines, language), word_for(language, length)
        require_same(name, program.run(word), by_hand(word))
        ours, theirs = bench.best(partial(program.run, word), partial(by_hand, word))
        detail = f"{seconds(ours)} against {seconds(theirs)} at {length:,} tokens"
        yield Row(f"{name}: time against hand-written numpy", ours / theirs, detail, at_most=target)
    for name in (*EXAMPLES, *CLASSIC):
        yield bench.growth(name, example(name).run, word_for(name, length // 10), word_for(name, length))


def batches(bench: Bench) -> Iterator[Row]:
    """100,000 words of 1 to 64 tokens, as a batch and in a loop over `run`"""
    for name in (*EXAMPLES, *CLASSIC):
        bench.doing(f"a batch of {name}")
        program = example(name)
        words = mixed_words(bench.size(100_000), sorted(set(word_for(name, 1000))))
        yield batch_row(bench, name, program, words, at_least=20)


def mixed_words(count: int, alphabet: list[str]) -> list[str]:
    rng, text = random.Random(0), random_word(count + 64, alphabet)
    return [text[start : start + rng.randint(1, 64)] for start in range(count)]


def batch_row(bench: Bench, name: str, runner: Any, words: list[str], at_least: float | None) -> Row:
    some = words[: bench.size(_LOOPED)]
    require_same(name, np.concatenate(runner.run_batch(some)), np.concatenate([runner.run(word) for word in some]))
    batch, loop = bench.best(lambda: runner.run_batch(words), lambda: [runner.run(word) for word in some])
    loop *= len(words) / len(some)
    detail = f"{seconds(batch)} against {seconds(loop)} for {len(words):,} words"
    return Row(f"{name}: a batch is faster than a loop", loop / batch, detail, at_least=at_least)


def against_peers(bench: Bench) -> Iterator[Row]:
    """3,000 tokens, against the interpreters of Tracr and of the original RASP"""
    word = random_word(bench.size(3000), LETTERS)
    for name, (source, in_notation) in COMPARED.items():
        bench.doing(f"{name} in the other interpreters")
        peers = {
            "Tracr": bench.peers.tracr_interpreter(name, word),
            "the original": bench.peers.original_interpreter(name, source, word),
        }
        for label, program in ((f"{in_notation}, classic", rasp.parse(source)), (in_notation, example(in_notation))):
            first = timed(partial(program.run, word))
            (ours,) = bench.best(partial(program.run, word))
            for peer, theirs in peers.items():
                if theirs.output is not None:
                    require_same(f"{label} in {peer}", program.run(word), theirs.output)
                detail = f"{seconds(ours)} (first run {seconds(first)}) against {seconds(theirs.run)}, {theirs.source}"
                yield Row(f"{label}: faster than {peer}", theirs.run / ours, detail, at_least=1000)
