"""`rasp dfa`."""

from __future__ import annotations

from argparse import Namespace

from rasp.shell.arguments import Parser, at_most_one
from rasp.shell.display.tables import counted, quoted_word
from rasp.shell.language_options import add_language_options
from rasp.shell.languages import read_language
from rasp.shell.paths import deliver, suffix


def add_arguments(parser: Parser) -> None:
    add_language_options(parser)
    parser.flag("--json", help="print JSON")
    parser.flag("--dot", help="print it for Graphviz")
    parser.destination("write it to a file; .json and .dot choose the format")


def run(options: Namespace) -> None:
    by_name = {".json": "json", ".dot": "dot", ".gv": "dot"}.get(suffix(options.destination))
    form = at_most_one(options, "json", "dot") or by_name
    automaton = read_language(options).automaton
    if form is not None:
        return deliver(automaton.to_json() if form == "json" else automaton.to_dot(), options.destination)
    word = automaton.shortest_word()
    found = "the language is empty" if word is None else f"a shortest accepted word is {quoted_word(word, whole=True)}"
    deliver(f"{automaton.table()}\n{counted(len(automaton), 'state')}; {found}", options.destination)
