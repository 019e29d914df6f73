"""What an attention makes of its pairs. Rows that have none get an arbitrary value, and are marked as not found."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from rasp.graph.nodes import Attend, Reducer
from rasp.interpreter.column import (
    EXACT_FLOAT_LIMIT,
    FLOAT,
    INT_LIMIT,
    Array,
    Column,
    choose,
    faults_where,
    first_fault,
    magnitude,
    ranks,
    spread,
    tabled,
)
from rasp.interpreter.faults import Faults, cannot_add
from rasp.interpreter.ranges import Ranges, running_total
from rasp.interpreter.selection import Need
from rasp.words import Atom

_MANTISSA_BITS = 53


class Selection:
    """The pairs of some number of rows and keys, and all that the reducers ask of them."""

    def __init__(self, stream: Callable[[Need], Iterable[Ranges]], rows: int, keys: int) -> None:
        self.stream, self.rows, self.keys = stream, rows, keys

    def counts(self) -> Array:
        return self.totals()[0]

    def sums(self, weights: Array) -> tuple[Array, Array]:
        """Per row the sum of its keys' weights, and whether it has a key."""
        counts, sums = self.totals([weights])
        return sums, counts > 0

    def found(self) -> Array:
        """Which rows have a key."""
        return self.end(last=False) >= 0

    def pick(self, items: Column, last: bool) -> tuple[Column, Array]:
        """Per row the item of its first or last key, and whether it has one."""
        chosen = self.end(last)
        return items.take(chosen), chosen >= 0

    def lone(self, items: Column) -> tuple[Column, Array]:
        """Per row the item of its key if it has just one, and its number of keys."""
        counts, index_sums = self.totals([np.arange(self.keys)])
        return items.take(np.where(counts == 1, index_sums, 0)), counts

    def totals(self, weights: Sequence[Array] = ()) -> list[Array]:
        """Per row, the number of keys and then the sum of each array of weights."""
        sums = [np.zeros(self.rows, np.int64), *(np.zeros(self.rows, np.result_type(w, np.int64)) for w in weights)]
        for keys, rows, low, high, sign in self.stream(Need.SUM):
            parts = [high - low]
            for weight in weights:
                before = running_total(weight.take(keys), object if weight.dtype == object else np.int64)
                parts.append(before.take(high) - before.take(low))
            for total, part in zip(sums, parts):
                total[rows] += part if sign > 0 else -part
        return sums

    def end(self, last: bool) -> Array:
        """Per row its first or last key, or -1."""
        found = np.full(self.rows, -1)
        unsigned = found.view(np.uint64)  # in which -1 is the greatest
        for keys, rows, low, high, _ in self.stream(Need.LAST if last else Need.FIRST):
            if last:
                found[rows] = np.maximum(found.take(rows), keys.take(high - 1))
            else:
                unsigned[rows] = np.minimum(unsigned.take(rows), keys.take(low).view(np.uint64))
        return found

    def greatest(self, values: Array) -> Array:
        """Per row the greatest of some small natural numbers, or -1."""
        found = np.full(self.rows, -1)
        for ranges in self.stream(Need.SET):
            found[ranges.rows] = np.maximum(found.take(ranges.rows), ranges.greatest(values.take(ranges.keys)))
        return found

    def extreme(self, items: Column, greatest: bool) -> Array:
        """Per row the last key with the greatest or least item, or -1. A NaN wins, and a fault over that."""
        (rank,), count = ranks(items)
        rank = spread(rank if greatest else count - 1 - rank, self.keys)
        if not items.is_whole:
            rank = np.where(_floats(items, math.isnan, np.isnan), count, rank)
        if items.faults is not None:
            rank = np.where(items.faults != 0, count + 1, rank)
        order = np.sort(rank * self.keys + np.arange(self.keys)) % self.keys
        place = np.empty_like(order)
        place[order] = np.arange(self.keys)
        best = self.greatest(place)
        return np.where(best < 0, -1, order.take(best))


def reduce(node: Attend, selection: Selection, items: Column, faults: Faults) -> tuple[Column, Array]:
    """`max`, `min`, `sum` or `mean` of an item per key, and which rows have a key."""
    if node.reducer in (Reducer.MAX, Reducer.MIN):
        chosen = selection.extreme(items, node.reducer is Reducer.MAX)
        return items.take(chosen), chosen >= 0
    if node.reducer is Reducer.SUM:
        return add_up(node, selection, items, faults, mean=False)
    alone, counts = selection.lone(items)
    if counts.max() > 1:
        return choose(counts > 1, add_up(node, selection, items, faults, mean=True)[0], alone), counts > 0
    return alone, counts > 0


def add_up(node: Attend, selection: Selection, items: Column, faults: Faults, mean: bool) -> tuple[Column, Array]:
    """Sums are exact and rounded once, so they do not depend on how the pairs were found."""
    size = selection.keys
    if items.is_whole and items.bound * size < (EXACT_FLOAT_LIMIT if mean else INT_LIMIT):
        if mean:
            counts, sums = selection.totals([spread(items.data, size)])
            result, found = Column(sums / np.maximum(counts, 1)), counts > 0
        else:
            sums, found = selection.sums(spread(items.data, size))
            result = Column(sums, bound=items.bound * size)
    else:
        result, counts = _add_exactly(selection, items.spread(size), mean)
        found = counts > 0
    unusable = items.faults
    if items.table is not None:
        unusable = first_fault(unusable, faults_where(items.strings(), faults.code(node, cannot_add(node.reducer))))
    if unusable is not None:
        unusable = spread(unusable, size)
        culprit = selection.greatest(np.where(unusable != 0, np.arange(size, 0, -1), 0))
        result = result.with_faults(faults_where(culprit > 0, unusable.take(size - culprit, mode="clip")))
    return result, found


def _floats(items: Column, test: Callable[[float], bool], vectorised: Callable[[Array], Array]) -> Array:
    """Where an item is a float that passes the test."""
    if items.table is not None:
        return np.array([type(value) is float and test(value) for value in items.table]).take(items.data)
    passing: Array = vectorised(items.data) & (items.each_type() == FLOAT)
    return passing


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


def _add_exactly(selection: Selection, items: Column, mean: bool) -> tuple[Column, Array]:
    scaled, scale = _scaled(items)
    floats = spread(_floats(items, lambda _: True, lambda data: np.ones(1, bool)), len(scaled))
    rising = _floats(items, lambda value: not value < math.inf, lambda data: ~(data < math.inf))
    falling = _floats(items, lambda value: not value > -math.inf, lambda data: ~(data > -math.inf))
    endless = [rising, falling] if rising.any() or falling.any() else []
    totals = selection.totals([scaled, floats, *endless])
    counts, sums, float_counts, *endless_counts = (
        spread(total.astype(np.result_type(total, np.int64), copy=False), selection.rows) for total in totals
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


def quotient(numerator: int, denominator: int) -> float:
    try:
        return numerator / denominator
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf
