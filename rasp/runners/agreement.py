"""When two values count as the same, for `verify` and for whatever shows weights beside their program."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from rasp.runners.model import ModelRunner
from rasp.transformer.floats import format_of

EXACT_TOLERANCE = 1e-9  # absolute; it lets 0.1 + 0.2 equal 0.3


def differing(expected: Sequence[Any], found: Sequence[Any], model: ModelRunner) -> list[int]:
    """The positions of one word at which the model's output is not the program's.

    Where the program has a fault, None, the weights may give anything. Reals may be off by the model's rounding.
    """
    pairs = {position: pair for position, pair in enumerate(zip(expected, found)) if pair[0] is not None}
    allowed = EXACT_TOLERANCE
    if model.readout.kind == "real":
        allowed = format_of(model.weights.dtype).tolerance * max([1, *(shared_size(*pair) for pair in pairs.values())])
    return [
        position
        for position, (one, other) in pairs.items()
        # NaN is the one value that differs from itself.
        if not (one == other or (one != one and other != other) or within(one, other, allowed))
    ]


def widest_gap(expected: Sequence[Any], found: Sequence[Any]) -> str:
    """Between reals that count as equal. A model's rounding grows with its largest value, so this can be wide."""
    pairs = (pair for pair in zip(expected, found) if float in map(type, pair) and None not in pair)
    gap = max((abs(one - other) for one, other in pairs if one != other and one == one), default=0)
    return f"{gap:.2g}" if gap > EXACT_TOLERANCE else ""


def within(one: Any, other: Any, tolerance: float) -> bool:
    """Only a real has a tolerance: two integers or two strings must be equal."""
    reals = [value for value in (one, other) if isinstance(value, float)]
    if not reals or not all(map(math.isfinite, reals)) or isinstance(one, str) or isinstance(other, str):
        return False
    gap = one - other if len(reals) == 2 else Fraction(one) - Fraction(other)
    return bool(abs(gap) <= tolerance)


def shared_size(one: Any, other: Any) -> float:
    """The smaller of two finite numbers' sizes, so that a wrong, large value cannot widen the tolerance."""
    if isinstance(one, str) or isinstance(other, str) or not (abs(one) < 1e300 and abs(other) < 1e300):
        return 0.0
    return float(min(abs(one), abs(other)))
