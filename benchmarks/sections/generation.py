"""Decoders: a Turing machine as a chain of thought, and many prompts at once."""

from __future__ import annotations

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from benchmarks.measuring import Bench, Row, require_same, seconds
from benchmarks.sections.interpreter import mixed_words
from benchmarks.sections.weights import textbook
from benchmarks.workloads import example
from tests.support import plain_forward

EARLY, LATE, WINDOW = 1000, 100_000, 1000


def busy_beaver(bench: Bench) -> Iterator[Row]:
    """a five-state Turing machine, run to its halt, and a batch of prompts"""
    name, steps, ones = ("busy_beaver4", 107, 13) if bench.quick else ("busy_beaver5", 134_467, 501)
    early, late, window = (10, 100, 10) if bench.quick else (EARLY, LATE, WINDOW)
    program = example(f"decoders/{name}")
    model = program.compile("hard", steps + 1)
    runners = {"hard weights": model, "interpreter": program}
    for label, runner in runners.items():
        tokens, times = _generated(bench, label, runner, steps)
        require_same(f"{name}, {label}", (len(tokens), ones_left(tokens)), (steps, ones))
        # A mean, so that the occasional dear step counts.
        first, second = ((times[at + window // 2] - times[at - window // 2]) / window for at in (early, late))
        detail = f"{seconds(second)} against {seconds(first)}"
        yield Row(f"{label}: a token at step {late:,} against {early:,}", second / first, detail, at_most=3)
        yield Row(f"{label}: all {steps:,} steps", times[-1] - times[0], f"{ones} ones on the tape", unit=" s")
        if runner is model:
            # The least that a step through numpy's matrices can cost: one position, and no past to attend to.
            (plain,) = bench.best(partial(plain_forward.run, textbook(model), "^", "next"))
            ours = (times[-1] - times[0]) / steps
            detail = f"{seconds(ours)} against {seconds(plain)}"
            yield Row(f"{label}: a token is faster than the textbook pass on one", plain / ours, detail)
    yield _batch(bench)


def _batch(bench: Bench) -> Row:
    bench.doing("generating: a batch")
    program, prompts = example("decoders/parity"), list(map(list, mixed_words(bench.size(1000), ["0", "1"])))
    model = program.compile("hard", 256)
    require_same("parity", model.generate_batch(prompts) == [program.generate(prompt) for prompt in prompts], True)
    batch, loop = bench.best(partial(model.generate_batch, prompts), lambda: list(map(model.generate, prompts)))
    detail = f"{seconds(batch)} against {seconds(loop)} for {len(prompts):,} prompts"
    return Row("parity, hard weights: a batch is faster than a loop", loop / batch, detail, at_least=10)


def _generated(bench: Bench, label: str, runner: Any, steps: int) -> tuple[list[str], np.ndarray]:
    """The tokens, and the CPU time before the first and after each."""
    bench.doing(f"generating: {label}")
    tokens, times = [], [time.process_time()]
    for token in runner.stream("^", steps):
        times.append(time.process_time())
        tokens.append(token)
        bench.progress.share = len(tokens) / steps
    bench.progress.share = None
    return tokens, np.array(times)


def ones_left(steps: list[str]) -> int:
    """A step such as "1RB" is the symbol written, the move and the next state."""
    tape: dict[int, str] = {}
    head = 0
    for written, move, _ in steps:
        tape[head] = written
        head += 1 if move == "R" else -1
    return list(tape.values()).count("1")
