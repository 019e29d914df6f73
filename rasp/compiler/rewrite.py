"""Rewrites a program's graph into one whose every node has a construction."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rasp.compiler.algebra import Algebra, sequence_of
from rasp.compiler.cases import Cases
from rasp.compiler.counts import Counts
from rasp.compiler.decisions import Decisions
from rasp.compiler.fetching import Fetching
from rasp.compiler.picks import Picks
from rasp.compiler.pieces import distributed
from rasp.compiler.ratios import Grade, Ratios
from rasp.compiler.target import Site
from rasp.compiler.value_types import ValueTypes
from rasp.errors import RaspError
from rasp.graph.conditions import MASKS, Condition, reach
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Node, Op, Reducer, walk
from rasp.graph.values import Values


class Rewriter:
    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra
        self._graph = algebra.graph
        self._cases = Cases(algebra)
        self._fetching = Fetching(algebra, self._cases)
        self._counts = Counts(algebra, self._cases, self._fetching)
        self._picks = Picks(algebra, self._cases, self._fetching, self._counts)
        self.ratios = Ratios(algebra, self._fetching, self._counts)
        self._decisions = Decisions(algebra, self.ratios)
        self._done: dict[Node, Node] = {}

    def rewrite(self, roots: Sequence[Node], sites: Mapping[Node, Site], written: Values) -> dict[Node, Node]:
        """What each node under `roots` becomes. `written` is the analysis of the program as it was written."""
        done = self._done
        self.types = ValueTypes(self.algebra, written, done, roots, self._fetched)
        for node in walk(roots):
            self.algebra.site = sites[node]
            done[node] = self._node(node, [done[part] for part in node.inputs], written)
            self.algebra.attribute(done[node], sites[node])
        return done

    def _node(self, node: Node, inputs: list[Node], written: Values) -> Node:
        algebra = self.algebra
        if isinstance(node, Key):
            return self._graph.key(inputs[0])
        if isinstance(node, Attend):
            value = self.types.summand(node) if node.reducer in (Reducer.SUM, Reducer.MEAN) else inputs[1]
            return algebra.folded(self._attention(node.reducer, self._condition(node), value, inputs[2]))
        if not isinstance(node, Apply):
            return node
        if node.op is Op.IF:
            for branch, other in ((1, 2), (2, 1)):
                if written[node.args[branch]].values == ():  # it is always a fault
                    return inputs[other]
        return (
            self.types.operator(node)
            or self._decisions.rewritten(node.op, inputs, node.table)
            or algebra.apply(node.op, *inputs, table=node.table)
        )

    def _condition(self, node: Attend) -> Node:
        condition = self._done[node.condition]
        if reach(self._graph, node.condition).last <= 0 < reach(self._graph, condition).last:
            # Rewriting has hidden why it stays in the past.
            return self._graph.all_of([condition, *self._cases.window(MASKS["j<=i"])])
        return condition

    def _fetched(self, node: Attend, value: Node, default: Node) -> Node:
        """Another value from the position that the attention takes. Of equal extremes, that is the last."""
        condition = self._condition(node)
        if node.reducer in (Reducer.MAX, Reducer.MIN):
            extreme = self.algebra.apply(Op.EQ, self._done[node.value], self._done[node])
            condition = self._graph.all_of([condition, extreme])
        reducer = Reducer.LEFTMOST if node.reducer is Reducer.LEFTMOST else Reducer.RIGHTMOST
        return self._picks.outermost(reducer, condition, value, default)

    def _attention(self, reducer: Reducer, condition: Node, value: Node, default: Node) -> Node:
        picks = self._picks
        match reducer:
            case Reducer.EXISTS:
                return picks.exists(condition)
            case Reducer.COUNT:
                return self._counts.count(condition)
            case Reducer.LEFTMOST | Reducer.RIGHTMOST:
                return picks.outermost(reducer, condition, value, default)
            case Reducer.MAX | Reducer.MIN:
                return picks.extreme(reducer, condition, value, default)
        if value.kind is Kind.NONE:  # any match is a fault
            return default
        cases = self._cases.of(condition)
        unique = len(cases) <= 1 and all(map(self._cases.is_unique, cases))
        if unique or (reducer is Reducer.MEAN and self._is_own_mean(value)):
            return picks.any_match(condition, value, default)
        if self.algebra.values[value].kind not in Kind.NUMBER:
            raise RaspError(
                f"cannot compile the {reducer} of values that may be strings or numbers",
                self.algebra.site.origin,
                hint="take one of them with `leftmost`, or give earlier aggregates a default of the same type",
            )
        if reducer is Reducer.SUM and value.kind in Kind.WHOLE:
            total = self._counts.sum(condition, value)
        else:
            total = self._graph.attend(reducer, condition, value)
        if default is self._graph.const(0):
            return total
        return self.algebra.apply(Op.IF, picks.exists(condition), total, default)

    def _is_own_mean(self, value: Node) -> bool:
        """Several strings have no mean, so either one position matches or all hold the same integer."""
        facts = self.algebra.values[value]
        if Kind.INT in facts.kind and max(map(abs, self.algebra.bounds(value))) > 2**53:
            return False  # a mean of several is a float, which rounds it
        if facts.kind is Kind.STR or (not value.pairwise and facts.kind in Kind.WHOLE):
            return True
        numbers = {number for number in facts.values or () if not isinstance(number, str)}
        return len(numbers) == 1 and facts.kind & Kind.NUMBER in Kind.WHOLE

    def approximation(self, node: Attend) -> tuple[Node, float]:
        """A sum or mean of reals, up to rounding, and the program's own error that it leaves out."""
        algebra, cases = self.algebra, self._cases.of(node.condition)
        mean = node.reducer is Reducer.MEAN
        if mean and len(cases) == 1 and isinstance(node.value, Key | Const) and self._fits_a_head(cases[0]):
            return self._averaged(cases[0], node.value), 0
        count = algebra.apply(Op.MAX, self._counts.count(node.condition), 1) if mean else self._graph.const(1)
        ratio = self.ratios.of(node.value) if node.value.pairwise and node.value.kind not in Kind.WHOLE else None
        if ratio and isinstance(ratio.bottom, Const):
            total = algebra.apply(Op.DIV, self._counts.sum(node.condition, ratio.top), ratio.bottom)
            error = ratio.error and ratio.error * (1 if mean else algebra.target.length)
        else:
            total, error = self._real_sum(node.condition, node.value), 0
        return algebra.apply(Op.DIV, total, count) if mean else total, error

    def _fits_a_head(self, case: Condition) -> bool:
        return bool(case.window.mask) and not any(map(self._cases.is_numeric, case.orders))

    def _averaged(self, case: Condition, value: Node) -> Node:
        algebra, zero = self.algebra, self._graph.const(0)
        if self._cases.position(case):
            return self._picks.any_match(self._cases.node(case), value, zero)
        selection = self._cases.selection(Reducer.MEAN, replace(case, queries=()))
        mean = self._fetching.head(selection, sequence_of(value), zero)
        decisive = self._fetching.is_decisive(selection)
        return algebra.apply(
            Op.IF, algebra.all_of(case.queries) if decisive else self._picks.exists_in(case), mean, zero
        )

    def _real_sum(self, condition: Node, value: Node) -> Node:
        algebra = self.algebra
        if value.kind in Kind.WHOLE or not value.pairwise:
            return self._counts.sum(condition, value)
        if (ratio := self.ratios.of(value)) and isinstance(ratio.bottom, Const) and ratio.grade >= Grade.ROUNDED:
            return algebra.apply(Op.DIV, self._counts.sum(condition, ratio.top), ratio.bottom)
        if isinstance(value, Key):
            cases = [part for case in self._cases.of(condition) for part in self._cases.by_digits(case) or [case]]
            return algebra.sum(
                algebra.apply(Op.MUL, self._averaged(case, value), self._counts.of_case(case)) for case in cases
            )
        if choices := [choice for choice in algebra.values[value].values or () if not isinstance(choice, str)]:
            tests = (
                (choice, self._graph.all_of([condition, algebra.apply(Op.EQ, value, choice)])) for choice in choices
            )
            return algebra.sum(algebra.apply(Op.MUL, choice, self._counts.count(test)) for choice, test in tests)
        if total := distributed(algebra, condition, value, self._real_sum):
            return total
        return algebra.sum(part for _, part in self._fetching.at_each_offset(condition, value))
