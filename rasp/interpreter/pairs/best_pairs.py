"""The pairs that an attention keeps under a score `f(i) * g(j) + h(j)`, in about n log² n steps.

Each key is a line with slope g and intercept h, and each row asks which of its keys is highest at its own f. A row's
range of keys is cut into aligned blocks of 1, 2, 4, ... keys, at most two of each size, so that rows share blocks.
`envelope` answers all the questions put to the blocks of one size, and a row keeps the blocks with its best answer.

Ties are exact. Small integers are exact in floats. Otherwise the lines only shortlist the keys within a rounding error
of the best, and the score as written decides among those.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from rasp.graph.nodes import Key, Kind, Node, TopScore
from rasp.graph.separation import ProductForm
from rasp.interpreter.columns.arrays import EXACT_FLOAT_LIMIT, Array, factorise, joint, members, spread
from rasp.interpreter.columns.column import Column
from rasp.interpreter.pairs.envelope import TooManyTies, may_be_highest, near_highest, stretches
from rasp.interpreter.pairs.ranges import Ranges, running_total
from rasp.interpreter.pairs.search import Need, select
from rasp.interpreter.pairs.worksheet import Worksheet

# With no number above the first, nothing overflows, and what underflow loses is below the second.
_LARGEST, _NEGLIGIBLE = 2.0**64, 1e-150
_ERROR_PER_OPERATION = 2.0**-50

_Answer = tuple[Ranges, Array]  # the best keys of some rows within one block, and each row's score


class _Inexact(Exception):
    """A score has no machine type that holds it exactly."""


def best_pairs(sheet: Worksheet, top: TopScore) -> list[Ranges] | None:
    """Each kept pair once. None for another form of score, or one that holds a fault, a NaN or a huge number."""
    form = sheet.formulas.product_form(top.value)
    if form is None or not all(_is_tame(sheet.columns[read]) for read in sheet.formulas.score_inputs(top.value)):
        return None
    lines = _Lines(sheet, top.value, form)
    best = np.full(sheet.layout.size, np.iinfo(np.int64).min if top.value.kind in Kind.WHOLE else -np.inf)
    answers: list[_Answer] = []
    try:
        for ranges in select(sheet, sheet.formulas.of(top.condition), Need.ONCE):
            for level, rows, blocks in _aligned_blocks(ranges):
                found, scores = lines.best_in_blocks(ranges.keys, level, rows, blocks)
                best[rows] = np.maximum(best.take(rows), scores)
                answers = [_unbeaten(*answer, best) for answer in (*answers, (found, scores)) if len(answer[1])]
    except (TooManyTies, _Inexact):
        return None
    return [ranges for ranges, scores in answers if len(scores)]


def _is_tame(column: Column) -> bool:
    return column.table is None and column.faults is None and _magnitude(column) < _LARGEST


def _magnitude(column: Column) -> float:
    return float(np.abs(column.data, dtype=np.float64).max())


def _aligned_blocks(ranges: Ranges) -> Iterator[tuple[int, Array, Array]]:
    """A level, some rows, and for each the number of a block of 2^level keys. Together they tile each row's range."""
    rows, low, high, level = ranges.rows, ranges.low, ranges.high, 0
    while len(rows):
        for edge, blocks in ((low, low), (high, high - 1)):
            if len(odd := (edge & 1).nonzero()[0]):
                yield level, rows.take(odd), blocks.take(odd)
        low, high, level = (low + 1) >> 1, high >> 1, level + 1
        left = (low < high).nonzero()[0]
        rows, low, high = rows.take(left), low.take(left), high.take(left)


def _unbeaten(ranges: Ranges, scores: Array, best: Array) -> _Answer:
    """Without the rows that have found better, and the keys that only those used, so that memory stays linear."""
    kept = scores == best.take(ranges.rows)
    if kept.all():
        return ranges, scores
    ranges, size = ranges.only_rows(kept), len(ranges.keys) + 1
    users = (np.bincount(ranges.low, minlength=size) - np.bincount(ranges.high, minlength=size)).cumsum()
    return ranges.only_keys(users[:-1] > 0), scores[kept]


