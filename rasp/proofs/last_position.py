"""Makes a verdict causal where it looks ahead only from the last position, where nothing lies ahead.

`count [True] Q_a(j) > count [True] Q_b(j)` is not causal, but its verdict is that of the same counts under `j <= i`.
That holds for each attention that the output reads position-wise. One that another attention reads at j keeps its mask.
"""

from __future__ import annotations

from dataclasses import replace

from rasp.graph.built import Binding, Built
from rasp.graph.causality import Causality
from rasp.graph.nodes import Apply, Attend, Const, Kind, Node, Op, Reducer, Token, walk
from rasp.graph.operators import COMPARISONS
from rasp.graph.values import Values
from rasp.proofs.attention_shape import stays_below_the_limit

_TOTAL_ON_INTEGERS = COMPARISONS | {Op.ADD, Op.SUB, Op.NEG, Op.MUL, Op.MIN, Op.MAX, Op.INDICATOR}
_TOTAL_ON_INTEGERS |= {Op.AND, Op.OR, Op.NOT, Op.IF}


def causal_verdict(built: Built, output: Binding) -> tuple[Built, Binding]:
    """A sequence with the same value at the last position of every word.

    A fault at any position spoils a word, and the earlier positions change. So a program that may fault stays as it is.
    """
    graph, values = built.graph.copy(), Values(built.alphabet)
    causality = Causality(graph)
    if not causality.looks_ahead(output.node) or not all(_never_faults(node, values) for node in walk([output.node])):
        return built, output
    so_far = graph.apply(Op.LE, graph.key(graph.position), graph.position)
    done: dict[Node, Node] = {}
    for node in walk([output.node], inputs=lambda node: node.args if isinstance(node, Apply) else ()):
        done[node] = node
        if isinstance(node, Apply):
            args = (done[arg] for arg in node.args)
            done[node] = graph.apply(node.op, *args, table=node.table, strict=node.strict, origin=node.origin)
        elif isinstance(node, Attend) and causality.looks_ahead(node):
            condition = graph.all_of([so_far, node.condition])
            done[node] = graph.attend(node.reducer, condition, node.value, node.default, node.origin)
    return replace(built, graph=graph), replace(output, node=done[output.node])


def _never_faults(node: Node, values: Values) -> bool:
    """Given operands that do not. Only tests of tokens and the arithmetic of counts are known not to."""
    if not isinstance(node, Apply | Attend):
        return True
    if isinstance(node, Apply) and node.op is Op.STR:
        return isinstance(node.args[0], Token)
    if isinstance(node, Apply) and node.op in (Op.EQ, Op.NE) and all(arg.kind is Kind.STR for arg in node.args):
        return True
    if not all(part.kind in Kind.WHOLE for part in node.inputs):
        return False
    if isinstance(node, Attend):
        total = node.reducer is not Reducer.MEAN
    elif node.op is Op.MOD:
        total = isinstance(node.args[1], Const) and node.args[1].value != 0
    else:
        total = node.op in _TOTAL_ON_INTEGERS
    return total and stays_below_the_limit(values, node)
