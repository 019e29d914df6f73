"""`rasp classify`."""

from __future__ import annotations

from argparse import Namespace

from rasp.shell.arguments import Parser, given
from rasp.shell.display.tables import json_line
from rasp.shell.display.terminal import Progress, say
from rasp.shell.language_options import add_language_options
from rasp.shell.languages import read_language


def add_arguments(parser: Parser) -> None:
    add_language_options(parser)
    parser.flag("--json", help="print the classes and the witnesses as JSON")


def run(options: Namespace) -> None:
    from rasp.automata import classify

    automaton = read_language(options).automaton
    with Progress("classifying"):
        found = classify(automaton, **given(options, "max_states"))
        say(json_line(found.as_dict()) if options.json else str(found))
