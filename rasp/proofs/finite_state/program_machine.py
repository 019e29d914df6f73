"""The bimachine of a `brasp` sequence. Its values are atoms, and None where there is a fault."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from rasp.automata.bimachine import Coded, coded, together
from rasp.automata.tables import Budget
from rasp.graph.conditions import Window, comparison, offsets
from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Attend, Const, Key, Node, Op, Reducer, Token, walk
from rasp.graph.values import outcome
from rasp.proofs.finite_state.attention import PLACES, Offers
from rasp.proofs.finite_state.piecewise import Piecewise, anywhere, attend, join
from rasp.words import Atom

_MATCH, _FAULTY_CONDITION = 1, 2


def program_machine(graph: Graph, root: Node, alphabet: Sequence[Atom], budget: Budget) -> Piecewise:
    """`root` obeys `brasp, periodic`."""
    return _Translation(graph.copy(), alphabet, budget).machine(root)


def _applied(node: Apply, args: Sequence[Atom | None]) -> Atom | None:
    return None if node.strict and None in args else outcome(node, args)


class _Translation:
    def __init__(self, graph: Graph, alphabet: Sequence[Atom], budget: Budget) -> None:
        self._graph = graph
        self._alphabet = alphabet
        self._budget = budget
        self._machines: dict[Node, Piecewise] = {}

    def machine(self, root: Node) -> Piecewise:
        for node in walk([root], inputs=self._operands):
            machine = self._translated(node)
            self._machines[node] = machine if isinstance(node, Token) else self._unmixed(machine)
        return self._machines[root]

    def _period(self, node: Node) -> int | None:
        if isinstance(node, Apply) and node.op is Op.MOD and node.args[0] is self._graph.position:
            modulus = node.args[1]
            assert isinstance(modulus, Const)
            return int(modulus.value)
        return None

    def _window(self, node: Node) -> Window | None:
        compared = comparison(self._graph, node)
        return offsets(self._graph, compared) if compared else None

    def _pair_parts(self, node: Attend) -> list[Node]:
        """Condition and value, down to masks and to the sequences that they read."""
        return list(walk([node.condition, node.value], inputs=lambda part: part.inputs if self._opens(part) else ()))

    def _opens(self, part: Node) -> bool:
        return isinstance(part, Apply) and part.pairwise and not self._window(part)

    def _operands(self, node: Node) -> Sequence[Node]:
        if not isinstance(node, Attend):
            return () if self._period(node) else node.inputs
        parts = [part.sequence if isinstance(part, Key) else part for part in self._pair_parts(node)]
        return [*(part for part in parts if not part.pairwise), node.default]

    def _join(self, *machines: Piecewise) -> Piecewise:
        return join(machines, len(self._alphabet), self._budget)

    def _translated(self, node: Node) -> Piecewise:
        periodic = partial(Piecewise.periodic, letters=len(self._alphabet), budget=self._budget)
        match node:
            case Token():
                return periodic(1, value=lambda _, letter: self._alphabet[letter])
            case Const(value=value):
                return periodic(1, value=lambda *_: value)
            case Apply() if period := self._period(node):
                return periodic(period, value=lambda position, _: position)
            case Apply():
                return self._join(*(self._machines[arg] for arg in node.args)).map(partial(_applied, node))
        assert isinstance(node, Attend)
        return self._attended(node)

    def _attended(self, node: Attend) -> Piecewise:
        parts = self._pair_parts(node)
        at_i = [part for part in parts if not part.pairwise]
        at_j = [part for part in parts if isinstance(part, Key)]
        queries = self._join(*(self._machines[part] for part in at_i))
        keys = self._join(*(self._machines[part.sequence] for part in at_j))
        shape = (len(queries.values), len(keys.values))
        self._budget.allow(cells=shape[0] * shape[1] * len(parts) // 4)
        rows, columns = coded(np.arange(shape[0])[:, None]), coded(np.arange(shape[1])[None, :])
        leaves = {part: rows.relabelled(values) for part, values in zip(at_i, zip(*queries.values))}
        leaves |= {part: columns.relabelled(values) for part, values in zip(at_j, zip(*keys.values))}

        offers = {}
        for place in PLACES:
            pairs = self._on_pairs(parts, leaves, place)
            condition, value = pairs[node.condition], pairs[node.value]
            ranks = np.array([_FAULTY_CONDITION if holds is None else _MATCH * holds for holds in condition.values])
            if ranks.any():
                ranked = np.broadcast_to(ranks[condition.codes], shape)
                offers[place] = Offers(ranked, np.where(ranked == _MATCH, value.codes + 1, 0))
        offered = [None, *value.values]
        found = attend(queries, keys, offers, node.reducer is Reducer.RIGHTMOST, self._budget)
        return self._join(found, self._machines[node.default]).map(
            lambda pair: pair[1] if pair[0] is None else offered[pair[0]]
        )

    def _on_pairs(self, parts: list[Node], leaves: Mapping[Node, Coded], place: int) -> dict[Node, Coded]:
        """Each part by query and key, where j stands at that place relative to i."""
        pairs = dict(leaves)
        for part in parts:
            if window := self._window(part):
                pairs[part] = Coded(np.zeros((1, 1), int), [window.first <= place <= window.last])
            elif part not in leaves:
                assert isinstance(part, Apply)
                args = together([pairs[arg] for arg in part.args], self._budget)
                pairs[part] = args.relabelled(map(partial(_applied, part), args.values))
        return pairs

    def _unmixed(self, machine: Piecewise) -> Piecewise:
        """Strings and numbers on one word are a fault at every position."""
        if len({isinstance(value, str) for value in machine.values if value is not None}) < 2:
            return machine
        strings = anywhere(machine.map(lambda value: isinstance(value, str)), self._budget)
        numbers = anywhere(machine.map(lambda value: isinstance(value, int | float)), self._budget)
        return self._join(machine, strings, numbers).map(lambda row: None if row[1] and row[2] else row[0])
