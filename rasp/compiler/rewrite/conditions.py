"""Cuts a condition into *cases*, which are disjoint conjunctions, and says what shape each one has.

A head's score can add up the parts of a conjunction, but has no `or`. So `c(j) == c(i) or j == 0` is cut into the case
where the counts are equal, and the case where they are not and j is 0. A table serves any clause on few values, and
such a clause is left whole.
"""

from __future__ import annotations

import math
from dataclasses import replace

from rasp.compiler.ir.heads import HeadRule, OneHead
from rasp.compiler.ir.simplify import Simplifier
from rasp.compiler.rewrite import wide_comparisons
from rasp.graph.conditions import (
    MASKS,
    Comparison,
    Condition,
    Window,
    assume,
    comparison,
    conjuncts,
    formula,
    is_connective,
    offsets,
    reach,
    sides,
    split,
)
from rasp.graph.linear import linear
from rasp.graph.nodes import Apply, Const, Kind, Node, Op, Reducer
from rasp.graph.separation import branches
from rasp.transformer.masks import Mask

_MAX_CASES = 256
_UNROLLED_WIDTH = 8
_BASE = 12
_WIDE_CLAUSE = 64  # combinations on its narrower side


class Cases:
    def __init__(self, simplifier: Simplifier) -> None:
        self._simplifier = simplifier
        self._graph = simplifier.graph

    def of(self, condition: Node, overlapping: bool = False) -> list[Condition]:
        """Cases that may overlap are simpler. They serve any attention that does not add its matches up."""
        graph = self._graph
        if reach(graph, condition).last <= 0:  # so that every case shows it, and no head looks ahead
            condition = graph.all_of([condition, *self.window(MASKS[Mask.UP_TO])])
        pending = [condition]
        found: list[Condition] = []
        while pending:
            case = self._absorbed(split(graph, pending.pop()))
            if case.window.empty:
                continue
            alternatives = self._alternatives(case, overlapping) if len(found) + len(pending) < _MAX_CASES else []
            pending += reversed(alternatives)
            if not alternatives:
                found.append(case)
        return found

    def window(self, window: Window) -> list[Node]:
        position = self._graph.position
        return [
            Comparison(position, op, self._simplifier.apply(Op.ADD, position, int(end))).node(self._graph)
            for op, end in ((Op.GE, window.first), (Op.LE, window.last))
            if math.isfinite(end)
        ]

    def clauses(self, case: Condition) -> list[Node]:
        compared = (part.node(self._graph) for part in case.equalities + case.orders)
        return [*self.window(case.window), *case.queries, *map(self._graph.key, case.keys), *compared, *case.rest]

    def node(self, case: Condition) -> Node:
        return self._graph.all_of(self.clauses(case))

    def position(self, case: Condition) -> Node | None:
        """The only position that can match, if the case names one."""
        graph = self._graph
        if case.window.first == case.window.last:
            return self._simplifier.apply(Op.ADD, graph.position, int(case.window.first))
        for key in case.keys:
            if isinstance(key, Apply) and key.op is Op.EQ and all(arg.kind in Kind.WHOLE for arg in key.args):
                gap = self._simplifier.difference(*key.args)[0]
                if gap.terms in ({graph.position: 1}, {graph.position: -1}):
                    return graph.const(-gap.constant * gap.terms[graph.position])
        return next((part.query for part in case.equalities if self._on_position(part)), None)

    def stretch(self, case: Condition) -> tuple[Node, Node | None] | None:
        """The first and last position that it allows, if the case reads i for nothing else and is not just a mask."""
        apply, position = self._simplifier.apply, self._graph.position
        if case.equalities or case.rest or not (case.orders or case.window.mask is None):
            return None
        if not all(self._on_position(part) and part.op is not Op.NE for part in case.orders):
            return None
        first, last = self._graph.const(0), None
        ends = ((Op.GE, case.window.first), (Op.LE, case.window.last))
        window = [Comparison(position, op, apply(Op.ADD, position, int(end))) for op, end in ends if math.isfinite(end)]
        for part in (*window, *case.orders):
            end = apply(Op.ADD, part.query, {Op.LT: -1, Op.GT: 1}.get(part.op, 0))
            if part.op in (Op.LT, Op.LE):
                last = end if last is None else apply(Op.MIN, last, end)
            else:
                first = end if first is self._graph.const(0) else apply(Op.MAX, first, end)
        return first, last

    def rule(self, reducer: Reducer, case: Condition, rank: Node | None = None) -> HeadRule:
        """The rule for one head. Equalities of integers keep their own terms, and the rest is to be tabulated."""
        mask = enclosing_mask(case.window)
        equalities = tuple(part for part in case.equalities if self.is_numeric(part))
        others = tuple(part for part in case.equalities if part not in equalities)
        others = tuple(digit for part in others for digit in wide_comparisons.by_equal_digits(self._simplifier, part))
        window = Window() if case.window.mask else case.window
        clauses = tuple(self.clauses(replace(case, window=window, keys=(), equalities=others)))
        keys = self._simplifier.all_of(case.keys) if case.keys else None
        return HeadRule(reducer, mask, keys, equalities, clauses, rank=rank)

    def by_digits(self, case: Condition) -> list[Condition]:
        """A wide `<` as disjoint cases: the higher digits are equal, and this one is less. Else nothing.

        In base 10, x < 472 would be: x's hundreds below 4; or x // 100 == 4 and its tens below 7; and so on.
        """
        order = next(filter(self._is_wide_order, case.orders), None)
        if order is None:
            return []
        apply, others = self._simplifier.apply, tuple(part for part in case.orders if part != order)
        if order.op is Op.NE:
            return [replace(case, orders=(*others, replace(order, op=op))) for op in (Op.LT, Op.GT)]
        op = Op.LT if order.op in (Op.LT, Op.LE) else Op.GT
        ends = [order.key, apply(Op.ADD, order.query, {Op.LE: 1, Op.GE: -1}.get(order.op, 0))]
        lows, highs = zip(*map(self._simplifier.bounds, ends))
        # The digits of a negative number work too, since division rounds down. Only the highest has a sign.
        parts, low, high = [], int(min(lows)), int(max(highs))
        while high - low >= _BASE:
            key, query = (apply(Op.MOD, end, _BASE) for end in ends)
            ends = [apply(Op.FLOORDIV, end, _BASE) for end in ends]
            equalities = (*case.equalities, Comparison(ends[0], Op.EQ, ends[1]))
            parts.append(replace(case, equalities=equalities, orders=(*others, Comparison(key, op, query))))
            low, high = low // _BASE, high // _BASE
        key, query = (apply(Op.MAX, apply(Op.MIN, end, high), low) for end in ends)
        return [*parts, replace(case, orders=(*others, Comparison(key, op, query)))]

    def _is_wide_order(self, order: Comparison) -> bool:
        simplifier, ends = self._simplifier, (order.key, order.query)
        bounded = all(simplifier.listed(end) or simplifier.values[end].by_token for end in ends)
        if not (all(end.kind in Kind.WHOLE for end in ends) and (bounded or simplifier.target.length_stated)):
            return False
        spreads = [high - low for low, high in map(simplifier.bounds, ends)]
        sizes = [len(simplifier.values[end].values or ()) or spread for end, spread in zip(ends, spreads)]
        return (
            min(sizes) > wide_comparisons.WIDEST_ORDER
            and max(spreads) < 2**53
            and (order.op is not Op.NE or self._has_own_construction(order.node(self._graph)))
        )

    def is_numeric(self, compared: Comparison) -> bool:
        ends = (compared.key, compared.query)
        return all(end.kind in Kind.WHOLE for end in ends) and not all(map(self._simplifier.listed, ends))

    def is_wide(self, clause: Node) -> bool:
        """Whether it reads so many finite sequences on both sides that its table would be large."""
        leaves = sides(clause)
        listed = [[self._simplifier.values[leaf].values or () for leaf in side] for side in leaves]
        many = all(len(side) > 1 and math.prod(map(len, side)) > _WIDE_CLAUSE for side in listed)
        return many and not all(map(self._test_one_sequence, leaves))

    def _test_one_sequence(self, leaves: list[Node]) -> bool:
        """`x == "a"`, `x in ["a", "b"]` and so on have no more combinations than x has values, if those are few."""
        tested = set(map(_tested, leaves))
        return len(tested) == 1 and 0 < len(self._simplifier.values[tested.pop()].values or ()) <= _WIDE_CLAUSE

    def is_large(self, clause: Node) -> bool:
        """Whether it is too much for one table: it is wide, or it joins several comparisons that each have none."""
        return self.is_wide(clause) or sum(map(self._has_own_construction, formula(clause))) > 2

    def is_unique(self, case: Condition) -> bool:
        """Whether at most one position can match."""
        return self.position(case) is not None or any(self._tells_apart(part.key, case) for part in case.equalities)

    def _tells_apart(self, key: Node, case: Condition) -> bool:
        """Whether the key has a different value at each position that can match.

        The position has. So has a running count that goes up at every such position: under `Q_a(j) and n(j) == 3`,
        where n counts the a's so far, only the third a matches.
        """
        terms = list(linear(self._graph, key).terms) if key.kind in Kind.WHOLE else []
        if len(terms) != 1 or not isinstance(count := terms[0], OneHead):
            return terms == [self._graph.position]
        counted = split(self._graph, count.condition)
        shared_keys = {part.key for part in case.equalities}
        return (
            count.reducer is Reducer.COUNT
            and counted.window.mask in (Mask.BEFORE, Mask.UP_TO)
            and not (counted.queries or counted.orders or counted.rest)
            and set(counted.keys) <= set(case.keys)
            and all(part.key is part.query and part.key in shared_keys for part in counted.equalities)
        )

    def _on_position(self, compared: Comparison) -> bool:
        return compared.key is self._graph.position and compared.query.kind in Kind.WHOLE

    def _absorbed(self, case: Condition) -> Condition:
        """The case, simplified: `(a or b) and a` is `a`, and `2 * j <= x` is `j <= x // 2`."""
        rest = list(case.rest)
        for known in [*case.queries, *map(self._graph.key, case.keys)] if rest else []:
            rest = [assume(self._graph, clause, known, True) for clause in rest]
        rest = [wide_comparisons.as_one_comparison(self._simplifier, clause) for clause in rest]
        orders = (wide_comparisons.ranked(self._simplifier, self._unscaled(order)) for order in case.orders)
        simpler = replace(case, rest=tuple(rest), orders=tuple(orders))
        return case if simpler == case else split(self._graph, self.node(simpler))

    def _unscaled(self, order: Comparison) -> Comparison:
        position, apply = self._graph.position, self._simplifier.apply
        if order.op is Op.NE or not self.is_numeric(order):
            return order
        key = linear(self._graph, order.key)
        if list(key.terms) != [position] or key.terms[position] < 2:
            return order
        limit = apply(Op.SUB, order.query, key.constant + (order.op in (Op.LT, Op.GE)))
        op = Op.LE if order.op in (Op.LT, Op.LE) else Op.GT
        return Comparison(position, op, apply(Op.FLOORDIV, limit, key.terms[position]))

    def _alternatives(self, case: Condition, overlapping: bool) -> list[Node]:
        """Conditions that together are the case, each nearer to one head. Empty if it needs no cutting."""
        graph = self._graph
        if self.position(case) is not None:
            return []
        if case.window.last - case.window.first < _UNROLLED_WIDTH:
            steps = range(int(case.window.first), int(case.window.last) + 1)
            return [self.node(replace(case, window=Window(step, step))) for step in steps]
        for order in case.orders:
            before, after = (replace(order, op=op) for op in (Op.LT, Op.GT))
            if order.op is Op.NE and offsets(graph, before):
                others = tuple(part for part in case.orders if part != order)
                return [self.node(replace(case, orders=(*others, side))) for side in (before, after)]
        for clause in case.rest:
            failures = conjuncts(graph, graph.apply(Op.NOT, clause))
            if len(failures) > 2 and self.is_large(clause):  # a long `or`: a case for each of its operands
                common = self.node(replace(case, rest=tuple(part for part in case.rest if part is not clause)))
                return [
                    graph.all_of([common, graph.apply(Op.NOT, failure), *failures[: 0 if overlapping else k]])
                    for k, failure in enumerate(failures)
                ]
            atoms = [atom for atom in formula(clause) if not is_connective(atom) and not isinstance(atom, Const)]
            chosen = [atom for atom in atoms if self._has_own_construction(atom)]
            if len(atoms) > 1 and (chosen or self.is_wide(clause)):
                atom, whole = (chosen or atoms)[0], self.node(case)
                return [
                    graph.all_of([atom if holds else graph.apply(Op.NOT, atom), assume(graph, whole, atom, holds)])
                    for holds in (True, False)
                ]
            for atom in atoms:
                if parts := branches(graph, atom, self._simplifier.listed):
                    whole = self.node(case)
                    return [graph.all_of([guard, graph.substitute(whole, {atom: part}.get)]) for guard, part in parts]
        return []

    def _has_own_construction(self, atom: Node) -> bool:
        compared = comparison(self._graph, atom)
        return compared is not None and (
            self.is_numeric(compared) or wide_comparisons.outgrows_table(self._simplifier, compared)
        )


def _tested(node: Node) -> Node:
    """The x of `not (x < 3)`. Any other node is its own."""
    while isinstance(node, Apply) and node.kind is Kind.BOOL:
        read = [arg for arg in node.args if not isinstance(arg, Const)]
        if len(read) != 1:
            break
        node = read[0]
    return node


def enclosing_mask(window: Window) -> Mask:
    """The narrowest mask that shows all of the window."""
    masks = (Mask.BEFORE, Mask.UP_TO, Mask.AFTER, Mask.FROM, Mask.NONE)
    return next(mask for mask in masks if MASKS[mask] & window == window)
