"""Where a model holds the sequences of its program, as its header says. Running a model does not need this."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from rasp.errors import RaspError
from rasp.transformer.weights import Array, Weights
from rasp.words import Atom


@dataclass(frozen=True, eq=False)
class Location:
    """`part` writes the sequence, and the orthonormal columns of `basis` span it in the residual stream.

    Column k stands for `values[k]`: of `stream @ basis`, that entry is large and the rest near 0. None is a fault.
    """

    part: str
    values: tuple[Atom | None, ...]
    basis: Array = field(repr=False)


def locations(weights: Weights) -> dict[str, Location]:
    try:
        found = {
            name: Location(entry["part"], tuple(entry["values"]), np.array(entry["basis"], weights.dtype).T)
            for name, entry in weights.header.get("locations", {}).items()
        }
    except (AttributeError, KeyError, TypeError, ValueError):
        raise RaspError("the header's `locations` must give each name a `part`, `values` and a `basis`") from None
    for name, location in found.items():
        if location.basis.shape != (weights.width, len(location.values)):
            raise RaspError(
                f"the basis of `{name}` must have a row of {weights.width:,} numbers for each of its values"
            )
        location.basis.flags.writeable = False
    return found
