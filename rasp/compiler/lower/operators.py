"""Applies an operator of the program to tables, row by row, with the program's own arithmetic."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rasp.compiler.lower.context import Lowering, not_a_number
from rasp.compiler.lower.tables import Table, combine
from rasp.compiler.provenance import Purpose
from rasp.graph.nodes import Apply, Node
from rasp.graph.values import outcome
from rasp.words import Atom

RowFunction = Callable[[Sequence[Atom]], Atom | None]


def applied(lowering: Lowering, node: Apply, args: Sequence[Table], purpose: Purpose) -> Table:
    return combine(args, possible(lowering, node, lambda row: outcome(node, row)), purpose)


def possible(lowering: Lowering, node: Node, function: RowFunction) -> RowFunction:
    """The function, without the results that the node is known never to have."""
    listed = lowering.values[node].values
    allowed = None if listed is None else set(listed)
    low, high = lowering.simplifier.bounds(node)

    def checked(row: Sequence[Atom]) -> Atom | None:
        result = function(row)
        if result != result:
            raise not_a_number(lowering.purpose(node))
        if allowed is not None:
            return result if result in allowed else None
        return result if result is None or isinstance(result, str) or low <= result <= high else None

    return checked
