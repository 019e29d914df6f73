"""Says how to compute the sums and means that give reals, once it is known what reads them.

Rewriting leaves such an attention as it is, since a reader like `mean > 0` may do without it. Those that the outputs
still need get one of two things. A reader that must be exact gets the quotient of two integers, if the program's float
is the nearest to it. A real output gets an approximation: `sum [j <= i] x(j)` is one averaging head times a count.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rasp.compiler.ir.forms import Approximation
from rasp.compiler.ir.heads import OneHead, sequence_of
from rasp.compiler.ir.simplify import Simplifier
from rasp.compiler.rewrite.conditions import Cases
from rasp.compiler.rewrite.count import Counting
from rasp.compiler.rewrite.fetch import Fetching
from rasp.compiler.rewrite.ratios import Grade, Ratios
from rasp.compiler.rewrite.select import Selecting
from rasp.graph.conditions import Condition
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Node, Op, Reducer, walk

_PIECEWISE_LINEAR = (Op.ADD, Op.SUB, Op.NEG, Op.MIN, Op.MAX, Op.FLOAT, Op.IF)


class RealSums:
    def __init__(
        self,
        simplifier: Simplifier,
        cases: Cases,
        fetching: Fetching,
        counting: Counting,
        selecting: Selecting,
        ratios: Ratios,
    ) -> None:
        self._simplifier = simplifier
        self._graph = simplifier.graph
        self._cases = cases
        self._fetching = fetching
        self._counting = counting
        self._selecting = selecting
        self._ratios = ratios
        self.quotients: dict[Node, tuple[Node, Node]] = {}
        self.approximations: dict[Node, Approximation] = {}

    def expand(self, approximate: Sequence[Node], exact: Sequence[Node]) -> None:
        """Fills in `approximations` and `quotients` for all that those nodes need."""
        exact = list(exact)

        def approximate_inputs(node: Node) -> Sequence[Node]:
            parts = self._approximate_parts(node)
            if not parts:
                exact.append(node)
            elif isinstance(node, OneHead):  # it chooses its position exactly, even by the value that it carries
                exact.extend(filter(None, (node.condition, node.rule.rank, *node.rule.by)))
            elif isinstance(node, Apply) and node.op in (Op.MUL, Op.DIV) and parts == [node.args[0]]:
                exact.append(node.args[1])
            return parts

        for _ in walk(approximate, inputs=approximate_inputs):
            pass
        for _ in walk(exact, inputs=self._exact_inputs):
            pass

    def _exact_inputs(self, node: Node) -> Sequence[Node]:
        if not isinstance(node, Attend) or node.reducer not in (Reducer.SUM, Reducer.MEAN):
            return node.inputs
        self._serve(node)
        ratio = self._ratios.of(node)
        if ratio is None or ratio.grade < Grade.ROUNDED:
            return ()  # lowering refuses it, if it does come to need it
        self.quotients[node] = (ratio.top, ratio.bottom)
        return self.quotients[node]

    def _approximate_parts(self, node: Node) -> Sequence[Node]:
        """What the node can be computed from when those are only approximate. Nothing, if it takes a table."""
        simplifier = self._simplifier
        if simplifier.is_exact(node):
            return ()
        self._serve(node)
        if isinstance(node, OneHead):
            return [sequence_of(node.value)]
        if isinstance(node, Attend):
            self.approximations[node] = self._attention(node)
            return [self.approximations[node].node]
        if not isinstance(node, Apply) or not all(simplifier.values[arg].kind in Kind.NUMBER for arg in node.args):
            return ()
        if node.op in (Op.MUL, Op.DIV):
            return self._approximate_factors(node)
        return node.args if node.op in _PIECEWISE_LINEAR else ()

    def _approximate_factors(self, node: Apply) -> Sequence[Node]:
        """Neurons can multiply an approximate number only by an exact one. Two fractions become one quotient."""
        simplifier, (left, right) = self._simplifier, node.args
        if simplifier.is_exact(right) or (node.op is Op.MUL and simplifier.is_exact(left)):
            return node.args
        if ratio := self._ratios.of(node):
            self.approximations[node] = Approximation(simplifier.apply(Op.DIV, ratio.top, ratio.bottom), ratio.error)
            return [self.approximations[node].node]
        return [left]

    def _serve(self, node: Node) -> None:
        """New nodes serve the line of this one, or else the line of the node that it was made for."""
        self._simplifier.purpose = self._simplifier.purposes.get(node, self._simplifier.purpose)

    def _attention(self, node: Attend) -> Approximation:
        simplifier, cases = self._simplifier, self._cases.of(node.condition)
        mean = node.reducer is Reducer.MEAN
        if mean and len(cases) == 1 and isinstance(node.value, Key | Const) and self._fits_a_head(cases[0]):
            return Approximation(self._averaged(cases[0], node.value), 0)
        count = simplifier.apply(Op.MAX, self._counting.count(node.condition), 1) if mean else self._graph.const(1)
        ratio = self._ratios.of(node.value) if node.value.pairwise and node.value.kind not in Kind.WHOLE else None
        if ratio and isinstance(ratio.bottom, Const):
            total = simplifier.apply(Op.DIV, self._counting.sum(node.condition, ratio.top), ratio.bottom)
            error = ratio.error and ratio.error * (1 if mean else simplifier.target.length)
        else:
            total, error = self._real_sum(node.condition, node.value), 0
        return Approximation(simplifier.apply(Op.DIV, total, count) if mean else total, error)

    def _fits_a_head(self, case: Condition) -> bool:
        return bool(case.window.mask) and not any(map(self._cases.is_numeric, case.orders))

    def _averaged(self, case: Condition, value: Node) -> Node:
        simplifier, zero = self._simplifier, self._graph.const(0)
        if self._cases.position(case):
            return self._selecting.any_match(self._cases.node(case), value, zero)
        rule = self._cases.rule(Reducer.MEAN, replace(case, queries=()))
        mean = self._fetching.head(rule, sequence_of(value), zero)
        decisive = rule.is_decisive(simplifier.target.start)
        return simplifier.apply(
            Op.IF, simplifier.all_of(case.queries) if decisive else self._selecting.exists_in(case), mean, zero
        )

    def _real_sum(self, condition: Node, value: Node) -> Node:
        simplifier = self._simplifier
        if value.kind in Kind.WHOLE or not value.pairwise:
            return self._counting.sum(condition, value)
        if (ratio := self._ratios.of(value)) and isinstance(ratio.bottom, Const) and ratio.grade >= Grade.ROUNDED:
            return simplifier.apply(Op.DIV, self._counting.sum(condition, ratio.top), ratio.bottom)
        if isinstance(value, Key):
            cases = [part for case in self._cases.of(condition) for part in self._cases.by_digits(case) or [case]]
            return simplifier.sum(
                simplifier.apply(Op.MUL, self._averaged(case, value), self._counting.of_case(case)) for case in cases
            )
        if choices := [choice for choice in simplifier.values[value].values or () if not isinstance(choice, str)]:
            tests = (
                (choice, self._graph.all_of([condition, simplifier.apply(Op.EQ, value, choice)])) for choice in choices
            )
            return simplifier.sum(
                simplifier.apply(Op.MUL, choice, self._counting.count(test)) for choice, test in tests
            )
        if total := self._counting.by_terms(condition, value, self._real_sum):
            return total
        return simplifier.sum(part for _, part in self._fetching.at_each_offset(condition, value))
