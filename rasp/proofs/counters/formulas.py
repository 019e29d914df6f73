"""Terms as formulas for z3, and queries that are limited by z3's count of its own work, so that results repeat."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import z3

from rasp.automata.tables import Undecided
from rasp.proofs.counters.terms import Form, Term, under

_MOST_PARTS = 5000


class Solving:
    """A context of its own keeps earlier proofs from swaying this one."""

    def __init__(self, resources: int) -> None:
        self.context = z3.Context()
        self._resources = resources

    def integer(self, name: str) -> Any:
        return z3.Int(name, self.context)

    def all(self, formulas: Iterable[Any]) -> Any:
        return z3.And(z3.BoolVal(True, self.context), *formulas)

    def any(self, formulas: Iterable[Any]) -> Any:
        return z3.Or(z3.BoolVal(False, self.context), *formulas)

    def sum(self, numbers: Iterable[Any]) -> Any:
        return z3.Sum(z3.IntVal(0, self.context), *numbers)

    def solver(self, logic: str | None = None) -> Any:
        solver = z3.SolverFor(logic, self.context) if logic else z3.SimpleSolver(self.context)
        solver.set("rlimit", self._resources)
        return solver

    def example(self, *formulas: Any) -> Any:
        """A model of the formulas, or None if it is certain that they have none."""
        solver = self.solver()
        solver.add(*formulas)
        answer = solver.check()
        if answer == z3.unknown:
            raise Undecided("z3 found no proof within its budget")
        return solver.model() if answer == z3.sat else None


def value_in(model: Any, number: Any) -> int:
    return int(model.eval(number, model_completion=True).as_long())


class Formulas:
    """`number[term]` for every term under the roots, and `truth[term]` for those that are 0 or 1."""

    def __init__(self, solving: Solving, roots: Iterable[Term], letter: Any, registers: Mapping[Any, Any]) -> None:
        self._solving, self._letter = solving, letter
        self.number: dict[Term, Any] = {}
        self.truth: dict[Term, Any] = {}
        terms = under(roots)
        if sum(map(_parts, terms)) > _MOST_PARTS:
            raise Undecided("the programs are too large for z3")
        for term in terms:
            formula = registers[term] if term.form is Form.REGISTER else self._formula(term)
            if z3.is_bool(formula):
                self.number[term], self.truth[term] = z3.If(formula, 1, 0, solving.context), formula
            else:
                self.number[term] = formula
                if term.is_boolean:
                    self.truth[term] = formula == 1

    def _formula(self, term: Term) -> Any:
        solving, args = self._solving, [self.number[arg] for arg in term.args]
        match term.form:
            case Form.BY_LETTER if term.low == term.high:
                return z3.IntVal(term.low, solving.context)
            case Form.BY_LETTER:
                return self._table(self._letter, enumerate(term.data), term.is_boolean)
            case Form.SUM if term.data == (-1, 1) and term.args[0].is_boolean and set(term.args[1].data) == {1}:
                return z3.Not(self.truth[term.args[0]])
            case Form.SUM:
                return solving.sum(arg if factor == 1 else factor * arg for factor, arg in zip(term.data, args))
            case Form.AT_LEAST_ZERO:
                return args[0] >= 0
            case Form.ALL:
                return solving.all(self.truth[arg] for arg in term.args)
            case Form.CHOICE:
                return z3.If(self.truth[term.args[0]], args[1], args[2])
            case Form.REMAINDER:
                return args[0] % term.data
            case Form.QUOTIENT:
                return args[0] / term.data  # z3 rounds down where the divisor is positive
            case Form.TABLE:
                return self._table(args[0], term.data.T.tolist(), term.is_boolean)
        raise Undecided("z3 is not asked about a product of two counts")

    def _table(self, index: Any, entries: Iterable[Any], boolean: bool) -> Any:
        keys: dict[int, list[int]] = {}
        for key, value in entries:
            keys.setdefault(value, []).append(key)
        keys.pop(0, None)
        cases = {value: self._solving.any(index == key for key in group) for value, group in keys.items()}
        if boolean:
            return cases[1]
        formula = z3.IntVal(0, self._solving.context)
        for value, holds in cases.items():
            formula = z3.If(holds, value, formula)
        return formula


def _parts(term: Term) -> int:
    if term.form is Form.BY_LETTER:
        return len(term.data) if term.low < term.high else 1
    return term.data.shape[1] if term.form is Form.TABLE else 1
