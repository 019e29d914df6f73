"""`:info`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from rasp.builder.values import Sop
from rasp.checker import check, describe
from rasp.errors import RaspError
from rasp.shell.arguments import Parser
from rasp.shell.display.reports import info_report
from rasp.shell.display.terminal import say, say_all
from rasp.shell.repl.token_tests import declare_tried_tokens
from rasp.shell.repl.value_kinds import described
from rasp.shell.repl.workspace import Workspace


def add_arguments(parser: Parser) -> None:
    parser.positional("name", "the output by default", nargs="?")


def run(workspace: Workspace, options: Namespace) -> None:
    name = options.name
    if name is not None and not name.isidentifier():
        raise RaspError(f"this command takes one name, not `{name}`")
    if name is not None and not isinstance(value := workspace.value(name), Sop):
        return say(f"{name}: {described(value)}")
    declare_tried_tokens(workspace)
    built = workspace.built(name)
    output = built.select(None)
    info = check(replace(built, dialect=None)) if built.next else describe(built, output.node)
    say_all(info_report(output.name, info, built.next is not None))
