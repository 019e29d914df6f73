"""Proves that a system never reaches its goal, by a formula that every reachable vector satisfies.

For two ways of writing Dyck-1 it may say "the two depths are equal, and so are the two flags". The linear equations
that hold are found first, and z3's Spacer is asked for the rest. Whoever found the formula, it counts only once three
separate queries confirm it: it holds at the start, each step keeps it, and it rules out the goal.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import z3

from rasp.automata.tables import Undecided
from rasp.proofs.counters.formulas import Formulas, Solving, value_in
from rasp.proofs.counters.system import CounterSystem

_MOST_REGISTERS = 100
_SPACER_OPTIONS = {
    "engine": "spacer",
    "spacer.global": True,
    # These would rewrite the system, and the invariant would then be about another one.
    "xform.slice": False,
    "xform.inline_linear": False,
    "xform.inline_eager": False,
}


class Invariants:
    def __init__(self, system: CounterSystem, solving: Solving, max_len: int | None) -> None:
        if len(system.registers) > _MOST_REGISTERS:
            raise Undecided("the programs are too large for z3")
        self._solving, registers = solving, system.registers
        self._now = [solving.integer(f"register{number}") for number in range(len(registers))]
        self._letter = solving.integer("letter")
        updates = [register.update for register in registers]
        formulas = Formulas(solving, [*system.outputs, *updates], self._letter, dict(zip(registers, self._now)))
        self._next = [formulas.number[update] for update in updates]
        self._goal = formulas.truth[system.outputs[0]]
        self._may_step = z3.And(self._letter >= 0, self._letter < system.letters)
        if max_len:
            self._now.append(position := solving.integer("position"))
            self._next.append(position + 1)
            self._may_step = z3.And(self._may_step, position < max_len)
        self._start = [z3.IntVal(0, solving.context)] * len(self._now)
        self._in_range = solving.all(
            [now >= register.low for now, register in zip(self._now, registers) if register.low > -math.inf]
            + [now <= register.high for now, register in zip(self._now, registers) if register.high < math.inf]
        )

    def witness(self) -> list[int] | None:
        """None if the goal is never reached, and otherwise some word that reaches it. Or it raises `Undecided`."""
        invariant = z3.And(self._in_range, self._equations())
        if self._solving.example(invariant, self._may_step, self._goal) is not None:
            found = self._spacer(invariant)
            if isinstance(found, list):
                return found
            invariant = z3.And(invariant, found)
        if not self.confirms(invariant):
            raise Undecided("the invariant that z3 found did not pass its check")
        return None

    def confirms(self, invariant: Any) -> bool:
        example = self._solving.example
        return (
            example(z3.Not(self._at(invariant, self._start))) is None
            and example(invariant, self._may_step, z3.Not(self._at(invariant, self._next))) is None
            and example(invariant, self._may_step, self._goal) is None
        )

    def _at(self, formula: Any, vector: Sequence[Any]) -> Any:
        return z3.substitute(formula, *zip(self._now, vector))

    def _equations(self) -> Any:
        """At first every register is 0. Each step that leaves the equations costs one of them, until none does."""
        size, solving = len(self._now), self._solving
        rows = [[int(column == row) for column in range(size)] for row in range(size)]
        while True:
            holds = solving.all(solving.sum(k * now for k, now in zip(row, self._now) if k) == 0 for row in rows)
            escape = solving.example(self._in_range, holds, self._may_step, z3.Not(self._at(holds, self._next)))
            if escape is None:
                return holds
            vector = [value_in(escape, number) for number in self._next]
            errors = [sum(map(int.__mul__, row, vector)) for row in rows]
            pivot = next(place for place, error in enumerate(errors) if error)
            broken, by = rows.pop(pivot), errors.pop(pivot)
            rows = [[by * k - error * other for k, other in zip(row, broken)] for row, error in zip(rows, errors)]
            rows = [[k // math.gcd(*row) for k in row] for row in rows]

    def _spacer(self, known: Any) -> Any:
        """What must be added to the known invariant, or the letters of a word that reaches the goal."""
        solving, variables = self._solving, [*self._now, self._letter]
        reached = z3.Function("reached", *(number.sort() for number in self._now), z3.BoolSort(solving.context))
        before = z3.And(reached(*self._now), known, self._may_step)
        solver = solving.solver("HORN")
        for option, value in _SPACER_OPTIONS.items():
            solver.set(option, value)
        solver.add(reached(*self._start))
        solver.add(z3.ForAll(variables, z3.Implies(before, reached(*self._next))))
        solver.add(z3.ForAll(variables, z3.Implies(z3.And(before, self._goal), solving.any([]))))
        answer = solver.check()
        if answer == z3.sat:
            return solver.model().eval(reached(*self._now))
        if answer == z3.unsat:
            return self._unrolled(2 + sum(value for key, value in solver.statistics() if key == "SPACER-max-depth"))
        raise Undecided("z3 found no invariant within its budget")

    def _unrolled(self, length: int) -> list[int]:
        """A word of at most that length that reaches the goal."""
        solving, vector = self._solving, self._start
        letters = [solving.integer(f"letter{position}") for position in range(length)]
        steps, goals = [], []
        for position, letter in enumerate(letters):
            after = [solving.integer(f"register{number}at{position}") for number in range(len(vector))]
            step = solving.all([self._may_step, *(new == update for new, update in zip(after, self._next))])
            steps.append(z3.substitute(self._at(step, vector), (self._letter, letter)))
            goals.append(z3.substitute(self._at(self._goal, vector), (self._letter, letter)))
            vector = after
        if (model := solving.example(*steps, solving.any(goals))) is None:
            raise Undecided("z3 found no invariant within its budget")
        last = next(at for at, goal in enumerate(goals) if z3.is_true(model.eval(goal, model_completion=True)))
        return [value_in(model, letter) for letter in letters[: last + 1]]
