"""Puts slots into sublayers and dimensions, and writes the matrices in the basis of the slots.

These matrices take the stream as it is. `tensors` later folds in the number that each layer norm divides by, and turns
the basis. One more dimension, the *ballast*, is constant. It makes the stream longer, so that what does vary in its
length matters less.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from rasp.compiler.realistic.slots import Embedded, Gates, Peaks, Pick, Slot, Total
from rasp.graph.nodes import walk
from rasp.transformer.weights import Array

EMBEDDING = -1
BALLAST_STEP = 0.05  # what the bias of each feed-forward block adds to the ballast
PEAK_HEIGHT, START_HEIGHT = 0.25, 1.5  # every other slot has a height of 1
SPARE_LENGTH = 0.6  # the most that the spare dimensions hold together


@dataclass
class HeadMatrices:
    slot: Slot | None  # None for a spare head
    causal: bool
    Q: Array
    K: Array
    V: Array
    out: Array


@dataclass
class NeuronMatrices:
    slot: Slot | None  # None for spare neurons
    W_in: Array
    b_in: Array
    W_out: Array


@dataclass
class Sublayer:
    """Number 2L is the attention of layer L, and 2L + 1 its feed-forward block. The readouts come last."""

    number: int
    ballast: float
    length: float  # of the stream that it reads, at a token of the word
    start_length: float  # and at the start token
    heads: list[HeadMatrices] = field(default_factory=list)
    neurons: list[NeuronMatrices] = field(default_factory=list)

    @property
    def input_length(self) -> float:
        """Of what its matrices multiply, errors aside. The norm's bias takes the ballast away, or most of it."""
        kept = self.ballast * self.length / self.start_length
        return math.sqrt(self.length**2 - min(self.ballast**2, kept**2 - (self.ballast - kept) ** 2))


def ramp(gates: Gates) -> tuple[Array, float]:
    """For each case, the sum of its inputs at which it is half on; and the width over which it comes on."""
    if any(isinstance(slot.writer, Peaks) for slot in gates.inputs):
        return np.full(len(gates.states), 0.25), 0.15
    return np.sum([passing.any(0) for passing in gates.inputs.values()], axis=0) - 0.5, 0.4


def knots(peaks: Slot) -> tuple[Array, Array, Array]:
    """For each neuron its knot c and its sign s, to give relu(s (z - c)); and what it adds to each peak.

    Either sign gives the same peak. Neurons face away from the middle, so that at most half of them fire.
    """
    assert isinstance(peaks.writer, Peaks)
    neurons: dict[tuple[int, int], Array] = {}
    for state in range(peaks.size):
        sign = 1 if 2 * state >= peaks.size else -1
        for offset, weight in ((-1, 1), (0, -2), (1, 1)):
            neurons.setdefault((peaks.writer.lowest + state + offset, sign), np.zeros(peaks.size))[state] = weight
    places, signs = np.array(list(neurons)).T
    return places, signs, np.array(list(neurons.values()))


def squared_lengths(slot: Slot) -> tuple[float, float]:
    """The least and the greatest that a slot holds at a token of the word, errors aside."""
    if isinstance(slot.writer, Total):
        return 0, 0.5**2 + 0.25**2
    return (PEAK_HEIGHT**2 / 4, PEAK_HEIGHT**2) if isinstance(slot.writer, Peaks) else (1, 1)


