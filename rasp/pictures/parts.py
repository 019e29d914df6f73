"""A model's embedding, heads, feed-forward blocks and readouts: what each reads and writes, and what it is for."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rasp.pictures.text import counted, printable, shortened
from rasp.transformer.weights import Array, Norm, Weights, dimensions_read

_LONGEST_LIST = 80


@dataclass(frozen=True)
class Use:
    """A definition that some weights serve. `line` is 0 where there is none."""

    name: str
    line: int
    text: str


@dataclass(frozen=True)
class Part:
    """`reads` and `writes` are residual dimensions, and come from the weights. `uses` come from the file's header.

    A head reads at "q", "k" and "v", and any other part at "". `name` is the part's in `model.edges`.
    """

    name: str
    title: str
    detail: str
    reads: Mapping[str, tuple[int, ...]]
    writes: tuple[int, ...]
    uses: tuple[Use, ...] = ()
    head: tuple[int, int] | None = None  # its layer and its index

    @property
    def serves(self) -> str:
        return shortened(printable(", ".join(dict.fromkeys(use.name for use in self.uses))), _LONGEST_LIST)


def explained(weights: Weights, *path: str | int) -> tuple[Use, ...]:
    """What the explanation says at that path. Loading does not check it, so another tool's may have any shape."""
    found: Any = weights.header
    try:
        for step in ("explanation", *path):
            found = found[step]
        uses = found if isinstance(found, list) else [found]
        return tuple(Use(str(use["name"]), int(use["line"] or 0), str(use["text"])) for use in uses)
    except (LookupError, TypeError, ValueError, OverflowError):
        return ()


def stages(weights: Weights) -> list[tuple[str, list[Part]]]:
    """The embedding, each layer with its heads before its feed-forward block, and the readouts."""
    found = [("embedding", _embedding(weights))]
    for number, layer in enumerate(weights.layers):
        parts = [
            Part(
                f"layers.{number}.heads.{index}",
                f"head {index}",
                head.weighting + ("" if head.mask == "none" else f", {head.mask}"),
                {end: _read(layer.attention_norm, W) for end, W in zip("qkv", (head.W_Q, head.W_K, head.W_V))},
                _used(head.W_O),
                explained(weights, "layers", number, "heads", index),
                (number, index),
            )
            for index, head in enumerate(layer.heads)
        ]
        if ffn := layer.ffn:
            size, uses = counted(len(ffn.b_in), "neuron"), explained(weights, "layers", number, "ffn")
            reads, writes = _read(layer.ffn_norm, ffn.W_in), _used(ffn.W_out, ffn.b_out[None])
            parts.append(Part(f"layers.{number}.ffn", "feed-forward", size, {"": reads}, writes, uses))
        found.append((f"layer {number}", parts))
    readouts = [
        Part(name, printable(name), how.kind, {"": _read(weights.final_norm, how.W)}, ())
        for name, how in weights.readouts.items()
    ]
    return [*found, ("readout", readouts)]


def summary(weights: Weights) -> str:
    sizes = [
        counted(len(weights.layers), "layer"),
        counted(sum(len(layer.heads) for layer in weights.layers), "head"),
        f"width {weights.width:,}",
        counted(weights.parameter_count, "parameter"),
        *[counted(len(weights.norms), "layer norm")] * bool(weights.norms),
        str(weights.dtype),
        "no limit on the length" if weights.max_len is None else f"max_len {weights.max_len:,}",
    ]
    return ", ".join(sizes)


def _embedding(weights: Weights) -> list[Part]:
    symbols = counted(len(weights.alphabet), "symbol") + (" and a start token" if weights.bos else "")
    parts = [Part("embed", "tokens", symbols, {}, _used(weights.W_E))]
    if len(weights.W_pos):
        parts.append(Part("embed", "positions", counted(len(weights.W_pos), "feature"), {}, _used(weights.W_pos)))
    if weights.table is not None:
        parts.append(Part("embed", "position table", counted(len(weights.table), "row"), {}, _used(weights.table)))
    return parts


def _read(norm: Norm | None, matrix: Array) -> tuple[int, ...]:
    return tuple(np.flatnonzero(dimensions_read(norm, matrix)).tolist())


def _used(*matrices: Array) -> tuple[int, ...]:
    """The columns in which some matrix has an entry other than 0."""
    return tuple(np.flatnonzero(np.any([matrix.any(axis=0) for matrix in matrices], axis=0)).tolist())
