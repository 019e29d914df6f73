"""`rasp compile`."""

from __future__ import annotations

from argparse import Namespace

from rasp.errors import RaspError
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
    if options.stages and options.style != "minimal":
        raise RaspError("--stages shows the forms of the minimal style", hint="for a realistic model, use --explain")
    asked = given(options, "attention", "max_len", "dtype", "alphabet", "output")
    with Progress("compiling"):
        model = program.compile(**asked, **given(options, "style", "seed", "width"))
    if options.stages:
        from rasp.compiler import print_stages
        from rasp.runners import runner_of

        say(*print_stages(runner_of(program).built, **asked).splitlines(), "")
    # Weights for a language are held to that language itself, not to the program that was written on the way.
    meant = program if program is language.value or language.notation == "circuit" else language.automaton
    if not present(model, meant, options.output, options):
        return DIFFERENT
    if options.destination is None and options.edges is None:
        note("nothing was written: -o MODEL saves the model")
    return DONE
