"""What a name can hold while a program is built."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rasp.errors import Source
from rasp.graph.nodes import Node
from rasp.syntax.tree import Def
from rasp.words import Atom

# An atom, a list, a dict, or one of the classes below.
Value = Any


@dataclass(frozen=True, slots=True)
class Sop:
    """A whole sequence."""

    node: Node


@dataclass(frozen=True, slots=True)
class Selector:
    """A Boolean for each pair of positions: `node` reads i, and j through `Key`."""

    node: Node


@dataclass(frozen=True, eq=False, slots=True)
class PositionVariable:
    """A position variable, such as the `i` of a definition or the `j` of an attention. Inner ones count higher."""

    name: str
    serial: int


@dataclass(frozen=True, slots=True)
class At:
    """A value at a position. With two variables, `node` reads the outer as its i and the inner as its j."""

    node: Node
    variables: tuple[PositionVariable, ...]


@dataclass(frozen=True, slots=True)
class Application:
    """`target(word)`, not yet run. `rasp.builder.applications` makes a list of it."""

    target: Sop | Selector
    word: str | tuple[Atom, ...]


@dataclass(frozen=True, slots=True)
class ComparisonSign:
    """The third argument of `select`."""

    op: str


@dataclass(eq=False, slots=True)
class Scope:
    names: dict[str, Value] = field(default_factory=dict)
    parent: Scope | None = None
    depth: int = field(init=False)

    def __post_init__(self) -> None:
        self.depth = self.parent.depth + 1 if self.parent else 0

    def holder(self, name: str) -> Scope | None:
        scope: Scope | None = self
        while scope is not None and name not in scope.names:
            scope = scope.parent
        return scope

    def visible(self) -> dict[str, Value]:
        names: dict[str, Value] = {}
        scope: Scope | None = self
        while scope is not None:
            names, scope = scope.names | names, scope.parent
        return names


@dataclass(frozen=True, eq=False, slots=True)
class Function:
    definition: Def
    source: Source
    scope: Scope
    defaults: dict[str, Value]

    @property
    def name(self) -> str:
        return self.definition.name.name

    @property
    def parameters(self) -> list[str]:
        return [name.name for name, _ in self.definition.parameters]


@dataclass(frozen=True, eq=False, slots=True)
class Builtin:
    """A function written in Python. `run` takes the site of the call, then at least `required` arguments."""

    name: str
    parameters: list[str]
    required: int
    run: Callable[..., Value]


_ATOMS = (int, float, str)
_NOUNS = {
    bool: "a Boolean",
    int: "a number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "a dict",
    Sop: "a sequence",
    Selector: "a selector",
    At: "a value at a position",
    Application: "a sequence run on a word",
    ComparisonSign: "a comparison sign",
    Function: "a function",
    Builtin: "a function",
}


def noun(value: Value) -> str:
    return _NOUNS[type(value)]


def is_atom(value: Value) -> bool:
    return isinstance(value, _ATOMS)
