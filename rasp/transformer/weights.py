"""A transformer as plain, validated, read-only data.

A header and tensors by name come in, as the model file has them. `Weights` checks each shape against the header, and
offers the same arrays by their role: layers, heads, feed-forward blocks, norms and readouts.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rasp.errors import RaspError
from rasp.transformer import positions
from rasp.transformer.header import NORM_FORMAT, PLAIN_FORMAT, checked_header
from rasp.transformer.linear import Reader, Writer, used
from rasp.transformer.masks import Mask
from rasp.transformer.provenance import Provenance, provenance_of
from rasp.words import Atom

Array = NDArray[Any]

_NORM_TENSOR = re.compile(r"(final_norm|layers\.\d+\.(attention|ffn)_norm)\.(gain|bias|P)")


@dataclass(frozen=True, eq=False)
class Norm:
    """A layer norm of `x P`, or of `x` if there is no projection. It feeds a sublayer and leaves the stream alone."""

    P: Array | None
    gain: Array
    bias: Array
    eps: float


@dataclass(frozen=True, eq=False)
class Head:
    mask: Mask
    weighting: str
    W_Q: Array
    W_K: Array
    W_V: Array
    W_O: Array

    @cached_property
    def reader(self) -> Reader:
        """Gives the queries, keys and values side by side."""
        return Reader(np.concatenate([self.W_Q, self.W_K, self.W_V], 1))


@dataclass(frozen=True, eq=False)
class FeedForward:
    W_in: Array
    b_in: Array
    W_out: Array
    b_out: Array

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.W_in)

    @cached_property
    def writer(self) -> Writer:
        return Writer(self.W_out, bias=self.b_out)


@dataclass(frozen=True, eq=False)
class Layer:
    heads: tuple[Head, ...]
    ffn: FeedForward | None
    attention_norm: Norm | None = None
    ffn_norm: Norm | None = None

    @cached_property
    def writer(self) -> Writer:
        """Takes the mix of each head."""
        return Writer(*(head.W_O for head in self.heads))


@dataclass(frozen=True, eq=False)
class Readout:
    kind: str
    labels: tuple[Atom, ...]
    W: Array
    b: Array

    @property
    def gives_verdict(self) -> bool:
        """A Boolean has one logit, or one for each of the labels False and True."""
        return self.kind == "boolean" or {type(label) for label in self.labels} == {bool}

    def labelled(self, values: Array) -> Array:
        """Puts each label in place of its index. Only a readout of symbols has labels."""
        return self._label_array[values] if self.labels else values

    @cached_property
    def _label_array(self) -> Array:
        return label_array(self.labels)


def label_array(labels: Sequence[Atom]) -> Array:
    array = np.array(labels)
    # One dtype may not hold them all: 1 beside "a" becomes "1", 2^63 + 1 beside -1 a float, and "a\0" loses its end.
    kept = all(repr(held) == repr(label) for held, label in zip(array.tolist(), labels))
    return array if kept else np.array(labels, object)


class Weights:
    """The header and tensors of a model file, and the same arrays by their role.

    `max_len` is the header's, or less where the position table ends sooner. `norms` holds every layer norm by
    name, and is empty for most models. Without a `provenance`, a header that the compiler wrote is taken at its word.
    """

    def __init__(
        self, header: Mapping[str, Any], tensors: Mapping[str, ArrayLike], provenance: Provenance | None = None
    ) -> None:
        self.header = header = checked_header(header)
        self.provenance = provenance or provenance_of(header, intact=True)
        self.norms: dict[str, Norm] = {}
        self._used: set[str] = set()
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
        self.token_dimensions, self.position_dimensions = used(self.W_E.T), used(self.W_pos.T)
        self.position_terms = tuple(positions.terms(header["positions"], self.W_pos[:, self.position_dimensions]))
        self.table = self._tensor("embed.table", None, self.width) if "embed.table" in self.tensors else None
        self.layers = tuple(self._layer(f"layers.{number}", heads) for number, heads in enumerate(header["layers"]))
        self.final_norm = self._norm("final_norm")
        self.readouts = {name: self._readout(name, how) for name, how in header["readouts"].items()}
        if not self.norms:
            header["format"] = PLAIN_FORMAT
        limits = [header["max_len"], None if self.table is None else len(self.table) - self.bos]
        self.max_len: int | None = min((int(limit) for limit in limits if limit is not None), default=None)
        labels = header.setdefault("residual", [f"x{dimension}" for dimension in range(self.width)])
        if len(labels) != self.width:
            raise RaspError(f"the header's `residual` has {len(labels)} labels for {self.width} dimensions")

    def __reduce__(self) -> tuple[Any, ...]:
        return Weights, (self.header, self.tensors, self.provenance)

    @property
    def guaranteed(self) -> bool:
        return self.provenance is Provenance.COMPILED

    @property
    def caveat(self) -> str | None:
        return self.provenance.caveat

    @cached_property
    def heads(self) -> list[Head]:
        return [head for layer in self.layers for head in layer.heads]

    @cached_property
    def causal(self) -> bool:
        return all(head.mask.causal for head in self.heads)

    @property
    def noise_allowed(self) -> float | None:
        """What the error bound of a realistic model allows. It says nothing of weights that have been changed."""
        noise = self.header.get("noise_allowed")
        return noise if self.guaranteed and isinstance(noise, float) else None

    @property
    def output_name(self) -> str | None:
        """The sequence that was compiled. A file from another tool may hold anything there, and still runs."""
        return name if isinstance(name := self.header.get("output"), str) else None

    @property
    def source(self) -> str | None:
        return text if isinstance(text := self.header.get("source"), str) else None

    @property
    def readout_keys(self) -> dict[str, str]:
        """For each name that a user may give as `output`, its key in `readouts`."""
        return {key: key for key in self.readouts} | {self.output_name or "output": "output"}

    @property
    def unused_tensors(self) -> list[str]:
        """Those that the forward pass never reads. An empty one, such as `embed.W_pos` of no features, is harmless."""
        return [name for name, tensor in self.tensors.items() if name not in self._used and tensor.size]

    @property
    def ignored_norms(self) -> list[str]:
        """Tensors that are named as a norm's, in a model whose header allows for no norms."""
        named = filter(_NORM_TENSOR.fullmatch, self.unused_tensors)
        return [] if self.norms else sorted(named)

    @property
    def parameter_count(self) -> int:
        return sum(tensor.size for tensor in self.tensors.values())

    def _layer(self, name: str, heads: list[dict[str, str]]) -> Layer:
        has_ffn = any(f"{name}.ffn.{part}" in self.tensors for part in ("W_in", "b_in", "W_out", "b_out"))
        attention_norm, ffn_norm = self._norm(f"{name}.attention_norm"), self._norm(f"{name}.ffn_norm")
        inputs = self._width_after(attention_norm)
        return Layer(
            tuple(self._head(f"{name}.heads.{index}", head, inputs) for index, head in enumerate(heads)),
            self._ffn(f"{name}.ffn", self._width_after(ffn_norm)) if has_ffn else None,
            attention_norm,
            ffn_norm,
        )

    def _norm(self, name: str) -> Norm | None:
        """In format 1 these names mean nothing, so such a file answers as it always has."""
        present = [part for part in ("gain", "bias", "P") if f"{name}.{part}" in self.tensors]
        if not present or self.header["format"] != NORM_FORMAT:
            return None
        if "norm_eps" not in self.header:
            raise RaspError(f"the header has no `norm_eps`, which the layer norm `{name}` needs")
        P = self._tensor(f"{name}.P", self.width, None) if "P" in present else None
        size = self.width if P is None else P.shape[1]
        if size == 0:
            raise RaspError(f"the layer norm `{name}` has no dimensions to take a mean of")
        gain, bias = (self._tensor(f"{name}.{part}", size) for part in ("gain", "bias"))
        self.norms[name] = Norm(P, gain, bias, float(self.header["norm_eps"]))
        return self.norms[name]

    def _width_after(self, norm: Norm | None) -> int:
        return self.width if norm is None else len(norm.gain)

    def _head(self, name: str, how: dict[str, str], inputs: int) -> Head:
        W_Q, W_V = (self._tensor(f"{name}.{part}", inputs, None) for part in ("W_Q", "W_V"))
        if W_Q.shape[1] == 0:
            raise RaspError(f"the tensor `{name}.W_Q` has no columns: scores are divided by the root of their number")
        W_K = self._tensor(f"{name}.W_K", *W_Q.shape)
        W_O = self._tensor(f"{name}.W_O", W_V.shape[1], self.width)
        return Head(Mask(how["mask"]), how["weighting"], W_Q, W_K, W_V, W_O)

    def _ffn(self, name: str, inputs: int) -> FeedForward:
        W_in = self._tensor(f"{name}.W_in", inputs, None)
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
        W = self._tensor(f"readouts.{name}.W", self._width_after(self.final_norm), columns)
        return Readout(how["kind"], labels, W, self._tensor(f"readouts.{name}.b", columns))

    def _tensor(self, name: str, *shape: int | None) -> Array:
        if name not in self.tensors:
            raise RaspError(f"the tensor `{name}` is missing", hint=self._misspelling(name))
        tensor = self.tensors[name]
        self._used.add(name)
        if not _fits(tensor, shape):
            wanted = str(shape).replace("None", "any")
            raise RaspError(
                f"the tensor `{name}` has shape {tensor.shape}, where the model needs {wanted}",
                hint="positions are rows, as in `x @ W`: transpose it" if _fits(tensor.T, shape) else None,
            )
        return tensor

    def _misspelling(self, name: str) -> str | None:
        given = [other for other in self.tensors if _loosely(other) == _loosely(name)]
        return f"there is one named `{given[0]}`" if given else None


