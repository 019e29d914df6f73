"""Upper bounds of the form `start + slope * i` on integer sequences.

They show that an attention with no mask is causal all the same. `j == i // 2` never looks ahead, since `i // 2` stays
under the line `i / 2`. Nor does `j == i - c(i)` for a count c, since `-c(i)` stays under 0.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import NamedTuple

from rasp.graph.graph import Graph
from rasp.graph.linear import linear
from rasp.graph.nodes import PICKING, Apply, Attend, Const, Key, Kind, Node, Op, Reducer

_MAX_STEPS = 64  # so that a question costs the same in a program of any size


class Line(NamedTuple):
    """`start + slope * i`."""

    start: Fraction
    slope: Fraction


def _line(start: int, slope: int = 0) -> Line:
    return Line(Fraction(start), Fraction(slope))


def _above_all(candidates: Iterable[Line | None]) -> Line | None:
    lines = []
    for line in candidates:
        if line is None:
            return None
        lines.append(line)
    return Line(max(line.start for line in lines), max(line.slope for line in lines))


class Ceilings:
    def __init__(self, graph: Graph, last_offset: Callable[[Node], float]) -> None:
        """`last_offset` bounds j - i under an attention's condition."""
        self._graph = graph
        self._last_offset = last_offset
        self._steps = 0

    def of(self, node: Node, sign: int = 1) -> Line | None:
        """A line that `sign * node` never passes, where one is easy to see."""
        self._steps += 1
        if node.kind not in Kind.WHOLE or self._steps > _MAX_STEPS:
            return None
        form = linear(self._graph, node)
        total = _line(sign * form.constant)
        for term, factor in form.terms.items():
            if (line := self._of_term(term, 1 if sign * factor > 0 else -1)) is None:
                return None
            total = Line(total.start + abs(factor) * line.start, total.slope + abs(factor) * line.slope)
        return total

    def _of_term(self, node: Node, sign: int) -> Line | None:
        if node is self._graph.position:
            return _line(0, sign)
        if node.kind is Kind.BOOL:
            return _line(max(sign, 0))
        match node:
            case Attend():
                return self._of_attention(node, sign)
            case Apply(op=Op.IF):
                return _above_all(self.of(branch, sign) for branch in node.args[1:])
            case Apply(op=Op.MIN | Op.MAX):
                lines = [self.of(arg, sign) for arg in node.args]
                either_will_do = (node.op is Op.MIN) == (sign > 0)
                return min(filter(None, lines), default=None) if either_will_do else _above_all(lines)
            case Apply(op=Op.MOD, args=(dividend, Const(value=int(divisor)))) if divisor > 0:
                return _line(0) if sign < 0 else _line(0, 1) if dividend is self._graph.position else _line(divisor - 1)
            case Apply(op=Op.FLOORDIV, args=(dividend, Const(value=int(divisor)))) if divisor > 0:
                line = self.of(dividend, sign)
                rounding = divisor - 1 if sign < 0 else 0
                return line and Line((line.start + rounding) / divisor, line.slope / divisor)
        return None

    def _of_attention(self, node: Attend, sign: int) -> Line | None:
        if node.reducer is Reducer.COUNT and sign < 0:
            return _line(0)
        last = self._last_offset(node.condition)
        if last > 0:
            return None
        offset = int(max(last, -1))
        if node.reducer is Reducer.COUNT:
            return _line(offset + 1, 1)
        if node.reducer not in PICKING or not isinstance(node.value, Key):
            return None
        if (at_j := self.of(node.value.sequence, sign)) is None:
            return None
        slope = max(at_j.slope, Fraction(0))
        return _above_all([Line(at_j.start + slope * offset, slope), self.of(node.default, sign)])
