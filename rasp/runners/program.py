"""Runs a built program in the interpreter."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rasp.errors import RaspError
from rasp.generation import Steps, until_halt
from rasp.graph.built import Binding, Built
from rasp.graph.nodes import Kind, Op
from rasp.graph.values import Values
from rasp.interpreter import Interpreter
from rasp.runners.protocol import Runner, split
from rasp.words import Atom, Word, Words


class ProgramRunner(Runner):
    kind = "program"

    def __init__(self, built: Built) -> None:
        self.built = built
        self.alphabet = built.alphabet
        self.halt = built.halt if built.next else None
        self.max_len = built.max_len

    @cached_property
    def _interpreter(self) -> Interpreter:
        return Interpreter(self.built)

    @cached_property
    def _values(self) -> Values:
        return Values(self.alphabet)

    @property
    def output(self) -> Binding:
        return self.built.select(None)

    @property
    def name(self) -> str:
        return self.output.name

    @property
    def gives_verdict(self) -> bool:
        node = self.output.node
        return node.kind is Kind.BOOL or self._values[node].is_boolean

    def read(self, words: Iterable[Word]) -> Words:
        return self.built.read(words)

    def with_output(self, name: str | None) -> Self:
        if not isinstance(name, str | None):
            raise RaspError(f"`output` is the name of a sequence, not {type(name).__name__}")
        return self if name is None else self._running(self.built.select(name))

    def next_step(self) -> Self:
        assert self.built.next is not None
        return self._running(self.built.next)

    def _running(self, output: Binding) -> Self:
        other = type(self)(replace(self.built, output=output))
        other._interpreter, other._values = self._interpreter, self._values  # they keep what they have worked out
        return other

    def run(self, words: Iterable[Word]) -> list[NDArray[Any]]:
        groups = self._interpreter.run(self.output, self.read(words))
        return [row for values, ends in groups for row in split(values, ends)]

    def run_past_faults(self, words: Words) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        values, faults = zip(*self._interpreter.run_past_faults(self.output.node, words))
        alike = len({group.dtype.kind for group in values}) == 1
        return np.concatenate(values, dtype=None if alike else object), np.concatenate(faults)

    def accepts(self, words: Iterable[Word], steps: Steps) -> NDArray[np.bool_]:
        output, certain = self.output, self.gives_verdict
        if not certain and Kind.BOOL not in output.node.kind:
            raise _not_boolean(output)
        decodes = self.halt is not None
        read = self._completed(self.read(words), steps) if decodes else self.read(words)
        verdicts = [np.zeros(0, bool)]
        for values, ends in self._interpreter.run(output, read, only_last=decodes):
            # `aggregate` gives a Boolean where it selects one position, and a mean where it selects several.
            if not certain and (values.dtype.kind not in "bif" or not np.isin(values, (0, 1)).all()):
                raise _not_boolean(output)
            verdicts.append(values[ends - 1] != 0)
        return np.concatenate(verdicts)

    def final_verdict(self, word: Word) -> bool | None:
        if Kind.BOOL not in self.output.node.kind and not self.gives_verdict:
            return None
        ((values, _),) = self._interpreter.run(self.output, self.read([word]), only_last=True)
        return self.verdict(values[-1:].tolist())

    def sequences(self, word: Word) -> dict[str, NDArray[Any]]:
        """`tokens`, then each sequence in the order of definition. None marks a fault that the output never meets."""
        built, read = self.built, self.read([word])
        nodes = {"tokens": built.graph.apply(Op.STR, built.graph.token)}
        nodes |= {name: binding.node for name, binding in built.sequences.items()}
        if built.output is not None:
            nodes.setdefault(built.output.name, built.output.node)
        return dict(zip(nodes, self._interpreter.arrays(list(nodes.values()), read, built.output)))

    def trace(self, word: Word) -> dict[str, list[Any]]:
        return {name: values.tolist() for name, values in self.sequences(word).items()}

    def stream(self, word: Word, steps: Steps) -> Iterator[Atom]:
        if self.halt is None:
            raise RaspError("the program is not a decoder", hint="name the sequence of next tokens with `@next`")
        prompt = self.read([word])
        tokens = self._interpreter.continuation(prompt)
        return until_halt(tokens, len(prompt.codes), steps, self.halt, self.max_len, declared=True)


def _not_boolean(binding: Binding) -> RaspError:
    return RaspError(
        f"`{binding.name}` is not Boolean, so it gives no verdict",
        binding.origin,
        hint="`run` gives its values; for a verdict, compare it with something",
    )
