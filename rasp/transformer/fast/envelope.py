"""The path for queries that vary freely, as when a head looks a position up by its number.

`plane` reads each key as a line, and each query as a point x at which to compare the lines. The best key is the highest
line at x, and `lines` finds that in logarithmic time.

A row's shortlist (see `shortlists`) holds the lines whose slopes lie between those of the highest lines at x - e and
at x + e. If slopes differ by at least `gap`, every other line is at least `e * gap` below the top at x, and e is set to
make that enough.
"""

from __future__ import annotations

import numpy as np

from rasp.transformer.fast import plane, scans
from rasp.transformer.fast.lines import Lines, highest
from rasp.transformer.fast.shortlists import Shortlists
from rasp.transformer.fast.task import HeadTask
from rasp.transformer.weights import Array

_QUERIES_PER_DIRECTION = 24  # A direction costs about as much as a running maximum for each of so many queries.
_LISTED_KEY_COST = 32  # In cells of the table of scores.


def by_envelope(task: HeadTask, rows: Array) -> Array:
    queries = task.queries.take(rows, 0)
    axes = plane.choose_axes(queries, np.delete(task.keys, task.first, 0))
    scales, directions = plane.split(queries, axes)
    examples, kinds = scans.kinds_of(directions)
    if len(examples) * _QUERIES_PER_DIRECTION > np.count_nonzero(np.bincount(task.query_kinds[rows])):
        return rows
    slopes, groups = scans.ranks_of(np.delete(task.keys[:, axes.slope], task.first).astype(np.float64))
    lists = Shortlists(task, queries, groups)
    left = [
        _answer(lists, axes, slopes, rows[same], directions[same[0]], scales[same]) for same in scans.members(kinds)
    ]
    return np.concatenate(left)


def _answer(lists: Shortlists, axes: plane.Axes, slopes: Array, rows: Array, direction: Array, scales: Array) -> Array:
    """Answers rows whose queries share a direction, and returns those that it could not."""
    task = lists.task
    if len(rows) < _QUERIES_PER_DIRECTION:
        return rows
    queries = task.queries.take(rows, 0)
    sizes, errors, reaches = lists.margins(queries)
    leaders = lists.leaders(axes.rest, direction, float((reaches / scales).max()))

    points = queries[:, axes.slope] / scales
    spread = (reaches + sizes * plane.SEARCH_ERROR) / scales / np.diff(slopes).min(initial=np.inf)
    if not np.isfinite(sizes / scales + abs(points) + spread).all():
        return rows
    slots = lists.rising(leaders)
    groups = leaders.groups[slots]
    lines = Lines(slopes[groups], leaders.heights[slots], leaders.positions[slots])
    ends = groups[highest(lines, np.concatenate([points - spread, points + spread]), np.tile(task.limits[rows], 2))]
    low, high = ends.reshape(2, -1).min(0), ends.reshape(2, -1).max(0)

    widths = high - low + 1
    short = widths <= max(2, task.length // _LISTED_KEY_COST)
    unsure = lists.decide(leaders, rows[short], np.arange(len(slopes)), low[short], widths[short], errors[short])
    return np.concatenate([rows[~short], *unsure])
