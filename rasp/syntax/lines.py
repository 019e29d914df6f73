"""Finds where statements end in text that arrives a line at a time."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from rasp.errors import RaspError
from rasp.syntax.parser import Unfinished, bracket_balance, parse
from rasp.syntax.source import text_source
from rasp.syntax.tree import Command, Def, For

_COMMENT = re.compile(r"#.*")


def is_complete(text: str) -> bool:
    """False only if the text stops in the middle of a statement. Text with an error in it is complete."""
    try:
        parse(text_source(text))
    except RaspError as error:
        return not isinstance(error, Unfinished)
    return True


def group_lines(lines: Iterable[str]) -> Iterator[str]:
    """Joins lines into texts that each hold whole statements, or an error.

    A text that ends with `;`, a block or a command is given at once. After any other, the next line is read first,
    since it may continue the statement.
    """
    held: list[str] = []
    depth = 0
    may_end = False
    for line in lines:
        line = line.rstrip("\r\n")
        if may_end and not _COMMENT.sub("", line).strip():
            held.append(line)
            continue
        if may_end and not _continues(line):
            yield "\n".join(held)
            held = []
        held.append(line)
        depth, may_end = depth + bracket_balance(line), False
        # Parsing a long bracket again at each of its lines would be quadratic.
        if depth > 0 and len(held) > 50:
            continue
        closed = _closed("\n".join(held))
        if closed:
            yield "\n".join(held)
            held, depth = [], 0
        may_end = closed is False
    if held:
        yield "\n".join(held)


def _closed(text: str) -> bool | None:
    """Whether nothing can continue the text. None if something must."""
    try:
        source = text_source(text)
        statements = parse(source)
    except RaspError as error:
        return None if isinstance(error, Unfinished) else True
    if not statements or isinstance(statements[-1], Command | Def | For):
        return True
    return ";" in _COMMENT.sub("", source.text[statements[-1].end :])


def _continues(line: str) -> bool:
    return re.match(r"\s*(?:(?:and|or|if|in|not\s+in)\b|[^\w\s\"@{])", line) is not None
