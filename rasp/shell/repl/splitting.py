"""Cuts the REPL's input into statements and commands."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from rasp.shell.repl.commands import COMMANDS
from rasp.syntax.lines import group_lines, is_complete

_COMMAND = re.compile(r"\s*:(\w*)")


def is_command(text: str) -> bool:
    return _COMMAND.match(text) is not None


def is_ready(text: str) -> bool:
    """Whether Enter should run the text, and not add a line to it."""
    *_, last = "", *statements_and_commands(text.split("\n"))
    return is_command(last) or is_complete(last)


def statements_and_commands(lines: Iterable[str]) -> Iterator[str]:
    """Groups lines into whole statements, and yields each colon command by itself.

    A line such as `: 0` is no command when it follows `rightmost [j < i] x(j)`: it gives that attention's default.
    """
    source = iter(lines)
    held: list[str] = []
    commands: list[str] = []

    def until_command() -> Iterator[str]:
        for line in source:
            command = _COMMAND.match(line)
            if command and (command[1] in COMMANDS or is_complete("\n".join(held))):
                commands.append(line)
                return
            held.append(line.rstrip("\n"))
            yield line

    while True:
        for text in group_lines(until_command()):
            del held[: text.count("\n") + 1]
            yield text
        if not commands:
            return
        yield commands.pop()
