"""How large the constructions on integers would be. The strategy chooses by these measures, and they build by them.

A head can look an integer up only if it is a position of the word. A larger one, such as 3i, is first divided by its
*stride*, and neurons make up for the rest. So the stride is the size of a construction by heads. The *width* is the
size of one by neurons alone, which takes a step for each value of a factor or a quotient.
"""

from __future__ import annotations

import math

from rasp.compiler.lower.context import Lowering
from rasp.graph.bounds import Range
from rasp.graph.linear import linear
from rasp.graph.nodes import Apply, Node, Op

WIDEST = 2048  # the greatest stride or width that is built


def spread(lowering: Lowering, node: Node, length: float) -> float:
    low, high = lowering.values[node].range.up_to(length)
    return float(high - low)


def width(lowering: Lowering, node: Apply, length: float) -> float:
    """Of a product, a quotient or a remainder, on words up to that length."""
    if node.op is Op.MUL:
        few = [len(values) for arg in node.args if (values := lowering.values[arg].values)]
        return min([*few, *(spread(lowering, arg, length) for arg in node.args)])
    return spread(lowering, lowering.graph.apply(Op.FLOORDIV, *node.args), length)


def stride(span: Range) -> float:
    """The least divisor that brings every value within the positions of the word, whose last is its length."""
    if span.degree > 1:
        return math.inf
    assert span.low and span.high
    high, growth = (*span.high, 0)[:2]
    return max(1, math.floor(high / 2) + 1, math.ceil(growth), *(math.ceil(-value) for value in span.low))


def centred(lowering: Lowering, node: Node, multiple: int = 1) -> tuple[Range, int]:
    """Its range less an offset, and that offset. `i + 1000` has a stride of 1 once its constant is taken away."""
    offset = linear(lowering.graph, node).constant // multiple * multiple
    span = lowering.values[node].range
    return min((span, 0), (span - Range.between(offset, offset), offset), key=lambda choice: stride(choice[0]))
