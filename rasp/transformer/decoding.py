"""Generation: a prompt comes in, and the decoder's tokens go out one by one.

The prompt runs at once. After that each new position runs alone, against the keys and values in each head's cache.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from rasp.errors import RaspError
from rasp.transformer import forward
from rasp.transformer.fast.cache import Cache
from rasp.transformer.precision import Precision
from rasp.transformer.weights import Array, Head, Weights
from rasp.words import Atom, TokenSet, show


def continuation(weights: Weights, prompt: Array, precision: Precision) -> Iterator[Atom]:
    """The endless tokens that follow the codes of `prompt`."""
    readout = weights.readouts["next"]
    alphabet = TokenSet(weights.alphabet)
    causal = all(head.mask.causal for layer in weights.layers for head in layer.heads)
    feed = _cached(weights, precision) if causal else _afresh(weights, precision)
    codes = forward.with_start(weights, prompt[None])
    while True:
        value = forward.read(readout, feed(codes)[-1:]).item()
        code = _code(alphabet, readout.labels[value] if readout.labels else value)
        yield weights.alphabet[code]
        codes = np.array([[code]])


def _code(alphabet: TokenSet, value: Atom) -> int:
    if (code := alphabet.code(value)) is not None:
        return code
    # Files that are already written rely on this: their readout may give True or 1.0 for the token 1.
    if value in alphabet.tokens:
        return alphabet.tokens.index(value)
    raise RaspError(f"the model generated {show(value)}, which is not in its alphabet")


def _cached(weights: Weights, precision: Precision) -> Callable[[Array], Array]:
    """Gives a function that takes the next codes and returns their final stream: the prompt, then a code a call."""
    caches: dict[Head, Cache] = {}
    length = 0

    def attention(head: Head, queries: Array, keys: Array, values: Array) -> Array:
        if length:
            return caches[head].attend(queries, keys, values)
        caches[head] = Cache(head.mask, head.weighting, queries, keys, values, precision.fractional)
        return forward.attention_within(np.array([len(keys)]), precision.fractional)(head, queries, keys, values)

    def feed(codes: Array) -> Array:
        nonlocal length
        stream = forward.final_stream(weights, codes, length, attention, precision)
        length += codes.size
        return stream

    return feed


def _afresh(weights: Weights, precision: Precision) -> Callable[[Array], Array]:
    """The same for a model with a head that looks ahead, where each token may change all positions."""
    word = np.zeros((1, 0), np.intp)

    def feed(codes: Array) -> Array:
        nonlocal word
        word = np.concatenate([word, codes], axis=1)
        attention = forward.attention_within(np.array([word.size]), precision.fractional)
        return forward.final_stream(weights, word, 0, attention, precision)

    return feed
