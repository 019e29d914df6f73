"""Integer arithmetic as a constant plus multiples of other nodes.

`2 * (i - x) + 1` becomes the terms {i: 2, x: -2} and the constant 1. Whatever is not a sum or a constant multiple, such
as a count or `x * y`, is one term. In this form terms can cross a comparison, so `j + 1 == i` is seen to be an offset.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from rasp.errors import Origin
from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Const, Key, Kind, Node, Op, walk


@dataclass(frozen=True)
class Linear:
    terms: Mapping[Node, int] = field(default_factory=dict)
    constant: int = 0

    def plus(self, other: Linear, times: int = 1) -> Linear:
        terms = dict(self.terms)
        for node, factor in other.terms.items():
            terms[node] = terms.get(node, 0) + times * factor
        return Linear(
            {node: factor for node, factor in terms.items() if factor}, self.constant + times * other.constant
        )

    def times(self, factor: int) -> Linear:
        return Linear().plus(self, factor)

    def node(self, graph: Graph, origin: Origin | None = None) -> Node:
        """Equal as a number, but perhaps of another type: `1 * p` comes out as the Boolean `p`."""
        total = None
        for term, factor in self.terms.items():
            part = term if factor == 1 else graph.apply(Op.MUL, graph.const(factor), term, origin=origin)
            total = part if total is None else graph.apply(Op.ADD, total, part, origin=origin)
        constant = graph.const(self.constant)
        if total is None:
            return constant
        return graph.apply(Op.ADD, total, constant, origin=origin) if self.constant else total


def linear(graph: Graph, root: Node) -> Linear:
    """`root` holds only integers and Booleans. Terms read at j come out as `Key`s."""
    if isinstance(root, Const):
        return Linear({}, int(root.value))
    parts = {root: _parts(graph, root)}
    if parts[root] is None:
        return Linear({root: 1})

    def inputs(node: Node) -> Iterable[Node]:
        if node is not root:
            parts[node] = _parts(graph, node)
        return parts[node] or ()

    factors = {root: 1}
    terms: dict[Node, int] = {}
    constant = 0
    for node in reversed(list(walk([root], inputs=inputs))):
        factor = factors[node]
        if isinstance(node, Const):
            constant += factor * int(node.value)
        elif (inner := parts[node]) is not None:
            for part, weight in inner.items():
                factors[part] = factors.get(part, 0) + factor * weight
        elif factor:
            terms[node] = factor
    return Linear(dict(reversed(terms.items())), constant)


def _parts(graph: Graph, node: Node) -> dict[Node, int] | None:
    if isinstance(node, Key):
        inner = _parts(graph, node.sequence)
        return None if inner is None else {graph.key(part): weight for part, weight in inner.items()}
    if not isinstance(node, Apply) or not all(arg.kind in Kind.WHOLE for arg in node.args):
        return None
    first, last = node.args[0], node.args[-1]
    if node.op in (Op.ADD, Op.SUB):
        sign = 1 if node.op is Op.ADD else -1
        return {first: 1 + sign} if first is last else {first: 1, last: sign}
    if node.op in (Op.NEG, Op.INDICATOR):
        return {first: -1 if node.op is Op.NEG else 1}
    if node.op is Op.MUL and isinstance(first, Const):
        return {last: int(first.value)}
    if node.op is Op.MUL and isinstance(last, Const):
        return {first: int(last.value)}
    return None
