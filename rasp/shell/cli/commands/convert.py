"""`rasp convert`."""

from __future__ import annotations

from argparse import Namespace

from rasp.errors import RaspError
from rasp.shell.arguments import Parser
from rasp.shell.display.terminal import Progress
from rasp.shell.language_options import add_language_options
from rasp.shell.languages import read_language
from rasp.shell.paths import deliver, suffix

_BY_SUFFIX = {".ltl": "ltl", ".ltlf": "ltl", ".fo": "logic", ".fol": "logic"}


def add_arguments(parser: Parser) -> None:
    add_language_options(parser)
    parser.add_argument("--to", choices=["ltl", "logic"], help="temporal logic, or first-order logic")
    parser.destination("write the formula to a file; .ltl and .fo choose the logic")


def run(options: Namespace) -> None:
    from rasp.languages import program_of

    logic = options.to or _BY_SUFFIX.get(suffix(options.destination))
    if logic is None:
        raise RaspError("say which logic to write", hint="use --to ltl or --to logic")
    language = read_language(options)
    if language.notation == "model":
        with Progress("reading the tensors"):
            program = program_of(language.value)
    else:
        program = language.program(None if language.notation in ("program", "ltl") else "brasp")
    with Progress("writing the formula"):
        write = program.to_ltl if logic == "ltl" else program.to_logic
        text = write(output=options.output if language.notation == "program" else None, alphabet=options.alphabet)
    deliver(text, options.destination)
