"""`rasp compile`."""

from __future__ import annotations

from argparse import Namespace

from rasp.shell.arguments import Parser
from rasp.shell.compiling import compiler_options, present
from rasp.shell.display.terminal import DIFFERENT, DONE, Progress, note
from rasp.shell.paths import open_program, protect


def add_arguments(parser: Parser) -> None:
    parser.positional("program", "a .rasp file")
    parser.output()
    compiler_options(parser)


def run(options: Namespace) -> int:
    protect(options.destination, options.program)
    program = open_program(options.program)
    with Progress("compiling"):
        model = program.compile(options.attention, options.max_len, options.dtype, options.alphabet, options.output)
    if not present(program, model, options.output, options):
        return DIFFERENT
    if options.destination is None:
        note("nothing was written: -o MODEL saves the model")
    return DONE
