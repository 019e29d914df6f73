"""`rasp compile`."""

from __future__ import annotations

from argparse import Namespace

from rasp.shell.arguments import Parser, given
from rasp.shell.compiling import compiler_options, present
from rasp.shell.display.terminal import DIFFERENT, DONE, Progress, note, say
from rasp.shell.language_options import add_language_options
from rasp.shell.languages import read_language


def add_arguments(parser: Parser) -> None:
    add_language_options(parser)
    parser.dialect()
    compiler_options(parser)
    parser.flag("--stages", help="show the two forms between the program and its weights, for people and not scripts")


def run(options: Namespace) -> int:
    language = read_language(options)
    program = language.program(options.dialect, options.max_len)
    with Progress("compiling"):
        model = program.compile(options.attention, options.max_len, options.dtype, options.alphabet, options.output)
    if options.stages:
        from rasp.compiler import print_stages
        from rasp.runners import runner_of

        asked = given(options, "attention", "max_len", "dtype", "alphabet", "output")
        say(*print_stages(runner_of(program).built, **asked).splitlines(), "")
    # Weights for a language are held to that language itself, not to the program that was written on the way.
    meant = program if program is language.value else language.automaton
    if not present(model, meant, options.output, options):
        return DIFFERENT
    if options.destination is None:
        note("nothing was written: -o MODEL saves the model")
    return DONE
