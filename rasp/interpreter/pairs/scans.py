"""The commonest attention, on one word: a mask or a window, and tests that read only i or only j.

Every row then looks at the same marked keys. A count is a running sum, and the nearest key's value is found by carrying
each marked value along to the next mark. Either takes a pass or two over arrays of bytes.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from rasp.graph.conditions import Window
from rasp.graph.nodes import Node
from rasp.interpreter.columns.arrays import Array, both, int_type, magnitude, spread
from rasp.interpreter.columns.column import Column
from rasp.interpreter.pairs.pair_sets import PairSet
from rasp.interpreter.pairs.worksheet import Worksheet

CARRY_FROM = 1 << 13  # tokens
_STRETCH = 1 << 15
_MOST_PLANES = 3  # bits of a value, beyond which fetching it by index is faster


def as_scan(sheet: Worksheet, formula: Node, general: PairSet) -> PairSet:
    """`general`, or a faster equivalent of it."""
    windows = sheet.formulas.windows(formula)
    if len(sheet.layout.lengths) > 1 or len(windows) != 1:
        return general
    window, inside = windows[0]
    parts = sheet.formulas.conjunction(inside)
    if parts is None or parts.rest:
        return general
    # A comparison with what is the same at every position, such as the length, only thins out the keys.
    if not all(_is_uniform(sheet, node) for node in parts.comparisons):
        return general
    rows, keys = (
        sheet.holds(sheet.formulas.graph.all_of(tests), None, None)
        for tests in (parts.queries, (*parts.keys, *parts.comparisons))
    )
    return Scan(general, window, rows, keys)


def _is_uniform(sheet: Worksheet, test: Node) -> bool:
    columns = (sheet.columns[part] for part in sheet.formulas.parts(test) if not part.pairwise)
    return all(column.data.size == 1 and column.types is None and column.faults is None for column in columns)


class Scan(PairSet):
    """Each row that is `asking` selects the `wanted` keys in its window. Its answers may be left to broadcast."""

    def __init__(self, general: PairSet, window: Window, asking: Array, wanted: Array) -> None:
        super().__init__(general.stream, general.rows, general.keys)
        size = self.keys
        self._first, self._last = (int(min(max(edge, -size), size)) for edge in (window.first, window.last))
        self._asking, self._wanted = asking, wanted
        self._all_wanted = wanted.size == 1 and bool(wanted.item())
        self._from_start, self._to_end = self._first == -size, self._last == size

    def counts(self) -> Array:
        return self._counts

    def totals(self, weights: Sequence[Array] = ()) -> list[Array]:
        return [self._counts, *map(self._sums_of_wanted, weights)]

    def sums(self, weights: Array) -> tuple[Array, Array]:
        return self._sums_of_wanted(weights), self.found()

    def found(self) -> Array:
        if not (self._from_start or self._to_end or self._all_wanted):
            return self._counts > 0
        earliest = self._extreme(last=False)
        if not self._wanted[earliest]:
            return np.zeros(1, bool)
        start = max(0, earliest - self._last)
        stop = self.rows if self._from_start else max(0, self._extreme(last=True) - self._first + 1)
        if start == 0 and stop >= self.rows:
            return self._asking
        found = np.zeros(self.rows, bool)
        found[start:stop] = True
        return both(found, self._asking)

    def end(self, last: bool) -> Array:
        return spread(np.where(self.found(), self._nearest(np.arange(self.keys), last), -1), self.rows)

    def pick(self, items: Column, last: bool) -> tuple[Column, Array]:
        return items.map(lambda array: self._nearest(array, last)), self.found()

    def lone(self, items: Column) -> tuple[Column, Array]:
        return items.map(lambda array: self._nearest(array, last=False)), self._counts

    @cached_property
    def _counts(self) -> Array:
        if self._all_wanted and self._from_start and self._to_end:
            return np.multiply(self._asking, self.keys, dtype=int_type(self.keys))
        return self._sums(spread(self._wanted, self.keys))

    def _sums_of_wanted(self, weights: Array) -> Array:
        return self._sums(weights if self._all_wanted else weights * self._wanted)

    def _sums(self, weights: Array) -> Array:
        dtype: type = object
        if weights.dtype != object:
            dtype = int_type(self.keys * (1 if weights.dtype == bool else magnitude(weights)))
        sums: Array
        if self._from_start and self._to_end:
            sums = np.array([np.count_nonzero(weights) if weights.dtype == bool else weights.sum(dtype=dtype)], dtype)
        else:
            so_far = weights.cumsum(dtype=dtype)
            sums = _shifted(so_far, self._last, before=0)
            if not self._from_start:
                sums = sums - _shifted(so_far, self._first - 1, before=0)
        return sums if self._asking.size == 1 and self._asking.item() else sums * self._asking

    def _extreme(self, last: bool) -> int:
        """The first or last wanted key, or any key if there is none."""
        if self._wanted.size == 1:
            return self.keys - 1 if last else 0
        if not last:
            return int(self._wanted.argmax())
        # numpy stops at the first hit only when it reads forwards.
        for start in range(self.keys - 1 - (self.keys - 1) % _STRETCH, -1, -_STRETCH):
            if (stretch := self._wanted[start : start + _STRETCH]).any():
                return start + len(stretch) - 1 - int(stretch[::-1].argmax())
        return 0

    def _nearest(self, items: Array, last: bool) -> Array:
        """Per row the item of its first or last key, or any valid item if it has none."""
        if items.size == 1:
            return items
        if self._to_end if last else self._from_start:
            return items.take([self._extreme(last)])
        if self._wanted.size > 1:
            items = _filled(items, self._wanted, forwards=last)
        return _shifted(items, self._last if last else self._first)


def _shifted(array: Array, offset: int, before: int | None = None) -> Array:
    """Each entry is the one `offset` places on. Past either end stands that end's entry, or `before` the start."""
    if offset == 0:
        return array
    kept = max(0, len(array) - abs(offset))
    result = np.empty_like(array)
    if offset > 0:
        result[:kept], result[kept:] = array[offset:], array[-1]
    else:
        result[-offset:], result[:-offset] = array[:kept], array[0] if before is None else before
    return result


