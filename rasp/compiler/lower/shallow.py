"""Truth tables for a model that is to have no more layers than its program has depth.

A layer is one round of heads and one feed-forward block. So all that a program does between two attentions should be
one truth table. `Tables` spends a second block wherever a table grows past a few neurons, or reads a comparison of
counts. This version spends dimensions and heads instead, in three ways:

- An operand that was known a layer earlier is given a register there, so it is one axis of the table and not many.
- What is left may be larger before it is split.
- A comparison of counts takes the table's other tests into its own head, and so needs no block after its own.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from rasp.compiler.gadgets.network import Network
from rasp.compiler.ir.registers import LinearForm, total
from rasp.compiler.lower.memo import Memo, Work
from rasp.compiler.lower.tables import Table, Tables, TableVariable, _boxes, fusible
from rasp.compiler.provenance import Purpose

# From a count of failed tests, the form that is 1 where that count is 0 and a Boolean holds, and 0 elsewhere.
Gate = Callable[[LinearForm], Work[LinearForm]]
Operands = Sequence[tuple[Table, Purpose]]

_FUSED_CELLS = 512
_MOST_GATES = 8  # each is a head


class ShallowTables(Tables):
    def __init__(self, network: Network, memo: Memo, gates: Mapping[TableVariable, Gate]) -> None:
        super().__init__(network, memo)
        self._gates = gates
        self._depths: dict[TableVariable, int] = {}

    def depth(self, table: Table) -> int:
        """The longest chain of heads behind its variables. It guides the choices here, and no value depends on it."""
        return max((self._depths.get(variable, 0) for variable in table.variables), default=0)

    def note_depth(self, table: Table, depth: int) -> None:
        """For those of its variables that are new."""
        for variable in table.variables:
            self._depths.setdefault(variable, depth)

    async def settled(self, table: Table, purpose: Purpose) -> Table:
        result = await super().settled(table, purpose)
        self.note_depth(result, self.depth(table))
        return result

    async def narrowed(self, operands: Operands) -> list[Table]:
        tables = await self._with_older_settled(operands)
        if _is_small(tables):
            return tables
        return await super().narrowed([(table, purpose) for table, (_, purpose) in zip(tables, operands)])

    async def fuses(self, operands: Operands) -> bool:
        return _is_small(await self._with_older_settled(operands))

    async def _with_older_settled(self, operands: Operands) -> list[Table]:
        """No feed-forward block comes before the first heads, so the depths 0 and 1 share one."""
        newest = max((self.depth(table) for table, _ in operands), default=0)
        return [
            await self.settled(table, purpose)
            if len(table.variables) > 1 and max(self.depth(table), 1) < newest
            else table
            for table, purpose in operands
        ]

    async def _cover(self, table: Table, numbers: Sequence[float], label: str) -> LinearForm:
        """In each box of the other variables, the number is a constant plus a multiple of the gated comparison."""
        newest = [variable for variable in table.variables if self._depths.get(variable) == self.depth(table)]
        whole = all(isinstance(number, int) for number in numbers)
        if not (whole and len(newest) == 1 < len(table.variables) and newest[0] in self._gates):
            return await super()._cover(table, numbers, label)
        others = [variable for variable in table.variables if variable is not newest[0]]
        levels = list(dict.fromkeys(numbers))
        cells = np.array([levels.index(number) for number in numbers])[table.cells]
        boxes = list(_boxes(np.moveaxis(cells, table.variables.index(newest[0]), -1)))
        if sum(row[0] != row[1] for _, row in boxes) > _MOST_GATES:
            return await super()._cover(table, numbers, label)
        constants, rises = [], []
        for box, (fails, holds) in boxes:
            if not (levels[fails] or levels[holds]):
                continue
            tests = [await self._encoded(variable, part) for variable, part in zip(others, box) if not all(part)]
            misses = total(1 - test for test in tests)
            constants.append((1 - misses, levels[fails]))
            if fails != holds:
                rises.append(await self._gates[newest[0]](misses) * (levels[holds] - levels[fails]))
        low, high = min(numbers), max(numbers)
        base = self._network.neurons(constants, min(low, 0), max(high, 0), f"{label.removesuffix(' (part)')} (part)")
        return total([base, *rises]).within(low, high)


def _is_small(tables: Sequence[Table]) -> bool:
    variables = {variable for table in tables for variable in table.variables}
    return fusible(tables) or math.prod(len(variable.values) for variable in variables) <= _FUSED_CELLS
