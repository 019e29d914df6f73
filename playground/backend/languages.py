"""A pattern or a formula: its classes, and a program for it."""

from __future__ import annotations

from argparse import ArgumentTypeError
from itertools import product
from typing import TYPE_CHECKING, Any

import rasp
from rasp.errors import RaspError
from rasp.shell.arguments import alphabet_of, whole_number
from rasp.words import token_text

if TYPE_CHECKING:
    from rasp.automata import Dfa

_WORDS_TRIED, _LONGEST_TRIED = 4000, 8


def _automaton(pattern: str, notation: str, letters: str) -> Dfa:
    from rasp.automata import Formula, find_alphabet
    from rasp.languages import to_dfa

    given = alphabet_of([letters.strip()]) if letters.strip() else None
    pattern = pattern.strip()
    if notation == "ltl":
        return to_dfa(rasp.parse(rasp.ltl(pattern, given)), find_alphabet([Formula(pattern, "ltl")], given))
    if notation == "logic":
        return rasp.logic(pattern, find_alphabet([Formula(pattern, "logic")], given))
    # Python's syntax is the default, so it keeps the warning about a pattern that a textbook would read otherwise.
    regex = rasp.regex(pattern, syntax=None if notation == "python" else notation)
    return to_dfa(regex, find_alphabet([regex], given))


def classify(pattern: str, notation: str, letters: str) -> dict[str, Any]:
    found = rasp.classify(_automaton(pattern, notation, letters))
    return {"heading": found._heading(), "rows": list(found._rows())}


def synthesize(pattern: str, notation: str, letters: str, dialect: str, longest: str) -> dict[str, Any]:
    try:
        max_len = whole_number(longest) if longest.strip() else None
    except ArgumentTypeError:
        raise RaspError(f"the longest word is a number of tokens, 1 or more, not {longest!r}") from None
    program = rasp.synthesize(_automaton(pattern, notation, letters), dialect or None, max_len)
    return {"program": program.source, "word": telling_word(program, max_len)}


def telling_word(program: rasp.Program, max_len: int | None = None) -> str:
    """A short word that the recogniser accepts if there is one, with as many kinds of token as may be."""
    tokens = list(map(token_text, program.alphabet or ()))
    words: list[tuple[str, ...]] = []
    for length in range(1, min(max_len or _LONGEST_TRIED, _LONGEST_TRIED) + 1):
        if length == 1 or len(tokens) ** length <= _WORDS_TRIED:
            words += product(tokens, repeat=length)
    verdicts = dict(zip(words, program.accepts_batch(words).tolist()))
    best = max(words, key=lambda word: (verdicts[word], len(set(word)), len(word)))
    return ("" if all(len(token) == 1 for token in tokens) else " ").join(best)
