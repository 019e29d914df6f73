"""Faults as integers, so that they travel through arrays with their cause and the position where they arose."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from rasp.errors import Origin, RaspError
from rasp.graph.nodes import Node, walk
from rasp.interpreter.columns.arrays import Array
from rasp.interpreter.columns.column import Column

MIXED = "this sequence mixes strings and numbers"
_POSITION_BITS = 32
_POSITION = (1 << _POSITION_BITS) - 1


class Faults:
    def __init__(self) -> None:
        self._causes: list[tuple[Node, str]] = []

    def code(self, node: Node, cause: str) -> int:
        self._causes.append((node, cause))
        return len(self._causes) << _POSITION_BITS

    def error(self, codes: Array, root: Node, named_at: Origin | None) -> RaspError:
        """For the first fault among the codes of `root`."""
        code = int(codes.flat[(codes != 0).argmax()])
        return fault_error(*self._causes[(code >> _POSITION_BITS) - 1], (code & _POSITION) - 1, root, named_at)


def placed(column: Column, positions: Array) -> Column:
    """Gives the new faults their positions, and drops a record of no faults."""
    faults = column.faults
    if faults is None or not faults.any():
        return column._replace(faults=None)
    return column._replace(faults=np.where((faults != 0) & (faults & _POSITION == 0), faults + positions + 1, faults))


def fault_error(node: Node, cause: str, position: int, root: Node, named_at: Origin | None) -> RaspError:
    """Blames `node`, or if the user did not write it, the first thing of theirs that reads it."""
    readers = {node}
    for other in walk([root]):
        if not readers.isdisjoint(other.inputs):
            readers.add(other)
    origins: Iterable[Origin | None] = (node.origin, *(other.origin for other in walk([root]) if other in readers))
    origin = next((origin for origin in origins if origin and origin.user_span), named_at or node.origin)
    if cause == MIXED:
        hint = "give every branch and default the same type; `tokens` holds strings, and `tokens_int` integers"
        return RaspError(cause, origin, hint=hint)
    return RaspError(f"{cause}, at position {position}", origin)


def cannot_add(reducer: str) -> str:
    return "cannot take the mean of several strings" if reducer == "mean" else "cannot sum strings"
