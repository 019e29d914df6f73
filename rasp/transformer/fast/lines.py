"""The highest of some lines `height + slope * x` at each of many points, where a point sees only the earlier lines."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rasp.transformer.fast import scans
from rasp.transformer.weights import Array

_PRUNING_ROUNDS = 16


@dataclass(frozen=True)
class Lines:
    """In order of slope. Of lines with one slope, each comes later and lies higher than the one before."""

    slopes: Array
    heights: Array
    times: Array


def highest(lines: Lines, points: Array, limits: Array) -> Array:
    """At each point, the index of a line that is highest up to rounding among those with a time below its limit.

    Where a point sees no line, the index means nothing.
    """
    best = np.zeros(len(points), np.intp)
    unsolved = np.arange(len(points))
    if envelope := _envelope(lines):
        corners, crossings = envelope
        best = corners[np.searchsorted(crossings, points)]
        unsolved = np.flatnonzero((lines.times[best] >= limits) & (limits > lines.times.min()))
    if len(unsolved):
        unsolved = unsolved[np.argsort(limits[unsolved], kind="stable")]
        best[unsolved] = _li_chao(lines, points[unsolved], limits[unsolved])
    return best


def _envelope(lines: Lines) -> tuple[Array, Array] | None:
    """The lines of the upper envelope and where they cross, if a few rounds of pruning find it."""
    corners = np.flatnonzero(np.append(lines.slopes[1:] != lines.slopes[:-1], True))
    for _ in range(_PRUNING_ROUNDS):
        crossings = -np.diff(lines.heights[corners]) / np.diff(lines.slopes[corners])
        buried = np.flatnonzero(crossings[1:] <= crossings[:-1]) + 1
        if not len(buried):
            return corners, crossings
        corners = np.delete(corners, buried)
    return None


def _li_chao(lines: Lines, points: Array, limits: Array) -> Array:
    """A Li Chao tree over the points, built a level at a time for all moments at once.

    Lines reach a node in order of time. It holds the one that is highest at its centre, and hands each loser to the
    child on whose side the loser may still win. A point's best line is held, at its limit, by a node on its path.
    A node's number has a bit per level, lowest first, so splitting stably by the new bit keeps everything sorted.
    """
    grid, cells = np.unique(points, return_inverse=True)
    depth = len(grid).bit_length()
    span = int(limits[-1])
    best, tops = np.zeros(len(points), np.intp), np.full(len(points), -np.inf)
    line = np.flatnonzero(lines.times < span)
    line = line[np.argsort(lines.times[line])]
    place = lines.times[line].astype(np.int64)  # node * span + time
    centre = np.full(len(line), (1 << depth - 1) - 1)
    asker, asked = np.arange(len(points)), limits.astype(np.int64) - 1
    for level in range(depth):
        if not len(line):
            break
        node, slope, height = place // span, lines.slopes[line], lines.heights[line]
        at_centre = height + slope * grid.take(centre, mode="clip")
        holder = scans.latest(at_centre == scans.running_max(at_centre, node))

        slot = np.searchsorted(place, asked, "right") - 1
        held = holder[slot]
        value = height[held] + slope[held] * points
        better = (slot >= 0) & (node[slot] == asked // span) & (value > tops)
        tops, best = np.where(better, value, tops), np.where(better, line[held], best)

        here = np.arange(len(line))
        loser = np.where(holder == here, np.roll(holder, 1), here)
        tilt = np.where(scans.opens_segment(node), 0, slope[loser] - slope[holder])
        left, right = np.flatnonzero(tilt < 0), np.flatnonzero(tilt > 0)
        step, bit = (1 << depth - level) // 4, span << level
        line = line[loser[np.concatenate([left, right])]]
        place = np.concatenate([place[left], place[right] + bit])
        centre = np.concatenate([centre[left] - step, centre[right] + step])

        turns_right = cells >> (depth - 1 - level) & 1
        order = scans.stable_order(turns_right)
        asked += turns_right * np.int64(bit)
        asker, asked, cells, points, tops, best = (array[order] for array in (asker, asked, cells, points, tops, best))
    result = np.empty_like(best)
    result[asker] = best
    return result
