"""Attention on a short word by testing every pair. In a large program that costs less than taking conditions apart."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rasp.graph.nodes import Attend, Const, Key, Node, Reducer
from rasp.interpreter.columns.arrays import Array, spread
from rasp.interpreter.pairs.pair_sets import PairSet
from rasp.interpreter.pairs.ranges import cells
from rasp.interpreter.pairs.worksheet import Worksheet


def suits_grid(node: Attend) -> bool:
    return isinstance(node.value, Key | Const) or node.reducer in (Reducer.LEFTMOST, Reducer.RIGHTMOST)


class Grid(PairSet):
    """`faults` has each row's first fault of the condition."""

    def __init__(self, sheet: Worksheet, condition: Node) -> None:
        size, indices = sheet.layout.size, sheet.layout.indices
        i, j = indices[:, None], indices[None, :]
        column = sheet.at(condition, i, j)
        self._chosen = chosen = spread(column.data.astype(bool, copy=False), (size, size))
        super().__init__(lambda _: [cells(i, j, chosen)] if chosen.any() else [], size, size)
        self.faults: Array | None = None
        if column.faults is not None:
            faults = spread(column.faults, (size, size))
            self.faults = faults[indices, (faults != 0).argmax(axis=1)]

    def totals(self, weights: Sequence[Array] = ()) -> list[Array]:
        chosen = self._chosen.astype(np.int64)
        return [chosen @ weight for weight in (np.ones(self.keys, np.int64), *weights)]

    def found(self) -> Array:
        found: Array = np.logical_or.reduce(self._chosen, axis=1)
        return found

    def end(self, last: bool) -> Array:
        ends = self.keys - 1 - self._chosen[:, ::-1].argmax(axis=1) if last else self._chosen.argmax(axis=1)
        return np.where(self.found(), ends, -1)
