"""Cuts the REPL's input into statements, commands and formulas."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from rasp.errors import RaspError
from rasp.shell.repl import shorthand
from rasp.shell.repl.commands import COMMANDS
from rasp.syntax import parse, text_source
from rasp.syntax.lines import group_lines, is_complete

_COMMAND = re.compile(r"\s*:(\w*)")
_FORMULA_START = re.compile(r"\s*(?:!(?!=)|[¬⊤⊥◀▶])")  # signs that cannot go on with the line before


def is_command(text: str) -> bool:
    return _COMMAND.match(text) is not None


def is_ready(text: str, lookup: shorthand.Lookup) -> bool:
    """Whether Enter should run the text, and not add a line to it."""
    *_, last = "", *statements_and_commands(text.split("\n"), lookup)
    if is_command(last) or shorthand.has_bracket_word(last, lookup):
        return True
    return is_complete(last) and not _waits_as_formula(last)


def statements_and_commands(lines: Iterable[str], lookup: shorthand.Lookup) -> Iterator[str]:
    """Groups lines into whole statements, and yields each colon command and each formula by itself.

    A line such as `: 0` is no command when it follows `rightmost [j < i] x(j)`: it gives that attention's default.
    """
    source = iter(lines)
    held: list[str] = []
    apart: list[str] = []  # a line that the grouping of statements must not see

    def until_apart() -> Iterator[str]:
        yield from list(held)
        for line in source:
            if _is_known_command(line) or (_stands_apart(line) and is_complete("\n".join(held))):
                apart.append(line.rstrip("\n"))
                return
            held.append(line.rstrip("\n"))
            yield line

    while True:
        for text in group_lines(until_apart()):
            del held[: text.count("\n") + 1]
            yield from _with_counts_apart(text)
        if not apart:
            return
        text = apart.pop()
        held.clear()
        # Only now have the lines before it run, so that its names can be looked up.
        if shorthand.may_hide_brackets(text) and not shorthand.has_bracket_word(text, lookup):
            held.append(text)
            continue
        while not is_command(text) and _waits_as_formula(text) and (line := next(source, None)) is not None:
            if _is_known_command(line):
                yield text
                text = line
            else:
                text += "\n" + line.rstrip("\n")
        yield text


def _is_known_command(line: str) -> bool:
    return bool((command := _COMMAND.match(line)) and command[1] in COMMANDS)


def _stands_apart(line: str) -> bool:
    if is_command(line) or _FORMULA_START.match(line):
        return True
    if re.match(r"\s*(?:and|or|if|in|not\s+in)\b", line):
        return False
    return shorthand.may_hide_brackets(line) or (line.lstrip()[:1].isalpha() and _waits_as_formula(line))


def _waits_as_formula(text: str) -> bool:
    """It is no statement, and no start of one, but more lines could make it a formula."""
    return shorthand.is_open_formula(text) and is_complete(text) and _last_statement_end(text) is None


def _last_statement_end(text: str) -> int | None:
    """None if the text does not parse."""
    try:
        return max((statement.end for statement in parse(text_source(text))), default=0)
    except RaspError:
        return None


def _with_counts_apart(text: str) -> Iterator[str]:
    """A line such as `#[j <= i] Q_a(j)` is grouped as a comment. It is a formula unless it is inside a statement."""
    lines = text.split("\n")
    if not any(map(shorthand.starts_as_count, lines)) or (end := _last_statement_end(text)) is None:
        yield text
        return
    start = 0
    for number in range(text.count("\n", 0, end) + bool(end), len(lines)):
        if shorthand.starts_as_count(lines[number]):
            yield from ["\n".join(lines[start:number])] if start < number else ()
            yield lines[number]
            start = number + 1
    yield from ["\n".join(lines[start:])] if start < len(lines) else ()
