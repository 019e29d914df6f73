"""`rasp check`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import asdict

from rasp.shell.arguments import Parser
from rasp.shell.display.reports import info_report
from rasp.shell.display.tables import json_line
from rasp.shell.display.terminal import say, say_all
from rasp.shell.paths import open_program


def add_arguments(parser: Parser) -> None:
    parser.positional("program", "a .rasp file")
    parser.output()
    parser.define()
    parser.flag("--json", help="print the report as JSON")


def run(options: Namespace) -> None:
    from rasp.checker import describe
    from rasp.runners import runner_of

    program = open_program(options.program, options.define)
    built = runner_of(program).built
    output = built.output if options.output is None else built.select(options.output)
    info = program.info if output is None or options.output is None else describe(built, output.node)
    decoder = built.next is not None and options.output is None
    if options.json:
        record = asdict(info) | {"options": sorted(info.options)}
        say(json_line(record | {"output": output and output.name, "decoder": decoder}))
    elif output is None:
        say(f"{options.program} has no errors, and defines no sequence")
    else:
        say_all(info_report(output.name, info, decoder))
