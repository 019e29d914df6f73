"""Words as users give them, to arrays of codes. Programs and models read words by the same rules."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rasp.errors import RaspError

Atom = bool | int | float | str
Word = str | Iterable[Any]


@dataclass(frozen=True)
class Words:
    """Words end to end. `codes` index `symbols`, which is the alphabet where there is one."""

    symbols: tuple[Atom, ...]
    codes: NDArray[np.integer[Any]]
    lengths: NDArray[np.int64]

    def tokens(self) -> list[Atom]:
        return [self.symbols[code] for code in self.codes.tolist()]


def read_words(words: Iterable[Word], alphabet: Sequence[Atom] | None) -> Words:
    """Tokens match the alphabet by how they print, so `[1, 0]` and `"10"` are the same word."""
    symbols = list(alphabet or ())
    code_of = {str(symbol): code for code, symbol in enumerate(symbols)}
    seen: dict[tuple[type, str], int] = {}
    codes: list[int] = []
    lengths = []
    for word in words:
        tokens = _split(word, alphabet)
        if not tokens:
            raise RaspError("the word is empty", hint="a word has at least one token")
        lengths.append(len(tokens))
        for position, token in enumerate(tokens):
            if not isinstance(token, Atom):
                raise RaspError(f"token {token!r} at position {position} is not a string or a number")
            if alphabet is None:
                codes.append(seen.setdefault((type(token), str(token)), len(symbols)))
                if codes[-1] == len(symbols):
                    symbols.append(token)
            elif str(token) in code_of:
                codes.append(code_of[str(token)])
            else:
                raise RaspError(
                    f"token {show(token)} at position {position} is not in the alphabet",
                    hint=f"the alphabet is {show_some(alphabet)}",
                )
    return Words(tuple(symbols), np.array(codes, dtype=np.int64), np.array(lengths, dtype=np.int64))


def _split(word: Word, alphabet: Sequence[Atom] | None) -> list[Any]:
    if not isinstance(word, str):
        if not isinstance(word, Iterable):
            raise RaspError(f"a word is a string or a list of tokens, not {word!r}")
        return [token.item() if isinstance(token, np.generic) else token for token in word]
    spellings = [str(symbol) for symbol in alphabet or ()]
    if any(len(spelling) > 1 for spelling in spellings):
        return word.split()
    if spellings and not any(spelling.isspace() for spelling in spellings):
        return list("".join(word.split()))
    return list(word)


def show(value: Atom) -> str:
    """An atom as a program spells it."""
    return f'"{value}"' if isinstance(value, str) else str(value)


def show_some(values: Sequence[Atom], most: int = 12) -> str:
    shown = ", ".join(map(show, values[:most]))
    return shown if len(values) <= most else f"{shown}, ... ({len(values)} in all)"
