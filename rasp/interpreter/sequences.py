"""Computes one sequence from those that a worksheet already holds: an operator, an attention, or a leaf."""

from __future__ import annotations

from collections.abc import Container

import numpy as np

from rasp.graph.nodes import Apply, Attend, Const, Node, Token
from rasp.interpreter.attention.evaluator import AttentionEvaluator
from rasp.interpreter.columns.arrays import spread
from rasp.interpreter.columns.column import Column, constant, faults_where
from rasp.interpreter.columns.elementwise import apply
from rasp.interpreter.columns.faults import MIXED, placed
from rasp.interpreter.pairs.worksheet import Worksheet
from rasp.words import Words


class SequenceEvaluator:
    """Call it with numpy's warnings off: faults are tracked apart from the values."""

    def __init__(self, sheet: Worksheet, words: Words, may_mix: Container[Node], on_grid: bool = False) -> None:
        self._sheet = sheet
        self._words = words
        self._may_mix = may_mix
        self._attend = AttentionEvaluator(sheet, on_grid)

    def __call__(self, node: Node) -> Column:
        sheet = self._sheet
        if isinstance(node, Apply):
            column = apply(node, [sheet.columns[arg] for arg in node.args], sheet.faults)
        elif isinstance(node, Attend):
            column = self._attend(node)
        elif isinstance(node, Const):
            return constant(node.value)
        elif isinstance(node, Token):
            return Column(self._words.codes, self._words.symbols)
        else:
            return sheet.columns[node]
        if (
            column.table is not None
            and node not in self._may_mix
            and len({type(value) is str for value in column.table}) > 1
        ):
            column = self._unmixed(node, column)
        return column if column.faults is None else placed(column, sheet.layout.positions)

    def _unmixed(self, node: Node, column: Column) -> Column:
        """Makes a fault of each word on which the sequence mixes strings and numbers."""
        layout = self._sheet.layout
        sound = np.ones(layout.size, bool) if column.faults is None else spread(column.faults == 0, layout.size)
        strings = column.strings()
        has_string, has_number = (np.logical_or.reduceat(sound & part, layout.starts) for part in (strings, ~strings))
        mixed = faults_where(layout.per_index(has_string & has_number), self._sheet.faults.code(node, MIXED))
        # What stands in for a fault must not keep the column from being all strings or all numbers.
        data = spread(column.data, layout.size)
        return column._replace(data=np.where(sound, data, data[sound.argmax()])).compacted().with_faults(mixed)
