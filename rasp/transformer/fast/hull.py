"""The upper envelope of lines `height + slope * x` that arrive one at a time."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from math import inf


class Hull:
    def __init__(self) -> None:
        self._slopes: list[float] = []
        self._heights: list[float] = []
        self._starts: list[float] = []  # From where each line is the highest.

    def slopes_at(self, left: float, right: float) -> tuple[float, float]:
        """Those of the highest lines at two points, which are seldom far apart."""
        starts = self._starts
        low = high = bisect_right(starts, left)
        if high < len(starts) and starts[high] <= right:
            high = bisect_right(starts, right, low)
        return self._slopes[low - 1], self._slopes[high - 1]

    def add(self, slope: float, height: float) -> None:
        slopes, heights, starts = self._slopes, self._heights, self._starts
        # The commonest line is the steepest so far and buries no other, as when the keys are positions.
        if slopes and slope > slopes[-1] and (start := (heights[-1] - height) / (slope - slopes[-1])) > starts[-1]:
            slopes.append(slope)
            heights.append(height)
            starts.append(start)
        else:
            self._insert(slope, height)

    def _insert(self, slope: float, height: float) -> None:
        slopes, heights, starts = self._slopes, self._heights, self._starts

        def crossing(index: int) -> float:
            return (heights[index] - height) / (slope - slopes[index])

        low = high = bisect_left(slopes, slope)
        if high < len(slopes) and slopes[high] == slope:
            if heights[high] >= height:
                return
            high += 1
        elif 0 < low < len(slopes) and crossing(low - 1) >= crossing(high):
            return
        while low > 1 and crossing(low - 1) <= starts[low - 1]:
            low -= 1
        while high + 1 < len(slopes) and crossing(high) >= starts[high + 1]:
            high += 1
        if high < len(slopes):
            starts[high] = crossing(high)
        starts[low:high] = [crossing(low - 1) if low else -inf]
        slopes[low:high], heights[low:high] = [slope], [height]
