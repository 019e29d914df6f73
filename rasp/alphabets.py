"""Alphabets as callers give them. Tokens match by how they print, as they do in words."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence, Set

from rasp.errors import RaspError
from rasp.words import Atom, TokenSet, show, show_some, token_text

Alphabet = str | Iterable[Atom]


def read_alphabet(alphabet: object) -> tuple[Atom, ...]:
    """A string is a token per character."""
    if not isinstance(alphabet, Iterable):
        raise RaspError(f"an alphabet is a string or a list of tokens, not {alphabet!r}")
    tokens = sorted(alphabet, key=str) if isinstance(alphabet, Set) else list(alphabet)
    for token in tokens:
        if not isinstance(token, Atom) or token == "":
            raise RaspError(f"{token!r} cannot be a token: a token is a number or a string of one character or more")
    if not tokens:
        raise RaspError("the alphabet is empty")
    return TokenSet(tokens).tokens


def choose_alphabet(own: Sequence[Atom] | None, given: Alphabet | None, owner: str) -> tuple[Atom, ...]:
    """The given tokens, as their owner's alphabet has them, or else all of that alphabet."""
    if given is None:
        if own is None:
            raise RaspError(f"{owner} has no alphabet", hint='declare one, as in @alphabet "a", "b", or pass one')
        return tuple(own)
    tokens = read_alphabet(given)
    if own is None:
        return tokens
    known = TokenSet(own)
    for token in tokens:
        if token not in known:
            raise RaspError(f"token {show(token)} is not in the alphabet of {owner}", hint=f"it is {show_some(own)}")
    return tuple(map(known.token, tokens))


def spelled(token: Atom) -> str:
    """On one line, and in quotes where it would be invisible or ambiguous in a list."""
    text = token_text(token)
    if not text.isprintable():
        return json.dumps(text)
    return json.dumps(text, ensure_ascii=False) if not text or " " in text or "," in text else text
