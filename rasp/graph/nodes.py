"""The nodes. They are immutable, shared, and compared by identity; `Graph` makes them.

A node is a *sequence*, with one value at each position i, unless it is `pairwise`. A pairwise node also reads the
position j that is attended to, through `Key`, and stands only in the condition or the value of an `Attend`.

A position may hold a *fault* (a missing key, a division by zero) in place of a value. Faults spread to what reads
them, and raise only when they reach the sequence that was asked for. They stop at the branch that an `if` does not
take, at an `and` or `or` that is not `strict` and is decided by its other side, and at values and defaults that an
attention does not use. A condition with a fault at any j is a fault at that i. A sequence that mixes strings and
numbers on one word is a fault at every position, unless it carries a decoder's tokens (`Built.token_carriers`).
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Flag, StrEnum, auto
from operator import attrgetter
from typing import TypeVar

from rasp.errors import Origin
from rasp.words import Atom

T = TypeVar("T")


class Kind(Flag):
    """The types that a node's values may have."""

    NONE = 0
    BOOL = auto()
    INT = auto()
    FLOAT = auto()
    STR = auto()
    WHOLE = BOOL | INT
    NUMBER = WHOLE | FLOAT
    ANY = NUMBER | STR


KIND_OF_TYPE = {bool: Kind.BOOL, int: Kind.INT, float: Kind.FLOAT, str: Kind.STR}


def identity(value: Atom) -> object:
    """A key for sets and dicts. Unlike `==`, it tells 1, 1.0 and True apart, and 0.0 from -0.0."""
    return value if type(value) is str else value.hex().encode() if type(value) is float else (type(value), value)


class Op(StrEnum):
    """Position-wise operators. `rasp.graph.operators` gives their meaning."""

    ADD = "+"
    SUB = "-"
    MUL = "*"
    DIV = "/"
    FLOORDIV = "//"
    MOD = "%"
    POW = "^"
    NEG = "neg"
    EQ = "=="
    NE = "!="
    LT = "<"
    LE = "<="
    GT = ">"
    GE = ">="
    AND = "and"  # AND, OR, NOT and the first argument of IF always hold Booleans
    OR = "or"
    NOT = "not"
    IF = "if"  # condition, then, else
    TRUTH = "truth"
    INDICATOR = "indicator"  # a Boolean as an integer
    MIN = "min"
    MAX = "max"
    ROUND = "round"
    LOOKUP = "lookup"  # the argument's entry in `table`
    IN = "in"  # whether the argument is a key of `table`
    INDEX = "index"  # a character of a string
    STR = "str"
    INT = "int"
    FLOAT = "float"


class Reducer(StrEnum):
    """What an attention makes of the positions j that satisfy its condition. With none, it gives its default."""

    LEFTMOST = "leftmost"
    RIGHTMOST = "rightmost"
    MAX = "max"
    MIN = "min"
    SUM = "sum"
    MEAN = "mean"  # one value passes unchanged, even a string; several strings are a fault
    COUNT = "count"  # of the positions: the operand is part of the condition
    EXISTS = "exists"  # likewise; `forall` is `not exists not`


# They give the value at one of the positions, unchanged.
PICKING = (Reducer.LEFTMOST, Reducer.RIGHTMOST, Reducer.MAX, Reducer.MIN)


@dataclass(frozen=True, eq=False, slots=True)
class Lookup:
    """A constant dict, list or string. A list or string of `size` items has the keys -size to size - 1."""

    entries: Mapping[Atom, Atom] = field(repr=False)
    size: int | None = None
    kind: Kind = field(init=False)

    def __post_init__(self) -> None:
        kind = Kind.NONE
        for entry_type in set(map(type, self.entries.values())):
            kind |= KIND_OF_TYPE[entry_type]
        object.__setattr__(self, "kind", kind)


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Node:
    kind: Kind
    pairwise: bool
    origin: Origin | None  # where it was first written

    @property
    def inputs(self) -> tuple[Node, ...]:
        return ()


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Token(Node):
    """The input as given, or its symbol in the alphabet. `tokens` is `Op.STR` of this."""


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Position(Node):
    pass


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Const(Node):
    value: Atom


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Apply(Node):
    op: Op
    args: tuple[Node, ...]
    table: Lookup | None
    strict: bool  # classic `and` and `or` evaluate both sides

    @property
    def inputs(self) -> tuple[Node, ...]:
        return self.args


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Key(Node):
    """A sequence read at j. Whatever reads only j is a single `Key`, so a pairwise `Apply` reads both i and j."""

    sequence: Node

    @property
    def inputs(self) -> tuple[Node, ...]:
        return (self.sequence,)


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Attend(Node):
    reducer: Reducer
    condition: Node
    value: Node
    default: Node

    @property
    def inputs(self) -> tuple[Node, ...]:
        return (self.condition, self.value, self.default)


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class TopScore(Attend):
    """The greatest score of an attention with `by`. It means just what any MAX does; see `rasp.graph.scores`."""


def walk(
    roots: Iterable[T], known: Container[T] = (), inputs: Callable[[T], Iterable[T]] = attrgetter("inputs")
) -> Iterator[T]:
    """Each node under `roots` once, inputs first, without recursion. Nodes in `known` are not entered."""
    seen: set[T] = set()
    stack: list[tuple[T | None, Iterator[T]]] = [(None, iter(roots))]
    while stack:
        parent, pending = stack[-1]
        for node in pending:
            if node not in seen and node not in known:
                seen.add(node)
                stack.append((node, iter(inputs(node))))
                break
        else:
            stack.pop()
            if parent is not None:
                yield parent


def walk_pairwise(root: Node) -> Iterator[Node]:
    """Like `walk`, but its leaves are the `Key`s and the sequences read at i."""
    return walk([root], inputs=lambda node: node.args if isinstance(node, Apply) and node.pairwise else ())
