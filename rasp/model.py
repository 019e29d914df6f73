"""A compiled transformer, as users hold it."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rasp.errors import RaspError, did_you_mean
from rasp.generation import Steps, until_halt
from rasp.transformer import forward, storage
from rasp.transformer.activations import Activations, record
from rasp.transformer.decoding import continuation
from rasp.transformer.precision import checked_bits
from rasp.transformer.weights import Readout, Weights, numbers
from rasp.words import Atom, Word, Words, read_words


def load_model(path: str | os.PathLike[str]) -> Model:
    """Opens a model file. Nothing in it is executed."""
    return Model(storage.load(path))


class Model:
    """Transformer weights. Every answer comes from running them.

    `precision=p` runs in fixed point, with attention weights and activations rounded to p fractional bits.
    That is outside the model's guarantee: its answers may then differ from the program's.
    """

    def __init__(self, weights: Weights) -> None:
        self._weights = weights

    @property
    def alphabet(self) -> tuple[Atom, ...]:
        return self._weights.alphabet

    @property
    def max_len(self) -> int | None:
        """The longest word on which the model is guaranteed to equal its program; None if there is no limit."""
        return self._weights.max_len

    @property
    def parameter_count(self) -> int:
        return self._weights.parameter_count

    @property
    def tensors(self) -> Mapping[str, NDArray[Any]]:
        """The weights by name, read-only. To change one, pass an edited copy to `with_tensors`."""
        return MappingProxyType({name: tensor.view() for name, tensor in self._weights.tensors.items()})

    @property
    def explanation(self) -> dict[str, Any] | None:
        """The source lines that each head, feed-forward block and residual dimension serves, if the file says."""
        return copy.deepcopy(self._weights.header.get("explanation"))

    def run(self, word: Word, output: str | None = None, *, precision: int | None = None) -> NDArray[Any]:
        """One value per position. A decoder also has `output="next"`."""
        return self._run(self._read([word]), self._readout(output), precision)

    def run_batch(
        self, words: Iterable[Word], output: str | None = None, *, precision: int | None = None
    ) -> list[NDArray[Any]]:
        read = self._read(words)
        values = self._run(read, self._readout(output), precision)
        ends = np.cumsum(read.lengths).tolist()
        return [values[start:end] for start, end in zip([0, *ends], ends)]

    def accepts(self, word: Word, steps: Steps = 1000, *, precision: int | None = None) -> bool:
        """The output at the last position. A decoder generates first."""
        return bool(self.accepts_batch([word], steps, precision=precision)[0])

    def accepts_batch(
        self, words: Iterable[Word], steps: Steps = 1000, *, precision: int | None = None
    ) -> NDArray[np.bool_]:
        readout = self._readout(None)
        if readout.kind != "boolean":
            raise RaspError(f"the model's output is not Boolean but of kind {readout.kind}", hint="use `run`")
        read = self._read(words)
        if "next" in self._weights.readouts:
            tokens, ends = read.tokens(), np.cumsum(read.lengths).tolist()
            prompts = [tokens[start:end] for start, end in zip([0, *ends], ends)]
            read = self._read([prompt + self.generate(prompt, steps, precision=precision) for prompt in prompts])
        return self._run(read, readout, precision)[np.cumsum(read.lengths) - 1]

    def generate(self, word: Word, steps: Steps = 1000, *, precision: int | None = None) -> list[Atom]:
        """The new tokens, up to and including a halt token."""
        return list(self.stream(word, steps, precision=precision))

    def stream(self, word: Word, steps: Steps = 1000, *, precision: int | None = None) -> Iterator[Atom]:
        """The tokens of `generate`, each as soon as it is known."""
        if "next" not in self._weights.readouts:
            raise RaspError("the model is not a decoder", hint="compile a program that has `@next`")
        prompt = self._read([word]).codes
        tokens = continuation(self._weights, prompt, checked_bits(precision))
        return until_halt(tokens, len(prompt), steps, self._weights.halt, self.max_len)

    def forward(self, word: Word, *, precision: int | None = None) -> Activations:
        """The labelled residual stream after each layer, and the attention patterns."""
        return record(self._weights, self._read([word]).codes, checked_bits(precision))

    def with_tensors(self, tensors: Mapping[str, ArrayLike]) -> Model:
        """A copy with some tensors replaced. The guarantee covered only the weights as they were compiled."""
        if not isinstance(tensors, Mapping):
            raise RaspError(f"`with_tensors` takes a dict of names and arrays, not {type(tensors).__name__}")
        changed = dict(self._weights.tensors)
        for name, tensor in tensors.items():
            if name not in changed:
                raise RaspError(f"the model has no tensor `{name}`", hint=did_you_mean(str(name), changed))
            with np.errstate(over="ignore"):
                changed[name] = numbers(name, tensor).astype(self._weights.dtype)
        return Model(Weights(self._weights.header, changed))

    def save(self, path: str | os.PathLike[str]) -> None:
        storage.save(self._weights, path)

    def to_torch(self, **options: Any) -> Any:
        """A plain `torch.nn.Module` with these weights."""
        from rasp.export import to_torch

        return to_torch(self._weights, **options)

    def to_transformer_lens(self, **options: Any) -> Any:
        """A TransformerLens model with these weights."""
        from rasp.export import to_transformer_lens

        return to_transformer_lens(self._weights, **options)

    def export(self, path: str | os.PathLike[str], to: str = "huggingface", **options: Any) -> None:
        """Writes the model for another framework: "huggingface" or "onnx"."""
        from rasp.export import export

        export(self._weights, path, to, **options)

    def __repr__(self) -> str:
        weights = self._weights
        heads = sum(len(layer.heads) for layer in weights.layers)
        return (
            f"<Model layers={len(weights.layers)} heads={heads} width={weights.width} "
            f"parameters={self.parameter_count} dtype={weights.dtype} max_len={self.max_len}>"
        )

    def _repr_html_(self) -> str:
        from rasp.pictures.notebook import model_html

        return model_html(self)

    def _read(self, words: Iterable[Word]) -> Words:
        if isinstance(words, str) or not isinstance(words, Iterable):
            raise RaspError(f"a batch is a list of words, not {type(words).__name__}")
        read = read_words(words, self.alphabet)
        longest = int(read.lengths.max(initial=0))
        if self.max_len is not None and longest > self.max_len:
            raise RaspError(
                f"the word has {longest:,} tokens, more than the model's max_len of {self.max_len:,}",
                hint="compile with a larger max_len",
            )
        return read

    def _readout(self, name: str | None) -> Readout:
        readouts = self._weights.readouts
        if name is None or name == self._weights.header.get("output"):
            return readouts["output"]
        if name not in readouts:
            raise RaspError(
                f"the model has no output `{name}`", hint=f"compile the program with `{name}` as its output"
            )
        return readouts[name]

    def _run(self, words: Words, readout: Readout, precision: int | None) -> NDArray[Any]:
        return forward.run(self._weights, words.codes, words.lengths, readout, checked_bits(precision))
