"""Which of many lines `g * f + h` is highest, at many values of f. Plain arrays in and out.

Sort the lines by their slope g, and the queries by f. The best line then moves right as f grows. So answer the middle
query by trying every line: the queries before it need try only the lines up to its winner, and those after it only the
lines from there on. Each round halves the queries and tries about every line once, and numpy does a round at a time.
"""

from __future__ import annotations

import numpy as np

from rasp.interpreter.columns.arrays import Array

_TRIES_PER_INDEX, _TRIES_ANYWAY = 8, 1 << 14


class TooManyTies(Exception):
    """So many lines are about equally high that listing them would take quadratic time."""


def stretches(low: Array, high: Array, most: int) -> tuple[Array, Array, Array]:
    """The ranges from `low` to `high` end to end: their numbers, which range each is from, and where each range starts.

    Raises `TooManyTies` if there are many times `most` numbers.
    """
    widths = high - low
    ends = widths.cumsum(dtype=np.int64)
    if len(ends) and ends[-1] > _TRIES_PER_INDEX * most + _TRIES_ANYWAY:
        raise TooManyTies
    owners, starts = np.arange(len(low)).repeat(widths), ends - widths
    return np.arange(len(owners)) + (low - starts).take(owners), owners, starts


def may_be_highest(intercepts: Array, slack: float) -> Array:
    """For rows of lines in the order of their slopes. One that has a higher line on each side never wins."""
    from_left = np.maximum.accumulate(intercepts, axis=1)
    from_right = np.maximum.accumulate(intercepts[:, ::-1], axis=1)[:, ::-1]
    kept: Array = intercepts >= np.minimum(from_left, from_right) - slack
    return kept


def near_highest(
    f: Array, query_edges: Array, g: Array, h: Array, line_edges: Array, slack: float
) -> tuple[Array, Array]:
    """Pairs of a query and a line that is within `slack` of its highest, in the order of the queries.

    Several problems are solved together. Problem p has the queries from `query_edges[p]` to `query_edges[p + 1]`, in
    the order of f, and likewise the lines, in the order of g.
    """
    first, after, low, high = query_edges[:-1], query_edges[1:], line_edges[:-1], line_edges[1:]
    queries, winners = [], []
    while len(first):
        middle = (first + after) >> 1
        lines, owners, starts = stretches(low, high, len(f) + len(g))
        heights = f.take(middle).take(owners) * g.take(lines) + h.take(lines)
        firsts = starts.astype(np.intp, copy=False)
        near = (heights >= (np.maximum.reduceat(heights, firsts) - slack).take(owners)).nonzero()[0]
        lines, owners = lines.take(near), owners.take(near)
        queries.append(middle.take(owners))
        winners.append(lines)
        counts = np.bincount(owners)
        ends = counts.cumsum()
        halves = (
            (first, middle + 1),
            (middle, after),
            (low, lines.take(ends - counts)),
            (lines.take(ends - 1) + 1, high),
        )
        first, after, low, high = map(np.concatenate, halves)
        left = (first < after).nonzero()[0]
        first, after, low, high = (part.take(left) for part in (first, after, low, high))
    asked = np.concatenate(queries)
    order = asked.argsort(kind="stable")
    return asked.take(order), np.concatenate(winners).take(order)
