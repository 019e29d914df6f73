"""The lines `g * f + h` that are highest for some f, kept up as a decoder adds one line at each step.

Seen as points (g, h), they are the upper convex hull. A point that falls below it can never win again, and is dropped.
Points in the middle of an edge stay, since they tie with its ends. All numbers are integers, so this is exact.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple


class _Point(NamedTuple):
    g: int
    h: int
    owners: dict[object, None]


class UpperHull:
    def __init__(self) -> None:
        self._points: list[_Point] = []  # in the order of g

    def add(self, g: int, h: int, owner: object) -> None:
        points = self._points
        at = bisect_left(points, g, key=lambda point: point.g)
        if at < len(points) and points[at].g == g:
            if h == points[at].h:
                points[at].owners[owner] = None
            if h <= points[at].h:
                return
            del points[at]
        points.insert(at, _Point(g, h, {owner: None}))
        if self._is_below_neighbours(at):
            del points[at]
            return
        while self._is_below_neighbours(at + 1):
            del points[at + 1]
        while self._is_below_neighbours(at - 1):
            at -= 1
            del points[at]

    def highest(self, f: int) -> Iterator[object]:
        """The owners of the lines that are highest at f."""
        points = self._points

        def height(at: int) -> int:
            return f * points[at].g + points[at].h

        # Along the hull the heights rise, stay level, and then fall.
        first = bisect_left(range(len(points) - 1), True, key=lambda at: height(at) >= height(at + 1))
        for at in range(first, len(points)):
            if height(at) < height(first):
                return
            yield from points[at].owners

    def _is_below_neighbours(self, at: int) -> bool:
        if not 0 < at < len(self._points) - 1:
            return False
        left, middle, right = self._points[at - 1 : at + 2]
        return (middle.h - left.h) * (right.g - left.g) < (right.h - left.h) * (middle.g - left.g)
