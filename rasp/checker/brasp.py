"""The rules of `brasp`. Values need no analysis: with no counting and no positions, each set of them is finite."""

from __future__ import annotations

from collections.abc import Iterator

from rasp.checker.rules import Breach, Rules, is_periodic
from rasp.graph.nodes import Apply, Attend, Key, Node, Op, Position, Reducer

_ATTENTION = "brasp attends with leftmost, rightmost, exists and forall"
_FORBIDDEN = {
    Reducer.COUNT: ("brasp cannot count; crasp can", "use `exists` to ask for at least one, or @dialect crasp"),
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


def _is_position(node: Node) -> bool:
    return isinstance(node.sequence if isinstance(node, Key) else node, Position)


def _computes_on_position(node: Node) -> bool:
    node = node.sequence if isinstance(node, Key) else node
    return isinstance(node, Apply) and not is_periodic(node) and any(map(_is_position, node.args))


class Brasp(Rules):
    """Every use of the position shares one node, which has no origin, so the breach lies with what reads it."""

    name = "brasp"

    def breaches(self, root: Node) -> Iterator[Breach]:
        if _is_position(root):
            yield Breach(root, _VALUE, _INDEX_ONLY)
        yield from super().breaches(root)

    def operands(self, node: Node) -> tuple[Node, ...]:
        # An attention speaks first about its own faults: it knows whether a position stands in its score.
        return () if isinstance(node, Attend) and self._check(node) else super().operands(node)

    def _check(self, node: Node) -> Breach | None:
        if isinstance(node, Attend):
            return self._check_attention(node)
        if not isinstance(node, Apply) or not _computes_on_position(node):
            return None
        hint = "the option periodic allows exactly `i % m`, for a constant m" if node.op is Op.MOD else _INDEX_ONLY
        return Breach(node, "brasp cannot use a position as a number: its values are not from a finite set", hint)

    def _check_attention(self, node: Attend) -> Breach | None:
        if node.reducer in _FORBIDDEN:
            return Breach(node, *_FORBIDDEN[node.reducer])
        masks, scores = self.condition(node)
        if not self._split(self.graph.all_of(masks)).window.mask:
            odd = next((part for part in masks if not self._split(part).window.mask), masks[-1])
            return Breach(node, f"this is not one of the five masks, and {_SCORE}", _MASKS, part=odd)
        if reader := next(filter(_computes_on_position, scores), None):
            return Breach(node, f"{_SCORE}, and this is not one of the five masks", _MASKS, part=reader)
        if _is_position(node.value) or _is_position(node.default):
            return Breach(node, _VALUE, "fetch what stands at that position, such as tokens(j), or use @dialect rasp")
        return None
