"""A sequence's values in numpy, with Python's exact types and unbounded integers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasp.graph.nodes import identity
from rasp.words import Atom

Array = NDArray[Any]

INT_LIMIT = 1 << 62
EXACT_FLOAT_LIMIT = 1 << 53
TYPES = (bool, int, float)
BOOL, INT, FLOAT = range(3)
_TYPE_OF_DTYPE = {"b": BOOL, "i": INT, "f": FLOAT}
_LONGEST_FIXED_STRING = 64
_BRANCH_FREE_FROM = 2048
_FEW_ENTRIES = 8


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


def spread(array: Array, shape: int | tuple[int, ...]) -> Array:
    if array.shape == (shape if isinstance(shape, tuple) else (shape,)):
        return array
    whole = np.empty(shape, array.dtype)
    whole[...] = array
    return whole


def look_up(entries: Array, codes: Array) -> Array:
    """`entries.take(codes)`. For a few entries of one byte, a comparison with each code is several times faster."""
    if codes.size < _BRANCH_FREE_FROM or entries.size > _FEW_ENTRIES or entries.itemsize + codes.itemsize > 2:
        return entries.take(codes)
    octets = entries.view(np.uint8).ravel().tolist()
    if octets == list(range(len(octets))):
        return codes.view(entries.dtype)
    result = np.full(codes.shape, octets[0], np.uint8)
    for code, octet in enumerate(octets):
        if octet != octets[0]:
            result += (codes == code).view(np.uint8) * np.uint8((octet - octets[0]) % 256)
    return result.view(entries.dtype)


def both(left: Array, right: Array) -> Array:
    """`left & right`, which numpy does twenty times slower where one side broadcasts."""
    for single, other in ((left, right), (right, left)):
        if single.shape == (1,):
            return other if single.item() else np.zeros(other.shape, bool)
    result: Array = left & right
    return result


def either(left: Array, right: Array) -> Array:
    result: Array = ~both(~left, ~right) if (1,) in (left.shape, right.shape) else left | right
    return result


def int_type(bound: int) -> type[np.signedinteger[Any]]:
    return np.int8 if bound < 1 << 7 else np.int32 if bound < 1 << 31 else np.int64


def magnitude(array: Array) -> int:
    return max(int(array.max(initial=0)), -int(array.min(initial=0)))


def first_fault(faults: Array | None, others: Array | None) -> Array | None:
    if faults is None or others is None:
        return others if faults is None else faults
    return np.where(faults != 0, faults, others)


def faults_where(where: Array, faults: Array | int | None) -> Array | None:
    if faults is None:
        return None
    kept = np.where(where, faults, 0)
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


def blend(condition: Array, then: Array, otherwise: Array) -> Array:
    """`np.where`, which is several times slower on a long, irregular condition."""
    kinds = then.dtype.kind + otherwise.dtype.kind
    if condition.size < _BRANCH_FREE_FROM or kinds not in ("bb", "ii", "uu"):
        return np.where(condition, then, otherwise)
    blended: Array
    if kinds != "bb":
        # A difference that wraps still adds back.
        blended = otherwise + (then - otherwise) * condition.view(np.int8 if kinds == "ii" else np.uint8)
    elif otherwise.size == 1:
        then = spread(then, np.broadcast_shapes(then.shape, condition.shape))
        blended = then | ~condition if otherwise.item() else then & condition
    elif then.size == 1:
        blended = blend(~condition, otherwise, then)
    else:
        blended = (condition & then) | (~condition & otherwise)
    return blended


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


def factorise(array: Array) -> tuple[Array, int]:
    """Each entry's rank among the distinct ones, and their number."""
    if array.dtype.kind != "f":
        low, high = int(array.min()), int(array.max())
        if high - low <= 4 * array.size + 256:
            offsets = np.subtract(array, low, dtype=np.int64)
            present = np.zeros(high - low + 1, bool)
            present[offsets] = True
            count = int(np.count_nonzero(present))
            return offsets if count == len(present) else (present.cumsum() - 1).take(offsets), count
    distinct, codes = np.unique(array, return_inverse=True)
    return codes.reshape(array.shape), len(distinct)


def joint(parts: Sequence[tuple[Array, int]]) -> tuple[Array, int]:
    """Dense codes of the tuples of several codes, each given with a number above it."""
    codes, count = np.zeros(1, np.int64), 1
    for part, size in parts:
        if count * size >= INT_LIMIT:
            codes, count = factorise(codes)
        codes, count = codes * size + part, count * size
    return factorise(codes)


def members(codes: Array, count: int) -> Array:
    """A flat index at which each dense code stands."""
    found = np.empty(count, np.int64)
    found[codes.ravel()] = np.arange(codes.size)
    return found


def has_nan(column: Column) -> bool:
    if column.table is not None:
        return any(value != value for value in column.table)
    return column.widest == FLOAT and bool(np.isnan(column.data).any())


def comparable(left: Column, right: Column, ordered: bool) -> bool:
    """Whether `ranks` compare as the values do."""
    if has_nan(left) or has_nan(right):
        return False
    return not ordered or len({type(value) is str for side in (left, right) for value in side.table or [0]}) == 1


def ranks(*columns: Column) -> tuple[list[Array], int]:
    """Each value's rank among those of all the columns, numbers before strings, and the number of ranks."""
    results, count = narrow_ranks(*columns)
    return [result.astype(np.int64, copy=False) for result in results], count


def narrow_ranks(*columns: Column) -> tuple[list[Array], int]:
    """`ranks` in types that may have no room for arithmetic."""
    if all(column.table is None for column in columns) and (
        all(column.is_whole for column in columns) or all(column.bound < EXACT_FLOAT_LIMIT for column in columns)
    ):
        codes, count = factorise(np.concatenate([column.data.ravel() for column in columns]))
        results = []
        for column in columns:
            results.append(codes[: column.data.size].reshape(column.data.shape))
            codes = codes[column.data.size :]
        return results, count
    coded = [column.coded() for column in columns]
    values = {value for _, table in coded for value in table if value == value}
    rank = {value: place for place, value in enumerate(sorted(values, key=lambda value: (type(value) is str, value)))}
    dtype = int_type(len(rank))
    results = [
        look_up(np.array([rank.get(value, len(rank)) for value in table], dtype), codes) for codes, table in coded
    ]
    return results, len(rank) + any(map(has_nan, columns))
