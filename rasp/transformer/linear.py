"""Matrix products that touch only the residual dimensions that a part reads or writes.

A compiled layer uses a few dimensions, however wide the stream is. Skipping the others keeps the cost of a layer
independent of the depth of the model. Arrays are still indexed positions by dimensions, but lie in memory a dimension
at a time, so that picking some dimensions out is a plain copy.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

Dimensions = slice | NDArray[np.intp]

LANES = 16
_LARGEST_PADDED = 1 << 14


def used(matrix: NDArray[Any]) -> Dimensions:
    """The rows that are not all zero. If they are most of a range it is that range, which needs no copy."""
    (rows,) = np.asarray(matrix.any(1)).nonzero()
    if not len(rows):
        return slice(0, 0)
    start, stop = int(rows[0]), int(rows[-1]) + 1
    return slice(start, stop) if 2 * len(rows) >= stop - start else rows


def product(rows: NDArray[Any], matrix: NDArray[Any]) -> NDArray[Any]:
    """`rows @ matrix`, laid out a column at a time.

    BLAS takes rows in groups, and rounds those left over in another way. Equal rows could then give unequal keys, and
    break a tie in hard attention. So the rows are filled up to whole groups, unless the matrix is so large that this
    would be most of the work.
    """
    count, columns = len(rows), rows.T
    if count % LANES and matrix.size <= _LARGEST_PADDED:
        columns = np.zeros((len(columns), count + -count % LANES), rows.dtype)
        columns[:, :count] = rows.T
    result: NDArray[Any] = matrix.T * columns if len(matrix) == 1 else matrix.T @ columns
    return result[:, :count].T


class Reader:
    """Multiplies rows by a matrix, and looks only at the dimensions that it gives weight to."""

    def __init__(self, matrix: NDArray[Any]) -> None:
        self._dimensions = used(matrix)
        self._matrix = matrix[self._dimensions]

    def __call__(self, rows: NDArray[Any]) -> NDArray[Any]:
        return product(rows.T[self._dimensions].T, self._matrix)


class Writer:
    """Matrices whose products are added up and go to the stream. The sum has only the columns `dimensions`."""

    def __init__(self, *matrices: NDArray[Any], bias: NDArray[Any] | None = None) -> None:
        self.dimensions = used(np.concatenate(matrices if bias is None else [*matrices, bias[None]]).T)
        self._bias = None if bias is None or not bias.any() else bias[self.dimensions]
        self._matrices = [matrix[:, self.dimensions] for matrix in matrices]
        self.width = self._matrices[0].shape[1]

    def __call__(self, *inputs: NDArray[Any]) -> NDArray[Any]:
        update = product(inputs[0], self._matrices[0])
        for rows, matrix in zip(inputs[1:], self._matrices[1:]):
            update += product(rows, matrix)
        if self._bias is not None:
            update += self._bias
        return update
