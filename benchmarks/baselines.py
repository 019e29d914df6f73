"""Hand-written numpy for the two bracket languages. Like the programs, it gives the verdict on every prefix."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray


def _depths(word: str) -> NDArray[Any]:
    codes = np.frombuffer(word.encode(), np.int8)
    # "(" is 40 and ")" is 41.
    return np.cumsum(81 - 2 * codes, dtype=np.int32)


def _closed_before(depths: NDArray[Any], wrong: NDArray[np.bool_]) -> NDArray[np.bool_]:
    verdicts: NDArray[np.bool_] = depths == 0
    if wrong[first := wrong.argmax()]:
        verdicts[first:] = False
    return verdicts


def dyck1(word: str) -> NDArray[np.bool_]:
    depths = _depths(word)
    return _closed_before(depths, depths < 0)


def dyck_depth2(word: str) -> NDArray[np.bool_]:
    depths = _depths(word)
    return _closed_before(depths, (depths < 0) | (depths > 2))
