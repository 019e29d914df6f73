"""Position-wise operators as tables over slots.

A sequence is held as a table with an axis for each slot that it depends on, so a chain of operators costs nothing until
something must read it. It is then *settled*: gates write it into a slot of its own. The cells come from the operators
that the interpreter uses, so they are exact, for strings and floats too.

Slots are taken to be independent, except that all are at one position. That is what lets a user swap one between words.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal, NamedTuple

import numpy as np

from rasp.compiler.provenance import Purpose
from rasp.compiler.realistic.slots import Embedded, Gates, Peaks, Slot
from rasp.compiler.target import TooLarge
from rasp.graph.nodes import identity
from rasp.transformer.weights import Array
from rasp.words import Atom

NEVER = -1  # a cell whose values cannot occur together
MAX_CELLS, MAX_CASES, MAX_VALUES = 1 << 20, 8192, 2048
_FEW_CELLS, _MOST_AXES = 64, 4


class Axis(NamedTuple):
    slot: Slot
    at_key: bool = False  # read at the attended position


@dataclass(frozen=True, eq=False)
class Table:
    axes: tuple[Axis, ...]
    cells: Array

    @property
    def codes(self) -> Array:
        return np.unique(self.cells[self.cells != NEVER])

    def at_key(self) -> Table:
        return Table(tuple(Axis(axis.slot, True) for axis in self.axes), self.cells)

    def spread(self, axes: Sequence[Axis]) -> Array:
        """The cells, with those axes in that order. They include the table's own."""
        cells = self.cells.transpose([self.axes.index(axis) for axis in axes if axis in self.axes])
        shape = [axis.slot.size if axis in self.axes else 1 for axis in axes]
        return np.broadcast_to(cells.reshape(shape), [axis.slot.size for axis in axes])


def held_in(slot: Slot) -> Table:
    return Table((Axis(slot),), slot.codes)


def limit(count: float, most: int, what: str, purpose: Purpose) -> None:
    if count > most:
        raise TooLarge(
            f"in a realistic model `{purpose.name}` needs {int(count):,} {what}, and the limit is {most:,}",
            purpose.origin,
            hint="use a smaller max_len, or first narrow what it reads with `round`, `min`, `max` or `%`",
        )


