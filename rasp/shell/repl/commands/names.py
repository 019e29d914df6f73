"""`:names`."""

from __future__ import annotations

from argparse import Namespace

from rasp.shell.arguments import Parser
from rasp.shell.display.tables import aligned
from rasp.shell.display.terminal import say_all
from rasp.shell.repl.value_kinds import described
from rasp.shell.repl.workspace import Workspace


def add_arguments(parser: Parser) -> None:
    parser.flag("--all", help="built-in ones too")


def run(workspace: Workspace, options: Namespace) -> None:
    names = (dict(workspace.session.predefined) if options.all else {}) | workspace.session.names
    rows = aligned([[name, described(value)] for name, value in names.items()])
    say_all(rows or ["nothing is defined yet; `:names --all` lists what is built in"])
