"""Reading scores as lines in a plane, and how far rounding can move a score.

To look position i up, a head may score key j as 2ij - j². That is a line in x = 2i, with slope j and height -j².

In general, one column gives each key its slope. The query's other columns are `scale * direction`, and the direction
gives each key its height, so the score is `scale * (height + slope * x)`. Each direction needs its own set of lines,
so this pays where the queries have few directions.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rasp.transformer.floats import FLOAT_FORMATS, format_of
from rasp.transformer.weights import Array

_SAMPLE = 1024
LOST_IN_UNDERFLOW = 1e-30  # More than any product that underflows can lose.
# The search for the highest line rounds three times at each of at most 32 levels, for two lines.
SEARCH_ERROR = 192 * FLOAT_FORMATS["float64"].roundoff


@dataclass(frozen=True)
class Axes:
    """The columns of the keys by role. All keys agree in the `level` columns, which therefore favour no key."""

    slope: int
    rest: tuple[int, ...]
    level: tuple[int, ...]


def choose_axes(queries: Array, keys: Array) -> Axes:
    level = (keys == keys[0]).all(0)
    varying = np.flatnonzero(~level).tolist() or [0]
    if len(varying) == 2:
        slope = min(varying, key=lambda column: _fineness(keys[:, column]))
    else:
        sample = queries[:: max(1, len(queries) // _SAMPLE) | 1]
        slope = max(varying, key=lambda column: len(np.unique(sample[:, column])))
    rest = tuple(column for column in varying if column != slope)
    return Axes(slope, rest, tuple(column for column in np.flatnonzero(level).tolist() if column != slope))


def _fineness(column: Array) -> float:
    """The range of the column, in units of its smallest gap. The lower this is, the shorter a slope's shortlists."""
    distinct = np.unique(column)
    return float((distinct[-1] - distinct[0]) / np.diff(distinct).min())


def split(queries: Array, axes: Axes) -> tuple[Array, Array]:
    """Each query's scale and direction. Only a single column is rescaled, since that is exact."""
    directions = queries[:, list(axes.rest)].astype(np.float64)
    if len(axes.rest) != 1:
        return np.ones(len(queries)), directions
    return np.where(directions[:, 0] == 0, 1, abs(directions[:, 0])), np.sign(directions)


def split_one(query: Sequence[float], axes: Axes) -> tuple[float, tuple[float, ...]]:
    """`split` without numpy, whose overhead would be most of a step of generation."""
    if len(axes.rest) != 1:
        return 1.0, tuple([query[column] for column in axes.rest])
    factor = query[axes.rest[0]]
    return (factor, (1.0,)) if factor > 0.0 else (-factor, (-1.0,)) if factor < 0.0 else (1.0, (factor,))


def rounding(width: int, dtype: np.dtype[Any], exact: bool = False) -> float:
    """How far rounding can change the gap between two scores, or two heights, as a share of the sum of their terms.

    Where sums are exact, there is still the division by the root of the width.
    """
    return 2 * format_of(dtype).roundoff * (1 if exact else 2 * width + 2)


def sums_are_exact(queries: Array, keys: Array, size: float) -> bool:
    """Whether every term of every score is a multiple of a unit in which the dtype counts up to `size`."""
    unit = min(_unit(asked) * _unit(offered) for asked, offered in zip(queries.T, keys.T))
    return bool(size <= unit * 2.0 ** format_of(keys.dtype).bits)


def _unit(column: Array) -> float:
    """The greatest power of two that divides every number; 0 if they span more than 62 bits."""
    largest = float(abs(column).max())
    if largest == 0:
        return np.inf
    exponent = int(np.frexp(largest)[1]) - 62
    scaled = np.ldexp(column, -exponent, dtype=np.float64)
    whole = scaled.astype(np.int64)
    if (whole != scaled).any():
        return 0
    bits = int(np.bitwise_or.reduce(whole))
    return float(np.ldexp(float(bits & -bits), exponent))
