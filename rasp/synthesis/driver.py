"""Makes a program's text, reads it back as any other program, and checks it before anyone sees it."""

from __future__ import annotations

from typing import Any

import numpy as np

from rasp.alphabets import Alphabet
from rasp.automata import Dfa
from rasp.automata.tables import MAX_STATES, require_whole
from rasp.errors import RaspError
from rasp.languages import to_dfa
from rasp.program import Program, parse
from rasp.proofs import verify
from rasp.runners import runner_of
from rasp.synthesis.recognisers import recogniser_source

_DIALECTS = ("brasp", "crasp", "rasp")
_WALKS, _WALK, _LONGEST_WALK = 100, 256, 1_024
_SMALL_BUDGET = 300


def synthesize(
    language: Any, dialect: str | None = None, max_len: int | None = None, *, alphabet: Alphabet | None = None
) -> Program:
    """A commented program for a regular language, in the weakest form that holds it. Its text is `.source`.

    `dialect` asks for "brasp" or "crasp", and the error is the witness if there is no such program. `max_len` is
    needed, and declared, only where no constant depth will do.
    """
    if dialect is not None and dialect not in _DIALECTS:
        raise RaspError(f"there is no dialect {dialect!r} to synthesize", hint=f"use one of {', '.join(_DIALECTS)}")
    if max_len is not None:
        require_whole(max_len, "max_len")
    dfa = to_dfa(language, alphabet)
    program = parse(recogniser_source(dfa, dialect, max_len and int(max_len)))
    _check(program, dfa)
    return program


def _check(program: Program, dfa: Dfa) -> None:
    """A proof where `verify` has one. Its search takes seconds, so walks through the automaton stand in for that.

    A program that doubles looks far back, and its automaton grows exponentially, so it gets only a small budget.
    """
    max_len = runner_of(program).built.max_len
    checked = verify(program, dfa, search_length=1, max_states=_SMALL_BUDGET if max_len else MAX_STATES)
    if not checked.equal or not (
        checked.proved or _agrees_on_walks(program, dfa, min(max_len or _WALK, _LONGEST_WALK))
    ):
        raise RaspError("the synthesized program differs from the language, which is a bug in rasp")


def _agrees_on_walks(program: Program, dfa: Dfa, length: int) -> bool:
    """At every position of each word. A walk mostly keeps out of sinks, where a uniform word would soon end up."""
    table, random = np.array(dfa.transitions), np.random.default_rng(0)
    goes_on = (table != np.arange(len(table))[:, None]).any(axis=1)
    odds = np.where(goes_on[table], 1, 4 / length / len(dfa.alphabet)).cumsum(axis=1)
    states, letters = np.zeros((length + 1, _WALKS), int), np.zeros((length, _WALKS), int)
    for step in range(length):
        own = odds[states[step]]
        letters[step] = (own > random.random((_WALKS, 1)) * own[:, -1:]).argmax(axis=1)
        states[step + 1] = table[states[step], letters[step]]
    verdicts = program.run_batch([[dfa.alphabet[letter] for letter in word] for word in letters.T.tolist()])
    return np.array_equal(verdicts, np.isin(states[1:].T, list(dfa.accepting)))
