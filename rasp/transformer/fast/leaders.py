"""Running maxima within groups of keys: for any position, which keys of a group are the highest so far.

Each key has a group and a height. Within a group, a higher key scores better for every query in question, so a query
needs only each group's highest keys among those that its mask shows. If a group's heights are 1, 3, 2, 3, the leaders
are the first key, then the second, then the second and fourth together. One pass records this for all positions.
"""

from __future__ import annotations

import numpy as np

from rasp.transformer import dense
from rasp.transformer.fast import scans
from rasp.transformer.fast.task import HeadTask
from rasp.transformer.weights import Array


class Leaders:
    """A slot for each key that came within `reach` of leading its group, in order of group, then position.

    A slot tells how its group stood just after that key: `chosen` is the position of a highest key, and `count` and
    `total` are the number of highest keys and the sum of their values. It is `sure` unless a lower key is in reach.
    Two heights that are rounded sums may be equal though the scores differ. Then `ties_hold` is false: a tie is unsure.
    """

    def __init__(self, task: HeadTask, groups: Array, heights: Array, reach: float, ties_hold: bool = True) -> None:
        self._task = task
        positions = scans.stable_order(groups)
        groups, heights = groups[positions], heights[positions]
        before = np.empty(len(heights))
        before[1:] = scans.running_max(heights, groups)[:-1]
        before[scans.opens_segment(groups)] = -np.inf
        kept = np.flatnonzero(heights >= before - reach)
        self.positions, self.groups, self.heights, before = positions[kept], groups[kept], heights[kept], before[kept]
        self.rises = self.heights > before
        self._places = self.groups * np.int64(task.length) + self.positions
        self.sure = np.ones(len(kept), bool)
        if reach:
            beaten = np.where(ties_hold & (self.heights == before), -np.inf, np.minimum(self.heights, before))
            self.sure = scans.running_max(beaten, self.groups) < np.maximum(self.heights, before) - reach
        run_starts = scans.latest(self.rises)
        self.chosen = self.positions[
            run_starts if task.weighting == "leftmost" else scans.latest(self.heights >= before)
        ]
        if task.weighting not in dense.UNIQUE:
            self.count = (np.arange(1, len(kept) + 1) - run_starts).astype(task.values.dtype)
            self.total = scans.running_sums(task.values.take(self.positions, 0), self.rises)

    def find(self, groups: Array, rows: Array) -> tuple[Array, Array]:
        """The slot that each row sees of each group, and whether it sees the group at all."""
        limits = self._task.limits[rows]
        if len(self.groups) == self.groups[-1] + 1:  # A slot per group, as when the keys are positions.
            return groups + np.zeros_like(rows), (groups >= 0) & (self.positions[groups] < limits)
        slots = np.searchsorted(self._places, groups * np.int64(self._task.length) + limits) - 1
        return slots, (slots >= 0) & (self.groups[slots] == groups)

    def answer(self, rows: Array, slots: Array, scores: Array) -> None:
        """Attention over a few slots for each row: slots by rows, with a score of -inf for one that is not seen."""
        task = self._task
        if task.weighting in dense.UNIQUE:
            sign = 1 if task.weighting == "rightmost" else -1
            ranks = np.where(scores == scores.max(0), sign * self.chosen[slots], -task.length)
            task.result[rows] = task.values.take(sign * ranks.max(0), 0)
        else:
            shares = dense.shares(scores, task.weighting, axis=0)
            total = np.einsum("sr,srv->rv", shares, self.total.take(slots, 0))
            task.result[rows] = dense.mean(total, (shares * self.count[slots]).sum(0)[:, None], task.bits)
