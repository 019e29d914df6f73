"""Automata from files, text or objects. Each form is read into a diagram, which is then made minimal."""

from __future__ import annotations

import os
import re
from typing import Any

from rasp.alphabets import Alphabet, read_alphabet
from rasp.automata.dfa import Dfa
from rasp.automata.readers.diagrams import Diagram
from rasp.automata.readers.dot_automata import dot_diagram
from rasp.automata.readers.jflap import jflap_diagram
from rasp.automata.readers.json_automata import json_diagram, read_json
from rasp.automata.tables import MAX_STATES, Budget
from rasp.errors import RaspError
from rasp.words import Atom

AUTOMATON_SUFFIXES = (".json", ".jff", ".dot", ".gv")
MAX_FILE_LENGTH = 50_000_000

_DOT_START = re.compile(
    r"(?:\s|(?://|#)[^\n]*|/\*.*?\*/)*+(?:strict\s+)?(?:di)?graph\b(?!\.)", re.IGNORECASE | re.DOTALL
)


def automaton(data: Any, max_states: int = MAX_STATES, *, alphabet: Alphabet | None = None) -> Dfa:
    """Reads a finite automaton, deterministic or not: a dict, an object of automata-lib, or JSON, JFLAP or DOT text.

    The fields are `input_symbols`, `transitions` (state, then token, to a state or a list of states), `initial_state`
    and `final_states`. The token "" reads nothing. A missing transition rejects.
    """
    if isinstance(data, Dfa):
        return data.to_dfa(alphabet, max_states)
    budget = Budget(max_states)
    return _diagram(data, None if alphabet is None else read_alphabet(alphabet)).determinised(budget)


def load_automaton(
    path: str | os.PathLike[str], alphabet: Alphabet | None = None, *, max_states: int = MAX_STATES
) -> Dfa:
    """From a .json, .jff or .dot file. With no alphabet, it is over the tokens that the file declares or reads."""
    if not isinstance(path, str | os.PathLike):
        raise RaspError(f"a path is a string, not {type(path).__name__}")
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_LENGTH + 1)
    except UnicodeDecodeError:
        raise RaspError(f"{path} is not UTF-8 text", hint="save it with the encoding UTF-8") from None
    except (OSError, ValueError) as error:
        raise RaspError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if len(text) > MAX_FILE_LENGTH:
        raise RaspError(f"{path} is longer than the limit of {MAX_FILE_LENGTH:,} characters")
    if not text.strip():
        raise RaspError(f"{path} is empty, and holds no automaton")
    try:
        return automaton(text, max_states, alphabet=alphabet)
    except RaspError as error:
        raise type(error)(f"{path}: {error.message}", hint=error.hint) from None


def _diagram(data: Any, alphabet: tuple[Atom, ...] | None) -> Diagram:
    if isinstance(data, str):
        data = data.removeprefix("\ufeff")
        if data.lstrip().startswith("<"):
            return jflap_diagram(data, alphabet)
        if _DOT_START.match(data):
            return dot_diagram(data, alphabet)
        if data.endswith(AUTOMATON_SUFFIXES):
            raise RaspError(f"{data} is not the text of an automaton", hint="rasp.load_automaton reads a file")
    return json_diagram(read_json(data) if isinstance(data, str | bytes) else data, alphabet)
