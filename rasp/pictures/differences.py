"""The positions at which weights and their program differ, by the rules of `verify`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rasp.runners.model import ModelRunner
from rasp.transformer.floats import FLOAT_FORMATS, format_of
from rasp.words import token_text


def in_output(expected: Sequence[Any], found: Sequence[Any], model: ModelRunner) -> list[int]:
    """Reals may be off by the model's rounding, relative to the largest value on which both sides roughly agree."""
    floats = format_of(model.weights.dtype) if model.readout.kind == "real" else FLOAT_FORMATS["float64"]
    sizes = [min(abs(one), abs(other)) for one, other in zip(expected, found) if _are_reals(one, other)]
    allowed = floats.tolerance * (max([1, *sizes]) if model.readout.kind == "real" else 1)
    return [
        position
        for position, (one, other) in enumerate(zip(expected, found))
        # Where a program has a fault, its weights may give anything. NaN is the one value that differs from itself.
        if one is not None and one != other and (one == one or other == other)
        if not (_are_reals(one, other) and abs(one - other) <= allowed)
    ]


def in_next_tokens(expected: Sequence[Any], found: Sequence[Any]) -> list[int]:
    return [
        position
        for position, (one, other) in enumerate(zip(expected, found))
        if one is not None and token_text(one) != token_text(other)
    ]


def _are_reals(*values: Any) -> bool:
    """All are finite numbers, and one is a float: two integers have no tolerance."""
    finite = all(isinstance(value, int | float) and abs(value) < 1e300 for value in values)
    return finite and any(isinstance(value, float) for value in values)
