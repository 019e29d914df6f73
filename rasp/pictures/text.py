"""Values and names as short, visible text. Each format escapes the result in its own way."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from rasp.errors import RaspError

_NUMBER = re.compile(r"-?[\d.]+(e[+-]\d+)?")


def printable(text: str) -> str:
    """Control, direction and other invisible characters are written as Python writes them."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def cell(value: object) -> str:
    """With all its digits. Booleans are 1 and 0, as in the papers. None is a fault."""
    if isinstance(value, str):
        return printable(value).replace(" ", "␣") or '""'
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(float(value))
    if isinstance(value, int):
        # Python refuses to write very long integers in decimal.
        return str(int(value)) if value.bit_length() <= 1024 else f"{'-' * (value < 0)}≈2^{value.bit_length() - 1}"
    return "?" if value is None else cell(str(value))


def cells(values: Sequence[object]) -> list[str]:
    """A row of values with its reals rounded, except where that would make two alike or pass one off as whole."""
    rounded = {value: _rounded(value) for value in values if isinstance(value, float) and not value.is_integer()}
    sharing = Counter(rounded.values())
    brief = {value: near for value, near in rounded.items() if sharing[near] == 1 and not near.is_integer()}
    return [cell(brief.get(value, value) if isinstance(value, float) else value) for value in values]


def _rounded(value: float) -> float:
    return float(f"{value:.6g}") if abs(value) < 1e4 else round(value, 2)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def labels(texts: Sequence[str], most: int) -> list[str]:
    """Shortens each text, unless it would then read like another. A number keeps its digits."""
    sharing = Counter(shortened(text, most) for text in set(texts))
    return [
        text if sharing[shortened(text, most)] > 1 or _NUMBER.fullmatch(text) else shortened(text, most)
        for text in texts
    ]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def table_of(trace: Mapping[str, Iterable[Any]]) -> list[tuple[str, list[Any]]]:
    """Each name with its values as Python's own types. Users may pass a dict of just the rows that they want."""
    if not isinstance(trace, Mapping) or not all(isinstance(values, Iterable) for values in trace.values()):
        raise RaspError("a trace maps each name to its values", hint="`program.trace(word)` gives one")
    rows = [
        (str(name), [value.item() if isinstance(value, np.generic) else value for value in values])
        for name, values in trace.items()
    ]
    if len({len(values) for _, values in rows}) != 1 or not rows[0][1]:
        raise RaspError("a trace has at least one row, and its rows have the same length, 1 or more")
    return rows
