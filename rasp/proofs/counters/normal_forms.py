"""Makes terms in a normal form, and makes each once, so that two programs share every counter that they can.

`a > b`, `b + 1 <= a` and `not 2 * a <= 2 * b` come out as one term. A counter that never falls and is only compared
with a bounded number gets a cap, and one that is read modulo m is kept modulo m, so neither has endless values.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np

from rasp.automata.tables import Undecided
from rasp.proofs.counters.terms import Form, Register, Term, bounds, evaluated

_T = TypeVar("_T", bound=Term)

_LARGEST = 1 << 60
_MOST_TERMS = 20_000


class Terms:
    def __init__(self, letters: int) -> None:
        self.letters = letters
        self._made: dict[Hashable, Any] = {}
        self.false, self.true = self.constant(0), self.constant(1)

    def constant(self, value: int) -> Term:
        return self.by_letter([value] * self.letters)

    def by_letter(self, values: Iterable[int]) -> Term:
        row = tuple(map(int, values))
        return self._shared(row, lambda serial: Term(Form.BY_LETTER, (), row, min(row), max(row), serial))

    def sum(self, *parts: tuple[int, Term], plus: int = 0) -> Term:
        """Each part is a factor and a term."""
        factors: dict[Term, int] = {}
        row = [plus] * self.letters
        for scale, part in parts:
            for factor, term in _parts(part):
                if term.form is Form.BY_LETTER:
                    row = [total + scale * factor * value for total, value in zip(row, term.data)]
                else:
                    factors[term] = factors.get(term, 0) + scale * factor
        args = sorted(filter(factors.get, factors), key=attrgetter("serial"))
        _require_small(*factors.values())
        if not args or (len(args) == 1 and factors[args[0]] == 1 and not any(row)):
            return args[0] if args else self.by_letter(row)
        return self._term(Form.SUM, (*args, self.by_letter(row)), (*map(factors.get, args), 1))

    def negation(self, term: Term) -> Term:
        return self.sum((-1, term), plus=1)

    def all(self, *conditions: Term) -> Term:
        args = {arg for term in conditions for arg in (term.args if term.form is Form.ALL else [term])}
        rows = [arg.data for arg in args if arg.form is Form.BY_LETTER]
        args = {arg for arg in args if arg.form is not Form.BY_LETTER}
        args |= {self.by_letter(map(min, self.true.data, self.true.data, *rows))} - {self.true}
        ordered = sorted(args, key=attrgetter("serial"))
        if any(arg.form is Form.SUM and self.negation(arg) in args for arg in ordered):
            return self.false
        return self._term(Form.ALL, tuple(ordered)) if len(args) > 1 else next(iter(args), self.true)

    def any(self, *conditions: Term) -> Term:
        return self.negation(self.all(*map(self.negation, conditions)))

    def choice(self, condition: Term, then: Term, otherwise: Term) -> Term:
        if condition.low == condition.high:
            return then if condition.low else otherwise
        if (gap := self.sum((1, then), (-1, otherwise))).low == gap.high:
            return self.sum((1, otherwise), (gap.low, condition))
        if then.is_boolean and otherwise.is_boolean:
            return self.any(self.all(condition, then), self.all(self.negation(condition), otherwise))
        return self._term(Form.CHOICE, (condition, then, otherwise))

    def at_least_zero(self, term: Term) -> Term:
        term = self._with_cap(term, until=0)
        if term.form is Form.BY_LETTER or term.low >= 0 or term.high < 0:
            return self._term(Form.AT_LEAST_ZERO, (term,))
        if (term.low, term.high) == (-1, 0):
            return self.sum((1, term), plus=1)
        *parts, (_, row) = self._split(term)
        if parts[0][0] < 0:
            return self.negation(self.at_least_zero(self.sum((-1, term), plus=-1)))
        if (divisor := math.gcd(*(factor for factor, _ in parts))) > 1:
            parts = [(factor // divisor, part) for factor, part in parts]
            return self.at_least_zero(self.sum(*parts, (1, self.quotient(row, divisor))))
        if (term.low == -1 or term.high == 0) and all(abs(factor) == 1 and part.is_boolean for factor, part in parts):
            # It fails only where every part is at its least, or holds only where every part is at its greatest.
            up = [part if factor > 0 else self.negation(part) for factor, part in parts]
            if term.low == -1:
                return self.any(*up, self.by_letter(value > row.low for value in row.data))
            return self.all(*up, self.by_letter(value == row.high for value in row.data))
        return self._term(Form.AT_LEAST_ZERO, (term,))

    def is_zero(self, term: Term) -> Term:
        term = self._with_cap(term, until=1)  # one cap serves both comparisons
        return self.all(self.at_least_zero(term), self.at_least_zero(self.sum((-1, term))))

    def least(self, one: Term, other: Term) -> Term:
        gap = self.sum((1, one), (-1, other))
        if gap.low > -math.inf:
            gap = self._with_cap(gap, until=0)
        return self.choice(self.at_least_zero(gap), other, self.sum((1, gap), (1, other)))

    def greatest(self, one: Term, other: Term) -> Term:
        return self.choice(self.at_least_zero(self.sum((1, one), (-1, other))), one, other)

    def remainder(self, term: Term, divisor: int) -> Term:
        _require_small(divisor)
        parts = [
            (factor % divisor, self._counter(step, modulus=divisor) if (step := _plain_increment(part)) else part)
            for factor, part in _parts(term)
        ]
        term = self.sum(*parts)
        return term if term.low >= 0 and term.high < divisor else self._term(Form.REMAINDER, (term,), divisor)

    def quotient(self, term: Term, divisor: int) -> Term:
        _require_small(divisor)
        return self._term(Form.QUOTIENT, (term,), divisor)

    def product(self, one: Term, other: Term) -> Term:
        for scale, term in ((one, other), (other, one)):
            if scale.low == scale.high or scale.is_boolean:
                return self.choice(scale, term, self.false) if scale.is_boolean else self.sum((scale.low, term))
        _require_small(
            *(end for end in bounds(Form.PRODUCT, None, [_range(one), _range(other)]) if abs(end) < math.inf)
        )
        return self._term(Form.PRODUCT, (one, other))

    def table(self, term: Term, entries: Mapping[int, int]) -> Term:
        """0 for any other key."""
        kept = tuple(sorted((key, value) for key, value in entries.items() if value and term.low <= key <= term.high))
        _require_small(*(number for entry in kept for number in entry))
        return self._term(Form.TABLE, (term,), np.array(kept, np.int64).T, key=kept) if kept else self.false

    def total(self, increment: Term) -> Term:
        """The sum of the term over the positions before this one."""
        *parts, (_, row) = self._split(increment)
        numbers = [*(factor for factor, _ in parts), *row.data]
        if not any(numbers):
            return self.false
        scale = math.gcd(*numbers)
        if increment.high <= 0 or (increment.low < 0 and next(filter(None, numbers)) < 0):
            scale = -scale
        row = self.by_letter(value // scale for value in row.data)
        return self.sum(
            (scale, self._counter(self.sum(*((factor // scale, part) for factor, part in parts), (1, row))))
        )

    def once(self, condition: Term) -> Term:
        """Whether it held at some position before this one."""
        return self.false if condition is self.false else self._counter(condition, cap=1)

    def previous(self, term: Term) -> Term:
        """Its value at the position before this one, or 0 at the first."""
        return self.register(("previous", term), term, lambda _: term)

    def register(self, key: Hashable, like: Term, update: Callable[[Term], Term]) -> Term:
        """It holds 0 or a value in the range of `like`. Two with the same key are one."""
        return self.false if like is self.false else self._register(key, min(like.low, 0), max(like.high, 0), update)

    def _counter(self, increment: Term, cap: int | None = None, modulus: int | None = None) -> Term:
        def update(counter: Term) -> Term:
            if cap == 1:
                return self.any(counter, self.at_least_zero(self.sum((1, increment), plus=-1)))
            total = self.sum((1, counter), (1, increment))
            if cap:
                return self.least(total, self.constant(cap))
            return self._term(Form.REMAINDER, (total,), modulus) if modulus else total

        if modulus == 1:
            return self.false
        low = 0 if modulus or increment.low >= 0 else -math.inf
        counter = self._register((increment, cap, modulus), low, cap or (modulus or math.inf) - 1, update)
        counter.increment, counter.cap, counter.modulus = increment, cap, modulus
        return counter

    def _register(self, key: Hashable, low: Any, high: Any, update: Callable[[Term], Term]) -> Register:
        register = self._shared(key, lambda serial: Register(Form.REGISTER, (), None, low, high, serial))
        register.update = register.update or update(register)
        return register

    def _with_cap(self, term: Term, until: int) -> Term:
        """The term, with its one unbounded counter stopped once the term is certain to stay at `until` or above.

        If the counter's factor is negative, it stops once the term is certain to stay below 0.
        """
        endless = [(factor, part) for factor, part in _parts(term) if not part.bounded]
        if len(endless) != 1 or not (increment := _plain_increment(endless[0][1])) or increment.low < 0:
            return term
        ((factor, counter),) = endless
        rest = self.sum((1, term), (-factor, counter))
        cap = -((rest.low - until) // factor) if factor > 0 else rest.high // -factor + 1
        return self.sum((1, rest), (factor, self._counter(increment, cap=cap))) if cap > 0 else term

    def _split(self, term: Term) -> Sequence[tuple[int, Term]]:
        """Its parts, of which the last is by letter."""
        return _parts(term) if term.form in (Form.SUM, Form.BY_LETTER) else [(1, term), (1, self.false)]

    def _term(self, form: Form, args: tuple[Term, ...], data: Any = None, key: Hashable = None) -> Term:
        low, high = bounds(form, data, list(map(_range, args)))
        if low == high:
            return self.constant(low)
        if all(arg.form is Form.BY_LETTER for arg in args):
            return self.by_letter(evaluated(form, data, [np.array(arg.data, np.int64) for arg in args]).tolist())
        return self._shared((form, args, key or data), lambda serial: Term(form, args, data, low, high, serial))

    def _shared(self, key: Hashable, make: Callable[[int], _T]) -> _T:
        if key not in self._made:
            term = make(len(self._made))
            _require_small(*(end for end in _range(term) if abs(end) < math.inf))
            if len(self._made) * (1 + self.letters // 100) > _MOST_TERMS:
                raise Undecided("the programs are too large for a proof over their counters")
            self._made[key] = term  # only once it has passed, since the other side may ask for the same term
        found: _T = self._made[key]
        return found


def _parts(term: Term) -> list[tuple[int, Term]]:
    return list(zip(term.data, term.args)) if term.form is Form.SUM else [(1, term)]


def _range(term: Term) -> tuple[Any, Any]:
    return term.low, term.high


def _plain_increment(term: Term) -> Term | None:
    return term.increment if isinstance(term, Register) and not term.cap and not term.modulus else None


def _require_small(*numbers: int) -> None:
    if any(abs(number) > _LARGEST for number in numbers):
        raise Undecided("a proof over counters takes integers of up to 60 bits")
