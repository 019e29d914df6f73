"""The syntax tree. `start` and `end` are offsets into the text. Named tuples, because they are quick to make."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rasp.errors import RaspError
from rasp.words import Atom


class Literal(NamedTuple):
    start: int
    end: int
    value: Atom


class Name(NamedTuple):
    start: int
    end: int
    name: str


class Predefined(NamedTuple):
    """A predefined name, whatever the program has bound it to since. Only a `.cr` file has these."""

    start: int
    end: int
    name: str


class Bracketed(NamedTuple):
    start: int
    end: int
    inner: Expression


class Unary(NamedTuple):
    start: int
    end: int
    op: str
    operand: Expression
    classic: bool


class Binary(NamedTuple):
    start: int
    end: int
    op: str
    left: Expression
    right: Expression
    classic: bool


class Connective(NamedTuple):
    """`and`, `or`, `->` or `<->` in a definition."""

    start: int
    end: int
    op: str
    left: Expression
    right: Expression


class Chain(NamedTuple):
    """Comparisons in a definition: `a < b <= c`."""

    start: int
    end: int
    ops: tuple[str, ...]
    operands: tuple[Expression, ...]


class Conditional(NamedTuple):
    start: int
    end: int
    condition: Expression
    then: Expression
    otherwise: Expression
    classic: bool


class ListOf(NamedTuple):
    start: int
    end: int
    items: tuple[Expression, ...]


class DictOf(NamedTuple):
    start: int
    end: int
    entries: tuple[tuple[Expression, Expression], ...]


class Comprehension(NamedTuple):
    start: int
    end: int
    key: Expression | None  # None makes a list
    value: Expression
    names: tuple[Name, ...]
    over: Expression


class Subscript(NamedTuple):
    start: int
    end: int
    container: Expression
    key: Expression


class Slice(NamedTuple):
    start: int
    end: int
    container: Expression
    bounds: tuple[Expression | None, ...]


class Comparator(NamedTuple):
    start: int
    end: int
    op: str


class Call(NamedTuple):
    start: int
    end: int
    function: Expression
    arguments: tuple[Expression, ...]
    keywords: tuple[tuple[Name, Expression], ...]


class Attention(NamedTuple):
    start: int
    end: int
    word: str
    binder: str
    mask: Expression
    condition: Expression | None
    score: Expression | None  # after `by`
    value: Expression
    default: Expression | None


class Show(NamedTuple):
    start: int
    end: int
    value: Expression


class Assign(NamedTuple):
    start: int
    end: int
    names: tuple[Name, ...]
    value: Expression


class Define(NamedTuple):
    start: int
    end: int
    name: Name
    position: Name
    value: Expression


class Def(NamedTuple):
    start: int
    end: int
    name: Name
    parameters: tuple[tuple[Name, Expression | None], ...]  # with their defaults
    body: tuple[Statement, ...]
    result: Expression


class For(NamedTuple):
    start: int
    end: int
    names: tuple[Name, ...]
    over: Expression
    body: tuple[Statement, ...]


class Load(NamedTuple):
    start: int
    end: int
    path: str


class Draw(NamedTuple):
    start: int
    end: int
    sequence: Expression
    word: Expression | None


class Directive(NamedTuple):
    start: int
    end: int
    name: str
    arguments: tuple[Expression, ...]


class Command(NamedTuple):
    start: int
    end: int
    words: tuple[str, ...]  # such as ("set", "s-op", "example"); ("exit",) for every way to leave
    example: Expression | None


class Broken(NamedTuple):
    """Text that is no statement, for a reader that goes on after an error."""

    start: int
    end: int
    error: RaspError
    names: tuple[Name, ...]  # those that it seems to bind


Expression = (
    Literal
    | Name
    | Predefined
    | Bracketed
    | Unary
    | Binary
    | Connective
    | Chain
    | Conditional
    | ListOf
    | DictOf
    | Comprehension
    | Subscript
    | Slice
    | Comparator
    | Call
    | Attention
)
Statement = Show | Assign | Define | Def | For | Load | Draw | Directive | Command
Tree = Expression | Statement


def parts(root: tuple[object, ...]) -> Iterator[tuple[object, ...]]:
    """`root` and every tuple inside it, parents first."""
    pending = [root]
    while pending:
        part = pending.pop()
        yield part
        pending += [child for child in reversed(part) if isinstance(child, tuple)]


def bindings(statements: Iterable[Statement]) -> Iterator[tuple[Name, Statement]]:
    """Each binding of a name in the scope of these statements, in order. A loop has no scope of its own."""
    pending = list(statements)[::-1]
    while pending:
        statement = pending.pop()
        if isinstance(statement, Assign | For):
            yield from ((name, statement) for name in statement.names)
        elif isinstance(statement, Define | Def):
            yield statement.name, statement
        if isinstance(statement, For):
            pending += statement.body[::-1]
