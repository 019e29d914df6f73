"""What `verify` needs of each thing that it compares: its values on words, and its bimachine if it has one.

A comparand has the output "output". A decoder also has "next", whose values are given as the text of the tokens.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from rasp.alphabets import choose_alphabet
from rasp.automata.dfa import Dfa, verdict_machine
from rasp.automata.patterns import Regex
from rasp.automata.tables import Codes, Undecided
from rasp.checker import describe
from rasp.decompiler import read_program
from rasp.errors import RaspError
from rasp.graph.built import Built
from rasp.graph.nodes import Kind, Op, walk
from rasp.graph.values import Values
from rasp.proofs.counters.encoding import Encoded, Encoder
from rasp.proofs.counters.program_terms import program_terms
from rasp.proofs.finite_state.piecewise import Piecewise
from rasp.proofs.finite_state.program_machine import program_machine
from rasp.proofs.finite_state.weights_machine import weights_machine
from rasp.proofs.last_position import causal_verdict
from rasp.proofs.work_budget import WorkBudget
from rasp.runners import Runnable, Runner, runner_of
from rasp.runners.model import ModelRunner
from rasp.runners.program import ProgramRunner
from rasp.transformer.dense import UNIQUE
from rasp.transformer.floats import format_of
from rasp.words import Atom, TokenSet, Words, token_text

Tokens = tuple[Atom, ...]
# The values of words end to end, and where there is a fault in their place.
Outputs = tuple[NDArray[Any], NDArray[np.bool_]]
_R = TypeVar("_R", bound=Runner)


class Comparand(ABC):
    kind: str
    alphabet: Tokens | None
    cost: int  # roughly, in nanoseconds per token
    counts = False  # it may need unbounded memory
    compared_to: int | None = None  # the length past which no word is compared
    known_to_a_length = False  # what the provers were given of it holds only up to `compared_to`
    boolean = True
    gives_verdict = True  # it is Boolean, or else always 0 or 1
    halt: frozenset[str] | None = None  # of a decoder
    max_len: int | None = None
    tolerance = 0.0  # how far rounding may move its output, relative to the output's size

    def name(self, output: str) -> str | None:
        """What to pass to `run` as the output."""
        return None

    @abstractmethod
    def machine(self, output: str, tokens: Tokens, budget: WorkBudget) -> Piecewise:
        """Raises `Undecided` where there is none."""

    def terms(self, output: str, tokens: Tokens, encoder: Encoder, verdict: bool = False) -> Encoded | None:
        """The output over counters, if the side is or spells a program. Raises `Undecided` if that has none.

        With `verdict`, they need give only the value at the last position.
        """
        return None

    @property
    def written(self) -> frozenset[str]:
        """The tokens that a decoder may generate, as far as that is known."""
        return self.halt or frozenset()

    @abstractmethod
    def run(self, output: str, words: Words) -> Outputs: ...

    def _own(self, tokens: Tokens) -> Tokens:
        return choose_alphabet(self.alphabet, tokens, f"the {self.kind}")

    def _letters(self, tokens: Tokens) -> Codes:
        """The place of each token in the side's own alphabet."""
        return np.array(list(map(TokenSet(self.alphabet or tokens).code, tokens)))


class RunnerComparand(Comparand, Generic[_R]):
    """A program or a model, with a runner for each of its outputs."""

    def __init__(self, runner: _R) -> None:
        self.kind, self.alphabet, self.max_len = runner.kind, runner.alphabet, runner.max_len
        self.gives_verdict = runner.gives_verdict
        self.runner = runner
        self._runners = {"output": runner}
        if runner.halt is not None:
            self.halt = frozenset(map(token_text, runner.halt))
            self._runners["next"] = runner.next_step()

    def run(self, output: str, words: Words) -> Outputs:
        own = Words(self.alphabet or words.symbols, self._letters(words.symbols)[words.codes], words.lengths)
        values, faults = self._runners[output].run_past_faults(own)
        return np.array(list(map(token_text, values.tolist())), object) if output == "next" else values, faults


