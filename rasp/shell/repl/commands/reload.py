"""`:reload`."""

from __future__ import annotations

from argparse import Namespace

from rasp.errors import RaspError
from rasp.shell.arguments import Parser
from rasp.shell.repl.operands import typed_path
from rasp.shell.repl.workspace import Workspace


def add_arguments(parser: Parser) -> None:
    parser.positional("file", "a file", nargs="?")


def run(workspace: Workspace, options: Namespace) -> None:
    path = typed_path(options.file) if options.file else workspace.last_loaded
    if path is None:
        raise RaspError("no file has been loaded", hint='load "FILE"')
    workspace.load(path)
