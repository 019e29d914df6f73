"""Makes a program's text, reads it back as any other program, and checks it before anyone sees it."""

from __future__ import annotations

import math
from itertools import product
from typing import Any

import numpy as np

from rasp.alphabets import Alphabet
from rasp.automata import Dfa
from rasp.automata.tables import MAX_STATES, require_whole
from rasp.circuits import Circuit
from rasp.errors import RaspError
from rasp.languages import to_dfa
from rasp.program import Program, parse
from rasp.proofs import verify
from rasp.runners import runner_of
from rasp.synthesis.of_circuit import circuit_source
from rasp.synthesis.recognisers import recogniser_source

_DIALECTS = ("brasp", "crasp", "rasp")
_WALKS, _WALK, _LONGEST_WALK = 100, 256, 1_024
_CIRCUIT_WORDS, _TRACED_WORDS = 1_024, 4


def synthesize(
    language: Any, dialect: str | None = None, max_len: int | None = None, *, alphabet: Alphabet | None = None
) -> Program:
    """A commented program for a regular language, in the weakest form that holds it. Its text is `.source`.

    `dialect` asks for "brasp" or "crasp", and the error is the witness if there is no such program. `max_len` is
    needed, and declared, only where no constant depth will do.

    A circuit gets a program for words of its length, with a sequence for each output. The last is the verdict.
    """
    if dialect is not None and dialect not in _DIALECTS:
        raise RaspError(f"there is no dialect {dialect!r} to synthesize", hint=f"use one of {', '.join(_DIALECTS)}")
    if max_len is not None:
        require_whole(max_len, "max_len")
    if isinstance(language, Circuit):
        return _of_circuit(language, dialect, max_len)
    dfa = to_dfa(language, alphabet)
    program = parse(recogniser_source(dfa, dialect, max_len and int(max_len)))
    _check(program, dfa)
    return program


def _of_circuit(circuit: Circuit, dialect: str | None, max_len: int | None) -> Program:
    """The verdict is checked on every word if there are few, and otherwise on a sample. All outputs are, on a few."""
    if dialect not in (None, "rasp"):
        raise RaspError(f"a circuit's program reads positions, so it is not in {dialect}", hint="leave out the dialect")
    if max_len not in (None, circuit.length):
        raise RaspError(f"the circuit reads words of {circuit.length:,} tokens, so its max_len cannot be {max_len:,}")
    source, outputs = circuit_source(circuit)
    program, width = parse(source), len(circuit.alphabet)
    if width**circuit.length <= _CIRCUIT_WORDS:
        letters = list(product(range(width), repeat=circuit.length))
    else:
        letters = np.random.default_rng(0).integers(width, size=(_CIRCUIT_WORDS // 8, circuit.length)).tolist()
    words = [[circuit.alphabet[letter] for letter in word] for word in letters]
    if program.accepts_batch(words).tolist() != circuit.output_bits(words)[-1].tolist():
        raise RaspError("the synthesized program differs from the circuit, which is a bug in rasp")
    for word, bits in zip(words[-_TRACED_WORDS:], circuit.output_bits(words[-_TRACED_WORDS:]).T):
        trace = program.trace(word)
        if [trace[name][-1] for name in outputs] != bits.tolist():
            raise RaspError("the synthesized program differs from the circuit, which is a bug in rasp")
    return program


def _check(program: Program, dfa: Dfa) -> None:
    """A proof where `verify` has one. Its search takes seconds, so walks through the automaton stand in for that."""
    max_len = runner_of(program).built.max_len
    # The automaton of a program that doubles holds the last max_len tokens, so mostly a proof is not worth a try.
    hopeless = max_len is not None and max_len * math.log(len(dfa.alphabet)) > math.log(MAX_STATES)
    checked = None if hopeless else verify(program, dfa, search_length=1)
    if checked is not None and checked.proved:
        return
    if (checked is not None and not checked.equal) or not _agrees_on_walks(program, dfa, max_len or _WALK):
        raise RaspError("the synthesized program differs from the language, which is a bug in rasp")


def _agrees_on_walks(program: Program, dfa: Dfa, length: int) -> bool:
    """At every position of each word. A walk mostly keeps out of sinks, where a uniform word would soon end up."""
    length = min(length, _LONGEST_WALK)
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
