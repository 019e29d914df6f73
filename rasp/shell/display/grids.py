"""Selectors and attention on a terminal: a row for each position that attends, a column for each that is read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from rasp.shell.display.tables import cells, left, right, width
from rasp.shell.display.terminal import LABEL, VALUE, columns, paint

MOST_ROWS = 40

_INDENT, _GAP = "  ", "    "


def side_by_side(tokens: Sequence[Any], grids: Sequence[tuple[str, Sequence[Sequence[bool]]]]) -> Iterator[str]:
    """Draws (title, rows) pairs next to each other, cut to the first positions that fit the screen."""
    room = (columns() or 80) - len(_INDENT)
    labels = cells(tokens[:MOST_ROWS])
    margin = max(map(width, labels))
    ends = list(accumulate((width(label) + 1 for label in labels), initial=margin + 1))[1:]
    labels = labels[: max(1, sum(end <= room for end in ends))]
    body = ends[len(labels) - 1]
    size = max(body, min(room, max(width(title) for title, _ in grids)))
    abreast = max(1, (room + len(_GAP)) // (size + len(_GAP)))
    for start in range(0, len(grids), abreast):
        titles, tables = zip(*grids[start : start + abreast])
        if any(titles):
            yield _INDENT + _GAP.join(paint(left(title[:size], size), LABEL) for title in titles)
        for parts in zip(*(_drawn(labels, margin, table) for table in tables)):
            yield _INDENT + (" " * (size - body) + _GAP).join(parts)
    if len(labels) < len(tokens):
        yield _INDENT + paint(f"the first {len(labels)} of {len(tokens):,} positions", LABEL)


def _drawn(labels: list[str], margin: int, table: Sequence[Sequence[bool]]) -> Iterator[str]:
    yield f"{' ' * margin}  {' '.join(labels)}"
    for label, row in zip(labels, table):
        marks = (
            paint(right("■" if selected else "·", width(column)), VALUE if selected else LABEL)
            for selected, column in zip(row, labels)
        )
        yield f"{right(label, margin)}  {' '.join(marks)}"
