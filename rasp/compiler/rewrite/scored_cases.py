"""The cases of an attention with `by`, in which the head's own score keeps the best positions.

In the graph, `[c by s]` is the condition `c and s == top(i)`, where `top` is the greatest score. That is always right,
but takes two heads in a row, and an equality that may tangle i with j. So such a condition is remembered, and wherever
it turns up again, even with more tests joined to it, its cases carry the score in place of the equality.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from rasp.compiler.ir.heads import HeadRule
from rasp.compiler.ir.scores import table_size
from rasp.compiler.ir.simplify import Simplifier
from rasp.compiler.rewrite.conditions import Cases
from rasp.graph.conditions import Condition, conjuncts, split
from rasp.graph.nodes import Node, Reducer


@dataclass(frozen=True, kw_only=True)
class ScoredCase(Condition):
    """Of the positions that satisfy the inherited parts, those with the greatest score, and of those, `among`."""

    score: Node
    top: Node  # the greatest score, in all the cases of the attention
    tie: Node  # `score == top`
    among: Node

    @property
    def matching(self) -> Condition:
        """Its positions before any is chosen by the score."""
        return Condition(self.window, self.queries, self.keys, self.equalities, self.orders, self.rest)


class ScoredCases(Cases):
    def __init__(self, simplifier: Simplifier) -> None:
        super().__init__(simplifier)
        # Under a conjunct of each tie: all the conjuncts of its condition, and the cases.
        self._known: dict[Node, list[tuple[set[Node], list[Condition]]]] = {}

    def remember(self, condition: Node, tie: Node, cases: list[Condition]) -> None:
        """The cases are disjoint, and together they are `condition and tie`."""
        if parts := conjuncts(self._graph, tie):
            self._known.setdefault(parts[-1], []).append(({*parts, *conjuncts(self._graph, condition)}, cases))

    def of(self, condition: Node, overlapping: bool = False) -> list[Condition]:
        parts = conjuncts(self._graph, condition) if self._known else []
        for known, cases in (entry for part in parts for entry in self._known.get(part, ())):
            further = [part for part in parts if part not in known]
            if known.issubset(parts) and all(map(self._fits_a_score, further)):
                return [joined for case in cases for joined in self._joined(case, further)]
        return super().of(condition, overlapping)

    def unscored(self, condition: Node) -> list[Condition]:
        """With any tie as the equality that it is."""
        return super().of(condition)

    def _fits_a_score(self, test: Node) -> bool:
        return not test.pairwise or (table_size(self._simplifier, test) < math.inf and not self.is_wide(test))

    def _joined(self, case: Condition, tests: list[Node]) -> list[Condition]:
        if not isinstance(case, ScoredCase):
            return self.unscored(self._graph.all_of([self.node(case), *tests]))
        queries = (*case.queries, *(test for test in tests if not test.pairwise))
        return [replace(case, queries=queries, among=self._simplifier.all_of(test for test in tests if test.pairwise))]

    def clauses(self, case: Condition) -> list[Node]:
        return super().clauses(case) + ([case.tie, case.among] if isinstance(case, ScoredCase) else [])

    def rule(self, reducer: Reducer, case: Condition, rank: Node | None = None) -> HeadRule:
        """A head that fetches takes `among` as a last score, and its reader must test that again."""
        if not isinstance(case, ScoredCase):
            return super().rule(reducer, case, rank)
        if reducer is Reducer.COUNT:
            counted = split(self._graph, self._graph.all_of([self.node(case.matching), case.among]))
            return replace(super().rule(reducer, counted), by=(case.score,), top=case.top)
        by = (case.score, case.among) if case.among.pairwise else (case.score,)
        return replace(super().rule(reducer, case.matching, rank), by=by)

    def by_digits(self, case: Condition) -> list[Condition]:
        """A score is compared within one head, so its case cannot be cut any further."""
        return [] if isinstance(case, ScoredCase) else super().by_digits(case)
