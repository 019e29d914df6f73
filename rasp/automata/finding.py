"""The one rule for which alphabet a question about languages is asked over."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Protocol

from rasp.alphabets import Alphabet, read_alphabet
from rasp.automata.patterns import Regex
from rasp.automata.readers.first_order import first_order_tokens
from rasp.automata.readers.parsing import warn
from rasp.automata.readers.temporal import temporal_tokens
from rasp.errors import RaspError
from rasp.words import Atom, show_some


class Language(Protocol):
    @property
    def alphabet(self) -> Iterable[Atom] | None: ...


@dataclass(frozen=True)
class Formula:
    """Stands for a formula that is waiting for its alphabet."""

    text: str
    notation: Literal["ltl", "logic"]
    alphabet: None = None

    def named_tokens(self) -> list[str]:
        return temporal_tokens(self.text) if self.notation == "ltl" else first_order_tokens(self.text)


def find_alphabet(languages: Iterable[Language], given: Alphabet | None = None) -> tuple[Atom, ...] | None:
    """The given tokens, or else the first alphabet that a language has, or else the tokens that all of them name.

    A program names none, and nor does a pattern with a class such as `.`, since it speaks of tokens that it does not
    list. With a program that has no alphabet, or if no token is named, the answer is None.

    There is a warning where so few tokens hide what a language says of the others: over `a` alone, `.*` equals `a*`,
    and `F a` equals `G a`.
    """
    languages = list(languages)
    for alphabet in (given, *(language.alphabet for language in languages)):
        if alphabet is not None:
            return read_alphabet(alphabet)
    named: set[str] = set()
    for language in languages:
        if not isinstance(language, Regex | Formula):
            return None
        named.update(language.named_tokens() or ())
    tokens = tuple(sorted(named))
    if tokens and any(_says_more(language, tokens) for language in languages):
        message = f"no alphabet is given, so the answer holds only for words over {show_some(tokens)}"
        warn(RaspError(message, hint="pass an alphabet, with any other token that a word may have"))
    return tokens or None


def _says_more(language: Language, tokens: tuple[str, ...]) -> bool:
    return language.named_tokens() is None if isinstance(language, Regex) else len(tokens) == 1
