"""What the test of an `if` says about the values in its branches.

In `x if 0 <= x < 30 else 0`, the first branch counts only where x passes both comparisons. Each such comparison, or
test of membership, is a `Guard` on one node. `Values` narrows that node's facts by it while it works out the branch.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from rasp.graph.bounds import Range
from rasp.graph.facts import Facts
from rasp.graph.nodes import KIND_OF_TYPE, Apply, Const, Kind, Lookup, Node, Op
from rasp.graph.operators import COMPARISONS, MIRRORED, NEGATED, Fault, evaluate
from rasp.words import Atom

_MOST_PARTS = 32  # of one test, so that a guard costs the same in a program of any size


@dataclass(frozen=True)
class Guard:
    """`subject op other` is known to be `holds`. For `in` there is no other, but a table."""

    subject: Node
    op: Op
    other: Node | None
    table: Lookup | None
    holds: bool

    def narrowed(self, facts: Facts, facts_of: Callable[[Node], Facts]) -> Facts:
        """The subject's facts where the guard holds. It narrows either the list of values or the range."""
        other = None if self.other is None else facts_of(self.other)
        if facts.values is not None:
            return replace(facts, values=self._admitted(facts, facts.values, other))
        if other is None:
            keys = self.table.entries if self.table and self.holds else None
            return facts if keys is None else replace(facts, values=tuple(_equal_to(keys, facts.kind)))
        op = self.op if self.holds else NEGATED[self.op]
        if op is Op.EQ and other.values is not None:
            return replace(facts, values=tuple(_equal_to(other.values, facts.kind)))
        # `not (x < y)` is `x >= y` only if neither is a NaN.
        if op is Op.NE or (not self.holds and (facts.may_be_nan or other.may_be_nan)):
            return facts
        is_strict = op in (Op.LT, Op.GT) and (facts.kind | other.kind) in Kind.WHOLE
        gap = Range.between(int(is_strict), int(is_strict))
        low = None if op in (Op.LT, Op.LE) else (other.range + gap).low
        high = None if op in (Op.GT, Op.GE) else (other.range - gap).high
        return replace(facts, range=facts.range & Range(low, high), may_be_nan=False)

    def _admitted(self, facts: Facts, values: tuple[Atom, ...], other: Facts | None) -> tuple[Atom, ...]:
        op, admits = self.op if self.holds else NEGATED.get(self.op), self._admits(other)
        if facts.kind in Kind.NUMBER and op in (Op.LT, Op.LE, Op.GT, Op.GE):
            # The values ascend, so those that pass stand at one end.
            if op in (Op.GT, Op.GE):
                return values[bisect_left(values, True, key=admits) :]
            return values[: bisect_left(values, True, key=lambda value: not admits(value))]
        return tuple(filter(admits, values))

    def _admits(self, other: Facts | None) -> Callable[[Atom], bool]:
        """Whether the subject may have a value. Where the test is a fault, no branch is taken."""
        rests: list[tuple[Atom, ...]] = [()]
        if other is not None:
            values, op = other.values, self.op if self.holds else NEGATED[self.op]
            is_mixed = Kind.STR in other.kind and other.kind is not Kind.STR
            if not values or is_mixed or (len(values) > 1 and op is Op.NE):
                return lambda _: True
            if op is Op.EQ:
                return set(values).__contains__
            rests = [(values[0],), (values[-1],)]  # if any value satisfies an order, the least or the greatest does

        def admits(value: Atom) -> bool:
            with suppress(Fault):
                return any(evaluate(self.op, (value, *rest), self.table) == self.holds for rest in rests)
            return False

        return admits


Guards = Sequence[Guard]


def guards_of(test: Node, holds: bool) -> Iterator[Guard]:
    """What follows from the test's being true, or false."""
    pending = [(test, holds)]
    for _ in range(_MOST_PARTS):
        if not pending:
            return
        part, holds = pending.pop()
        if not isinstance(part, Apply):
            continue
        if part.op is Op.NOT:
            pending.append((part.args[0], not holds))
        elif part.op is (Op.AND if holds else Op.OR):
            pending += [(arg, holds) for arg in part.args]
        elif part.op is Op.IN:
            yield Guard(part.args[0], Op.IN, None, part.table, holds)
        elif part.op in COMPARISONS:
            left, right = part.args
            for subject, op, other in ((left, part.op, right), (right, MIRRORED[part.op], left)):
                if not isinstance(subject, Const):
                    yield Guard(subject, op, other, part.table, holds)


def reads_any(node: Node, tested: Container[Node], depth: int) -> bool:
    """Whether it is one of the tested nodes, or is made from one by at most `depth` operators."""
    if node in tested:
        return True
    return depth > 0 and isinstance(node, Apply) and any(reads_any(arg, tested, depth - 1) for arg in node.args)


def _equal_to(values: Iterable[Atom], kind: Kind) -> Iterator[Atom]:
    """Every value of that kind that equals one of these: for 0, that may be False, 0, 0.0 and -0.0."""
    for value in values:
        for value_type, own_kind in KIND_OF_TYPE.items():
            with suppress(ValueError, OverflowError):
                if own_kind in kind and (equal := value_type(value)) == value:
                    yield equal
        if value == 0 and Kind.FLOAT in kind:
            yield from (0.0, -0.0)
