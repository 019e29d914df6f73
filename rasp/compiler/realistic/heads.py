"""Heads with soft attention that choose a position or add up integers.

A condition comes in as a list of tables that must all hold. Each becomes a block of the score that is 0 where it holds
and a penalty where it fails. Only the masks `j<=i` and `none` are used, as in trained models; `j < i` is one more test.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rasp.compiler.realistic.slots import Block, Peaks, Pick, Scores, Slot, Total
from rasp.compiler.realistic.tables import MAX_VALUES, NEVER, Axis, Table, Tables, held_in, limit
from rasp.transformer.weights import Array

GAP = 7.0  # between the best score and the next, which leaves the next a thousandth of the attention
_FEW_COLUMNS = 16
_COUNTING_GAP = 4.5  # all positions that fail add less than exp(-4.5) to a sum


@dataclass(frozen=True)
class Test:
    query: Slot
    key: Slot
    passes: Array


@dataclass(frozen=True)
class Selection:
    """`allowed[i, j]` is what the condition asks of the positions alone, and `tests` is the rest."""

    allowed: Array
    tests: tuple[Test, ...]

    @property
    def may_pass(self) -> Array:
        pairs = self.allowed
        for test in self.tests:
            pairs = pairs & (test.query.possible @ (test.passes @ test.key.possible.T.astype(np.float32)) > 0)
        return pairs

    @property
    def must_pass(self) -> Array:
        """A position after i may be past the end of the word."""
        return np.tril(self.allowed) & (not self.tests)

    @property
    def causal(self) -> bool:
        return not np.triu(self.may_pass, 1).any()


class Heads:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    def selection(self, conditions: Sequence[Table]) -> Selection:
        tables = self._tables
        allowed, tests = np.ones((tables.length, tables.length), bool), []
        for condition in conditions:
            query, key, codes = tables.two_sided(condition)
            passes = codes == tables.code(True)
            if {query, key} <= {tables.position, tables.word}:
                allowed &= passes
            elif not passes.all():
                tests.append(Test(query, key, passes))
        return Selection(allowed, tuple(tests))

    def is_unique(self, selection: Selection) -> bool:
        """Whether at most one position passes, as with `j == f(i)`."""
        by_position = [test.passes for test in selection.tests if test.key is self._tables.position]
        return any(passes.sum(1).max() <= 1 for passes in [selection.may_pass, *by_position])

    def pick_end(self, selection: Selection, value: Table, default: int, last: bool) -> Table:
        """`value`, a function of one clean slot, at the first or last position that passes. Else the code `default`."""
        tables, allowed = self._tables, selection.allowed
        if not selection.tests and (selection.causal or not last):
            passed = allowed[:, ::-1].cumsum(1)[:, ::-1] if last else allowed.cumsum(1)
            selection = Selection(allowed & (passed == 1), ())
        if len(value.codes) == 1 or self.is_unique(selection):
            return self.pick(selection, value, default)
        ranks = np.arange(tables.length)[None, :: 1 if last else -1]
        return self.pick(selection, value, default, (tables.word, tables.position, ranks))

    def pick(
        self, selection: Selection, value: Table, default: int, order: tuple[Slot, Slot, Array] | None = None
    ) -> Table:
        """`order` ranks the keys for each query. Positions of the best rank must agree on `value`."""
        tables, source = self._tables, value.axes[0].slot
        codes = np.union1d(value.codes, [default])
        copies = value.cells[:, None] == codes
        possible = selection.may_pass @ (source.possible @ copies.astype(np.float32)) > 0
        possible[:, codes == default] |= ~selection.must_pass.any(1, keepdims=True)
        if (possible.sum(1) == 1).all():
            return Table((Axis(tables.position),), codes[possible.argmax(1)])
        block, reach, ties = None, 0.0, tables.length
        if order and order[1] is tables.position:
            ties = max(int(np.bincount(ranks).max()) for ranks in order[2])
        step = GAP + math.log(ties)
        if order:
            reach = step * float(order[2].max()) / 2
            block = _block(order[0], order[1], step * order[2] - reach)
        lead = 2 * GAP if order else GAP  # ranking takes large scores, whose errors are larger
        scores = self._scores(selection, 2 * reach + 2 * lead + math.log(tables.length), -reach - lead)
        at_start = int(codes.searchsorted(default))
        values = {source: copies.astype(float), tables.start: np.eye(len(codes))[[at_start]]}
        writer = Pick(replace(scores, order=block, reach=reach, step=step, ties=ties), values, at_start)
        slot = Slot(tables.purpose.step(), codes, possible, writer)
        return Table((Axis(slot),), np.where(possible.any(0), codes, NEVER))

    def total(self, selection: Selection, value: Table) -> Table:
        """The sum of `value`, an integer function of one clean slot, over the positions that pass."""
        tables, source = self._tables, value.axes[0].slot
        amounts = np.array([0 if code == NEVER else tables.values[code] for code in value.cells])
        may, must = selection.may_pass, selection.must_pass
        least = np.where(source.possible, amounts, amounts.max()).min(1)
        most = np.where(source.possible, amounts, amounts.min()).max(1)
        lows = must @ least + (may & ~must) @ np.minimum(least, 0)
        highs = must @ most + (may & ~must) @ np.maximum(most, 0)
        if (lows == highs).all():
            return Table((Axis(tables.position),), tables.numbered(lows.tolist()))
        limit(highs.max() - lows.min() + 1, MAX_VALUES, "dimensions", tables.purpose)
        # With one term the start token would score 0, which could leave the head without a column.
        largest, terms = int(np.abs(amounts).max()), max(2, int(may.sum(1).max()))
        scores = self._scores(selection, _COUNTING_GAP + math.log(tables.length * largest), math.log(terms))
        values = {tables.word: np.array([[0, -0.75]]), tables.start: np.array([[0, 0.25]])}
        values[source] = values.get(source, 0) + np.outer(amounts / largest, [1, 0])
        purpose, nowhere = tables.purpose.step(), np.zeros((tables.length, 2), bool)
        total = Slot(purpose, np.full(2, NEVER), nowhere, Total(scores, values, largest, terms))
        sums = np.arange(lows.min(), highs.max() + 1)
        possible = (lows[:, None] <= sums) & (sums <= highs[:, None])
        peaks = Slot(purpose, tables.numbered(sums.tolist()), possible, Peaks(total, tables.word, int(sums[0])))
        return held_in(peaks)

    def _scores(self, selection: Selection, penalty: float, start: float) -> Scores:
        tables, causal = self._tables, selection.causal
        visible = np.tri(tables.length, dtype=bool) | (not causal)
        tests = [
            *self._test(tables.position, tables.position, selection.allowed, ~selection.allowed & visible, penalty)
        ]
        for test in selection.tests:
            tests += self._test(test.query, test.key, test.passes, ~test.passes, penalty)
        to_start = [_block(tables.word, tables.start, np.array([[start]]))]
        if not causal:
            to_start.append(_block(tables.start, tables.word, np.array([[-penalty - 2 * math.log(2 * tables.length)]])))
        return Scores(causal, tuple(tests), penalty, start, tuple(to_start))

    def _test(self, query: Slot, key: Slot, passes: Array, fails: Array, penalty: float) -> Iterator[Block]:
        """A test that few pairs pass, such as an equality, is a penalty for all and a reward for those few."""
        if len(passes) > 1 and 3 * passes.sum() < fails.sum():
            yield replace(_block(query, key, penalty * passes), alike=passes.sum(1).max() <= 1)
            yield replace(_block(self._tables.word, self._tables.word, np.array([[-penalty]])), alike=True)
        else:
            for part in filter(np.any, _coarse_and_fine(fails)):
                yield replace(_block(query, key, -penalty * part), alike=len(passes) == 1)


def _coarse_and_fine(fails: Array) -> list[Array]:
    """Splits a large test such as `<` into the whole runs of keys that fail, and the rest.

    A score takes an error from each column that is not 0 at its key. Of k columns, that leaves about 2 sqrt(k).
    """
    if fails.sum(0).max() <= _FEW_COLUMNS:
        return [fails]
    coarse, keys = np.zeros_like(fails), np.argsort(fails.sum(0), kind="stable")
    for run in np.array_split(keys, math.isqrt(len(keys))):
        coarse[:, run] = fails[:, run].all(1, keepdims=True)
    return [coarse, fails & ~coarse]


def _block(query: Slot, key: Slot, scores: Array) -> Block:
    """A column for each distinct row of the scores, with its two sides made equally long."""
    rows = np.unique(scores[scores.any(1)], axis=0)
    Q, K = (scores[:, None] == rows).all(2).astype(float), rows.T
    balance = np.sqrt(np.linalg.norm(K, axis=0) / np.linalg.norm(Q, axis=0))
    return Block(query, key, Q * balance, K / balance)
