"""Programs and models behind one face, for the commands that take either."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from rasp.errors import RaspError
from rasp.shell.display.terminal import note
from rasp.shell.paths import is_model, open_program, with_output
from rasp.words import Atom, Word, read_words

if TYPE_CHECKING:
    from rasp.generation import Steps
    from rasp.model import Model
    from rasp.program import Program


class Runner(ABC):
    name: str  # of the output
    alphabet: tuple[Atom, ...] | None
    halt: tuple[Atom, ...] | None  # None unless it is a decoder
    precision: int | None = None

    def tokens(self, words: Sequence[Word]) -> list[list[Atom]]:
        try:
            read = read_words(words, self.alphabet)
        except RaspError as error:
            spellings = set(map(str, self.alphabet or ()))
            if len(words) == 1 and isinstance(word := words[0], str) and word.strip() and set(word) <= spellings:
                error.hint = f"some tokens have several characters, so put spaces between them; {error.hint}"
            raise
        tokens, ends = read.tokens(), read.lengths.cumsum().tolist()
        return [tokens[start:end] for start, end in zip([0, *ends], ends)]

    def labels(self) -> dict[str, Any]:
        """What a JSON record must add about how it was computed."""
        return {} if self.precision is None else {"precision": self.precision, "guaranteed": False}

    @abstractmethod
    def run(self, words: Sequence[Word]) -> list[list[Any]]: ...

    @abstractmethod
    def verdict(self, values: Sequence[Any]) -> bool | None:
        """From the output on a word. None if the output is not Boolean."""

    @abstractmethod
    def final_verdict(self, word: Word) -> bool | None:
        """Of a decoder, on its prompt and what it generated."""

    @abstractmethod
    def trace(self, word: Word) -> dict[str, list[Any]]: ...

    @abstractmethod
    def stream(self, word: Word, steps: Steps) -> Iterator[Atom]: ...


class ProgramRunner(Runner):
    def __init__(self, program: Program, output: str | None = None) -> None:
        self._program = with_output(program, output)
        built = self._program._built
        self._output = built.select(None)
        self.name, self.alphabet = self._output.name, built.alphabet
        self.halt = built.halt if built.next else None

    def run(self, words: Sequence[Word]) -> list[list[Any]]:
        return [values.tolist() for values in self._program.run_batch(words)]

    def verdict(self, values: Sequence[Any]) -> bool | None:
        # `aggregate` passes a lone Boolean on, which shows only in the values.
        if self._program._is_boolean(self._output) or set(map(type, values)) == {bool}:
            return bool(values[-1])
        return None

    def final_verdict(self, word: Word) -> bool | None:
        from rasp.graph.nodes import Kind

        if Kind.BOOL not in self._output.node.kind and not self._program._is_boolean(self._output):
            return None
        ((values, _),) = self._program._interpreter.run(self._output, self._program._read([word]), only_last=True)
        return self.verdict(values[-1:].tolist())

    def trace(self, word: Word) -> dict[str, list[Any]]:
        return {name: values.tolist() for name, values in self._program.trace(word).items()}

    def stream(self, word: Word, steps: Steps) -> Iterator[Atom]:
        return self._program.stream(word, steps)


class ModelRunner(Runner):
    def __init__(self, model: Model, output: str | None = None, precision: int | None = None) -> None:
        from rasp.transformer.precision import checked_bits

        self._model, self._output, self.precision = model, output, checked_bits(precision)
        self._boolean = model._readout(output).kind == "boolean"
        self.name = output or str(model._weights.header.get("output") or "output")
        self.alphabet = model.alphabet
        self.halt = model._weights.halt if "next" in model._weights.readouts else None

    def run(self, words: Sequence[Word]) -> list[list[Any]]:
        return [values.tolist() for values in self._model.run_batch(words, self._output, precision=self.precision)]

    def verdict(self, values: Sequence[Any]) -> bool | None:
        return bool(values[-1]) if self._boolean else None

    def final_verdict(self, word: Word) -> bool | None:
        return self.verdict(self.run([word])[0]) if self._boolean else None

    def trace(self, word: Word) -> dict[str, list[Any]]:
        """A model has no sequences. Its rows are the residual dimensions after the last layer."""
        activations = self._model.forward(word, precision=self.precision)
        dimensions = activations.residual[-1][activations.bos :].T.tolist()
        rows = {
            f"{number}: {label}": [int(value) if value.is_integer() and abs(value) < 1e15 else value for value in row]
            for number, (label, row) in enumerate(zip(activations.labels, dimensions))
        }
        return {"tokens": activations.tokens, **rows, self.name: self.run([word])[0]}

    def stream(self, word: Word, steps: Steps) -> Iterator[Atom]:
        return self._model.stream(word, steps, precision=self.precision)


def open_runner(path: str, output: str | None, precision: int | None) -> Runner:
    if is_model(path):
        from rasp.model import load_model

        runner = ModelRunner(load_model(path), output, precision)
        if precision is not None:
            note(f"fixed point with {precision} fractional bits: outside the model's guarantee")
        return runner
    program = open_program(path)
    if precision is not None:
        raise RaspError(
            "--precision rounds a model's numbers, and this is a program",
            hint=f"compile it first: rasp compile {path} -o model.safetensors",
        )
    return ProgramRunner(program, output)
