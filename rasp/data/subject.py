"""The program, model, pattern or automaton whose words are drawn: its tokens, and its verdict on any word."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from enum import IntEnum
from functools import cache, partial
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rasp.alphabets import Alphabet, choose_alphabet
from rasp.automata import Dfa, Regex, find_alphabet
from rasp.automata.tables import require_whole
from rasp.errors import OutOfSteps, RaspError
from rasp.generation import Steps, budget
from rasp.proofs.common_alphabet import common_alphabet, prompt_alphabet
from rasp.proofs.comparands import RunnerComparand, comparand_of
from rasp.runners import Runnable, Runner, runner_of
from rasp.runners.protocol import split
from rasp.words import Atom, Words

MAX_LENGTH = 1_000_000
MAX_DRAWN_LENGTH = 100_000  # counting takes a round of numpy calls for each token, however small the machine

_BATCH_TOKENS = 1 << 20
_STEP_COST = 150  # a token takes this many times longer when it is generated than in a batch
_CHAIN_TOKENS_KEPT = 1 << 22


class Verdict(IntEnum):
    REJECT = 0
    ACCEPT = 1
    NONE = 2  # the program has a fault on the word, the decoder runs out of steps, or it is not among the inputs

    @property
    def opposite(self) -> Verdict:
        return Verdict(1 - self)

    @property
    def adjective(self) -> str:
        return "accepted" if self else "rejected"


def spelled(letters: NDArray[Any]) -> str:
    return letters.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")


def letters_of(word: str) -> NDArray[np.uint32]:
    return np.frombuffer(word.encode("utf-32-le", "surrogatepass"), "<u4")


def spelled_rows(rows: NDArray[Any]) -> list[str]:
    text, width = spelled(rows), rows.shape[1]
    return [text[start : start + width] for start in range(0, len(text), width)]


class Subject:
    """One that is no recogniser counts as accepting every word on which it gives an answer."""

    def __init__(
        self, language: Any, alphabet: Alphabet | None = None, output: str | None = None, steps: Steps | None = None
    ) -> None:
        if not isinstance(language, Regex | Dfa | Runnable):
            raise RaspError(
                f"a language is a program, a model, a pattern or an automaton, not {type(language).__name__}",
                hint="use rasp.load, rasp.parse, rasp.load_model, rasp.regex or rasp.load_automaton",
            )
        self.side = side = comparand_of(language, None, output)
        self.runner: Runner | None = side.runner if isinstance(side, RunnerComparand) else None
        if output is not None and side.kind != "program":
            own = runner_of(language) if isinstance(language, Runnable) else None
            if own is None or output != own.name:
                raise RaspError(f"`output` picks a program's sequence, and this is a {side.kind}")
        self.decodes = side.halt is not None and output is None
        # A decoder that never halts is stopped by its steps, and what it then holds is no verdict.
        self.recognises = side.gives_verdict and not (self.decodes and not side.halt)
        if self.runner and side.alphabet is None:
            self.tokens = choose_alphabet(None, alphabet, "the program")
        elif isinstance(language, Regex) and alphabet is None:
            self.tokens = choose_alphabet(side.alphabet or find_alphabet([language]) or None, None, "the pattern")
        else:
            self.tokens = (prompt_alphabet if self.decodes else common_alphabet)([side, side], [language], alphabet)
        if isinstance(language, Regex):
            language.check(language.alphabet or self.tokens)
        self.inputs: Subject | None = None  # a language over the same tokens, outside which no word has a verdict
        self.max_len = side.max_len
        self.cost = side.cost * (_STEP_COST if self.decodes else 1)  # about nanoseconds for each token
        self.ran_out_of_steps = False
        self._steps = cache(partial(budget, (lambda length: 1000 + length**2) if steps is None else steps))
        self._steps(1)  # which refuses a `steps` of the wrong type
        self._symbols = np.array(self.tokens, object)
        self._chains: dict[str, list[Atom]] = {}
        self._chain_tokens = 0

    def require_recogniser(self, hint: str = "`rasp sample` writes its inputs with their outputs") -> None:
        if not self.recognises:
            assert self.runner
            why = "it never halts" if self.side.gives_verdict else f"`{self.runner.name}` is not Boolean"
            raise RaspError(f"the {self.runner.kind} recognises no language, since {why}", hint=hint)

    def require_length(self, length: int, most: int = MAX_DRAWN_LENGTH) -> None:
        require_whole(length, "a length")
        if self.max_len is not None and length > self.max_len:
            limit = "the program's @max_len" if self.side.kind == "program" else "the model's max_len"
            raise RaspError(f"a length of {length:,} is more than {limit} of {self.max_len:,}")
        if length > most:
            raise RaspError(f"a length of {length:,} is more than the limit of {most:,}")

    def token_lists(self, words: Sequence[str]) -> list[list[Atom]]:
        return [self._symbols.take(letters_of(word)).tolist() for word in words]

    def verdicts(self, words: Sequence[str]) -> list[int]:
        """By running each word, so a model's verdicts come from its weights."""
        if self.inputs is None:
            return self._run(words)
        inside = [verdict == Verdict.ACCEPT for verdict in self.inputs.verdicts(words)]
        found = iter(self._run(list(compress(words, inside))))
        return [next(found) if is_inside else Verdict.NONE for is_inside in inside]

    def _run(self, words: Sequence[str]) -> list[int]:
        if self.decodes:
            return list(map(self._after_generation, words))
        found: list[int] = []
        size = max(1, _BATCH_TOKENS // max(map(len, words), default=1))
        for first in range(0, len(words), size):
            batch = self._joined(words[first : first + size])
            values, faults = self.side.run("output", batch)
            ends = batch.lengths.cumsum()
            accepted = values[ends - 1] == 1 if self.recognises else Verdict.ACCEPT
            found += np.where(np.logical_or.reduceat(faults, ends - batch.lengths), Verdict.NONE, accepted).tolist()
        return found

    def outputs(self, words: Sequence[str]) -> list[list[Atom]]:
        """Of words that have no fault."""
        batch = self._joined(words)
        return split(self.side.run("output", batch)[0].tolist(), batch.lengths.cumsum())

    def chain(self, word: str) -> list[Atom]:
        """What the decoder generates. It is kept for a while, since a word that was judged is soon written."""
        assert self.runner
        if word not in self._chains:
            if self._chain_tokens > _CHAIN_TOKENS_KEPT:
                self._chains, self._chain_tokens = {}, 0
            self._chains[word] = list(self.runner.stream(self.token_lists([word])[0], self._steps(len(word))))
            self._chain_tokens += len(word) + len(self._chains[word]) + 20
        return self._chains[word]

    def _after_generation(self, word: str) -> int:
        assert self.runner
        self._steps(len(word))  # a bad `steps` must not pass for a fault of the decoder's
        try:
            whole = [*self.token_lists([word])[0], *self.chain(word)]
            return Verdict(bool(self.runner.final_verdict(whole))) if self.recognises else Verdict.ACCEPT
        except OutOfSteps:
            if not self.ran_out_of_steps:
                warnings.warn("words on which the decoder runs out of steps are left out", stacklevel=2)
            self.ran_out_of_steps = True
        except RaspError:
            pass
        return Verdict.NONE

    def _joined(self, words: Sequence[str]) -> Words:
        return Words(self.tokens, letters_of("".join(words)), np.fromiter(map(len, words), np.int64, len(words)))