def _fits(tensor: Array, shape: tuple[int | None, ...]) -> bool:
    return tensor.ndim == len(shape) and all(size in (None, real) for size, real in zip(shape, tensor.shape))


def _loosely(name: str) -> str:
    return re.sub("[._s]", "", name.lower())


def readout_key(keys: Mapping[str, str], output: object) -> str:
    """Looks a user's `output` up in `Weights.readout_keys`."""
    if output is None:
        return "output"
    if not isinstance(output, str):
        raise RaspError(f"`output` is the name of one sequence, not {output!r}")
    if output not in keys:
        raise RaspError(
            f"the model has no output `{output}`", hint=f"compile the program with `{output}` as its output"
        )
    return keys[output]


def dimensions_read(norm: Norm | None, *matrices: Array) -> Array:
    """Which residual dimensions reach the matrices. A norm mixes all that it takes in, through its mean and scale."""
    rows = np.asarray(np.hstack(matrices).any(1))
    if norm is None:
        return rows
    taken = np.ones(len(rows), bool) if norm.P is None else np.asarray(norm.P.any(1))
    return taken if rows.any() else np.zeros_like(taken)


def numbers(name: str, tensor: ArrayLike) -> Array:
    try:
        array = np.asarray(tensor)
    except (TypeError, ValueError, RuntimeError) as error:
        raise RaspError(f"the tensor `{name}` is not an array of numbers: {error}") from None
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise RaspError(f"the tensor `{name}` has dtype {array.dtype}, where the model needs float32 or float64")
    return array


def _frozen(name: str, array: Array, dtype: np.dtype[Any]) -> Array:
    """A contiguous copy, as safetensors needs. It is backed by bytes, so no view of it can be made writable."""
    if not np.isfinite(array).all():
        raise RaspError(f"the tensor `{name}` holds a weight that is not finite")
    return np.frombuffer(array.astype(dtype, copy=False).tobytes(), dtype).reshape(array.shape)
