"""Finds the longest word that a program can be guaranteed on.

Precision is judged at lengths of two significant digits, so that a search takes few attempts and its answer is the
limit exactly: one more token is refused.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable

from rasp.compiler.target import Refusal

_RUNGS = [*range(1, 100), *(digits * 10**power for power in range(1, 16) for digits in range(10, 100))]


def rounded_up(length: int) -> int:
    return length if length > _RUNGS[-1] else _RUNGS[bisect_left(_RUNGS, length)]


def longest(attempt: Callable[[int], object], at_least: int = 0, below: float = float("inf")) -> int:
    """The greatest length whose attempt does not give a refusal, or 0. It is known to give none at `at_least`."""
    first, last = bisect_left(_RUNGS, at_least + 1), bisect_left(_RUNGS, below)
    first_refused = bisect_left(_RUNGS, True, first, last, key=lambda length: isinstance(attempt(length), Refusal))
    return _RUNGS[first_refused - 1] if first_refused else 0