class _Lines:
    def __init__(self, sheet: Worksheet, score: Node, form: ProductForm) -> None:
        self._sheet, self._score = sheet, score
        size = sheet.layout.size
        self._shift = size.bit_length()
        self._f, self._g, self._h = (
            spread(sheet.columns[x].data, size).astype(float) for x in (form.f, form.g, form.h)
        )
        parts = sheet.formulas.parts(score)
        largest = sum(
            _magnitude(sheet.at(term.row, None, None)) * _magnitude(sheet.at(term.key, None, None))
            for term in form.terms
        )
        self._exact = score.kind in Kind.WHOLE and largest < EXACT_FLOAT_LIMIT / 2
        self._slack = (
            0.0 if self._exact else largest * (len(parts) + len(form.terms)) * _ERROR_PER_OPERATION + _NEGLIGIBLE
        )
        at_i = [part for part in parts if not part.pairwise]
        at_j = [part.sequence for part in parts if isinstance(part, Key)]
        self._row_ranks = self._ranks([form.f] if self._exact else at_i, self._f)
        self._key_ranks = self._ranks([form.g, form.h] if self._exact else at_j, self._g)

    def _ranks(self, sequences: Sequence[Node], order: Array) -> Array:
        """Numbers the positions in that order. Those that agree in all the sequences share a number."""
        codes, count = joint([self._sheet.columns[sequence].classes() for sequence in sequences])
        codes = spread(codes, len(order))
        ranks: Array = order.take(members(codes, count)).argsort().argsort().astype(np.int64).take(codes)
        return ranks

    def best_in_blocks(self, all_keys: Array, level: int, rows: Array, blocks: Array) -> _Answer:
        problems, count = factorise(blocks)
        # Rows that put the same question to the same block share a query.
        questions, query_of_row = np.unique(problems << self._shift | self._row_ranks.take(rows), return_inverse=True)
        askers = rows.take(members(query_of_row, len(questions)))
        query_edges = (questions >> self._shift).searchsorted(np.arange(count + 1))
        places = (blocks.take(members(problems, count))[:, None] << level) + np.arange(1 << level)
        keys, starts, line_edges = self._lines(all_keys.take(places))
        shown = keys.take(starts[:-1])
        queries, lines = near_highest(
            self._f.take(askers), query_edges, self._g.take(shown), self._h.take(shown), line_edges, self._slack
        )
        scores = self._scores(askers.take(queries), shown.take(lines))
        best = np.maximum.reduceat(scores, running_total(np.bincount(queries), np.intp)[:-1])
        won = (scores == best.take(queries)).nonzero()[0]
        keys, low, high = self._gathered(keys, starts, queries.take(won), lines.take(won))
        return Ranges(keys, rows, low.take(query_of_row), high.take(query_of_row)), best.take(query_of_row)

    def _lines(self, blocks: Array) -> tuple[Array, Array, Array]:
        """The keys that may win, by block and slope; where each line's keys start; and where each block's lines do."""
        ranked = np.sort(self._key_ranks.take(blocks) << self._shift | blocks, axis=1)
        keys, ranks = ranked & (1 << self._shift) - 1, ranked >> self._shift
        kept = may_be_highest(self._h.take(keys), self._slack)
        opens_line = kept.copy()
        opens_line[:, 1:] &= ranks[:, 1:] != ranks[:, :-1]
        starts = np.append(opens_line[kept], True).nonzero()[0]
        return keys[kept], starts, running_total(np.count_nonzero(opens_line, axis=1))

    def _scores(self, rows: Array, keys: Array) -> Array:
        """They are compared only within a row, so a term that reads only i may be left out."""
        if self._exact:
            heights: Array = self._f.take(rows) * self._g.take(keys) + self._h.take(keys)
            return heights.astype(np.int64)
        column, whole = self._sheet.at(self._score, rows, keys), self._score.kind in Kind.WHOLE
        scores = spread(column.data, len(rows)).astype(np.int64 if whole else np.float64)
        rounded = not whole and column.bound >= EXACT_FLOAT_LIMIT
        if column.table is not None or column.faults is not None or rounded or not np.isfinite(scores).all():
            raise _Inexact
        return scores

    def _gathered(self, keys: Array, starts: Array, queries: Array, lines: Array) -> tuple[Array, Array, Array]:
        """A range of keys for each query. One with several winning lines gets a copy of their keys, merged in order."""
        counts = np.bincount(queries)
        firsts = lines.take(running_total(counts)[:-1])
        low, high = starts.take(firsts), starts.take(firsts + 1)
        tied = counts.take(queries) > 1
        places, owners, _ = stretches(starts.take(lines[tied]), starts.take(lines[tied] + 1), len(keys))
        merged = np.sort(queries[tied].astype(np.int64).take(owners) << self._shift | keys.take(places))
        edges = len(keys) + running_total(np.bincount(merged >> self._shift, minlength=len(counts)))
        low, high = np.where(counts > 1, edges[:-1], low), np.where(counts > 1, edges[1:], high)
        return np.concatenate([keys, merged & (1 << self._shift) - 1]), low, high
