"""What `verify` needs of each thing that it compares: its values on words, and its bimachine if it has one.

A comparand has the output "output". A decoder also has "next", whose values are given as the text of the tokens.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rasp.alphabets import choose_alphabet
from rasp.automata.dfa import Dfa, verdict_machine
from rasp.automata.patterns import Nfa, Regex
from rasp.automata.tables import Budget, Codes, Undecided
from rasp.checker import describe, gives_verdict
from rasp.errors import RaspError
from rasp.graph.built import Built
from rasp.graph.nodes import Kind, Op, walk
from rasp.interpreter import Interpreter
from rasp.proofs.finite_state.piecewise import Piecewise
from rasp.proofs.finite_state.program_machine import program_machine
from rasp.proofs.finite_state.weights_machine import weights_machine
from rasp.transformer import forward
from rasp.transformer.floats import format_of
from rasp.transformer.weights import Weights
from rasp.words import Atom, TokenSet, Words, token_text

Tokens = tuple[Atom, ...]
# The values of words end to end, and where there is a fault in their place.
Outputs = tuple[NDArray[Any], NDArray[np.bool_]]


class Comparand(ABC):
    kind: str
    alphabet: Tokens | None
    cost: int  # roughly, in nanoseconds per token
    boolean = True
    gives_verdict = True  # it is Boolean, or else always 0 or 1
    halt: frozenset[str] | None = None  # of a decoder
    max_len: int | None = None
    tolerance = 0.0  # how far rounding may move its output, relative to the output's size

    def name(self, output: str) -> str | None:
        """What to pass to `run` as the output."""
        return None

    @abstractmethod
    def machine(self, output: str, tokens: Tokens, budget: Budget) -> Piecewise:
        """Raises `Undecided` where there is none."""

    @abstractmethod
    def run(self, output: str, words: Words) -> Outputs: ...

    def _own(self, tokens: Tokens) -> Tokens:
        return choose_alphabet(self.alphabet, tokens, f"the {self.kind}")

    def _letters(self, tokens: Tokens) -> Codes:
        """The place of each token in the side's own alphabet."""
        return np.array(list(map(TokenSet(self.alphabet or tokens).code, tokens)))


class ProgramComparand(Comparand):
    kind = "program"

    def __init__(self, built: Built, output: str | None) -> None:
        self._built = built = replace(built, graph=built.graph.copy())
        self._interpreter = Interpreter(built)
        self._bindings = {"output": built.select(output)}
        if built.next:
            self._bindings["next"] = replace(built.next, node=built.graph.apply(Op.STR, built.next.node))
        self.alphabet = built.alphabet
        self.max_len = built.max_len
        self.boolean = self._bindings["output"].node.kind is Kind.BOOL
        self.gives_verdict = gives_verdict(built, self._bindings["output"].node)
        self.halt = frozenset(map(token_text, built.halt)) if built.next else None
        self.cost = 20 * sum(1 for _ in walk(binding.node for binding in self._bindings.values()))

    def name(self, output: str) -> str:
        return self._bindings[output].name

    def machine(self, output: str, tokens: Tokens, budget: Budget) -> Piecewise:
        node = self._bindings[output].node
        if (dialect := describe(self._built, node).dialect) != "brasp":
            raise Undecided(f"`{self.name(output)}` is in {dialect}, not brasp")
        return program_machine(self._built.graph, node, self._own(tokens), budget)

    def run(self, output: str, words: Words) -> Outputs:
        own = Words(self.alphabet or words.symbols, self._letters(words.symbols)[words.codes], words.lengths)
        values, faults = zip(*self._interpreter.run_past_faults(self._bindings[output].node, own))
        alike = len({group.dtype.kind for group in values}) == 1
        return np.concatenate(values, dtype=None if alike else object), np.concatenate(faults)


