"""Attention patterns in little space, so that a page can hold a long word.

A row is `[where, weights]`, and equal rows are kept once. `weights` has one for each key attended to, or a single one
if they are all equal, or none in a program's own attention. `where` is one of these:
- the list of the keys at which attention starts and stops;
- base64 of a bit for each key, if that is shorter;
- `{"of": row, "from": key, "to": key}`, a stretch of another row. Under a mask most rows are of this kind.
"""

from __future__ import annotations

import base64
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rasp.pictures.patterns import Pattern

MAX_PAIRS = 800_000_000  # of a query and a key, looked at for one page
MAX_CHARACTERS = 8_000_000
NEGLIGIBLE = 1e-4  # of a row's greatest weight
_ENDS = 32  # rows at each end of the word, which are always kept
_PAIRS_AT_ONCE = 1 << 19
_BASES = 256  # rows of which later ones may be stretches
_PROBES = 24


def pack(patterns: Sequence[Pattern], length: int) -> list[dict[str, Any]]:
    """For each pattern: its distinct `rows`, the `queries` that are kept, and in `kinds` the row of each query."""
    packed, room = [], MAX_CHARACTERS
    for index, pattern in enumerate(patterns):
        size = length + pattern.start
        order = _by_priority(size)[: max(2 * _ENDS, MAX_PAIRS // (len(patterns) * size))]
        # Most patterns need next to no room, so one may take more than an equal share.
        kept, rows = _rows(pattern, order, size, room // min(3, len(patterns) - index))
        room -= sum(map(len, rows))
        queries = sorted(kept)
        packed.append({"rows": rows, "queries": queries, "kinds": [kept[query] for query in queries]})
    return packed


def _by_priority(size: int) -> list[int]:
    """The order in which rows are kept: both ends first, then multiples of 1024, of 512, of 256 and so on.

    Wherever the room runs out, the rows kept so far are spread evenly over the word.
    """
    rows = np.arange(size)
    inward = np.minimum(rows, size - 1 - rows)
    order: list[int] = np.argsort(np.where(inward < _ENDS, inward - 2 * size, -(rows & -rows)), kind="stable").tolist()
    return order


def _rows(pattern: Pattern, order: list[int], size: int, room: int) -> tuple[dict[int, int], list[str]]:
    kept: dict[int, int] = {}
    store = _Store(size)
    step = min(256, max(1, _PAIRS_AT_ONCE // size))
    for first in range(0, len(order), step):
        queries = order[first : first + step]
        for query, row in zip(queries, pattern.rows(queries)):
            if store.characters > room and len(kept) >= 2 * _ENDS:
                return kept, list(store.rows)
            kept[query] = store.add(row)
    return kept, list(store.rows)


class _Store:
    """Distinct rows as JSON, which the page parses only when it needs one."""

    def __init__(self, size: int) -> None:
        self.rows: dict[str, int] = {}
        self.characters = 0
        self._bases = np.zeros((_BASES, size), bool)
        self._base_indices: list[int] = []

    def add(self, row: NDArray[Any]) -> int:
        used, weights = (row, []) if row.dtype == bool else _weighted(row)
        edges = np.flatnonzero(np.diff(used, prepend=False, append=False))
        if len(edges) <= _PROBES:
            return self._index(edges.tolist(), weights)
        if stretch := self._stretch(used, edges):
            return self._index(stretch, weights)
        by_bits = len(edges) > len(row) // 24
        index = self._index(base64.b64encode(np.packbits(used).data).decode() if by_bits else edges.tolist(), weights)
        if len(self._base_indices) < _BASES:
            self._bases[len(self._base_indices)] = used
            self._base_indices.append(index)
        return index

    def _stretch(self, used: NDArray[Any], edges: NDArray[Any]) -> dict[str, int] | None:
        first, end = int(edges[0]), int(edges[-1])
        probes = np.append(edges[:-1][:: len(edges) // _PROBES | 1], end - 1)
        likely = (self._bases[: len(self._base_indices), probes] == used[probes]).all(axis=1)
        for base in np.flatnonzero(likely)[-4:].tolist():
            if np.array_equal(self._bases[base, first:end], used[first:end]):
                return {"of": self._base_indices[base], "from": first, "to": end}
        return None

    def _index(self, where: object, weights: list[float]) -> int:
        text = json.dumps([where, weights], separators=(",", ":"))
        self.characters += 0 if text in self.rows else len(text)
        return self.rows.setdefault(text, len(self.rows))


def _weighted(row: NDArray[Any]) -> tuple[NDArray[Any], list[float]]:
    top = row.max()
    used = row > top * NEGLIGIBLE
    even = np.count_nonzero(used) == np.count_nonzero(row > top * (1 - NEGLIGIBLE))
    return used, [float(f"{weight:.4g}") for weight in ([top] if even else row[used].tolist())]
