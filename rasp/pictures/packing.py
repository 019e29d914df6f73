"""Attention patterns in little space, so that a page can hold a long word.

A row is `[where, weights]`, and equal rows are kept once. `weights` has one for each key attended to, or a single one
if they are all equal, or none in a program's own attention. `where` is one of these:
- the list of the keys at which attention starts and stops;
- base64 of a bit for each key, if that is shorter;
- `{"of": row, "from": key, "to": key}`, a stretch of another row. Under a mask most rows are of this kind.

The picture of a pattern is kept apart from its rows, so that it stays whole when they do not fit. Its points are
written row after row, as a letter for the shade and the number of points in a run of it: "a7Z2" is 7 blank, 2 full.
"""

from __future__ import annotations

import base64
import json
import string
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rasp.pictures.overview import ENDS, Overview
from rasp.pictures.patterns import Pattern

MAX_CHARACTERS = 8_000_000
NEGLIGIBLE = 1e-4  # of a row's greatest weight
_POINTS = 240  # to a side of a picture
_SHADES = string.ascii_letters
_BASES = 256  # rows of which later ones may be stretches
_PROBES = 24


def pack(patterns: Sequence[Pattern], length: int) -> list[dict[str, Any]]:
    """For each pattern: its `picture`, its distinct `rows`, the `queries` kept, and in `kinds` the row of each."""
    packed, room = [], MAX_CHARACTERS
    for index, pattern in enumerate(patterns):
        overview = Overview(pattern, length, _POINTS)
        store, kept = _Store(overview.size), dict[int, int]()
        # Most patterns need next to no room, so one may take more than an equal share.
        share = room // min(3, len(patterns) - index)
        for block in overview.blocks(len(patterns)):
            for query, row in zip(*block):
                if store.characters <= share or len(kept) < 2 * ENDS:
                    kept[query] = store.add(row)
        room -= store.characters
        queries = sorted(kept)
        kinds = [kept[query] for query in queries]
        packed.append({"picture": _picture(overview), "rows": list(store.rows), "queries": queries, "kinds": kinds})
    return packed


def _picture(overview: Overview) -> dict[str, Any]:
    levels = np.rint(overview.shades.ravel() * (len(_SHADES) - 1)).astype(int)
    firsts = np.flatnonzero(np.diff(levels, prepend=-1))
    runs = zip(levels[firsts].tolist(), np.diff(firsts, append=len(levels)).tolist())
    shades = "".join(f"{_SHADES[level]}{count if count > 1 else ''}" for level, count in runs)
    return {"points": overview.points, "shades": shades, "lonely": overview.lonely(), "seen": overview.seen}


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
