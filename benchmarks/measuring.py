"""Rows of the report, and the clocks that fill them."""

from __future__ import annotations

import math
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from benchmarks.peers import Peers
    from rasp.shell.display.terminal import Progress

Work = Callable[[], object]

_PATIENCE = 1.0  # CPU seconds, after which no further round starts
_FEWEST_ROUNDS, _MOST_ROUNDS = 2, 50
_QUICK_SHRINK = 200


class BenchmarkError(Exception):
    pass


@dataclass(frozen=True)
class Row:
    """A figure, with a target if it has a bound."""

    name: str
    figure: float
    detail: str = ""
    at_least: float | None = None
    at_most: float | None = None
    unit: str = "x"

    @property
    def met(self) -> bool | None:
        if self.at_least is not None:
            return self.figure >= self.at_least
        return None if self.at_most is None else self.figure <= self.at_most

    @property
    def target(self) -> str:
        if self.at_least is not None:
            return f">= {self.shown(self.at_least)}"
        return "" if self.at_most is None else f"<= {self.shown(self.at_most)}"

    def shown(self, figure: float) -> str:
        return f"{rounded(figure)}{self.unit}"


@dataclass(frozen=True)
class Bench:
    quick: bool
    peers: Peers
    progress: Progress

    def doing(self, what: str) -> None:
        self.progress.text = what

    def size(self, full: int) -> int:
        """Even, so that a word of brackets can balance."""
        return max(8, full // _QUICK_SHRINK // 2 * 2) if self.quick else full

    def best(self, *works: Work, clock: Callable[[], float] = time.process_time) -> list[float]:
        """The least seconds of each. They take turns, so that a busy spell of the machine touches all of them."""
        least = [math.inf] * len(works)
        start = clock()
        for done in range(1 if self.quick else _MOST_ROUNDS):
            if done >= _FEWEST_ROUNDS and clock() - start > _PATIENCE:
                break
            least = [min(before, timed(work, clock)) for before, work in zip(least, works)]
        return least

    def growth(self, name: str, run: Callable[[str], object], short: str, long: str) -> Row:
        """`long` has ten times the tokens of `short`."""
        self.doing(name)
        # The second run of the short word finds the caches as a user's loop would.
        *smalls, large = self.best(lambda: run(short), lambda: run(short), lambda: run(long))
        detail = f"{seconds(large)} at {len(long):,} tokens, {seconds(min(smalls))} at {len(short):,}"
        return Row(f"{name}: time for 10x the tokens", large / min(smalls), detail, at_most=40)


def timed(work: Work, clock: Callable[[], float] = time.process_time) -> float:
    """Never 0, since it may divide."""
    start = clock()
    work()
    return max(clock() - start, 1e-9)


def peak_bytes(work: Work) -> int:
    """The most that Python and numpy hold at once during the work, beyond what they held before."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def require_same(name: str, ours: object, theirs: object) -> None:
    """A time counts only for the right answer."""
    if not np.array_equal(np.asarray(ours), np.asarray(theirs)):
        raise BenchmarkError(f"{name}: the two sides give different answers")


def rounded(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"


def seconds(amount: float) -> str:
    return f"{rounded(amount)} s" if amount >= 1 else f"{rounded(amount * 1000)} ms"
