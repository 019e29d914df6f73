"""A pattern as a tree, whichever syntax it was written in."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias

from rasp.errors import RaspError

MAX_PATTERN_SIZE = 100_000


@dataclass(frozen=True)
class Character:
    """One character that `test`, a pattern of `re`, matches.

    `named` has the ranges of code points that it lists, and is None for a class such as `.` or `[^a]`. If it is
    `required`, some token must have it.
    """

    test: str
    named: tuple[tuple[int, int], ...] | None
    required: bool = False


class Symbol(Enum):
    ANY_TOKEN = "Σ"
    START = "^"
    END = "\\Z"
    END_OR_LAST_NEWLINE = "$"


@dataclass(frozen=True, eq=False)
class Sequence:
    """With no items, it is the empty word."""

    items: tuple[Expression, ...]


@dataclass(frozen=True, eq=False)
class Choice:
    """With no options, it is the empty language."""

    options: tuple[Expression, ...]


@dataclass(frozen=True, eq=False)
class Repeat:
    body: Expression
    least: int
    most: int | None


Expression: TypeAlias = Character | Symbol | Sequence | Choice | Repeat


def limit_size(size: int) -> None:
    if size > MAX_PATTERN_SIZE:
        raise RaspError(f"with its repeats written out, the pattern is over the limit of {MAX_PATTERN_SIZE:,} parts")
