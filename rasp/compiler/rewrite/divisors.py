"""How near to 0 a real can come without being 0. A reciprocal by neurons needs to know.

A range does not say: a mean of values from 2 to 5 ranges from 0, its default. But dividing by 0 is a fault, and every
other value of that mean is at least 2. This is worked out for reals that keep to one sign, inputs first.
"""

from __future__ import annotations

from collections.abc import Sequence

from rasp.compiler.ir.simplify import Simplifier
from rasp.graph.nodes import Apply, Attend, Key, Kind, Node, Op, Reducer, walk

_SLACK = 1 - 2.0**-20  # for the rounding of the program's floats


def nearest_to_zero(simplifier: Simplifier, root: Node) -> float:
    """A number with the sign of the node's values, and no further from 0 than any but 0. It is 0 if none is known."""
    sizes: dict[Node, float] = {}

    def inputs(node: Node) -> Sequence[Node]:
        return () if simplifier.is_exact(node) else node.inputs

    for node in walk([root], inputs=inputs):
        low, high = simplifier.bounds(node)
        sizes[node] = max(_least_size(simplifier, node, sizes), low, -high)
    low, high = simplifier.bounds(root)
    return sizes[root] if low >= 0 else -sizes[root] if high <= 0 else 0.0


def _least_size(simplifier: Simplifier, node: Node, sizes: dict[Node, float]) -> float:
    def one_sign(*parts: Node) -> bool:
        lows, highs = zip(*map(simplifier.bounds, parts))
        return bool(min(lows) >= 0 or max(highs) <= 0)

    if (values := simplifier.values[node].values) is not None:
        return min((abs(value) for value in values if value and not isinstance(value, str)), default=float("inf"))
    if node.kind in Kind.WHOLE:
        return 1
    match node:
        case Key() | Apply(op=Op.NEG | Op.FLOAT) if node.inputs[0].kind in Kind.NUMBER:
            return sizes[node.inputs[0]] * _SLACK
        case Apply(op=Op.IF | Op.MIN | Op.MAX):
            return min(sizes[arg] for arg in node.args[-2:])
        case Apply(op=Op.ADD) if one_sign(*node.args):
            return min(sizes[arg] for arg in node.args)
        case Apply(op=Op.MUL, args=(left, right)) if sizes[left] and sizes[right]:
            return sizes[left] * sizes[right] * _SLACK
        case Apply(op=Op.DIV, args=(left, right)) if largest := max(map(abs, simplifier.bounds(right))):
            return sizes[left] / largest * _SLACK if largest < float("inf") else 0
        case Attend(reducer=Reducer.SUM | Reducer.MEAN, value=value):
            low, high = simplifier.bounds(value)
            diluted = node.reducer is Reducer.MEAN and low <= 0 <= high  # by the matches that hold 0
            least = sizes[value] / simplifier.target.length if diluted else sizes[value]
            return min(least * _SLACK, sizes[node.default]) if one_sign(value) else 0
        case Attend():
            return min(sizes[node.value], sizes[node.default])
    return 0
