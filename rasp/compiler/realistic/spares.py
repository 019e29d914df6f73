"""Heads and neurons that fill a model out to its `width`, and change no answer.

They read the slots with random weights, so their activations follow the input as the real ones' do. They write
only to the spare dimensions, which nothing reads. That leaves one way to matter, through the length of the stream,
so together they are scaled to write less than `SPARE_LENGTH`, which the error bound allows for.
"""

from __future__ import annotations

import math

import numpy as np

from rasp.compiler.realistic.layout import SPARE_LENGTH, HeadMatrices, Layout, NeuronMatrices, Sublayer
from rasp.transformer.weights import Array

EMBEDDED_LENGTH = SPARE_LENGTH / 8  # for a token's row, and for a position's
INPUT_ROOM = 1.5  # errors may make what a spare part reads this many times as long; the bound checks that
_WRITTEN_LENGTH = (SPARE_LENGTH - 2 * EMBEDDED_LENGTH) / (1.1 * INPUT_ROOM)
_HEAD_WIDTH, _DIMENSIONS_PER_HEAD, _MOST_HEADS, _NEURONS_PER_DIMENSION = 8, 32, 4, 2


def parameter_count(layout: Layout) -> int:
    spare = layout.size - layout.spare.start
    return layout.has_spares * 2 * layout.layers * layout.size * (_NEURONS_PER_DIMENSION * spare + 64)


def add_spares(layout: Layout, rng: np.random.Generator) -> None:
    spare = layout.size - layout.spare.start
    heads = min(_MOST_HEADS, math.ceil(spare / _DIMENSIONS_PER_HEAD))
    causal = all(head.causal for sublayer in layout.sublayers for head in sublayer.heads)
    share = _WRITTEN_LENGTH / (layout.layers * (heads + 1))

    def reading(columns: int, sublayer: Sublayer) -> Array:
        """Spare neurons read only what their block reads anyway, so that they add no edge to the circuit."""
        read = np.zeros(layout.size, bool)
        read[1 : layout.spare.start] = not sublayer.neurons
        for group in sublayer.neurons:
            read |= group.W_in.any(1)
        matrix: Array = rng.standard_normal((layout.size, columns)) * read[:, None] / math.sqrt(read.sum())
        return matrix

    def pair(columns: int, sublayer: Sublayer) -> tuple[Array, Array]:
        """Two matrices that together take an input of the usual length to at most `share`."""
        into, out = reading(columns, sublayer), np.zeros((columns, layout.size))
        out[:, layout.spare] = rng.standard_normal((columns, spare))
        size = math.sqrt(share / sublayer.input_length)
        return into * (size / np.linalg.norm(into, 2)), out * (size / np.linalg.norm(out, 2))

    for sublayer in layout.sublayers:
        if sublayer.number % 2:
            W_in, W_out = pair(_NEURONS_PER_DIMENSION * spare, sublayer)
            # A bias below 0 can only make a neuron smaller.
            b_in = -rng.uniform(0, 0.1, len(W_out)) * np.linalg.norm(W_in, axis=0)
            sublayer.neurons.append(NeuronMatrices(None, W_in, b_in, W_out))
            continue
        for _ in range(heads):
            Q, K = (
                reading(_HEAD_WIDTH, sublayer) * math.sqrt(layout.spare.start) / sublayer.input_length for _ in "QK"
            )
            place = int(rng.integers(len(sublayer.heads) + 1))
            sublayer.heads.insert(place, HeadMatrices(None, causal, Q, K, *pair(_HEAD_WIDTH, sublayer)))
