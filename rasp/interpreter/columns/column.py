"""A sequence's values in numpy, with Python's exact types and unbounded integers.

Numbers that a machine type holds stand in an array of it. Strings and larger integers are codes into a table. Where
types differ by position, as in `1 if p(i) else 0.5`, a second array says which each entry has.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from rasp.graph.nodes import identity
from rasp.interpreter.columns.arrays import (
    EXACT_FLOAT_LIMIT,
    INT_LIMIT,
    Array,
    blend,
    factorise,
    int_type,
    joint,
    look_up,
    members,
    spread,
)
from rasp.words import Atom

TYPES = (bool, int, float)
BOOL, INT, FLOAT = range(3)
_TYPE_OF_DTYPE = {"b": BOOL, "i": INT, "f": FLOAT}
_LONGEST_FIXED_STRING = 64


class Column(NamedTuple):
    """Its arrays broadcast against each other, so a constant has one entry."""

    data: Array  # Booleans, integers or floats, or codes into `table`; where there is a fault, any valid entry
    table: tuple[Atom, ...] | None = None  # for strings, and for numbers that no machine type holds
    types: Array | None = None  # indices into TYPES, where several sit side by side in the widest one
    faults: Array | None = None  # codes of `Faults`, 0 where there is a value
    bound: int = 1  # no integer in `data` is larger in magnitude

    @property
    def widest(self) -> int:
        return _TYPE_OF_DTYPE[self.data.dtype.kind]

    @property
    def is_whole(self) -> bool:
        return self.table is None and self.widest != FLOAT

    def each_type(self) -> Array:
        return np.array([self.widest], np.int8) if self.types is None else self.types

    def map(self, change: Callable[[Array], Array]) -> Column:
        data, table, types, faults, bound = self
        return Column(
            change(data),
            table,
            None if types is None else change(types),
            None if faults is None else change(faults),
            bound,
        )

    def take(self, indices: Array) -> Column:
        return self.map(lambda array: array if array.size == 1 else look_up(array, indices))

    def spread(self, shape: int | tuple[int, ...]) -> Column:
        """Flat, with an entry for each cell of that shape."""
        return self.map(lambda array: spread(array, shape).ravel())

    def with_faults(self, faults: Array | None) -> Column:
        """`faults` come before its own."""
        return self if faults is None else self._replace(faults=first_fault(faults, self.faults))

    def coded(self) -> tuple[Array, Sequence[Atom]]:
        if self.table is not None:
            return self.data, self.table
        if self.data.size == 1 and self.types is None:
            return np.zeros(1, np.uint8), self.data.ravel().tolist()
        codes, count = self._value_classes()
        return codes, self._replace(faults=None).spread(codes.shape).take(members(codes, count)).spread(count).atoms()

    def classes(self) -> tuple[Array, int]:
        """Dense codes that tell apart all that an operator could, and their number."""
        values = self._value_classes()
        return values if self.faults is None else joint([values, (self.faults != 0, 2)])

    def _value_classes(self) -> tuple[Array, int]:
        values = factorise(self.data.view(np.int64) if self.data.dtype.kind == "f" else self.data)
        return values if self.types is None else joint([values, (self.types, len(TYPES))])

    def strings(self) -> Array:
        """Where it holds a string."""
        if self.table is None:
            return np.zeros(1, bool)
        return look_up(np.array([type(value) is str for value in self.table]), self.data)

    def floats(self, test: Callable[[float], bool], vectorised: Callable[[Array], Array]) -> Array:
        """Where it holds a float that passes the test."""
        if self.table is not None:
            return np.array([type(value) is float and test(value) for value in self.table]).take(self.data)
        passing: Array = vectorised(self.data) & (self.each_type() == FLOAT)
        return passing

    def atoms(self) -> list[Any]:
        """The plain values of a spread column, with None for a fault."""
        values: list[Any] = self.data.tolist()
        if self.table is not None:
            values = [self.table[code] for code in values]
        elif self.types is not None:
            values = [TYPES[index](value) for index, value in zip(self.types.tolist(), values)]
        if self.faults is not None:
            values = [None if fault else value for fault, value in zip(self.faults.tolist(), values)]
        return values

    def array(self) -> Array:
        """What a user gets: numbers share one type."""
        if self.table is None:
            return self.data.astype(np.int64 if self.widest == INT else self.data.dtype)
        if all(type(value) is str for value in self.table):
            # numpy's fixed-width strings lose a trailing NUL.
            fixed = all(len(text) <= _LONGEST_FIXED_STRING and text[-1:] != "\0" for text in map(str, self.table))
            return np.array(self.table, str if fixed else object).take(self.data)
        used = self.compacted()
        if used.table is None or len(used.table) < len(self.table):
            return used.spread(self.data.size).array()
        return np.array(self.table, object).take(self.data)

    def compacted(self) -> Column:
        """Without the table's unused entries, which may let it do without a table."""
        assert self.table is not None
        codes, count = factorise(self.data)
        used = [self.table[code] for code in self.data.take(members(codes, count)).tolist()]
        return tabled(used, codes).with_faults(self.faults)


