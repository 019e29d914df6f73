"""Positions kept in the order of what a condition compares, so that a step need not try each of them.

`A(j) < B(i)` says the same of all the positions whose A lies on one side of B(i). So positions are points, with a
coordinate for each compared sequence, and a k-d tree holds them in nested boxes, each with a summary of what is inside.
A step opens only the boxes that B(i) cuts through: about log n of them for one sequence, and at most about √n for two.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from rasp.interpreter.decoding.scalars import Snapshot, Summary

Point = tuple[Any, ...]
Cut = tuple[int, Any]  # an axis, and a value that it is compared with
Group = tuple[Snapshot, Summary]  # some positions, with one of them to stand for all


class _Box:
    """A leaf holds one point. Any other box has two halves, and the second begins at `middle`."""

    __slots__ = ("axis", "halves", "high", "low", "member", "middle", "points", "summary")

    def __init__(self, low: Point, high: Point, member: Snapshot, summary: Summary) -> None:
        self.low, self.high, self.member, self.summary = low, high, member, summary
        self.halves: list[_Box] = []
        self.points = 1
        self.axis = 0
        self.middle: Point = ()


class BoxTree:
    """On each axis the coordinates are all strings or all numbers, and none is a NaN."""

    __slots__ = ("_root",)

    def __init__(self, point: Point, member: Snapshot, summary: Summary) -> None:
        self._root = _Box(point, point, member, summary)

    def add(self, point: Point, member: Snapshot, summary: Summary) -> None:
        """The tree keeps the summary, and may add to it."""
        path, box = [], self._root
        while box.halves:
            path.append(box)
            box.summary.merge(summary)
            box = box.halves[_along(point, box.axis) >= box.middle]
        if box.low == point:
            box.summary.merge(summary)
            return
        for outer in path:
            outer.points += 1
            outer.low, outer.high = tuple(map(min, outer.low, point)), tuple(map(max, outer.high, point))
        # Counts arrive in order, and would make the tree a chain. The smallest box that is too deep is built anew.
        leaves, above = [box, _Box(point, point, member, summary)], len(path)
        if path and _is_too_deep(path[0], len(path) + 1):
            above = next(at for at in reversed(range(above)) if _is_too_deep(path[at], len(path) + 1 - at))
            leaves[:1] = _leaves(path[above])
        rebuilt = _balanced(leaves, above)
        if above:
            parent = path[above - 1]
            parent.halves[_along(point, parent.axis) >= parent.middle] = rebuilt
        else:
            self._root = rebuilt

    def groups(self, cuts: Sequence[Cut]) -> Iterable[Group]:
        """All the positions, gathered by whether they are below, at or above each cut."""
        root = self._root
        if not root.halves:
            return ((root.member, root.summary),)
        # A string against a number gives the same for every position: False for `==`, and a fault for `<`.
        cuts = [(axis, value) for axis, value in cuts if (type(value) is str) == (type(root.low[axis]) is str)]
        found: dict[int, Group] = {}
        pending = [root]
        while pending:
            box, sides = pending.pop(), 0
            for axis, value in cuts:
                low, high = box.low[axis], box.high[axis]
                if low <= value <= high and low != high:
                    pending += box.halves
                    break
                sides = 3 * sides + (low > value) + (low >= value)
            else:
                if sides not in found:
                    found[sides] = box.member, Summary(box.summary.reducer)
                found[sides][1].merge(box.summary)
        return found.values()


def _along(point: Point, axis: int) -> Point:
    """Sorts by that axis, and then by the others, so that no two points tie."""
    return point[axis:] + point[:axis] if axis else point


def _is_too_deep(box: _Box, depth: int) -> bool:
    return depth > 3 * box.points.bit_length() // 2 + 2


def _leaves(root: _Box) -> list[_Box]:
    boxes = [root]
    for box in boxes:
        boxes += box.halves
    return [box for box in boxes if not box.halves]


def _balanced(leaves: list[_Box], depth: int) -> _Box:
    if len(leaves) == 1:
        return leaves[0]
    axis, half = depth % len(leaves[0].low), len(leaves) // 2
    leaves.sort(key=lambda leaf: _along(leaf.low, axis))
    first, second = _balanced(leaves[:half], depth + 1), _balanced(leaves[half:], depth + 1)
    low, high = tuple(map(min, first.low, second.low)), tuple(map(max, first.high, second.high))
    box = _Box(low, high, first.member, Summary(first.summary.reducer))
    box.summary.merge(first.summary)
    box.summary.merge(second.summary)
    box.halves, box.points, box.axis, box.middle = [first, second], len(leaves), axis, _along(leaves[half].low, axis)
    return box