class ModelComparand(Comparand):
    kind = "model"

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self.alphabet = weights.alphabet
        self.boolean = self.gives_verdict = weights.readouts["output"].kind == "boolean"
        self.halt = frozenset(map(token_text, weights.halt)) if "next" in weights.readouts else None
        self.max_len = weights.max_len
        self.tolerance = format_of(weights.dtype).tolerance if weights.readouts["output"].kind == "real" else 0.0
        self.cost = 500 * sum(len(layer.heads) + 1 for layer in weights.layers) + weights.parameter_count // 8

    def name(self, output: str) -> str:
        return output

    def machine(self, output: str, tokens: Tokens, budget: Budget) -> Piecewise:
        machine = weights_machine(self._weights, self._weights.readouts[output], self._letters(tokens).tolist(), budget)
        return machine.map(token_text) if output == "next" else machine

    def run(self, output: str, words: Words) -> Outputs:
        codes = self._letters(words.symbols)[words.codes]
        values = forward.run(self._weights, codes, words.lengths, self._weights.readouts[output], None)
        if output == "next":
            values = np.array(list(map(token_text, values.tolist())), object)
        return values, np.zeros(len(codes), bool)


class PatternComparand(Comparand):
    """Its value at a position is its verdict on the word so far."""

    kind = "pattern"
    cost = 300

    def __init__(self, pattern: Regex | Dfa) -> None:
        self._pattern = pattern
        self.alphabet = pattern.alphabet
        self._start: Any = 0
        self._step: Callable[[Any, str], Any]
        self._accepts: Callable[[Any], bool]
        if isinstance(pattern, Dfa):
            columns = {str(token): letter for letter, token in enumerate(pattern.alphabet)}
            self._step = lambda state, token: pattern.transitions[state][columns[token]]
            self._accepts = pattern.accepting.__contains__
        else:
            nfa = Nfa(pattern.pattern)
            self._start = nfa.start
            self._step, self._accepts = lru_cache(1 << 14)(nfa.after), lru_cache(1 << 14)(nfa.accepting)

    def machine(self, output: str, tokens: Tokens, budget: Budget) -> Piecewise:
        whole = self._pattern
        dfa = whole if isinstance(whole, Dfa) else whole.to_dfa(self.alphabet or tokens, budget.states)
        machine = verdict_machine(np.array(dfa.transitions), [state in dfa.accepting for state in dfa.states])
        return Piecewise([machine.restricted(self._letters(tokens))])

    def run(self, output: str, words: Words) -> Outputs:
        tokens = iter(np.array(list(map(str, words.symbols)), object)[words.codes].tolist())
        verdicts = []
        for length in words.lengths.tolist():
            state = self._start
            for _, token in zip(range(length), tokens):
                state = self._step(state, token)
                verdicts.append(self._accepts(state))
        return np.array(verdicts), np.zeros(len(verdicts), bool)


def comparand_of(thing: Any, other: Any, output: str | None) -> Comparand:
    if isinstance(thing, Regex | Dfa):
        return PatternComparand(thing)
    if isinstance(weights := getattr(thing, "_weights", None), Weights) and not hasattr(thing, "state_dict"):
        return ModelComparand(weights)
    if not isinstance(built := getattr(thing, "_built", None), Built):
        hint = "use rasp.load, rasp.parse, rasp.load_model or rasp.regex"
        if hasattr(thing, "state_dict"):
            hint = "take the module's present weights with model.with_tensors(module.state_dict()), and verify that"
        raise RaspError(
            f"verify compares programs, models, patterns and automata, not {type(thing).__name__}", hint=hint
        )
    if output is None and isinstance(weights := getattr(other, "_weights", None), Weights):
        # A model of this very program says which sequence it was compiled from. That only picks what to compare.
        compiled = weights.header.get("output")
        if not isinstance(compiled, str | None):
            raise RaspError(f"the model's `output` must be the name of a sequence, not {type(compiled).__name__}")
        if weights.header.get("source") == built.source.text and compiled in built.sequences:
            output = None if built.output and built.output.name == compiled else compiled
    return ProgramComparand(built, output)
