"""The position encoding: the header's features and the rows of `embed.W_pos` become terms to add to the stream.

The terms keep the order of the features, since float sums depend on their order and the textbook pass uses that one.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class PowerTerm:
    exponent: int
    direction: NDArray[Any]

    def at(self, positions: NDArray[Any]) -> NDArray[Any]:
        term: NDArray[Any] = self.direction[:, None] * (positions**self.exponent).astype(self.direction.dtype)
        return term.T


class RemainderTerm:
    """Features of one modulus. At most one is 1 at a position, so one lookup gives exactly the sum of them all."""

    def __init__(self, modulus: int, directions: Mapping[int, NDArray[Any]]) -> None:
        self._modulus = modulus
        rests = sorted(directions)
        self._rests = np.array(rests)
        self._directions = np.array([directions[rest] for rest in rests])

    def at(self, positions: NDArray[Any]) -> NDArray[Any]:
        rests = positions % self._modulus
        nearest = np.searchsorted(self._rests[:-1], rests)
        term: NDArray[Any] = self._directions[nearest] * (self._rests[nearest] == rests)[:, None]
        return term


def terms(features: Sequence[Mapping[str, int]], directions: NDArray[Any]) -> Iterator[PowerTerm | RemainderTerm]:
    for modulus, run in groupby(zip(features, directions), lambda row: None if "power" in row[0] else row[0]["mod"]):
        if modulus is None:
            yield from (PowerTerm(feature["power"], direction) for feature, direction in run)
            continue
        by_rest: dict[int, NDArray[Any]] = {}
        for feature, direction in run:
            if feature["rest"] in by_rest:
                yield RemainderTerm(modulus, by_rest)
                by_rest = {}
            by_rest[feature["rest"]] = direction
        yield RemainderTerm(modulus, by_rest)
