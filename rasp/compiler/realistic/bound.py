"""The error bound: how far the real stream can be from the slots' ideal values, on any word up to the length.

It is carried through the sublayers in order, and is for the worst case, with three parts:

- Each slot has an error of its own, from the attention that leaks and from the rounding inside its neurons.
- `stray` bounds the length of what rounding has added to the stream in any direction. It only grows.
- A layer norm divides by the stream's real length, and so multiplies what is read by 1 ± `scale`.

A float sum of n products is within about n units of rounding of the sum of their sizes, in whatever order it is added.
`noise` lets every weight differ from its exact value by that share of its tensor's root mean square. Gates and the
readouts must then still be decided; if they are, the answers are the program's. The slots are never assumed to belong
to one word, so the bound covers swapping them between words too.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rasp.compiler.realistic.layout import (
    BALLAST_STEP,
    SPARE_LENGTH,
    HeadMatrices,
    Layout,
    NeuronMatrices,
    Sublayer,
    ramp,
    squared_lengths,
)
from rasp.compiler.realistic.slots import Gates, Peaks, Pick, Scores, Slot, Total
from rasp.compiler.realistic.spares import INPUT_ROOM
from rasp.compiler.realistic.tensors import GAIN_SPREAD, NORM_EPS, Logits, stream_scale
from rasp.transformer.weights import Array

_GAINS = (1 + GAIN_SPREAD) / (1 - GAIN_SPREAD)  # the most that a norm's gains stretch one direction against another
_SECOND_ORDER = 1.01  # covers products of two roundings, and the float64 in which the weights are worked out
_MOST_SCALE = 0.05


class Undecided(Exception):
    """The errors may change the value of this slot."""

    def __init__(self, slot: Slot) -> None:
        self.slot = slot


@dataclass(frozen=True)
class _Error:
    """A slot's present value is from `low` to `high`, and the others add up to `others`, each give or take `each`."""

    low: float = 1
    high: float = 1
    others: float = 0
    each: float = 0
    # For a `Total`: the error of the sum that its two numbers stand for, and then `each` is that of either number.
    miscount: float = 0

    @property
    def relative(self) -> float:
        return max(1 - self.low, self.high - 1, self.others)


@dataclass(frozen=True)
class _ScoreErrors:
    word: float  # of the score of a position in the word
    start: float  # of the start token's
    ranked: float  # of a position that passes, leaving out what is the same for all that do
    failing: float  # not an error: the highest score of a position that fails a test, before `word` is added


