"""The shortlists of `envelope`, for keys that arrive one at a time while generating.

An index serves the queries of one direction (see `plane`). It groups the keys by slope, and keeps in each group those
that are nearly the highest. A `Hull` of the groups' highest lines tells which groups can win at a query's point.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from math import inf, isfinite
from operator import mul

from rasp.transformer import dense
from rasp.transformer.fast import plane
from rasp.transformer.fast.hull import Hull
from rasp.transformer.weights import Array

_MOST_LISTED = 32


@dataclass(slots=True)
class Copies:
    """Keys that score alike for every query of the direction. `position` is the one that unique attention takes."""

    terms: list[float]
    height: float
    position: int
    count: int
    total: Array


@dataclass(slots=True)
class _Group:
    """The keys of one slope that are in reach of its highest, and the greatest height among the others."""

    contenders: list[Copies] = field(default_factory=list)
    top: float = -inf
    dropped: float = -inf


class Index:
    """Holds the keys from position 1 up to `upto`. `spent` counts the scores computed without it since then."""

    def __init__(self, axes: plane.Axes, direction: list[float], weighting: str) -> None:
        self.upto, self.spent = 1, 0
        self._axes, self._direction, self._weighting = axes, direction, weighting
        self._hull = Hull()
        self._groups: dict[float, _Group] = {}
        self._slopes: list[float] = []
        self._gap = inf
        self._level: list[float] | None = None
        self._broken = False

    def catch_up(self, keys: Array, values: Array, reach: float) -> None:
        axes = self._axes
        for position in range(self.upto, len(keys)):
            key = keys[position].tolist()
            level = [key[column] for column in axes.level]
            self._level = self._level or level
            self._broken |= level != self._level
            terms = list(map(mul, self._direction, [key[column] for column in axes.rest]))
            self._add(key[axes.slope], Copies(terms, sum(terms), position, 1, values[position]), reach)
        self.upto, self.spent = len(keys), 0

    def shortlist(self, x: float, reach: float, search_error: float) -> list[Copies] | None:
        """All keys whose line may be in reach of the highest at `x`, if that is known and they are few."""
        spread = (reach + search_error) / self._gap
        if self._broken or not isfinite(x + spread):
            return None
        low = bisect_left(self._slopes, self._hull.slope_at(x - spread))
        high = bisect_right(self._slopes, self._hull.slope_at(x + spread))
        if not 0 < high - low <= _MOST_LISTED:
            return None
        groups = [self._groups[slope] for slope in self._slopes[low:high]]
        if any(group.dropped >= group.top - reach for group in groups):
            return None
        return [copies for group in groups for copies in group.contenders]

    def _add(self, slope: float, new: Copies, reach: float) -> None:
        group = self._groups.get(slope) or self._open_group(slope)
        for copies in group.contenders:
            if copies.terms == new.terms:
                if self._weighting not in dense.UNIQUE:
                    copies.count, copies.total = copies.count + 1, copies.total + new.total
                elif self._weighting == "rightmost":
                    copies.position, copies.total = new.position, new.total
                return
        if new.height > group.top:
            group.top = new.height
            self._hull.add(slope, new.height)
        contenders = group.contenders
        contenders.append(new)
        contenders.sort(key=lambda copies: -copies.height)
        # The reach grows as larger keys arrive, so keys within twice the present reach are kept.
        while contenders[-1].height < group.top - 2 * reach or len(contenders) > _MOST_LISTED:
            group.dropped = max(group.dropped, contenders.pop().height)

    def _open_group(self, slope: float) -> _Group:
        place = bisect_left(self._slopes, slope)
        for neighbour in self._slopes[max(0, place - 1) : place + 1]:
            self._gap = min(self._gap, abs(neighbour - slope))
        self._slopes.insert(place, slope)
        return self._groups.setdefault(slope, _Group())
