"""A sequence's values as terms, and the position-wise operators on them.

An integer or a Boolean stands for itself. Any other value comes from a finite set and stands as its number in one list
of atoms, so an operator on such values is a table. A second term says where there is a fault.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from rasp.automata.tables import Undecided
from rasp.graph.nodes import Apply, Op, identity
from rasp.graph.operators import COMPARISONS, MIRRORED
from rasp.proofs.counters.normal_forms import Terms
from rasp.proofs.counters.terms import Term
from rasp.proofs.finite_state.vague_values import applied
from rasp.words import Atom

_LARGEST_TABLE = 1 << 14


@dataclass(frozen=True)
class Encoded:
    term: Term  # meaningless where there is a fault
    fault: Term
    whole: bool  # the term is the value itself, and not its number
    options: tuple[Atom, ...] | None  # the values that it may take, if they can be listed
    by_token: tuple[Atom | None, ...] | None = None  # if it depends on the token alone


def distinct(values: Iterable[Atom | None]) -> tuple[Atom, ...]:
    return tuple({identity(value): value for value in values if value is not None}.values())


class Encoder:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self._numbers: dict[object, int] = {}

    def code(self, value: Atom | None, whole: bool) -> int:
        if value is None:
            return 0
        return int(value) if whole else self._numbers.setdefault(identity(value), len(self._numbers))

    def constant(self, value: Atom | None) -> Encoded:
        return self.by_token([value] * self.terms.letters)

    def by_token(self, values: Sequence[Atom | None]) -> Encoded:
        options = distinct(values)
        whole = all(isinstance(value, int) for value in options)
        term = self.terms.by_letter(self.code(value, whole) for value in values)
        return Encoded(term, self.terms.by_letter(value is None for value in values), whole, options, tuple(values))

    def truth(self, term: Term, fault: Term) -> Encoded:
        return Encoded(term, fault, True, (False, True))

    def looked_up(self, index: Term, entries: dict[int, Atom | None], fault: Term) -> Encoded:
        """`entries` has every index that occurs without a fault."""
        terms, options = self.terms, distinct(entries.values())
        whole = all(isinstance(value, int) for value in options)
        term = terms.table(index, {key: self.code(value, whole) for key, value in entries.items()})
        missing = terms.table(index, {key: int(value is None) for key, value in entries.items()})
        return Encoded(term, terms.any(fault, missing), whole, options)

    def tabulated(self, function: Callable[[Sequence[Any]], Atom | None], args: Sequence[Encoded]) -> Encoded:
        """A function that has a fault wherever an argument has one."""
        lists = [arg.options for arg in args if arg.options is not None]
        if len(lists) < len(args) or math.prod(map(len, lists)) > _LARGEST_TABLE:
            raise Undecided("a proof over counters follows only integer arithmetic on unbounded numbers")
        codes = [[self.code(value, arg.whole) for value in options] for arg, options in zip(args, lists)]
        widths = [max(column, default=0) - min(column, default=0) + 1 for column in codes]
        scales = [math.prod(widths[:place]) for place in range(len(args))]
        entries: dict[int, Atom | None] = {}
        for row, numbers in zip(product(*lists), product(*codes)):
            value = function(row)
            if repr(entries.setdefault(sum(map(int.__mul__, scales, numbers)), value)) != repr(value):
                raise Undecided("a proof over counters cannot tell 1 from True")
        index = self.terms.sum(*zip(scales, (arg.term for arg in args)))
        return self.looked_up(index, entries, self.terms.any(*(arg.fault for arg in args)))

    def alike(self, one: Encoded, other: Encoded) -> tuple[Term, Term]:
        """Their terms, both as numbers in the list of atoms unless both are whole."""
        if one.whole == other.whole:
            return one.term, other.term
        first, second = (self._numbered(arg) if arg.whole else arg.term for arg in (one, other))
        return first, second

    def choice(self, condition: Term, then: Encoded, otherwise: Encoded) -> Encoded:
        if condition.low == condition.high:
            return then if condition.low else otherwise
        listed = then.options is not None and otherwise.options is not None
        return Encoded(
            self.terms.choice(condition, *self.alike(then, otherwise)),
            self.terms.choice(condition, then.fault, otherwise.fault),
            then.whole and otherwise.whole,
            distinct([*(then.options or ()), *(otherwise.options or ())]) if listed else None,
        )

    def applied(self, node: Apply, args: Sequence[Encoded]) -> Encoded:
        """An integer result may come without its options."""
        terms, op = self.terms, node.op
        columns = [arg.by_token for arg in args if arg.by_token is not None]
        if len(columns) == len(args):
            return self.by_token([applied(node, row) for row in zip(*columns)])
        fault = terms.any(*(arg.fault for arg in args))
        if op is Op.IF:
            chosen = self.choice(self.holds(args[0]), args[1], args[2])
            return Encoded(chosen.term, terms.any(args[0].fault, chosen.fault), chosen.whole, chosen.options)
        if op in (Op.AND, Op.OR):
            deciding = [self.holds(arg) if op is Op.OR else terms.negation(self.holds(arg)) for arg in args]
            decided = terms.any(*(terms.all(term, terms.negation(arg.fault)) for term, arg in zip(deciding, args)))
            value = decided if op is Op.OR else terms.negation(decided)
            return self.truth(value, fault if node.strict else terms.all(fault, terms.negation(decided)))
        if (found := self._on_integers(node, args, fault)) is not None:
            return found
        return self.tabulated(lambda row: applied(node, row), args)

    def holds(self, condition: Encoded) -> Term:
        """A Boolean's term, kept to 0 and 1 even where it is meaningless."""
        term = condition.term
        return term if term.is_boolean else self.terms.negation(self.terms.is_zero(term))

    def _numbered(self, whole: Encoded) -> Term:
        codes = self.tabulated(lambda row: self.code(row[0], whole=False), [whole])
        return codes.term

    def _on_integers(self, node: Apply, args: Sequence[Encoded], fault: Term) -> Encoded | None:
        terms, op, first, last = self.terms, node.op, args[0].term, args[-1].term
        if op in COMPARISONS and args[0].whole != args[1].whole:
            whole, real = args if args[0].whole else args[::-1]
            return self._beside_a_real(op if args[0].whole else MIRRORED[op], whole.term, real, fault)
        if not all(arg.whole for arg in args):
            return None
        if op in COMPARISONS:
            return self.truth(self._compared(op, terms.sum((1, first), (-1, last))), fault)
        if op in (Op.TRUTH, Op.NOT):
            return self.truth(self._compared(Op.NE if op is Op.TRUTH else Op.EQ, first), fault)
        if node.table is not None and args[0].options is None:
            keys = [int(key) for key in node.table.entries if not isinstance(key, str) and key % 1 == 0]
            known = terms.table(first, dict.fromkeys(keys, 1))
            if op is Op.IN:
                return self.truth(known, fault)
            entries: dict[int, Atom | None] = {key: node.table.entries[key] for key in keys}
            return self.looked_up(first, entries, terms.any(fault, terms.negation(known)))
        divisor = last.low if last.low == last.high and last.low > 0 else None
        match op:
            case Op.ADD | Op.SUB:
                term = terms.sum((1, first), (1 if op is Op.ADD else -1, last))
            case Op.NEG | Op.INDICATOR | Op.INT | Op.ROUND:
                term = terms.sum((-1 if op is Op.NEG else 1, first))
            case Op.MUL if None in (args[0].options, args[1].options) or first.low == first.high or divisor:
                term = terms.product(first, last)
            case Op.MIN | Op.MAX:
                ordered = (last, first) if first.bounded else (first, last)
                term = (terms.least if op is Op.MIN else terms.greatest)(*ordered)
            case Op.MOD | Op.FLOORDIV if divisor:
                term = (terms.remainder if op is Op.MOD else terms.quotient)(first, divisor)
            case _:
                return None
        return Encoded(term, fault, True, None)

    def _beside_a_real(self, op: Op, term: Term, real: Encoded, fault: Term) -> Encoded | None:
        """`c > 2.5` is `2 * c > 5`."""
        if not real.options or len(real.options) > 1 or not isinstance(bound := real.options[0], float):
            return None
        if not math.isfinite(bound):
            return None
        doubled = math.floor(bound) + math.ceil(bound)
        return self.truth(self._compared(op, self.terms.sum((2, term), plus=-doubled)), fault)

    def _compared(self, op: Op, gap: Term) -> Term:
        terms = self.terms
        if op in (Op.EQ, Op.NE):
            return terms.is_zero(gap) if op is Op.EQ else terms.negation(terms.is_zero(gap))
        sign = 1 if op in (Op.GT, Op.GE) else -1
        return terms.at_least_zero(terms.sum((sign, gap), plus=-1 if op in (Op.GT, Op.LT) else 0))
