"""Counts over the whole word under one comparison, such as `count [True] (tokens(j) < tokens(i))`.

A histogram of each word's keys answers them with no sorting: `==` reads one bar, and `<` adds up the bars to its left.
"""

from __future__ import annotations

import numpy as np

from rasp.graph.conditions import Window
from rasp.graph.nodes import Node, Op
from rasp.interpreter.columns.arrays import Array, spread
from rasp.interpreter.columns.ranks import comparable, ranks
from rasp.interpreter.pairs.worksheet import Worksheet

_CELLS_PER_INDEX = 4


def counts_from_histograms(sheet: Worksheet, formula: Node) -> Array | None:
    """Per row the number of keys that satisfy the formula. None if it has another form, or the table is large."""
    windows, layout = sheet.formulas.windows(formula), sheet.layout
    if len(windows) != 1 or windows[0][0] != Window():
        return None
    parts = sheet.formulas.conjunction(windows[0][1])
    if parts is None or parts.rest or parts.queries or len(parts.comparisons) != 1:
        return None
    (compared,) = parts.comparisons.values()
    op, sides = compared.op, (sheet.columns[compared.key], sheet.columns[compared.query])
    if not comparable(*sides, op not in (Op.EQ, Op.NE)):
        return None
    (keys, rows), count = ranks(*sides)
    cells = len(layout.lengths) * count
    if cells > _CELLS_PER_INDEX * layout.size:
        return None
    word_cells = layout.per_index(np.arange(0, cells, count))
    keys = spread(keys + word_cells, layout.size)
    if parts.keys:
        keys = keys.compress(spread(sheet.holds(sheet.formulas.graph.all_of(parts.keys), None, None), layout.size))
    table = equal = np.bincount(keys, minlength=cells).reshape(-1, count)
    if op is not Op.EQ:
        up_to = equal.cumsum(axis=1)
        table = {Op.LE: up_to, Op.GT: up_to, Op.NE: equal}.get(op, up_to - equal)
        if op in (Op.GT, Op.GE, Op.NE):
            table = up_to[:, -1:] - table
    counts: Array = table.take(rows + word_cells)
    return counts
