"""Equal rows, and running maxima and sums that start afresh in each segment of an array."""

from __future__ import annotations

from collections.abc import Iterator
from math import isqrt

import numpy as np

from rasp.transformer.weights import Array


def kinds_of(rows: Array) -> tuple[Array, Array]:
    """One index for each distinct row, and for every row the number of its kind."""
    if (rows[1:] == rows[:-1]).all():
        return np.zeros(1, np.intp), np.zeros(len(rows), np.intp)
    fingerprints = np.einsum("nk,k->n", rows, np.cos(np.arange(rows.shape[1])))
    examples, kinds = _kinds_of_numbers(fingerprints)
    if len(examples) < len(rows) and (rows.take(examples[kinds], 0) != rows).any():
        for column in rows.T:
            examples, kinds = _kinds_of_numbers(kinds * np.int64(len(rows)) + _kinds_of_numbers(column)[1])
    return examples, kinds


def _kinds_of_numbers(numbers: Array) -> tuple[Array, Array]:
    distinct, kinds = ranks_of(numbers)
    examples = np.empty(len(distinct), np.intp)
    examples[kinds] = np.arange(len(numbers))
    return examples, kinds


def ranks_of(numbers: Array) -> tuple[Array, Array]:
    """The distinct numbers in order, and each number's place among them."""
    if (numbers[1:] > numbers[:-1]).all():
        return numbers, np.arange(len(numbers))
    return np.unique(numbers, return_inverse=True)


def stable_order(kinds: Array) -> Array:
    """A stable argsort. The numbers are first narrowed, since numpy sorts 8- and 16-bit integers in linear time."""
    return np.argsort(kinds.astype(np.min_scalar_type(kinds.max(initial=0))), kind="stable")


def members(kinds: Array) -> Iterator[Array]:
    """For each kind that occurs, in order, the indices that are of it."""
    order = stable_order(kinds)
    counts = np.bincount(kinds)
    ends = np.cumsum(counts[counts > 0]).tolist()
    return (order[start:end] for start, end in zip([0, *ends], ends))


def opens_segment(segments: Array) -> Array:
    opens = np.ones(len(segments), bool)
    opens[1:] = segments[1:] != segments[:-1]
    return opens


def latest(marked: Array) -> Array:
    """At each place, the index of the last marked place so far."""
    return np.maximum.accumulate(np.arange(len(marked)) * marked)


def running_max(numbers: Array, segments: Array) -> Array:
    """The greatest number so far in each segment. `segments` numbers them, in rising order.

    Each number is paired with its segment as a complex number. Those compare by their real part first, so a later
    segment beats any earlier one, and a single running maximum starts afresh at each boundary.
    """
    if segments[0] == segments[-1]:
        return np.maximum.accumulate(numbers)
    pairs = np.empty(len(numbers), np.complex128)
    pairs.real, pairs.imag = segments, numbers
    return np.maximum.accumulate(pairs).imag


def running_sums(rows: Array, opens: Array) -> Array:
    """The sum so far in each segment. `opens` marks the first row of each.

    Subtracting from one running sum over all rows would be simpler, but that sum may round where a segment's is exact.
    """
    sums = rows.astype(np.float64)
    starts = np.flatnonzero(opens)
    if len(starts) == len(rows):
        return rows
    ends = np.append(starts[1:], len(rows))
    long = ends - starts > isqrt(len(rows))
    for start, end in zip(starts[long].tolist(), ends[long].tolist()):
        np.cumsum(sums[start:end], axis=0, out=sums[start:end])
    places, ends = starts[~long] + 1, ends[~long]
    while (going := places < ends).any():
        places, ends = places[going], ends[going]
        sums[places] += sums[places - 1]
        places += 1
    return sums.astype(rows.dtype, copy=False)
