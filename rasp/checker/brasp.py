"""The rules of `brasp`: attention picks one position under one of five masks, and positions are never numbers.

Its values must come from a finite set. That needs no check, since only counts and positions could break it.
"""

from __future__ import annotations

from collections.abc import Iterator

from rasp.checker.rules import Breach, Rules, is_periodic
from rasp.graph.nodes import Apply, Attend, Key, Node, Op, Position, Reducer, walk_pairwise
from rasp.graph.operators import COMPARISONS
from rasp.graph.scores import scored

_ATTENTION = "brasp attends with leftmost, rightmost, exists and forall"
_FORBIDDEN = {
    Reducer.SUM: ("brasp cannot sum", f"{_ATTENTION}; crasp can count, and @dialect rasp can sum"),
    Reducer.MEAN: (
        "brasp cannot average",
        "use `leftmost` or `rightmost` to fetch one value; `mean` and `aggregate` need @dialect rasp",
    ),
    Reducer.MAX: ("brasp has no max over positions", f"{_ATTENTION}; ask `exists` of each value, or use @dialect rasp"),
    Reducer.MIN: ("brasp has no min over positions", f"{_ATTENTION}; ask `exists` of each value, or use @dialect rasp"),
}
_SCORE = "a brasp score may not read positions"
_MASKS = "the masks are True, j < i, j <= i, j > i and j >= i; `rightmost [j < i] x(j) : d` reads the previous position"
_VALUE = "the value is a position, not from a finite set as brasp requires"
_INDEX_ONLY = "outside a mask, positions only index sequences; crasp can use them as numbers"
_PERIODIC = "the option periodic allows exactly `i % m`, for a constant m"
_POSITION_HINTS = {
    Op.EQ: "the first position is `not exists [j < i] True`; crasp can use positions as numbers",
    Op.MOD: _PERIODIC,
    **dict.fromkeys([Op.ADD, Op.SUB], f"crasp can use positions as numbers, and {_PERIODIC}"),
}


def _is_position(node: Node) -> bool:
    return isinstance(node.sequence if isinstance(node, Key) else node, Position)


def _computes_on_position(node: Node) -> bool:
    node = node.sequence if isinstance(node, Key) else node
    return isinstance(node, Apply) and not is_periodic(node) and any(map(_is_position, node.args))


def _compares_positions(node: Node) -> bool:
    """Whether it holds a comparison such as `j < i`. That node is fine as a mask, so the attention takes the blame."""
    return any(
        isinstance(part, Apply) and part.op in COMPARISONS and part.pairwise and _computes_on_position(part)
        for part in walk_pairwise(node)
    )


def _reads_position(score: Node) -> bool:
    return _computes_on_position(score) or _compares_positions(score)


class Brasp(Rules):
    """The position is one shared node with no place in the text, so an error points at the node that reads it."""

    name = "brasp"

    def breaches(self, root: Node) -> Iterator[Breach]:
        if _is_position(root):
            yield Breach(root, _VALUE, _INDEX_ONLY)
        yield from super().breaches(root)

    def operands(self, node: Node) -> tuple[Node, ...]:
        # A faulty attention is reported before its parts, since its message can say that it wanted a mask.
        return () if isinstance(node, Attend) and self._check(node) else super().operands(node)

    def _check(self, node: Node) -> Breach | None:
        if isinstance(node, Attend):
            return self._check_attention(node)
        if not isinstance(node, Apply) or not _computes_on_position(node):
            return None
        hint = _POSITION_HINTS.get(node.op, _INDEX_ONLY)
        return Breach(node, "brasp cannot use a position as a number: its values are not from a finite set", hint)

    def _check_attention(self, node: Attend) -> Breach | None:
        if scored(self.graph, node.condition):
            return self.has_no_by(node)
        if node.reducer is Reducer.COUNT:
            dialect = "rasp, since crasp counts only the past" if self._reach(node.condition).last > 0 else "crasp"
            hint = f"use `exists` to ask for at least one, or @dialect {dialect}"
            return Breach(node, "brasp cannot count; crasp can", hint)
        if node.reducer in _FORBIDDEN:
            return Breach(node, *_FORBIDDEN[node.reducer])
        masks, scores = self.condition(node)
        if not self._split(self.graph.all_of(masks)).window.mask:
            odd = next((part for part in masks if not self._split(part).window.mask), masks[-1])
            return Breach(node, f"this is not one of the five masks, and {_SCORE}", _MASKS, part=odd)
        if reader := next(filter(_reads_position, scores), None):
            return Breach(node, f"{_SCORE}, and this is not one of the five masks", _MASKS, part=reader)
        if _compares_positions(node.value):
            return Breach(
                node, "a brasp value may not read positions", "only the mask may compare j with i", part=node.value
            )
        if _is_position(node.value) or _is_position(node.default):
            return Breach(node, _VALUE, "fetch what stands at that position, such as tokens(j), or use @dialect rasp")
        return None