def first_fault(faults: Array | None, others: Array | None) -> Array | None:
    if faults is None or others is None:
        return others if faults is None else faults
    return np.where(faults != 0, faults, others)


def faults_where(where: Array, faults: Array | int | None) -> Array | None:
    if faults is None:
        return None
    kept = np.where(where, faults, np.int64(0))
    return kept if kept.any() else None


def constant(value: Atom) -> Column:
    return tabled([value], np.zeros(1, np.uint8))


def tabled(values: Sequence[Atom], codes: Array) -> Column:
    """`values[code]` at each position, in the fastest form that holds them exactly."""
    present = set(map(type, values))
    if present == {bool}:
        count = sum(map(bool, values))
        if count in (0, len(values)):
            return Column(np.array(values[:1]))
        if count in (1, len(values) - 1):
            return Column(codes == values.index(True) if count == 1 else codes != values.index(False))
        return Column(look_up(np.array(values), codes))
    if str not in present:
        bound = max((abs(value) for value in values if type(value) is int), default=1)
        if bound < (EXACT_FLOAT_LIMIT if float in present else INT_LIMIT):
            bound = max(bound, 1)
            data = np.array(values, np.float64 if float in present else int_type(bound))
            types = np.array([TYPES.index(type(value)) for value in values], np.int8) if len(present) > 1 else None
            return Column(data, None, types, None, bound).take(codes)
    return _listed(values, codes)


def _listed(values: Sequence[Atom], codes: Array) -> Column:
    distinct = {identity(value): value for value in values}
    if len(distinct) < len(values):
        code_of = {key: code for code, key in enumerate(distinct)}
        codes = look_up(np.array([code_of[identity(value)] for value in values], int_type(len(distinct))), codes)
    return Column(codes, tuple(distinct.values()))


def choose(condition: Array, then: Column, otherwise: Column) -> Column:
    if condition.all():
        return then
    if not condition.any():
        return otherwise
    faults = None
    if then.faults is not None or otherwise.faults is not None:
        faults = first_fault(faults_where(condition, then.faults), faults_where(~condition, otherwise.faults))
    if then.table is otherwise.table is not None:
        return Column(blend(condition, then.data, otherwise.data), then.table, None, faults)
    if then.table is None and otherwise.table is None:
        bound = max(then.bound, otherwise.bound)
        same = then.widest == otherwise.widest and then.types is None and otherwise.types is None
        if same or bound < EXACT_FLOAT_LIMIT or (then.is_whole and otherwise.is_whole):
            types = None if same else blend(condition, then.each_type(), otherwise.each_type())
            return Column(blend(condition, then.data, otherwise.data), None, types, faults, bound)
    (codes, table), (other_codes, other_table) = then.coded(), otherwise.coded()
    distinct = {identity(value): value for value in (*table, *other_table)}
    code_of, dtype = {key: code for code, key in enumerate(distinct)}, int_type(len(distinct))
    codes, other_codes = (
        look_up(np.array([code_of[identity(value)] for value in values], dtype), own)
        for own, values in ((codes, table), (other_codes, other_table))
    )
    return Column(blend(condition, codes, other_codes), tuple(distinct.values()), None, faults)
