"""The path of `envelope`, for keys that arrive one at a time while generating.

An index serves the queries of one direction (see `plane`). It groups the keys by slope, and keeps in each group those
that are nearly the highest. A `Hull` of the groups' highest lines tells which groups can win at a query's point.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain
from math import inf
from operator import add, mul

from rasp.transformer import dense
from rasp.transformer.fast import plane
from rasp.transformer.fast.hull import Hull
from rasp.transformer.fast.partial_mix import PartialMix, Row, join
from rasp.transformer.fast.past import Past

# Keys that score alike for every query of the direction: the position that unique attention takes, their number, and
# the sum of their values if there are several.
Copies = tuple[int, float, Row | None]

_MOST_LISTED = 32


@dataclass(slots=True)
class _Group:
    """The keys of one slope that are in reach of its highest, and the greatest height among the others.

    `contenders` has the copies by the terms of their height, in order of position.
    """

    contenders: dict[Row, Copies]
    top: float
    dropped: float = -inf


class Index:
    """Holds the keys from position 1 up to `upto`. `spent` is the cost of doing without it since then."""

    def __init__(self, axes: plane.Axes, direction: Row, weighting: str, past: Past) -> None:
        self.upto, self.spent, self._past = 1, 0.0, past
        width, dtype = past.key_width, past.dtype
        self._axes, self._slope, self._direction = axes, axes.slope, direction
        self._weighting, self._underflow = weighting, dense.underflow(weighting, dtype)
        self._terms = [(column, factor) for column, factor in zip(axes.rest, direction) if factor]
        self._level_columns = axes.level
        self._level: Row = ()
        self._blank_start = not any(past.key(0))
        self._hull = Hull()
        self._groups: dict[float, int | _Group] = {}  # Most slopes have one key, and keep only its position.
        self._slopes: list[float] = []
        self._gap = inf
        # The largest slope, and the largest sum of a height's terms, without their signs. A key that does not fit the
        # axes makes the second infinite, and then nothing is sure.
        self._steepest = self._tallest = 0.0
        self._rounding = plane.rounding(width, dtype)
        self._margin = plane.LOST_IN_UNDERFLOW + self._underflow * width**0.5
        self._reach = 0.0  # That of the latest query.

    def add(self, scale: float) -> None:
        """Takes in the next key. The scale of a query suggests how far below the highest a key is worth keeping."""
        position = self.upto
        self.upto, key = position + 1, self._past.key(position)
        slope, height, size = key[self._slope], 0.0, 0.0
        for column, factor in self._terms:
            height += key[column] * factor
            size += abs(key[column] * factor)
        if self._level_columns:
            level = [key[column] for column in self._level_columns]
            self._level = self._level or level
            size = size if level == self._level else inf
        if not size + abs(slope) < inf:
            self._tallest = inf
            return
        if size > self._tallest:
            self._tallest = size
        if slope in self._groups:
            self._grow(slope, position, scale)
        else:
            self._groups[slope] = position
            self._hull.add(slope, height)
            self._note_slope(slope)

    def attend(self, query: Row, limit: int) -> PartialMix | None:
        """The mix of the keys below `limit`, if the query has this direction and few keys are in reach of its best.

        The index takes in one more key if it needs to, but no more.
        """
        scale, direction = plane.split_one(query, self._axes)
        if direction != self._direction or self.upto + 1 < limit:
            return None
        if self.upto < limit:
            self.add(scale)
        x = query[self._slope] / scale
        size = abs(x) * self._steepest + self._tallest  # No score's terms add up to more, in units of the scale.
        if self._level:
            size += sum(map(abs, map(mul, self._level, [query[column] for column in self._level_columns]))) / scale
        self._reach = reach = size * self._rounding + self._margin / scale
        spread = (reach + size * plane.SEARCH_ERROR) / self._gap
        if not spread < inf:
            return None
        least, most = self._hull.slopes_at(x - spread, x + spread)
        past, mix = self._past, None
        if least == most and isinstance(lone := self._groups[least], int):
            mix = past.score(query, lone), 1.0, past.value(lone)
        else:
            for position, count, total in self._shortlist(least, most):
                fresh = past.score(query, position), count, total or past.value(position)
                mix = join(mix, fresh, self._weighting, self._underflow) if mix else fresh
        first = 0.0 if self._blank_start else past.score(query, 0)
        if mix is None or mix[0] - first > self._underflow:
            return mix
        return join((first, 1.0, past.value(0)), mix, self._weighting, self._underflow)

    def _shortlist(self, least: float, most: float) -> Collection[Copies]:
        """By position, the keys of these slopes that are in reach. Empty if they are unknown or many."""
        if least == most:
            group = self._groups[least]
            if isinstance(group, int):
                return [(group, 1.0, None)]
            return group.contenders.values() if group.dropped < group.top - self._reach else ()
        low, high = bisect_left(self._slopes, least), bisect_right(self._slopes, most)
        if high - low > _MOST_LISTED:
            return ()
        listed = [self._shortlist(slope, slope) for slope in self._slopes[low:high]]
        return sorted(chain.from_iterable(listed)) if all(listed) else ()

    def _terms_at(self, position: int) -> Row:
        key = self._past.key(position)
        return tuple([key[column] * factor for column, factor in self._terms])

    def _grow(self, slope: float, position: int, scale: float) -> None:
        group = self._groups[slope]
        if isinstance(group, int):
            terms = self._terms_at(group)
            group = self._groups[slope] = _Group({terms: (group, 1.0, None)}, sum(terms))
        contenders, terms = group.contenders, self._terms_at(position)
        if terms in contenders:
            if self._weighting == "rightmost":
                del contenders[terms]
                contenders[terms] = position, 1.0, None
            elif self._weighting != "leftmost":
                earlier, count, total = contenders.pop(terms)
                total = tuple(map(add, total or self._past.value(earlier), self._past.value(position)))
                contenders[terms] = position, count + 1, total
            return
        contenders[terms] = position, 1.0, None
        if sum(terms) > group.top:
            group.top = sum(terms)
            self._hull.add(slope, group.top)
        # The reach grows as larger keys arrive, so keys within twice the present reach are kept.
        floor = group.top - 2 * max(self._reach, 3 * self._tallest * self._rounding + self._margin / scale)
        for lowest in sorted(contenders, key=sum):
            if sum(lowest) >= floor and len(contenders) <= _MOST_LISTED:
                break
            del contenders[lowest]
            group.dropped = max(group.dropped, sum(lowest))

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
