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
from rasp.compiler.ratios import Ratios
from rasp.compiler.target import Site
from rasp.errors import RaspError
from rasp.graph.conditions import MASKS, Condition, reach
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Node, Op, Reducer, walk
from rasp.graph.values import Values

_CONVERSIONS = {Kind.BOOL: Op.TRUTH, Kind.INT: Op.INT, Kind.FLOAT: Op.FLOAT}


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

    def rewrite(self, roots: Sequence[Node], sites: Mapping[Node, Site], written: Values) -> dict[Node, Node]:
        """What each node under `roots` becomes. `written` is the analysis of the program as it was written."""
        done: dict[Node, Node] = {}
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
            if reach(self._graph, node.condition).last <= 0 < reach(self._graph, inputs[0]).last:
                # Rewriting has hidden why it stays in the past.
                inputs[0] = self._graph.all_of([inputs[0], *self._cases.window(MASKS["j<=i"])])
            return algebra.folded(self._attention(node.reducer, *inputs))
        if not isinstance(node, Apply):
            return node
        if node.op is Op.IF:
            for branch, other in ((1, 2), (2, 1)):
                if written[node.args[branch]].values == ():  # it is always a fault
                    return inputs[other]
        if node.op is Op.POW:
            inputs[0] = self._typed(inputs[0], written[node.args[0]].kind) or inputs[0]
        if node.op is Op.MOD and Kind.STR in written[node.args[0]].kind:
            typed = self._typed(inputs[1], written[node.args[1]].kind)
            if typed is None:
                raise RaspError(
                    "cannot compile the formatting of a value that may be of several types",
                    algebra.site.origin,
                    hint="`round` it, so that it is always an integer",
                )
            return self._graph.apply(Op.MOD, inputs[0], typed)
        return self._decisions.rewritten(node.op, inputs, node.table) or algebra.apply(
            node.op, *inputs, table=node.table
        )

    def _typed(self, node: Node, kind: Kind) -> Node | None:
        """Rewriting keeps values and not types, and a few operators can tell 1 from 1.0 and True."""
        if kind in _CONVERSIONS:
            return self._graph.apply(_CONVERSIONS[kind], node)
        return node if kind in Kind.STR else None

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
        if any(isinstance(number, int) and abs(number) > 2**53 for number in facts.values or ()):
            return False  # a mean of several is a float, which rounds it
        if facts.kind is Kind.STR or (not value.pairwise and facts.kind in Kind.WHOLE):
            return True
        numbers = {number for number in facts.values or () if not isinstance(number, str)}
        return len(numbers) == 1 and facts.kind & Kind.NUMBER in Kind.WHOLE

    def approximation(self, node: Attend) -> Node:
        """A sum or mean of reals, up to rounding. Only an output may be computed from it."""
        cases = self._cases.of(node.condition)
        if node.reducer is Reducer.SUM:
            return self._real_sum(node.condition, node.value)
        if len(cases) == 1 and isinstance(node.value, Key | Const) and self._fits_a_head(cases[0]):
            return self._averaged(cases[0], node.value)
        count = self.algebra.apply(Op.MAX, self._counts.count(node.condition), 1)
        return self.algebra.apply(Op.DIV, self._real_sum(node.condition, node.value), count)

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
        if (ratio := self.ratios.of(value)) and isinstance(ratio.bottom, Const):
            return algebra.apply(Op.DIV, self._counts.sum(condition, ratio.top), ratio.bottom)
        if isinstance(value, Key):
            cases = [part for case in self._cases.of(condition) for part in self._cases.by_digits(case) or [case]]
            return algebra.sum(
                algebra.apply(Op.MUL, self._averaged(case, value), self._counts.of_case(case)) for case in cases
            )
        if choices := algebra.values[value].values:
            tests = (
                (choice, self._graph.all_of([condition, algebra.apply(Op.EQ, value, choice)])) for choice in choices
            )
            return algebra.sum(algebra.apply(Op.MUL, choice, self._counts.count(test)) for choice, test in tests)
        if total := distributed(algebra, condition, value, self._real_sum):
            return total
        return algebra.sum(part for _, part in self._fetching.at_each_offset(condition, value))
