"""The forward pass. The residual stream has a row per position, and is updated in place in blocks of rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from rasp.errors import RaspError
from rasp.heap import keep_freed_memory
from rasp.transformer import dense
from rasp.transformer.fast.attention import attend
from rasp.transformer.precision import rounded
from rasp.transformer.weights import Array, FeedForward, Head, Layer, Readout, Weights

# A head, its queries, its keys and its values, to what it brings back at each row.
Attention = Callable[[Head, Array, Array, Array], Array]

_SHORT = 192  # Up to this length the whole table of scores costs less than looking for a way round it.
_BATCH_ROWS = 2048


def run(weights: Weights, codes: Array, lengths: Array, readout: Readout, bits: int | None) -> Array:
    """The outputs of words that lie end to end in `codes`, likewise end to end."""
    keep_freed_memory()
    outputs = np.empty(len(codes), _OUTPUT_TYPES.get(readout.kind, weights.dtype))
    starts = np.cumsum(lengths) - lengths
    for batch in _batches(lengths):
        offsets = np.arange(lengths[batch[-1]])
        real = offsets < lengths[batch, None]
        places = np.where(real, starts[batch, None] + offsets, 0)
        attention = attention_within(lengths[batch] + weights.bos, bits)
        stream = final_stream(weights, with_start(weights, codes[places]), 0, attention, bits)
        outputs[places[real]] = read(readout, stream).reshape(len(batch), -1)[:, weights.bos :][real]
    return labelled(readout, outputs)


def _batches(lengths: Array) -> Iterator[Array]:
    """Words of like length, longest last, to be padded and run together. A long word runs alone."""
    order = np.argsort(lengths, kind="stable")
    end = len(order)
    while end:
        longest = int(lengths[order[end - 1]])
        start = max(0, end - (_BATCH_ROWS // longest if longest < _SHORT else 1))
        yield order[start:end]
        end = start


def attention_within(lengths: Array, bits: int | None) -> Attention:
    """For words padded to the last and longest of `lengths`, one after another in the stream."""
    length = int(lengths[-1])
    if length > _SHORT:
        return lambda head, queries, keys, values: attend(head.mask, head.weighting, queries, keys, values, bits)
    positions = np.arange(length)
    padding = positions >= lengths[:, None, None] if lengths[0] < length else None
    hidden: dict[str, Array | None] = {"none": padding}

    def attention(head: Head, *projections: Array) -> Array:
        if head.mask not in hidden:
            masked = dense.hidden_by(head.mask, positions, length)
            # Padding comes last, so a mask to the past already hides it from the word.
            hidden[head.mask] = masked if padding is None or masked is None or "<" in head.mask else padding | masked
        queries, keys, values = (rows.reshape(len(lengths), length, rows.shape[1]) for rows in projections)
        if len(lengths) > 1 and (padding is None or "<" in head.mask) and not queries.any():
            queries, keys = queries[:1], keys[:1]  # all words have the same scores
        scores = dense.scores_of(queries, keys, hidden[head.mask])
        return dense.mix(scores, values, head.weighting, bits).reshape(projections[2].shape)

    return attention


def with_start(weights: Weights, codes: Array) -> Array:
    if not weights.bos:
        return codes
    return np.concatenate([np.full((len(codes), 1), len(weights.alphabet)), codes], axis=1)


def final_stream(weights: Weights, codes: Array, first: int, attention: Attention, bits: int | None) -> Array:
    with np.errstate(all="ignore"):  # Softmax underflows by design, and `read` reports an overflow.
        stream = embed(weights, codes, first, bits)
        for layer in weights.layers:
            apply(layer, stream, attention, bits)
    return stream


def embed(weights: Weights, codes: Array, first: int, bits: int | None) -> Array:
    """The stream of `codes`, a row of them per word, whose first column stands at position `first`."""
    stream: Array = weights.W_E[codes]
    positions = np.arange(first, first + codes.shape[1])
    for block in dense.blocks(len(positions), weights.width):
        part = stream[:, block]
        for term in weights.position_terms:
            part += term.at(positions[block])
        if weights.table is not None:
            part += weights.table[first:][: len(positions)][block]
    return rounded(stream.reshape(codes.size, weights.width), bits)


def apply(layer: Layer, stream: Array, attention: Attention, bits: int | None) -> None:
    add_heads(layer.heads, stream, attention, bits)
    add_feed_forward(layer.ffn, stream, bits)


def project(head: Head, stream: Array, bits: int | None) -> tuple[Array, Array, Array]:
    return rounded(stream @ head.W_Q, bits), rounded(stream @ head.W_K, bits), rounded(stream @ head.W_V, bits)


def add_heads(heads: Sequence[Head], stream: Array, attention: Attention, bits: int | None) -> None:
    if not heads:
        return
    brought = [rounded(attention(head, *project(head, stream, bits)), bits) for head in heads]
    for block in dense.blocks(*stream.shape):
        update = brought[0][block] @ heads[0].W_O
        for head, values in zip(heads[1:], brought[1:]):
            update += values[block] @ head.W_O
        stream[block] += rounded(update, bits)


def add_feed_forward(ffn: FeedForward | None, stream: Array, bits: int | None) -> None:
    if ffn is None:
        return
    for block in dense.blocks(len(stream), max(ffn.W_in.shape)):
        neurons = stream[block] @ ffn.W_in
        neurons += ffn.b_in
        update = rounded(np.maximum(neurons, 0, out=neurons), bits) @ ffn.W_out
        update += ffn.b_out
        stream[block] += rounded(update, bits)


_OUTPUT_TYPES = {"boolean": np.dtype(bool), "integer": np.dtype(np.int64), "symbol": np.dtype(np.int64)}


def read(readout: Readout, stream: Array) -> Array:
    """A value per row; for symbols, the index of the label."""
    parts = []
    for block in dense.blocks(len(stream), len(readout.b)):
        logits = stream[block] @ readout.W + readout.b
        if not np.isfinite(logits).all():
            raise RaspError(f"the model's activations overflow {stream.dtype} on this word")
        parts.append(logits.argmax(1) if readout.kind == "symbol" else logits[:, 0])
    values = np.concatenate(parts)
    if readout.kind == "boolean":
        return values >= 0
    return np.rint(values).astype(np.int64) if readout.kind == "integer" else values


def labelled(readout: Readout, values: Array) -> Array:
    if readout.kind != "symbol":
        return values
    alike = len({type(label) for label in readout.labels}) == 1
    # numpy's fixed-width strings lose a trailing NUL.
    fixed = alike and not any(str(label).endswith("\0") for label in readout.labels)
    return np.array(readout.labels, dtype=None if fixed else object)[values]
