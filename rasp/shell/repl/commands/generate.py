"""`:generate`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from rasp.checker import check
from rasp.errors import RaspError
from rasp.generation import budget
from rasp.program import Program
from rasp.runners import Runner, runner_of
from rasp.shell import generating
from rasp.shell.arguments import Parser, fixed_point_flag
from rasp.shell.compiling import ATTENTIONS
from rasp.shell.display.terminal import say
from rasp.shell.repl.operands import name_and_word
from rasp.shell.repl.workspace import Workspace


def add_arguments(parser: Parser) -> None:
    parser.positional("arguments", "the running example by default", "WORD", nargs="*", default=[])
    parser.steps()
    parser.add_argument("--weights", nargs="?", const="hard", choices=ATTENTIONS, help="compile, and run those")
    parser.number("--max-len", "of the model")
    parser.precision()


def run(workspace: Workspace, options: Namespace) -> None:
    _, word = name_and_word(workspace, options.arguments, takes_name=False)
    built = workspace.built()
    if built.next is None:
        raise RaspError("there is no decoder", hint="name the sequence of next tokens with `@next`")
    check(replace(built, dialect=None))
    program = Program(built)
    runner: Runner = runner_of(program)
    if options.weights or fixed_point_flag(options):
        model = program.compile(options.weights or "hard", options.max_len)
        runner = runner_of(model).in_fixed_point(options.precision, options.integer_bits)
        say(*runner.caveats())
    (prompt,) = runner.tokens([word])
    steps = budget(generating.steps_of(options.steps), len(prompt))
    generating.stream(runner, prompt, runner.stream(prompt, steps))
