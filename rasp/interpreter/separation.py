"""An attention whose value reads both i and j, in terms of attentions whose values read only j.

`sum (a(j) - b(i))` is `sum a(j) - b(i) * count`. This holds for whole numbers, where the order of adding is free.
"""

from __future__ import annotations

from functools import partial, reduce
from typing import NamedTuple

from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Node, Op, Reducer, walk

_MOST_TERMS = 16
_SEEN_THROUGH = frozenset({Op.ADD, Op.SUB, Op.NEG, Op.MUL, Op.IF, Op.INDICATOR})


class _Term(NamedTuple):
    """`row(i) * key(j)` at the pairs where `guard` holds, and 0 elsewhere."""

    guard: Node
    row: Node
    key: Node


def separated(graph: Graph, node: Attend) -> Node | None:
    """Has the same values and the same faulty positions as `node`."""
    reducer, value = node.reducer, node.value
    if reducer not in (Reducer.SUM, Reducer.MEAN, Reducer.MAX, Reducer.MIN) or isinstance(value, Key | Const):
        return None
    apply, attend = partial(graph.apply, origin=node.origin), partial(graph.attend, origin=node.origin)
    any_value = attend(Reducer.LEFTMOST, node.condition, value, node.default)
    if reducer in (Reducer.MAX, Reducer.MIN) and not value.pairwise:
        return any_value
    terms = _terms(graph, value)
    if terms is None:
        return None
    one, zero = graph.const(1), graph.const(0)

    def added(parts: list[Node]) -> Node:
        return reduce(partial(apply, Op.ADD), parts, zero)

    def where_found(condition: Node, then: Node, otherwise: Node) -> Node:
        return apply(Op.IF, attend(Reducer.EXISTS, condition), then, otherwise)

    if reducer in (Reducer.MAX, Reducer.MIN):
        at_j = [term for term in terms if term.key is not one]
        if value.kind is not Kind.INT or any(term.guard is not graph.true for term in terms):
            return None
        if not all(isinstance(term.row, Const) for term in at_j):
            return None
        best = attend(reducer, node.condition, added([apply(Op.MUL, term.row, term.key) for term in at_j]))
        return where_found(node.condition, added([best, *(t.row for t in terms if t.key is one)]), node.default)
    sums = []
    for guard, row, key in terms:
        condition = apply(Op.AND, node.condition, guard)
        sums.append(where_found(condition, apply(Op.MUL, row, attend(Reducer.SUM, condition, key)), zero))
    if reducer is Reducer.SUM:
        return where_found(node.condition, added(sums), node.default)
    count = attend(Reducer.COUNT, node.condition)
    return apply(Op.IF, apply(Op.GT, count, one), apply(Op.DIV, added(sums), count), any_value)


def _terms(graph: Graph, value: Node) -> list[_Term] | None:
    done: dict[Node, list[_Term]] = {}
    one, true = graph.const(1), graph.true
    for node in walk([value], inputs=_operands):
        if node.kind not in Kind.WHOLE:
            return None
        if isinstance(node, Key):
            done[node] = [_Term(true, one, node)]
        elif not node.pairwise:
            done[node] = [_Term(true, node, one)]
        elif isinstance(node, Apply) and node.op in _SEEN_THROUGH:
            done[node] = _combined(graph, node, [done[operand] for operand in _operands(node)])
        elif node.kind is Kind.BOOL:
            # The second term adds nothing. It keeps the faults of what this is multiplied by.
            done[node] = [_Term(node, one, one), _Term(graph.apply(Op.NOT, node), graph.const(0), one)]
        else:
            return None
        if len(done[node]) > _MOST_TERMS:
            return None
    return done[value]


def _operands(node: Node) -> tuple[Node, ...]:
    if not (isinstance(node, Apply) and node.pairwise and node.op in _SEEN_THROUGH):
        return ()
    return node.args[1:] if node.op is Op.IF else node.args


def _combined(graph: Graph, node: Apply, operands: list[list[_Term]]) -> list[_Term]:
    apply, one = partial(graph.apply, origin=node.origin), graph.const(1)

    def times(left: Node, right: Node) -> Node:
        return right if left is one else left if right is one else apply(Op.MUL, left, right)

    def product(lefts: list[_Term], rights: list[_Term]) -> list[_Term]:
        return [
            _Term(apply(Op.AND, left.guard, right.guard), times(left.row, right.row), times(left.key, right.key))
            for left in lefts
            for right in rights
        ]

    first, last = operands[0], operands[-1]
    minus = [_Term(graph.true, graph.const(-1), one)]
    match node.op:
        case Op.ADD:
            return first + last
        case Op.SUB:
            return first + product(minus, last)
        case Op.NEG:
            return product(minus, first)
        case Op.MUL:
            return product(first, last)
        case Op.IF:
            taken, other = ([_Term(test, one, one)] for test in (node.args[0], apply(Op.NOT, node.args[0])))
            return product(taken, first) + product(other, last)
    return first
