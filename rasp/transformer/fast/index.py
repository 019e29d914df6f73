"""The shortlists of `envelope`, for keys that arrive one at a time while generating.

An index serves the queries of one direction (see `plane`). It groups the keys by slope, and keeps in each group those
that are nearly the highest. A `Hull` of the groups' highest lines tells which groups can win at a query's point.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from math import inf
from operator import add, itemgetter, mul
from typing import Any

import numpy as np

from rasp.transformer import dense
from rasp.transformer.fast import plane
from rasp.transformer.fast.hull import Hull
from rasp.transformer.fast.partial_mix import Row

# Keys that score alike for every query of the direction: the position that unique attention takes, one of the keys,
# their number, the sum of their values, their height, and the terms of that height. There may be one of these and one
# `_Group` for each position, and plain tuples are much cheaper to make and to keep than objects.
Copies = tuple[int, Row, int, Row, float, object]
# The keys of one slope that are in reach of its highest, in order of position; its greatest height; and the greatest
# height among the others.
_Group = tuple[tuple[Copies, ...], float, float]

_MOST_LISTED = 32
_HEIGHT = itemgetter(4)


class Index:
    """Holds the keys from position 1 up to `upto`. `spent` is the cost of doing without it since then."""

    def __init__(self, axes: plane.Axes, direction: Row, weighting: str, width: int, dtype: np.dtype[Any]) -> None:
        self.upto, self.spent = 1, 0.0
        self._slope, self._weighting = axes.slope, weighting
        self._terms = [(column, factor) for column, factor in zip(axes.rest, direction) if factor]
        self._level_columns = axes.level
        self._level: Row = ()
        self._hull = Hull()
        self._groups: dict[float, _Group] = {}
        self._slopes: list[float] = []
        self._gap = inf
        # The largest slope, and the largest sum of a height's terms, without their signs. A key that does not fit the
        # axes makes the second infinite, and then nothing is sure.
        self._steepest = self._tallest = 0.0
        self._rounding = plane.rounding(width, dtype)
        self._margin = plane.LOST_IN_UNDERFLOW + dense.underflow(weighting, dtype) * width**0.5
        self._reach = 0.0  # That of the latest query.

    def add(self, key: Row, value: Row, scale: float) -> None:
        """The next key. The scale of a query suggests how far below the highest a key is still worth keeping."""
        position, slope = self.upto, key[self._slope]
        self.upto = position + 1
        terms: object
        if len(self._terms) == 1:
            column, factor = self._terms[0]
            terms = height = key[column] * factor
            size = abs(height)
        else:
            terms = products = [key[column] * factor for column, factor in self._terms]
            height, size = sum(products), sum(map(abs, products))
        if self._level_columns:
            level = [key[column] for column in self._level_columns]
            self._level = self._level or level
            size = size if level == self._level else inf
        if not size + abs(slope) < inf:
            self._tallest = inf
            return
        if size > self._tallest:
            self._tallest = size
        new = position, key, 1.0, value, height, terms
        if slope in self._groups:
            self._groups[slope] = self._grown(self._groups[slope], new, scale)
        else:
            self._groups[slope] = (new,), height, -inf
            self._hull.add(slope, height)
            self._note_slope(slope)

    def shortlist(self, query: Row, scale: float) -> Sequence[Copies] | None:
        """By position, all keys whose line may be in reach of the highest, if that is known and they are few."""
        x = query[self._slope] / scale
        size = abs(x) * self._steepest + self._tallest  # No score's terms add up to more, in units of the scale.
        if self._level:
            size += sum(map(abs, map(mul, self._level, [query[column] for column in self._level_columns]))) / scale
        self._reach = reach = size * self._rounding + self._margin / scale
        spread = (reach + size * plane.SEARCH_ERROR) / self._gap
        if not spread < inf:
            return None
        least, most = self._hull.slopes_at(x - spread, x + spread)
        if least == most:
            contenders, top, dropped = self._groups[least]
            return contenders if dropped < top - reach else None
        low, high = bisect_left(self._slopes, least), bisect_right(self._slopes, most)
        if not 0 < high - low <= _MOST_LISTED:
            return None
        listed: list[Copies] = []
        for slope in self._slopes[low:high]:
            contenders, top, dropped = self._groups[slope]
            if not dropped < top - reach:
                return None
            listed += contenders
        return sorted(listed)

    def _grown(self, group: _Group, new: Copies, scale: float) -> _Group:
        contenders, top, dropped = group
        position, key, _, value, height, terms = new
        for place, (_, _, count, total, _, other_terms) in enumerate(contenders):
            if terms == other_terms:
                if self._weighting == "leftmost":
                    return group
                if self._weighting != "rightmost":
                    new = position, key, count + 1, tuple(map(add, total, value)), height, terms
                return (*contenders[:place], *contenders[place + 1 :], new), top, dropped
        if height > top:
            top = height
            self._hull.add(key[self._slope], height)
        # The reach grows as larger keys arrive, so keys within twice the present reach are kept.
        floor = top - 2 * max(self._reach, 3 * self._tallest * self._rounding + self._margin / scale)
        kept = []
        for copies in (*contenders, new):
            if copies[4] >= floor:
                kept.append(copies)
            elif copies[4] > dropped:
                dropped = copies[4]
        if len(kept) > _MOST_LISTED:
            kept.remove(lowest := min(kept, key=_HEIGHT))
            dropped = max(dropped, _HEIGHT(lowest))
        return tuple(kept), top, dropped

    def _note_slope(self, slope: float) -> None:
        slopes = self._slopes
        if slopes and slope > slopes[-1]:
            gap = slope - slopes[-1]
            slopes.append(slope)
        else:
            place = bisect_left(slopes, slope)
            gap = min((abs(slope - neighbour) for neighbour in slopes[max(0, place - 1) : place + 1]), default=inf)
            slopes.insert(place, slope)
        if gap < self._gap:
            self._gap = gap
        if abs(slope) > self._steepest:
            self._steepest = abs(slope)
