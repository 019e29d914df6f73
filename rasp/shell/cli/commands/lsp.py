"""`rasp lsp`."""

from __future__ import annotations

import sys
from argparse import Namespace
from importlib.util import find_spec

from rasp.errors import RaspError
from rasp.shell.arguments import Parser
from rasp.shell.display.terminal import note


def add_arguments(parser: Parser) -> None:
    parser.add_argument("--time-limit", type=float, default=20, metavar="SECONDS", help="for one answer (default: 20)")
    parser.flag("--stdio", help="use the standard input and output, as it does anyway; some editors pass this")


def run(options: Namespace) -> None:
    if not options.time_limit > 0:
        raise RaspError("--time-limit takes a number of seconds above 0")
    if find_spec("pygls") is None:
        hint = 'run `pip install "pygls>=2"`, or `pip install ".[editor]"` in a checkout of rasp'
        raise RaspError("the language server needs pygls, which is not installed", hint=hint)
    from rasp.shell.lsp.server import serve

    if sys.stdin.isatty():
        note("waiting for an editor to speak; docs/editor.md says how to set one up. Ctrl-D ends this.")
    serve(options.time_limit)
