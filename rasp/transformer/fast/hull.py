"""The upper envelope of lines `height + slope * x` that arrive one at a time."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from math import inf


class Hull:
    def __init__(self) -> None:
        self._slopes: list[float] = []
        self._heights: list[float] = []
        self._starts: list[float] = []  # From where each line is the highest.

    def slope_at(self, x: float) -> float:
        return self._slopes[bisect_right(self._starts, x) - 1]

    def add(self, slope: float, height: float) -> None:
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
