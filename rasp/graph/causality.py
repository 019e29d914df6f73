"""Which nodes read a later position."""

from __future__ import annotations

from rasp.graph.conditions import reach
from rasp.graph.graph import Graph
from rasp.graph.nodes import Attend, Node, walk


class Causality:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._culprits: dict[Node, Attend | None] = {}

    def looks_ahead(self, root: Node) -> Attend | None:
        """The first attention under `root` that may read a later position, or None if `root` is causal."""
        for node in walk([root], self._culprits):
            culprit = next(filter(None, (self._culprits[part] for part in node.inputs)), None)
            if culprit is None and isinstance(node, Attend) and reach(self._graph, node.condition).last > 0:
                culprit = node
            self._culprits[node] = culprit
        return self._culprits[root]
