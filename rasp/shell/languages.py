"""Reads a language from an argument."""

from __future__ import annotations

import os
from argparse import Namespace

from rasp import automata
from rasp.errors import RaspError
from rasp.model import Model
from rasp.program import Program
from rasp.shell.arguments import given
from rasp.shell.display.terminal import Progress
from rasp.shell.paths import open_either, suffix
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
    # Only a forward slash marks a folder: on Windows the pattern \d+ is also a path from the drive's root.
    in_folder = os.path.isdir(text[: text.rfind("/") + 1])
    if exists or suffix(text) in (".rasp", ".safetensors") or in_folder:
        return open_either(text)
    if os.path.isfile(f"{text}.rasp"):
        raise RaspError(f"there is no file {text}", hint=f"write {text}.rasp, or {_PATTERN}{text} for the pattern")
    return automata.regex(text)


def open_automaton(options: Namespace) -> automata.Dfa:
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
