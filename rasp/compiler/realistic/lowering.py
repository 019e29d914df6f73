"""Turns a program's graph into slots, one node at a time.

It works on the graph as it was written. The minimal style's rewriting looks through names, to fuse `depth(i) == 0` into
the counts behind it. Here each named sequence gets a slot, and whatever reads the sequence reads that slot alone.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial, reduce
from operator import add, eq
from typing import Any

import numpy as np

from rasp.compiler.provenance import Purpose
from rasp.compiler.realistic.heads import Heads, Selection
from rasp.compiler.realistic.slots import Pick, Slot
from rasp.compiler.realistic.tables import NEVER, Axis, Table, Tables, held_in
from rasp.compiler.target import Refusal
from rasp.graph.built import Built
from rasp.graph.conditions import assume, formula, is_connective, pairwise_conjuncts, sides
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Node, Op, Position, Reducer, Token, walk, walk_pairwise
from rasp.graph.operators import COMPARISONS
from rasp.graph.values import outcome

_NOTHING = ()  # what a head fetches where no position passes; no sequence has this value
_LARGEST_SUMMAND, _MOST_COUNTED_APART, _MOST_SPLITS = 256, 4, 3


class Lowering:
    def __init__(self, built: Built, length: int, purposes: Mapping[Node, Purpose], roots: Sequence[Node]) -> None:
        assert built.alphabet
        self.tables = tables = Tables(built.alphabet, length)
        self.named: dict[Node, Slot] = {}
        self._graph, self._heads = built.graph.copy(), Heads(tables)
        self._names = {binding.node for binding in built.sequences.values()}
        self._done: dict[Node, Table] = {}
        self._prints_numbers = built.next is not None or any(map(_may_print_a_number, walk(roots)))
        for node in walk(roots, inputs=self._needed):
            if not node.pairwise:
                tables.purpose = purposes.get(node, tables.purpose)
                self._done[node] = self._located(node, self._sequence(node))

    def __getitem__(self, node: Node) -> Table:
        return self._done[node]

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
            total = self._total(self._selection(window), reduce(partial(tables.apply, add), amounts))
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
                done[node] = tables.readable(self._done[node.sequence]).at_key()
            elif isinstance(node, Apply) and node.pairwise:
                done[node] = tables.apply(partial(_outcome, node), *(done[arg] for arg in node.args))
            elif isinstance(node, Const):
                done[node] = tables.constant(node.value)
            else:
                done[node] = tables.readable(self._done[node])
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
            return self._extreme(selection, value, default, node.reducer is Reducer.MAX)
        if node.reducer is Reducer.COUNT:
            return tables.apply(lambda count, default: count or default, self._count(node.condition), default)
        if node.reducer is Reducer.SUM:
            return self._sum(selection, value, default)
        if node.reducer is Reducer.MEAN and not is_text and not self._heads.is_unique(selection):
            return self._mean(selection, value, default)
        return self._fetch(selection, value, default, node.reducer is Reducer.RIGHTMOST)

    def _fetch(self, selection: Selection, value: Table, default: Table, last: bool = False) -> Table:
        query, key, codes = self.tables.two_sided(value)
        if len(np.unique(codes, axis=0)) == 1 and len(default.codes) == 1:
            return self._heads.pick_end(selection, Table((Axis(key),), codes[0]), int(default.codes[0]), last)
        columns, numbers = self._columns(key, codes)
        fetched = self._heads.pick_end(selection, numbers, self.tables.code(_NOTHING), last)
        return self._finished(query, columns, fetched, default)

    def _extreme(self, selection: Selection, value: Table, default: Table, greatest: bool) -> Table:
        tables = self.tables
        query, key, codes = tables.two_sided(value)
        columns, numbers = self._columns(key, codes)
        items = [[tables.values[code] if code != NEVER else None for code in row] for row in columns]
        if any(item != item or (item == 0 and str(item) == "-0.0") for row in items for item in row):
            raise self._refusal("the greatest or least of values among which is a NaN or -0.0")
        for row in items:
            self._require_one_spelling(row, "the greatest or least")
        ranks = np.array([np.argsort(sorted(range(len(row)), key=lambda at: _rank(row[at]))) for row in items])
        ranks = (ranks if greatest else ranks.max() - ranks)[:, [tables.values[code] for code in numbers.cells]]
        order = (query, key, ranks) if ranks.any() else None
        fetched = self._heads.pick(selection, numbers, tables.code(_NOTHING), order)
        return self._finished(query, columns, fetched, default)

    def _columns(self, key: Slot, codes: Any) -> tuple[Any, Table]:
        """The distinct columns of a value's matrix, and the number of its column as a function of the key."""
        columns, places = np.unique(codes, axis=1, return_inverse=True)
        return columns, Table((Axis(key),), self.tables.numbered(places.ravel().tolist()))

    def _finished(self, query: Slot, columns: Any, fetched: Table, default: Table) -> Table:
        """The value at i, once the number of its column has been fetched."""
        tables = self.tables

        def value(row: int, column: Any) -> Any:
            return _NOTHING if column is _NOTHING else tables.values[max(columns[row, column], 0)]

        rows = Table((Axis(query),), tables.numbered(range(query.size)))
        found = tables.apply(value, tables.constant(0) if query is tables.word else rows, fetched)
        if _NOTHING not in tables.values_of(found):
            return found
        return tables.apply(lambda found, default: default if found is _NOTHING else found, found, default)

    def _count(self, condition: Node) -> Table:
        counts = []
        for case in self._disjoint_cases(condition, _MOST_SPLITS):
            tests = [self._pairs(part) for part in self._parts(case, keys=True)]
            amount = self.tables.apply(_product, self.tables.constant(1), *tests)
            counts.append(self._total(self._selection(self._parts(case, keys=False)), amount))
        return reduce(partial(self.tables.apply, add), counts)

    def _disjoint_cases(self, condition: Node, splits: int) -> Iterator[Node]:
        """`x(j) < x(i) or (x(j) == x(i) and j < i)` as one test needs a dimension for each pair of x and position."""
        graph = self._graph
        for part in pairwise_conjuncts(graph, condition) if splits else ():
            if is_connective(part) and min(map(len, sides(part))) > 1:
                atom = next(formula(part))
                if atom.pairwise and not isinstance(atom, Key):
                    for holds, test in ((True, atom), (False, graph.apply(Op.NOT, atom))):
                        if (rest := assume(graph, condition, atom, holds)) is not graph.false:
                            yield from self._disjoint_cases(graph.apply(Op.AND, test, rest), splits - 1)
                    return
        yield condition

    def _total(self, selection: Selection, amount: Table) -> Table:
        """The sum of integers that are read at j."""
        at_query = Table(tuple(Axis(axis.slot) for axis in amount.axes), amount.cells)
        return self._heads.total(selection, self.tables.readable(at_query))

    def _exact_sum(self, selection: Selection, value: Table) -> Table:
        """As fractions. One head adds multiples of a common unit; other values are each counted by a head."""
        tables = self.tables
        if any(isinstance(item, float) and not math.isfinite(item) for item in tables.values_of(value)):
            raise self._refusal("a sum of values that may be infinite")
        exact = tables.apply(lambda item: Fraction(0 if isinstance(item, str | None) else item), value)
        amounts = [amount for amount in tables.values_of(exact) if amount] or [Fraction(1)]
        unit = Fraction(math.gcd(*(a.numerator for a in amounts)), math.lcm(*(a.denominator for a in amounts)))
        reads_query = any(not axis.at_key and axis.slot is not tables.word for axis in exact.axes)
        if not reads_query and max(map(abs, amounts)) <= _LARGEST_SUMMAND * unit:
            _, key, codes = tables.two_sided(tables.apply(lambda amount: int(amount / unit), exact))
            return tables.apply(unit.__mul__, self._total(selection, Table((Axis(key),), codes[0])))
        if len(amounts) > _MOST_COUNTED_APART:
            why = "read both i and j" if reads_query else "are not small multiples of one number"
            raise self._refusal(f"a sum of more than {_MOST_COUNTED_APART} different values that {why}")
        totals = []
        for amount in amounts:
            only = self._heads.selection([tables.apply(partial(eq, amount), exact)])
            both = Selection(selection.allowed & only.allowed, selection.tests + only.tests)
            totals.append(tables.apply(amount.__mul__, self._total(both, tables.constant(1))))
        return reduce(partial(tables.apply, add), totals)

    def _sum(self, selection: Selection, value: Table, default: Table) -> Table:
        tables = self.tables
        kind = float if self._one_type(value, "a sum") is float else int
        total = tables.apply(kind, self._exact_sum(selection, value))
        if default.codes.tolist() == [tables.code(kind(0))]:
            return total
        found = self._fetch(selection, tables.constant(True), tables.constant(False))
        return tables.apply(lambda found, total, default: total if found else default, found, total, default)

    def _mean(self, selection: Selection, value: Table, default: Table) -> Table:
        tables, kind = self.tables, self._one_type(value, "a mean")
        numbers = [item for item in tables.values_of(value) if item is not None]
        if any(isinstance(item, str) for item in numbers):
            raise self._refusal("a mean of values that may be strings or numbers")

        def mean(total: Fraction, count: int) -> Any:
            if count == 0:
                return _NOTHING
            if not count * Fraction(min(numbers)) <= total <= count * Fraction(max(numbers)):
                return None  # the two heads cannot give this pair, unless a value is a fault
            return kind(total) if count == 1 else float(total) / count

        found = tables.apply(mean, self._exact_sum(selection, value), self._total(selection, tables.constant(1)))
        if _NOTHING not in tables.values_of(found):
            return found
        return tables.apply(lambda found, default: default if found is _NOTHING else found, found, default)

    def _one_type(self, value: Table, what: str) -> type:
        """The widest type among the values. Only printing tells 1 from 1.0, so otherwise that one serves for all."""
        types = {type(item) for item in self.tables.values_of(value) if not isinstance(item, str | None)}
        negative_zero = any(str(item) == "-0.0" for item in self.tables.values_of(value))
        if self._prints_numbers and (len(types) > 1 or negative_zero):
            raise self._refusal(f"{what} of numbers of several types, or of -0.0, in a program that prints numbers")
        return float if float in types else int if int in types else bool

    def _require_one_spelling(self, items: Sequence[Any], what: str) -> None:
        if self._prints_numbers and len(set(items)) < len(set(map(repr, items))):
            raise self._refusal(f"{what} of equal numbers of several types, in a program that prints numbers")

    def _refusal(self, what: str) -> Refusal:
        purpose = self.tables.purpose
        message = f"`{purpose.name}` takes {what}, which a realistic model cannot hold exactly"
        return Refusal(message, purpose.origin, hint='`round` the values to small integers, or use style="minimal"')


def _outcome(node: Apply, *args: Any) -> Any:
    return outcome(node, args)


def _product(*factors: Any) -> int:
    """A test with a fault counts as failed: the program has no value there, so any will do."""
    return math.prod(int(factor or 0) for factor in factors)


def _rank(item: Any) -> tuple[int, Any]:
    return (0, 0) if item is None else (2 if isinstance(item, str) else 1, item)


def _may_print_a_number(node: Node) -> bool:
    if not isinstance(node, Apply) or isinstance(node.args[0], Token):
        return False
    return node.op is Op.STR or (node.op is Op.MOD and Kind.STR in node.kind)