class Layout:
    def __init__(self, roots: Sequence[Slot], start: Slot, ballast: float, width: int | None = None) -> None:
        self.start = start
        self.slots = [slot for slot in walk(roots) if slot is not start]
        self.times = _schedule([start, *self.slots])
        self.places: dict[Slot, slice] = {}
        used = 1  # dimension 0 is the ballast
        for slot in [start, *self.slots]:
            self.places[slot] = slice(used, used + slot.size)
            used += slot.size
        self.least_width = used + 1  # a layer norm takes away one direction
        self.size = max(width or 0, self.least_width) - 1
        self.spare = slice(used, self.size)
        self.has_spares = self.size > used
        self.ballast = ballast
        self.layers = max(max(self.times.values()) // 2 + 1, int(self.has_spares))
        numbers = range(2 * self.layers) if self.has_spares else sorted(set(self.times.values()) - {EMBEDDING})
        self.sublayers: list[Sublayer] = []
        for number in numbers:
            self.sublayers.append(self._sublayer(number, ballast))
            ballast += BALLAST_STEP * (number % 2)
        self.final = self._sublayer(2 * self.layers, ballast)

    def height(self, slot: Slot) -> float:
        return START_HEIGHT if slot is self.start else PEAK_HEIGHT if isinstance(slot.writer, Peaks) else 1.0

    def writing(self, slot: Slot, rows: Array) -> Array:
        matrix = np.zeros((len(rows), self.size))
        matrix[:, self.places[slot]] = rows * self.height(slot)
        return matrix

    def reading(self, sublayer: Sublayer, forms: Mapping[Slot, Array]) -> Array:
        """At the start token each column gives just what `forms` asks of the slot `start`, whatever heads wrote."""
        matrix = np.zeros((self.size, next(iter(forms.values())).shape[1]))
        start = self.places[self.start]
        for slot, columns in forms.items():
            scale = sublayer.start_length / sublayer.length if slot is self.start else 1
            matrix[self.places[slot]] += columns * scale / self.height(slot)
            matrix[start] -= _at_start(slot) @ columns / START_HEIGHT
        return matrix

    def _sublayer(self, number: int, ballast: float) -> Sublayer:
        written = [slot for slot in self.slots if self.times[slot] < number]
        steady = ballast**2 + self.has_spares * SPARE_LENGTH**2 / 2
        length = math.sqrt(steady + sum(sum(squared_lengths(slot)) / 2 for slot in written))
        at_start = steady + START_HEIGHT**2 + sum(float(np.square(_at_start(slot)).sum()) for slot in written)
        return Sublayer(number, ballast, length, math.sqrt(at_start))

    def fill(self) -> None:
        """Writes the matrices, which takes memory: the caller first checks `parameter_count`."""
        by_number = {sublayer.number: sublayer for sublayer in self.sublayers}
        for slot in self.slots:
            if isinstance(slot.writer, Pick | Total):
                sublayer = by_number[self.times[slot]]
                sublayer.heads.append(self._head(sublayer, slot, slot.writer))
            elif isinstance(slot.writer, Gates | Peaks):
                sublayer = by_number[self.times[slot]]
                build = self._gates if isinstance(slot.writer, Gates) else self._peaks
                sublayer.neurons.append(build(sublayer, slot))

    def parameter_count(self, slot: Slot) -> int:
        """About how many weights write the slot."""
        match slot.writer:
            case Gates():
                return 4 * len(slot.writer.states) * self.size
            case Pick() | Total():
                return 2 * (slot.size + sum(block.Q.shape[1] for block in slot.writer.scores.blocks)) * self.size
        return 2 * slot.size * self.size

    def _head(self, sublayer: Sublayer, slot: Slot, writer: Pick | Total) -> HeadMatrices:
        blocks = writer.scores.blocks
        Q = np.hstack([self.reading(sublayer, {block.query: block.Q}) for block in blocks])
        K = np.hstack([self.reading(sublayer, {block.key: block.K}) for block in blocks])
        V = self.reading(sublayer, writer.values)
        return HeadMatrices(slot, writer.scores.causal, Q, K, V, self.writing(slot, np.eye(slot.size)))

    def _gates(self, sublayer: Sublayer, slot: Slot) -> NeuronMatrices:
        assert isinstance(slot.writer, Gates)
        middle, width = ramp(slot.writer)
        W_in = self.reading(sublayer, slot.writer.inputs) / width
        W_out = self.writing(slot, np.eye(slot.size)[slot.writer.states])
        b_in = np.concatenate([0.5 - middle / width, -0.5 - middle / width])
        return NeuronMatrices(slot, np.hstack([W_in, W_in]), b_in, np.vstack([W_out, -W_out]))

    def _peaks(self, sublayer: Sublayer, slot: Slot) -> NeuronMatrices:
        assert isinstance(slot.writer, Peaks) and isinstance(total := slot.writer.total.writer, Total)
        places, signs, outputs = knots(slot)
        # Each neuron reads (z - c) r. That needs no bias, so its sign does not depend on what the norm divides by.
        forms = {
            slot.writer.total: np.array([signs * total.largest * total.terms, -signs * places]),
            slot.writer.word: -0.75 * (signs * places)[None],
            self.start: -np.ones((1, len(places))),
        }
        return NeuronMatrices(slot, self.reading(sublayer, forms), np.zeros(len(places)), self.writing(slot, outputs))


def _at_start(slot: Slot) -> Array:
    values = np.zeros(slot.size)
    if isinstance(slot.writer, Pick):
        values[slot.writer.default] = 1
    elif isinstance(slot.writer, Total):
        values[1] = 0.25
    return values


def _schedule(slots: Sequence[Slot]) -> dict[Slot, int]:
    """Each slot in the first sublayer of its kind after its inputs."""
    times: dict[Slot, int] = {}
    for slot in slots:
        ready = max((times[source] for source in slot.inputs), default=EMBEDDING) + 1
        is_neurons = isinstance(slot.writer, Gates | Peaks)
        times[slot] = EMBEDDING if isinstance(slot.writer, Embedded) else ready + (ready - is_neurons) % 2
    return times
