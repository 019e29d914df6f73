"""A checked program, as users hold it."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rasp.errors import OutOfSteps, RaspError, Source
from rasp.generation import Steps, until_halt
from rasp.graph.built import Binding, Built
from rasp.graph.nodes import Kind, Op
from rasp.graph.values import Values
from rasp.interpreter import Interpreter
from rasp.words import Atom, Word, Words, blame, read_words

if TYPE_CHECKING:
    from rasp.automata import Dfa
    from rasp.checker import Info
    from rasp.circuits import Circuit
    from rasp.model import Model


def load(path: str | os.PathLike[str]) -> Program:
    """Reads a `.rasp` file and checks it."""
    from rasp.syntax import read_source

    if not isinstance(path, str | os.PathLike):
        raise RaspError(f"`load` takes a path, not {type(path).__name__}")
    return _announced(checked(read_source(path)))


def parse(source: str) -> Program:
    """Reads the text of a program and checks it."""
    from rasp.syntax import text_source

    if not isinstance(source, str):
        raise RaspError(f"`parse` takes a program's text, not {type(source).__name__}", hint="`load` takes a path")
    return _announced(checked(text_source(source)))


def checked(source: Source) -> Program:
    from rasp.builder import build

    program = Program(build(source))
    _ = program.info
    return program


def _announced(program: Program) -> Program:
    for warning in program._built.warnings:
        warnings.warn(str(warning), stacklevel=3)
    return program


class Trace(dict[str, NDArray[Any]]):
    """Each sequence's values on one word, by name."""

    def _repr_html_(self) -> str:
        from rasp.pictures.notebook import trace_html

        return trace_html(self)


