"""A head's keys and values while generating, where both Python and numpy can read them cheaply."""

from __future__ import annotations

from array import array
from typing import Any

import numpy as np

from rasp.transformer.fast.partial_mix import Row, scorer
from rasp.transformer.weights import Array


class Past:
    def __init__(self, key_width: int, value_width: int, dtype: np.dtype[Any]) -> None:
        self.key_width, self.value_width, self.dtype = key_width, value_width, dtype
        self.keys: array[float] = array(dtype.char)
        self.values: array[float] = array(dtype.char)
        self.score = scorer(self.keys, key_width, dtype)

    def key(self, position: int) -> Row:
        start = position * self.key_width
        return self.keys[start : start + self.key_width]

    def value(self, position: int) -> Row:
        start = position * self.value_width
        return self.values[start : start + self.value_width]

    def first(self, count: int) -> tuple[Array, Array]:
        """Nothing can be added while these views are held."""
        keys = np.frombuffer(self.keys, self.dtype, count * self.key_width)
        values = np.frombuffer(self.values, self.dtype, count * self.value_width)
        return keys.reshape(count, self.key_width), values.reshape(count, self.value_width)
