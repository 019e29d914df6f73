"""Values, words and tables as text for people, and as JSON for programs."""

from __future__ import annotations

import json
import math
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from rasp.shell.display.terminal import BAD, GOOD, LABEL, VALUE, columns, paint

_LONGEST_WORD = 60  # characters of a word that is only being named
_LARGE = 1e5  # a smaller real shows six digits, and any other shows one decimal


def in_full(spell: Callable[[Any], str], value: Any) -> str:
    """Spells a value even if it holds an integer of over 4,300 digits, which Python refuses by default."""
    try:
        return spell(value)
    except ValueError:
        limit = sys.get_int_max_str_digits()
        sys.set_int_max_str_digits(0)
        try:
            return spell(value)
        finally:
            sys.set_int_max_str_digits(limit)


def cell(value: Any) -> str:
    """One value. A string is quoted only where it would be invisible or fall apart, and a fault is `!`."""
    if isinstance(value, str):
        if not value.isprintable():
            return json.dumps(value)
        return f'"{value}"' if not value or " " in value else value
    if isinstance(value, bool):
        return "T" if value else "F"
    if isinstance(value, float):
        return repr(float(f"{value:.6g}") if abs(value) < _LARGE else round(value, 1))
    return "!" if value is None else in_full(str, value)


def cells(values: Sequence[Any]) -> list[str]:
    """`cell` of each value. Each distinct value is spelled once, since a long word has few of them.

    Large reals that would read alike keep their digits. Small ones do not, since a model's differ by its rounding.
    """
    if len(set(map(type, values))) > 1:  # a dict would spell 1 and True alike
        return list(map(cell, values))
    spelled = {value: cell(value) for value in set(values)}
    large = [value for value in spelled if isinstance(value, float) and abs(value) >= _LARGE]
    sharing = Counter(spelled[value] for value in large)
    spelled |= {value: repr(float(value)) for value in large if sharing[spelled[value]] > 1}
    return list(map(spelled.__getitem__, values))


def quoted_word(tokens: Sequence[Any], whole: bool = False) -> str:
    """A word in quotes, as it would be typed. A long word is cut short unless `whole` is set."""
    spellings = list(map(str, tokens))
    text = ("" if set(map(len, spellings)) <= {1} else " ").join(spellings)
    cut = not whole and len(text) > _LONGEST_WORD
    text = text[:_LONGEST_WORD] if cut else text
    quoted = f'"{text}"' if text.isprintable() else json.dumps(text)
    return f"{quoted}... {len(tokens):,} tokens" if cut else quoted


def verdict_word(accepted: bool) -> str:
    return paint("accept", GOOD) if accepted else paint("reject", BAD)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    from prompt_toolkit.utils import get_cwidth

    return get_cwidth(text)


def right(text: str, size: int) -> str:
    return " " * (size - width(text)) + text


def left(text: str, size: int) -> str:
    return text + " " * (size - width(text))


def sequence_table(rows: Iterable[tuple[str, Sequence[Any]]], indent: str = "") -> Iterator[str]:
    """A row per sequence and a column per position, the tokens first. On a terminal it is folded to fit."""
    names, values = zip(*rows)
    names = tuple(name if name.isprintable() else json.dumps(name) for name in names)
    texts = list(map(cells, values))
    margin = max(map(width, names))
    sizes = [max(map(width, column)) for column in zip(*texts)]
    screen = columns()
    for start, end in _folds(sizes, screen - len(indent) - margin - 2 if screen else math.inf):
        if start:
            yield indent + paint(f"from position {start:,}:", LABEL)
        for row, (name, text) in enumerate(zip(names, texts)):
            line = " ".join(map(right, text[start:end], sizes[start:end]))
            yield f"{indent}{paint(left(name, margin), LABEL)}  {paint(line, VALUE) if row else line}"


def _folds(sizes: Sequence[int], room: float) -> Iterator[tuple[int, int]]:
    start = used = 0
    for position, size in enumerate(sizes):
        if position > start and used + size > room:
            yield start, position
            start, used = position, 0
        used += size + 1
    yield start, len(sizes)


def aligned(rows: Sequence[Sequence[str]], numbers: bool = False) -> list[str]:
    """Pads the cells into columns, which are aligned left, or right if they hold `numbers`."""
    sizes = [max(map(width, column)) for column in zip(*rows)]
    return ["  ".join(map(right if numbers else left, row, sizes)).rstrip() for row in rows]


def report(fields: Mapping[str, str]) -> list[str]:
    margin = max(map(len, fields))
    return [f"{paint(name.ljust(margin), LABEL)}  {text}" for name, text in fields.items()]


def json_line(record: Mapping[str, Any]) -> str:
    return in_full(_json, record)


def _json(record: Mapping[str, Any]) -> str:
    try:
        return json.dumps(record, allow_nan=False)
    except ValueError:  # JSON has no infinity and no NaN, so they become strings
        return json.dumps(json.loads(json.dumps(record), parse_constant=str))
