"""Sequences with finitely many values, kept as truth tables until a reader asks for some number made of them.

So a run of small operators takes one feed-forward block, a function of the token takes none, and a head carries only
what its readers use.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rasp.compiler.gadgets.network import Network
from rasp.compiler.gadgets.neurons import gated
from rasp.compiler.ir.labels import members_label, operand_label
from rasp.compiler.ir.registers import ONE, LinearForm, plain, total
from rasp.compiler.lower.memo import Memo, Work
from rasp.compiler.provenance import Purpose
from rasp.compiler.target import MAX_POSITION_TABLE, MAX_TABLE_CELLS, limit_table
from rasp.graph.values import in_order
from rasp.words import Atom

# Operators are fused while their table needs at most this many neurons, and has at most this many cells.
_FUSED_NEURONS = 32
_FUSED_CELLS = 4096

Codes = NDArray[np.intp]
Encoder = Callable[[Sequence[float], str], Work[LinearForm]]


@dataclass(frozen=True, eq=False)
class TableVariable:
    """A finite sequence. `encoder` makes the form that takes a given number for each of its values.

    One without an encoder is only an axis of a table.
    """

    values: Sequence[Atom]
    encoder: Encoder | None
    purpose: Purpose
    sign: Callable[[], Work[LinearForm]] | None = (
        None  # for a Boolean: a cheaper form, positive where true and else negative
    )
    encodings: set[tuple[float, ...]] = field(default_factory=set)


@dataclass(frozen=True, eq=False)
class Table:
    """A function of some variables. `cells` has an axis for each, and holds indices into `values`."""

    variables: tuple[TableVariable, ...]
    cells: Codes
    values: Sequence[Atom]


def constant(value: Atom) -> Table:
    return Table((), np.zeros((), np.intp), (value,))


def table_of(variable: TableVariable) -> Table:
    if len(variable.values) == 1:
        return constant(variable.values[0])
    return Table((variable,), np.arange(len(variable.values)), variable.values)


def aligned(tables: Sequence[Table]) -> tuple[tuple[TableVariable, ...], list[Codes]]:
    """The variables of all the tables, and each table's cells over them."""
    variables = _variables(tables)
    shape = [len(variable.values) for variable in variables]
    grids = []
    for table in tables:
        order = np.argsort([variables.index(variable) for variable in table.variables])
        own_shape = [size if variable in table.variables else 1 for variable, size in zip(variables, shape)]
        grids.append(np.broadcast_to(table.cells.transpose(*order).reshape(own_shape), shape))
    return variables, grids


def joined(tables: Sequence[Table], purpose: Purpose) -> tuple[Table, list[Codes]]:
    """A table that numbers the combinations that the tables' values occur in, and each table's code in each."""
    variables = _variables(tables)
    limit_table(_size(variables), purpose, MAX_TABLE_CELLS if len(variables) > 1 else MAX_POSITION_TABLE)
    grids = aligned(tables)[1]
    cells, examples = np.zeros([len(variable.values) for variable in variables], np.intp), np.zeros(1, np.intp)
    for table, grid in zip(tables, grids):
        _, examples, codes = np.unique(
            (cells * np.int64(len(table.values)) + grid).ravel(), return_index=True, return_inverse=True
        )
        cells = codes.reshape(grid.shape)
    return Table(variables, cells, range(len(examples))), [grid.ravel()[examples] for grid in grids]


def combine(tables: Sequence[Table], function: Callable[[Sequence[Atom]], Atom | None], purpose: Purpose) -> Table:
    """Where the function gives None, any value will do: the cell cannot occur, or the program has a fault there."""
    joint, columns = joined(tables, purpose)
    rows = zip(*([table.values[code] for code in codes.tolist()] for table, codes in zip(tables, columns)))
    results = [function(row) for row in rows]
    values = in_order(dict.fromkeys(result for result in results if result is not None)) or [False]
    # Such a cell takes the true value that is nearest to 0, so that it widens no bound.
    code_of: dict[Atom | None, int] = {value: code for code, value in enumerate(values)}
    code_of[None] = code_of[min(values, key=lambda value: math.inf if isinstance(value, str) else abs(value))]
    cells = np.asarray(np.array([code_of[result] for result in results])[joint.cells])
    used = [bool((cells != cells.take([0], axis)).any()) for axis in range(cells.ndim)]
    cells = np.asarray(cells[tuple(slice(None) if keep else 0 for keep in used)])
    return Table(tuple(variable for variable, keep in zip(joint.variables, used) if keep), cells, values)


