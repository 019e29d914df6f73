"""Reads statements and commands, from a terminal or a pipe, and answers each."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from rasp.errors import RaspError
from rasp.shell.display.terminal import NOT_TEXT, Progress, complain, is_screen, say, write
from rasp.shell.repl.dispatch import meant_as_command, run_command
from rasp.shell.repl.splitting import is_command, is_ready, statements_and_commands
from rasp.shell.repl.statements import run_text
from rasp.shell.repl.workspace import Workspace


def read_and_answer(path: str | None, define: Mapping[str, object]) -> None:
    typed = sys.stdin.isatty()
    workspace = Workspace(screen=typed and is_screen(sys.stdout))
    if define and path is None:
        raise RaspError("--define is for a program, and none is given", hint="as in `rasp repl FILE --define N=11`")
    if define and path is not None:
        workspace.set_parameters(path, define)
    if not typed and sys.stdout.isatty():
        os.environ["NO_COLOR"] = "1"  # piped input gets the same text wherever the output goes
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="surrogateescape", newline=None)
    if typed:
        say("RASP. Type :help for help, and Ctrl-D to leave.")
    if path is None:
        workspace.announce_example()
    else:
        try:
            workspace.load(path)
        except RaspError as error:
            complain(error, sys.stdout)
    if not typed:
        return _run_lines(workspace, _checked(sys.stdin), alone=False)
    if is_screen(sys.stdout):
        from rasp.shell.repl.line_editor import Editor

        read = Editor(workspace).read
    else:
        read = partial(_read_plainly, workspace)
    while not workspace.is_over:
        try:
            text = read()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        try:
            _run_lines(workspace, text.split("\n"), alone="\n" not in text.strip())
        except KeyboardInterrupt:
            workspace.examples.forget()
            say("", "interrupted; the definitions are kept")


def _read_plainly(workspace: Workspace) -> str:
    """Reads with no line editor, for a terminal that cannot move its cursor or output that is redirected."""
    try:
        text = _ask(">> ")
        while not is_ready(text, workspace.lookup):
            text += "\n" + _ask(".. ")
    except (KeyboardInterrupt, EOFError):
        write("\n")
        raise
    return text


def _ask(prompt: str) -> str:
    # Not `input`, which misses a Ctrl-C that comes just after its prompt.
    write(prompt)
    if not (line := sys.stdin.readline()):
        raise EOFError
    return line.removesuffix("\n")


def _checked(lines: Iterable[str]) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if NOT_TEXT.search(line):
            hint = "save the program with the encoding UTF-8"
            raise RaspError(f"standard input, line {number}: this is not UTF-8 text", hint=hint)
        yield line


def _run_lines(workspace: Workspace, lines: Iterable[str], alone: bool) -> None:
    """An error drops its statement, and the rest goes on."""
    for text in statements_and_commands(lines, workspace.lookup):
        try:
            if is_command(text) or (text.strip() == "help" and "help" not in workspace.session.names):
                run_command(workspace, text)
            else:
                with Progress("working"):
                    run_text(workspace, text, alone)
        except RaspError as error:
            error.hint = meant_as_command(text) or error.hint
            complain(error, sys.stdout)
        except MemoryError:
            workspace.examples.forget()
            complain(RaspError("out of memory", hint="try a shorter example"), sys.stdout)
        except OSError:
            raise
        except Exception:
            workspace.examples.forget()
            sys.excepthook(*sys.exc_info())
            say("this is a bug in rasp; the definitions are kept")
        if workspace.is_over:
            return
