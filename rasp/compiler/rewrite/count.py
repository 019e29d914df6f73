"""Counts and integer sums, as combinations of the counts that one head makes.

A head counts under a mask that looks back, or under none. Any other count is a sum or difference of those:
`count [j > i] p(j)` is `count [True] p(j) - count [j <= i] p(j)`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from rasp.compiler.ir.scores import products
from rasp.compiler.ir.simplify import Simplifier
from rasp.compiler.rewrite.conditions import enclosing_mask
from rasp.compiler.rewrite.fetch import Fetching
from rasp.compiler.rewrite.scored_cases import ScoredCase, ScoredCases
from rasp.graph.bounds import COUNTS
from rasp.graph.conditions import MASKS, Condition, Window
from rasp.graph.nodes import Apply, Kind, Node, Op, Reducer
from rasp.graph.separation import Term, branches, terms
from rasp.transformer.masks import Mask

_NEAR = 8


class Counting:
    def __init__(self, simplifier: Simplifier, cases: ScoredCases, fetching: Fetching) -> None:
        self._simplifier = simplifier
        self._graph = simplifier.graph
        self._cases = cases
        self._fetching = fetching

    def count(self, condition: Node) -> Node:
        return self._simplifier.narrowed(self._simplifier.sum(map(self.of_case, self._cases.of(condition))), COUNTS)

    def of_case(self, case: Condition) -> Node:
        simplifier, graph = self._simplifier, self._graph
        if case.queries:
            return simplifier.apply(Op.IF, simplifier.all_of(case.queries), self.of_case(replace(case, queries=())), 0)
        if isinstance(case, ScoredCase):
            return self._of_best(case)
        if position := self._cases.position(case):
            return simplifier.apply(Op.INDICATOR, self._fetching.at(position, case, graph.true, graph.false))
        for order in case.orders:
            if order.op is Op.NE and self._cases.is_numeric(order):
                others = replace(case, orders=tuple(part for part in case.orders if part != order))
                equal = replace(others, equalities=(*case.equalities, replace(order, op=Op.EQ)))
                return self._less(self.of_case(others), self.of_case(equal))
        if stretch := self._cases.stretch(case):
            first, last = stretch
            before = simplifier.apply(Op.SUB, first, 1)
            if last is None and case.window.last <= 0:
                last = graph.position
            before = before if last is None else simplifier.apply(Op.MIN, before, last)
            return self._less(self.up_to(last, case), self.up_to(before, case))
        if parts := self._cases.by_digits(case):
            return simplifier.narrowed(simplifier.sum(map(self.of_case, parts)), COUNTS)
        return self._in_window(case)

    def _of_best(self, case: ScoredCase) -> Node:
        """One head counts where the score falls short of its greatest by 0, if that head can see the start token."""
        simplifier, graph = self._simplifier, self._graph
        if case.among is graph.false:
            return graph.const(0)
        if products(simplifier, case.score) and not enclosing_mask(case.window).anticausal:
            return self._fetching.head(self._cases.rule(Reducer.COUNT, case), graph.true, graph.const(0))
        return simplifier.narrowed(
            simplifier.sum(map(self.of_case, self._cases.unscored(self._cases.node(case)))), COUNTS
        )

    def up_to(self, last: Node | None, case: Condition) -> Node:
        """How many positions up to `last` satisfy what the case asks of j alone."""
        simplifier, graph = self._simplifier, self._graph
        if last is None:
            return self._masked(Condition(keys=case.keys))
        past = case.window.last <= 0
        last = simplifier.apply(
            Op.MIN, last, graph.position if past else simplifier.apply(Op.SUB, self._masked(Condition()), 1)
        )
        if not case.keys:
            return simplifier.apply(Op.MAX, simplifier.apply(Op.ADD, last, 1), 0)
        running = graph.key(self._masked(Condition(MASKS[Mask.UP_TO], keys=case.keys)))
        return self._fetching.at(last, Condition(MASKS[Mask.UP_TO if past else Mask.NONE]), running, graph.const(0))

    def _less(self, whole: Node, part: Node) -> Node:
        return self._simplifier.narrowed(self._simplifier.apply(Op.SUB, whole, part), COUNTS)

    def _in_window(self, case: Condition) -> Node:
        """The count up to the window's last offset, less the count before its first.

        A counting head must see the start token, which only a mask that looks back, or none, lets it do.
        """

        def ending_at(last: float) -> Node:
            part = replace(case, window=Window(last=last))
            if last == -math.inf:
                return self._graph.const(0)
            if 0 < last <= _NEAR:
                near = self.count(self._cases.node(replace(case, window=Window(1, last))))
                return self._simplifier.apply(Op.ADD, ending_at(0), near)
            if _NEAR < last < math.inf:
                moved = self._fetching.shifted(replace(case, window=Window(first=last + 1)), self._graph.true)
                assert moved
                return self._less(ending_at(math.inf), self._in_window(moved[0]))
            moved = self._fetching.shifted(part, self._graph.true)
            return self._masked(moved[0] if moved else part)

        return self._less(ending_at(case.window.last), ending_at(case.window.first - 1))

    def _masked(self, case: Condition) -> Node:
        if case == Condition(case.window) and case.window.last <= 0:
            return self._simplifier.apply(Op.ADD, self._graph.position, int(case.window.last) + 1)
        if case == Condition() and self._simplifier.target.unique_only:  # the length is the last position plus 1
            last = self._fetching.head(self._cases.rule(Reducer.RIGHTMOST, case), self._graph.position)
            return self._simplifier.apply(Op.ADD, last, 1)
        return self._fetching.head(self._cases.rule(Reducer.COUNT, case), self._graph.true, self._graph.const(0))

    def sum(self, condition: Node, value: Node) -> Node:
        """Of integers: a count for each value, or for each binary digit if those are fewer.

        The sum of an x that is 0, 2 or 5 is 2 * count(x == 2) + 5 * count(x == 5).
        """
        simplifier = self._simplifier
        facts = simplifier.values[value]
        if not value.pairwise:
            return simplifier.apply(Op.MUL, value, self.count(condition))
        total = None if simplifier.listed(value) else self.by_terms(condition, value, self.sum)
        if total is None:
            total = simplifier.sum(
                simplifier.apply(Op.MUL, weight, self.count(self._graph.all_of([condition, test])))
                for weight, test in self._weighted_tests(value)
                if weight
            )
        return simplifier.narrowed(total, facts.range * COUNTS)

    def by_terms(self, condition: Node, value: Node, total: Callable[[Node, Node], Node]) -> Node | None:
        """The sum of a value that reads both i and j, from the `total` of each part. None if it has no parts.

        The sum of `x(j) * y(i) + 1` is `y(i)` times the sum of `x(j)`, plus a count.
        """
        simplifier, graph = self._simplifier, self._graph
        found = terms(graph, value, reals=value.kind not in Kind.WHOLE, keep_whole=simplifier.listed)
        if found is None:  # too many to take at once
            if isinstance(value, Apply) and value.op in (Op.ADD, Op.SUB):
                return simplifier.apply(value.op, *(total(condition, part) for part in value.args))
            found = [Term(guard, graph.const(1), part) for guard, part in branches(graph, value, simplifier.listed)]
        if not found or any(term.key is value for term in found):
            return None
        nonzero = (term for term in found if term.row is not graph.const(0))
        return simplifier.sum(
            self._times(total(graph.all_of([condition, guard]), key), row) for guard, row, key in nonzero
        )

    def _times(self, total: Node, row: Node) -> Node:
        """A factor `1 / x` becomes a division by x, so that a sum of integers over an integer stays one quotient."""
        if isinstance(row, Apply) and row.op is Op.DIV and row.args[0] is self._graph.const(1):
            return self._simplifier.apply(Op.DIV, total, row.args[1])
        return self._simplifier.apply(Op.MUL, total, row)

    def _weighted_tests(self, value: Node) -> list[tuple[int, Node]]:
        """Booleans that give the value, when each is multiplied by its weight and all are added."""
        simplifier, graph = self._simplifier, self._graph
        listed = simplifier.values[value].values
        if listed is None:
            low, digits = simplifier.bits(value)
            return [(low, graph.true), *((1 << k, digit) for k, digit in enumerate(digits))]
        choices = sorted(
            {int(choice) for choice in listed if not isinstance(choice, str)} or {0}
        )  # a string is a fault
        low = choices[0]
        unit = math.gcd(*(choice - low for choice in choices)) or 1
        width = ((choices[-1] - low) // unit).bit_length()
        nonzero = [choice for choice in choices if choice]
        if len(nonzero) == 1:
            return [(nonzero[0], simplifier.apply(Op.TRUTH, value))]
        if len(nonzero) <= width:
            return [(choice, simplifier.apply(Op.EQ, value, choice)) for choice in nonzero]
        return [(low, graph.true)] + [
            (
                unit << k,
                simplifier.look_up(value, {choice: bool((choice - low) // unit >> k & 1) for choice in choices}),
            )
            for k in range(width)
        ]
