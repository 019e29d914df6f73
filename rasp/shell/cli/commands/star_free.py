"""`rasp star-free`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import asdict

from rasp.shell.arguments import Parser, given
from rasp.shell.display.tables import cell, json_line, quoted_word
from rasp.shell.display.terminal import Progress, say
from rasp.shell.language_options import add_language_options
from rasp.shell.languages import read_language


def add_arguments(parser: Parser) -> None:
    add_language_options(parser)
    parser.flag("--json", help="print JSON")


def run(options: Namespace) -> None:
    automaton = read_language(options).automaton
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
