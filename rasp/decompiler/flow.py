"""Which residual dimensions matter to a readout, and how large any number on the way can be."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from rasp.automata.tables import Codes, Undecided
from rasp.decompiler.rounding import Floats
from rasp.transformer.weights import FeedForward, Layer, Readout, Weights

_T = TypeVar("_T")
Flags = NDArray[np.bool_]
Stream = dict[int, _T]  # by dimension
_BEYOND_ANY_WORD = 2.0**60  # tokens


def require_no_norm(weights: Weights) -> None:
    if weights.norms:
        raise Undecided("the model has a layer norm, whose rounding no proof follows")


def reads(weights: Floats, columns: Flags | Codes | list[int] | slice = slice(None)) -> Flags:
    return np.asarray(weights[:, columns].any(axis=1))


def live_dimensions(layers: Sequence[Layer], read: Flags) -> list[Flags]:
    """The dimensions that matter before the heads and before the feed-forward block of each layer, and last."""
    live = [read]
    for layer in reversed(layers):
        ffn = layer.ffn
        live.append(live[-1] | reads(ffn.W_in, reads(ffn.W_out, live[-1])) if ffn else live[-1])
        before = live[-1]
        for head in layer.heads:
            if (fetched := reads(head.W_O, live[-1])).any():
                before = before | reads(head.W_Q) | reads(head.W_K) | reads(head.W_V, fetched)
        live.append(before)
    return live[::-1]


class Sizes:
    """A bound on each dimension. An infinity would spread even through zero weights, so it covers those that do not
    matter too. Each step raises `Undecided` if it may overflow."""

    def __init__(self, weights: Weights, embedding: Floats, length: int | None) -> None:
        """For words up to that length. With none, a sum may overflow only on a word that no computer holds."""
        self._limit = float(np.finfo(weights.dtype).max) / 4
        self._summed = (length or _BEYOND_ANY_WORD) + 1
        powers = np.array([feature.get("power", 0) for feature in weights.header["positions"]], float)
        features = self._bounded(float(length or _BEYOND_ANY_WORD) ** powers)
        self._sizes = self._bounded(np.abs(embedding).max(axis=0) + features @ np.abs(weights.W_pos))

    def know(self, dimension: int, size: float) -> None:
        self._sizes[dimension] = size

    def pass_heads(self, layer: Layer) -> None:
        sizes = after = self._sizes
        for head in layer.heads:
            queries, keys, values = (self._bounded(sizes @ np.abs(part)) for part in (head.W_Q, head.W_K, head.W_V))
            self._bounded(queries @ keys)
            self._bounded(values * (self._summed if head.weighting in ("average", "softmax") else 1))
            after = after + values @ np.abs(head.W_O)
        self._sizes = self._bounded(after)

    def pass_block(self, ffn: FeedForward) -> None:
        hidden = self._bounded(self._sizes @ np.abs(ffn.W_in) + np.abs(ffn.b_in))
        self._sizes = self._bounded(self._sizes + hidden @ np.abs(ffn.W_out) + np.abs(ffn.b_out))

    def pass_readout(self, readout: Readout) -> None:
        self._bounded(self._sizes @ np.abs(readout.W) + np.abs(readout.b))

    def _bounded(self, sizes: Floats) -> Floats:
        if not np.all(sizes < self._limit):
            raise Undecided("the model computes with numbers so large that they may overflow")
        return sizes
