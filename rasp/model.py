"""A transformer, as users hold it: compiled from a program, edited, or written by hand.

`Model` reads and checks what the user gives it, and leaves the work to `rasp.transformer` and `rasp.export`.
"""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from types import EllipsisType, MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rasp.errors import RaspError, methods_within_memory, within_memory
from rasp.generation import Steps, until_halt
from rasp.transformer import editing, forward, storage
from rasp.transformer.activations import Activations, record
from rasp.transformer.decoding import continuation
from rasp.transformer.precision import Precision
from rasp.transformer.weights import Readout, Weights, readout_key
from rasp.words import Atom, Word, Words, read_words


@within_memory
def load_model(path: str | os.PathLike[str]) -> Model:
    """Opens a model file. Nothing in it is executed."""
    return Model(storage.load(path))


class _Outdated(dict[str, Any]):
    """The explanation of a model that has no guarantee. It is the same dict, and says so when it is shown."""

    caveat: str

    def __repr__(self) -> str:
        return f"{super().__repr__()}  # the model is {self.caveat}"


@methods_within_memory
class Model:
    """Transformer weights. Every answer comes from running them.

    `precision=p` runs in fixed point, with attention weights and activations rounded to p fractional bits, and
    `integer_bits=b` holds activations between -2^b and 2^b. Either is outside the model's guarantee: its answers may
    then differ from the program's.
    """

    def __init__(self, weights: Weights) -> None:
        self._weights = weights

    @classmethod
    @within_memory
    def from_tensors(cls, header: Mapping[str, Any], tensors: Mapping[str, ArrayLike]) -> Model:
        """A model from a header and matrices, named as in the model file. Whatever does not fit is refused."""
        return cls(editing.from_tensors(header, tensors))

    @property
    def guaranteed(self) -> bool:
        """Whether these are the weights that the compiler made, which equal their program up to `max_len`."""
        return self._weights.guaranteed

    @property
    def caveat(self) -> str | None:
        """Why the model has no guarantee, and what its labels then mean. None if it has one."""
        return self._weights.caveat

    @property
    def alphabet(self) -> tuple[Atom, ...]:
        return self._weights.alphabet

    @property
    def max_len(self) -> int | None:
        """The longest word that the model takes, which is as far as its guarantee goes. None if there is no limit."""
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
        explanation: dict[str, Any] | None = copy.deepcopy(self._weights.header.get("explanation"))
        if self.caveat and isinstance(explanation, dict):
            explanation = _Outdated(explanation)
            explanation.caveat = self.caveat
        return explanation

    def run(
        self, word: Word, output: str | None = None, *, precision: int | None = None, integer_bits: int | None = None
    ) -> NDArray[Any]:
        """One value per position. A decoder also has `output="next"`."""
        return self._run(self._read([word]), self._readout(output), Precision.checked(precision, integer_bits))

    def run_batch(
        self,
        words: Iterable[Word],
        output: str | None = None,
        *,
        precision: int | None = None,
        integer_bits: int | None = None,
    ) -> list[NDArray[Any]]:
        read = self._read(words)
        values = self._run(read, self._readout(output), Precision.checked(precision, integer_bits))
        ends = np.cumsum(read.lengths).tolist()
        return [values[start:end] for start, end in zip([0, *ends], ends)]

    def accepts(
        self, word: Word, steps: Steps = 1000, *, precision: int | None = None, integer_bits: int | None = None
    ) -> bool:
        """The output at the last position. A decoder generates first."""
        return bool(self.accepts_batch([word], steps, precision=precision, integer_bits=integer_bits)[0])

    def accepts_batch(
        self,
        words: Iterable[Word],
        steps: Steps = 1000,
        *,
        precision: int | None = None,
        integer_bits: int | None = None,
    ) -> NDArray[np.bool_]:
        readout = self._readout(None)
        if readout.kind != "boolean":
            raise RaspError(f"the model's output is not Boolean but of kind {readout.kind}", hint="use `run`")
        read = self._read(words)
        if "next" in self._weights.readouts:
            tokens, ends = read.tokens(), np.cumsum(read.lengths).tolist()
            prompts = [tokens[start:end] for start, end in zip([0, *ends], ends)]
            generate = partial(self.generate, steps=steps, precision=precision, integer_bits=integer_bits)
            read = self._read([prompt + generate(prompt) for prompt in prompts])
        return self._run(read, readout, Precision.checked(precision, integer_bits))[np.cumsum(read.lengths) - 1]

    def generate(
        self, word: Word, steps: Steps = 1000, *, precision: int | None = None, integer_bits: int | None = None
    ) -> list[Atom]:
        """The new tokens, up to and including a halt token."""
        return list(self.stream(word, steps, precision=precision, integer_bits=integer_bits))

    def stream(
        self, word: Word, steps: Steps = 1000, *, precision: int | None = None, integer_bits: int | None = None
    ) -> Iterator[Atom]:
        """The tokens of `generate`, each as soon as it is known."""
        if "next" not in self._weights.readouts:
            raise RaspError("the model is not a decoder", hint="compile a program that has `@next`")
        prompt = self._read([word]).codes
        tokens = continuation(self._weights, prompt, Precision.checked(precision, integer_bits))
        return until_halt(tokens, len(prompt), steps, self._weights.halt, self.max_len)

    def forward(self, word: Word, *, precision: int | None = None, integer_bits: int | None = None) -> Activations:
        """The labelled residual stream after each layer, and the attention patterns."""
        return record(self._weights, self._read([word]).codes, Precision.checked(precision, integer_bits))

    def with_tensors(self, tensors: Mapping[str, ArrayLike], max_len: int | None | EllipsisType = ...) -> Model:
        """A copy with some tensors replaced, which has no guarantee. It keeps its `max_len` unless given another."""
        return Model(editing.edited(self._weights, tensors, max_len))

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
        norms = f" norms={len(weights.norms)}" if weights.norms else ""
        caveat = f"; {self.caveat}" if self.caveat else ""
        return (
            f"<Model layers={len(weights.layers)} heads={heads} width={weights.width} "
            f"parameters={self.parameter_count} dtype={weights.dtype} max_len={self.max_len}{norms}{caveat}>"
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
                hint="compile with a larger max_len" if self.guaranteed else "`with_tensors` takes another `max_len`",
            )
        return read

    def _readout(self, name: str | None) -> Readout:
        return self._weights.readouts[readout_key(self._weights.readout_keys, name)]

    def _run(self, words: Words, readout: Readout, precision: Precision) -> NDArray[Any]:
        return forward.run(self._weights, words.codes, words.lengths, readout, precision)
