"""Deciding equivalence."""

from __future__ import annotations

import json
import random
from collections.abc import Iterator
from functools import partial
from typing import Any

import rasp
from benchmarks.measuring import Bench, Row, require_same, timed
from tests.proofs.counting_programs import equal_pair
from tests.support.cases import FOLDER
from tests.support.languages import chain


def chains(bench: Bench) -> Iterator[Row]:
    """two chains of 100 and 101 attention operations, told apart"""
    steps = bench.size(100)
    for looking in ("left", "right"):
        bench.doing(f"chains that look {looking}")
        tell_apart = partial(_counterexample, chain(steps, looking), chain(steps + 1, looking))
        require_same("the chains' counterexample", len(tell_apart()), steps)
        (ours,) = bench.best(tell_apart)
        yield Row(f"chains that look {looking}", ours, f"a counterexample of length {steps}", at_most=10, unit=" s")


def _counterexample(source: str, other: str) -> list[object]:
    return list(rasp.verify(rasp.parse(source), rasp.parse(other)).counterexample or ())


def counting(bench: Bench) -> Iterator[Row]:
    """proofs about programs that count"""
    lines = (FOLDER / "verdicts.jsonl").read_text(encoding="utf-8").splitlines()
    times = {}
    for case in map(json.loads, lines[:2] if bench.quick else lines):
        bench.doing(case["name"])
        times[case["name"]] = timed(partial(_check_pair, case))
    slowest = max(times, key=times.__getitem__)
    yield Row(f"the slowest of {len(times)} sample pairs", times[slowest], slowest, at_most=5, unit=" s")

    bench.doing("the previous token")
    size = bench.size(1000)
    program = rasp.parse(f'@alphabet ["t%d" % k for k in range({size})]\ny(i) := rightmost [j < i] tokens(j) : "t0"')
    prove = partial(_require_proved, program, program.compile())
    yield Row(f"the previous token of {size:,}, against its weights", timed(prove), at_most=10, unit=" s")

    pairs, proved = 1 if bench.quick else 1000, [0, 0, 0]
    for seed in range(pairs):
        bench.doing(f"random equal pair {seed + 1:,} of {pairs:,}")
        result = rasp.verify(*equal_pair(random.Random(seed), depth=1 + seed % 3), search_length=8)
        require_same(f"random equal pair {seed}", result.equal, True)
        proved[seed % 3] += result.proved
    by_depth = (f"{proved[level]} of {len(range(level, pairs, 3))} at depth {level + 1}" for level in range(3))
    yield Row(f"{pairs:,} random equal pairs: proved", 100 * sum(proved) / pairs, ", ".join(by_depth), unit="%")


def _check_pair(case: dict[str, Any]) -> None:
    other = rasp.regex(case["b"]["regex"]) if isinstance(case["b"], dict) else rasp.parse(case["b"])
    if isinstance(other, rasp.Program) and "compile" in case:
        result = rasp.verify(rasp.parse(case["a"]), other.compile(**case["compile"]))
    else:
        result = rasp.verify(rasp.parse(case["a"]), other)
    found = [result.proved, result.counterexample is not None]
    require_same(case["name"], found, [case["expect"] == "proved", case["expect"] == "different"])


def _require_proved(program: rasp.Program, model: rasp.Model) -> None:
    require_same("the previous token", rasp.verify(program, model).proved, True)
