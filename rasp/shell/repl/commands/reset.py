"""`:reset`."""

from __future__ import annotations

from argparse import Namespace

from rasp.shell.arguments import Parser
from rasp.shell.repl.workspace import Workspace


def add_arguments(parser: Parser) -> None:
    """It takes none."""


def run(workspace: Workspace, _: Namespace) -> None:
    workspace.reset()
    workspace.announce_example()
