"""Single values, faults among them, and running summaries of many: what generation computes with."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from rasp.graph.nodes import Apply, Attend, Node, Op, Reducer
from rasp.graph.operators import Fault, evaluate
from rasp.interpreter.columns.arrays import quotient
from rasp.interpreter.columns.faults import cannot_add
from rasp.words import Atom


@dataclass(frozen=True, slots=True)
class Failure:
    node: Node
    cause: str
    position: int


Value = Atom | Failure
Snapshot = Mapping[Node, Value]  # the sequences at one position


def outcome(node: Apply, args: Sequence[Any], position: int) -> Value:
    if Failure not in map(type, args):
        try:
            return evaluate(node.op, args, node.table)
        except Fault as fault:
            return Failure(node, str(fault), position)
    deciding = node.op is Op.OR
    result: Value = next(arg for arg in args if type(arg) is Failure)
    if node.op is Op.IF and type(args[0]) is not Failure:
        result = args[1] if args[0] else args[2]
    elif node.op in (Op.AND, Op.OR) and not node.strict and deciding in args:
        result = deciding
    return result


class Summary:
    """All that one reducer needs to know of a set of positions and their values."""

    __slots__ = ("count", "endless", "item", "position", "rank", "reducer", "rounded", "total")

    def __init__(self, reducer: Reducer) -> None:
        self.reducer = reducer
        self.count = 0
        # The item of the highest rank, which is the one to give, or to blame.
        self.item: Any = False
        self.position = -1
        self.rank: Any = None
        self.total: int | Fraction = 0
        self.endless = 0.0  # the sum of the floats that are not finite
        self.rounded = False  # whether there was a float

    def add(self, item: Any, position: int, times: int = 1) -> None:
        self.count += times
        self._offer(item, position)
        if self.reducer in _ADDING and not isinstance(item, str | Failure):
            if not isinstance(item, float):
                self.total += item * times
                return
            self.rounded = True
            if math.isfinite(item):
                self.total += Fraction(item) * times
            else:
                self.endless += item

    def merge(self, other: Summary) -> None:
        """Given that the other is not empty."""
        self.count += other.count
        if self.reducer in _EXTREME:
            self._offer(other.item, other.position)
        elif self.rank is None or other.rank > self.rank:
            self.item, self.position, self.rank = other.item, other.position, other.rank
        if self.reducer in _ADDING:
            self.total += other.total
            self.endless += other.endless
            self.rounded |= other.rounded

    def _offer(self, item: Any, position: int) -> None:
        reducer = self.reducer
        rank: Any = -position if reducer is Reducer.LEFTMOST else position
        if reducer in _ADDING:
            rank = isinstance(item, str | Failure), -position
        elif reducer in _EXTREME:
            level = 2 if isinstance(item, Failure) else item != item
            if self.rank is not None and level == self.rank[0] == 0 and item != self.item:
                below = (isinstance(item, str), item) < (isinstance(self.item, str), self.item)
                if below != (reducer is Reducer.MIN):
                    return
                self.rank = None
            rank = level, position
        if self.rank is None or rank > self.rank:
            self.item, self.position, self.rank = item, position, rank

    def result(self, node: Attend, position: int) -> Value:
        """Given that it is not empty."""
        reducer = self.reducer
        if reducer is Reducer.COUNT:
            return self.count
        if reducer not in _ADDING or isinstance(self.item, Failure) or (reducer is Reducer.MEAN and self.count == 1):
            item: Value = self.item
            return item
        if isinstance(self.item, str):
            return Failure(node, cannot_add(reducer), position)
        if not self.rounded:
            return int(self.total) if reducer is Reducer.SUM else quotient(int(self.total), self.count)
        total = self.endless or quotient(self.total.numerator, self.total.denominator)
        return total if reducer is Reducer.SUM else total / self.count


_ADDING = frozenset({Reducer.SUM, Reducer.MEAN})
_EXTREME = frozenset({Reducer.MAX, Reducer.MIN})
