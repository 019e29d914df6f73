"""Turns a program's graph into slots, one node at a time.

It works on the graph as it was written. The minimal style's rewriting looks through names, to fuse `depth(i) == 0` into
the counts behind it. Here each named sequence gets a slot, and whatever reads the sequence reads that slot alone.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add, not_
from typing import Any

from rasp.compiler.provenance import Purpose
from rasp.compiler.realistic.heads import Heads, Selection
from rasp.compiler.realistic.reducers import Reducers
from rasp.compiler.realistic.slots import Pick, Slot
from rasp.compiler.realistic.tables import NEVER, Axis, Table, Tables, held_in
from rasp.graph.built import Built
from rasp.graph.conditions import assume, formula, is_connective, pairwise_conjuncts, sides
from rasp.graph.nodes import (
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
    walk,
    walk_pairwise,
)
from rasp.graph.operators import COMPARISONS
from rasp.graph.values import outcome

_MOST_SPLITS = 3
_EXACT_INTEGERS = 1 << 53


class Lowering:
    def __init__(self, built: Built, tables: Tables, purposes: Mapping[Node, Purpose], roots: Sequence[Node]) -> None:
        self.tables = tables
        self.named: dict[Node, Slot] = {}
        self._graph, self._heads = built.graph.copy(), Heads(tables)
        self._reducers = Reducers(tables, self._heads)
        self._names = {binding.node for binding in built.sequences.values()}
        self._done: dict[Node, Table] = {}
        self._purposes = purposes
        for root in roots:
            self.table(root)
        large = any(isinstance(item, int | float) and abs(item) >= _EXACT_INTEGERS for item in tables.values)
        if self._reducers.widened and (large or built.next or any(map(_may_tell_types, walk(roots)))):
            tables.purpose = self._reducers.widened
            raise self._reducers.refusal("numbers of several types, in a program that can tell them apart")

    def table(self, root: Node) -> Table:
        for node in walk([root], self._done, self._needed):
            if not node.pairwise:
                self.tables.purpose = self._purposes.get(node, self.tables.purpose)
                self._done[node] = self._located(node, self._sequence(node))
        return self._done[root]

    def _needed(self, node: Node) -> Sequence[Node]:
        if merged := self._as_one_sum(node):
            return [part for term in merged[1] for part in term.inputs]
        return node.inputs

    def _located(self, node: Node, table: Table) -> Table:
        if node not in self._names or isinstance(node, Const):
            return table
        slot = table.axes[0].slot if len(table.axes) == 1 else None
        # A head that was made for this very node holds it already, so the head's whole output carries the sequence.
        if slot and isinstance(slot.writer, Pick) and isinstance(node, Attend) and self._is_own(slot, table):
            self.named[node] = replace(slot, purpose=self.tables.purpose)
            return Table((Axis(self.named[node]),), table.cells)
        self.named[node] = self.tables.new_slot(table, self.tables.purpose)
        return held_in(self.named[node])

    def _is_own(self, slot: Slot, table: Table) -> bool:
        is_new = all(axis.slot is not slot for done in self._done.values() for axis in done.axes)
        return is_new and bool(((table.cells == slot.codes) | (table.cells == NEVER)).all())

    def _sequence(self, node: Node) -> Table:
        tables = self.tables
        match node:
            case Token():
                return held_in(tables.token)
            case Position():
                return held_in(tables.position)
            case Const():
                return tables.constant(node.value)
            case Attend():
                return self._attention(node)
        assert isinstance(node, Apply)
        if merged := self._as_one_sum(node):
            window, terms = merged
            amounts = [tables.apply(_product, *self._summand(term), tables.constant(k)) for term, k in terms.items()]
            total = self._reducers.total(self._selection(window), reduce(partial(tables.apply, add), amounts))
            if node.op in COMPARISONS:
                return tables.apply(lambda value: outcome(node, [value, 0]), total)
            return total
        return tables.apply(lambda *args: outcome(node, args), *(self._done[arg] for arg in node.args))

    def _as_one_sum(self, node: Node) -> tuple[list[Node], dict[Attend, int]] | None:
        """Two unnamed counts over the same positions, added or compared, are one head: its tests, and their signs."""
        if not (isinstance(node, Apply) and (node.op in (Op.ADD, Op.SUB) or node.op in COMPARISONS)):
            return None
        left, right = node.args
        if left is right or not (isinstance(left, Attend) and isinstance(right, Attend)) or self._names & {left, right}:
            return None
        if any(term.reducer is not Reducer.COUNT or term.default is not self._graph.const(0) for term in (left, right)):
            return None
        window, other = (self._parts(term.condition, keys=False) for term in (left, right))
        return (window, {left: 1, right: 1 if node.op is Op.ADD else -1}) if set(window) == set(other) else None

    def _parts(self, condition: Node, keys: bool) -> list[Node]:
        """The operands of the condition that read j alone, or the others."""
        return [part for part in pairwise_conjuncts(self._graph, condition) if isinstance(part, Key) is keys]

    def _summand(self, node: Attend) -> list[Table]:
        return [self._done[part.inputs[0]].at_key() for part in self._parts(node.condition, keys=True)]

    def _pairs(self, root: Node) -> Table:
        """A table of an expression that may read both i and j."""
        tables, done = self.tables, dict[Node, Table]()
        for node in walk_pairwise(root):
            if isinstance(node, Key):
                done[node] = tables.readable(self.table(node.sequence)).at_key()
            elif isinstance(node, Apply) and node.pairwise:
                done[node] = tables.apply(partial(_outcome, node), *(done[arg] for arg in node.args))
            elif isinstance(node, Const):
                done[node] = tables.constant(node.value)
            else:
                done[node] = tables.readable(self.table(node))
        return done[root]

    def _selection(self, parts: Sequence[Node], *more: Table) -> Selection:
        return self._heads.selection([*map(self._pairs, parts), *more])

    def _attention(self, node: Attend) -> Table:
        tables, default = self.tables, self._done[node.default]
        if node.reducer is Reducer.COUNT and node.default is self._graph.const(0):
            return self._count(node.condition)
        selection, value = self._selection(pairwise_conjuncts(self._graph, node.condition)), self._pairs(node.value)
        is_text = all(isinstance(item, str | None) for item in tables.values_of(value))
        if node.reducer in (Reducer.MAX, Reducer.MIN):
            return self._reducers.extreme(selection, value, default, node.reducer is Reducer.MAX)
        if node.reducer is Reducer.COUNT:
            return tables.apply(lambda count, default: count or default, self._count(node.condition), default)
        if node.reducer is Reducer.SUM:
            return self._reducers.sum(selection, value, default)
        if node.reducer is Reducer.MEAN and not is_text and not self._heads.is_unique(selection):
            return self._reducers.mean(selection, value, default)
        return self._reducers.fetch(selection, value, default, node.reducer is Reducer.RIGHTMOST)

    def _count(self, condition: Node) -> Table:
        counts = []
        for case, assumed in self._disjoint_cases(condition, _MOST_SPLITS):
            tests = [self._pairs(part) for part in self._parts(case, keys=True)]
            amount = self.tables.apply(_product, self.tables.constant(1), *tests)
            counts.append(self._reducers.total(self._selection(self._parts(case, keys=False), *assumed), amount))
        return reduce(partial(self.tables.apply, add), counts)

    def _disjoint_cases(self, condition: Node, splits: int) -> Iterator[tuple[Node, list[Table]]]:
        """`x(j) < x(i) or (x(j) == x(i) and j < i)` as one test needs a dimension for each pair of x and position.

        So it is split by whether `x(j) < x(i)` holds. A case is what is left of the condition, and what was assumed.
        A fault goes with the pairs that fail, since the rest of an `or` may still pass them.
        """
        graph = self._graph
        for part in pairwise_conjuncts(graph, condition) if splits else ():
            if is_connective(part) and min(map(len, sides(part))) > 1:
                atom = next(formula(part))
                if atom.pairwise and not isinstance(atom, Key):
                    for holds, test in ((True, bool), (False, not_)):
                        if (rest := assume(graph, condition, atom, holds)) is not graph.false:
                            first = self.tables.apply(test, self._pairs(atom))
                            for case, assumed in self._disjoint_cases(rest, splits - 1):
                                yield case, [first, *assumed]
                    return
        yield condition, []


def _outcome(node: Apply, *args: Any) -> Any:
    return outcome(node, args)


def _product(*factors: Any) -> int:
    """A test with a fault counts as failed: the program has no value there, so any will do."""
    return math.prod(int(factor or 0) for factor in factors)


def _may_tell_types(node: Node) -> bool:
    """By printing a number, or by a power, which overflows as a float and not as an integer."""
    if not isinstance(node, Apply) or (node.op is Op.STR and isinstance(node.args[0], Token)):
        return False
    if node.op is Op.POW:
        return not (isinstance(power := node.args[1], Const) and power.value in (0.5, 2, 3))
    return node.op is Op.STR or (node.op is Op.MOD and Kind.STR in node.kind)
