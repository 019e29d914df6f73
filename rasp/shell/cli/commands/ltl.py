"""`rasp ltl`."""

from __future__ import annotations

import re
from argparse import Namespace

from rasp.shell.arguments import Parser
from rasp.shell.paths import deliver, protect


def add_arguments(parser: Parser) -> None:
    parser.positional("formula", 'such as "G(a -> F b)", or its file')
    parser.alphabet()
    parser.add_argument("--at", choices=["first", "last"], help="the position whose truth is the verdict")
    parser.destination("write the program to a file")


def run(options: Namespace) -> None:
    from rasp import automata
    from rasp.syntax import read_source

    formula = options.formula
    # No formula is a name with a dot, while `a` is a formula even where a file has that name.
    if re.fullmatch(r"[^#\"']*\.\w+", formula):
        protect(options.destination, formula, programs=False)
        formula = read_source(formula).text
    deliver(automata.ltl(formula, options.alphabet, at=options.at), options.destination)
