"""Computes an attention's column in three steps: find its pairs, reduce their values, and fill in the default.

Pairs are found as if no position held a fault. Where one does, a second search looks for the pairs at which the
condition itself fails, and makes faults of their rows. A *row* is a position i, and a *key* a position j.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from rasp.graph.conditions import formula, is_connective
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Node, Op, Reducer, TopScore
from rasp.graph.operators import COMPARISONS
from rasp.interpreter.attention.histograms import counts_from_histograms
from rasp.interpreter.attention.reducers import reduce
from rasp.interpreter.columns.arrays import Array, members
from rasp.interpreter.columns.column import Column, choose, faults_where, tabled
from rasp.interpreter.columns.ranks import comparable
from rasp.interpreter.pairs.best_pairs import best_pairs
from rasp.interpreter.pairs.formulas import is_operation, literal
from rasp.interpreter.pairs.grid import Grid, suits_grid
from rasp.interpreter.pairs.pair_sets import PairSet
from rasp.interpreter.pairs.ranges import Ranges, cells
from rasp.interpreter.pairs.scans import Scan, as_scan
from rasp.interpreter.pairs.search import FEW_CLASSES, Need, candidates, select, select_among
from rasp.interpreter.pairs.worksheet import Worksheet

_KEPT_UP_TO = 1024  # tokens
_BY_CLASS_FROM = 256  # tokens
_BEST_PAIRS_FROM = 256  # tokens
_TOTAL = frozenset({Op.EQ, Op.NE, Op.AND, Op.OR, Op.NOT, Op.IF, Op.TRUTH, Op.INDICATOR, Op.IN})
_TOTAL_ON_NUMBERS = COMPARISONS | {Op.ADD, Op.SUB, Op.NEG, Op.MIN, Op.MAX}


class AttentionEvaluator:
    def __init__(self, sheet: Worksheet, on_grid: bool) -> None:
        self._on_grid = on_grid
        self._grids: dict[Node, Grid] = {}
        self._sheet = sheet
        self._formulas = sheet.formulas
        self._graph = sheet.formulas.graph
        self._size = sheet.layout.size
        # On a short word finding the pairs is most of the work, and programs use one selector many times.
        self._kept: dict[tuple[Node, Need], list[Ranges]] = {}
        self._failing: dict[Node, Node] = {}
        self._best: dict[Node, list[Ranges]] = {}  # by top score, for the attentions that go on to read it

    def __call__(self, node: Attend) -> Column:
        sheet = self._sheet
        pairs: PairSet
        if self._on_grid and suits_grid(node):
            if node.condition not in self._grids:
                self._grids[node.condition] = Grid(sheet, node.condition)
            pairs = grid = self._grids[node.condition]
            faults = grid.faults
        elif best := self._best_pairs(node):
            pairs, faults = best, self._faults(node.condition)
        else:
            pairs, faults = self.pairs(self._formulas.of(node.condition)), self._faults(node.condition)
        result, found = self._reduce(node, pairs)
        default = node.default
        if found is None and not (isinstance(default, Const) and not default.value and default.kind is node.kind):
            found = result.data.astype(bool, copy=False)
        if found is not None:
            result = choose(found, result, sheet.columns[default])
        return result.with_faults(faults)

    def _best_pairs(self, node: Attend) -> PairSet | None:
        """For either half of an attention with `by`. The half that finds the top score finds the pairs for both."""
        sheet, by = self._sheet, self._formulas.scored(node.condition)
        if isinstance(node, TopScore) and sheet.layout.longest >= _BEST_PAIRS_FROM:
            self._best = {top: found for top, found in self._best.items() if top in sheet.columns}
            if (found := best_pairs(sheet, node)) is not None:
                self._best[node] = found
        top = self._formulas.top_score(node)
        if top is None or top not in self._best:
            return None
        best, among = self._best[top], self._formulas.of(by.among if by and top is by.top else self._graph.true)
        return PairSet(lambda need: select_among(sheet, best, among, need), self._size, self._size)

    def _faults(self, condition: Node) -> Array | None:
        failing = self._failing_formula(condition)
        if failing is self._graph.false:
            return None
        culprit = self.pairs(failing).end(last=False)
        return faults_where(culprit >= 0, self._sheet.at(condition, None, culprit).faults)

    def pairs(self, formula: Node) -> PairSet:
        def stream(need: Need) -> Iterable[Ranges]:
            if self._size > _KEPT_UP_TO:
                return select(self._sheet, formula, need)
            if (formula, need) not in self._kept:
                self._kept[formula, need] = list(select(self._sheet, formula, need))
            return self._kept[formula, need]

        return as_scan(self._sheet, formula, PairSet(stream, self._size, self._size))

    def _reduce(self, node: Attend, pairs: PairSet) -> tuple[Column, Array | None]:
        """The result, and which rows have a key. For `count` and `exists` that is None, since the result shows it."""
        sheet = self._sheet
        if node.reducer is Reducer.COUNT:
            counts = (
                None
                if isinstance(pairs, Scan | Grid)
                else counts_from_histograms(sheet, self._formulas.of(node.condition))
            )
            counts = pairs.counts() if counts is None else counts
            return Column(counts, bound=sheet.layout.longest), None
        if node.reducer is Reducer.EXISTS:
            return Column(pairs.found()), None
        if node.reducer in (Reducer.LEFTMOST, Reducer.RIGHTMOST) or node in self._best:
            last = node.reducer is not Reducer.LEFTMOST  # all the best pairs hold the top score
            if isinstance(node.value, Key | Const):
                return pairs.pick(sheet.at(node.value, None, None), last)
            chosen = pairs.end(last)
            return sheet.at(node.value, None, chosen), chosen >= 0
        if isinstance(node.value, Key | Const):
            return reduce(node, pairs, sheet.at(node.value, None, None), sheet.faults)
        return self._by_class(node, pairs) or self._in_blocks(node, self._formulas.of(node.condition))

    def _by_class(self, node: Attend, pairs: PairSet) -> tuple[Column, Array] | None:
        """For a value that reads i, but little of it: `x(j) if Q_a(i) else y(j)` takes two passes, one per case."""
        sheet, layout = self._sheet, self._sheet.layout
        leaves = (sheet.columns[read] for read in self._formulas.read(node.value))
        if layout.longest < _BY_CLASS_FROM or any(column.faults is not None for column in leaves):
            return None
        (codes, count), _ = sheet.classes(node.value, layout.indices, layout.indices)
        if count > max(FEW_CLASSES, layout.longest // _BY_CLASS_FROM):
            return None
        result: tuple[Column, Array] | None = None
        for code, row in enumerate(members(codes, count)):
            column, found = reduce(node, pairs, sheet.at(node.value, row[None], None), sheet.faults)
            result = column if result is None else choose(codes == code, column, result[0]), found
        return result

    def _in_blocks(self, node: Attend, formula: Node) -> tuple[Column, Array]:
        """For any other value that reads i: it is computed at every pair, a block of rows at a time."""
        sheet = self._sheet
        values: list[object] = []
        places = np.full(self._size, -1)
        faults = np.zeros(self._size, np.int64)
        for i, j, inside in candidates(sheet, formula).blocks():
            keys, rows, low, high, _ = cells(i, j, inside & sheet.holds(formula, i, j))
            if len(rows):
                own = [Ranges(np.arange(len(keys)), np.arange(len(rows)), low, high)]
                pairs = PairSet(lambda _, own=own: own, len(rows), len(keys))  # type: ignore[misc]
                items = sheet.at(node.value, rows.repeat(high - low), keys)
                result = reduce(node, pairs, items, sheet.faults)[0].spread(len(rows))
                places[rows] = np.arange(len(values), len(values) + len(rows))
                faults[rows] = 0 if result.faults is None else result.faults
                values += result._replace(faults=None).atoms()
        return tabled(values or [0], np.maximum(places, 0)).with_faults(faults), places >= 0  # type: ignore[arg-type]

    def _failing_formula(self, condition: Node) -> Node:
        if condition not in self._failing:
            atoms = {atom: self._fails(atom) for atom in formula(condition) if not is_connective(atom)}
            sound = all(fails is self._graph.false for fails in atoms.values())
            self._failing[condition] = self._graph.false if sound else self._formulas.failing(condition, atoms)
        return self._failing[condition]

    def _fails(self, atom: Node) -> Node:
        """The formula for where an atom of a condition is a fault."""
        formulas, columns = self._formulas, self._sheet.columns
        parts = formulas.parts(atom)
        leaves = {part: part.sequence if isinstance(part, Key) else part for part in parts if not is_operation(part)}
        faulty = [
            formulas.fault_test(leaf)
            for leaf, read in leaves.items()
            if read is not self._graph.position and columns[read].faults is not None
        ]
        signed = literal(formulas.test(atom))
        if signed is not None and (compared := signed[0].shape.compared):
            spreads = compared.op in (Op.EQ, Op.NE) or comparable(columns[compared.key], columns[compared.query], True)
        else:
            spreads = signed is None or signed[0].shape.window is not None or atom in leaves
        # Where `best_pairs` has taken a score, that has no fault at any pair.
        is_sound_tie = any(top in self._best and atom.inputs == (top.inputs[1], top) for top in atom.inputs)
        if spreads or is_sound_tie:
            return formulas.any_of(faulty) if faulty else self._graph.false
        return formulas.fault_test(atom) if faulty or not all(map(_never_fails, parts)) else self._graph.false


def _never_fails(node: Node) -> bool:
    if not (isinstance(node, Apply) and node.pairwise) or node.op in _TOTAL:
        return True
    return node.op in _TOTAL_ON_NUMBERS and all(arg.kind in Kind.WHOLE for arg in node.args)
