"""The values that a sequence can take, found by trying cases. Slower than `Values`, and tighter.

`Values` forgets that the two `x` in `x + 1 if x < 3 else 0` are one, and that a fetched value has passed the score.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import product

from rasp.graph.conditions import Condition, split
from rasp.graph.graph import Graph
from rasp.graph.nodes import PICKING, Apply, Attend, Key, Kind, Node, Reducer, identity, walk
from rasp.graph.values import Values, outcome
from rasp.words import Atom

_MAX_EVALUATIONS = 1 << 17  # for one sequence
_MAX_TOTAL = 1 << 19

_Reading = tuple[Node, bool]  # a node, and whether it is read at j


def _distinct(atoms: Iterable[Atom | None]) -> tuple[Atom, ...]:
    return tuple({identity(atom): atom for atom in atoms if atom is not None}.values())


class Outcomes:
    def __init__(self, graph: Graph, values: Values) -> None:
        self._graph = graph
        self._values = values
        self._fetched: dict[Node, tuple[Atom, ...]] = {}
        self._budget = _MAX_TOTAL

    def of(self, root: Node) -> tuple[Atom, ...]:
        """`Values` must be able to list the values of `root`."""
        for node in walk([root]):
            if isinstance(node, Attend) and self._picks(node) and self._listed(node) and self._budget > 0:
                default = () if self._always_matches(node) else self._where(node.default, self._graph.true)
                self._fetched[node] = _distinct([*self._where(node.value, node.condition), *default])
        return self._where(root, self._graph.true)

    def _picks(self, node: Attend) -> bool:
        return node.reducer in PICKING or (node.reducer is Reducer.MEAN and node.value.kind is Kind.STR)

    def _listed(self, node: Node) -> bool:
        return self._values[node].values is not None

    def _choices(self, node: Node) -> tuple[Atom, ...]:
        return self._fetched.get(node, self._values[node].values or ())

    def _always_matches(self, node: Attend) -> bool:
        """Whether the condition is only a mask, and one that lets a position see itself."""
        parts = split(self._graph, node.condition)
        return parts == Condition(parts.window) and parts.window.first <= 0 <= parts.window.last

    def _operands(self, reading: _Reading) -> list[_Reading]:
        node, at_j = reading
        if isinstance(node, Key):
            return [(node.sequence, True)]
        return (
            [(arg, at_j) for arg in node.args] if isinstance(node, Apply) and all(map(self._listed, node.args)) else []
        )

    def _where(self, root: Node, condition: Node) -> tuple[Atom, ...]:
        """The values of `root` in the cases that satisfy the condition."""
        steps = {step: self._operands(step) for step in walk([(root, False), (condition, False)], (), self._operands)}
        # None stands for a fault: a branch that is not taken may have no value at all.
        choices = {step: self._choices(step[0]) or (None,) for step, operands in steps.items() if not operands}
        cost = math.prod(map(len, choices.values())) * len(steps)
        self._budget -= len(steps) if cost > _MAX_EVALUATIONS else cost
        if cost > _MAX_EVALUATIONS:
            return self._choices(root) if condition is self._graph.true else self._where(root, self._graph.true)
        results = []
        for choice in product(*choices.values()):
            known: dict[_Reading, Atom | None] = dict(zip(choices, choice))
            for step, operands in steps.items():
                if operands:
                    args = [known[operand] for operand in operands]
                    known[step] = outcome(step[0], args) if isinstance(step[0], Apply) else args[0]
            if known[condition, False]:
                results.append(known[root, False])
        return _distinct(results)