def fusible(tables: Sequence[Table], neurons: int = _FUSED_NEURONS, cells: int = _FUSED_CELLS) -> bool:
    """Whether a table over all their variables is that small. It takes a neuron for each row along the widest."""
    variables = _variables(tables)
    widest = max((len(variable.values) for variable in variables), default=1)
    return len(variables) <= 1 or _size(variables) <= min(cells, neurons * widest)


def _variables(tables: Sequence[Table]) -> tuple[TableVariable, ...]:
    return tuple(dict.fromkeys(variable for table in tables for variable in table.variables))


def _size(variables: Sequence[TableVariable]) -> int:
    return math.prod(len(variable.values) for variable in variables)


class Tables:
    """Turns tables into weights."""

    def __init__(self, network: Network, memo: Memo) -> None:
        self._network = network
        self._memo = memo

    def variable(
        self, values: Sequence[Atom], encoder: Encoder, sign: Callable[[], Work[LinearForm]] | None = None
    ) -> Table:
        return table_of(TableVariable(values, encoder, self._network.purpose, sign))

    def boolean(
        self, indicator: Callable[[], Work[LinearForm]], sign: Callable[[], Work[LinearForm]] | None = None
    ) -> Table:
        async def encoder(numbers: Sequence[float], _: str) -> LinearForm:
            return await indicator() * (numbers[1] - numbers[0]) + numbers[0]

        return self.variable((False, True), encoder, sign)

    async def settled(self, table: Table, purpose: Purpose) -> Table:
        """The table as a variable of its own. That takes a feed-forward block if it reads several."""

        async def variable() -> Table:
            return self.variable(table.values, partial(self._cover, table))

        if table.cells.size == len(table.values) and len(table.variables) <= 1:
            return table
        return await self._memo.get((table, "settled"), purpose, variable)

    async def narrowed(self, operands: Sequence[tuple[Table, Purpose]]) -> list[Table]:
        """The operands, with as few of them settled as lets their joint table stay small."""
        tables = [table for table, _ in operands]
        for index in sorted(range(len(tables)), key=lambda k: (len(tables[k].variables) > 1, -tables[k].cells.size)):
            if fusible(tables):
                return tables
            tables[index] = await self.settled(*operands[index])
        return min([table for table, _ in operands], tables, key=lambda choice: _size(_variables(choice)))

    async def encode(self, table: Table, purpose: Purpose, function: Callable[[Any], float]) -> LinearForm:
        """The form that takes the function's number at each value."""
        numbers = [plain(function(value)) for value in table.values]
        if len(table.variables) > 1:
            table = await self.settled(table, purpose)
        return await self._cover(table, numbers, purpose.label)

    async def _encoded(self, variable: TableVariable, numbers: Sequence[float]) -> LinearForm:
        """The numbers are reduced to a pattern, so that 3, 7, 3 and 0, 1, 0 share the register of the second."""
        commonest, repeats = Counter(numbers).most_common(1)[0]
        if repeats == len(numbers):
            return ONE * commonest
        base = commonest if repeats > 1 or len(numbers) == 2 else 0
        levels = [number - base for number in numbers]
        factor = next(filter(None, levels))
        if set(levels) == {0, factor}:
            pattern: tuple[float, ...] = tuple(int(level != 0) for level in levels)
        elif all(isinstance(level, int) for level in levels):
            factor = math.gcd(*map(int, levels))
            pattern = tuple(level // factor for level in levels)
        else:
            base, factor, pattern = 0, 1, tuple(numbers)
        one_hot = len(pattern) - pattern.count(0) == 1
        if not one_hot and pattern not in variable.encodings and len(variable.encodings) >= len(pattern):
            # By now one register for each value is the cheaper way to serve further readers.
            form = total([await self._one_hot(variable, index) * level for index, level in enumerate(pattern) if level])
        else:
            variable.encodings.add(pattern)
            encoder = variable.encoder
            assert encoder
            form = await self._memo.get(
                (variable, pattern), variable.purpose, lambda: encoder(pattern, _label(variable, pattern))
            )
        return (form * factor + base).within(min(numbers), max(numbers))

    async def _one_hot(self, variable: TableVariable, index: int) -> LinearForm:
        def encode() -> Work[LinearForm]:
            return self._encoded(variable, [int(other == index) for other in range(len(variable.values))])

        return await self._memo.get((variable, index), variable.purpose, encode)

    async def _cover(self, table: Table, numbers: Sequence[float], label: str) -> LinearForm:
        """The neurons of a truth table. Its rows are grouped into boxes, in which only the widest variable matters.

        A box takes one neuron, which passes that variable's number on unless a test of the others fails. So
        `x if p else 0` is ReLU(x - 9 * (1 - p)) for an x from 0 to 9.
        """
        if not table.variables:
            return ONE * numbers[0]
        if len(table.variables) == 1:
            return await self._encoded(table.variables[0], [numbers[code] for code in table.cells.tolist()])
        order = sorted(range(table.cells.ndim), key=lambda axis: table.cells.shape[axis])
        *others, widest = (table.variables[axis] for axis in order)
        distinct = {number: code for code, number in enumerate(dict.fromkeys(numbers))}
        levels = list(distinct)
        cells = np.array([distinct[number] for number in numbers])[table.cells].transpose(order)
        boxes = [(box, [levels[code] for code in row.tolist()]) for box, row in _boxes(cells)]
        base = Counter([0, *(row[0] for _, row in boxes if len(set(row)) == 1)][::-1]).most_common(1)[0][0]

        neurons: list[tuple[LinearForm, float]] = [(ONE, base)]
        for box, row in boxes:
            if set(row) == {base}:
                continue
            tests = [
                await self._encoded(variable, members) for variable, members in zip(others, box) if not all(members)
            ]
            misses = total(1 - test for test in tests)
            sign = -1 if max(row) <= base else 1
            floor = min(sign * (number - base) for number in row)
            rise = await self._encoded(widest, [plain(sign * (number - base) - floor) for number in row])
            if floor >= 0 and rise.terms:
                neurons.append((gated(rise + floor, misses), sign))
            else:
                neurons += [(gated(rise, misses), sign), (1 - misses, sign * floor)]
        return self._network.neurons(neurons, min(numbers), max(numbers), label)


def _boxes(cells: Codes) -> Iterator[tuple[list[list[int]], Codes]]:
    """Disjoint boxes, as a membership list for each axis but the last, and the row that all cells of the box share."""
    if cells.ndim == 1:
        yield [], cells
        return
    groups: dict[bytes, list[int]] = {}
    for index, part in enumerate(cells):
        groups.setdefault(part.tobytes(), [0] * len(cells))[index] = 1
    for members in groups.values():
        for box, row in _boxes(cells[members.index(1)]):
            yield [members, *box], row


def _label(variable: TableVariable, pattern: tuple[float, ...]) -> str:
    name = variable.purpose.label
    if list(pattern) == list(variable.values):
        return name
    if set(pattern) != {0, 1}:
        squares = all(
            isinstance(number, int) and number >= 0 and math.isqrt(number) ** 2 == number for number in pattern
        )
        return f"{name} (code^2)" if squares else f"{name} (code)"
    members = [value for value, member in zip(variable.values, pattern) if member]
    return members_label(operand_label(variable.purpose), members)
