"""Words as users give them, to arrays of codes. Programs and models read words by the same rules."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rasp.errors import RaspError

Atom = bool | int | float | str
Word = str | Iterable[Any]
_Codes = NDArray[np.integer[Any]]

_UNKNOWN_BYTE = 255
_SAMPLE = 256
# On a long text with few symbols, comparing it with each is faster than `translate`.
_LONG_TEXT, _FEW_SYMBOLS = 1 << 15, 6


def token_text(value: Atom) -> str:
    """The one rule for tokens: two values are the same token when they print the same.

    So 1 and "1" are one token, while 1, 1.0 and True are three, and 0.0 and -0.0 are two.
    """
    return str(value)


class TokenSet:
    """Tokens in order, each once, to be looked up by any value that prints as one of them."""

    def __init__(self, tokens: Iterable[Atom]) -> None:
        by_text = {token_text(token): token for token in tokens}
        self.tokens = tuple(by_text.values())
        self._codes = {text: code for code, text in enumerate(by_text)}

    def __contains__(self, value: Atom) -> bool:
        return token_text(value) in self._codes

    def code(self, value: Atom) -> int | None:
        """The place of the token that the value prints as, if there is one."""
        return self._codes.get(token_text(value))

    def token(self, value: Atom) -> Atom:
        """The token as the set holds it: "1" for 1, in a set of strings. The value must be in the set."""
        return self.tokens[self._codes[token_text(value)]]


@dataclass(frozen=True)
class Words:
    """Words end to end. `codes` index `symbols`, which is the alphabet where there is one."""

    symbols: tuple[Atom, ...]
    codes: _Codes  # in a type that may be as narrow as a byte
    lengths: NDArray[np.int64]

    @property
    def starts(self) -> NDArray[np.intp]:
        """Where each word begins, in the type that `reduceat` needs."""
        return np.asarray(self.lengths.cumsum() - self.lengths, np.intp)

    def tokens(self) -> list[Atom]:
        return [self.symbols[code] for code in self.codes.tolist()]


class BadWord(RaspError):
    """One word of several is at fault. `alone` is the error that it would give by itself."""

    def __init__(self, alone: RaspError, index: int) -> None:
        super().__init__(f"word {index} of the batch: {alone.message}", alone.origin, alone.hint)
        self.alone = alone
        self.index = index

    def __reduce__(self) -> tuple[Any, ...]:
        return BadWord, (self.alone, self.index)


def blame(error: RaspError, index: int, count: int) -> RaspError:
    """The error of the word at `index`, among `count` words."""
    return error if count == 1 else BadWord(error, index)


def read_words(words: Iterable[Word], alphabet: Sequence[Atom] | None, tested: Set[str] = frozenset()) -> Words:
    """Tokens match the alphabet by how they print, so `[1, 0]` and `"10"` are the same word.

    With no alphabet a string has a token per character, unless the `tested` tokens show that it is cut at its spaces.
    """
    if isinstance(words, str) or not isinstance(words, Iterable):
        raise RaspError(f"a batch is a list of words, not {type(words).__name__}", hint='one word is a batch as ["ab"]')
    given: list[Any] = list(words)
    if any(len(token) > 1 for token in tested):
        given = [word.split() if isinstance(word, str) and _is_spaced(word, tested) else word for word in given]
    spellings = [token_text(symbol) for symbol in alphabet or ()]
    by_character = all(len(spelling) <= 1 for spelling in spellings)
    spaced = alphabet is not None and not (by_character and any(map(str.isspace, spellings)))
    read = None
    if by_character and set(map(type, given)) == {str}:
        read = _read_text("".join(given), alphabet, spellings)
    if read is None:
        given = [_tokens(word, index, len(given), by_character, spaced) for index, word in enumerate(given)]
    lengths = np.fromiter(map(len, given), np.int64, len(given))
    if not lengths.all():
        empty = RaspError("the word is empty", hint="a word has at least one token")
        raise blame(empty, int(lengths.argmin()), len(given))
    return Words(*(read or _read_tokens(given, alphabet, spellings)), lengths)


def _is_spaced(word: str, tested: Set[str]) -> bool:
    """A long token stands whole in it, as `req` does in "a req". Or it has spaces, and no test is for a character."""
    parts = word.split()
    if any(len(part) > 1 and part in tested for part in parts):
        return True
    return len(parts) > 1 and all(len(token) > 1 for token in tested)


def _read_text(
    text: str, alphabet: Sequence[Atom] | None, spellings: list[str]
) -> tuple[tuple[Atom, ...], _Codes] | None:
    """A token per character, without a loop in Python. None unless every one is a symbol."""
    if text.isascii() and len(spellings) < _UNKNOWN_BYTE:
        data = text.encode()
        if alphabet is None:
            spellings = list(dict.fromkeys(text[:_SAMPLE]))
        octets = _byte_codes(data, spellings)
        if octets is None and alphabet is None:
            spellings += dict.fromkeys(data.translate(None, data[:_SAMPLE]).decode())
            octets = _byte_codes(data, spellings)
        return None if octets is None else (tuple(alphabet or spellings), octets)
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
    if alphabet is None:
        spellings = list(map(chr, np.bincount(points).nonzero()[0]))
    code_of = {ord(spelling): code for code, spelling in enumerate(spellings) if spelling}
    lookup = np.full(max(code_of, default=0) + 2, -1, np.int32)
    lookup[list(code_of)] = list(code_of.values())
    codes = lookup.take(points, mode="clip")
    return None if codes.min(initial=0) < 0 else (tuple(alphabet or spellings), codes)


def _byte_codes(data: bytes, spellings: list[str]) -> _Codes | None:
    code_of = {ord(spelling): code for code, spelling in enumerate(spellings) if spelling and spelling.isascii()}
    if len(data) < _LONG_TEXT or len(code_of) > _FEW_SYMBOLS:
        table = bytearray([_UNKNOWN_BYTE]) * 256
        for octet, code in code_of.items():
            table[octet] = code
        data = data.translate(table)
        return None if _UNKNOWN_BYTE in data else np.frombuffer(data, np.uint8)
    octets, codes, known = np.frombuffer(data, np.uint8), np.zeros(len(data), np.uint8), 0
    for octet, code in code_of.items():
        matches = octets == octet
        known += int(np.count_nonzero(matches))
        if code:
            codes += matches.view(np.uint8) * np.uint8(code)
    return codes if known == len(data) else None


def _tokens(word: Any, index: int, count: int, by_character: bool, spaced: bool) -> Sequence[Any]:
    if type(word) is list:
        return word
    if isinstance(word, str):
        return word if not spaced else "".join(word.split()) if by_character else word.split()
    if isinstance(word, np.ndarray):
        return _tokens(word.tolist(), index, count, by_character, spaced)
    if not isinstance(word, Iterable) or isinstance(word, bytes | bytearray | Set | Mapping):
        raise blame(RaspError(f"a word is a string or a list of tokens, not {reprlib.repr(word)}"), index, count)
    return list(word)


def _read_tokens(
    words: list[Sequence[Any]], alphabet: Sequence[Atom] | None, spellings: list[str]
) -> tuple[tuple[Atom, ...], _Codes]:
    tokens = list(chain.from_iterable(words))
    keys = tokens
    if set(map(type, tokens)) not in ({str}, {int}, {bool}):
        tokens = list(map(_plain, tokens))
        keys = [(type(token), repr(token)) for token in tokens]  # 1, 1.0 and True are equal, yet different tokens
    distinct = dict(zip(keys, tokens))
    code_of_spelling = {spelling: code for code, spelling in enumerate(spellings)}
    code_of: dict[Any, int] = {}
    for key, token in distinct.items():
        if not isinstance(token, Atom) or (alphabet is not None and token_text(token) not in code_of_spelling):
            raise _bad_token(words, keys.index(key), token, alphabet)
        code_of[key] = len(code_of) if alphabet is None else code_of_spelling[token_text(token)]
    symbols = tuple(distinct.values() if alphabet is None else alphabet)
    return symbols, np.fromiter(map(code_of.__getitem__, keys), np.int32, len(keys))


def _plain(token: Any) -> Any:
    """numpy's scalars and other subclasses as Python's own types."""
    if isinstance(token, np.generic):
        token = token.item()
    return next((plain(token) for plain in (bool, int, float, str) if isinstance(token, plain)), token)


def _bad_token(words: list[Sequence[Any]], position: int, token: Any, alphabet: Sequence[Atom] | None) -> RaspError:
    index = 0
    while position >= len(words[index]):
        position -= len(words[index])
        index += 1
    if alphabet is not None and isinstance(token, Atom):
        hint = f"the alphabet is {show_some(alphabet)}"
        if isinstance(token, str) and len(token) > 1 and set(token) <= set(map(token_text, alphabet)):
            hint += f"; some tokens have several characters, so put spaces between them: {show(' '.join(token[:3]))}"
        error = RaspError(f"token {show(token)} at position {position} is not in the alphabet", hint=hint)
    else:
        error = RaspError(f"token {reprlib.repr(token)} at position {position} is not a string or a number")
    return blame(error, index, len(words))


def show(value: Atom) -> str:
    """An atom as a program spells it."""
    if not isinstance(value, str):
        return str(value)
    return f"'{value}'" if '"' in value and "'" not in value else f'"{value}"'


def show_some(values: Sequence[Atom], most: int = 12) -> str:
    shown = ", ".join(map(show, values[:most]))
    return shown if len(values) <= most else f"{shown}, ... ({len(values)} in all)"
