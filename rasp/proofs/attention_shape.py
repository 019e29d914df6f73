"""Takes an attention apart for the provers: what it reads at i, what it reads at j, and where j may stand.

A test such as `j <= i` or `j == i - 2` depends only on the offset j - i, and is the same for all offsets far enough
back, and for all far enough ahead. So a few *places* stand for every offset. For `j == i - 2` they are -3 to 1, where
-3 stands for everything before it too, and 1 for everything after it.
"""

from __future__ import annotations

import math
from dataclasses import replace

from rasp.graph.conditions import Window, comparison, offsets
from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Node, Op, Position, walk
from rasp.graph.operators import COMPARISONS
from rasp.graph.values import Values

_NEVER_FAULT = COMPARISONS | {Op.NOT, Op.ADD, Op.SUB, Op.NEG, Op.MUL}


class AttentionShape:
    def __init__(self, graph: Graph, node: Attend) -> None:
        self._graph = graph
        self.offset_tests: dict[Node, tuple[Window, bool]] = {}  # and whether it holds inside that window
        # Condition and value, operands first, down to the offset tests and the sequences that they read.
        self.parts = list(walk([node.condition, node.value], inputs=self._operands))
        self.at_i = [part for part in self.parts if not part.pairwise]
        self.at_j = [part for part in self.parts if isinstance(part, Key)]
        edges = [edge for window, _ in self.offset_tests.values() for edge in (window.first - 1, window.last)]
        edges = [-1, 0, *(edge for edge in edges if abs(edge) < math.inf)]
        self.places = range(int(min(edges)), int(max(edges)) + 2)

    @property
    def sequences(self) -> list[Node]:
        return [*self.at_i, *(key.sequence for key in self.at_j)]

    def holds(self, test: Node, place: int) -> bool:
        window, inside = self.offset_tests[test]
        return (window.first <= place <= window.last) == inside

    def _operands(self, part: Node) -> tuple[Node, ...]:
        if not isinstance(part, Apply) or not part.pairwise:
            return ()
        if (compared := comparison(self._graph, part)) and _reads_only_positions(part):
            inside = compared.op is not Op.NE
            if window := offsets(self._graph, compared if inside else replace(compared, op=Op.EQ)):
                self.offset_tests[part] = window, inside
                return ()
        return part.args


def _reads_only_positions(test: Node) -> bool:
    """`j < i + 0 * x(i)` compares like `j < i`, but has a fault wherever `x` has one."""

    def harmless(node: Node) -> bool:
        return isinstance(node, Const | Key | Position) or (isinstance(node, Apply) and node.op in _NEVER_FAULT)

    parts = list(walk([test], inputs=lambda node: node.inputs if harmless(node) else ()))
    numbers = all(part.kind in Kind.NUMBER for part in parts)  # a string such as `"ab" * i` may pass its limit
    return numbers and all(map(harmless, parts)) and stays_below_the_limit(Values(None), *parts)


def stays_below_the_limit(values: Values, *nodes: Node) -> bool:
    """An integer past the limit on its size is a fault, which stays even if the integer then cancels out.

    A range that has ends is far below that limit, on any word that a computer holds.
    """
    return all(values[node].range.degree < math.inf for node in nodes)
