"""Generation: a prompt comes in, and the decoder's tokens go out one by one.

The prompt runs at once. After that each new position runs alone, against the keys and values in each head's cache. It
runs as a `sparse_step` if the model allows, and otherwise through `forward`. `lockstep` runs many prompts together.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from math import isfinite
from typing import Any

import numpy as np

from rasp.errors import RaspError
from rasp.transformer import dense, forward
from rasp.transformer.fast.cache import Cache
from rasp.transformer.fast.partial_mix import PartialMix, scores_for
from rasp.transformer.precision import FLOATING, Precision
from rasp.transformer.sparse_step import SparseStep, number_type, sparse_step
from rasp.transformer.weights import Array, Head, Weights
from rasp.words import Atom, TokenSet, show

# Takes the code at the next position, and gives what `forward.read` would give there.
_Step = Callable[[int], Any]

_SHORT_PROMPT = 24  # Up to this length, a sparse step for each token costs less than one for all.
_POSITIONS_AT_ONCE = 128


def continuation(weights: Weights, prompt: Array, precision: Precision) -> Iterator[Atom]:
    """The endless tokens that follow the codes of `prompt`."""
    codes = forward.with_start(weights, prompt[None])
    if not weights.causal:
        step = _afresh(weights, codes[:, :-1], precision)
    elif precision == FLOATING and (sparse := sparse_step(weights)):
        step = _by_sparse_step(weights, sparse, codes[:, :-1])
    else:
        step = _by_matrices(weights, codes[:, :-1], precision)
    code, code_for = int(codes[0, -1]), codes_of_outputs(weights)
    while True:
        code = code_for(step(code))
        yield weights.alphabet[code]


def codes_of_outputs(weights: Weights) -> Callable[[Any], int]:
    """From what `forward.read` gives for the readout `next`, to the code of that token."""
    labels, alphabet = weights.readouts["next"].labels, TokenSet(weights.alphabet)

    @functools.cache
    def code_for(output: Any) -> int:
        value = labels[output] if labels else output
        if (code := alphabet.code(value)) is not None:
            return code
        # Files that are already written rely on this: their readout may give True or 1.0 for the token 1.
        if value in alphabet.tokens:
            return alphabet.tokens.index(value)
        raise RaspError(f"the model generated {show(value)}, which is not in its alphabet")

    return code_for


def _cache_for(heads: Sequence[Head]) -> Cache:
    head = heads[0]
    return Cache(head.mask, head.weighting, head.W_K.shape[1], sum(len(head.W_O) for head in heads), head.W_K.dtype)


def _by_matrices(weights: Weights, earlier: Array, precision: Precision) -> _Step:
    caches = {head: _cache_for([head]) for head in weights.heads}
    positions, bits = count(earlier.size), precision.fractional

    def in_prompt(head: Head, *projections: Array) -> Array:
        caches[head].extend(*projections)
        return forward.attention_within([earlier.size], bits)(head, *projections)

    def attention(head: Head, query: Array, key: Array, value: Array) -> Array:
        caches[head].add(key[0].tolist(), value[0].tolist())
        if bits is not None and head.weighting == "softmax":  # Each key's weight is rounded separately.
            keys, values = caches[head].visible()
            return dense.mix(scores_for(query[0], keys)[None], values, "softmax", bits)
        _, mass, total = caches[head].attend(tuple(query[0].tolist()))
        return dense.mean(np.array([total], weights.dtype), weights.dtype.type(mass), bits)

    def step(code: int) -> Any:
        stream = forward.final_stream(weights, np.array([[code]]), next(positions), attention, precision)
        return forward.read(weights.readouts["next"], stream).item()

    if earlier.size:
        forward.final_stream(weights, earlier, 0, in_prompt, precision)
    return step


def _by_sparse_step(weights: Weights, sparse: SparseStep, earlier: Array) -> _Step:
    caches = [_cache_for(group) for group in sparse.groups]
    readout, number = weights.readouts["next"], number_type(weights)
    embedding_of = functools.cache(lambda code: list(map(number, weights.W_E[code])))
    positions = _position_terms(weights, earlier.size if earlier.size > _SHORT_PROMPT else 0)
    served, zero = caches if number is float else [_Rounding(cache, number) for cache in caches], number(0)

    def relu(total: Any) -> Any:
        return zero if total < zero else total

    def advance(code: int) -> tuple[Sequence[Any], Sequence[Any]]:
        embedding = embedding_of(code).copy()
        for dimension, term in next(positions):
            embedding[dimension] += term
        return sparse.run(embedding, served, relu)

    if number is not float:
        advance = np.errstate(all="ignore")(advance)  # `step` reports an overflow.

    def step(code: int) -> Any:
        stream, logits = advance(code)
        if not (all(map(isfinite, stream)) and all(map(isfinite, logits))):
            raise forward.overflow(weights.dtype)
        if readout.kind == "symbol":
            return logits.index(max(logits))
        logit = float(logits[0])
        return logit >= 0 if readout.kind == "boolean" else round(logit) if readout.kind == "integer" else logit

    if earlier.size > _SHORT_PROMPT:
        prompts = [_Prompt(group[0], cache, earlier.size) for group, cache in zip(sparse.groups, caches)]
        with np.errstate(all="ignore"):
            sparse.run(
                list(forward.embed(weights, earlier, 0, FLOATING).T), prompts, lambda total: np.maximum(total, 0)
            )
    else:
        for code in earlier[0].tolist():
            advance(code)
    return step


def _position_terms(weights: Weights, first: int) -> Iterator[Iterator[tuple[int, float]]]:
    """For each position, what `forward.embed` adds to the token's embedding, and in which dimensions, in its order."""
    every = np.arange(weights.width)
    dimensions = every[weights.position_dimensions].tolist() * len(weights.position_terms)
    dimensions += [] if weights.table is None else every.tolist()
    for start in count(first, _POSITIONS_AT_ONCE):
        positions = np.arange(start, start + _POSITIONS_AT_ONCE, dtype=np.int64)
        with np.errstate(all="ignore"):
            terms = [term.at(positions) for term in weights.position_terms]
        terms += [] if weights.table is None else [weights.table.take(positions, 0, mode="clip")]
        rows = np.hstack([np.zeros((len(positions), 0)), *terms])
        live = np.flatnonzero(rows.any(0))
        written = [dimensions[column] for column in live]
        for row in rows[:, live].tolist():
            yield zip(written, row)


