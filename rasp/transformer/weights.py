"""A transformer as plain, validated, read-only data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rasp.errors import RaspError
from rasp.transformer import positions
from rasp.transformer.header import checked_header
from rasp.words import Atom

Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Head:
    mask: str
    weighting: str
    W_Q: Array
    W_K: Array
    W_V: Array
    W_O: Array


@dataclass(frozen=True, eq=False)
class FeedForward:
    W_in: Array
    b_in: Array
    W_out: Array
    b_out: Array


@dataclass(frozen=True, eq=False)
class Layer:
    heads: tuple[Head, ...]
    ffn: FeedForward | None


@dataclass(frozen=True, eq=False)
class Readout:
    kind: str
    labels: tuple[Atom, ...]
    W: Array
    b: Array


class Weights:
    """The header and tensors of a model file, and the same arrays by their role.

    `max_len` is the header's, or less where the position table ends sooner.
    """

    def __init__(self, header: Mapping[str, Any], tensors: Mapping[str, ArrayLike]) -> None:
        self.header = header = checked_header(header)
        arrays = {name: numbers(name, tensor) for name, tensor in tensors.items()}
        self.dtype = np.result_type(np.float32, *{array.dtype for array in arrays.values()})
        self.tensors = {name: _frozen(name, array, self.dtype) for name, array in arrays.items()}
        self.alphabet: tuple[Atom, ...] = tuple(header["alphabet"])
        self.halt: tuple[Atom, ...] = tuple(header.get("halt", ()))
        self.bos = bool(header["bos"])
        self.W_E = self._tensor("embed.W_E", len(self.alphabet) + self.bos, None)
        self.width: int = self.W_E.shape[1]
        features = len(header["positions"])
        self.W_pos = self._tensor("embed.W_pos", features, self.width) if features else self.W_E[:0]
        self.position_terms = tuple(positions.terms(header["positions"], self.W_pos))
        self.table = self._tensor("embed.table", None, self.width) if "embed.table" in self.tensors else None
        self.layers = tuple(self._layer(f"layers.{number}", heads) for number, heads in enumerate(header["layers"]))
        self.readouts = {name: self._readout(name, how) for name, how in header["readouts"].items()}
        limits = [header["max_len"], None if self.table is None else len(self.table) - self.bos]
        self.max_len: int | None = min((int(limit) for limit in limits if limit is not None), default=None)
        labels = header.setdefault("residual", [f"x{dimension}" for dimension in range(self.width)])
        if len(labels) != self.width:
            raise RaspError(f"the header's `residual` has {len(labels)} labels for {self.width} dimensions")

    def __reduce__(self) -> tuple[Any, ...]:
        return Weights, (self.header, self.tensors)

    @property
    def parameter_count(self) -> int:
        return sum(tensor.size for tensor in self.tensors.values())

    def _layer(self, name: str, heads: list[dict[str, str]]) -> Layer:
        has_ffn = any(f"{name}.ffn.{part}" in self.tensors for part in ("W_in", "b_in", "W_out", "b_out"))
        return Layer(
            tuple(self._head(f"{name}.heads.{index}", head) for index, head in enumerate(heads)),
            self._ffn(f"{name}.ffn") if has_ffn else None,
        )

    def _head(self, name: str, how: dict[str, str]) -> Head:
        W_Q, W_V = (self._tensor(f"{name}.{part}", self.width, None) for part in ("W_Q", "W_V"))
        if W_Q.shape[1] == 0:
            raise RaspError(f"the tensor `{name}.W_Q` has no columns: scores are divided by the root of their number")
        W_K = self._tensor(f"{name}.W_K", *W_Q.shape)
        W_O = self._tensor(f"{name}.W_O", W_V.shape[1], self.width)
        return Head(how["mask"], how["weighting"], W_Q, W_K, W_V, W_O)

    def _ffn(self, name: str) -> FeedForward:
        W_in = self._tensor(f"{name}.W_in", self.width, None)
        neurons = W_in.shape[1]
        return FeedForward(
            W_in,
            self._tensor(f"{name}.b_in", neurons),
            self._tensor(f"{name}.W_out", neurons, self.width),
            self._tensor(f"{name}.b_out", self.width),
        )

    def _readout(self, name: str, how: dict[str, Any]) -> Readout:
        labels = tuple(how["labels"]) if how["kind"] == "symbol" else ()
        columns = len(labels) or 1
        W = self._tensor(f"readouts.{name}.W", self.width, columns)
        return Readout(how["kind"], labels, W, self._tensor(f"readouts.{name}.b", columns))

    def _tensor(self, name: str, *shape: int | None) -> Array:
        if name not in self.tensors:
            raise RaspError(f"the tensor `{name}` is missing")
        tensor = self.tensors[name]
        if tensor.ndim != len(shape) or any(size not in (None, real) for size, real in zip(shape, tensor.shape)):
            wanted = str(shape).replace("None", "any")
            raise RaspError(f"the tensor `{name}` has shape {tensor.shape}, where the model needs {wanted}")
        return tensor


def numbers(name: str, tensor: ArrayLike) -> Array:
    try:
        array = np.asarray(tensor)
    except (TypeError, ValueError, RuntimeError) as error:
        raise RaspError(f"the tensor `{name}` is not an array of numbers: {error}") from None
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise RaspError(f"the tensor `{name}` has dtype {array.dtype}, where the model needs float32 or float64")
    return array


def _frozen(name: str, array: Array, dtype: np.dtype[Any]) -> Array:
    """Backed by bytes, so that no view of it can be made writable. Contiguous, as safetensors needs."""
    if not np.isfinite(array).all():
        raise RaspError(f"the tensor `{name}` holds a weight that is not finite")
    return np.frombuffer(array.astype(dtype, copy=False).tobytes(), dtype).reshape(array.shape)
