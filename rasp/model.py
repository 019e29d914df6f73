"""A transformer, as users hold it: compiled from a program, edited, or written by hand.

`Model` leaves the work to its runner in `rasp.runners`, to `rasp.transformer` and to `rasp.export`.
"""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from types import EllipsisType, MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rasp.errors import RaspError, methods_within_memory, within_memory
from rasp.files import write_atomically
from rasp.generation import Steps
from rasp.runners.model import ModelRunner
from rasp.transformer import editing, storage
from rasp.transformer.activations import Activations
from rasp.transformer.edges import Edge, as_dot, as_json, edges
from rasp.transformer.locations import Location, locations
from rasp.transformer.weights import Weights
from rasp.words import Atom, Word

if TYPE_CHECKING:
    from rasp.circuits import Circuit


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

    @cached_property
    def _runner(self) -> ModelRunner:
        return ModelRunner(self._weights)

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

    @cached_property
    def _edges(self) -> list[Edge]:
        return edges(self._weights)

    @property
    def edges(self) -> list[tuple[str, str]]:
        """The circuit: pairs of a part and what reads it, such as `("layers.0.ffn", "layers.1.heads.0.k")`."""
        return list(self._edges)

    @property
    def locations(self) -> dict[str, Location]:
        """In a realistic model, for each named sequence the `part` that writes it and a `basis` that spans it."""
        return locations(self._weights)

    @property
    def noise_allowed(self) -> float | None:
        """The share of its tensor's root mean square by which every weight of a realistic model may be off at once."""
        return self._weights.noise_allowed

    def save_edges(self, path: str | os.PathLike[str]) -> None:
        """Writes `edges` to a .json file, or for Graphviz to a .dot file."""
        from rasp.automata.dot import quoted

        if not isinstance(path, str | os.PathLike):
            raise RaspError(f"`save_edges` takes a path, not {type(path).__name__}")
        suffix = os.path.splitext(path)[1].lower()
        if suffix not in (".json", ".dot", ".gv"):
            raise RaspError(f"cannot write edges to {os.fspath(path)}: the name must end in .json or .dot")
        held: dict[str, list[str]] = {}
        for name, location in self.locations.items():
            held.setdefault(location.part, []).append(name)
        text = as_json(self._edges) if suffix == ".json" else as_dot(self._edges, held, quoted)
        write_atomically(path, text.encode())

    def run(
        self, word: Word, output: str | None = None, *, precision: int | None = None, integer_bits: int | None = None
    ) -> NDArray[Any]:
        """One value per position. A decoder also has `output="next"`."""
        return self.run_batch([word], output, precision=precision, integer_bits=integer_bits)[0]

    def run_batch(
        self,
        words: Iterable[Word],
        output: str | None = None,
        *,
        precision: int | None = None,
        integer_bits: int | None = None,
    ) -> list[NDArray[Any]]:
        return self._runner.in_fixed_point(precision, integer_bits).with_output(output).run(words)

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
        return self._runner.in_fixed_point(precision, integer_bits).accepts(words, steps)

    def generate(
        self, word: Word, steps: Steps = 1000, *, precision: int | None = None, integer_bits: int | None = None
    ) -> list[Atom]:
        """The new tokens, up to and including a halt token."""
        return list(self.stream(word, steps, precision=precision, integer_bits=integer_bits))

    def generate_batch(
        self,
        words: Iterable[Word],
        steps: Steps = 1000,
        *,
        precision: int | None = None,
        integer_bits: int | None = None,
    ) -> list[list[Atom]]:
        """What `generate` gives for each word. Short words are run together, which is much faster than a loop."""
        return self._runner.in_fixed_point(precision, integer_bits).generate(words, steps)

    def stream(
        self, word: Word, steps: Steps = 1000, *, precision: int | None = None, integer_bits: int | None = None
    ) -> Iterator[Atom]:
        """The tokens of `generate`, each as soon as it is known."""
        return self._runner.in_fixed_point(precision, integer_bits).stream(word, steps)

    def forward(self, word: Word, *, precision: int | None = None, integer_bits: int | None = None) -> Activations:
        """The labelled residual stream after each layer, and the attention patterns."""
        return self._runner.in_fixed_point(precision, integer_bits).forward(word)

    def with_tensors(self, tensors: Mapping[str, ArrayLike], max_len: int | None | EllipsisType = ...) -> Model:
        """A copy with some tensors replaced, which has no guarantee. It keeps its `max_len` unless given another."""
        return Model(editing.edited(self._weights, tensors, max_len))

    def save(self, path: str | os.PathLike[str]) -> None:
        storage.save(self._weights, path)

    def to_circuit(self, length: int) -> Circuit:
        """For words of that length: the AC⁰ or TC⁰ circuit of the program that is read off the tensors."""
        from rasp.circuits import to_circuit
        from rasp.decompiler import program_of
        from rasp.proofs import reachable_values

        built, _ = program_of(self._weights, reachable_values)
        return to_circuit(replace(built, max_len=built.max_len or self.max_len), length)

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

        return model_html(self._weights)
