"""The attention nodes that one head computes. Rewriting leaves no others but means and sums of reals."""

from __future__ import annotations

from dataclasses import dataclass

from rasp.graph.conditions import Comparison
from rasp.graph.nodes import Attend, Node, Reducer


@dataclass(frozen=True)
class Selection:
    """The positions under a mask that satisfy a conjunction, and which of them a head takes."""

    reducer: Reducer  # EXISTS where it does not matter which
    mask: str
    keys: Node | None = None
    equalities: tuple[Comparison, ...] = ()  # between integers that have no finite list of values
    clauses: tuple[Node, ...] = ()  # pairwise Booleans, to be tabulated
    position: Node | None = None  # instead of all those: the one position to read
    rank: Node | None = None  # for MAX and MIN


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class OneHead(Attend):
    """Where nothing matches, it gives its default or the value at a position that does not match.

    All nodes with the same selection go wrong in the same way, so one of them can fetch what shows that they did.
    """

    selection: Selection

    @property
    def inputs(self) -> tuple[Node, ...]:
        hidden = filter(None, (self.selection.position, self.selection.rank))
        return (self.condition, self.value, self.default, *hidden)
