"""`rasp dfa`, `rasp star-free` and `rasp ltl`: the commands about regular languages."""

from __future__ import annotations

import os
from argparse import Namespace
from dataclasses import asdict

from rasp import automata
from rasp.errors import RaspError
from rasp.model import Model
from rasp.program import Program
from rasp.shell.arguments import at_most_one, given
from rasp.shell.paths import deliver, open_either, protect, suffix
from rasp.shell.tables import cell, counted, json_line, quoted_word
from rasp.shell.terminal import Progress, say
from rasp.syntax import read_source

Comparable = Program | Model | automata.Regex | automata.Dfa

_PATTERN = "re:"


def open_comparable(text: str) -> Comparable:
    """What names a file, or looks as if it were meant to, is a file. Anything else is a regular expression."""
    if text.startswith(_PATTERN):
        return automata.regex(text.removeprefix(_PATTERN))
    if suffix(text) == ".json":
        return automata.automaton(read_source(text).text)
    exists = os.path.exists(text) and not os.path.isdir(text)
    if exists or suffix(text) in (".rasp", ".safetensors") or os.path.isdir(os.path.dirname(text)):
        return open_either(text)
    if os.path.isfile(f"{text}.rasp"):
        raise RaspError(f"there is no file {text}", hint=f"write {text}.rasp, or {_PATTERN}{text} for the pattern")
    return automata.regex(text)


def _automaton(options: Namespace) -> automata.Dfa:
    language = open_comparable(options.language)
    if isinstance(language, Model):
        raise RaspError(
            f"{options.language} is a model file, and this takes a program, a pattern or an automaton",
            hint="`rasp verify` compares a model with any of them",
        )
    with Progress("building the automaton"):
        if isinstance(language, Program):
            return language.to_dfa(**given(options, "output", "alphabet", "max_states"))
        if options.output is not None:
            raise RaspError(f"--output picks a program's sequence, and {options.language} is not a program")
        if isinstance(language, automata.Regex):
            return language.to_dfa(**given(options, "alphabet", "max_states"))
    if options.alphabet is not None:
        raise RaspError("an automaton has its own alphabet", hint="leave out --alphabet")
    return language


def dfa(options: Namespace) -> None:
    by_name = {".json": "json", ".dot": "dot", ".gv": "dot"}.get(suffix(options.destination))
    form = at_most_one(options, "json", "dot") or by_name
    protect(options.destination, options.language)
    automaton = _automaton(options)
    if form is not None:
        return deliver(automaton.to_json() if form == "json" else automaton.to_dot(), options.destination)
    word = automaton.shortest_word()
    found = "the language is empty" if word is None else f"a shortest accepted word is {quoted_word(word, whole=True)}"
    deliver(f"{automaton.table()}\n{counted(len(automaton), 'state')}; {found}", options.destination)


def star_free(options: Namespace) -> None:
    automaton = _automaton(options)
    with Progress("looking for a cycle"):
        cycle = automaton.cycle(**given(options, "max_states"))
    over = f"over {' '.join(map(cell, automaton.alphabet))}"
    if options.json:
        say(json_line({"star_free": cycle is None, "alphabet": automaton.alphabet, "cycle": cycle and asdict(cycle)}))
    elif cycle is None:
        say(f"star-free {over}: masked hard attention can recognise it")
    else:
        start = f"after {quoted_word(cycle.prefix, whole=True)}, " if cycle.prefix else ""
        states = " -> ".join(map(str, [*cycle.states, cycle.states[0]]))
        say(
            f"not star-free {over}: masked hard attention with no position encoding cannot recognise it",
            f"{start}repeating {quoted_word(cycle.word, whole=True)} cycles the states {states} of its automaton",
        )


def ltl(options: Namespace) -> None:
    deliver(automata.ltl(options.formula, options.alphabet, at=options.at), options.destination)
