"""Says how to compute the sums and means that give reals, once it is known what reads them.

Rewriting leaves such an attention as it is, since a reader like `mean > 0` may do without it. Those that the outputs
still need get one of two things. A reader that must be exact gets the quotient of two integers, if the program's float
is the nearest to it. A real output gets an approximation: `sum [j <= i] x(j)` is one averaging head times a count.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from rasp.compiler.ir.forms import Approximation
from rasp.compiler.ir.heads import OneHead, sequence_of
from rasp.compiler.ir.simplify import Simplifier
from rasp.compiler.rewrite.conditions import Cases
from rasp.compiler.rewrite.count import Counting
from rasp.compiler.rewrite.divisors import nearest_to_zero
from rasp.compiler.rewrite.fetch import Fetching
from rasp.compiler.rewrite.ratios import Grade, Ratios
from rasp.compiler.rewrite.select import Selecting
from rasp.compiler.target import MAX_TABLE_CELLS
from rasp.graph.conditions import Condition
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Node, Op, Reducer, walk
from rasp.graph.separation import HIGHEST_POWER

_PIECEWISE_LINEAR = (Op.ADD, Op.SUB, Op.NEG, Op.MIN, Op.MAX, Op.FLOAT, Op.IF)
_SMALL_TABLE = 1 << 10
_ROUNDOFF = 2.0**-52  # one rounding by the program, and one in the regrouped sum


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
        self.between_reals: dict[Node, float] = {}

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
        if node.op is Op.POW:
            return self._multiplied_out(node)
        return node.args if node.op in _PIECEWISE_LINEAR else ()

    def _multiplied_out(self, node: Apply) -> Sequence[Node]:
        """`m ^ 3` is `m * m * m`, where m cannot be had exactly. Nothing for any other power, which takes a table."""
        base, exponent = node.args
        if not (isinstance(exponent, Const) and exponent.value in range(2, HIGHEST_POWER + 1)):
            return ()
        if self._has_table(base, math.inf):
            return ()
        same = base
        for _ in range(1, int(exponent.value)):
            same = self._graph.apply(Op.MUL, same, base)
        self.approximations[node] = Approximation(same, 0)  # the power rounds once, and each product is counted
        return [same]

    def _approximate_factors(self, node: Apply) -> Sequence[Node]:
        """Gates multiply an approximate number by an exact one, in one layer. Two fractions become one quotient.

        Where the exact one would be a large table, or cannot be had, both stay approximate, at the price of depth.
        """
        simplifier, (left, right) = self._simplifier, node.args
        if simplifier.is_exact(right) or (node.op is Op.MUL and simplifier.is_exact(left)):
            return node.args
        ratio = self._ratios.of(node)
        tabled = ratio.bottom if ratio else right
        if not self._has_table(tabled, _SMALL_TABLE) and (parts := self._by_numerator(node)):
            return parts
        # float32 has few digits to spare for the deep way, so it takes a table while it can.
        most = _SMALL_TABLE if simplifier.target.floats.name == "float64" else MAX_TABLE_CELLS
        if not self._has_table(tabled, most) and (parts := self._both_approximate(node)):
            return parts
        if ratio:
            self.approximations[node] = Approximation(simplifier.apply(Op.DIV, ratio.top, ratio.bottom), ratio.error)
            return [self.approximations[node].node]
        return [left]

    def _has_table(self, root: Node, most: float) -> bool:
        """Whether it follows exactly from integers and listed values, and those have few combinations.

        Their number is judged only at a stated length, since no such table is built without one.
        """
        simplifier, cells = self._simplifier, 1.0

        def inputs(node: Node) -> Sequence[Node]:
            if simplifier.is_exact(node):
                return ()
            if not isinstance(node, Attend) or node.reducer not in (Reducer.SUM, Reducer.MEAN):
                return (node.value,) if isinstance(node, OneHead) else node.inputs
            ratio = self._ratios.of(node)
            return (ratio.top, ratio.bottom) if ratio and ratio.grade >= Grade.ROUNDED else ()

        for node in walk([root], inputs=inputs):
            if simplifier.is_exact(node):
                low, high = simplifier.bounds(node)
                cells *= len(simplifier.values[node].values or ()) or float(high - low + 1)
            elif isinstance(node, Attend) and not inputs(node):
                return False
        return not simplifier.target.length_stated or cells <= most

    def _by_numerator(self, node: Apply) -> Sequence[Node]:
        """`m * (length / 7)` is `m * length / 7`, in which the factor is an integer."""
        for factor, other in (node.args, node.args[::-1]) if node.op is Op.MUL else ():
            ratio, largest = self._ratios.of(factor), max(map(abs, self._simplifier.bounds(other)))
            if ratio and isinstance(ratio.bottom, Const) and largest < math.inf:
                same = self._graph.apply(Op.DIV, self._graph.apply(Op.MUL, other, ratio.top), ratio.bottom)
                self.approximations[node] = Approximation(same, ratio.error * largest)
                return [same]
        return ()

    def _both_approximate(self, node: Apply) -> Sequence[Node]:
        """Nothing for a quotient whose divisor may come as near to 0 as it likes."""
        simplifier, (left, right) = self._simplifier, node.args
        if node.op is Op.MUL:
            self.between_reals[node] = 0
            return node.args
        if not (nearest := nearest_to_zero(simplifier, right)):
            return ()
        one, scaled = self._graph.const(1), self._scaled(right)
        if left is one and not scaled:
            self.between_reals[node] = nearest
            return [right]
        # The narrower a divisor's range, the more digits its reciprocal keeps. So x / (n * m) is (x / m) / n.
        if scaled:
            same = self._graph.apply(Op.DIV, self._graph.apply(Op.DIV, left, scaled[1]), scaled[0])
        else:
            same = self._graph.apply(Op.MUL, left, self._graph.apply(Op.DIV, one, right))
        self.approximations[node] = Approximation(same, 0)  # it has as many roundings, and each is counted
        return [same]

    def _scaled(self, node: Node) -> tuple[Node, Node] | None:
        """The node as an exact factor and another, if it is such a product. A sum is a count times a mean."""
        simplifier = self._simplifier
        if isinstance(node, Attend) and node.reducer is Reducer.SUM:
            mean = self._graph.attend(Reducer.MEAN, node.condition, node.value)
            return simplifier.apply(Op.MAX, self._counting.count(node.condition), 1), mean
        if isinstance(node, Apply) and node.op is Op.MUL:
            for factor, other in (node.args, node.args[::-1]):
                if simplifier.is_exact(factor) and not simplifier.is_exact(other):
                    return factor, other
        return None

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
            total, error = self._real_sum(node.condition, node.value), self._regrouping_error(node, cases)
        return Approximation(simplifier.apply(Op.DIV, total, count) if mean else total, error)

    def _regrouping_error(self, node: Attend, cases: Sequence[Condition]) -> float:
        """How far the program's sum may be from one that is multiplied out and added up in another order.

        Lowering counts the roundings of approximate terms. It cannot see those of terms that are integers or tables, in
        which 1e16 + 1.5 - 1e16 comes out as exactly 2.
        """
        simplifier, sizes = self._simplifier, dict[Node, float]()
        if node.value.kind in Kind.WHOLE:
            return 0

        def size(part: Node) -> float:
            largest = max(map(abs, simplifier.bounds(part)))
            return largest if largest < math.inf or simplifier.is_exact(part) else 0  # lowering has a bound for it

        def operands(part: Node) -> Sequence[Node]:
            opened = isinstance(part, Apply) and part.pairwise and not simplifier.listed(part)
            return part.inputs if opened else ()

        for part in walk([node.value], inputs=operands):  # its size if nothing in it were to cancel
            match part if operands(part) else None:
                case Apply(op=Op.ADD | Op.SUB, args=(left, right)):
                    sizes[part] = sizes[left] + sizes[right]
                case Apply(op=Op.MUL, args=(left, right)):
                    sizes[part] = sizes[left] * sizes[right]
                case Apply(op=Op.DIV, args=(left, right)):
                    sizes[part] = sizes[left] * size(self._graph.apply(Op.DIV, self._graph.const(1), right))
                case Apply(op=Op.POW, args=(base, Const(value=int(exponent)))) if 0 < exponent <= HIGHEST_POWER:
                    sizes[part] = sizes[base] ** exponent
                case Apply(op=op, args=args) if op in _PIECEWISE_LINEAR:
                    sizes[part] = max(sizes[arg] for arg in args[-2:])
                case _:
                    sizes[part] = size(part)
        choices = () if isinstance(node.value, Key) else simplifier.values[node.value].values or ()
        error = _ROUNDOFF * (len(sizes) + len(choices) + len(cases)) * sizes[node.value]
        return error and error * (1 if node.reducer is Reducer.MEAN else sum(map(self._most_matches, cases)))

    def _most_matches(self, case: Condition) -> float:
        width = case.window.last - case.window.first + 1
        return 1 if self._cases.is_unique(case) else min(width, self._simplifier.target.length)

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
