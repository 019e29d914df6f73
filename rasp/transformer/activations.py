"""Everything that a model computes on one word, kept for inspection."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import overload

import numpy as np

from rasp.errors import RaspError, did_you_mean
from rasp.transformer import dense, forward
from rasp.transformer.precision import FLOATING, Precision
from rasp.transformer.weights import Array, Layer, Weights
from rasp.words import Atom

_LONGEST_PATTERN = 16_384


class Patterns(Sequence[Array]):
    """A layer's attention patterns, one per head, queries by keys. Each is built when it is read."""

    def __init__(self, layer: Layer, stream: Array, precision: Precision) -> None:
        self._heads, self._norm, self._stream, self._precision = layer.heads, layer.attention_norm, stream, precision

    def __len__(self) -> int:
        return len(self._heads)

    @overload
    def __getitem__(self, head: int) -> Array: ...
    @overload
    def __getitem__(self, head: slice) -> list[Array]: ...
    def __getitem__(self, head: int | slice) -> Array | list[Array]:
        chosen = range(len(self))[head]
        return self.rows(chosen, slice(None)) if isinstance(chosen, int) else [self[index] for index in chosen]

    def rows(self, head: int, positions: slice | Sequence[int]) -> Array:
        """Only these queries' rows of a head's pattern, for words too long for all of it."""
        length, chosen = len(self._stream), self._heads[head]
        rows = np.arange(length)[positions if isinstance(positions, slice) else list(positions)]
        if len(rows) * length > _LONGEST_PATTERN**2:
            raise RaspError(
                f"an attention pattern of {len(rows):,} by {length:,} positions is too large to build",
                hint="ask for some of its rows: `attention[layer].rows(head, positions)`",
            )
        queries, keys, _ = forward.project(
            chosen, forward.normed(self._norm, self._stream, self._precision), self._precision
        )
        scores = dense.scores_of(queries[rows], keys, dense.hidden_by(chosen.mask, rows, length))
        return dense.pattern(scores, chosen.weighting, self._precision.fractional)

    def __repr__(self) -> str:
        return f"<attention patterns of {len(self)} heads>"


@dataclass(frozen=True, eq=False)
class Activations:
    """`residual[0]` is the embedding and `residual[L + 1]` the stream after layer L, each positions by `labels`.

    Where `bos` is true, the streams and `attention[layer][head]` have the start token as position 0.
    `tokens` and `output` never do. `caveat` is the model's.
    """

    tokens: list[Atom]
    bos: bool
    labels: list[str]
    residual: list[Array] = field(repr=False)
    attention: list[Patterns] = field(repr=False)
    output: Array
    precision: int | None
    integer_bits: int | None = None
    caveat: str | None = None

    def __getitem__(self, label: str) -> Array:
        """One dimension of the residual stream, layers by positions."""
        if label not in self.labels:
            hint = did_you_mean(str(label), self.labels) or "see `labels`, or for a realistic model `model.locations`"
            raise RaspError(f"no residual dimension is labelled `{label}`", hint=hint)
        return np.stack([stream[:, self.labels.index(label)] for stream in self.residual])

    def __repr__(self) -> str:
        shape = f"{len(self.tokens):,} tokens, {len(self.attention)} layers, width {len(self.labels)}"
        precision = Precision(self.precision, self.integer_bits)
        rounding = None if precision == FLOATING else f"{precision}, outside the model's guarantee"
        return f"<Activations: {'; '.join(filter(None, [shape, rounding, self.caveat]))}>"


def record(weights: Weights, codes: Array, precision: Precision) -> Activations:
    streams = [forward.embed(weights, forward.with_start(weights, codes[None]), 0, precision)]
    attention = forward.attention_within(np.array([len(streams[0])]), precision.fractional)
    with np.errstate(all="ignore"):  # Softmax underflows by design, and `read` reports an overflow.
        for layer in weights.layers:
            streams.append(streams[-1].copy("F"))
            forward.apply(layer, streams[-1], attention, precision)
        final = forward.normed(weights.final_norm, streams[-1], precision)
    for stream in streams:
        stream.flags.writeable = False  # The patterns are computed from them later.
    readout = weights.readouts["output"]
    return Activations(
        tokens=[weights.alphabet[code] for code in codes.tolist()],
        bos=weights.bos,
        labels=list(weights.header["residual"]),
        residual=streams,
        attention=[Patterns(layer, stream, precision) for layer, stream in zip(weights.layers, streams)],
        output=readout.labelled(forward.read(readout, final, slice(weights.bos, None))),
        precision=precision.fractional,
        integer_bits=precision.integer,
        caveat=weights.caveat,
    )
