"""Cuts what reads both i and j into pieces that keep the two apart."""

from __future__ import annotations

from collections.abc import Callable

from rasp.compiler.ir.simplify import Simplifier
from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Const, Key, Kind, Node, Op, walk_pairwise

_MOST_BRANCHINGS = 4


def branches(simplifier: Simplifier, root: Node) -> list[tuple[Node, Node]]:
    """Two conditions, each with what `root` is where it holds, if an `if`, `min` or `max` of wide numbers is in it."""
    graph = simplifier.graph
    forks = [
        node
        for node in walk_pairwise(root)
        if isinstance(node, Apply)
        and node.pairwise
        and node.op in (Op.IF, Op.MIN, Op.MAX)
        and node.kind in Kind.NUMBER
        and not simplifier.listed(node)
    ]
    if not 0 < len(forks) <= _MOST_BRANCHINGS:
        return []
    fork = forks[0]
    test = fork.args[0] if fork.op is Op.IF else simplifier.apply(Op.LT if fork.op is Op.MIN else Op.GT, *fork.args)
    return [
        (guard, replaced(graph, root, fork, branch))
        for guard, branch in zip((test, graph.apply(Op.NOT, test)), fork.args[-2:])
    ]


def replaced(graph: Graph, root: Node, old: Node, new: Node) -> Node:
    return graph.substitute(root, lambda node: new if node is old else None)


def distributed(
    simplifier: Simplifier, condition: Node, value: Node, total: Callable[[Node, Node], Node]
) -> Node | None:
    """The sum of a value that reads both i and j, from the `total` of each part under its condition."""
    if not isinstance(value, Apply):
        return None
    first, last = value.args[0], value.args[-1]
    if value.op in (Op.ADD, Op.SUB, Op.NEG, Op.INT):
        return simplifier.apply(value.op, *(total(condition, part) for part in value.args))
    if value.op in (Op.MUL, Op.DIV) and not last.pairwise:
        return simplifier.apply(value.op, total(condition, first), last)
    if value.op is Op.MUL and not first.pairwise:
        return simplifier.apply(Op.MUL, first, total(condition, last))
    if value.op is Op.MUL and (expanded := _expanded(simplifier, first, last) or _expanded(simplifier, last, first)):
        return total(condition, expanded)
    if parts := branches(simplifier, value):
        return simplifier.sum(total(simplifier.graph.all_of([condition, guard]), part) for guard, part in parts)
    return None


def _expanded(simplifier: Simplifier, factor: Node, other: Node) -> Node | None:
    """a(j) * (i - j) is a(j) * i - a(j) * j. Integers only: floats would round differently."""
    if not (isinstance(other, Apply) and (factor.kind | other.kind) in Kind.WHOLE):
        return None
    if other.op in (Op.ADD, Op.SUB, Op.NEG):
        return simplifier.apply(other.op, *(simplifier.apply(Op.MUL, factor, part) for part in other.args))
    if other.op is Op.MUL:
        for outside, inside in (other.args, other.args[::-1]):
            if not outside.pairwise and isinstance(inside, Key | Const):
                return simplifier.apply(Op.MUL, outside, simplifier.apply(Op.MUL, factor, inside))
    return None