class ProgramComparand(RunnerComparand[ProgramRunner]):
    def __init__(self, built: Built) -> None:
        built = replace(built, graph=built.graph.copy())
        super().__init__(ProgramRunner(built))
        if built.next:
            # Next tokens become text in the graph, since an array would turn a 1 among floats into 1.0.
            as_text = replace(built.next, node=built.graph.apply(Op.STR, built.next.node))
            self._runners["next"] = ProgramRunner(replace(built, output=as_text))
        self.boolean = built.select(None).node.kind is Kind.BOOL
        roots = [runner.output.node for runner in self._runners.values()]
        self.cost = 20 * sum(1 for _ in walk(roots))
        self.counts = describe(built, *roots).dialect != "brasp"

    def name(self, output: str) -> str:
        return self._runners[output].name

    def machine(self, output: str, tokens: Tokens, budget: WorkBudget) -> Piecewise:
        runner = self._runners[output]
        return program_machine(runner.built, runner.output, self._own(tokens), budget)

    def terms(self, output: str, tokens: Tokens, encoder: Encoder, verdict: bool = False) -> Encoded:
        runner = self._runners[output]
        built, binding = causal_verdict(runner.built, runner.output) if verdict else (runner.built, runner.output)
        return program_terms(built, binding, self._own(tokens), encoder)

    @property
    def written(self) -> frozenset[str]:
        return frozenset(map(token_text, Values(self.alphabet)[self._runners["next"].output.node].values or ()))


class ModelComparand(RunnerComparand[ModelRunner]):
    def __init__(self, runner: ModelRunner) -> None:
        super().__init__(runner)
        weights = runner.weights
        self.boolean = runner.gives_verdict
        self.tolerance = format_of(weights.dtype).tolerance if runner.readout.kind == "real" else 0.0
        self.cost = 500 * sum(len(layer.heads) + 1 for layer in weights.layers) + weights.parameter_count // 8
        averages = any(head.weighting not in UNIQUE for layer in weights.layers for head in layer.heads)
        self.counts = averages or any(feature.get("power") for feature in weights.header["positions"])

    def name(self, output: str) -> str:
        return output

    def machine(self, output: str, tokens: Tokens, budget: WorkBudget) -> Piecewise:
        runner = self._runners[output]
        try:
            machine = weights_machine(runner.weights, runner.readout, self._letters(tokens).tolist(), budget)
        except Undecided:
            if not self.counts:
                raise
            return self._as_program().machine(output, tokens, budget)
        return machine.map(token_text) if output == "next" else machine

    def terms(self, output: str, tokens: Tokens, encoder: Encoder, verdict: bool = False) -> Encoded | None:
        return self._as_program().terms(output, tokens, encoder, verdict) if self.counts else None

    def _as_program(self) -> ProgramComparand:
        """A model that counts is proved through the program that its tensors spell. Words still run on the weights."""
        if isinstance(self._reading, Undecided):
            raise self._reading
        self.known_to_a_length = True
        return self._reading

    @cached_property
    def _reading(self) -> ProgramComparand | Undecided:
        try:
            return ProgramComparand(read_program(self.runner.weights, self.compared_to))
        except Undecided as error:
            return error

    @property
    def written(self) -> frozenset[str]:
        return frozenset(map(token_text, self._runners["next"].readout.labels))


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
            nfa = pattern.matcher
            self._start = nfa.start
            self._step, self._accepts = lru_cache(1 << 14)(nfa.after), lru_cache(1 << 14)(nfa.accepting)

    def machine(self, output: str, tokens: Tokens, budget: WorkBudget) -> Piecewise:
        whole = self._pattern
        dfa = whole if isinstance(whole, Dfa) else whole.to_dfa(self.alphabet or tokens, budget.sizes.states)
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
    runner, other_runner = (runner_of(side) if isinstance(side, Runnable) else None for side in (thing, other))
    if isinstance(runner, ModelRunner):
        return ModelComparand(runner)
    if not isinstance(runner, ProgramRunner):
        hint = "use rasp.load, rasp.parse, rasp.load_model or rasp.regex"
        if hasattr(thing, "state_dict"):
            hint = "take the module's present weights with model.with_tensors(module.state_dict()), and verify that"
        raise RaspError(
            f"verify compares programs, models, patterns and automata, not {type(thing).__name__}", hint=hint
        )
    if output is None and isinstance(other_runner, ModelRunner):
        built, weights = runner.built, other_runner.weights
        # A model of this very program says which sequence it was compiled from. That only picks what to compare.
        compiled = weights.header.get("output")
        if not isinstance(compiled, str | None):
            raise RaspError(f"the model's `output` must be the name of a sequence, not {type(compiled).__name__}")
        if weights.header.get("source") == built.source.text and compiled in built.sequences:
            output = None if built.output and built.output.name == compiled else compiled
    return ProgramComparand(runner.with_output(output).built)
