"""Rewrites the first half of an attention with `by`: its greatest score, and the test for reaching that.

Where a head can hold the score, the cases are handed to `scored_cases.py`. The second half then takes one head, and
the greatest score is never computed unless a count, or a choice between cases, reads it.
"""

from __future__ import annotations

import math
from dataclasses import replace

from rasp.compiler.ir.scores import products, table_size
from rasp.compiler.ir.simplify import Simplifier
from rasp.compiler.rewrite.compare_reals import RealComparisons
from rasp.compiler.rewrite.ratios import Grade, Ratios
from rasp.compiler.rewrite.scored_cases import ScoredCase, ScoredCases
from rasp.compiler.rewrite.select import Selecting
from rasp.graph.conditions import Condition
from rasp.graph.nodes import Const, Key, Kind, Node, Op, Reducer
from rasp.graph.separation import branches


class Scoring:
    def __init__(
        self,
        simplifier: Simplifier,
        cases: ScoredCases,
        selecting: Selecting,
        ratios: Ratios,
        comparisons: RealComparisons,
    ) -> None:
        self._simplifier = simplifier
        self._graph = simplifier.graph
        self._cases = cases
        self._selecting = selecting
        self._ratios = ratios
        self._comparisons = comparisons

    def top_and_tie(self, condition: Node, score: Node) -> tuple[Node, Node]:
        """The greatest score may be in other units than the program's: only the tie reads it."""
        graph, selecting, score = self._graph, self._selecting, self._as_integer(score)
        zero = graph.const(0 if score.kind in Kind.WHOLE else 0.0)
        if not score.pairwise:  # all positions tie, unless it is a NaN, which equals nothing
            return score, self._tie(score, score) if self._simplifier.values[score].may_be_nan else graph.true
        cases = self._cases.unscored(condition)
        if not self._is_for_heads(score, cases):
            top = self._simplifier.folded(selecting.extreme(Reducer.MAX, condition, score, zero))
            return top, self._tie(score, top)

        parts = [self._scored(part, score) for case in cases for part in self._cases.by_digits(case) or [case]]
        tops = [selecting.in_case(Reducer.RIGHTMOST, part, score, zero) for part in parts]
        top = tops[0]
        if len(parts) > 1:
            top = selecting.best(Reducer.MAX, list(zip(map(selecting.exists_in, parts), tops)), zero)
        tie = self._tie(score, top)
        self._cases.remember(condition, tie, [self._tied(part, own, top, tie) for part, own in zip(parts, tops)])
        return top, tie

    def _as_integer(self, score: Node) -> Node:
        """`j / 2` orders positions as `j` does. A ratio's top is below 2^52, so different tops are different floats."""
        if score.kind in Kind.WHOLE or table_size(self._simplifier, score) < math.inf:
            return score
        ratio = self._ratios.of(score)
        return ratio.top if ratio and isinstance(ratio.bottom, Const) and ratio.grade >= Grade.ROUNDED else score

    def _is_for_heads(self, score: Node, cases: list[Condition]) -> bool:
        """A score that reads only j, or is finite, has a cheap tie. So it goes to a head only under a plain mask."""
        if not cases:
            return False
        if not isinstance(score, Key) and table_size(self._simplifier, score) == math.inf:
            # With no products, the head takes a table of all pairs. An integer that has few values, or is a choice
            # such as `min(j - i, i - j)`, can do without one: its maximum and its tie are cut into cases.
            listed = self._simplifier.listed
            by_cases = score.kind in Kind.WHOLE and (listed(score) or branches(self._graph, score, listed))
            return products(self._simplifier, score) is not None or not by_cases
        case, *others = cases
        wide = any(map(self._cases.is_numeric, case.orders)) or self._cases.by_digits(case)
        return bool(case.window.mask) and not others and not wide

    def _scored(self, case: Condition, score: Node) -> Condition:
        """Its top and its tie are not known yet. A case of one position needs no score."""
        true = self._graph.true
        return (
            case
            if self._cases.position(case)
            else ScoredCase(**vars(case), score=score, top=true, tie=true, among=true)
        )

    def _tied(self, case: Condition, own_top: Node, top: Node, tie: Node) -> Condition:
        """A case takes part only where its own best reaches the best of all."""
        wins = () if own_top is top else (self._simplifier.apply(Op.EQ, own_top, top),)
        case = replace(case, queries=(*case.queries, *wins))
        return replace(case, top=top, tie=tie) if isinstance(case, ScoredCase) else case

    def _tie(self, score: Node, top: Node) -> Node:
        return self._comparisons.rewritten(Op.EQ, [score, top], None) or self._simplifier.apply(Op.EQ, score, top)
