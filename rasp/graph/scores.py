"""Attention by a score, written with the nodes that every back end already knows.

`leftmost [c by s] v : d` becomes `top = max [c] s` and then `leftmost [c and s == top(i)] v : d`. So a back end that
has never heard of scores still gives the right values. One that can do better, with a single head or a faster search,
asks `scored` for the parts. The maximum is a `TopScore`, which tells it from a `max` that the program wrote.
"""

from __future__ import annotations

from dataclasses import dataclass

from rasp.errors import Origin
from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Node, Op, TopScore


@dataclass(frozen=True)
class Scored:
    """The condition `top.condition and tie and among`. The score is `top.value`."""

    top: TopScore
    tie: Node  # `score == top(i)`
    among: Node  # what is then asked of the best positions, as by the operand of `count`; often just True


def keep_best(graph: Graph, condition: Node, score: Node, origin: Origin | None = None) -> Node:
    """The condition that holds at those positions of `condition` whose score is the greatest."""
    if not score.pairwise:  # it does not read j, so all of them tie
        return condition
    tie = graph.apply(Op.EQ, score, graph.top_score(condition, score, origin), origin=origin)
    return graph.apply(Op.AND, condition, tie, origin=origin)


def scored(graph: Graph, condition: Node) -> Scored | None:
    """The parts of a condition that `keep_best` made, also after one more test was joined to it."""
    candidates = [(condition, graph.true), *filter(None, [_operands_of_and(condition)])]
    for best, among in candidates:
        matching, tie = _operands_of_and(best) or (graph.true, best)
        match tie:
            case Apply(op=Op.EQ, args=(score, TopScore() as top)) if top.value is score and top.condition is matching:
                return Scored(top, tie, among)
    return None


def _operands_of_and(node: Node) -> tuple[Node, Node] | None:
    is_and = isinstance(node, Apply) and node.op is Op.AND and not node.strict
    return (node.inputs[0], node.inputs[1]) if is_and else None
