"""One head over one long word: the cheapest paths go first, and the table of scores takes the rows that they leave.

Which path is cheapest depends on how many distinct queries and keys there are. The constants below estimate that, and
affect only the speed.
"""

from __future__ import annotations

import numpy as np

from rasp.transformer.fast.envelope import by_envelope
from rasp.transformer.fast.nearest import by_nearest
from rasp.transformer.fast.repeats import by_key, by_query, by_table
from rasp.transformer.fast.scans import kinds_of
from rasp.transformer.fast.task import HeadTask
from rasp.transformer.floats import format_of
from rasp.transformer.masks import Mask
from rasp.transformer.weights import Array

_FEW = 32
_FEW_KEYS = 8
# The unit of cost is the time for one cell of the table of scores.
_KEY_COST = 16  # In `by_key`, for each distinct key and each row.
_QUERY_COST = 4  # In `by_query`, for each distinct query and each key.
_QUERY_OVERHEAD = 20_000  # In `by_query`, once for each distinct query.
_TREE_COST = 2000  # In `by_nearest`, for each row.


def attend(mask: Mask, weighting: str, queries: Array, keys: Array, values: Array, bits: int | None) -> Array:
    task = HeadTask(mask, weighting, queries, keys, values, bits)
    rows = np.flatnonzero(task.limits)
    # In fixed point, softmax rounds each key's weight separately, so only the full table gives the right sum.
    if (bits is None or weighting != "softmax") and _stays_finite(queries, keys):
        rows = _take_shortcuts(task, rows)
    by_table(task, rows)
    return task.result


def _stays_finite(queries: Array, keys: Array) -> bool:
    sizes = [float(max(array.max(), -array.min())) for array in (queries, keys)]
    return sizes[0] * sizes[1] * len(keys.T) < format_of(keys.dtype).largest / 4


def _take_shortcuts(task: HeadTask, rows: Array) -> Array:
    distinct_queries = int(task.query_kinds.max()) + 1
    worth_a_scan = _QUERY_COST + _QUERY_OVERHEAD // task.length if task.masked else 2
    rows = by_query(task, rows, max(worth_a_scan, task.length // _FEW if distinct_queries > _FEW else 0))
    if len(rows) <= _FEW:
        return rows
    if len(kinds_of(task.keys[:_FEW])[0]) > _FEW_KEYS or len(task.key_kinds[0]) > _FEW_KEYS:
        if min(len(rows), distinct_queries * _QUERY_COST) > _TREE_COST:
            rows = by_nearest(task, rows)
        if len(rows) > _FEW:
            rows = by_envelope(task, rows)
    if len(rows) <= _FEW:
        return rows
    distinct_keys = len(task.key_kinds[0])
    if distinct_keys * _KEY_COST > min(distinct_queries * _QUERY_COST, task.length):
        rows = by_query(task, rows, worth_a_scan)
    if len(rows) > _FEW and distinct_keys * _KEY_COST <= task.length:
        rows = by_key(task, rows)
    return rows
