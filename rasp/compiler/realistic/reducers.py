"""Each kind of attention in terms of the two kinds of head.

The positions and the value come in as tables, and the result goes out as one. A head only ever copies a value from a
finite list or adds up small integers; tables do the rest. So a mean is a table over a sum and a count, and is exact.
"""

from __future__ import annotations

import math
from fractions import Fraction
from functools import partial, reduce
from operator import add, eq
from typing import Any

import numpy as np

from rasp.compiler.provenance import Purpose
from rasp.compiler.realistic.heads import Heads, Selection
from rasp.compiler.realistic.slots import Slot
from rasp.compiler.realistic.tables import NEVER, Axis, Table, Tables
from rasp.compiler.target import Refusal
from rasp.graph.nodes import identity

_NOTHING = ()  # what a head fetches where no position passes; no sequence has this value
_LARGEST_SUMMAND, _MOST_COUNTED_APART, _HUGE = 256, 4, 1e300


class Reducers:
    def __init__(self, tables: Tables, heads: Heads) -> None:
        self.tables, self._heads = tables, heads
        self.widened: Purpose | None = None  # an attention that may give 1.0 where the program has 1, or the reverse

    def fetch(self, selection: Selection, value: Table, default: Table, last: bool = False) -> Table:
        query, key, codes = self.tables.two_sided(value)
        if len(np.unique(codes, axis=0)) == 1 and len(default.codes) == 1:
            return self._heads.pick_end(selection, Table((Axis(key),), codes[0]), int(default.codes[0]), last)
        columns, numbers = self._columns(key, codes)
        fetched = self._heads.pick_end(selection, numbers, self.tables.code(_NOTHING), last)
        return self._finished(query, columns, fetched, default)

    def extreme(self, selection: Selection, value: Table, default: Table, greatest: bool) -> Table:
        tables = self.tables
        query, key, codes = tables.two_sided(value)
        columns, numbers = self._columns(key, codes)
        items: list[list[Any]] = [[tables.values[code] if code != NEVER else None for code in row] for row in columns]
        if any(item != item for row in items for item in row):
            raise self.refusal("the greatest or least of values among which is a NaN")
        if any(len(set(row)) < len(set(map(identity, row))) for row in items):
            self.widened = tables.purpose
        ranks = np.array([np.argsort(sorted(range(len(row)), key=lambda at: _rank(row[at]))) for row in items])
        ranks = (ranks if greatest else ranks.max() - ranks)[:, [tables.values[code] for code in numbers.cells]]
        order = (query, key, ranks) if ranks.any() else None
        fetched = self._heads.pick(selection, numbers, tables.code(_NOTHING), order)
        return self._finished(query, columns, fetched, default)

    def _columns(self, key: Slot, codes: Any) -> tuple[Any, Table]:
        """The distinct columns of a value's matrix, and the number of its column as a function of the key."""
        columns, places = np.unique(codes, axis=1, return_inverse=True)
        return columns, Table((Axis(key),), self.tables.numbered(places.ravel().tolist()))

    def _finished(self, query: Slot, columns: Any, fetched: Table, default: Table) -> Table:
        """The value at i, once the number of its column has been fetched."""
        tables = self.tables

        def value(row: int, column: Any) -> Any:
            return _NOTHING if column is _NOTHING else tables.values[max(columns[row, column], 0)]

        rows = Table((Axis(query),), tables.numbered(range(query.size)))
        found = tables.apply(value, tables.constant(0) if query is tables.word else rows, fetched)
        if _NOTHING not in tables.values_of(found):
            return found
        return tables.apply(lambda found, default: default if found is _NOTHING else found, found, default)

    def total(self, selection: Selection, amount: Table) -> Table:
        """The sum of integers that are read at j."""
        at_query = Table(tuple(Axis(axis.slot) for axis in amount.axes), amount.cells)
        return self._heads.total(selection, self.tables.readable(at_query))

    def _exact_sum(self, selection: Selection, value: Table) -> Table:
        """As fractions. One head adds multiples of a common unit; other values are each counted by a head."""
        tables = self.tables
        if any(isinstance(item, int | float) and not abs(item) < _HUGE for item in tables.values_of(value)):
            raise self.refusal("a sum of values that may be infinite, or nearly so")
        exact = tables.apply(lambda item: Fraction(0 if isinstance(item, str | None) else item), value)
        amounts = [amount for amount in tables.values_of(exact) if amount] or [Fraction(1)]
        unit = Fraction(math.gcd(*(a.numerator for a in amounts)), math.lcm(*(a.denominator for a in amounts)))
        reads_query = any(not axis.at_key and axis.slot is not tables.word for axis in exact.axes)
        if not reads_query and max(map(abs, amounts)) <= _LARGEST_SUMMAND * unit:
            _, key, codes = tables.two_sided(tables.apply(lambda amount: int(amount / unit), exact))
            return tables.apply(unit.__mul__, self.total(selection, Table((Axis(key),), codes[0])))
        if len(amounts) > _MOST_COUNTED_APART:
            why = "read both i and j" if reads_query else "are not small multiples of one number"
            raise self.refusal(f"a sum of more than {_MOST_COUNTED_APART} different values that {why}")
        totals = []
        for amount in amounts:
            only = self._heads.selection([tables.apply(partial(eq, amount), exact)])
            both = Selection(selection.allowed & only.allowed, selection.tests + only.tests)
            totals.append(tables.apply(amount.__mul__, self.total(both, tables.constant(1))))
        return reduce(partial(tables.apply, add), totals)

    def sum(self, selection: Selection, value: Table, default: Table) -> Table:
        tables = self.tables
        kind = float if self._widest_type(value) is float else int
        total = tables.apply(kind, self._exact_sum(selection, value))
        if default.codes.tolist() == [tables.code(kind(0))]:
            return total
        found = self.fetch(selection, tables.constant(True), tables.constant(False))
        return tables.apply(lambda found, total, default: total if found else default, found, total, default)

    def mean(self, selection: Selection, value: Table, default: Table) -> Table:
        tables, kind = self.tables, self._widest_type(value)
        numbers = [item for item in tables.values_of(value) if item is not None]
        if any(isinstance(item, str) for item in numbers):
            raise self.refusal("a mean of values that may be strings or numbers")

        def mean(total: Fraction, count: int) -> Any:
            if count == 0:
                return _NOTHING
            if not numbers or not count * Fraction(min(numbers)) <= total <= count * Fraction(max(numbers)):
                return None  # the two heads cannot give this pair, unless a value is a fault
            return kind(total) if count == 1 else float(total) / count if kind is float else float(total / count)

        found = tables.apply(mean, self._exact_sum(selection, value), self.total(selection, tables.constant(1)))
        if _NOTHING not in tables.values_of(found):
            return found
        return tables.apply(lambda found, default: default if found is _NOTHING else found, found, default)

    def _widest_type(self, value: Table) -> type:
        """It serves for all the values, in a program that cannot tell 1 from 1.0."""
        numbers = [item for item in self.tables.values_of(value) if not isinstance(item, str | None)]
        types = set(map(type, numbers))
        if len(types) > 1 or identity(-0.0) in map(identity, numbers):
            self.widened = self.tables.purpose
        return float if float in types else int if int in types else bool

    def refusal(self, what: str) -> Refusal:
        purpose = self.tables.purpose
        message = f"`{purpose.name}` takes {what}, which a realistic model cannot hold exactly"
        return Refusal(message, purpose.origin, hint='`round` the values to small integers, or use style="minimal"')


def _rank(item: Any) -> tuple[int, Any]:
    return (0, 0) if item is None else (2 if isinstance(item, str) else 1, item)
