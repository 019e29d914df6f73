"""Alphabets as callers give them. Tokens match by how they print, as they do in words."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence, Set

from rasp.errors import RaspError
from rasp.words import Atom, TokenSet, Word, read_words, show, show_some, token_text

Alphabet = str | Iterable[Atom]

_GREETING = "hello"
_TWO_TOKENS = (0, 0, 1, 1, 0, 1)  # places in the alphabet; for brackets this is the balanced word "(())()"
_MORE_TOKENS = (0, -3, 1, -2, 0, -1, 1)  # with repeats, and with both ends of the alphabet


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


def spells(alphabet: Sequence[Atom] | None, word: Word) -> bool:
    try:
        read_words([word], alphabet)
    except RaspError:
        return False
    return True


def made_up_word(alphabet: Sequence[Atom] | None, tested: Set[str] = frozenset()) -> str | tuple[Atom, ...]:
    """The running example until the user chooses one: "hello", if the alphabet can spell it.

    With no alphabet, it is made of the tokens that are `tested`, if there are any.
    """
    if alphabet is None and tested:
        return tuple(made_up_word(sorted(tested)))
    if alphabet is None or spells(alphabet, _GREETING):
        return _GREETING
    # A decoder's longer tokens are usually its own notes, and no part of a prompt.
    usable = [token for token in alphabet if len(str(token)) == 1] or alphabet
    tokens = [str(usable[index % len(usable)]) for index in (_MORE_TOKENS if len(usable) > 2 else _TWO_TOKENS)]
    by_character = all(len(str(token)) == 1 for token in alphabet)
    return "".join(tokens) if by_character else tuple(tokens)
