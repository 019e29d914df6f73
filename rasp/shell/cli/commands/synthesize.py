"""`rasp synthesize`."""

from __future__ import annotations

from argparse import Namespace

from rasp.errors import RaspError
from rasp.shell.arguments import Parser
from rasp.shell.language_options import add_language_options
from rasp.shell.languages import read_language
from rasp.shell.paths import deliver


def add_arguments(parser: Parser) -> None:
    add_language_options(parser)
    parser.dialect()
    parser.number("--max-len", "the longest word, for a language that no constant depth holds")
    parser.destination("write the program to a file")


def run(options: Namespace) -> None:
    language = read_language(options, writes_program=True)
    if language.notation == "circuit" and options.output:
        raise RaspError("a circuit's program has a sequence for every output", hint="give --output to compile or run")
    deliver(language.synthesized(options.dialect, options.max_len).source, options.destination)
