"""Attention patterns in little space, so that a page can hold a long word.

A row is `[where, weights]`. `where` is the list of the keys at which attention starts and stops, or base64 of a bit
for each key if that is shorter. `weights` has one for each key attended to, or a single one if they are all equal,
or none in a program's own attention. Equal rows are kept once.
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


def pack(patterns: Sequence[Pattern], length: int) -> list[dict[str, Any]]:
    """For each: its distinct `rows`, and `queries` with `kinds`, the row that each of them has."""
    packed, room = [], MAX_CHARACTERS
    for index, pattern in enumerate(patterns):
        size = length + pattern.start
        order = _by_priority(size)[: max(2 * _ENDS + 1, MAX_PAIRS // (len(patterns) * size))]
        kept, rows = _rows(pattern, order, size, room // (len(patterns) - index))
        room -= sum(map(len, rows))
        queries = sorted(kept)
        packed.append({"rows": rows, "queries": queries, "kinds": [kept[query] for query in queries]})
    return packed


def _by_priority(size: int) -> list[int]:
    """Both ends, then ever finer steps, so that rows are spread evenly wherever the room runs out."""
    rows = np.arange(size)
    coarseness = np.where((rows <= _ENDS) | (rows >= size - _ENDS), size, rows & -rows)
    order: list[int] = np.argsort(-coarseness, kind="stable").tolist()
    return order


def _rows(pattern: Pattern, order: list[int], size: int, room: int) -> tuple[dict[int, int], list[str]]:
    kept: dict[int, int] = {}
    kinds: dict[str, int] = {}
    step = min(256, max(1, _PAIRS_AT_ONCE // size))
    for first in range(0, len(order), step):
        queries = order[first : first + step]
        for query, row in zip(queries, pattern.rows(queries)):
            if (text := _encoded(row)) not in kinds:
                room -= len(text)
                if room < 0 and len(kept) > 2 * _ENDS:
                    return kept, list(kinds)
            kept[query] = kinds.setdefault(text, len(kinds))
    return kept, list(kinds)


def _encoded(row: NDArray[Any]) -> str:
    """As JSON, which the page parses only when it needs the row."""
    used, weights = row, []
    if row.dtype != bool:
        top = row.max()
        used = row > top * NEGLIGIBLE
        even = np.count_nonzero(used) == np.count_nonzero(row > top * (1 - NEGLIGIBLE))
        weights = [float(f"{weight:.4g}") for weight in ([top] if even else row[used].tolist())]
    edges = np.flatnonzero(np.diff(used, prepend=False, append=False))
    by_bits = len(edges) > 4 + len(row) // 24
    where = base64.b64encode(np.packbits(used).tobytes()).decode() if by_bits else edges.tolist()
    return json.dumps([where, weights], separators=(",", ":"))
