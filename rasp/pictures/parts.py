"""A model's embedding, heads, feed-forward blocks and readouts: what each reads and writes, and what it is for."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from rasp.model import Model
from rasp.pictures.text import counted, printable, shortened
from rasp.transformer.weights import Array, Weights

_LONGEST_LIST = 80


@dataclass(frozen=True)
class Use:
    """A definition that some weights serve. `line` is 0 where there is none."""

    name: str
    line: int
    text: str


@dataclass(frozen=True)
class Part:
    """`reads` and `writes` are residual dimensions, and come from the weights. `uses` come from the file's header."""

    title: str
    detail: str
    reads: tuple[int, ...]
    writes: tuple[int, ...]
    uses: tuple[Use, ...] = ()
    head: tuple[int, int] | None = None  # its layer and its index

    @property
    def serves(self) -> str:
        return shortened(printable(", ".join(dict.fromkeys(use.name for use in self.uses))), _LONGEST_LIST)


def explained(model: Model, *path: str | int) -> tuple[Use, ...]:
    """What the explanation says at that path. Loading does not check it, so another tool's may have any shape."""
    found: Any = model._weights.header
    try:
        for step in ("explanation", *path):
            found = found[step]
        uses = found if isinstance(found, list) else [found]
        return tuple(Use(str(use["name"]), int(use["line"] or 0), str(use["text"])) for use in uses)
    except (LookupError, TypeError, ValueError, OverflowError):
        return ()


def stages(model: Model) -> list[tuple[str, list[Part]]]:
    """The embedding, each layer with its heads before its feed-forward block, and the readouts."""
    weights = model._weights
    found = [("embedding", _embedding(weights))]
    for number, layer in enumerate(weights.layers):
        parts = [
            Part(
                f"head {index}",
                head.weighting + ("" if head.mask == "none" else f", {head.mask}"),
                _used(head.W_Q.T, head.W_K.T, head.W_V.T),
                _used(head.W_O),
                explained(model, "layers", number, "heads", index),
                (number, index),
            )
            for index, head in enumerate(layer.heads)
        ]
        if ffn := layer.ffn:
            size, uses = counted(len(ffn.b_in), "neuron"), explained(model, "layers", number, "ffn")
            parts.append(Part("feed-forward", size, _used(ffn.W_in.T), _used(ffn.W_out, ffn.b_out[None]), uses))
        found.append((f"layer {number}", parts))
    readouts = [Part(printable(name), how.kind, _used(how.W.T), ()) for name, how in weights.readouts.items()]
    return [*found, ("readout", readouts)]


def summary(model: Model) -> str:
    weights = model._weights
    sizes = [
        counted(len(weights.layers), "layer"),
        counted(sum(len(layer.heads) for layer in weights.layers), "head"),
        f"width {weights.width:,}",
        counted(model.parameter_count, "parameter"),
        str(weights.dtype),
        "no limit on the length" if model.max_len is None else f"max_len {model.max_len:,}",
    ]
    return ", ".join(sizes)


def _embedding(weights: Weights) -> list[Part]:
    symbols = counted(len(weights.alphabet), "symbol") + (" and a start token" if weights.bos else "")
    parts = [Part("tokens", symbols, (), _used(weights.W_E))]
    if len(weights.W_pos):
        parts.append(Part("positions", counted(len(weights.W_pos), "feature"), (), _used(weights.W_pos)))
    if weights.table is not None:
        parts.append(Part("position table", counted(len(weights.table), "row"), (), _used(weights.table)))
    return parts


def _used(*matrices: Array) -> tuple[int, ...]:
    """The columns that are not 0 in all of them."""
    return tuple(np.flatnonzero(np.any([matrix.any(axis=0) for matrix in matrices], axis=0)).tolist())
