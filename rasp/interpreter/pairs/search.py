"""The pairs that satisfy a formula, as a stream of `Ranges`.

Masks and offsets give each row a range of keys. One-sided tests thin out rows and keys, equalities sort the keys into
groups, and an order comparison splits each range into a logarithmic number of others. A disjunction is split into
cases. Any other test is tabulated over classes of positions where there are few, and otherwise evaluated in blocks.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator
from enum import Enum, auto

import numpy as np

from rasp.graph.conditions import Comparison, Conjunction, Window
from rasp.graph.nodes import Node, Op
from rasp.interpreter.columns.arrays import Array, joint, members, spread
from rasp.interpreter.columns.ranks import comparable, ranks
from rasp.interpreter.pairs.formulas import literal
from rasp.interpreter.pairs.ranges import Ranges, cells
from rasp.interpreter.pairs.worksheet import Classes, Worksheet

# Up to this many pairs, and so many for each row and key, testing them all beats any index.
FEW_PAIRS = 1 << 14
PAIRS_PER_INDEX = 4
WIDE = 6  # tests in a formula
FEW_CLASSES = 64

Work = Iterator[tuple[Ranges, Node]]


class Need(Enum):
    SUM = auto()  # the signs of each pair add up to 1
    ONCE = auto()  # each pair exactly once
    SET = auto()  # each pair at least once
    FIRST = auto()  # each row's first pair, and any of its others
    LAST = auto()


def window_ranges(sheet: Worksheet, window: Window) -> Ranges:
    layout = sheet.layout
    low, high = layout.moved(window.first), layout.moved(window.last + 1)
    return Ranges(layout.indices, layout.indices, low, high).only_rows(low < high)


def select(sheet: Worksheet, formula: Node, need: Need) -> Iterator[Ranges]:
    search = _Search(sheet, need)
    for window, inside in sheet.formulas.windows(formula):
        yield from search.run(window_ranges(sheet, window), inside)


def select_among(sheet: Worksheet, among: Iterable[Ranges], formula: Node, need: Need) -> Iterator[Ranges]:
    search = _Search(sheet, need)
    for ranges in among:
        yield from search.run(ranges, formula)


def candidates(sheet: Worksheet, formula: Node) -> Ranges:
    """One `Ranges` that holds every pair that satisfies the formula, and maybe others."""
    windows = sheet.formulas.windows(formula)
    if len(windows) != 1:
        return window_ranges(sheet, windows[0][0] | windows[-1][0] if windows else Window(0, -1))
    return _Search(sheet, Need.SET).narrowed(window_ranges(sheet, windows[0][0]), windows[0][1])[0]


class _Search:
    def __init__(self, sheet: Worksheet, need: Need) -> None:
        self._sheet = sheet
        self._formulas = sheet.formulas
        self._graph = sheet.formulas.graph
        self._need = need

    def run(self, ranges: Ranges, formula: Node) -> Iterator[Ranges]:
        stack: list[Work] = [iter([(ranges, formula)])]
        while stack:
            if (work := next(stack[-1], None)) is None:
                stack.pop()
                continue
            ranges, formula = self.narrowed(*work)
            if not len(ranges.rows):
                continue
            if formula is self._graph.true:
                yield ranges
            else:
                stack.append(self._split(ranges, formula, outermost=len(stack) == 1))

    def narrowed(self, ranges: Ranges, formula: Node) -> tuple[Ranges, Node]:
        """Applies the conjuncts that leave each row one range, and gives what is left of the formula."""
        if formula is self._graph.true:
            return ranges, formula
        sheet = self._sheet
        parts = self._formulas.conjunction(formula)
        if parts is None:
            return ranges.between(ranges.low, ranges.low), formula
        left, equalities = list(parts.rest), []
        for node, compared in parts.comparisons.items():
            if self._bounds_position(ranges, compared):
                ranges = self._bounded(ranges, compared)
            elif compared.op is Op.EQ and self._rankable(compared):
                equalities.append(compared)
            else:
                left.append(node)
        for node in parts.queries:
            ranges = ranges.only_rows(spread(sheet.holds(node, ranges.rows, None), len(ranges.rows)))
        if parts.keys and len(ranges.rows):
            wanted = sheet.holds(self._graph.all_of(parts.keys), None, ranges.keys)
            ranges = ranges.only_keys(spread(wanted, len(ranges.keys)))
        if equalities and len(ranges.rows):
            sides = [self._ranks(ranges, compared) for compared in equalities]
            keys, rows, _ = sides[0]
            if len(sides) > 1:
                codes, _ = joint([(np.concatenate([keys, rows]), count) for keys, rows, count in sides])
                keys, rows = codes[: len(keys)], codes[len(keys) :]
            ranges = ranges.matching(keys, rows)
        return ranges, self._graph.all_of(left)

    def _bounds_position(self, ranges: Ranges, compared: Comparison) -> bool:
        return (
            compared.key is self._graph.position
            and compared.op is not Op.NE
            and ranges.keys is self._sheet.layout.indices
            and self._sheet.columns[compared.query].is_whole
        )

    def _bounded(self, ranges: Ranges, compared: Comparison) -> Ranges:
        edge = self._sheet.columns[compared.query].data + self._sheet.layout.word_starts
        edge = edge.take(ranges.rows, mode="clip")
        low, high, op = ranges.low, ranges.high, compared.op
        if op not in (Op.LT, Op.LE):
            low = np.maximum(low, edge + 1 if op is Op.GT else edge)
        if op not in (Op.GT, Op.GE):
            high = np.minimum(high, edge if op is Op.LT else edge + 1)
        return ranges.between(low, high)

    def _rankable(self, compared: Comparison) -> bool:
        columns = self._sheet.columns
        return comparable(columns[compared.key], columns[compared.query], compared.op not in (Op.EQ, Op.NE))

    def _ranks(self, ranges: Ranges, compared: Comparison) -> tuple[Array, Array, int]:
        columns = self._sheet.columns
        (keys, rows), count = ranks(columns[compared.key].take(ranges.keys), columns[compared.query].take(ranges.rows))
        return spread(keys, len(ranges.keys)), spread(rows, len(ranges.rows)), count

    def _split(self, ranges: Ranges, formula: Node, outermost: bool) -> Work:
        """Simpler searches that together find what this one would."""
        if outermost and self._need in (Need.FIRST, Need.LAST) and not _is_small(ranges):
            signed = literal(formula)
            if signed is None or signed[0].shape.compared is None:
                ranges = yield from self._nearby(ranges, formula)
        if _is_small(ranges):
            yield from self._blocks(ranges, formula)
            return
        parts = self._formulas.conjunction(formula)
        assert parts is not None
        indexed = {node: compared for node, compared in parts.comparisons.items() if self._rankable(compared)}
        compound = [part for part in parts.rest if literal(part) is None]
        opaque = [part for part in (*parts.comparisons, *parts.rest) if part not in indexed]
        rest = self._graph.all_of(opaque)
        if opaque and (not compound or (outermost and len(self._formulas.tests(rest)) > WIDE)):
            by_row, by_key = self._sheet.classes(rest, ranges.rows, ranges.keys)
            passes = min(by_row[1], by_key[1])
            cheap = passes * (len(ranges.rows) + len(ranges.keys)) < ranges.pairs
            if passes <= FEW_CLASSES or (cheap and not compound):
                for part in self._rectangles(ranges, rest, by_row, by_key):
                    yield part, self._graph.all_of(indexed)
                return
        if compound:
            overlapping = self._need not in (Need.SUM, Need.ONCE) and len(compound) == 1
            whole = self._graph.all_of([*parts.comparisons, *parts.rest])
            yield from ((ranges, case) for case in self._formulas.branches(whole, compound[0], overlapping))
        elif opaque:
            yield from self._blocks(ranges, formula)
        else:
            yield from self._compare(ranges, parts)

    def _compare(self, ranges: Ranges, parts: Conjunction) -> Work:
        node, compared = min(parts.comparisons.items(), key=lambda item: item[1].op is not Op.NE)
        others = self._graph.all_of(other for other in parts.comparisons if other is not node)
        keys, rows, count = self._ranks(ranges, compared)
        if compared.op is Op.NE and self._need is Need.SUM and count > 2:
            yield ranges, others
            yield ranges._replace(sign=-ranges.sign).matching(keys, rows), others
        else:
            yield from ((part, others) for part in ranges.comparing(keys, compared.op, rows, count))

    def _blocks(self, ranges: Ranges, formula: Node) -> Work:
        for i, j, inside in ranges.blocks():
            yield cells(i, j, inside & self._sheet.holds(formula, i, j), ranges.sign), self._graph.true

    def _nearby(self, ranges: Ranges, formula: Node) -> Generator[tuple[Ranges, Node], None, Ranges]:
        """Tries ever more keys from the wanted end, while that settles enough rows to stay cheap. Returns the rest."""
        budget, width = 2 * len(ranges.rows), 1
        while 0 < len(ranges.rows) * width <= budget:
            low, high = ranges.low, ranges.high
            if self._need is Need.FIRST:
                cut = np.minimum(low + width, high)
                near, ranges = ranges._replace(high=cut), ranges._replace(low=cut)
            else:
                cut = np.maximum(high - width, low)
                near, ranges = ranges._replace(low=cut), ranges._replace(high=cut)
            unsettled = np.ones(self._sheet.layout.size, bool)
            for found, true in self._blocks(near, formula):
                unsettled[found.rows] = False
                yield found, true
            ranges = ranges.only_rows(unsettled.take(ranges.rows) & (ranges.low < ranges.high))
            width *= 2
        return ranges

    def _rectangles(self, ranges: Ranges, formula: Node, by_row: Classes, by_key: Classes) -> Iterator[Ranges]:
        """One pass for each class of the side that has fewer."""
        i, j = ranges.rows.take(members(*by_row)), ranges.keys.take(members(*by_key))
        if len(i) <= len(j):
            for code in range(len(i)):
                wanted = spread(self._sheet.holds(formula, i[code : code + 1], j), len(j))
                yield ranges.only_rows(by_row[0] == code).only_keys(wanted.take(by_key[0]))
        else:
            for code in range(len(j)):
                wanted = spread(self._sheet.holds(formula, i, j[code : code + 1]), len(i))
                yield ranges.only_rows(wanted.take(by_row[0])).only_keys(by_key[0] == code)


def _is_small(ranges: Ranges) -> bool:
    return ranges.pairs <= FEW_PAIRS + PAIRS_PER_INDEX * (len(ranges.rows) + len(ranges.keys))