class Tables:
    """Values are numbered, and a cell holds the number. None stands for a fault, and is a value like any other."""

    def __init__(self, alphabet: Sequence[Atom], length: int, polished: bool) -> None:
        """If `polished`, a head reads a copy of any slot whose gates round much. That takes more layers."""
        self.length, self._polished = length, polished
        self.values: list[Any] = []
        self._codes: dict[object, int] = {}
        self._settled: dict[object, Slot] = {}
        self.purpose = Purpose("position", "i")  # what the next slot is made for
        self.position = self._embedded("position", self.numbered(range(length)))
        self.word = self._embedded("position", self.numbered([True] * length))
        self.start = Slot(self.purpose, self.word.codes, ~self.word.possible, Embedded("start", np.zeros(0, int)))
        self.purpose = Purpose("tokens", "tokens")
        self.token = self._embedded("token", self.numbered(alphabet))

    def code(self, value: Any) -> int:
        code = self._codes.setdefault(identity(value), len(self.values))
        if code == len(self.values):
            self.values.append(value)
        return code

    def numbered(self, values: Any) -> Array:
        return np.array([self.code(value) for value in values], int)

    def constant(self, value: Any) -> Table:
        return Table((), np.array(self.code(value)))

    def values_of(self, table: Table) -> list[Any]:
        return [self.values[code] for code in table.codes]

    def apply(self, function: Callable[..., Any], *args: Table) -> Table:
        args = self._narrowed(args)
        axes = _axes_of(args)
        limit(_cell_count(axes), MAX_CELLS, "table entries", self.purpose)
        rows = np.stack([arg.spread(axes).ravel() for arg in args], 1)
        occurs = self._occurs(axes).ravel() & (rows != NEVER).all(1)
        distinct, places = _distinct_rows(rows[occurs])
        results = self.numbered(function(*(self.values[code] for code in row)) for row in distinct.tolist())
        cells = np.full(len(rows), NEVER)
        cells[occurs] = results[places]
        return Table(axes, cells.reshape([axis.slot.size for axis in axes]))

    def readable(self, table: Table) -> Table:
        """The same sequence as a function of one clean slot, which is linear and so free for a head to read."""
        if len(table.codes) == 1:
            return Table((Axis(self.word),), table.codes)
        if len(table.axes) != 1 or not table.axes[0].slot.is_clean:
            table = held_in(self.settled(table))
        while self._polished and _rounds_much(table.axes[0].slot):
            table = held_in(self.settled(table))
        return table

    def settled(self, table: Table) -> Slot:
        shape = (table.axes, table.cells.tobytes())
        if shape not in self._settled:
            self._settled[shape] = self.new_slot(table, self.purpose.step())
        return self._settled[shape]

    def new_slot(self, table: Table, purpose: Purpose) -> Slot:
        """A clean slot that nothing reads yet."""
        slots, codes = [axis.slot for axis in table.axes], table.codes
        limit(len(codes), MAX_VALUES, "dimensions", purpose)
        if len(codes) == 1:
            return self._embedded("position", np.full(self.length, codes[0]), purpose)
        if slots in ([self.token], [self.position]) and isinstance(source := slots[0].writer, Embedded):
            return self._embedded(source.by, table.cells[source.states], purpose)
        if len(slots) > 1:
            # The height of a peak varies, so it cannot be added to another input. It passes gates of its own first.
            slots = [self.settled(held_in(slot)) if isinstance(slot.writer, Peaks) else slot for slot in slots]
        cells = table.cells
        for number, (axis, slot) in enumerate(zip(table.axes, slots)):
            if slot is not axis.slot:
                cells = cells.take([axis.slot.codes.tolist().index(code) for code in slot.codes], number)
        possible = np.array([np.isin(codes, cells[np.ix_(*at)]) for at in zip(*(slot.possible for slot in slots))])
        order = np.argsort(cells.shape, kind="stable")
        cases = list(_cases(cells.transpose(order)))
        limit(len(cases), MAX_CASES, "pairs of neurons", purpose)
        asked = {slots[axis]: np.array([case[0][place] for case in cases]).T for place, axis in enumerate(order)}
        inputs = {slot: passing for slot, passing in asked.items() if passing.any()}
        return Slot(purpose, codes, possible, Gates(inputs, codes.searchsorted([case[1] for case in cases])))

    def two_sided(self, table: Table) -> tuple[Slot, Slot, Array]:
        """A table over pairs of positions as a matrix, with one slot for the query and one for the key."""
        sides = [tuple(axis for axis in table.axes if axis.at_key is at_key) for at_key in (False, True)]
        matrix = table.spread(sides[0] + sides[1]).reshape(_cell_count(sides[0]), -1)
        slots = []
        for axes in sides:
            distinct, places = _distinct_rows(matrix)
            cells = np.where((matrix == NEVER).all(1), NEVER, self.numbered(range(len(distinct)))[places])
            side = Table(tuple(Axis(axis.slot) for axis in axes), cells.reshape([axis.slot.size for axis in axes]))
            if len(axes) != 1 or not axes[0].slot.is_clean:
                side = self.readable(side)
                matrix = distinct[[self.values[code] for code in side.cells]]
            slots.append(side.axes[0].slot)
            matrix = matrix.T
        return slots[0], slots[1], matrix

    def _embedded(
        self, by: Literal["token", "position", "start"], cells: Array, purpose: Purpose | None = None
    ) -> Slot:
        codes, states = np.unique(cells, return_inverse=True)
        possible = np.eye(len(codes), dtype=bool)[states] if by == "position" else np.ones((self.length, len(codes)))
        return Slot(purpose or self.purpose, codes, possible.astype(bool), Embedded(by, states))

    def _narrowed(self, args: Sequence[Table]) -> tuple[Table, ...]:
        """Settles arguments, the largest first, while that makes a large table smaller."""
        args = list(args)
        for number in sorted(range(len(args)), key=lambda number: -args[number].cells.size):
            axes, arg = _axes_of(args), args[number]
            small = _cell_count(axes) <= _FEW_CELLS or any(len(other.axes) == len(axes) for other in args)
            if small and len(axes) <= _MOST_AXES:
                break
            if len(arg.axes) > 1 and not any(axis.at_key for axis in arg.axes):
                others = _axes_of(args[:number] + args[number + 1 :])
                if len(axes) > _MOST_AXES or _cell_count(others) * len(arg.codes) < _cell_count(axes):
                    args[number] = held_in(self.settled(arg))
        return tuple(args)

    def _occurs(self, axes: Sequence[Axis]) -> Array:
        occurs = np.ones([axis.slot.size for axis in axes], bool)
        for at_key in (False, True):
            shapes = {axis: [-1 if other == axis else 1 for other in axes] for axis in axes if axis.at_key is at_key}
            if len(shapes) > 1:
                at_each = (
                    reduce(np.logical_and, (axis.slot.possible[at].reshape(shape) for axis, shape in shapes.items()))
                    for at in range(self.length)
                )
                occurs &= reduce(np.logical_or, at_each)
        return occurs


def _rounds_much(slot: Slot) -> bool:
    """Gates have long columns if they read peaks, which are low, or accept many values at once."""
    inputs = slot.writer.inputs if isinstance(slot.writer, Gates) else {}
    return any(isinstance(source.writer, Peaks) or passing.sum(0).max() > 8 for source, passing in inputs.items())


def _axes_of(tables: Sequence[Table]) -> tuple[Axis, ...]:
    return tuple(dict.fromkeys(axis for table in tables for axis in table.axes))


def _cell_count(axes: Sequence[Axis]) -> int:
    return math.prod(axis.slot.size for axis in axes)


def _distinct_rows(rows: Array) -> tuple[Array, Array]:
    """The distinct rows, and the place of each row among them."""
    whole = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, firsts, places = np.unique(whole, return_index=True, return_inverse=True)
    return rows[firsts], places


def _cases(cells: Array) -> Iterator[tuple[list[Array], int]]:
    """Disjoint boxes that cover the cells which occur, each with its one value. An empty side asks nothing."""
    groups: list[tuple[Array, Array]] = []
    if cells.ndim == 1:
        groups = [(cells == code, code) for code in np.unique(cells[cells != NEVER])]
    else:
        for state, part in enumerate(cells):
            if (part == NEVER).all():
                continue
            for members, merged in groups:
                if ((merged == part) | (merged == NEVER) | (part == NEVER)).all():
                    members[state] = True
                    np.maximum(merged, part, out=merged)
                    break
            else:
                groups.append((np.arange(len(cells)) == state, part.copy()))
    for members, merged in groups:
        for sides, code in _cases(merged) if cells.ndim > 1 else [([], int(merged))]:
            yield [members & (len(groups) > 1), *sides], code
