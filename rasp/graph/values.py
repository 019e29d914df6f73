"""What values each node can take, on any word. Sound: it may name values that never occur, and misses none.

Nodes are taken inputs first. While the arguments have few values, the operator is simply tried on all of them. Past
that, only ranges are carried on. A function of the token alone is tabulated by token, so `x - x` is known to be 0.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from rasp.graph.bounds import COUNTS, LENGTH, POSITIONS, UNIT, ZERO, Range
from rasp.graph.facts import Facts, of_arithmetic, of_mean, of_sum
from rasp.graph.guards import Guards, guards_of, reads_any
from rasp.graph.nodes import (
    KIND_OF_TYPE,
    Apply,
    Attend,
    Const,
    Key,
    Kind,
    Node,
    Op,
    Position,
    Reducer,
    Token,
    identity,
    walk,
)
from rasp.graph.operators import ON_INTEGERS, Fault, evaluate, integer_results
from rasp.words import Atom

__all__ = ["MAX_LISTED_VALUES", "Facts", "Values", "in_order", "outcome"]

MAX_LISTED_VALUES = 4096
_MAX_COMBINATIONS = 1 << 16
_GUARD_DEPTH = 4  # operators between a branch and what its guard tests


def in_order(values: Iterable[Atom]) -> list[Atom]:
    """Numbers, then strings."""
    return sorted(values, key=lambda value: (isinstance(value, str), value))


_BOOLEAN = Facts(Kind.BOOL, UNIT, True, (False, True))


def _is_gapless(facts: Facts) -> bool:
    if facts.kind not in (Kind.INT, Kind.BOOL) or not facts.values:
        return False
    return int(facts.values[-1]) - int(facts.values[0]) == len(facts.values) - 1


def _is_small_integer(facts: Facts) -> bool:
    """Its range has ends only up to 2^256, which is far within the limit on integers."""
    return facts.kind is Kind.INT and bool(facts.values) and facts.range.degree == 0


class Values:
    """`values[node]` is its `Facts`, worked out on demand. A pairwise node's cover every pair."""

    def __init__(self, alphabet: Sequence[Atom] | None, most_listed: int = MAX_LISTED_VALUES) -> None:
        self.most_listed = most_listed
        self._alphabet = None if alphabet is None else tuple(alphabet)
        self._facts: dict[Node, Facts] = {}

    def __getitem__(self, root: Node) -> Facts:
        if root not in self._facts:
            for node in walk([root], self._facts):
                self._facts[node] = self._infer(node)
        return self._facts[root]

    def narrow(self, node: Node, span: Range) -> None:
        """Records a range that the caller has proved."""
        facts = self[node]
        if facts.values is None:
            self._facts[node] = self._ranged(facts.kind, facts.range & span, facts.finite, facts.may_be_nan)

    def _infer(self, node: Node) -> Facts:
        match node:
            case Const():
                by_token = self._alphabet and (node.value,) * len(self._alphabet)
                return replace(self._listed([node.value]), by_token=by_token)
            case Token() if self._alphabet is not None:
                return replace(self._listed(self._alphabet), by_token=self._alphabet)
            case Token():
                return Facts(Kind.ANY, finite=True, may_be_nan=True)
            case Position():
                return Facts(Kind.INT, POSITIONS)
            case Key():
                return replace(self._facts[node.sequence], by_token=None)
            case Apply():
                return self._applied(node, [self._facts[arg] for arg in node.args])
        assert isinstance(node, Attend)
        return self._attended(node)

    def _applied(self, node: Apply, args: list[Facts]) -> Facts:
        columns = [arg.by_token for arg in args if arg.by_token is not None]
        if len(columns) == len(args):
            by_token = tuple(outcome(node, row) for row in zip(*columns))
            return replace(self._listed(by_token), by_token=by_token)
        if node.kind is Kind.BOOL and node.op in (Op.AND, Op.OR):
            return _BOOLEAN
        if node.op is Op.IF:
            return self._chosen(node, [], _GUARD_DEPTH)
        lists = [arg.values for arg in args if arg.values is not None]
        gapless = node.op in (Op.ADD, Op.SUB) and all(map(_is_gapless, args))  # then the range says it all
        if len(lists) == len(args) and math.prod(map(len, lists)) <= _MAX_COMBINATIONS and not gapless:
            if node.op in ON_INTEGERS and all(map(_is_small_integer, args)):
                return self._listed(integer_results(node.op, lists))
            return self._listed(outcome(node, row) for row in product(*lists))
        if node.op is Op.LOOKUP and node.table is not None:
            return self._listed(node.table.entries.values())
        return self._completed(of_arithmetic(node, args))

    def _chosen(self, node: Apply, guards: Guards, depth: int) -> Facts:
        """Of an `if`. Each branch counts only with the values that it has where it is taken."""
        branches = (
            self._facts[branch]
            if isinstance(branch, Const)
            else self._guarded(branch, [*guards, *guards_of(node.args[0], taken)], depth)
            for branch, taken in zip(node.args[1:], (True, False))
        )
        facts = self._either(*branches)
        if Kind.FLOAT in facts.kind and facts.kind in Kind.NUMBER:
            # `c / 2 if c < 10 else 0` keeps only its range. A list would ask the compiler for a table of all of c / 2.
            own = [self._facts[branch] for branch in node.args[1:]]
            if any(branch.values is None for branch in own):
                return replace(facts, values=None, finite=all(branch.finite for branch in own))
        return facts

    def _guarded(self, node: Node, guards: Guards, depth: int) -> Facts:
        """Its facts where the guards hold, worked out again from those of the nodes that they test."""
        facts = self._facts[node]
        tested = {guard.subject for guard in guards}
        if depth and isinstance(node, Apply) and any(reads_any(arg, tested, depth - 1) for arg in node.args):
            if node.op is Op.IF:
                again = self._chosen(node, guards, depth - 1)
            else:
                again = self._applied(node, [self._guarded(arg, guards, depth - 1) for arg in node.args])
            # The node's own facts may know what this pass forgets, such as that two arguments go together.
            if facts.values is None or (again.values is not None and len(again.values) < len(facts.values)):
                facts = again if again.values is not None else replace(again, range=again.range & facts.range)
        for guard in guards:
            if guard.subject is node:
                narrowed = guard.narrowed(facts, self._facts.__getitem__)
                thinned = facts.kind is Kind.INT and facts.values is not None and narrowed.values
                facts = self._integers(thinned) if thinned else self._completed(narrowed)
        return facts

    def _attended(self, node: Attend) -> Facts:
        value, default = self._facts[node.value], self._facts[node.default]
        everything = isinstance(node.condition, Const) and bool(node.condition.value)
        counts = LENGTH if everything else COUNTS
        match node.reducer:
            case Reducer.EXISTS:
                return _BOOLEAN
            case Reducer.COUNT:
                return Facts(Kind.INT, counts)
            case Reducer.SUM:
                return self._completed(of_sum(value, counts))
            case Reducer.MEAN if value.kind & Kind.NUMBER:
                value = of_mean(value)
        return replace(value, by_token=None) if everything else self._either(value, default)

    def _completed(self, facts: Facts) -> Facts:
        """With the range that its values give, or else the values that its range gives."""
        if facts.values is not None:
            return self._listed(facts.values)
        return self._ranged(facts.kind, facts.range, facts.finite, facts.may_be_nan)

    def _listed(self, values: Iterable[Atom | None]) -> Facts:
        values = list(values)
        if set(map(type, values)) == {int}:  # the commonest case, and the one with the longest lists
            return self._integers(sorted(dict.fromkeys(values)))
        typed = {identity(value): value for value in values if value is not None}
        kind = Kind.NONE
        for value_type in set(map(type, typed.values())):
            kind |= KIND_OF_TYPE[value_type]
        numbers = [value for value in typed.values() if not isinstance(value, str)]
        if any(value != value for value in numbers):
            return Facts(kind, finite=True, may_be_nan=True)
        span = Range.between(min(numbers), max(numbers)) if numbers else ZERO
        return Facts(kind, span, True, tuple(in_order(typed.values())) if len(typed) <= self.most_listed else None)

    def _integers(self, ascending: Sequence[Any]) -> Facts:
        listed = tuple(ascending) if len(ascending) <= self.most_listed else None
        return Facts(Kind.INT, Range.between(ascending[0], ascending[-1]), True, listed)

    def _ranged(self, kind: Kind, span: Range, finite: bool = False, may_be_nan: bool = False) -> Facts:
        if kind is Kind.BOOL:
            return _BOOLEAN
        low, high = span.up_to(math.inf)
        if kind in Kind.WHOLE and low > -math.inf and high < math.inf:
            if kind is Kind.INT and high - low < self.most_listed:
                return Facts(kind, span, True, tuple(range(math.ceil(low), math.floor(high) + 1)))
            finite = True
        return Facts(kind, span, finite, may_be_nan=may_be_nan)

    def _either(self, left: Facts, right: Facts) -> Facts:
        if left.values is not None and right.values is not None:
            return self._listed(left.values + right.values)
        spans = [facts.range for facts in (left, right) if facts.kind & Kind.NUMBER] or [ZERO]
        nan = left.may_be_nan or right.may_be_nan
        return self._ranged(left.kind | right.kind, spans[0] | spans[-1], left.finite and right.finite, nan)


def outcome(node: Apply, args: Sequence[Atom | None]) -> Atom | None:
    """The operator's value, where None stands for a fault."""
    if None in args:
        if node.op is Op.IF and args[0] is not None:
            return args[1] if args[0] else args[2]
        deciding = node.op is Op.OR
        return deciding if node.op in (Op.AND, Op.OR) and deciding in args else None
    try:
        return evaluate(node.op, args, node.table)  # type: ignore[arg-type]
    except Fault:
        return None