class Bound:
    """Making one checks a layout, and raises `Undecided` if it fails. `unit` is the rounding of one operation."""

    def __init__(self, layout: Layout, logits: Mapping[str, Logits], length: int, unit: float, noise: float) -> None:
        self._layout, self._length, self._unit, self._noise = layout, length, unit, noise
        self._errors = {slot: _Error() for slot in [layout.start, *layout.slots] if layout.times[slot] < 0}
        self._longest = max(layout.final.length, layout.final.start_length) * (1 + _MOST_SCALE)
        # Two embeddings are rounded and added. The root mean square of a table's rows is at most its longest.
        self._stray = (3 * unit + 2 * noise) * self._longest
        self._squares = self.scale = 0.0
        for sublayer in layout.sublayers:
            self._enter(sublayer)
            if sublayer.heads:
                self._attention(sublayer)
            if sublayer.neurons:
                self._feed_forward(sublayer)
        self._enter(layout.final)
        for readout in logits.values():
            self._readout(readout)

    def _sum_error(self, terms: float) -> float:
        return _SECOND_ORDER * terms * self._unit

    def _enter(self, sublayer: Sublayer) -> None:
        """The layer norm."""
        layout = self._layout
        written = [slot for slot in layout.slots if layout.times[slot] < sublayer.number]
        varying = sum(high - low for low, high in map(squared_lengths, written)) + layout.has_spares * SPARE_LENGTH**2
        nominal = min(sublayer.length, sublayer.start_length)
        epsilon = NORM_EPS * (layout.size + 1) / stream_scale(layout) ** 2
        shortest = math.sqrt(max(nominal**2 - varying / 2 - self._squares, 0)) - self._stray
        self.scale = nominal / max(shortest, 1e-9) - 1 + epsilon / nominal**2 + self._sum_error(layout.size + 8)
        # The stream may be shorter at the start token, and then the norm magnifies its errors.
        self._stretch = (1 + self.scale) * sublayer.length / nominal
        # The norm's own steps round each entry, and noise moves its gain and its bias.
        self._shift = self._stray * self._stretch + _GAINS * (8 * self._unit + 3 * self._noise) * sublayer.length
        self._input = math.sqrt(sublayer.input_length**2 + (varying / 2 + self._squares) * self._stretch**2)
        self._input += 2 * self.scale * sublayer.length + self._shift
        if self.scale > _MOST_SCALE or (layout.has_spares and self._input > INPUT_ROOM * sublayer.input_length):
            raise Undecided(written[-1])

    def _read_errors(self, matrix: Array, typical: float | None = None) -> tuple[Array, Array]:
        """For each column: its error from the stream and the norm, and that from its own weights and its own sum."""
        lengths = np.sqrt(np.einsum("ij,ij->j", matrix, matrix))
        typical = _root_mean_square(lengths) if typical is None else typical
        own = (self._sum_error(self._layout.size + 4) * lengths + self._noise * typical) * self._input * _GAINS
        return self._shift * lengths, own

    def _attention(self, sublayer: Sublayer) -> None:
        terms = sum(len(head.out) + 1 for head in sublayer.heads) + 2
        written = 0.0
        for head in sublayer.heads:
            each = np.add(*self._read_errors(head.V)) + self._sum_error(2 * self._length + 8)
            if head.slot is None:  # `spares` keeps its output short, and the noise cannot double that
                mixed = 2 * float(np.linalg.norm(head.V, axis=0).sum()) * self._input
            else:
                self._head(head, head.slot, float(each.max()))
                mixed = 1.5 + float(each.sum())
            written += mixed * float(np.linalg.norm(head.out, axis=1).max())
        self._stray += (self._sum_error(terms) + self._noise) * written + self._sum_error(1) * self._longest

    def _head(self, head: HeadMatrices, slot: Slot, each: float) -> None:
        writer = slot.writer
        assert isinstance(writer, Pick | Total)
        scores = writer.scores
        off = self._score_errors(head, scores)
        apart = off.word + off.start  # the error of a position's score against the start token's
        if apart > 20:
            raise Undecided(slot)
        carried = (1 + self.scale) * (1 + max(self._errors[source].relative for source in writer.values)) - 1
        # The weight of the positions that fail, against the start token's. It attends to itself better than that.
        failed = self._length * math.exp(min(off.failing - min(scores.start, 0) + apart, 20))
        if isinstance(writer, Pick):
            leak = failed * (1 + math.exp(scores.start + scores.reach + apart))
            leak += math.exp(scores.start + scores.reach + apart)
            if scores.order:
                leak += scores.ties * math.exp(2 * off.ranked) / math.expm1(scores.step)
            if leak > 0.25:
                raise Undecided(slot)
            found = _Error((1 - leak) * (1 - carried), 1 + carried, leak * (1 + carried), each)
            self._record(slot, found, 1, leak * math.sqrt(2) + carried + each * math.sqrt(slot.size))
            return
        # Against the start token, each position weighs (1 ± drift) / terms, and its value is off by `carried`.
        drift = math.expm1(apart)
        if drift + failed > 0.2:
            raise Undecided(slot)
        miscount = writer.largest * (writer.terms * (drift + carried * (1 + drift)) + 2 * failed * (1 + carried))
        # The share r moves by at most a quarter of the drift, and its two values are off by `scale`.
        share = drift / 3 + failed / writer.terms
        each += 0.75 * self.scale
        self._record(slot, _Error(0.5 - share, 1, 0, each, miscount), 0.6, 2 * share + carried + 2 * each)

    def _score_errors(self, head: HeadMatrices, scores: Scores) -> _ScoreErrors:
        query_errors, key_errors = (np.add(*self._read_errors(matrix)) for matrix in (head.Q, head.K))
        word = start = ranked = size = loosest = 0.0
        first, stretch = 0, (1 + self.scale) ** 2 - 1
        for block in scores.blocks:
            columns = slice(first, first + block.Q.shape[1])
            first = columns.stop
            in_query, in_key = self._errors[block.query].relative, self._errors[block.key].relative
            grown = (1 + stretch) * (1 + in_query) * (1 + in_key)
            by_key = grown * float((np.abs(block.Q) @ key_errors[columns]).max(initial=0))
            by_query = grown * float((np.abs(block.K) @ query_errors[columns]).max(initial=0))
            # A row of Q has one entry, so a score is one product. A penalty is 0 where it is not due, so has no error.
            products = block.Q.max(0) * block.K
            reward = grown * float(products.max(initial=0))
            at_start = block.key is self._layout.start
            start += by_key + at_start * by_query
            word += by_key + (not at_start) * (by_query + reward * (in_query + in_key))
            ranked += by_key + reward * in_key + (not at_start and not block.alike) * (by_query + reward * in_query)
            size += float(np.abs(products).max(initial=0))
            loosest = max(loosest, in_query + in_key)
        always = float(query_errors @ key_errors) + self._sum_error(first + 8) * (2 * size + 1)
        return _ScoreErrors(
            word + always + stretch * scores.reach,
            start + always + stretch * abs(scores.start),
            ranked + always + stretch * scores.reach,
            scores.reach - scores.penalty * (1 - loosest) * (1 - stretch),
        )

    def _record(self, slot: Slot, error: _Error, length: float, distance: float) -> None:
        """The slot is within `distance` of a vector that is at most `length` long, which moves the stream's length."""
        self._errors[slot] = error
        self._squares += self._layout.height(slot) ** 2 * distance * (2 * length + distance)

    def _feed_forward(self, sublayer: Sublayer) -> None:
        groups = sublayer.neurons
        count = sum(len(group.b_in) for group in groups)
        typical_in, typical_bias, typical_out = (
            math.sqrt(sum(float(np.vdot(part, part)) for part in parts) / count)
            for parts in zip(*((group.W_in, group.b_in, group.W_out) for group in groups))
        )
        firing, activity, written = 3.0, 0.0, BALLAST_STEP
        for group in groups:
            shared, own = self._read_errors(group.W_in, typical_in)
            own = own + self._sum_error(self._layout.size + 4) * np.abs(group.b_in) + self._noise * typical_bias
            if group.slot is None:
                neurons = len(group.b_in)
                total = float((np.linalg.norm(group.W_in, axis=0) * self._input + np.abs(group.b_in) + own).sum())
            else:
                check = self._gates if isinstance(group.slot.writer, Gates) else self._peaks
                neurons, total = check(group, group.slot, float(shared.max()), float(own.max()))
            firing, activity = firing + neurons, activity + total
            written += total * math.sqrt(float(np.einsum("ij,ij->i", group.W_out, group.W_out).max()))
        # A neuron that does not fire adds an exact 0, which rounds nothing. The others mostly cancel, and no partial
        # sum is more than half way from the result to the sum of their sizes.
        result = min(written, 2.0 * len(groups))
        self._stray += self._sum_error(firing) * (written + result) / 2 + self._sum_error(2) * written
        self._stray += self._noise * (typical_out * activity + BALLAST_STEP)
        self._stray += self._sum_error(1) * self._longest

    def _gates(self, group: NeuronMatrices, slot: Slot, shared: float, own: float) -> tuple[int, float]:
        """How many of the neurons fire, and the most that they add up to."""
        assert isinstance(slot.writer, Gates)
        width, (low, high) = ramp(slot.writer)[1], (1 - self.scale, 1 + self.scale)
        slack = (shared + own) * width
        sources = [(self._errors[source], source, passing) for source, passing in slot.writer.inputs.items()]
        error, source, passing = sources[0]
        if isinstance(source.writer, Peaks):
            # In a run of neighbouring peaks the inner neurons cancel, and those at its two ends are left.
            runs = (np.diff(passing.astype(int), axis=0, prepend=0) == 1).sum(0).max() + 1
            slack += self._stretch * error.each * float(runs)
            room = min(low * error.low - 0.25, 0.25 - high * error.others)
            top = high * error.high - 0.25
        else:
            slack += self._stretch * sum(error.each * float(passing.sum(0).max()) for error, _, passing in sources)
            room = 0.5 - sum(self.scale + self._stretch * error.relative for error, _, _ in sources)
            top = 1 - room
        if room - slack < width / 2:
            raise Undecided(slot)
        # Both neurons of the one case that holds read the same stream, so only their own errors are left.
        self._record(slot, _Error(1 - 2 * own, 1 + 2 * own), 1, 2 * own)
        return 2, 2 * (top + slack) / width

    def _peaks(self, group: NeuronMatrices, slot: Slot, shared: float, own: float) -> tuple[int, float]:
        assert isinstance(slot.writer, Peaks) and isinstance(total := slot.writer.total.writer, Total)
        source = self._errors[slot.writer.total]
        farthest = max(abs(slot.writer.lowest), abs(slot.writer.lowest + slot.size - 1)) + 1
        # The neurons read (z - c) r + a - c b, where a and b are the same for all. That moves z and changes r.
        height_error = source.each + 1.25 * self._shift / (1 - self.scale)
        offset = (source.each + self._shift / (1 - self.scale)) * total.largest * total.terms + farthest * height_error
        lowest, highest = source.low - height_error, 1 + height_error
        # With k terms, r is terms / (terms + k) and z is off by k / terms of `miscount`. That is worst where r is 1/2.
        low = (1 - self.scale) * (lowest * (1 - source.miscount) - offset)
        others = (1 + self.scale) * ((1 - lowest) * source.miscount + offset)
        if low <= 0 or shared + own + self._stretch * (offset + source.miscount) > 1:
            raise Undecided(slot)
        high = (1 + self.scale) * highest
        distance = max(high - 1, 0.5 - low, 0) + others + 4 * own * math.sqrt(slot.size)
        self._record(slot, _Error(low, high, others, 4 * own), 1, distance)
        firing = slot.size // 2 + 4
        return firing, high * firing * (firing + 1) / 2

    def _readout(self, logits: Logits) -> None:
        matrix = self._layout.reading(self._layout.final, {logits.slot: logits.columns})
        error = self._errors[logits.slot]
        each = float(np.add(*self._read_errors(matrix)).max())
        each += (1 + self.scale) * error.each * float(logits.columns.sum(0).max())
        each += (self._sum_error(self._layout.size + 4) + self._noise) * logits.gap
        if logits.gap * ((1 - self.scale) * error.low - (1 + self.scale) * error.others) <= 2 * each:
            raise Undecided(logits.slot)


def _root_mean_square(values: Array) -> float:
    return math.sqrt(float(values @ values) / len(values))
