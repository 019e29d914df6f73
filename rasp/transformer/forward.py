"""The forward pass: words come in as codes, and a readout's values go out.

The residual stream has a row for each position of each word in a batch. It is updated in place, and only in the
dimensions that a part writes (`linear`). How a head attends is passed in as a function. That lets short words
(`dense`), long words (`fast`), blocks of a longer one (`fast.running`) and generation (`decoding`, `lockstep`)
share the rest.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from rasp.errors import RaspError
from rasp.heap import keep_freed_memory
from rasp.transformer import dense
from rasp.transformer.fast.attention import attend
from rasp.transformer.fast.running import Carry, NeedsAllKeys, NewQuery
from rasp.transformer.linear import product
from rasp.transformer.masks import Mask
from rasp.transformer.precision import FLOATING, Precision
from rasp.transformer.weights import Array, FeedForward, Head, Layer, Norm, Readout, Weights

# Takes a head with its queries, keys and values, and gives the mix of values at each row.
Attention = Callable[[Head, Array, Array, Array], Array]
# Each readout with the array that its values go to.
_Outputs = list[tuple[Readout, Array]]

_SHORT = 192  # Up to this length the whole table of scores costs less than looking for a way round it.
_SHORT_IN_BATCH = 320  # The same for words that share each call to numpy.
_BATCH_ROWS = 2048
_BLOCK = 1 << 14  # Positions that go through all layers together.
_FEWEST_BLOCKS = 2
_SAMPLE = 1024
_MOST_WASTE = 2  # A word is not started again once that has cost so many passes over it.


def run(weights: Weights, codes: Array, lengths: Array, readout: Readout, precision: Precision | None = None) -> Array:
    """The words lie end to end in `codes`, and so do their outputs in the result."""
    return run_readouts(weights, codes, lengths, [readout], precision or FLOATING)[0]


def run_readouts(
    weights: Weights, codes: Array, lengths: Array, readouts: Sequence[Readout], precision: Precision = FLOATING
) -> list[Array]:
    """What `run` gives for each readout, in one pass."""
    keep_freed_memory()
    outputs = [(readout, np.empty(len(codes), _type_of(readout, weights))) for readout in readouts]
    if len(lengths) == 1:
        _run_alone(weights, codes, precision, outputs)
    else:
        _run_in_batches(weights, codes, lengths, precision, outputs)
    return [readout.labelled(values) for readout, values in outputs]


def _type_of(readout: Readout, weights: Weights) -> Any:
    if readout.kind == "symbol":
        return np.min_scalar_type(len(readout.labels))
    return {"boolean": bool, "integer": np.int64}.get(readout.kind, weights.dtype)


def _run_in_batches(weights: Weights, codes: Array, lengths: Array, precision: Precision, outputs: _Outputs) -> None:
    starts = np.cumsum(lengths) - lengths
    # A norm with no epsilon can divide by 0, and padding must not make it do so.
    for batch in _batches(lengths, padded=all(norm.eps for norm in weights.norms.values())):
        if len(batch) == 1:
            own = slice(starts[batch[0]], starts[batch[0]] + lengths[batch[0]])
            _run_alone(weights, codes[own], precision, [(readout, values[own]) for readout, values in outputs])
            continue
        offsets = np.arange(lengths[batch[-1]])
        real = offsets < lengths[batch, None]
        places = np.where(real, starts[batch, None] + offsets, 0)
        attention = attention_within(lengths[batch] + weights.bos, precision.fractional)
        stream = final_stream(weights, with_start(weights, codes[places]), 0, attention, precision)
        rows = np.arange(len(stream)).reshape(len(batch), -1)[:, weights.bos :][real]
        for readout, values in outputs:
            values[places[real]] = read(readout, stream, rows)


def _run_alone(weights: Weights, codes: Array, precision: Precision, outputs: _Outputs) -> None:
    if not _run_in_blocks(weights, codes, precision, outputs):
        attention = attention_within([len(codes) + weights.bos], precision.fractional)
        stream = final_stream(weights, with_start(weights, codes[None]), 0, attention, precision)
        for readout, values in outputs:
            values[:] = read(readout, stream, slice(weights.bos, None))


def _run_in_blocks(weights: Weights, codes: Array, precision: Precision, outputs: _Outputs) -> bool:
    """Takes a long word through all layers a block at a time, and says whether that could be done.

    It can if the model is causal and each head has few distinct queries. A head must know those from the start of the
    word, so a sample of the word runs first, and the word starts again if another one turns up.
    """
    if len(codes) < _FEWEST_BLOCKS * _BLOCK or not weights.causal:
        return False
    carries = {head: Carry(head, precision.fractional) for head in weights.heads}

    def stream_of(block: Array, done: int) -> Array:
        if not done:
            for carry in carries.values():
                carry.rewind()
        tokens, first = (block[None], done + weights.bos) if done else (with_start(weights, block[None]), 0)
        return final_stream(weights, tokens, first, lambda head, *rows: carries[head].attend(*rows), precision)

    try:
        stream_of(codes[:: len(codes) // _SAMPLE], 0)
    except (RaspError, NeedsAllKeys):  # The sample is another word, so its faults are not this one's.
        carries = {head: Carry(head, precision.fractional) for head in weights.heads}
    done = wasted = 0
    while done < len(codes) and wasted <= _MOST_WASTE * len(codes):
        end = min(done + _BLOCK, len(codes)) if done else _BLOCK - weights.bos
        try:
            stream = stream_of(codes[done:end], done)
            for readout, values in outputs:
                values[done:end] = read(readout, stream, slice(done - end, None))
            done = end
        except NewQuery:
            done, wasted = 0, wasted + end
        except NeedsAllKeys:
            break
    return done == len(codes)


def _batches(lengths: Array, padded: bool) -> Iterator[Array]:
    """Words of like length, longest last, to be padded and run together. A long word runs alone."""
    order = np.argsort(lengths, kind="stable")
    end = len(order)
    while end:
        longest = int(lengths[order[end - 1]])
        start = max(0, end - (_BATCH_ROWS // longest if longest < _SHORT_IN_BATCH else 1))
        if not padded:
            start += int(np.searchsorted(lengths[order[start:end]], longest))
        yield order[start:end]
        end = start


def attention_within(lengths: Array | Sequence[int], bits: int | None) -> Attention:
    """Attention within each word of a batch. All are padded to the longest, which is the last of `lengths`."""
    length = int(lengths[-1])
    if length > _SHORT and len(lengths) == 1:
        return lambda head, queries, keys, values: attend(head.mask, head.weighting, queries, keys, values, bits)
    positions = np.arange(length)
    padding = positions >= np.reshape(lengths, (-1, 1, 1)) if lengths[0] < length else None
    hidden: dict[Mask, Array | None] = {Mask.NONE: padding}

    def attention(head: Head, *projections: Array) -> Array:
        if head.mask not in hidden:
            masked = dense.hidden_by(head.mask, positions, length)
            # Padding comes last, so a mask to the past already hides it from the word.
            hidden[head.mask] = masked if padding is None or masked is None or head.mask.causal else padding | masked
        queries, keys, values = map(np.ascontiguousarray, projections)
        if len(lengths) > 1:
            queries, keys, values = (
                rows.reshape(len(lengths), length, rows.shape[1]) for rows in (queries, keys, values)
            )
            if (padding is None or head.mask.causal) and not queries.any():
                queries, keys = queries[:1], keys[:1]  # Every score is 0, so one word's table serves all.
        scores = dense.scores_of(queries, keys, hidden[head.mask])
        return dense.mix(scores, values, head.weighting, bits).reshape(projections[2].shape)

    return attention


def with_start(weights: Weights, codes: Array) -> Array:
    if not weights.bos:
        return codes
    return np.concatenate([np.full((len(codes), 1), len(weights.alphabet)), codes], axis=1)


def final_stream(weights: Weights, codes: Array, first: int, attention: Attention, precision: Precision) -> Array:
    """What the readouts read: the stream after the last layer, and after the final norm if there is one."""
    with np.errstate(all="ignore"):  # Softmax underflows by design, and `read` reports an overflow.
        stream = embed(weights, codes, first, precision)
        for layer in weights.layers:
            apply(layer, stream, attention, precision)
        return normed(weights.final_norm, stream, precision)


def embed(weights: Weights, codes: Array, first: int, precision: Precision) -> Array:
    """The stream of `codes`, a row of them per word, whose first column stands at position `first`."""
    stream = np.zeros((weights.width, *codes.shape), weights.dtype)
    tokens = weights.W_E.T[weights.token_dimensions]
    for block in dense.blocks(codes.shape[1], len(tokens)):
        part = stream[:, :, block]
        positions = first + block.start + np.arange(part.shape[2], dtype=np.int64)
        part[weights.token_dimensions] = tokens.take(codes[:, block], 1, mode="clip")
        for term in weights.position_terms:
            part[weights.position_dimensions] += term.at(positions).T[:, None]
        if weights.table is not None:
            part += weights.table[positions].T[:, None]
    return precision.stored(stream.reshape(weights.width, codes.size).T)


def apply(layer: Layer, stream: Array, attention: Attention, precision: Precision) -> None:
    if layer.heads:
        _add_heads(layer, stream, attention, precision)
    if layer.ffn:
        _add_feed_forward(layer.ffn, layer.ffn_norm, stream, precision)


def normed(norm: Norm | None, stream: Array, precision: Precision) -> Array:
    """The rows as the sublayer behind `norm` sees them."""
    if norm is None:
        return stream
    rows = stream if norm.P is None else product(stream, norm.P)
    rows = rows - rows.mean(1, keepdims=True)
    scale = np.sqrt((rows * rows).mean(1, keepdims=True) + norm.eps)
    if not np.isfinite(scale).all():
        raise overflow(stream.dtype)
    if not scale.all():
        raise RaspError(
            "a layer norm divides by 0 on this word: its input is the same in every dimension",
            hint="give the model a `norm_eps` above 0",
        )
    return precision.stored(rows / scale * norm.gain + norm.bias)


def project(head: Head, rows: Array, precision: Precision) -> tuple[Array, Array, Array]:
    projected, width = precision.stored(head.reader(rows)), head.W_Q.shape[1]
    return projected[:, :width], projected[:, width : 2 * width], projected[:, 2 * width :]


def _add_heads(layer: Layer, stream: Array, attention: Attention, precision: Precision) -> None:
    rows = normed(layer.attention_norm, stream, precision)
    mixes = [precision.stored(attention(head, *project(head, rows, precision))) for head in layer.heads]
    for block in dense.blocks(len(stream), layer.writer.width):
        precision.add(stream[block], layer.writer.dimensions, layer.writer(*(mix[block] for mix in mixes)))


def _add_feed_forward(ffn: FeedForward, norm: Norm | None, stream: Array, precision: Precision) -> None:
    for block in dense.blocks(len(stream), len(ffn.b_in) + ffn.writer.width):
        rows = stream[block]
        neurons = ffn.reader(normed(norm, rows, precision))
        neurons += ffn.b_in
        precision.add(rows, ffn.writer.dimensions, ffn.writer(precision.stored(np.maximum(neurons, 0, out=neurons))))


def read(readout: Readout, stream: Array, rows: slice | Array = slice(None)) -> Array:
    """A value for each of `rows`; for symbols, the index of the label."""
    parts = []
    for block in dense.blocks(len(stream), len(readout.b)):
        # Every dimension takes part, so that an overflow in any of them shows.
        logits = product(stream[block], readout.W) + readout.b
        if not np.isfinite(logits).all():
            raise overflow(stream.dtype)
        parts.append(_first_greatest(logits) if readout.kind == "symbol" else logits[:, 0])
    values = (parts[0] if len(parts) == 1 else np.concatenate(parts))[rows]
    if readout.kind == "boolean":
        return values >= 0
    return integers(values) if readout.kind == "integer" else values


def integers(logits: Array) -> Array:
    """The values of an integer readout. A bare cast would turn 1e30, or NaN, into some other number."""
    if not ((logits >= np.float64(-(2**63))) & (logits < np.float64(2**63))).all():
        raise RaspError("the model's integer output does not fit in 64 bits on this word")
    whole: Array = np.rint(logits).astype(np.int64)
    return whole


def overflow(dtype: np.dtype[Any]) -> RaspError:
    return RaspError(f"the model's activations overflow {dtype} on this word")


def _first_greatest(logits: Array) -> Array:
    """`argmax(1)`, which numpy does slowly when there are many rows and few columns."""
    if len(logits) <= _SHORT:
        return np.asarray(logits.argmax(1))
    last = logits.shape[1] - 1
    countdown = np.arange(last, -1, -1, dtype=np.min_scalar_type(last))
    first: Array = last - ((logits == logits.max(1, keepdims=True)) * countdown).max(1)
    return first
