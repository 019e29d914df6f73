"""What a running program has to tell. The builder prints nothing: the shell listens for these."""

from __future__ import annotations

from dataclasses import dataclass

from rasp.builder.values import Sop, Value
from rasp.errors import Origin, RaspError, Source
from rasp.syntax.tree import Load
from rasp.words import Atom


@dataclass(frozen=True, slots=True)
class Bound:
    """A top-level assignment, definition or `def`, outside any loop."""

    name: str
    value: Value
    origin: Origin


@dataclass(frozen=True, slots=True)
class Shown:
    """A top-level bare expression. `name` is the variable that it mentions, or "out"."""

    name: str
    value: Value
    origin: Origin


@dataclass(frozen=True, slots=True)
class Drawn:
    name: str
    sequence: Sop
    word: str | tuple[Atom, ...] | None
    origin: Origin


@dataclass(frozen=True, slots=True)
class Commanded:
    """A classic REPL command, from a loaded file too. `words` are as in `rasp.syntax.tree.Command`."""

    words: tuple[str, ...]
    example: str | tuple[Atom, ...] | None
    origin: Origin


@dataclass(frozen=True, slots=True)
class Loading:
    """A top-level `load` has found its file, and is about to read it. Nothing inside it is `Bound` or `Shown`."""

    path: str
    library: bool


@dataclass(frozen=True, slots=True)
class Loaded:
    """It has ended. `bound` holds the file's public names, each at the place of its last binding."""

    path: str
    bound: tuple[Bound, ...]
    source: Source
    statement: Load


@dataclass(frozen=True, slots=True)
class Warned:
    warning: RaspError


Event = Bound | Shown | Drawn | Commanded | Loading | Loaded | Warned
