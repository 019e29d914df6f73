"""Rewrites that keep a program's verdicts and faults, and bring it within reach of a system of counters."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from rasp.graph.built import Built
from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Node, Op, Reducer, walk
from rasp.graph.operators import COMPARISONS
from rasp.graph.values import Values
from rasp.words import Atom

_LARGEST_DENOMINATOR = 10_000  # of a constant
_LARGEST_PRODUCT = 1 << 51
_TOTAL = {Op.EQ, Op.NE, Op.AND, Op.OR, Op.NOT, Op.IF, Op.TRUTH, Op.INDICATOR, Op.IN}
_TOTAL_ON_NUMBERS = {Op.ADD, Op.SUB, Op.MUL, Op.NEG, Op.LT, Op.LE, Op.GT, Op.GE, Op.MIN, Op.MAX}


def without_quotients(built: Built, alphabet: Sequence[Atom], longest: int) -> Built:
    """The program with its comparisons of means and quotients multiplied out: `mean > 0.5` is `2 * sum > count`.

    The floats are the nearest to a / b and c / d. Where those differ, they do so by at least 1 / (b d), which is more
    than rounding can hide while a d and c b stay below 2^51. That is checked for words up to the `longest`.
    """
    graph, output, values = built.graph.copy(), built.select(None), Values(alphabet)

    def size(node: Node) -> float:
        low, high = values[node].range.up_to(longest)
        return float(min(max(-low, high), _LARGEST_PRODUCT))

    def multiplied_out(op: Op, left: Node, right: Node) -> Node | None:
        if isinstance(left, Apply) and left.op is Op.SUB and isinstance(right, Const) and right.value == 0:
            left, right = left.args  # the difference of two floats has the sign of their order
        first, second = (_quotient(side, graph, values, longest) for side in (left, right))
        if not first or not second:
            return None
        (a, b), (c, d) = first, second
        if max(size(a) * size(d), size(c) * size(b)) >= _LARGEST_PRODUCT:
            return None
        return graph.apply(op, graph.apply(Op.MUL, a, d), graph.apply(Op.MUL, c, b))

    done: dict[Node, Node] = {}
    for node in walk([output.node]):
        parts = [done[part] for part in node.inputs]
        on_floats = any(Kind.FLOAT in part.kind for part in parts)
        new = None
        if isinstance(node, Apply) and node.op in COMPARISONS and on_floats and not node.pairwise:
            new = multiplied_out(node.op, *parts)
        done[node] = new or _rebuilt(node, parts, graph)
    return replace(built, graph=graph, output=replace(output, node=done[output.node]), next=None)


def _quotient(node: Node, graph: Graph, values: Values, longest: int) -> tuple[Node, Node] | None:
    """An integer, and one that is at least 1, whose quotient rounds to the node's value."""

    def is_whole(*parts: Node) -> bool:
        return all(values[part].kind in Kind.WHOLE for part in parts)

    if is_whole(node):
        return node, graph.const(1)
    match node:
        case Const(value=float(value)) if math.isfinite(value):
            ratio = Fraction(value).limit_denominator(_LARGEST_DENOMINATOR)
            return (graph.const(ratio.numerator), graph.const(ratio.denominator)) if float(ratio) == value else None
        case Attend(reducer=Reducer.MEAN) if is_whole(node.value, node.default):
            count = graph.apply(Op.MAX, graph.attend(Reducer.COUNT, node.condition), graph.const(1))
            return graph.attend(Reducer.SUM, node.condition, node.value, node.default, node.origin), count
        case Apply(op=Op.DIV, args=(top, bottom)) if is_whole(top, bottom):
            return (top, bottom) if values[bottom].range.up_to(longest)[0] >= 1 else None
    return None


def _rebuilt(node: Node, parts: Sequence[Node], graph: Graph) -> Node:
    """The node, on other inputs."""
    if tuple(parts) == node.inputs:
        return node
    if isinstance(node, Attend):
        return graph.attend(node.reducer, parts[0], parts[1], parts[2], node.origin)
    if isinstance(node, Apply):
        return graph.apply(node.op, *parts, table=node.table, strict=node.strict, origin=node.origin)
    return graph.key(parts[0])


def read_at_the_end(built: Built, alphabet: Sequence[Atom]) -> Built | None:
    """The program with the mask `j <= i` on each attention that its verdict reads only at the last position.

    There the mask hides nothing, so `count [True]` becomes a counter. A fault at an earlier position would be lost,
    so a program that may have one gives None.
    """
    graph, output = built.graph.copy(), built.select(None)
    values = Values(alphabet)
    if any(_may_fault(node, values) for node in walk([output.node])):
        return None

    def at_i(node: Node) -> Iterable[Node]:
        return () if isinstance(node, Key) else node.inputs

    mask = graph.apply(Op.LE, graph.key(graph.position), graph.position)
    masked: dict[Node, Node] = {}
    for node in walk([output.node], inputs=at_i):
        parts = [masked[part] for part in at_i(node)]
        if isinstance(node, Attend):
            parts[0] = graph.all_of([mask, parts[0]])
        masked[node] = node if isinstance(node, Key) else _rebuilt(node, parts, graph)
    return replace(built, graph=graph, output=replace(output, node=masked[output.node]), next=None)


def _may_fault(node: Node, values: Values) -> bool:
    """Given inputs that have no fault. It errs on the side of True."""
    facts = values[node]
    if Kind.STR in facts.kind and facts.kind & Kind.NUMBER:
        return True
    if facts.by_token is not None:
        return None in facts.by_token
    on_numbers = all(Kind.STR not in values[part].kind for part in node.inputs)
    if isinstance(node, Attend):
        return not on_numbers and node.reducer not in (Reducer.LEFTMOST, Reducer.RIGHTMOST)
    if not isinstance(node, Apply) or node.op in _TOTAL:
        return False
    divides = node.op in (Op.MOD, Op.FLOORDIV) and isinstance(node.args[1], Const) and node.args[1].value != 0
    return not (on_numbers and (divides or node.op in _TOTAL_ON_NUMBERS))
