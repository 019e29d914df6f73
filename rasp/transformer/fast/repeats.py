"""The paths for few distinct queries and for few distinct keys, and the table of scores for what is left.

A head that matches tokens has only as many distinct queries as the alphabet has tokens, however long the word. Work
that is done once for each distinct query, or key, then takes linear time in all.
"""

from __future__ import annotations

import numpy as np

from rasp.transformer import dense
from rasp.transformer.fast import scans
from rasp.transformer.fast.leaders import Leaders
from rasp.transformer.fast.running import Scan
from rasp.transformer.fast.task import HeadTask
from rasp.transformer.weights import Array


def by_query(task: HeadTask, rows: Array, least: int) -> Array:
    """Answers each query that `least` rows or more share, by one running maximum over the keys."""
    kinds = task.query_kinds[rows]
    shared = np.bincount(kinds)[kinds] >= least
    left = [rows[~shared]]
    rows, kinds = rows[shared], kinds[shared]
    alike = [rows[indices] for indices in scans.members(kinds)]
    scan = Scan(task.weighting, task.values, task.bits)
    for block in dense.blocks(len(alike), task.length):
        examples = np.array([same[0] for same in alike[block]])
        for same, scores in zip(alike[block], task.scores(examples, task.keys)):
            if not task.masked:
                task.result[same] = dense.mix(scores[None], task.values, task.weighting, task.bits)
                continue
            limits = task.limits[same]
            task.result[same], unsure, _ = scan.mixes(scores[: limits.max()], limits)
            if len(unsure):
                left.append(same[np.isin(limits, unsure)])
    return np.concatenate(left)


def by_key(task: HeadTask, rows: Array) -> Array:
    """Attention over the distinct keys, each standing for all its copies so far."""
    examples, kinds = task.key_kinds
    leaders = Leaders(task, kinds, np.zeros(task.length), 0)
    keys, groups = task.keys[examples], np.arange(len(examples))[:, None]
    for block in dense.blocks(len(rows), len(examples) * task.values.shape[1]):
        slots, seen = leaders.find(groups, rows[block])
        leaders.answer(rows[block], slots, np.where(seen, task.scores(rows[block], keys).T, -np.inf))
    return rows[:0]


def by_table(task: HeadTask, rows: Array) -> None:
    rows = np.sort(rows)
    for block in dense.blocks(len(rows), task.length):
        limits = task.limits[rows[block]]
        least, most = limits.min(), limits.max()
        scores = task.scores(rows[block], task.keys[:most])
        np.copyto(scores[:, least:], -np.inf, where=np.arange(least, most) >= limits[:, None])
        task.result[rows[block]] = dense.mix(scores, task.values[:most], task.weighting, task.bits)
