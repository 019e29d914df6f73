"""`rasp repl`."""

from __future__ import annotations

from argparse import Namespace

from rasp.shell.arguments import Parser


def add_arguments(parser: Parser) -> None:
    parser.positional("file", "a program to start with", nargs="?")
    parser.define()


def run(options: Namespace) -> None:
    from rasp.shell.repl.loop import read_and_answer

    read_and_answer(options.file, options.define)
