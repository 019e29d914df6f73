"""`rasp synthesize`."""

from __future__ import annotations

from argparse import Namespace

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
    deliver(language.synthesized(options.dialect, options.max_len).source, options.destination)
