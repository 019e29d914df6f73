"""A checked program, as users hold it."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rasp.errors import RaspError, Source, methods_within_memory, within_memory
from rasp.generation import Steps
from rasp.graph.built import Built
from rasp.runners.program import ProgramRunner
from rasp.words import Atom, Word

if TYPE_CHECKING:
    from rasp.automata import Dfa
    from rasp.checker import Info
    from rasp.circuits import Circuit
    from rasp.model import Model


@within_memory
def load(path: str | os.PathLike[str], *, define: Mapping[str, object] | None = None) -> Program:
    """Reads a `.rasp` or `.cr` file and checks it. `define={"N": 11}` replaces its own top-level `N = 5`."""
    from rasp.builder import with_parameters
    from rasp.syntax import read_source

    if not isinstance(path, str | os.PathLike):
        raise RaspError(f"`load` takes a path, not {type(path).__name__}")
    return _announced(checked(with_parameters(read_source(path), define)))


@within_memory
def parse(source: str, *, define: Mapping[str, object] | None = None) -> Program:
    """Reads the text of a program and checks it. `define` is as for `load`."""
    from rasp.builder import with_parameters
    from rasp.syntax import text_source

    if not isinstance(source, str):
        raise RaspError(f"`parse` takes a program's text, not {type(source).__name__}", hint="`load` takes a path")
    return _announced(checked(with_parameters(text_source(source), define)))


@within_memory
def decompile(model: Model) -> Program:
    """A program that equals the model, read off its tensors alone. It declares any limit on the length."""
    from rasp.decompiler import source_of
    from rasp.proofs import reachable_values
    from rasp.runners import Runnable, runner_of
    from rasp.runners.model import ModelRunner

    if not (isinstance(model, Runnable) and isinstance(runner := runner_of(model), ModelRunner)):
        raise RaspError(f"`decompile` takes a model, not {type(model).__name__}", hint="`load_model` opens a file")
    return parse(source_of(runner.weights, reachable_values))


def checked(source: Source) -> Program:
    from rasp.builder import build

    program = Program(build(source))
    _ = program.info
    return program


def _announced(program: Program) -> Program:
    for warning in program._built.warnings:
        warnings.warn(str(warning), stacklevel=4)
    return program


class Trace(dict[str, NDArray[Any]]):
    """Each sequence's values on one word, by name."""

    def _repr_html_(self) -> str:
        from rasp.pictures.notebook import trace_html

        return trace_html(self)


@methods_within_memory
class Program:
    """Made by `load` or `parse`. A word is a string or a list of tokens; `output` names a sequence."""

    def __init__(self, built: Built) -> None:
        self._built = built
        self._runner = ProgramRunner(built)

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self._built,)

    def __repr__(self) -> str:
        built = self._built
        return f"<Program {built.source.name} output={built.output and built.output.name}>"

    def _repr_html_(self) -> str:
        from rasp.pictures.notebook import program_html

        return program_html(self._built)

    @cached_property
    def info(self) -> Info:
        """The output's `dialect`, `options`, `depth`, and whether it is `causal`."""
        from rasp.checker import check

        return check(self._built)

    @property
    def source(self) -> str:
        """The text that the program was read from, with the values of `define` written in.

        That of a `.cr` file is rewritten in our notation, so `parse` reads it too.
        """
        from rasp.converting import in_our_notation
        from rasp.syntax.cr import is_cr

        return in_our_notation(self._built) if is_cr(self._built.source) else self._built.source.text

    @property
    def alphabet(self) -> tuple[Atom, ...] | None:
        return self._built.alphabet

    def run(self, word: Word, output: str | None = None) -> NDArray[Any]:
        """One value per position. It never generates."""
        return self.run_batch([word], output)[0]

    def run_batch(self, words: Iterable[Word], output: str | None = None) -> list[NDArray[Any]]:
        return self._runner.with_output(output).run(words)

    def accepts(self, word: Word, steps: Steps = 1000, *, output: str | None = None) -> bool:
        """The output at the last position. A decoder generates first."""
        return bool(self.accepts_batch([word], steps, output=output)[0])

    def accepts_batch(
        self, words: Iterable[Word], steps: Steps = 1000, *, output: str | None = None
    ) -> NDArray[np.bool_]:
        return self._runner.with_output(output).accepts(words, steps)

    def trace(self, word: Word) -> Trace:
        """`tokens`, then each sequence in the order of definition. None marks a fault that the output never meets."""
        return Trace(self._runner.sequences(word))

    def generate(self, word: Word, steps: Steps = 1000) -> list[Atom]:
        """The new tokens, up to and including a halt token."""
        return list(self.stream(word, steps))

    def generate_batch(self, words: Iterable[Word], steps: Steps = 1000) -> list[list[Atom]]:
        """What `generate` gives for each word."""
        return self._runner.generate(words, steps)

    def stream(self, word: Word, steps: Steps = 1000) -> Iterator[Atom]:
        """The tokens of `generate`, each as soon as it is known."""
        return self._runner.stream(word, steps)

    def compile(
        self,
        attention: str | None = None,
        max_len: int | None = None,
        dtype: Any = None,
        alphabet: str | Sequence[Atom] | None = None,
        output: str | None = None,
        *,
        style: str = "minimal",
        seed: int = 0,
        width: int | None = None,
    ) -> Model:
        """Transformer weights that equal the program on every word up to their `max_len`.

        The minimal style defaults to hard attention and float64. The realistic one is a dense pre-norm transformer
        with softmax, in float32 by default: `seed` chooses its basis, and `width` fills it out with spare parts.
        """
        from rasp.compiler import compile_program
        from rasp.model import Model

        asked = {"attention": attention, "max_len": max_len, "dtype": dtype, "alphabet": alphabet, "output": output}
        return Model(compile_program(self._built, style=style, seed=seed, width=width, **asked))

    def to_dfa(
        self, *, output: str | None = None, alphabet: str | Sequence[Atom] | None = None, max_states: int | None = None
    ) -> Dfa:
        """The minimal automaton of a `brasp` recogniser."""
        from rasp.automata import MAX_STATES
        from rasp.proofs import to_dfa

        budget = MAX_STATES if max_states is None else max_states
        return to_dfa(self._built, output=output, alphabet=alphabet, max_states=budget)

    def to_ltl(self, *, output: str | None = None, alphabet: str | Sequence[Atom] | None = None) -> str:
        """The language of a `brasp` recogniser in temporal logic, for `rasp.ltl(..., at="last")`."""
        from rasp.formulas import to_ltl

        return to_ltl(self._built, output=output, alphabet=alphabet)

    def to_logic(self, *, output: str | None = None, alphabet: str | Sequence[Atom] | None = None) -> str:
        """The language of a `brasp` recogniser in first-order logic, for `rasp.logic`."""
        from rasp.formulas import to_logic

        return to_logic(self._built, output=output, alphabet=alphabet)

    def to_circuit(
        self, length: int, *, output: str | None = None, alphabet: str | Sequence[Atom] | None = None
    ) -> Circuit:
        """For words of that length: a circuit in AC⁰ or TC⁰, for any program that `info.classes` places there."""
        from rasp.circuits import to_circuit

        return to_circuit(self._built, length, output=output, alphabet=alphabet)