def _filled(items: Array, marked: Array, forwards: bool) -> Array:
    """Each marked item, repeated over the unmarked places after it, or before it."""
    if items.itemsize > 1 or len(items) < CARRY_FROM:
        return _repeated(items, marked, forwards)
    octets = items.view(np.uint8)
    planes = max(1, int(octets.max()).bit_length())
    if planes > _MOST_PLANES:
        return _repeated(items, marked, forwards)
    marks = _packed(marked, forwards)
    result: Array | None = None
    for plane in reversed(range(planes)):
        packed = _carried(_packed(octets if planes == 1 else octets & 1 << plane, forwards), marks).view(np.uint8)
        packed = packed if forwards else packed[::-1].copy()
        bits = np.unpackbits(packed, count=len(items), bitorder="little" if forwards else "big")
        result = bits if result is None else result + result + bits
    assert result is not None
    return result.view(items.dtype)


def _repeated(items: Array, marked: Array, forwards: bool) -> Array:
    places = marked.nonzero()[0]
    if not len(places):
        return items
    edges = np.concatenate([[0], places[1:] if forwards else places[:-1] + 1, [len(items)]])
    return items.take(places).repeat(edges[1:] - edges[:-1])


def _packed(bits: Array, forwards: bool) -> Array:
    """As one long number, in words of 64 bits, whose lowest bit is where the filling starts."""
    octets = np.zeros((len(bits) + 63) // 64 * 8, np.uint8)
    packed = np.packbits(bits, bitorder="little" if forwards else "big")
    (octets if forwards else octets[::-1])[: len(packed)] = packed
    return octets.view("<u8")


def _carried(bits: Array, marks: Array) -> Array:
    """Filling is an addition: a marked 1 starts a carry, an unmarked place passes it on, and a marked 0 stops it."""
    starting, passing = bits & marks, ~marks
    total = (starting | passing) + starting
    leaving, deciding = (starting | passing & ~total) >> 63, marks != 0
    deciding[0] = True
    total[1:] += _repeated(leaving, deciding, forwards=True)[:-1]
    filled: Array = (starting | passing & ~total).astype("<u8", copy=False)
    return filled
