"""The path for a head that matches several integers at once.

To match a and b, a head may score a key (x, y) as 2ax + 2by - x² - y². Up to a term that favours no key, that is minus
its squared distance from (a, b), so the best key is the nearest. In general a key has some coordinates and a height.
A paraboloid is fitted to the heights, and what a key has above it is its *bonus*, which a penalty makes negative. A
tree of `boxes` then shortlists the keys whose bonus less their squared distance may be the greatest.

The bonus makes up for any fault of the fit, so a poor fit costs only time.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rasp.transformer.fast import scans
from rasp.transformer.fast.boxes import Boxes
from rasp.transformer.fast.shortlists import Shortlists
from rasp.transformer.fast.task import HeadTask
from rasp.transformer.floats import FLOAT_FORMATS
from rasp.transformer.weights import Array

_SAMPLE = 1024
_FEWEST_FITTED = 24
_DIRECTIONS_FOR_ENVELOPE = 48  # With so few beside a single coordinate, that path is faster.
_MOST_DIRECTIONS = 32
_MOST_COORDINATES = 4
_ROWS_AT_ONCE = 2048
_FIRST_ROWS = 128
_MOST_BOXES = 256
# Fitting, scaling and squaring round a few times for each coordinate, in both of two scores that are compared.
_SEARCH_ERROR = 16 * _MOST_COORDINATES * FLOAT_FORMATS["float64"].roundoff


def by_nearest(task: HeadTask, rows: Array) -> Array:
    """The columns in which the queries vary most are the coordinates. The others give a direction, as in `plane`."""
    if task.keys.shape[1] < 3:
        return rows
    keys, sample = np.delete(task.keys, task.first, 0), task.queries.take(rows[_sampled(len(rows))], 0)
    varying = [column for column, numbers in enumerate(keys.T) if (numbers != numbers[0]).any()]
    varying.sort(key=lambda column: -len(np.unique(sample[:, column])))
    if len(varying) < 3 or len(scans.kinds_of(sample[:, varying[1:]])[0]) <= _DIRECTIONS_FOR_ENVELOPE:
        return rows
    queries = task.queries.take(rows, 0)
    for count in range(2, min(_MOST_COORDINATES + 1, len(varying))):
        coordinates, rest = varying[:count], varying[count:]
        examples, kinds = scans.kinds_of(queries[:, rest])
        if len(examples) <= _MOST_DIRECTIONS:
            lists = Shortlists(task, queries, scans.kinds_of(keys[:, coordinates])[1])
            return np.concatenate([_answer(lists, rows[same], coordinates, rest) for same in scans.members(kinds)])
    return rows


def _sampled(count: int) -> slice:
    """The step is odd, so that a word which alternates shows both of its sides."""
    return slice(None, None, count // _SAMPLE | 1)


def _answer(lists: Shortlists, rows: Array, coordinates: list[int], rest: list[int]) -> Array:
    """Answers rows whose queries share a direction, and returns those that it could not."""
    task = lists.task
    if len(rows) < _FIRST_ROWS:
        return rows
    queries = task.queries.take(rows, 0).astype(np.float64)
    sizes, errors, reaches = lists.margins(queries)
    leaders = lists.leaders(rest, queries[0, rest], float(reaches.max()))
    slots = lists.rising(leaders)
    points = task.keys[leaders.positions[slots]][:, coordinates].astype(np.float64)
    shape = fitted(points, leaders.heights[slots])
    if shape is None:
        return rows
    targets, farthest = shape.targets(queries[:, coordinates]), lists.largest[coordinates]
    sizes += np.square(abs(targets) + farthest * shape.roots).sum(1) + farthest @ abs(shape.tilts)
    if not np.isfinite(4 * sizes).all():
        return rows
    reaches += sizes * _SEARCH_ERROR
    boxes = Boxes(points * shape.roots, shape.bonuses(points, leaders.heights[slots]), leaders.positions[slots])

    # Position 0 often holds a default, which wins unless a key matches. Then no far key is worth a look.
    start = task.keys[task.first].astype(np.float64)
    level = np.setdiff1d(np.arange(len(start)), coordinates + rest)
    start[level] -= task.keys[leaders.positions[slots[0]], level]
    limits = task.limits[rows]
    floors = np.where(task.first < limits, queries @ start - np.square(targets).sum(1), -np.inf)

    # A few rows from all over the word go first, to show whether the tree helps.
    trial = np.zeros(len(rows), bool)
    trial[:: len(rows) // _FIRST_ROWS] = True
    others = np.flatnonzero(~trial)
    left: list[Array] = []
    most = min(_MOST_BOXES, task.length // 8)
    for some in np.flatnonzero(trial), *np.array_split(others, len(others) // _ROWS_AT_ONCE + 1):
        askers, found, given_up = boxes.contenders(targets[some], limits[some], floors[some], reaches[some], most)
        if not left and given_up.mean() > 0.5:
            return rows
        left.append(rows[some[given_up]])
        # Several keys that were found may have led one group in turn.
        askers, groups = np.divmod(
            np.unique(askers * np.int64(task.length) + leaders.groups[slots[found]]), task.length
        )
        widths = np.bincount(askers.astype(np.intp), minlength=len(some))
        starts, listed = (widths.cumsum() - widths)[~given_up], some[~given_up]
        left += lists.decide(leaders, rows[listed], groups.astype(np.intp), starts, widths[~given_up], errors[listed])
    return np.concatenate(left)


@dataclass(frozen=True)
class Paraboloid:
    """The height at a point p is the sum of `tilts * p - (roots * p)²`."""

    tilts: Array
    roots: Array

    def bonuses(self, points: Array, heights: Array) -> Array:
        bonuses: Array = heights - points @ self.tilts + np.square(points * self.roots).sum(1)
        return bonuses

    def targets(self, queries: Array) -> Array:
        """Where a key would score best, in the units of `points * roots`."""
        targets: Array = (queries + self.tilts) / (2 * self.roots)
        return targets


def fitted(points: Array, heights: Array) -> Paraboloid | None:
    """None unless the heights fall away along every coordinate.

    Keys with a penalty lie far below the rest and would spoil least squares, so the lower half is dropped again and
    again. Of those fits the best is the one whose errors cluster most, as they do with one cluster for each penalty.
    """
    points, heights = points[_sampled(len(points))], heights[_sampled(len(points))]
    units = abs(points).max(0)
    if not units.all():
        return None
    terms = np.hstack([points / units, -np.square(points / units), np.ones((len(points), 1))])
    kept, best, least = np.arange(len(points)), None, np.inf
    while len(kept) >= _FEWEST_FITTED:
        factors = np.linalg.lstsq(terms[kept], heights[kept])[0]
        errors = heights - terms @ factors
        tilts, bends = factors[:-1].reshape(2, -1)
        scatter = np.quantile(np.diff(np.sort(errors)), 0.9)
        if scatter < least and (bends > 0).all():
            best, least = Paraboloid(tilts / units, np.sqrt(bends) / units), scatter
        kept = kept[np.argsort(errors[kept])[len(kept) // 2 :]]
    return best
