"""The last step of compiling: the new model runs against the interpreter, and a difference is an error.

The guarantee comes from the constructions, and not from this test. The net is for a mistake in one of them, so that it
ends in an error and not in a wrong model. The number of tokens is set by the model's size and not by a clock, so a
model that passes once passes everywhere.
"""

from __future__ import annotations

import warnings
from itertools import islice, product

import numpy as np

from rasp.compiler.samples import Samples, as_words, sample_words
from rasp.errors import RaspError
from rasp.transformer import forward
from rasp.transformer.floats import format_of
from rasp.transformer.weights import Array, Readout, Weights
from rasp.words import Atom, Words, show, show_some, token_text

_SHORT_WORD, _LONGEST_RUN = 10, 256
_FEWEST_TOKENS = 48
# A token costs a multiplication for each parameter, and as much as this many more for each head.
_HEAD_COST = 4096
_BUDGET = 1 << 25


class WrongModel(RaspError):
    """The compiler made a model that differs from its program."""


def require_agreement(samples: Samples, weights: Weights) -> None:
    tried = _affordable_words(weights)
    words = as_words(samples.alphabet, tried)
    wanted = {"output": samples.outputs(words)} | ({"next": samples.next_tokens(words)} if samples.built.next else {})
    kept = np.logical_or.reduceat(np.any([counts for _, counts in wanted.values()], axis=0), words.starts)
    if not kept.any():
        _warn_of_fault(samples, tried[-1])
    places = np.repeat(kept, words.lengths)
    readouts = [weights.readouts[name] for name in wanted]
    for name, got in zip(wanted, _run(weights, readouts, words.codes[places], words.lengths[kept])):
        _compare(weights, name, samples, words, *wanted[name], dict(zip(places.nonzero()[0].tolist(), got)))


def _warn_of_fault(samples: Samples, word: list[int]) -> None:
    """It is no error, since the program may be meant for words that random ones seldom are."""
    if fault := samples.fault(as_words(samples.alphabet, [word])):
        message = "the program fails on every word that was tried, and where it fails the model's output means nothing"
        warnings.warn(str(RaspError(f"{message}: {fault.message}", fault.origin, fault.hint)), stacklevel=6)


def _affordable_words(weights: Weights) -> list[list[int]]:
    """Two thirds of the tokens go to two long words, and the rest to short ones."""
    heads = sum(len(layer.heads) for layer in weights.layers)
    parameters = weights.parameter_count - (0 if weights.table is None else weights.table.size)
    tokens = max(_FEWEST_TOKENS, min(3 * _LONGEST_RUN, _BUDGET // (parameters + _HEAD_COST * heads)))
    symbols, limit = len(weights.alphabet), weights.max_len or _LONGEST_RUN
    words = list(islice(sample_words(symbols, min(limit, tokens // 3)), 2))
    for length in range(1, min(limit, 3) + 1):
        words += map(list, islice(product(range(symbols), repeat=length), tokens // 48))
    words += islice(sample_words(symbols, min(limit, _SHORT_WORD)), tokens // 48)
    return sorted(words, key=len)


def _run(weights: Weights, readouts: list[Readout], codes: Array, lengths: Array) -> list[list[Atom]]:
    """Short words go apart from long ones, to which they would be padded. The lengths ascend."""
    short = int(lengths.searchsorted(_SHORT_WORD, side="right"))
    groups = zip(np.split(codes, [lengths[:short].sum()]), np.split(lengths, [short]))
    results = [forward.run_readouts(weights, *group, readouts) for group in groups if len(group[0])]
    return [[value for result in results for value in result[index].tolist()] for index in range(len(readouts))]


def _compare(
    weights: Weights, name: str, samples: Samples, words: Words, wanted: Array, counts: Array, got: dict[int, Atom]
) -> None:
    """`got` has the model's value at each place of the words that were run."""
    readout, ends = weights.readouts[name], words.lengths.cumsum()
    size, tolerance = 0.0, format_of(weights.dtype).tolerance
    for place, want in zip(counts.nonzero()[0].tolist(), wanted[counts].tolist()):
        have = token_text(got[place]) if name == "next" else got[place]
        if want != have:
            if readout.kind == "real":
                if (needed := abs(want - have) / tolerance) > size:
                    size = samples.largest_output(weights.max_len or np.inf, needed)
                if needed <= size:
                    continue
            index = int(ends.searchsorted(place, side="right"))
            start = int(ends[index] - words.lengths[index])
            binding = samples.built.next if name == "next" else samples.output
            assert binding
            raise WrongModel(
                f"the compiled model gives {show(have)} for `{binding.name}` where the program gives {show(want)},"
                f" at position {place - start} of the word {show_some(words.tokens()[start : ends[index]])}",
                binding.origin,
                hint="this is a bug in rasp, so no model was made; please report the program",
            )
