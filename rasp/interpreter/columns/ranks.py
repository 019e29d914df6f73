"""Snapshot as small integers in the same order, so that strings and huge numbers can be sorted and matched in numpy."""

from __future__ import annotations

import numpy as np

from rasp.interpreter.columns.arrays import EXACT_FLOAT_LIMIT, Array, factorise, int_type, look_up
from rasp.interpreter.columns.column import FLOAT, Column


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
