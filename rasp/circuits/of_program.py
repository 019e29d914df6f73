"""A sequence as gates, for words of one length.

Each position is wired on its own, so a position is a constant, and so is whatever follows from positions alone. An
attention has a wire for each pair of positions that may match. Where there is a fault, the wires are unspecified.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rasp.circuits.gates import FALSE, FIRST_INPUT, Gates
from rasp.circuits.logic import STEP, Cases, Logic, Value, constant
from rasp.circuits.reductions import REDUCTIONS
from rasp.graph.conditions import Window, reach, sides, split
from rasp.graph.graph import Graph
from rasp.graph.nodes import (
    Apply,
    Attend,
    Const,
    Key,
    Node,
    Position,
    Reducer,
    Token,
    walk,
    walk_pairwise,
)
from rasp.words import Atom

# Of equal extremes, such as 1 and 1.0, the last is taken.
_LAST_FIRST = (Reducer.RIGHTMOST, Reducer.MAX, Reducer.MIN)


class Wiring:
    def __init__(self, graph: Graph, alphabet: Sequence[Atom], length: int) -> None:
        self.gates = Gates(length * len(alphabet))
        self.logic = Logic(self.gates)
        self._graph = graph.copy()
        self._alphabet = alphabet
        self._length = length
        self._sequences: dict[Node, list[Value]] = {}
        self._conditions: dict[Attend, tuple[Window, list[Node]]] = {}

    def outputs(self, root: Node) -> list[Cases]:
        for node in walk([root], inputs=self._operands):
            self.gates.spend(STEP * self._length)
            self._sequences[node] = self._sequence(node)
        return [self.logic.as_cases(value) for value in self._sequences[root]]

    def _operands(self, node: Node) -> Iterable[Node]:
        if not isinstance(node, Attend):
            return node.inputs
        graph, parts = self._graph, split(self._graph, node.condition)
        compared = (comparison.node(graph) for comparison in parts.equalities + parts.orders)
        scores = [*parts.queries, *map(graph.key, parts.keys), *compared, *parts.rest]
        self._conditions[node] = (parts.window & reach(graph, node.condition), scores)
        leaves = [leaf for part in (*scores, node.value) for side in sides(part) for leaf in side]
        return [*leaves, node.default]

    def _sequence(self, node: Node) -> list[Value]:
        positions = range(self._length)
        match node:
            case Token():
                width = len(self._alphabet)
                return [
                    tuple((token, FIRST_INPUT + i * width + k) for k, token in enumerate(self._alphabet))
                    for i in positions
                ]
            case Position():
                return [constant(i) for i in positions]
            case Const():
                return [constant(node.value)] * self._length
            case Apply():
                return [self.logic.applied(node, args) for args in zip(*(self._sequences[arg] for arg in node.args))]
        assert isinstance(node, Attend)
        return self._attended(node)

    def _attended(self, node: Attend) -> list[Value]:
        gates, (window, scores) = self.gates, self._conditions[node]
        keys = [score for score in scores if isinstance(score, Key)]
        others = [list(walk_pairwise(score)) for score in scores if not isinstance(score, Key)]
        offered = list(walk_pairwise(node.value))
        candidates = [
            gates.all_of(self.logic.truth(self._sequences[key.sequence][j]) for key in keys)
            for j in range(self._length)
        ]

        def matches(i: int) -> Iterable[tuple[int, int]]:
            """Each j that may match and the wire that says so, in the order of preference."""
            visible = range(
                int(min(max(0, i + window.first), self._length)), int(max(min(self._length, i + window.last + 1), 0))
            )
            for j in reversed(visible) if node.reducer in _LAST_FIRST else visible:
                wire = candidates[j]
                if others and wire != FALSE:
                    wire = gates.all_of([wire, *(self.logic.truth(self._on_pair(score, i, j)) for score in others)])
                gates.spend(1)
                if wire != FALSE:
                    yield j, wire

        def attended(i: int) -> Value:
            if node.reducer is Reducer.COUNT:
                return gates.total((wire, 1) for _, wire in matches(i))
            if node.reducer is Reducer.EXISTS:
                return self.logic.boolean(gates.any_of(wire for _, wire in matches(i)))
            offers = ((wire, self._on_pair(offered, i, j)) for j, wire in matches(i))
            return REDUCTIONS[node.reducer](self.logic, offers, self._sequences[node.default][i])

        return [attended(i) for i in range(self._length)]

    def _on_pair(self, parts: list[Node], i: int, j: int) -> Value:
        """The last of the parts of a pairwise expression, which come operands first."""
        self.gates.spend(STEP // 5 * len(parts))
        values: dict[Node, Value] = {}
        for part in parts:
            if isinstance(part, Key):
                values[part] = self._sequences[part.sequence][j]
            elif isinstance(part, Apply) and part.pairwise:
                values[part] = self.logic.applied(part, [values[arg] for arg in part.args])
            else:
                values[part] = constant(part.value) if isinstance(part, Const) else self._sequences[part][i]
        return values[parts[-1]]
