"""Translates Tracr's `Aggregate`: the default of no value, one value unchanged, or the mean of several numbers.

It becomes a fetch where the selected values cannot differ, and otherwise a mean, whose possible values are listed.
Tracr adds floats one by one and rasp adds them exactly, so a mean of floats carries a bound on the difference.
"""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction
from typing import Any

from rasp.errors import RaspError
from rasp.graph.nodes import Op, Reducer
from rasp.importers.selectors import Selection
from rasp.importers.sequences import (
    MAX_CASES,
    Setting,
    Translated,
    as_atom,
    encoded,
    has_own_arithmetic,
    is_number,
    signature,
)

_MAX_ADDITIONS = 2_000_000
_SAMPLE = 500
_EXACT_INTEGERS = 1 << 53
_DIGITS = 12  # to which means of floats are listed


def aggregate(setting: Setting, selection: Selection, operand: Translated, default: Any) -> Translated:
    values = [item.value for item in operand.items.values()]
    numbers: list[Any] = [as_atom(value) for value in values if is_number(value)]
    defaults = [default] * (selection.least == 0)
    if selection.most > 1 and (odd := list(filter(has_own_arithmetic, values))):
        message = f"it may average values of type {type(odd[0]).__name__}, which do not add as ints or floats do"
        raise RaspError(message, hint="convert them with `int` or `float` first")
    # Tracr raises on several values that are not numbers, so any of them will do.
    if selection.most <= 1 or not numbers:
        return _fetch(setting, selection, operand, values + defaults, default)
    if any(not (value is None or is_number(value)) for value in values + defaults):
        message = "it may average several numbers, and its values or its default are not all numbers"
        raise RaspError(message, hint="use numbers or None throughout")
    error = operand.error + _rounding(numbers, selection.most, operand.is_exact)
    if any(known.determines(operand) for known in selection.agreeing):
        fetched = _fetch(setting, selection, operand, [*values, *map(float, numbers), *defaults], default)
        return replace(fetched, error=error)
    return _mean(setting, selection, operand, numbers, defaults, error)


def _fetch(setting: Setting, selection: Selection, operand: Translated, values: list[Any], default: Any) -> Translated:
    graph = setting.graph
    items = encoded(values) if operand.is_listed else setting.unlisted(operand.present, values)
    otherwise = items[signature(default)] if selection.least == 0 else next(iter(items.values()))
    value = graph.key(setting.recoded(operand, items))
    node = graph.attend(Reducer.LEFTMOST, selection.node, value, graph.const(otherwise.atom))
    return setting.sequence(node, items, is_listed=operand.is_listed, error=operand.error)


def _mean(
    setting: Setting, selection: Selection, operand: Translated, numbers: list[Any], defaults: list[Any], error: float
) -> Translated:
    graph, condition = setting.graph, selection.node
    present, missing = graph.attend(Reducer.MEAN, condition, graph.key(operand.present)), graph.false
    found = graph.attend(Reducer.EXISTS, condition)
    if operand.none:
        missing = graph.attend(Reducer.EXISTS, graph.all_of([condition, graph.key(operand.missing)]))
    if defaults == [None]:
        missing = graph.apply(Op.OR, graph.apply(Op.NOT, found), missing)
    elif defaults and (atom := as_atom(defaults[0])) is not None and graph.const(atom) is not graph.const(0):
        present = graph.apply(Op.IF, found, present, graph.const(atom))
    means = _means(numbers, selection.most, bool(error)) if operand.is_listed else None
    values = [*(item.value for item in operand.items.values()), *defaults]
    if means is None:
        sample = numbers[:: 1 + len(numbers) // _SAMPLE]
        values += [(2 * one + other) / 3 for one, other in zip(sample, sample[::-1])]
    items = setting.unlisted(present, values) if means is None else encoded(values + means)
    none = items.get(signature(None))
    node = graph.apply(Op.IF, missing, graph.const(none.atom), present) if none else present
    return setting.sequence(node, items, missing=missing, present=present, is_listed=means is not None, error=error)


def _rounding(numbers: list[Any], most: int, are_all: bool) -> float:
    """A bound on the difference between two ways of adding. It is 0 if no sum is rounded, as with halves."""
    if not all(abs(number) < 2.0**900 for number in numbers):
        raise RaspError("it may average an infinity, a NaN or a number near the largest float")
    largest = max(map(abs, numbers))
    if largest <= _EXACT_INTEGERS and all(isinstance(number, int) for number in numbers):
        return 0.0
    if are_all and Fraction(largest) * most * _denominator(numbers) <= _EXACT_INTEGERS:
        return 0.0
    return float(largest or 1) * max(10.0 ** (1 - _DIGITS), most / _EXACT_INTEGERS * 4)


def _denominator(numbers: list[Any]) -> int:
    """Every float is an integer over a power of two, so the largest denominator is common to all."""
    return max(Fraction(number).denominator for number in numbers)


def _means(numbers: list[Any], most: int, roughly: bool) -> list[float] | None:
    """Of two to `most` of the numbers, or None if they are too many."""
    unit = Fraction(1, _denominator(numbers))
    if roughly:
        unit = Fraction(10) ** (math.floor(math.log10(max(map(abs, numbers)) or 1)) - _DIGITS)
    steps = {round(Fraction(number) / unit) for number in numbers}
    sums, means, additions = steps, set[float](), 0
    for count in range(2, most + 1):
        additions += len(sums) * len(steps)
        if additions > _MAX_ADDITIONS or len(means) > MAX_CASES:
            return None
        sums = {total + step for total in sums for step in steps}
        means.update(total * unit.numerator / (count * unit.denominator) for total in sums)
    return sorted(means) if len(means) <= MAX_CASES else None
