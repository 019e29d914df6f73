"""A budget on all the work of one proof, beside the budget on the size of each automaton."""

from __future__ import annotations

from rasp.automata.tables import MAX_STATES, Budget, Undecided

_WORK_PER_STATE = 4000


class WorkBudget:
    """A unit of work is roughly a tenth of a microsecond. No clock is read, so a result can be repeated."""

    def __init__(self, states: int = MAX_STATES) -> None:
        self.sizes = Budget(states)
        self.left = max(states, MAX_STATES) * _WORK_PER_STATE

    def share(self, fraction: float, states: int | None = None) -> WorkBudget:
        """A budget for something that is worth only that much of the whole, and perhaps only that many states."""
        part = WorkBudget(min(self.sizes.states, states or self.sizes.states))
        part.left = min(self.left, int(fraction * max(self.sizes.states, MAX_STATES) * _WORK_PER_STATE))
        self.left -= part.left
        return part

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            message = f"the automata take more work than the budget of {self.sizes.states:,} states allows"
            raise Undecided(message, hint="allow more states")
