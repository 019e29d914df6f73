"""`:rebuild`."""

from __future__ import annotations

from argparse import Namespace

from rasp.errors import RaspError, did_you_mean
from rasp.shell.arguments import Parser
from rasp.shell.display.terminal import say
from rasp.shell.repl.workspace import Workspace


def add_arguments(parser: Parser) -> None:
    parser.positional("names", "a name that was redefined; default: all of them", "NAME", nargs="*", default=[])


def run(workspace: Workspace, options: Namespace) -> None:
    waiting = workspace.history.waiting()
    for name in options.names:
        if name not in waiting:
            causes = " ".join(cause for cause, left in waiting.items() if name in left)
            known = name in workspace.session.names
            guess = None if known else did_you_mean(name, waiting)
            hint = f"name what was redefined: `:rebuild {causes}`" if causes else guess
            raise RaspError(f"nothing can be moved from an old `{name}` to a new one", hint=hint)
    if not waiting:
        return say("there is nothing to rebuild")
    workspace.rebuild(list(dict.fromkeys(options.names or waiting)))
