"""Writes a target, which gives the value wanted in each case that matters, in terms of the signals that exist.

It reads only the shallowest signals that will do. It takes a formula if a short one is found, and otherwise a table
with one key or two. A table has an entry for every value of its keys, so that no sequence holds a fault, even after
the run has fallen into a sink.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rasp.automata.tables import Codes
from rasp.graph.nodes import Node, Op
from rasp.synthesis.draft import Draft, price
from rasp.synthesis.formulas import Compound, Formula, Test, find_formula, signals_of
from rasp.synthesis.knowledge import TooLarge
from rasp.synthesis.signals import ANY, BOOLEANS, Role, Signal, determines
from rasp.words import Atom

_LONGEST_FORMULA, _MOST_BRANCHES, _MOST_ROWS = 15, 4, 16
_WIDEST_TESTED = 64
_ORDERS = {Op.GE: np.greater_equal, Op.GT: np.greater, Op.LE: np.less_equal, Op.LT: np.less}


@dataclass(frozen=True)
class Expresser:
    """The first signal is the letter. `paid` are attentions and tables that the program has in any case."""

    draft: Draft
    signals: Sequence[Signal]
    paid: frozenset[Node] = frozenset()

    def express(self, target: Codes, values: tuple[Atom, ...] = BOOLEANS) -> Signal:
        codes = np.unique(target[target != ANY]).tolist() or [0]
        if len(codes) == 1:
            return Signal(self.draft.graph.const(values[codes[0]]), np.full(target.shape, codes[0]), values)
        plain = [signal for signal in self.signals if signal.role not in (Role.SUMMARY, Role.MOVE)]
        if len(plain) == len(self.signals):
            written = self._written(plain, target, values, math.inf)
            assert written
            return written
        if written := self._written(plain, target, values, _LONGEST_FORMULA):
            return written
        # Tests of a summary and the letter alone read as the rows of a table do, and are shorter if there are few.
        summaries = sorted(
            set(self.signals) - set(plain), key=lambda signal: (_width(signal), self.signals.index(signal))
        )
        for summary in (summary for summary in summaries if _width(summary) <= _WIDEST_TESTED):
            if written := self._written([plain[0], summary], target, values, _LONGEST_FORMULA):
                return written
        if table := self.tabulate(target, values):
            return table
        raise TooLarge("a formula would be too long")

    def tabulate(self, target: Codes, values: tuple[Atom, ...]) -> Signal | None:
        """None if no two signals determine the target. A summary of the whole situation and the letter always do."""
        matters = target != ANY
        wanted = target[matters]
        finite = {signal: signal.cells[matters] for signal in self.signals if signal.values is not None}
        prices = {signal: self._price([signal]) for signal in finite}
        depths = {signal: self.draft.depth(signal.node) for signal in finite}

        def cost(keys: tuple[Signal, ...]) -> tuple[int, float]:
            return max(map(depths.__getitem__, keys)), math.prod(map(_width, keys)) + max(map(prices.__getitem__, keys))

        least = len(np.unique(wanted))
        choices = [keys for size in (1, 2) for keys in combinations(finite, size)]
        for keys in sorted((keys for keys in choices if math.prod(map(_width, keys)) >= least), key=cost):
            # The letter picks the column, unless that would make too many rows.
            keys = tuple(sorted(keys, key=lambda key: _MOST_ROWS if key.tokens else _width(key)))
            table = np.full(list(map(_width, keys)), 0 if values is BOOLEANS else wanted[0])
            places = tuple(finite[key] for key in keys)
            table[places] = wanted
            if (table[places] == wanted).all():
                return Signal(self._table(keys, table, values), table[tuple(key.cells for key in keys)], values)
        return None

    def _table(self, keys: Sequence[Signal], table: Codes, values: tuple[Atom, ...]) -> Node:
        if len(keys) == 1 and keys[0].values == tuple(values[code] for code in table):
            return keys[0].node
        if values is BOOLEANS and len(keys) == 2 and min(map(_width, keys)) <= _MOST_BRANCHES:
            first, second = sorted(keys, key=_width)
            return self._by_rows(first, second, table if first is keys[0] else table.T)
        return self._lookup(keys, table, values)

    def _by_rows(self, first: Signal, second: Signal, table: Codes) -> Node:
        """A Boolean table with few rows is shorter as a list, for each row, of the columns in which it is true."""
        draft = self.draft
        rows: dict[tuple[int, ...], list[int]] = {}
        for code, row in enumerate(table):
            rows.setdefault(tuple(np.flatnonzero(row).tolist()), []).append(code)
        terms = [
            draft.apply(Op.AND, self._among(first, codes, True), self._among(second, columns, True))
            for columns, codes in rows.items()
        ]
        return draft.joined(Op.OR, terms)

    def _lookup(self, keys: Sequence[Signal], table: Codes, values: tuple[Atom, ...]) -> Node:
        names = [int(name) if keys[0].is_boolean else name for name in keys[0].values or ()]
        entries = [values[row] if len(keys) == 1 else self._lookup(keys[1:], row, values) for row in table]
        return self.draft.looked_up(keys[0].node, dict(zip(names, entries)))

    def _price(self, signals: Sequence[Signal]) -> float:
        return price(frozenset().union(*(self.draft.burden(signal.node) for signal in signals)) - self.paid)

    def _written(self, pool: Sequence[Signal], target: Codes, values: tuple[Atom, ...], limit: float) -> Signal | None:
        pool = self._shallowest(pool, target)
        if not pool:
            return None
        if values is BOOLEANS:
            formula = self._formula(pool, target, limit)
            return Signal(*self._built(formula), values) if formula else None

        # A chain of conditionals, in which the cases of earlier branches no longer matter.
        codes, counts = np.unique(target[target != ANY], return_counts=True)
        if len(codes) > _MOST_BRANCHES:
            return None
        *firsts, last = codes[np.argsort(counts, kind="stable")].tolist()
        branches = []
        for code in firsts:
            formula = self._formula(pool, np.where(target == ANY, ANY, target == code), limit - 1)
            if not formula:
                return None
            branches.append((code, *self._built(formula)))
            target, limit = np.where(target == code, ANY, target), limit - formula.cost - 1
        node, cells = self.draft.graph.const(values[last]), np.full(target.shape, last)
        for code, condition, holds in reversed(branches):
            node, cells = self.draft.apply(Op.IF, condition, values[code], node), np.where(holds, code, cells)
        return Signal(node, cells, values)

    def _shallowest(self, pool: Sequence[Signal], target: Codes) -> list[Signal]:
        """Empty if even the whole pool does not determine the target."""

        def up_to(depth: int) -> list[Signal]:
            return [signal for signal in pool if self.draft.depth(signal.node) <= depth]

        depths = sorted({self.draft.depth(signal.node) for signal in pool})
        place = bisect_left(depths, True, key=lambda depth: determines(up_to(depth), target))
        return up_to(depths[place]) if place < len(depths) else []

    def _formula(self, pool: Sequence[Signal], target: Codes, limit: float) -> Formula | None:
        """A slightly longer formula is the better one if it spares the program an attention."""

        def total(formula: Formula) -> float:
            return formula.cost + self._price(list(signals_of(formula)))

        prices = {signal: self._price([signal]) for signal in pool}
        pool = sorted(pool, key=prices.__getitem__)
        best = find_formula(pool, target, limit)
        used = dict.fromkeys(signals_of(best)) if best else {}
        for dropped in sorted(used, key=prices.__getitem__, reverse=True)[:2]:
            assert best
            burden = self.draft.burden(dropped.node) - self.paid
            rest = [signal for signal in pool if not burden <= self.draft.burden(signal.node)]
            if burden and rest and determines(rest, target):
                other = find_formula(rest, target, min(limit, best.cost + price(burden)))
                if other and total(other) < total(best):
                    best, pool = other, rest
        return best

    def _built(self, formula: Formula) -> tuple[Node, Codes]:
        """Its node, and its value in every case."""
        if isinstance(formula, Test):
            return self._tested(formula)
        parts = list(formula.parts)
        while formula.op is not Op.IF and isinstance(parts[-1], Compound) and parts[-1].op is formula.op:
            parts[-1:] = parts[-1].parts
        nodes, cells = zip(*map(self._built, parts))
        if formula.op is Op.IF:
            agreed = np.where(cells[1] == cells[2], cells[1], ANY)
            chosen = np.where(cells[0] == ANY, agreed, np.where(cells[0] == 1, cells[1], cells[2]))
            return self.draft.apply(Op.IF, *nodes), chosen
        stacked, deciding = np.array(cells), int(formula.op is Op.OR)
        undecided = np.where((stacked == ANY).any(axis=0), ANY, 1 - deciding)
        return self.draft.joined(formula.op, nodes), np.where((stacked == deciding).any(axis=0), deciding, undecided)

    def _tested(self, test: Test) -> tuple[Node, Codes]:
        signal, operand, positive = test.signal, test.operand, test.op is Op.EQ
        unsettled = signal.cells == ANY
        if isinstance(operand, Signal):
            sides = map(self._tested, test.sides) if test.sides else [(x.node, x.cells) for x in (signal, operand)]
            (left, ones), (right, others) = sides
            node, holds = self.draft.apply(test.op, left, right), (ones == others) == positive
            unsettled |= operand.cells == ANY
        elif isinstance(operand, tuple):
            node, holds = self._among(signal, operand, positive), np.isin(signal.cells, operand) == positive
        else:
            node, holds = self.draft.apply(test.op, signal.node, operand), _ORDERS[test.op](signal.cells, operand)
        return node, np.where(unsettled, ANY, holds)

    def _among(self, signal: Signal, codes: Sequence[int], positive: bool) -> Node:
        draft, node = self.draft, signal.node
        if len(codes) in (0, _width(signal)):
            return draft.graph.const(bool(codes) == positive)
        if signal.is_boolean:
            return node if positive == bool(codes[0]) else draft.apply(Op.NOT, node)
        chosen: list[Atom] = list(codes)
        if signal.values is not None:
            groups: Sequence[Sequence[Atom]] = signal.tokens or [(value,) for value in signal.values]
            chosen = [value for code in codes for value in groups[code]]
            others = [value for code, group in enumerate(groups) if code not in codes for value in group]
            if (len(others), positive) < (len(chosen), not positive):
                chosen, positive = others, not positive
        if signal.tokens:
            node = draft.tokens
        elif len(chosen) == 1 and not positive:
            return draft.apply(Op.NE, node, chosen[0])
        return draft.is_among(node, chosen) if positive else draft.apply(Op.NOT, draft.is_among(node, chosen))


def _width(signal: Signal) -> int:
    return len(signal.values or ())
