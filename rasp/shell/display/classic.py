"""The layouts of the original interpreter, to the space and the tab, because scripts read them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from rasp.builder.values import Builtin, ComparisonSign, Function, Value, noun
from rasp.shell.display.tables import in_full, right, width
from rasp.shell.display.terminal import LABEL, VALUE, paint
from rasp.words import Word

CONSOLE = "<repl>"

_ROW = " \t\t\t "


def _item(value: Any, rounded: bool = True) -> str:
    if isinstance(value, bool):
        return "T" if value else "F"
    if isinstance(value, str):
        return value if value.isprintable() else ascii(value)[1:-1]
    return in_full(str, round(value, 3) if rounded else value)


def _type(values: Sequence[Any]) -> str:
    types = set(map(type, values))
    return "strings" if str in types else "floats" if float in types else "ints" if int in types else "bools"


def is_constant(values: Sequence[Any]) -> bool:
    return len(values) > 1 and len(set(values)) == 1


def short_sequence(values: Sequence[Any]) -> str:
    if is_constant(values):
        return f"{paint(f'[{_item(values[0])}]*{len(values)}', VALUE)} ({_type(values)})"
    return f"{paint('[' + ', '.join(map(_item, values)) + ']', VALUE)} ({_type(values)})"


def full_sequence(tokens: Sequence[Any], values: Sequence[Any]) -> Iterator[str]:
    rows = [[_item(value, rounded=False) for value in row] for row in (tokens, values)]
    size = max(width(text) for row in rows for text in row)
    for title, row, texts in zip(("input:   ", "output:  "), (tokens, values), rows):
        if _type(row) == "bools":
            commoner = max("FT", key=texts.count)
            texts = ["" if text == commoner else text for text in texts]
        yield f" \t\t{title}{' '.join(right(text, size) for text in texts)} \t ({_type(row)})"


def selector(tokens: Sequence[Any], grid: Sequence[Sequence[bool]]) -> Iterator[str]:
    labels = list(map(_item, tokens))
    yield f"{_ROW}    {' '.join(labels)}"
    for label, row in zip(labels, grid):
        yield f"{_ROW}{label} | {' '.join('1' if selected else ' ' for selected in row)}"


def word(example: Word) -> str:
    return f'"{_item(example)}"' if isinstance(example, str) else str(list(example))


def heading(kind: str, name: str) -> str:
    return f"     {paint(f'{kind}:', LABEL)} {name}"


def plain_value(name: str, value: Value) -> str:
    """The line for a value that needs no example: a number, a string, a function, or a list or dict of atoms."""
    if isinstance(value, Function | Builtin):
        return heading(f"{_home(value)} function", signature(value))
    if isinstance(value, list | dict):
        return heading(type(value).__name__, f"{name} = {paint(in_full(repr, value), VALUE)}")
    return f"    {paint('value:', LABEL)} {name} =  {paint(atom(value), VALUE)}"


def atom(value: Value) -> str:
    if isinstance(value, str):
        return f'"{_item(value)}"'
    if isinstance(value, int | float):
        return in_full(repr, value)
    return value.op if isinstance(value, ComparisonSign) else noun(value)


def signature(function: Function | Builtin) -> str:
    return f"{function.name}({', '.join(function.parameters)})"


def _home(function: Function | Builtin) -> str:
    if isinstance(function, Builtin):
        return "built-in"
    name = function.source.name
    return "console" if name == CONSOLE else name.removeprefix("<stdlib>/").removesuffix(".rasp")
