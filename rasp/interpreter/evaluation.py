"""Any sequence, selector or attention on one word, computed on demand for the REPL and the pictures to show."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from rasp.errors import Origin
from rasp.graph.built import Built
from rasp.graph.nodes import Attend, Node, Reducer, walk
from rasp.interpreter.columns.arrays import Array, spread
from rasp.interpreter.columns.column import Column
from rasp.interpreter.columns.faults import placed
from rasp.interpreter.columns.layout import WordLayout
from rasp.interpreter.columns.ranks import ranks
from rasp.interpreter.pairs.formulas import Formulas
from rasp.interpreter.pairs.worksheet import Worksheet
from rasp.interpreter.sequences import SequenceEvaluator
from rasp.words import Word


class Evaluation:
    """Keeps every sequence that it computes, so a definition that the graph gains later costs only its new part."""

    def __init__(self, built: Built, word: Word) -> None:
        read = built.read([word])
        self.tokens = read.tokens()
        if error := built.past_max_len(len(self.tokens)):
            raise error
        self._sheet = Worksheet(WordLayout(read.lengths), Formulas(built.graph.copy()))
        self._compute = SequenceEvaluator(self._sheet, read, built.token_carriers)

    def values(self, node: Node) -> list[Any]:
        """With their own types, and None for a fault."""
        self._prepare([node])
        return self._sheet.columns[node].spread(len(self.tokens)).atoms()

    def require(self, node: Node, origin: Origin | None = None) -> None:
        """Raises the sequence's first fault, at `origin` if it has no place of its own."""
        self._prepare([node])
        if (faults := self._sheet.columns[node].faults) is not None:
            raise self._sheet.faults.error(faults, node, origin)

    def grid(self, condition: Node, rows: Sequence[int] | None = None) -> Array:
        """Booleans with a row for each i in `rows`, or for all, and a column for each j. A fault raises."""
        i = self._rows(rows)
        column = self._at(condition, i)
        if column.faults is not None and (faults := placed(column, i).faults) is not None:
            raise self._sheet.faults.error(faults, condition, None)
        return spread(column.data != 0, (len(i), len(self.tokens)))

    def attended(self, node: Attend, rows: Sequence[int] | None = None) -> Array:
        """Like `grid`, for the positions whose values the attention uses. A pair with a fault is not used."""
        i = self._rows(rows)
        condition = self._at(node.condition, i)
        used = spread(condition.data != 0, (len(i), len(self.tokens)))
        if condition.faults is not None:
            used = used & (condition.faults == 0)
        if node.reducer in (Reducer.MAX, Reducer.MIN):
            (rank,), count = ranks(self._at(node.value, i))
            score = np.where(used, rank if node.reducer is Reducer.MAX else count - rank, -1)
            used = used & (score == score.max(axis=1, keepdims=True))
        elif node.reducer is Reducer.LEFTMOST:
            used = used & (used.cumsum(axis=1) == 1)
        elif node.reducer is Reducer.RIGHTMOST:
            used = used & (used[:, ::-1].cumsum(axis=1)[:, ::-1] == 1)
        return used

    def _rows(self, rows: Sequence[int] | None) -> Array:
        return (self._sheet.layout.indices if rows is None else np.array(rows, np.int64))[:, None]

    def _at(self, node: Node, i: Array) -> Column:
        self._prepare(self._sheet.formulas.read(node))
        with np.errstate(all="ignore"):
            return self._sheet.at(node, i, self._sheet.layout.indices[None, :])

    def _prepare(self, sequences: Iterable[Node]) -> None:
        columns = self._sheet.columns
        with np.errstate(all="ignore"):
            for node in walk(sequences, columns, self._sheet.formulas.needs):
                columns[node] = self._compute(node)
