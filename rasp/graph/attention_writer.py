"""How the printer writes an attention.

The graph holds one condition. This takes it apart again into the mask, the further condition, the score after `by`,
and the operand of `count`, `exists` or `forall`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from rasp.graph.conditions import pairwise_conjuncts, split
from rasp.graph.graph import Graph
from rasp.graph.nodes import PICKING, Apply, Attend, Key, Kind, Node, Op, Reducer
from rasp.graph.scores import Scored, scored
from rasp.graph.spelling import Phrase, Spelling

_TESTING = (Reducer.COUNT, Reducer.EXISTS)


class _Clauses(NamedTuple):
    """`[mask, conditions by score] tests`."""

    mask: Node | None
    conditions: list[Node]
    score: Node | None
    tests: list[Node]


class AttentionWriter:
    def __init__(self, graph: Graph, spelling: Spelling, phrases: Mapping[tuple[Node, str], Phrase]) -> None:
        """`phrases` must hold an attention's `operands` by the time that it is written."""
        self._graph, self._spelling, self._phrases = graph, spelling, phrases

    def operands(self, node: Attend) -> tuple[Node, ...]:
        by = self._scored(node)
        return (by.top.condition, by.top.value, by.among, node.value, node.default) if by else node.inputs

    def phrase(self, node: Attend) -> Phrase:
        join, clauses = self._spelling.join, self._clauses(node)
        if node.reducer in _TESTING:
            return self._test(node.reducer, clauses)
        head, value, default = self._head(clauses), self._all([node.value]), self._all([node.default])
        if node.reducer in PICKING:
            return join(f"{node.reducer} j", head, value, default)
        if node.value.kind is Kind.STR:  # several strings have no mean, so there is at most one
            return join("leftmost j", head, value, default)
        reduced = join(f"{node.reducer} j", head, value)
        if node.default is self._graph.const(0):
            return reduced
        return join(Op.IF, self._test(Reducer.EXISTS, clauses), reduced, default)

    def forall(self, exists: Attend) -> Phrase | None:
        """`not exists`, if what it looks for is a negation."""
        clauses = self._clauses(exists)
        if clauses.score is None:
            clauses = _Clauses(clauses.mask, clauses.conditions[:-1], None, clauses.conditions[-1:])
        match clauses.tests:
            case [Key(sequence=Apply(op=Op.NOT, args=(claim,)))]:
                operand = self._phrases.get((claim, "j"))
            case [Apply(op=Op.NOT, args=(claim,))]:
                operand = self._phrases[claim, "i"]
            case _:
                return None
        return operand and self._spelling.join("forall j", self._head(clauses), operand)

    def _scored(self, node: Attend) -> Scored | None:
        """Only `count` and `exists` have a place for a test of the best positions."""
        by = scored(self._graph, node.condition)
        return by if by and (by.among is self._graph.true or node.reducer in _TESTING) else None

    def _clauses(self, node: Attend) -> _Clauses:
        graph, by = self._graph, self._scored(node)
        parts = pairwise_conjuncts(graph, by.top.condition if by else node.condition)
        comparisons = (part for part in parts if isinstance(part, Apply) and graph.key(graph.position) in part.args)
        windows = {part: split(graph, part).window for part in comparisons}
        masks = [part for part, window in windows.items() if window.mask not in (None, "none")]
        offsets = [part for part, window in windows.items() if window.first == window.last]  # such as j == i - 1
        mask = next(iter(masks or offsets), None)
        others = [part for part in parts if part is not mask]
        return _Clauses(mask, others, by.top.value, [by.among]) if by else _Clauses(mask, others, None, [])

    def _test(self, reducer: Reducer, clauses: _Clauses) -> Phrase:
        if clauses.score is None:
            clauses = _Clauses(clauses.mask, [], None, clauses.conditions)
        return self._spelling.join(f"{reducer} j", self._head(clauses), self._all(clauses.tests))

    def _head(self, clauses: _Clauses) -> Phrase:
        text = ", ".join(self._all(parts).text for parts in ([clauses.mask], clauses.conditions) if parts)
        return Phrase(self._spelling.fill("by", text, self._all([clauses.score]).text) if clauses.score else text)

    def _all(self, parts: Iterable[Node | None]) -> Phrase:
        phrases = [self._phrases[part, "i"] for part in parts if part] or [self._spelling.atom(True)]
        return self._spelling.conjunction(phrases)
