"""The path for queries that vary freely, as when a head looks a position up by its number.

`plane` reads each key as a line, and each query as a point x at which to compare the lines. The best key is the highest
line at x, and `lines` finds that in logarithmic time. Rounding may favour a line that is nearly as high, and softmax
gives such lines weight too. So geometry only draws up a shortlist, and the real scores decide among it.

The shortlist holds the lines whose slopes lie between those of the highest lines at x - e and at x + e. If slopes
differ by at least `gap`, every other line is at least `e * gap` below the top at x, and e is set to make that enough.
Position 0 is on every shortlist and is no part of the geometry, since a start token follows no pattern.
"""

from __future__ import annotations

import numpy as np

from rasp.transformer import dense
from rasp.transformer.fast import plane, scans
from rasp.transformer.fast.leaders import Leaders
from rasp.transformer.fast.lines import Lines, highest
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
    search = _Shortlists(task, axes, queries)
    left = [search.answer(rows[same], directions[same[0]], scales[same]) for same in scans.members(kinds)]
    return np.concatenate(left)


class _Shortlists:
    def __init__(self, task: HeadTask, axes: plane.Axes, queries: Array) -> None:
        self.task, self.axes = task, axes
        column = np.delete(task.keys[:, axes.slope], task.first).astype(np.float64)
        self.slopes, groups = scans.ranks_of(column)
        self.groups = np.insert(groups, task.first, len(self.slopes))
        self.largest = np.array([abs(column).max() for column in task.keys.T], np.float64)
        self.exact = plane.sums_are_exact(queries, task.keys, float((abs(queries) @ self.largest).max()))
        self.root = task.keys.shape[1] ** 0.5

    def answer(self, rows: Array, direction: Array, scales: Array) -> Array:
        """Answers rows whose queries share a direction, and returns those that it could not."""
        task = self.task
        if len(rows) < _QUERIES_PER_DIRECTION:
            return rows
        queries = task.queries.take(rows, 0)
        sizes = abs(queries) @ self.largest
        errors = sizes * plane.rounding(task.keys.shape[1], task.keys.dtype, self.exact) + plane.LOST_IN_UNDERFLOW
        reaches = (errors + task.underflow * self.root) / scales
        heights = np.einsum("nk,k->n", task.keys[:, list(self.axes.rest)], direction)
        ties_hold = self.exact or np.count_nonzero(direction) < 2
        leaders = Leaders(task, self.groups, heights, float(reaches.max()), bool(ties_hold))

        points = queries[:, self.axes.slope] / scales
        spread = (reaches + sizes * plane.SEARCH_ERROR / scales) / np.diff(self.slopes).min(initial=np.inf)
        if not np.isfinite(sizes / scales + abs(points) + spread).all():
            return rows
        low, high = self._bracket(leaders, np.stack([points - spread, points + spread]), task.limits[rows])

        widths = high - low + 1
        listed = widths <= max(2, task.length // _LISTED_KEY_COST)
        left = [rows[~listed]]
        for indices in scans.members(np.frexp(widths[listed])[1]):
            alike = np.flatnonzero(listed)[indices]
            width = int(widths[alike].max())
            for block in dense.blocks(len(alike), (width + 1) * (task.keys.shape[1] + task.values.shape[1])):
                some = alike[block]
                groups = low[some] + np.arange(width + 1)[:, None]
                groups[groups > high[some]] = -1
                groups[-1] = len(self.slopes)
                left.append(self._decide(leaders, rows[some], groups, errors[some] / self.root))
        return np.concatenate(left)

    def _bracket(self, leaders: Leaders, points: Array, limits: Array) -> tuple[Array, Array]:
        """For each row, the first and last slope on its shortlist, as numbers of groups."""
        slots = np.flatnonzero(leaders.rises & (leaders.groups < len(self.slopes)))
        groups = leaders.groups[slots]
        lines = Lines(self.slopes[groups], leaders.heights[slots], leaders.positions[slots])
        ends = groups[highest(lines, points.ravel(), np.tile(limits, 2))].reshape(points.shape)
        return ends.min(0), ends.max(0)

    def _decide(self, leaders: Leaders, rows: Array, groups: Array, errors: Array) -> Array:
        """Scores the shortlists, a column of `groups` for each row. Returns the rows that rounding could change."""
        task = self.task
        slots, seen = leaders.find(groups, rows)
        scores = np.einsum("srk,rk->sr", task.keys.take(leaders.chosen[slots], 0), task.queries.take(rows, 0))
        scores = np.where(seen, scores / self.root, -np.inf)
        leaders.answer(rows, slots, scores)
        close = scores >= scores.max(0) - (errors + task.underflow)
        unsure = (close & ~leaders.sure[slots]).any(0)
        if not self.exact and task.weighting != "softmax":
            unsure |= close.sum(0) > 1
        return rows.compress(unsure)
