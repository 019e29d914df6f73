"""Attention on one word where every row looks at the same keys, through a window: a pass or two over narrow arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from rasp.graph.conditions import Window
from rasp.graph.nodes import Node
from rasp.interpreter.column import Array, Column, both, int_type, magnitude, spread
from rasp.interpreter.frame import Frame
from rasp.interpreter.reducers import Selection

_STRETCH = 1 << 15
_MOST_PLANES = 3  # bits of a value, beyond which fetching it by index is faster


def as_scan(frame: Frame, formula: Node, general: Selection) -> Selection:
    """`general`, or a faster equivalent of it."""
    windows = frame.formulas.windows(formula)
    if len(frame.layout.lengths) > 1 or len(windows) != 1:
        return general
    window, inside = windows[0]
    parts = frame.formulas.conjunction(inside)
    if parts is None or parts.rest:
        return general
    # A comparison with what is the same at every position, such as the length, only thins out the keys.
    if not all(_is_uniform(frame, node) for node in parts.comparisons):
        return general
    rows, keys = (
        frame.holds(frame.formulas.graph.all_of(tests), None, None)
        for tests in (parts.queries, (*parts.keys, *parts.comparisons))
    )
    return Scan(general, window, rows, keys)


def _is_uniform(frame: Frame, test: Node) -> bool:
    columns = (frame.columns[part] for part in frame.formulas.parts(test) if not part.pairwise)
    return all(column.data.size == 1 and column.types is None and column.faults is None for column in columns)


class Scan(Selection):
    """Each row that is `asking` selects the `wanted` keys in its window. Its answers may be left to broadcast."""

    def __init__(self, general: Selection, window: Window, asking: Array, wanted: Array) -> None:
        super().__init__(general.stream, general.rows, general.keys)
        size = self.keys
        self._first, self._last = (int(min(max(edge, -size), size)) for edge in (window.first, window.last))
        self._asking, self._wanted = asking, wanted
        self._all_wanted = wanted.size == 1 and bool(wanted.item())
        self._from_start, self._to_end = self._first == -size, self._last == size

    def counts(self) -> Array:
        return self._counts

    def totals(self, weights: Sequence[Array] = ()) -> list[Array]:
        sums = (self._sums(weight if self._all_wanted else weight * self._wanted) for weight in weights)
        return [self._counts, *sums]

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
    planes = int(items.view(np.uint8).max()).bit_length() if items.itemsize == 1 else math.inf
    if planes <= _MOST_PLANES:
        return _carried(items.view(np.uint8), int(planes), marked, "little" if forwards else "big").view(items.dtype)
    places = marked.nonzero()[0]
    if not len(places):
        return items
    edges = np.concatenate([[0], places[1:] if forwards else places[:-1] + 1, [len(items)]])
    return items.take(places).repeat(np.diff(edges))


def _carried(items: Array, planes: int, marked: Array, order: Literal["little", "big"]) -> Array:
    """`_filled` as one long addition for each bit of the items: a marked 1 starts a carry, and a marked 0 stops it."""

    def number(bits: Array) -> int:
        return int.from_bytes(np.packbits(bits, bitorder=order).data, order)

    passing = number(~marked)
    result: Array | None = None
    for plane in reversed(range(planes)):
        starting = number((items if planes == 1 else items >> plane & 1).view(bool) & marked)
        carries = ((starting | passing) + starting ^ passing) >> 1
        packed = np.frombuffer(carries.to_bytes((len(items) + 7) // 8, order), np.uint8)
        bits = np.unpackbits(packed, count=len(items), bitorder=order)
        result = bits if result is None else result + result + bits
    return items if result is None else result
