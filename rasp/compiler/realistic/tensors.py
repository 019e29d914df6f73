"""Writes a layout as the tensors of an ordinary pre-norm transformer.

The slots' basis is turned at random, inside the directions whose entries add up to 0. So every matrix is dense, and
taking the mean away changes nothing. Each reading matrix then undoes its norm: the gain, and the known length.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rasp.compiler.realistic.layout import BALLAST_STEP, START_HEIGHT, Layout, Sublayer
from rasp.compiler.realistic.slots import Embedded, Slot
from rasp.compiler.realistic.spares import EMBEDDED_LENGTH
from rasp.transformer.weights import Array
from rasp.words import Atom

NORM_EPS = 1e-5
GAIN_SPREAD = 0.05
_STREAM_ENTRY = 4.0  # the root mean square of the stream's entries at the end


@dataclass(frozen=True)
class Logits:
    """The logit of the right label leads the others by `gap`."""

    slot: Slot
    labels: list[Atom]
    columns: Array
    gap: float


def stream_scale(layout: Layout) -> float:
    """The length, in the model's stream, of a slot's 1."""
    return _STREAM_ENTRY * math.sqrt(layout.size + 1) / layout.final.length


def random_basis(size: int, rng: np.random.Generator) -> Array:
    """`size` orthonormal rows of `size + 1` entries, which add up to 0 in each."""
    columns = np.hstack([np.ones((size + 1, 1)), rng.standard_normal((size + 1, size))])
    return np.linalg.qr(columns)[0][:, 1:].T


class TensorWriter:
    def __init__(self, layout: Layout, rng: np.random.Generator) -> None:
        self._layout, self._rng = layout, rng
        self.basis = random_basis(layout.size, rng)
        self._writing = self.basis * stream_scale(layout)
        self.tensors: dict[str, Array] = {}

    def write(self, symbols: int, length: int, logits: Mapping[str, Logits]) -> None:
        self._embedding(symbols, length)
        for sublayer in self._layout.sublayers:
            (self._feed_forward if sublayer.number % 2 else self._attention)(sublayer, f"layers.{sublayer.number // 2}")
        reading = self._norm(self._layout.final, "final_norm")
        for name, readout in logits.items():
            W = reading @ self._layout.reading(self._layout.final, {readout.slot: readout.columns})
            self._add(f"readouts.{name}", W=W, b=np.full(len(readout.labels), -readout.gap / 2))

    def _add(self, prefix: str, **tensors: Array) -> None:
        self.tensors |= {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}

    def _embedding(self, symbols: int, length: int) -> None:
        layout = self._layout
        tokens, positions = np.zeros((symbols + 1, layout.size)), np.zeros((length + 1, layout.size))
        for slot in layout.slots:
            if isinstance(slot.writer, Embedded):
                rows = tokens[:-1] if slot.writer.by == "token" else positions[1:]
                rows[np.arange(len(rows)), layout.places[slot].start + slot.writer.states] = 1
        tokens[-1, layout.places[layout.start]] = START_HEIGHT
        for rows in (tokens, positions):
            rows[:, 0] = layout.ballast / 2
            if layout.has_spares:
                spare = self._rng.standard_normal(rows[:, layout.spare].shape)
                rows[:, layout.spare] = EMBEDDED_LENGTH * spare / np.linalg.norm(spare, axis=1, keepdims=True)
        self._add("embed", W_E=tokens @ self._writing, table=positions @ self._writing)

    def _norm(self, sublayer: Sublayer, name: str) -> Array:
        """Writes the norm, and gives the matrix that takes its output back to the slots."""
        width = self._layout.size + 1
        gain = self._rng.uniform(1 - GAIN_SPREAD, 1 + GAIN_SPREAD, width).astype(np.float32).astype(float)
        scale = math.sqrt(width) / sublayer.length
        self._add(name, gain=gain, bias=-gain * self.basis[0] * sublayer.ballast * scale)
        reading: Array = self.basis.T / (gain[:, None] * scale)
        return reading

    def _attention(self, sublayer: Sublayer, layer: str) -> None:
        reading = self._norm(sublayer, f"{layer}.attention_norm")
        for index, head in enumerate(sublayer.heads):
            root = head.Q.shape[1] ** 0.25  # the forward pass divides the scores by the square of this
            W_V, W_O = reading @ head.V, head.out @ self._writing
            even = _evening(W_V, W_O)
            W_Q, W_K = reading @ head.Q * root, reading @ head.K * root
            self._add(f"{layer}.heads.{index}", W_Q=W_Q, W_K=W_K, W_V=W_V * even, W_O=W_O / even)

    def _feed_forward(self, sublayer: Sublayer, layer: str) -> None:
        reading, groups = self._norm(sublayer, f"{layer}.ffn_norm"), sublayer.neurons
        b_in = np.concatenate([group.b_in for group in groups])
        order = self._rng.permutation(len(b_in))
        W_in = reading @ np.hstack([group.W_in for group in groups])[:, order]
        W_out = np.vstack([group.W_out for group in groups])[order] @ self._writing
        even, b_out = _evening(W_in, W_out), BALLAST_STEP * self._writing[0]
        self._add(f"{layer}.ffn", W_in=W_in * even, b_in=b_in[order] * even, W_out=W_out / even, b_out=b_out)


def _evening(into: Array, out: Array) -> float:
    """The factor, for the first matrix and against the second, that makes their weights equally large."""
    return math.sqrt(np.linalg.norm(out) / np.linalg.norm(into))
