"""Generation: the prompt runs at once, then each new position once, against the heads' cached keys and values."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from rasp.errors import RaspError
from rasp.transformer import forward
from rasp.transformer.fast.cache import Cache
from rasp.transformer.weights import Array, Head, Weights
from rasp.words import Atom, show


def continuation(weights: Weights, prompt: Array, bits: int | None) -> Iterator[Atom]:
    """The endless tokens that follow the codes of `prompt`."""
    readout = weights.readouts["next"]
    code_of = {str(token): code for code, token in enumerate(weights.alphabet)}
    causal = all("<" in head.mask for layer in weights.layers for head in layer.heads)
    feed = _cached(weights, bits) if causal else _afresh(weights, bits)
    codes = forward.with_start(weights, prompt[None])
    while True:
        value = forward.read(readout, feed(codes)[-1:]).item()
        token = readout.labels[value] if readout.labels else value
        if str(token) not in code_of and token not in weights.alphabet:
            raise RaspError(f"the model generated {show(token)}, which is not in its alphabet")
        code = code_of[str(token)] if str(token) in code_of else weights.alphabet.index(token)
        yield weights.alphabet[code]
        codes = np.array([[code]])


def _cached(weights: Weights, bits: int | None) -> Callable[[Array], Array]:
    """A function from further codes to their final stream: any number of them at first, then one at a time."""
    caches: dict[Head, Cache] = {}
    length = 0

    def attention(head: Head, queries: Array, keys: Array, values: Array) -> Array:
        if length:
            return caches[head].attend(queries, keys, values)
        caches[head] = Cache(head.mask, head.weighting, queries, keys, values, bits)
        return forward.attention_within(np.array([len(keys)]), bits)(head, queries, keys, values)

    def feed(codes: Array) -> Array:
        nonlocal length
        stream = forward.final_stream(weights, codes, length, attention, bits)
        length += codes.size
        return stream

    return feed


def _afresh(weights: Weights, bits: int | None) -> Callable[[Array], Array]:
    """The same for a model with a head that looks ahead, where each token may change all positions."""
    word = np.zeros((1, 0), np.intp)

    def feed(codes: Array) -> Array:
        nonlocal word
        word = np.concatenate([word, codes], axis=1)
        return forward.final_stream(weights, word, 0, forward.attention_within(np.array([word.size]), bits), bits)

    return feed
