"""Drawing words for data sets."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import rasp
from benchmarks.measuring import Bench, Row, require_same, seconds

_DYCK = Path(__file__).parents[2] / "examples/dyck1.rasp"
_LENGTH = 500


def dyck_words(bench: Bench) -> Iterator[Row]:
    """uniform words of Dyck-1 at length 500, from the program to lists of tokens"""
    count = bench.size(10_000)

    def draw(count: int) -> list[list[str]]:
        return rasp.sample(rasp.load(_DYCK), _LENGTH, count)

    bench.doing("checking words")
    depths = [list(accumulate(1 if token == "(" else -1 for token in word)) for word in draw(count)]
    require_same("the words", [(len(row), min(row), row[-1]) for row in depths], [(_LENGTH, 0, 0)] * count)
    bench.doing("drawing words")
    few, many = bench.best(lambda: draw(count), lambda: draw(10 * count))
    yield Row(f"{count:,} words", few, "with the counting", at_most=5, unit=" s")
    yield Row("time for 10x the words", many / few, f"{seconds(many)} for {10 * count:,}", at_most=12)
