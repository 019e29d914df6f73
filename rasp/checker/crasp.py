"""The rules of `crasp`: attention counts the past, and arithmetic on counts is linear.

The pass marks each node that may grow with the word: a count, the position, and their sums. A marked node may only be
added, scaled, chosen or compared, unless the analysis of values shows that it is bounded after all.
"""

from __future__ import annotations

from dataclasses import replace

from rasp.checker.rules import Breach, Rules
from rasp.graph.built import Built
from rasp.graph.conditions import comparison, formula, is_connective, offsets
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Node, Op, Reducer, TopScore
from rasp.graph.operators import COMPARISONS
from rasp.graph.values import Values

_LINEAR = frozenset({Op.ADD, Op.SUB, Op.NEG, Op.MIN, Op.MAX, Op.IF, Op.ROUND, Op.INT})
_TESTS = COMPARISONS | {Op.TRUTH, Op.IN}

_ONE_POSITION = "use @dialect brasp, or rasp to count as well; with the option local, `exists [j == i - 1]` looks back"
_EXTREME = "crasp attends with count, exists and forall; use @dialect rasp"
_FORBIDDEN = {
    Reducer.LEFTMOST: ("crasp has no leftmost; brasp has", _ONE_POSITION),
    Reducer.RIGHTMOST: ("crasp has no rightmost; brasp has", _ONE_POSITION),
    Reducer.MAX: ("crasp has no max over positions", _EXTREME),
    Reducer.MIN: ("crasp has no min over positions", _EXTREME),
    Reducer.SUM: (
        "crasp has no sum",
        "write it as a combination of counts, such as `2 * count [j <= i] a(j) - count [j <= i] b(j)`",
    ),
    Reducer.MEAN: ("crasp cannot average", "crasp can count: compare `2 * count [j <= i] a(j)` with `i + 1`"),
}
_DIVISION = ("crasp arithmetic is linear: it has no division", "multiply the other side of the comparison instead")
_NOT_LINEAR = {
    Op.MUL: (
        "crasp arithmetic is linear: a count or a position can be multiplied only by an integer constant",
        "write `c(i) if p(i) else 0` to multiply by a Boolean; other products need @dialect rasp",
    ),
    Op.MOD: (
        "crasp has no remainder of a count, or of any other unbounded number",
        "the option periodic allows exactly `i % m`, for a constant m; other remainders need @dialect rasp",
    ),
    Op.POW: ("crasp arithmetic is linear: it has no powers", "use @dialect rasp"),
    Op.DIV: _DIVISION,
    Op.FLOORDIV: _DIVISION,
}
_NOT_FINITE = (
    "crasp can only add, scale, choose and compare unbounded numbers",
    "cap the number first, as in `min(c(i), 3)`, so that it comes from a finite set",
)
_NOT_INTEGER = (
    "crasp numbers are integers: a count cannot be combined with a fraction or a string",
    "scale both sides to integers, as in `2 * c(i) > 1` for `c(i) > 0.5`",
)


class Crasp(Rules):
    name = "crasp"

    def __init__(self, built: Built) -> None:
        super().__init__(built)
        # `Values` can be slow on large tables, so it is asked only about what the node's form does not settle.
        self._values = Values(built.alphabet)
        self._numbers: set[Node] = {self.graph.position}

    def _restricts_offset(self, part: Node) -> bool:
        """Also `!=`, and offsets joined by `or` and `not`."""
        atoms = (comparison(self.graph, node) for node in formula(part) if not is_connective(node))
        return all(atom and offsets(self.graph, replace(atom, op=Op.EQ)) for atom in atoms)

    def _check(self, node: Node) -> Breach | None:
        if isinstance(node, Attend):
            return self._check_attention(node)
        if self._numbers.isdisjoint(node.inputs):
            return None
        if not isinstance(node, Apply):
            self._numbers.add(node)
            return None
        scaled = node.op is Op.MUL and any(isinstance(arg, Const) for arg in node.args)
        linear = scaled or node.op in _LINEAR or node.op in _TESTS
        if linear and all(arg.kind in Kind.WHOLE or self._values[arg].kind in Kind.WHOLE for arg in node.args):
            if node.op not in _TESTS:
                self._numbers.add(node)
            return None
        if all(self._values[arg].finite for arg in node.args if arg in self._numbers):
            return None
        return Breach(node, *(_NOT_INTEGER if linear else _NOT_LINEAR.get(node.op, _NOT_FINITE)))

    def _check_attention(self, node: Attend) -> Breach | None:
        if isinstance(node, TopScore):
            return self.has_no_by(node)
        if node.reducer in _FORBIDDEN:
            return Breach(node, *_FORBIDDEN[node.reducer])
        if node.reducer is Reducer.COUNT:
            self._numbers.add(node)
        masks, scores = self.condition(node)
        if self.graph.false in scores:  # the graph drops the mask of a condition that never holds
            return None
        if reader := next((part for part in scores if not isinstance(part, Key)), None):
            hint = "count each case on its own, then choose at i: `ca(i) if Q_a(i) else cb(i)`"
            return Breach(node, "a crasp condition reads only j, and this one reads i", hint, part=reader)
        mask = self.graph.all_of(masks)
        if self._reach(mask).last > 0:
            hint = "at the last position, where the verdict is read, `j <= i` covers the word and i + 1 is its length"
            message = "crasp counts only the past: the mask must be j <= i or j < i"
            return Breach(node, message, hint, part=next(iter(masks), None))
        parts = self._split(mask)
        if parts.window.mask and not parts.rest and not parts.orders:
            return None
        return self.needs("local", node, "a bound on i - j", masks[-1])
