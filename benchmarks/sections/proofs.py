"""Deciding equivalence."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import rasp
from benchmarks.measuring import Bench, Row, require_same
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
