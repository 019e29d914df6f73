"""Runs a transformer's weights by the forward pass."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rasp.errors import RaspError
from rasp.generation import Steps, budget, until_halt
from rasp.runners.protocol import Runner, split
from rasp.transformer import forward
from rasp.transformer.activations import Activations, record
from rasp.transformer.decoding import continuation
from rasp.transformer.lockstep import beginnings
from rasp.transformer.precision import FLOATING, Precision
from rasp.transformer.weights import Weights, readout_key
from rasp.words import Atom, TokenSet, Word, Words

_ANY_BUDGET = 1 << 30  # More steps than words ever take together, and few enough for an array.


class ModelRunner(Runner):
    kind = "model"

    def __init__(self, weights: Weights, output: str | None = None, precision: Precision = FLOATING) -> None:
        self.weights, self.precision, self._output = weights, precision, output
        self.readout = weights.readouts[readout_key(weights.readout_keys, output)]
        self.alphabet = weights.alphabet
        self.halt = weights.halt if "next" in weights.readouts else None
        self.max_len = weights.max_len

    @property
    def name(self) -> str:
        return self._output or self.weights.output_name or "output"

    @property
    def gives_verdict(self) -> bool:
        return self.readout.gives_verdict

    def with_output(self, name: str | None) -> Self:
        return self if name is None else type(self)(self.weights, name, self.precision)

    def next_step(self) -> Self:
        step = copy.copy(self)
        # Not by its name, which may also be that of the sequence that was compiled as the output.
        step.readout, step._output = self.weights.readouts["next"], "next"
        return step

    def in_fixed_point(self, fractional_bits: int | None, integer_bits: int | None) -> Self:
        """With neither count, it runs in the weights' own floats."""
        if fractional_bits is None and integer_bits is None and self.precision is FLOATING:
            return self
        other = copy.copy(self)
        other.precision = Precision.checked(fractional_bits, integer_bits)
        return other

    def caveats(self) -> list[str]:
        rounding = [] if self.precision == FLOATING else [f"{self.precision}: outside the model's guarantee"]
        return [f"the model is {self.weights.caveat}", *rounding] if self.weights.caveat else rounding

    def caveat_fields(self) -> dict[str, Any]:
        bits = {"precision": self.precision.fractional, "integer_bits": self.precision.integer}
        fields = {key: value for key, value in (bits | {"caveat": self.weights.caveat}).items() if value is not None}
        return fields | {"guaranteed": False} if fields else {}

    def read(self, words: Iterable[Word]) -> Words:
        read = super().read(words)
        longest = int(read.lengths.max(initial=0))
        if self.max_len is not None and longest > self.max_len:
            compiled = self.weights.guaranteed
            raise RaspError(
                f"the word has {longest:,} tokens, more than the model's max_len of {self.max_len:,}",
                hint="compile with a larger max_len" if compiled else "`with_tensors` takes another `max_len`",
            )
        return read

    def run(self, words: Iterable[Word]) -> list[NDArray[Any]]:
        read = self.read(words)
        return split(self._values(read), read.lengths.cumsum())

    def run_past_faults(self, words: Words) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        return self._values(words), np.zeros(len(words.codes), bool)

    def accepts(self, words: Iterable[Word], steps: Steps) -> NDArray[np.bool_]:
        if not self.gives_verdict:
            raise RaspError(f"the model's output is not Boolean but of kind {self.readout.kind}", hint="use `run`")
        read = self.read(words) if self.halt is None else self._completed(self.read(words), steps)
        verdicts: NDArray[np.bool_] = self._values(read)[read.lengths.cumsum() - 1]
        return verdicts

    def final_verdict(self, word: Word) -> bool | None:
        return bool(self.run([word])[0][-1]) if self.gives_verdict else None

    def forward(self, word: Word) -> Activations:
        return record(self.weights, self.read([word]).codes, self.precision)

    def trace(self, word: Word) -> dict[str, list[Any]]:
        """A model has no sequences. Its rows are the residual dimensions after the last layer."""
        activations = self.forward(word)
        dimensions = activations.residual[-1][activations.bos :].T.tolist()
        rows = {
            f"{number}: {label}": [int(value) if value.is_integer() and abs(value) < 1e15 else value for value in row]
            for number, (label, row) in enumerate(zip(activations.labels, dimensions))
        }
        return {"tokens": activations.tokens, **rows, self.name: self.run([word])[0].tolist()}

    def stream(self, word: Word, steps: Steps) -> Iterator[Atom]:
        if self.halt is None:
            raise RaspError("the model is not a decoder", hint="compile a program that has `@next`")
        prompt = self.read([word]).codes
        tokens = continuation(self.weights, prompt, self.precision)
        return until_halt(tokens, len(prompt), steps, self.halt, self.max_len)

    def _streams(self, prompts: Words, steps: Steps) -> Iterator[Iterator[Atom]]:
        assert self.halt is not None
        codes, allowed = split(prompts.codes, prompts.lengths.cumsum()), cache(partial(budget, steps))
        budgets, halting = np.zeros(len(codes), np.int64), TokenSet(self.halt)
        with suppress(RaspError):  # `until_halt` meets it again, at the prompt whose length is at fault.
            budgets[:] = [min(allowed(len(prompt)), _ANY_BUDGET) for prompt in codes]
        for prompt, known in zip(codes, beginnings(self.weights, codes, budgets, self.precision)):
            tokens: Iterator[Atom] = map(self.weights.alphabet.__getitem__, known)
            if known and self.weights.alphabet[known[-1]] in halting:
                yield tokens
                continue
            rest = continuation(self.weights, np.append(prompt, known).astype(np.intp), self.precision)
            yield until_halt(chain(tokens, rest), len(prompt), allowed, self.halt, self.max_len)

    def _values(self, words: Words) -> NDArray[Any]:
        return forward.run(self.weights, words.codes, words.lengths, self.readout, self.precision)
