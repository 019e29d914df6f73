"""Steps on plain numpy arrays, several of them faster forms of what numpy has.

An array with one entry stands for that value everywhere, and is left to broadcast. *Dense codes* are the numbers from 0
up to some count, each of which occurs.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
INT_LIMIT = 1 << 62
EXACT_FLOAT_LIMIT = 1 << 53
_BRANCH_FREE_FROM = 2048
_FEW_ENTRIES = 8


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


def factorise(array: Array) -> tuple[Array, int]:
    """Each entry's rank among the distinct ones, and their number."""
    if array.dtype.kind != "f":
        low, high = int(array.min()), int(array.max())
        if high - low <= 4 * array.size + 256:
            offsets = np.subtract(array, low, dtype=np.int64)
            present = np.zeros(high - low + 1, bool)
            present[offsets] = True
            count = int(np.count_nonzero(present))
            return offsets if count == len(present) else (present.cumsum(dtype=np.int64) - 1).take(offsets), count
    distinct, codes = np.unique(array, return_inverse=True)
    return codes.astype(np.int64, copy=False).reshape(array.shape), len(distinct)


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


def quotient(numerator: int, denominator: int) -> float:
    """Rounded once, and infinite where no float is large enough."""
    try:
        return numerator / denominator
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf
