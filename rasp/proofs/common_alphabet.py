"""The tokens of the words on which two sides are compared."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rasp.alphabets import Alphabet, choose_alphabet, read_alphabet
from rasp.automata import find_alphabet
from rasp.errors import RaspError
from rasp.proofs.comparands import Comparand, Tokens
from rasp.words import TokenSet, show_some, token_text


def common_alphabet(sides: Sequence[Comparand], things: Sequence[Any], given: Alphabet | None) -> Tokens:
    """`things` are the two as the caller gave them."""
    own = [side.alphabet for side in sides if side.alphabet]
    if given is not None:
        tokens = read_alphabet(given)
        for side in sides:
            choose_alphabet(side.alphabet, tokens, f"the {side.kind}")
        return choose_alphabet(own[0], tokens, "") if own else tokens
    if not own:
        if named := find_alphabet(things):
            return named
        raise RaspError("neither side has an alphabet", hint='declare one, as in @alphabet "a", "b", or pass one')
    if set(map(token_text, own[0])) != set(map(token_text, own[-1])):
        raise RaspError(
            f"the alphabets differ: one is {show_some(own[0])} and the other is {show_some(own[1])}",
            hint="pass an alphabet of tokens that both have, to compare them on those",
        )
    return own[0]


def prompt_alphabet(sides: Sequence[Comparand], things: Sequence[Any], given: Alphabet | None) -> Tokens:
    """A decoder's alphabet also holds the tokens that it thinks in, which are no part of its language."""
    declared = [side.alphabet for side in sides if side.alphabet and side.halt is None]
    decoders = [side for side in sides if side.alphabet and side.halt is not None]
    if given is not None or declared or not decoders:
        return common_alphabet(sides, things, declared[0] if given is None and declared else given)
    patterns = [thing for side, thing in zip(sides, things) if side.kind == "pattern"]
    named = TokenSet(find_alphabet(patterns) or ())
    shared = [token for token in decoders[0].alphabet or () if token in TokenSet(decoders[-1].alphabet or ())]
    for written in ([side.written for side in decoders], [side.halt or () for side in decoders]):
        if tokens := [
            token for token in shared if token in named or not any(token_text(token) in own for own in written)
        ]:
            return tuple(tokens)
    raise RaspError("the decoders have no token in common for a prompt", hint="pass an alphabet")
