"""Counting through fractions, as classic programs do it, turned back into integer work with the very same values.

A *share* is a mean of small integers, perhaps times a positive factor: `(indices + 1) * aggregate(so_far, x)`. Its
float is not the sum s of those integers, since 22 * (15 / 22) is not 15. But it is off by two roundings at most, a part
in 2^51, and s is under 2^50 on any word that fits in memory. So the float rises strictly with s and is 0 where s is,
and where the factor is the number of keys it rounds to s. What only compares or rounds shares needs no float.
The integers may be written as floats, such as 1.0 and -1.0, since their sums are exact too.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Node, Op, Reducer
from rasp.graph.operators import COMPARISONS, MIRRORED
from rasp.words import Atom

_SMALL = 64  # the greatest size of an integer that is averaged, and of both parts of a fraction that a mean meets
_MOST_OPERATORS = 4  # inside one another, in such an integer


class _Share(NamedTuple):
    condition: Node
    value: Node
    factor: Node | None


def without_fractions(graph: Graph, node: Apply) -> Node | None:
    if node.op is Op.ROUND:
        share = _share(graph, node.args[0])
        counts = share is not None and share.factor in _numbers_of_keys(graph, share.condition)
        return _total(graph, node, share.condition, share.value) if share and counts else None
    if node.op not in COMPARISONS and node.op not in (Op.ADD, Op.SUB):
        return None
    # Two counts may become one sum, so their reader has to see that they are counts.
    args = tuple(
        (isinstance(arg, Apply) and arg.op is Op.ROUND and without_fractions(graph, arg)) or arg for arg in node.args
    )
    if args != node.args:
        return graph.apply(node.op, *args, origin=node.origin)
    if node.op not in COMPARISONS:
        return None
    op, (left, right) = (MIRRORED[node.op], args[::-1]) if isinstance(args[0], Const) else (node.op, args)
    excess = _sign(graph, left) if _is_zero(right) else _excess(graph, node, left, right)
    return excess and graph.apply(op, excess, graph.const(0), origin=node.origin)


def mask_order(graph: Graph, condition: Node) -> Op | None:
    """The operator of a condition that is just `j op i`."""
    if isinstance(condition, Apply) and condition.op in COMPARISONS:
        j, i = graph.key(graph.position), graph.position
        return {(j, i): condition.op, (i, j): MIRRORED[condition.op]}.get((condition.args[0], condition.args[1]))
    return None


def _sign(graph: Graph, node: Node, may_fetch: bool = True) -> Node | None:
    """A node that has its sign, and takes no floats to compute."""
    if share := _share(graph, node):
        return _total(graph, node, share.condition, share.value)
    if isinstance(node, Apply) and node.op is Op.SUB:
        return _excess(graph, node, *node.args)
    if may_fetch and isinstance(node, Attend) and node.reducer in (Reducer.LEFTMOST, Reducer.RIGHTMOST):
        # As in `balance[-1] == 0`.
        fetches_number = isinstance(node.value, Key) and node.kind in Kind.NUMBER
        if fetches_number and (sign := _sign(graph, node.value.inputs[0], may_fetch=False)):
            return graph.attend(node.reducer, node.condition, graph.key(sign), node.default, node.origin)
    return None


def _excess(graph: Graph, blamed: Node, left: Node, right: Node) -> Node | None:
    """An integer with the sign of `left - right`, for a share and a like one, or a mean and a constant."""
    share = _share(graph, left)
    if share is None:
        return None
    if (other := _share(graph, right)) and (other.condition, other.factor) == (share.condition, share.factor):
        return _total(graph, blamed, share.condition, graph.apply(Op.SUB, share.value, other.value))
    if not isinstance(right, Const) or isinstance(right.value, str) or not abs(right.value) <= _SMALL:
        return None
    top, bottom = right.value.as_integer_ratio()
    if share.factor is not None or not _is_never_empty(graph, share.condition) or max(abs(top), bottom) > _SMALL:
        return None
    term = graph.apply(Op.SUB, graph.apply(Op.MUL, share.value, graph.const(bottom)), graph.const(top))
    return _total(graph, blamed, share.condition, term)


def _share(graph: Graph, node: Node) -> _Share | None:
    if isinstance(node, Apply) and node.op is Op.MUL:
        for factor, mean in (node.args, node.args[::-1]):
            share = _share(graph, mean) if isinstance(mean, Attend) else None
            if share and (_is_positive(graph, factor) or factor in _numbers_of_keys(graph, share.condition)):
                return share._replace(factor=factor)
    if not (isinstance(node, Attend) and node.reducer is Reducer.MEAN and isinstance(node.value, Key)):
        return None
    vanishes = _is_zero(node.default) or _is_never_empty(graph, node.condition)
    if not vanishes or _size(node.value.sequence) > _SMALL:
        return None
    return _Share(node.condition, graph.key(_in_integers(graph, node.value.sequence)), None)


def _in_integers(graph: Graph, node: Node) -> Node:
    """For a number whose `_size` is small. `1.0 if p else 0.0` becomes `indicator(p)`, so that its sum is a count."""
    if node.kind in Kind.WHOLE:
        return node
    if not isinstance(node, Apply) or node.op is Op.LOOKUP:
        return graph.apply(Op.INT, node)
    args = [_in_integers(graph, arg) for arg in node.args]
    if node.op is Op.IF and args[1:] == [graph.const(1), graph.const(0)]:
        return graph.apply(Op.INDICATOR, args[0])
    return graph.apply(node.op, *args, origin=node.origin)


def _total(graph: Graph, blamed: Node, condition: Node, value: Node) -> Node:
    """The sum. Under a mask, which has no faults to lose, a sum of zeros and ones is a count."""
    test = value.sequence if isinstance(value, Key) else value
    test = test.args[0] if isinstance(test, Apply) and test.op is Op.INDICATOR else test
    if test.kind is Kind.BOOL and (condition is graph.true or mask_order(graph, condition)):
        return graph.attend(Reducer.COUNT, graph.apply(Op.AND, condition, graph.key(test)), origin=blamed.origin)
    return graph.attend(Reducer.SUM, condition, value, origin=blamed.origin)


def _size(node: Node, depth: int = _MOST_OPERATORS) -> float:
    """A bound on a whole number that is plain from its operators, or else more than _SMALL."""
    if node.kind is Kind.BOOL:
        return 1
    if isinstance(node, Const):
        return _size_of_atom(node.value)
    if depth and isinstance(node, Apply) and node.kind in Kind.NUMBER:
        if node.op is Op.INDICATOR:
            return 1
        if node.op is Op.LOOKUP and node.table:
            return max(map(_size_of_atom, node.table.entries.values()), default=0)
        if node.op is Op.IF:
            return max(_size(branch, depth - 1) for branch in node.args[1:])
        if node.op in (Op.ADD, Op.SUB, Op.NEG):
            return sum(_size(arg, depth - 1) for arg in node.args)
        if node.op is Op.MUL:
            return math.prod(max(1, _size(arg, depth - 1)) for arg in node.args)
    return _SMALL + 1


def _size_of_atom(value: Atom) -> float:
    return _SMALL + 1 if isinstance(value, str) or value % 1 else abs(value)


def _numbers_of_keys(graph: Graph, condition: Node) -> list[Node]:
    """The ways in which programs write how many keys a row has."""
    order = mask_order(graph, condition)
    by_position = _one_more(graph) if order is Op.LE else [graph.position] if order is Op.LT else []
    return [graph.attend(Reducer.COUNT, condition), *by_position]


def _one_more(graph: Graph) -> list[Node]:
    i, one = graph.position, graph.const(1)
    return [graph.apply(Op.ADD, i, one), graph.apply(Op.ADD, one, i)]


def _is_positive(graph: Graph, node: Node) -> bool:
    if isinstance(node, Const):
        return not isinstance(node.value, str) and 1 / _SMALL <= node.value <= 1 << 32
    return node in _one_more(graph) or node is graph.attend(Reducer.COUNT, graph.true)


def _is_never_empty(graph: Graph, condition: Node) -> bool:
    return condition is graph.true or mask_order(graph, condition) in (Op.LE, Op.GE, Op.EQ)


def _is_zero(node: Node) -> bool:
    return isinstance(node, Const) and node.value == 0
