"""`rasp ltl`."""

from __future__ import annotations

from argparse import Namespace

from rasp.shell.arguments import Parser
from rasp.shell.paths import deliver


def add_arguments(parser: Parser) -> None:
    parser.positional("formula", 'such as "G(a -> F b)"')
    parser.alphabet()
    parser.add_argument("--at", choices=["first", "last"], help="the position whose truth is the verdict")
    parser.destination("write the program to a file")


def run(options: Namespace) -> None:
    from rasp import automata

    deliver(automata.ltl(options.formula, options.alphabet, at=options.at), options.destination)
