"""What a program and a model both do: turn words into the values of one output, and generate if they are decoders."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, Protocol, Self, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from rasp.errors import OutOfSteps, RaspError
from rasp.generation import Steps
from rasp.words import Atom, Word, Words, blame, read_words


class Runner(ABC):
    """It runs one output. `with_output` gives the runner of another."""

    kind: ClassVar[str]  # "program" or "model"
    alphabet: tuple[Atom, ...] | None
    halt: tuple[Atom, ...] | None  # None unless it is a decoder
    max_len: int | None = None

    @property
    @abstractmethod
    def name(self) -> str:
        """The name of the output."""

    @property
    @abstractmethod
    def gives_verdict(self) -> bool:
        """The output is Boolean, or else always 0 or 1."""

    @abstractmethod
    def with_output(self, name: str | None) -> Self:
        """None keeps the output as it is."""

    @abstractmethod
    def next_step(self) -> Self:
        """A decoder, with its next tokens as the output."""

    @abstractmethod
    def run(self, words: Iterable[Word]) -> list[NDArray[Any]]:
        """For each word, a value per position. It never generates."""

    @abstractmethod
    def run_past_faults(self, words: Words) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """The values of the words end to end, and where there is a fault in their place."""

    @abstractmethod
    def accepts(self, words: Iterable[Word], steps: Steps) -> NDArray[np.bool_]:
        """The output at the last position of each word. A decoder generates first."""

    @abstractmethod
    def final_verdict(self, word: Word) -> bool | None:
        """A decoder's verdict on its prompt and what it generated, or None if its output is not Boolean."""

    @abstractmethod
    def trace(self, word: Word) -> dict[str, list[Any]]:
        """Named rows with a value per position, the tokens first."""

    @abstractmethod
    def stream(self, word: Word, steps: Steps) -> Iterator[Atom]:
        """A decoder's new tokens, up to and including a halt token."""

    def generate(self, words: Iterable[Word], steps: Steps) -> list[list[Atom]]:
        """The tokens of `stream` for each word."""
        if self.halt is None:
            raise RaspError(f"the {self.kind} is not a decoder", hint="a decoder names its next tokens with `@next`")
        return self._generated(self.read(words), steps)

    def verdict(self, values: Sequence[Any]) -> bool | None:
        """The verdict that these outputs on a word give, or None if they are not Boolean."""
        # `aggregate` passes a lone Boolean on, so some outputs turn out to be Boolean only when they are run.
        return bool(values[-1]) if self.gives_verdict or set(map(type, values)) == {bool} else None

    def read(self, words: Iterable[Word]) -> Words:
        return read_words(words, self.alphabet)

    def tokens(self, words: Sequence[Word]) -> list[list[Atom]]:
        """Each word as the list of tokens that is run."""
        read = self.read(words)
        return split(read.tokens(), read.lengths.cumsum())

    def caveats(self) -> list[str]:
        """Sentences on why the answers are outside the guarantee, to show beside them."""
        return []

    def caveat_fields(self) -> dict[str, Any]:
        """The same, as the fields that a JSON record of an answer gains."""
        return {}

    def _generated(self, prompts: Words, steps: Steps) -> list[list[Atom]]:
        """The first prompt that fails is named in the error."""
        generated, count = [], len(prompts.lengths)
        streams = self._streams(prompts, steps)
        for index in range(count):
            try:
                generated.append(list(next(streams)))
            except OutOfSteps as error:
                raise OutOfSteps(blame(error, index, count).message, error.tokens, error.hint) from None
            except RaspError as error:
                raise blame(error, index, count) from None
        return generated

    def _streams(self, prompts: Words, steps: Steps) -> Iterator[Iterator[Atom]]:
        """The `stream` of each prompt. A runner that can share work among prompts overrides this."""
        return (self.stream(prompt, steps) for prompt in split(prompts.tokens(), prompts.lengths.cumsum()))

    def _completed(self, prompts: Words, steps: Steps) -> Words:
        """Each prompt followed by what the decoder generates from it."""
        starts = split(prompts.tokens(), prompts.lengths.cumsum())
        return self.read([start + rest for start, rest in zip(starts, self._generated(prompts, steps))])


_Row = TypeVar("_Row", list[Atom], NDArray[Any])
_R = TypeVar("_R", bound=Runner, covariant=True)


def split(joined: _Row, ends: NDArray[Any]) -> list[_Row]:
    """Cuts what lies end to end into a piece for each word."""
    cuts: list[int] = ends.tolist()
    return [joined[start:end] for start, end in zip([0, *cuts], cuts)]


@runtime_checkable
class Runnable(Protocol[_R]):
    """A `Program` or a `Model`."""

    @property
    def _runner(self) -> _R: ...


def runner_of(thing: Runnable[_R]) -> _R:
    return thing._runner
