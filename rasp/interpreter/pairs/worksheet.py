"""The sequences computed so far on some words, and pairwise expressions over them.

An expression that reads i and j has no column of its own. It is computed on demand, at just the pairs asked for.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rasp.graph.nodes import Apply, Key, Node, Position
from rasp.interpreter.columns.arrays import Array, joint, members, spread
from rasp.interpreter.columns.column import Column
from rasp.interpreter.columns.elementwise import apply
from rasp.interpreter.columns.faults import Faults
from rasp.interpreter.columns.layout import WordLayout
from rasp.interpreter.pairs.formulas import Faulty, Formulas, Test

Classes = tuple[Array, int]
_LARGEST_TABLE = 1 << 16


class _Columns(dict[Node, Column]):
    """Every mask names the positions, but few need them written out."""

    def __init__(self, layout: WordLayout) -> None:
        self._layout = layout

    def __missing__(self, node: Node) -> Column:
        assert isinstance(node, Position)
        return Column(self._layout.positions, bound=self._layout.longest)


class Worksheet:
    def __init__(self, layout: WordLayout, formulas: Formulas) -> None:
        self.layout = layout
        self.formulas = formulas
        self.faults = Faults()
        self.columns: dict[Node, Column] = _Columns(layout)

    def at(self, root: Node, i: Array | None, j: Array | None) -> Column:
        """The expression at the pairs to which `i` and `j` broadcast. None stands for every index in order."""
        done: dict[Node, Column] = {}
        for node in self.formulas.parts(root):
            if isinstance(node, Apply) and node.pairwise:
                done[node] = self._apply(node, [done[arg] for arg in node.args])
            else:
                column, indices = (self.columns[node.sequence], j) if isinstance(node, Key) else (self.columns[node], i)
                done[node] = column if indices is None else column.take(indices)
        return done[root]

    def holds(self, root: Node, i: Array | None, j: Array | None) -> Array:
        return self.at(root, i, j).data.astype(bool, copy=False)

    def _apply(self, node: Apply, args: Sequence[Column]) -> Column:
        if isinstance(node, Test):
            return args[0]._replace(faults=None) if args[0].faults is not None else args[0]
        if isinstance(node, Faulty):
            return Column(np.zeros(1, bool) if args[0].faults is None else args[0].faults != 0)
        return apply(node, args, self.faults)

    def classes(self, root: Node, rows: Array, keys: Array) -> tuple[Classes, Classes]:
        """Groups the rows, and the keys, that the expression does not tell apart.

        Each part is tabulated over the classes of its arguments, and classes with equal entries merge. So a wide
        expression whose parts each pass on little, such as a long exclusive-or, keeps few classes.
        """
        one: Classes = (np.zeros(1, np.int64), 1)
        done: dict[Node, tuple[Classes, Classes, Column | None]] = {}
        parts = self.formulas.parts(root)
        last_reader = {arg: node for node in parts for arg in node.inputs}
        for node in parts:
            if not (isinstance(node, Apply) and node.pairwise):
                column = self.at(node, rows, keys)
                codes, count = column.classes()
                table = column.spread(codes.shape).take(members(codes, count)).spread(count)
                done[node] = (one, (codes, count), table) if node.pairwise else ((codes, count), one, table)
                continue
            args = [done[arg] for arg in node.args]
            for arg in set(node.args):
                if last_reader[arg] is node:
                    del done[arg]
            by_row, by_key = _together([arg[0] for arg in args]), _together([arg[1] for arg in args])
            tables = [table for _, _, table in args if table is not None]
            if len(tables) < len(args) or by_row[1] * by_key[1] > _LARGEST_TABLE + 4 * (len(rows) + len(keys)):
                done[node] = by_row, by_key, None
                continue
            i, j = members(*by_row)[:, None], members(*by_key)[None, :]
            entries = [
                table.take(row_codes.take(i, mode="clip") * width + key_codes.take(j, mode="clip"))
                for ((row_codes, _), (key_codes, width), _), table in zip(args, tables)
            ]
            done[node] = _merged(by_row, by_key, self._apply(node, entries).spread((i.size, j.size)))
        (row_codes, height), (key_codes, width), _ = done[root]
        return (spread(row_codes, len(rows)), height), (spread(key_codes, len(keys)), width)


def _together(parts: list[Classes]) -> Classes:
    varying = [part for part in parts if part[1] > 1]
    return joint(varying) if len(varying) > 1 else (varying or parts)[0]


def _merged(by_row: Classes, by_key: Classes, table: Column) -> tuple[Classes, Classes, Column]:
    entries, count = table.classes()
    grid = entries.reshape(by_row[1], by_key[1])
    rows, keys = _equal_rows(grid, count), _equal_rows(grid.T, count)
    kept = members(*rows)[:, None] * by_key[1] + members(*keys)
    table = table.take(kept).spread(kept.shape)
    return (rows[0].take(by_row[0]), rows[1]), (keys[0].take(by_key[0]), keys[1]), table


def _equal_rows(grid: Array, count: int) -> Classes:
    return joint([(column, count) for column in grid.T])
