"""Decides a comparison where both sides are bimachines: the outcome at each position is then a bimachine too."""

from __future__ import annotations

from collections.abc import Container

from rasp.proofs.comparison import Comparison, Outcome
from rasp.proofs.finite_state.piecewise import Piecewise, anywhere, join
from rasp.proofs.word_search import Letters
from rasp.proofs.work_budget import WorkBudget


class AutomataProver:
    def __init__(self, comparison: Comparison, budget: WorkBudget) -> None:
        """Raises `Undecided` unless both sides are finite-state, within the budget."""
        self._comparison = comparison
        self._budget = budget
        self._outcomes = [self._outcome(output) for output in comparison.outputs]

    def shortest(self, wanted: Container[Outcome]) -> Letters | None:
        """A shortest word with such an outcome at some position, or None if there is none at any length."""
        words = [machine.shortest_word(wanted.__contains__) for machine in self._outcomes]
        return min((tuple(word) for word in words if word), key=len, default=None)

    def _outcome(self, output: str) -> Piecewise:
        comparison = self._comparison
        machines = [self._as_seen(side.machine(output, comparison.tokens, self._budget)) for side in comparison.sides]
        return join(machines, len(comparison.tokens), self._budget).map(lambda values: comparison.outcome(*values))

    def _as_seen(self, machine: Piecewise) -> Piecewise:
        """With the faults spread as they are for a caller, and with only the verdict if that is what counts."""
        if self._comparison.fault_spoils_word and None in machine.values:
            faulty = anywhere(machine.map(lambda value: value is None), self._budget)
            joint = join([machine, faulty], len(self._comparison.tokens), self._budget)
            machine = joint.map(lambda row: None if row[1] else row[0])
        return machine if self._comparison.positions else machine.at_end()
