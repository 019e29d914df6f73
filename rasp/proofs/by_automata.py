"""Decides a comparison where both sides are bimachines: the outcome at each position is then a bimachine too."""

from __future__ import annotations

from collections.abc import Container

from rasp.automata.tables import Undecided
from rasp.proofs.comparands import Comparand
from rasp.proofs.comparison import Comparison, Outcome
from rasp.proofs.finite_state.piecewise import Piecewise, anywhere, join
from rasp.proofs.word_search import Letters
from rasp.proofs.work_budget import WorkBudget


class SideMachines:
    """The bimachine of each side's output, as the comparison sees it. One that cannot be built is tried only once."""

    def __init__(self, comparison: Comparison, budget: WorkBudget) -> None:
        self.comparison, self.budget = comparison, budget
        self._found: dict[tuple[Comparand, str], Piecewise | Undecided] = {}

    def of(self, side: Comparand, output: str) -> Piecewise:
        if (side, output) not in self._found:
            try:
                self._found[side, output] = self._as_seen(side.machine(output, self.comparison.tokens, self.budget))
            except Undecided as error:
                self._found[side, output] = Undecided(error.message)
        if isinstance(found := self._found[side, output], Undecided):
            raise found
        return found

    def _as_seen(self, machine: Piecewise) -> Piecewise:
        """With the faults spread as they are for a caller, and with only the verdict if that is what counts."""
        if self.comparison.fault_spoils_word and None in machine.values:
            faulty = anywhere(machine.map(lambda value: value is None), self.budget)
            machine = join([machine, faulty], machine.letters, self.budget).map(lambda row: None if row[1] else row[0])
        return machine if self.comparison.positions else machine.at_end()


class AutomataProver:
    max_len = None  # it looks at words of every length

    def __init__(self, machines: SideMachines) -> None:
        """Raises `Undecided` unless both sides are finite-state, within the budget."""
        comparison = machines.comparison
        self._outcomes = []
        for output in comparison.outputs:
            both = [machines.of(side, output) for side in comparison.sides]
            joint = join(both, len(comparison.tokens), machines.budget)
            self._outcomes.append(joint.map(lambda values: comparison.outcome(*values)))

    def shortest(self, wanted: Container[Outcome]) -> Letters | None:
        """A shortest word with such an outcome at some position, or None if there is none at any length."""
        words = [machine.shortest_word(wanted.__contains__) for machine in self._outcomes]
        return min((tuple(word) for word in words if word), key=len, default=None)
