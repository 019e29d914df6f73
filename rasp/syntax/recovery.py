"""Reads a text to its end, whatever errors it has.

The parser stops at its first error. Here the statement that holds the error is cut out, and the text on each side of it
is read by itself. The cut begins where the parser began that statement. Where it ends is a guess from the layout: at
the brace that closes its block, or before the next line that looks like a new statement.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator

from rasp.errors import RaspError, Source
from rasp.syntax import cr
from rasp.syntax.parser import Reader, require_few_operators, scan
from rasp.syntax.tree import Broken, Command, Name, Statement

MAX_ERRORS = 100

_NAMES = r"[^\W\d]\w*(?:[ \t]*,[ \t]*[^\W\d]\w*)*"
_HEAD = re.compile(
    rf"(?:def|for|load|set|draw|exit|quit)\b|@\w|\S+?[ \t]*\(\w+\)[ \t]*(?::=|≔)|{_NAMES}[ \t]*[-+*/%^]*=(?!=)"
)
_BOUND = re.compile(
    rf"(?:^|[;{{])[ \t]*(?:def[ \t]+(\w+)|for[ \t]+({_NAMES})"
    rf"|({_NAMES})[ \t]*(?:\([^()\n]*\)[ \t]*)?(?:[-+*/%^:]*=(?!=)|≔))",
    re.MULTILINE,
)
_LINE = re.compile(r"\n([ \t]*)(?=[^\s#])")
_BLOCK = re.compile(r"(?:def|for|if|while)\b")


def parse_past_errors(source: Source) -> list[Statement | Broken]:
    """In order. It has a broken piece just when `parse` raises. Past `MAX_ERRORS`, the rest is one broken piece."""
    text = source.text
    try:
        require_few_operators(source)
    except RaspError as error:
        return [Broken(0, len(text), error, ())]
    if cr.is_cr(source):
        return list(cr.read_lines(source))
    pieces: list[Statement | Broken] = []
    pending, errors = [(0, len(text))], 0
    while pending:
        first, last = pending.pop()
        reader = Reader(source, first, last)
        try:
            pieces += reader.read()
        except RaspError as error:
            assert error.origin is not None
            if not errors and cr.recognises(text):
                return [Broken(0, len(text), cr.misnamed(error), ())]
            errors += 1
            starts = [first, *reader.starts]
            start = starts[bisect_right(starts, error.origin.span.start) - 1]
            end = last if errors >= MAX_ERRORS else _end_of_broken(text, start, last)
            own = _own_error(source, start, end, error)
            pieces.append(Broken(start, end, own, tuple(_names_bound(text, start, end))))
            pending += [part for part in ((end, last), (first, start)) if part[0] < part[1]]
    pieces.sort(key=lambda piece: piece.start)
    exits = (at + 1 for at, piece in enumerate(pieces) if isinstance(piece, Command) and piece.words == ("exit",))
    return pieces[: next(exits, None)]


def _own_error(source: Source, start: int, end: int, error: RaspError) -> RaspError:
    """An unfinished `x = 1 +` runs on into the next statement, where the parser stops. That one is not to blame."""
    assert error.origin is not None
    head = _HEAD.match(source.text, line.end()) if (line := _LINE.match(source.text, end)) else None
    if head and head.start() <= error.origin.span.start < head.end():
        try:
            Reader(source, start, end).read()
        except RaspError as alone:
            return RaspError(alone.message.replace("the text ends", "the statement ends"), alone.origin, alone.hint)
    return error


def _end_of_broken(text: str, start: int, last: int) -> int:
    after = start
    is_block = bool(_BLOCK.match(text, start))
    if is_block and (closed := _end_of_block(text, start, last)):
        after = closed
    line_start = text.rfind("\n", 0, start) + 1
    indent = len(text[line_start:start]) - len(text[line_start:start].lstrip())
    for line in _LINE.finditer(text, after, last):
        head = _HEAD.match(text, line.end())
        if len(line[1]) <= indent and head:
            # With no indent and no brace to go by, a function lasts until it has returned.
            in_function = is_block and after == start and _returns_before_next_def(text, line.end(), last)
            if not in_function:
                return line.start()
    return last


def _returns_before_next_def(text: str, start: int, last: int) -> bool:
    word = re.compile(r"^[ \t]*(return)\b|\bdef\b", re.MULTILINE).search(text, start, last)
    return bool(word and word[1])


def _end_of_block(text: str, start: int, last: int) -> int | None:
    """After the first `}` that leaves no brace open. A block opens before any other statement begins."""
    depth = 0
    for kind, begin, end in scan(text[start:last]):
        if depth == 0 and begin > 0 and text[start + begin - 1] == "\n" and _HEAD.match(text, start + begin):
            return None
        depth += (kind == "LBRACE") - (kind == "RBRACE")
        if kind == "RBRACE" and depth <= 0:
            return start + end
    return None


def _names_bound(text: str, start: int, end: int) -> Iterator[Name]:
    """A broken function binds only its own name. Any other text may have meant to define the first word in it."""
    piece = text[start:end]
    heads = list(_BOUND.finditer(piece))
    spans = [head.span(head.lastindex or 0) for head in (heads[:1] if heads and heads[0][1] else heads)]
    if not (heads and heads[0].start() == 0) and (word := re.match(r"(?:def\s+)?(\w+)", piece)):
        spans.append(word.span(1))
    for first, last in spans:
        for name in re.compile(r"\w+").finditer(piece, first, last):
            yield Name(start + name.start(), start + name.end(), name[0])
