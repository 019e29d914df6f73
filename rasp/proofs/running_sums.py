"""Regroups integer arithmetic on counts, so that a prover keeps one number where the program has several.

`count [j <= i] Q_a(j) - count [j <= i] Q_b(j)` is one sum over j < i, of 1 for a and -1 for b, plus that step at i.
The two counts grow without end on `ababab...`, and the one sum does not. The position is the sum of 1 over j < i, and
a comparison is a difference beside 0, so `2 * count [j <= i] Q_a(j) > i + 1` keeps that very sum.
"""

from __future__ import annotations

from functools import cache

from rasp.graph.conditions import is_connective
from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Node, Op, Position, Reducer, walk
from rasp.graph.operators import COMPARISONS
from rasp.graph.values import Values
from rasp.proofs.attention_shape import AttentionShape, stays_below_the_limit

# A factor for each term. Unlike `Linear`, it keeps a term that has cancelled out, whose faults still count.
_Factors = dict[Node, int]


class RunningSums:
    def __init__(self, graph: Graph, values: Values) -> None:
        """New nodes go into `graph`."""
        self._graph = graph
        self._values = values
        self._made: set[Node] = set()
        self._steps = cache(self._find_steps)
        self.regrouped = cache(self._regroup)

    def _regroup(self, node: Node) -> Node | None:
        """A sequence with the same values and faults, and one sum in each direction at most. None if there is none."""
        if node in self._made:
            return None
        compares = isinstance(node, Apply) and node.op in COMPARISONS and all(map(self._is_whole, node.args))
        factors = self._factors(_weighted(node.inputs, (1, -1)) if compares else {node: 1})
        if not any(map(self._steps, factors)):
            return None
        new = self._gathered(factors)
        if compares and isinstance(node, Apply):
            new = self._apply(node.op, new, self._graph.const(0))
        # `sum [j < i] 3` is its own running sum, and would come to read itself.
        return None if node in self._made else new

    def _gathered(self, factors: _Factors) -> Node:
        graph = self._graph
        before: list[tuple[Node, int]] = []
        here: list[tuple[Node, int]] = []
        after: list[tuple[Node, int]] = []
        for term, factor in factors.items():
            for terms, step in zip((before, here, after), self._steps(term) or (graph.false, term, graph.false)):
                terms.append((step, factor))
        for op, terms in ((Op.LT, before), (Op.GT, after)):
            if (step := self._total(terms, final=False)) is not graph.const(0):
                mask = graph.apply(op, graph.key(graph.position), graph.position)
                running = graph.attend(Reducer.SUM, mask, graph.key(step))
                self._made.add(running)
                here.append((running, 1))
        return self._total(here, final=True)

    def _total(self, terms: list[tuple[Node, int]], final: bool) -> Node:
        """The step of a sum is not final: it may hold counts of its own, which are regrouped in their turn."""
        graph = self._graph
        apply = self._apply if final else graph.apply
        total = graph.const(sum(factor * int(term.value) for term, factor in terms if isinstance(term, Const)))
        for term, factor in terms:
            if not isinstance(term, Const):
                total = apply(Op.ADD, total, term if factor == 1 else apply(Op.MUL, graph.const(factor), term))
        return total

    def _apply(self, op: Op, *args: Node) -> Node:
        self._made.add(node := self._graph.apply(op, *args))
        return node

    def _is_whole(self, node: Node) -> bool:
        if node.kind in Kind.WHOLE or not node.kind & Kind.WHOLE:
            return node.kind in Kind.WHOLE
        return self._values[node].kind in Kind.WHOLE

    def _factors(self, roots: _Factors) -> _Factors:
        factors, terms = dict(roots), {}
        for node in reversed(list(walk(roots, inputs=self._operands))):
            operands = self._operands(node)
            for operand, weight in operands.items():
                factors[operand] = factors.get(operand, 0) + factors[node] * weight
            if not operands:
                terms[node] = factors[node]
        return dict(reversed(terms.items()))

    def _operands(self, node: Node) -> _Factors:
        if not isinstance(node, Apply) or node.op not in (Op.ADD, Op.SUB, Op.NEG, Op.MUL):
            return {}
        if not all(map(self._is_whole, node.args)) or not stays_below_the_limit(self._values, node, *node.args):
            return {}
        if node.op is not Op.MUL:
            return _weighted(node.args, {Op.ADD: (1, 1), Op.SUB: (1, -1), Op.NEG: (-1,)}[node.op])
        for scale, scaled in (node.args, node.args[::-1]):
            if isinstance(scale, Const):
                return {scaled: int(scale.value)}
        return {}

    def _find_steps(self, node: Node) -> tuple[Node, ...] | None:
        """What a position adds to a count or a sum if it is before i, at i, and after i."""
        graph = self._graph
        if isinstance(node, Position):
            return graph.true, graph.false, graph.false
        if not isinstance(node, Attend) or node.reducer not in (Reducer.COUNT, Reducer.SUM):
            return None
        shape = AttentionShape(graph, node)
        plain = all(
            isinstance(part, Key | Const) or part in shape.offset_tests or is_connective(part) for part in shape.parts
        )
        if not (plain and isinstance(node.value, Key | Const) and self._is_whole(node.value)):
            return None
        if not stays_below_the_limit(self._values, node):
            return None
        if shape.places != range(-1, 2) or node.default is not graph.const(0):
            return None
        steps = []
        for place in shape.places:
            known = {test: graph.const(shape.holds(test, place)) for test in shape.offset_tests}
            step = graph.substitute(node.condition, known.get)
            if node.reducer is Reducer.SUM:
                step = graph.apply(Op.IF, step, node.value, graph.false)
            steps.append(step.sequence if isinstance(step, Key) else step)
        return tuple(steps)


def _weighted(nodes: tuple[Node, ...], weights: tuple[int, ...]) -> _Factors:
    factors: _Factors = {}
    for node, weight in zip(nodes, weights):
        factors[node] = factors.get(node, 0) + weight
    return factors
