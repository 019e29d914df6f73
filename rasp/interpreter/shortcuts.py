"""Cheaper nodes to compute in place of others on long words. They have the same values, and faults at the same places.

`count ... > 0` becomes `exists`, and the difference of two counts under one mask becomes one sum. An attention whose
value reads both i and j becomes several whose values read only j: `sum (a(j) - b(i))` is `sum a(j) - b(i) * count`.
`shares.py` does the like for counting through fractions.
"""

from __future__ import annotations

from functools import partial, reduce

from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Node, Op, Reducer
from rasp.graph.operators import COMPARISONS, MIRRORED
from rasp.graph.separation import product_form, terms
from rasp.interpreter.shares import mask_order, without_fractions

# Whether `count op number` says that there is one, or that there is none.
_SAYS_SOME: dict[tuple[Op, object], bool] = {
    **dict.fromkeys([(Op.GT, 0), (Op.NE, 0), (Op.GE, 1)], True),
    **dict.fromkeys([(Op.EQ, 0), (Op.LE, 0), (Op.LT, 1)], False),
}


def shortcut(graph: Graph, node: Node) -> Node | None:
    if isinstance(node, Attend):
        if isinstance(node.value, Key | Const):
            return None
        if node.reducer in (Reducer.MAX, Reducer.MIN):
            return _parted_extreme(graph, node)
        return _parted_sum(graph, node) if node.reducer in (Reducer.SUM, Reducer.MEAN) else None
    if not isinstance(node, Apply):
        return None
    return without_fractions(graph, node) or _of_counts(graph, node)


def _of_counts(graph: Graph, node: Apply) -> Node | None:
    if not (node.op in COMPARISONS or node.op in (Op.ADD, Op.SUB)):
        return None
    op, (left, right) = node.op, node.args
    if op in COMPARISONS and isinstance(left, Const):
        op, left, right = MIRRORED[op], right, left
    if not (isinstance(left, Attend) and _is_count(graph, left)):
        return None
    if isinstance(right, Const) and (some := _SAYS_SOME.get((op, right.value))) is not None:
        exists = graph.attend(Reducer.EXISTS, left.condition, origin=left.origin)
        return exists if some else graph.apply(Op.NOT, exists, origin=node.origin)
    first, second = _masked_test(graph, left), _masked_test(graph, right)
    if first is None or second is None or first[0] is not second[0]:
        return None
    term = graph.apply(Op.ADD if op is Op.ADD else Op.SUB, first[1], second[1], origin=node.origin)
    total = graph.attend(Reducer.SUM, first[0], term, origin=node.origin)
    return graph.apply(op, total, graph.const(0), origin=node.origin) if op in COMPARISONS else total


def _parted_extreme(graph: Graph, node: Attend) -> Node | None:
    """`max (h(j) + c(i))` is `c(i) + max h(j)`."""
    if not node.value.pairwise:
        return _first_value(graph, node)
    form = product_form(graph, node.value) if node.value.kind is Kind.INT else None
    if form is None or form.g is not graph.const(0):
        return None
    best = graph.attend(node.reducer, node.condition, graph.key(form.h), origin=node.origin)
    return _where_found(
        graph, node, node.condition, graph.apply(Op.ADD, best, form.c, origin=node.origin), node.default
    )


def _parted_sum(graph: Graph, node: Attend) -> Node | None:
    """Only of whole numbers, which may be added in any order."""
    found = terms(graph, node.value)
    if found is None or not all(term.is_parted for term in found):
        return None
    apply, attend = partial(graph.apply, origin=node.origin), partial(graph.attend, origin=node.origin)
    zero, sums = graph.const(0), []
    for guard, row, key in found:
        condition = apply(Op.AND, node.condition, guard)
        sums.append(_where_found(graph, node, condition, apply(Op.MUL, row, attend(Reducer.SUM, condition, key)), zero))
    total = reduce(partial(apply, Op.ADD), sums, zero)
    if node.reducer is Reducer.SUM:
        return _where_found(graph, node, node.condition, total, node.default)
    count = attend(Reducer.COUNT, node.condition)
    # The mean of one value is that value, with its own type.
    return apply(Op.IF, apply(Op.GT, count, graph.const(1)), apply(Op.DIV, total, count), _first_value(graph, node))


def _first_value(graph: Graph, node: Attend) -> Node:
    return graph.attend(Reducer.LEFTMOST, node.condition, node.value, node.default, node.origin)


def _where_found(graph: Graph, node: Attend, condition: Node, then: Node, otherwise: Node) -> Node:
    found = graph.attend(Reducer.EXISTS, condition, origin=node.origin)
    return graph.apply(Op.IF, found, then, otherwise, origin=node.origin)


def _is_count(graph: Graph, node: Attend) -> bool:
    return node.reducer is Reducer.COUNT and node.default is graph.const(0)


def _masked_test(graph: Graph, node: Node) -> tuple[Node, Node] | None:
    """The parts of `count [mask] test(j)`."""
    if not (isinstance(node, Attend) and _is_count(graph, node)):
        return None
    condition = node.condition
    if not (isinstance(condition, Apply) and condition.op is Op.AND and not condition.strict):
        return None
    mask, test = condition.args
    return (mask, test) if mask_order(graph, mask) and isinstance(test, Key) else None
