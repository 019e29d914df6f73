"""Places as editors count them: a line, and a number of code units within it. Both count from 0."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass

from rasp.errors import Span

_UNIT_BYTES = {"utf-8": 1, "utf-16": 2, "utf-32": 4}


@dataclass(frozen=True)
class Position:
    line: int
    character: int


@dataclass(frozen=True)
class Range:
    start: Position
    end: Position


@dataclass(frozen=True)
class Location:
    path: str
    range: Range


class Lines:
    """Converts between positions and the offsets of a `Source`, whose text has lost any byte-order mark."""

    def __init__(self, text: str, encoding: str = "utf-16", marked: bool = False) -> None:
        self._text = text
        self._codec = encoding if encoding == "utf-8" else f"{encoding}-le"
        self._unit = _UNIT_BYTES[encoding]
        self._starts = [0, *(end.end() for end in re.finditer("\n", text))]
        self._mark = self.units("\ufeff") if marked else 0

    def units(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._unit

    def position(self, offset: int) -> Position:
        line = bisect_right(self._starts, offset) - 1
        return Position(line, self.units(self._text[self._starts[line] : offset]) + self._mark * (line == 0))

    def range(self, span: Span) -> Range:
        return Range(self.position(span.start), self.position(span.end))

    def offset(self, line: int, character: int) -> int:
        """Past the end of its line, a position stands at that end."""
        if line >= len(self._starts):
            return len(self._text)
        start, units = self._starts[line], max(0, character - self._mark * (line == 0))
        before = self._text[start : start + units].partition("\n")[0]
        return start + bisect_right(range(1, len(before) + 1), units, key=lambda size: self.units(before[:size]))
