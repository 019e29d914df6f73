"""`:save`."""

from __future__ import annotations

import os
import sys
from argparse import Namespace

from rasp.errors import RaspError
from rasp.files import write_atomically
from rasp.shell.arguments import Parser
from rasp.shell.display.terminal import say, warn
from rasp.shell.paths import refuse_cr
from rasp.shell.repl.operands import typed_path
from rasp.shell.repl.token_tests import declare_tried_tokens
from rasp.shell.repl.workspace import Workspace


def add_arguments(parser: Parser) -> None:
    parser.positional("file", "the program to write")
    parser.flag("--force", help="replace a file that exists")


def run(workspace: Workspace, options: Namespace) -> None:
    path = typed_path(options.file)
    path += "" if os.path.splitext(path)[1] else ".rasp"
    refuse_cr(path)
    if not workspace.session.names:
        raise RaspError("nothing is defined yet, so there is nothing to save")
    if not options.force and os.path.isfile(path) and workspace.saved.get(os.path.realpath(path)) != _stamp(path):
        raise RaspError(f"{path} exists", hint=f"to replace it: :save {options.file} --force")
    declare_tried_tokens(workspace)
    text, losses = workspace.transcript.program(
        workspace.whole(), workspace.session.names, workspace.examples.chosen, path
    )
    write_atomically(path, text.encode(errors="backslashreplace"))
    workspace.saved[os.path.realpath(path)] = _stamp(path)
    for loss in losses:
        warn(RaspError(loss), sys.stdout)
    say(f"wrote {path}")


def _stamp(path: str) -> tuple[int, int]:
    """The file's time and size, which show whether something else has written it since `:save` did."""
    status = os.stat(path)
    return status.st_mtime_ns, status.st_size