class _Rounding:
    """Stands between a cache, which computes in Python's floats, and a sparse step that computes in narrower ones."""

    def __init__(self, cache: Cache, number: Callable[[Any], Any]) -> None:
        self._cache, self._number, self.add = cache, number, cache.add

    def attend(self, query: Sequence[Any]) -> PartialMix:
        top, mass, total = self._cache.attend(tuple(map(float, query)))
        return top, mass, list(map(self._number, total))


class _Prompt:
    """Stands in for a cache while a sparse step runs on a whole prompt, with an array in place of each number."""

    def __init__(self, head: Head, cache: Cache, length: int) -> None:
        self._head, self._cache, self._length, self._filled = head, cache, length, False

    def add(self, key: Sequence[Any], value: Sequence[Any]) -> None:
        self._keys, self._values = self._matrix(key), self._matrix(value)

    def attend(self, query: Sequence[Any]) -> tuple[None, int, Array]:
        projections = self._matrix(query), self._keys, self._values
        if not self._filled:
            self._cache.extend(*projections)
            self._filled = True
        return None, 1, forward.attention_within([self._length], None)(self._head, *projections).T

    def _matrix(self, columns: Sequence[Any]) -> Array:
        matrix = np.empty((self._length, len(columns)), self._head.W_K.dtype)
        for number, column in enumerate(columns):
            matrix[:, number] = column
        return matrix


def _afresh(weights: Weights, earlier: Array, precision: Precision) -> _Step:
    """For a model with a head that looks ahead, where each token may change all positions."""
    word = earlier[0].tolist()

    def step(code: int) -> Any:
        word.append(code)
        attention = forward.attention_within([len(word)], precision.fractional)
        stream = forward.final_stream(weights, np.array([word]), 0, attention, precision)
        return forward.read(weights.readouts["next"], stream[-1:]).item()

    return step