class Program:
    """Made by `load` or `parse`. A word is a string or a list of tokens; `output` names a sequence."""

    def __init__(self, built: Built) -> None:
        self._built = built

    def __reduce__(self) -> tuple[Any, ...]:
        return Program, (self._built,)

    def __repr__(self) -> str:
        built = self._built
        return f"<Program {built.source.name} output={built.output and built.output.name}>"

    def _repr_html_(self) -> str:
        from rasp.pictures.notebook import program_html

        return program_html(self)

    @cached_property
    def _interpreter(self) -> Interpreter:
        return Interpreter(self._built)

    @cached_property
    def info(self) -> Info:
        """The output's `dialect`, `options`, `depth`, and whether it is `causal`."""
        from rasp.checker import check

        return check(self._built)

    @property
    def source(self) -> str:
        """The text that the program was read from."""
        return self._built.source.text

    @property
    def alphabet(self) -> tuple[Atom, ...] | None:
        return self._built.alphabet

    def run(self, word: Word, output: str | None = None) -> NDArray[Any]:
        """One value per position. It never generates."""
        ((values, _),) = self._interpreter.run(self._select(output), self._read([word]))
        return values

    def run_batch(self, words: Iterable[Word], output: str | None = None) -> list[NDArray[Any]]:
        results: list[NDArray[Any]] = []
        for values, ends in self._interpreter.run(self._select(output), self._read(words)):
            cuts = ends.tolist()
            results += [values[start:end] for start, end in zip([0, *cuts], cuts)]
        return results

    def accepts(self, word: Word, steps: Steps = 1000, *, output: str | None = None) -> bool:
        """The output at the last position. A decoder generates first."""
        return bool(self.accepts_batch([word], steps, output=output)[0])

    def accepts_batch(
        self, words: Iterable[Word], steps: Steps = 1000, *, output: str | None = None
    ) -> NDArray[np.bool_]:
        binding = self._select(output)
        certain = self._is_boolean(binding)
        if not certain and Kind.BOOL not in binding.node.kind:
            raise _not_boolean(binding)
        read = self._read(words)
        decodes = self._built.next is not None
        if decodes:
            read = self._read(self._completed(read, steps))
        verdicts = [np.zeros(0, bool)]
        for values, ends in self._interpreter.run(binding, read, only_last=decodes):
            # `aggregate` passes a lone Boolean on, and which rows have just one shows only now.
            if not certain and (values.dtype.kind not in "bif" or not np.isin(values, (0, 1)).all()):
                raise _not_boolean(binding)
            verdicts.append(values[ends - 1] != 0)
        return np.concatenate(verdicts)

    def trace(self, word: Word) -> Trace:
        """`tokens`, then each sequence in the order of definition. None marks a fault that the output never meets."""
        built, read = self._built, self._read([word])
        nodes = {"tokens": built.graph.apply(Op.STR, built.graph.token)}
        nodes |= {name: binding.node for name, binding in built.sequences.items()}
        if built.output is not None:
            nodes.setdefault(built.output.name, built.output.node)
        return Trace(zip(nodes, self._interpreter.arrays(list(nodes.values()), read)))

    def generate(self, word: Word, steps: Steps = 1000) -> list[Atom]:
        """The new tokens, up to and including a halt token."""
        return list(self.stream(word, steps))

    def stream(self, word: Word, steps: Steps = 1000) -> Iterator[Atom]:
        """The tokens of `generate`, each as soon as it is known."""
        if self._built.next is None:
            raise RaspError("the program is not a decoder", hint="name the sequence of next tokens with `@next`")
        prompt = self._read([word])
        tokens = self._interpreter.continuation(prompt)
        return until_halt(tokens, len(prompt.codes), steps, self._built.halt, self._built.max_len, declared=True)

    def compile(
        self,
        attention: str = "hard",
        max_len: int | None = None,
        dtype: Any = "float64",
        alphabet: str | Sequence[Atom] | None = None,
        output: str | None = None,
    ) -> Model:
        """Transformer weights that equal the program on every word up to their `max_len`."""
        from rasp.compiler import compile_program
        from rasp.model import Model

        return Model(
            compile_program(
                self._built, attention=attention, max_len=max_len, dtype=dtype, alphabet=alphabet, output=output
            )
        )

    def to_dfa(
        self, *, output: str | None = None, alphabet: str | Sequence[Atom] | None = None, max_states: int | None = None
    ) -> Dfa:
        """The minimal automaton of a `brasp` recogniser."""
        from rasp.automata import MAX_STATES
        from rasp.proofs import to_dfa

        budget = MAX_STATES if max_states is None else max_states
        return to_dfa(self._built, output=output, alphabet=alphabet, max_states=budget)

    def to_circuit(
        self, length: int, *, output: str | None = None, alphabet: str | Sequence[Atom] | None = None
    ) -> Circuit:
        """For words of that length: an AC⁰ circuit of a `brasp` program, or a TC⁰ circuit of a `crasp` one."""
        from rasp.circuits import to_circuit

        return to_circuit(self._built, length, output=output, alphabet=alphabet)

    def _read(self, words: Iterable[Word]) -> Words:
        return read_words(words, self._built.alphabet)

    def _select(self, output: str | None) -> Binding:
        if not isinstance(output, str | None):
            raise RaspError(f"`output` is the name of a sequence, not {type(output).__name__}")
        return self._built.select(output)

    @cached_property
    def _values(self) -> Values:
        return Values(self._built.alphabet)

    def _is_boolean(self, binding: Binding) -> bool:
        return binding.node.kind is Kind.BOOL or self._values[binding.node].is_boolean

    def _completed(self, prompts: Words, steps: Steps) -> Iterator[list[Atom]]:
        tokens, ends = prompts.tokens(), prompts.lengths.cumsum().tolist()
        for index, (start, end) in enumerate(zip([0, *ends], ends)):
            try:
                yield tokens[start:end] + self.generate(tokens[start:end], steps)
            except OutOfSteps as error:
                raise OutOfSteps(blame(error, index, len(ends)).message, error.tokens, error.hint) from None
            except RaspError as error:
                raise blame(error, index, len(ends)) from None


def _not_boolean(binding: Binding) -> RaspError:
    return RaspError(
        f"`{binding.name}` is not Boolean, so it gives no verdict",
        binding.origin,
        hint="`run` gives its values; for a verdict, compare it with something",
    )
