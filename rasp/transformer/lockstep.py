"""Generation from many short prompts at once, so that they share each call to numpy.

All words advance a position at a time. A word takes its next token from its prompt while that lasts, and from the model
afterwards. Each query is scored against all of its word's keys, which pays only while the words are short and many.
Whatever is left then is for `decoding` to finish, a word at a time.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from rasp.errors import RaspError
from rasp.transformer import dense, forward
from rasp.transformer.decoding import codes_of_outputs
from rasp.transformer.precision import Precision
from rasp.transformer.weights import Array, Head, Weights
from rasp.words import TokenSet

_LONGEST = 1024
_LONGEST_PROMPT = 384
_PROMPT_PER_WORD = 4  # Alone, a prompt runs at once, for about the cost of so many positions here.
_FEWEST_WORDS = 16
_MOST_WORDS = 1024
_MOST_NUMBERS = 1 << 25  # In the keys and values of the words that run together, if they reach `_LONGEST`.


def beginnings(weights: Weights, prompts: Sequence[Array], steps: Array, precision: Precision) -> list[list[int]]:
    """For each prompt, the codes of some first tokens that follow it: up to a halt token, and at most its `steps`."""
    found: list[list[int]] = [[] for _ in prompts]
    lengths = np.array([len(prompt) for prompt in prompts], np.intp)
    order = np.argsort(lengths, kind="stable")
    order = order[(lengths[order] <= min(_LONGEST_PROMPT, _PROMPT_PER_WORD * len(prompts))) & (steps[order] > 0)]
    if not weights.causal or len(order) < _FEWEST_WORDS:
        return found
    numbers = _LONGEST * (1 + sum(head.W_K.shape[1] + len(head.W_O) for head in weights.heads))
    together = min(_MOST_WORDS, max(2 * _FEWEST_WORDS, _MOST_NUMBERS // numbers))
    for batch in np.array_split(order, -(-len(order) // together)):
        words = np.full((len(batch), _LONGEST), -1, np.intp)
        for word, number in zip(words, batch):
            word[: lengths[number]] = prompts[number]
        ends = np.minimum(lengths[batch] + steps[batch], min(_LONGEST, weights.max_len or _LONGEST))
        with suppress(RaspError):  # The word at fault will meet it again when it runs alone.
            _fill(weights, words, ends, precision)
        for word, number, end in zip(words, batch, (words >= 0).sum(1)):
            found[number] = word[lengths[number] : end].tolist()
    return found


def _fill(weights: Weights, words: Array, ends: Array, precision: Precision) -> None:
    """Writes generated codes over the -1s that follow each prompt."""
    readout, code_for, halting = weights.readouts["next"], codes_of_outputs(weights), TokenSet(weights.halt)
    halts = np.array([token in halting for token in weights.alphabet])
    tables = {head: _Table(head, len(words), precision.fractional) for head in weights.heads}

    def stream_of(codes: Array, position: int) -> Array:
        return forward.final_stream(
            weights, codes[:, None], position, lambda head, *rows: tables[head].attend(*rows), precision
        )

    if weights.bos:
        stream_of(np.full(len(words), len(weights.alphabet)), 0)
    rows, going = np.arange(len(words)), np.ones(len(words), bool)
    for length in range(1, _LONGEST):
        going &= length < ends[rows]
        if going.sum() < _FEWEST_WORDS:
            return
        if going.mean() < 0.75:  # Until then a finished word rides along, on any token, to save copying the tables.
            for table in tables.values():
                table.keep(going)
            rows, going = rows[going], going[going]
        stream = stream_of(np.maximum(words[rows, length - 1], 0), length - 1 + weights.bos)
        asked = going & (words[rows, length] < 0)
        if asked.any():
            values, kinds = np.unique(forward.read(readout, stream[asked]), return_inverse=True)
            codes = np.array([code_for(value) for value in values.tolist()])[kinds]
            words[rows[asked], length] = codes
            going[asked] = ~halts[codes]


class _Table:
    """One head's keys and values so far: positions by columns by words."""

    def __init__(self, head: Head, words: int, bits: int | None) -> None:
        self._head, self._bits, self._length = head, bits, 0
        self._entries = np.empty((16, head.W_K.shape[1] + len(head.W_O), words), head.W_K.dtype)

    def keep(self, words: Array) -> None:
        self._entries = self._entries.compress(words, 2)

    def attend(self, queries: Array, keys: Array, values: Array) -> Array:
        head, width = self._head, keys.shape[1]
        if self._length == len(self._entries):
            self._entries = np.concatenate([self._entries, np.empty_like(self._entries)])
        self._entries[self._length, :width], self._entries[self._length, width:] = keys.T, values.T
        self._length += 1
        seen = self._entries[: self._length - head.mask.strict]
        if not len(seen):
            return np.zeros_like(values)
        if head.weighting not in dense.UNIQUE and self._bits is None and not queries.any():  # Every score is 0.
            means: Array = seen[:, width:].sum(0).T / len(seen)
            return means
        scores = np.einsum("pkw,kw->pw", seen[:, :width], queries.T)
        if width > 1:
            scores /= width**0.5
        if head.weighting in dense.UNIQUE:
            chosen: Array = seen[dense.winners(scores.T, head.weighting), width:, np.arange(len(queries))]
            return chosen
        if self._bits is not None and head.weighting == "softmax":
            mixed: Array = np.einsum("wp,pvw->wv", dense.pattern(scores.T, "softmax", self._bits), seen[:, width:])
            return mixed
        shares = dense.shares(scores, head.weighting, axis=0)
        return dense.mean(np.einsum("pw,pvw->vw", shares, seen[:, width:]), shares.sum(0), self._bits).T
