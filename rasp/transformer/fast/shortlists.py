"""What `envelope` and `nearest` share: geometry draws up a shortlist for each row, and the real scores decide among it.

Rounding may favour a key that is nearly the best, and softmax gives such keys weight too, so geometry alone cannot
decide. Keys that differ only in their height form a group, and a shortlist names groups. Position 0 is on every
shortlist and is no part of the geometry, since a start token follows no pattern.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from rasp.transformer import dense
from rasp.transformer.fast import plane, scans
from rasp.transformer.fast.leaders import Leaders
from rasp.transformer.fast.task import HeadTask
from rasp.transformer.weights import Array


class Shortlists:
    """`groups` numbers the group of each key but position 0's."""

    def __init__(self, task: HeadTask, queries: Array, groups: Array) -> None:
        self.task, self._start_group = task, int(groups.max()) + 1
        self._groups = np.insert(groups, task.first, self._start_group)
        self.largest = np.array([abs(column).max() for column in task.keys.T], np.float64)
        self._exact = plane.sums_are_exact(queries, task.keys, float((abs(queries) @ self.largest).max()))
        self._root = task.keys.shape[1] ** 0.5

    def margins(self, queries: Array) -> tuple[Array, Array, Array]:
        """Each query's size, error and reach, before scores are divided by the root of the width.

        No score's terms add up to more than the size, and rounding changes no gap by more than the error. A key that
        is further than the reach below the best has no weight.
        """
        task, sizes = self.task, abs(queries) @ self.largest
        errors = sizes * plane.rounding(task.keys.shape[1], task.keys.dtype, self._exact) + plane.LOST_IN_UNDERFLOW
        return sizes, errors, errors + task.underflow * self._root

    def leaders(self, columns: Sequence[int], direction: Array, reach: float) -> Leaders:
        heights = np.einsum("nk,k->n", self.task.keys[:, list(columns)], direction)
        ties_hold = self._exact or np.count_nonzero(direction) < 2
        return Leaders(self.task, self._groups, heights, reach, bool(ties_hold))

    def rising(self, leaders: Leaders) -> Array:
        """The slots of the keys that geometry must know: those that are higher than all before them in their group."""
        return np.flatnonzero(leaders.rises & (leaders.groups != self._start_group))

    def decide(
        self, leaders: Leaders, rows: Array, listed: Array, starts: Array, widths: Array, errors: Array
    ) -> Iterator[Array]:
        """Answers each row from the groups `listed[start : start + width]`. Yields rows that rounding could change."""
        task = self.task
        for alike in scans.members(np.frexp(widths)[1]):
            places = np.arange(widths[alike].max())[:, None]
            for block in dense.blocks(len(alike), (len(places) + 1) * (task.keys.shape[1] + task.values.shape[1])):
                some = alike[block]
                groups = np.full((len(places) + 1, len(some)), self._start_group)
                groups[:-1] = np.where(places < widths[some], listed.take(starts[some] + places, mode="clip"), -1)
                yield self._score(leaders, rows[some], groups, errors[some] / self._root)

    def _score(self, leaders: Leaders, rows: Array, groups: Array, errors: Array) -> Array:
        """`groups` has a column for each row, filled up with -1."""
        task = self.task
        slots, seen = leaders.find(groups, rows)
        scores = np.einsum("srk,rk->sr", task.keys.take(leaders.chosen[slots], 0), task.queries.take(rows, 0))
        scores = np.where(seen, scores / self._root, -np.inf)
        leaders.answer(rows, slots, scores)
        close = scores >= scores.max(0) - (errors + task.underflow)
        unsure = (close & ~leaders.sure[slots]).any(0)
        if not self._exact and task.weighting != "softmax":
            unsure |= close.sum(0) > 1
        return rows.compress(unsure)
