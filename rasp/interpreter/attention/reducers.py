"""What an attention makes of its pairs. Rows that have none get an arbitrary value, and are marked as not found."""

from __future__ import annotations

import math

import numpy as np

from rasp.graph.nodes import Attend, Reducer
from rasp.interpreter.columns.arrays import EXACT_FLOAT_LIMIT, INT_LIMIT, Array, magnitude, quotient, spread
from rasp.interpreter.columns.column import Column, choose, faults_where, first_fault, tabled
from rasp.interpreter.columns.faults import Faults, cannot_add
from rasp.interpreter.pairs.pair_sets import PairSet
from rasp.words import Atom

_MANTISSA_BITS = 53


def reduce(node: Attend, pairs: PairSet, items: Column, faults: Faults) -> tuple[Column, Array]:
    """`max`, `min`, `sum` or `mean` of an item per key, and which rows have a key."""
    if node.reducer in (Reducer.MAX, Reducer.MIN):
        chosen = pairs.extreme(items, node.reducer is Reducer.MAX)
        return items.take(chosen), chosen >= 0
    if node.reducer is Reducer.SUM:
        return add_up(node, pairs, items, faults, mean=False)
    alone, counts = pairs.lone(items)
    if counts.max() > 1:
        return choose(counts > 1, add_up(node, pairs, items, faults, mean=True)[0], alone), counts > 0
    return alone, counts > 0


def add_up(node: Attend, pairs: PairSet, items: Column, faults: Faults, mean: bool) -> tuple[Column, Array]:
    """Sums are exact and rounded once, so they do not depend on how the pairs were found."""
    size = pairs.keys
    if items.is_whole and items.bound * size < (EXACT_FLOAT_LIMIT if mean else INT_LIMIT):
        if mean:
            counts, sums = pairs.totals([spread(items.data, size)])
            result, found = Column(sums / np.maximum(counts, 1)), counts > 0
        else:
            sums, found = pairs.sums(spread(items.data, size))
            result = Column(sums, bound=items.bound * size)
    else:
        result, counts = _add_exactly(pairs, items.spread(size), mean)
        found = counts > 0
    unusable = items.faults
    if items.table is not None:
        unusable = first_fault(unusable, faults_where(items.strings(), faults.code(node, cannot_add(node.reducer))))
    if unusable is not None:
        unusable = spread(unusable, size)
        culprit = pairs.greatest(np.where(unusable != 0, np.arange(size, 0, -1), 0))
        result = result.with_faults(faults_where(culprit > 0, unusable.take(size - culprit, mode="clip")))
    return result, found


def _scaled(items: Column) -> tuple[Array, int]:
    """The finite numbers as integers, all multiplied by the same power of two, and its exponent."""
    if items.table is not None:
        finite = (0 if isinstance(value, str) or value - value != 0 else value for value in items.table)
        ratios = [value.as_integer_ratio() for value in finite]
        scale = max(denominator for _, denominator in ratios)
        table = np.array([numerator * (scale // denominator) for numerator, denominator in ratios], object)
        return table.take(items.data), scale.bit_length() - 1
    if items.is_whole:
        return items.data.astype(np.int64).astype(object), 0
    data = np.where(np.isfinite(items.data), items.data, 0.0)
    fractions, exponents = np.frexp(data)
    mantissas = np.ldexp(fractions, _MANTISSA_BITS).astype(np.int64)
    zeros = np.maximum(np.frexp(mantissas & -mantissas)[1] - 1, 0)
    exponents = np.where(mantissas == 0, 0, exponents - _MANTISSA_BITS + zeros)
    scale = -int(exponents.min(initial=0))
    if magnitude(data) + 1 << scale < INT_LIMIT // len(data):
        return np.ldexp(data, scale).astype(np.int64), scale
    return (mantissas >> zeros).astype(object) << (exponents + scale).astype(object), scale


def _add_exactly(pairs: PairSet, items: Column, mean: bool) -> tuple[Column, Array]:
    scaled, scale = _scaled(items)
    floats = spread(items.floats(lambda _: True, lambda data: np.ones(1, bool)), len(scaled))
    rising = items.floats(lambda value: not value < math.inf, lambda data: ~(data < math.inf))
    falling = items.floats(lambda value: not value > -math.inf, lambda data: ~(data > -math.inf))
    endless = [rising, falling] if rising.any() or falling.any() else []
    totals = pairs.totals([scaled, floats, *endless])
    counts, sums, float_counts, *endless_counts = (
        spread(total.astype(np.result_type(total, np.int64), copy=False), pairs.rows) for total in totals
    )
    divisors = np.maximum(counts, 1) if mean else np.ones(1, np.int64)
    inexact = float_counts > 0
    if sums.dtype == object:
        rounded = np.array([quotient(total, 1 << scale) for total in sums.tolist()])
    else:
        rounded = np.ldexp(sums.astype(np.float64), -scale)
    if endless:
        up, down = (np.where(count > 0, math.inf, 0.0) for count in endless_counts)
        rounded = np.where(up + down > 0, up - down, rounded)
    result = Column(rounded / divisors)
    if (inexact | (counts == 0)).all():
        return result, counts
    whole = sums >> scale
    if sums.dtype != object and (not mean or magnitude(whole) < EXACT_FLOAT_LIMIT):
        exact = Column(whole / divisors) if mean else Column(whole, bound=max(1, magnitude(whole)))
    else:
        values: list[Atom] = list(map(quotient, whole.tolist(), divisors.tolist())) if mean else whole.tolist()
        exact = tabled(values, np.arange(len(values)))
    return choose(inexact, result, exact), counts
