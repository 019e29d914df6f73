"""Finds where statements end in text that arrives a line at a time."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto

from rasp.errors import RaspError
from rasp.syntax.parser import Unfinished, bracket_balance, parse
from rasp.syntax.source import text_source
from rasp.syntax.tree import Command, Def, For

_COMMENT = re.compile(r"#.*")
_STRING_OR_COMMENT = re.compile(r"""("[^"]*"|'[^']*')|#.*""")
_CONTINUATION = re.compile(r"\s*(?:(?:and|or|if|in|not\s+in)\b|[^\w\s\"'@{])")
_DANGLING = re.compile(r"(?:\b(?:and|or|not|if|else|in)|[-+*/%^<>=&|,:?∧∨→↔−])\s*$")
_INSIDE_A_BLOCK = re.compile(r"[\s)\]}#]|$")
_BLOCK_HEAD = re.compile(r"(?:def|for)\b.*\{")
_LONG = 20  # lines; parsing a longer statement again at each of its lines would be quadratic


class _State(Enum):
    OPEN = auto()  # something must follow
    MAY_END = auto()
    CLOSED = auto()
    BROKEN = auto()


def is_complete(text: str) -> bool:
    """False only if the text stops in the middle of a statement. Text with an error in it is complete."""
    return _state(text) is not _State.OPEN


def group_lines(lines: Iterable[str]) -> Iterator[str]:
    """Joins lines into texts that each hold whole statements, or an error.

    A text that ends with `;`, a block or a command is given at once. After any other, the next line is read first,
    since it may continue the statement. An error inside a block takes the block's indented lines with it.
    """
    held: list[str] = []
    depth, state = 0, _State.OPEN
    for line in lines:
        line = line.rstrip("\r\n")
        code = _STRING_OR_COMMENT.sub(r"\1", line).rstrip()
        if state is _State.MAY_END and not code:
            held.append(line)
            continue
        goes_on = _INSIDE_A_BLOCK if state is _State.BROKEN else _CONTINUATION
        unchecked = state is _State.MAY_END and len(held) > _LONG
        ends = state is not _State.OPEN and not goes_on.match(line) and not (depth > 0 and _is_flat_block(held))
        if ends and (not unchecked or is_complete("\n".join(held))):
            yield "\n".join(held)
            held, depth, state = [], 0, _State.OPEN
        held.append(line)
        depth += bracket_balance(line)
        if state is not _State.BROKEN:
            state = (len(held) > _LONG and _state_of_long(code, depth)) or _state("\n".join(held))
        if state is _State.CLOSED or (state is _State.BROKEN and depth <= 0):
            yield "\n".join(held)
            held, depth, state = [], 0, _State.OPEN
    if held:
        yield "\n".join(held)


def _is_flat_block(held: list[str]) -> bool:
    """One whose body is not indented, so that only its brace tells where it ends."""
    return len(held) > 1 and bool(_BLOCK_HEAD.match(held[0])) and not _INSIDE_A_BLOCK.match(held[1])


def _state_of_long(code: str, depth: int) -> _State | None:
    """What the last line alone tells, if anything."""
    if depth > 0 or _DANGLING.search(code):
        return _State.OPEN
    return None if code.endswith((";", "}")) else _State.MAY_END


def _state(text: str) -> _State:
    try:
        source = text_source(text)
        statements = parse(source)
    except RaspError as error:
        return _State.OPEN if isinstance(error, Unfinished) else _State.BROKEN
    if not statements or isinstance(statements[-1], Command | Def | For):
        return _State.CLOSED
    return _State.CLOSED if ";" in _COMMENT.sub("", source.text[statements[-1].end :]) else _State.MAY_END
