"""Where in the text an operation happens, and the state that all operations share.

Every function that can refuse takes a `SyntaxSite`. It gives errors and new nodes their place, and charges the work to
the budget. The `Workshop` behind it holds the graph.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Protocol

from rasp.builder.limits import BuildBudget
from rasp.builder.values import PositionVariable, Scope, Value
from rasp.errors import Origin, RaspError, Source, Span
from rasp.graph.graph import Graph
from rasp.graph.nodes import Lookup, Node, Op, identity, walk_pairwise
from rasp.graph.operators import Fault, evaluate
from rasp.syntax.storage import DISK, Storage
from rasp.syntax.tree import Statement, Tree
from rasp.words import Atom

_LONG_STRING = 1024  # characters
_LONG_INTEGER = 512  # bits
_FAULT_STEPS = 10


class Undefined(RaspError):
    """Constants with no result, such as 1 / 0. Where only some positions take that branch, `node` stands for it."""

    node: Node

    def __reduce__(self) -> tuple[object, ...]:
        return RaspError, (self.message, self.origin, self.hint)


class Watcher(Protocol):
    """Follows which statement reads and binds which name. The REPL learns from it what a redefinition leaves behind."""

    def begins(self, statement: Statement, source: Source, scope: Scope, loads: int) -> None:
        """A statement at the top level of a file, which that many open loads have led to."""

    def reads(self, name: str, source: Source, scope: Scope) -> None:
        """The name is about to be looked up from that scope."""

    def binds(self, name: str, origin: Origin, scope: Scope) -> None:
        """The top level of a file has bound the name. A `load` passes on the origin that it had in the loaded file."""


@dataclass
class Workshop:
    """The graph being built, and the questions that wait for the alphabet."""

    storage: Storage = DISK
    graph: Graph = field(default_factory=Graph)
    booleans: list[tuple[Node, Origin]] = field(default_factory=list)  # numbers that stand for Booleans
    symbols: list[tuple[str, Origin]] = field(default_factory=list)  # each use of Q_a
    spelled_tokens: list[tuple[str, Origin]] = field(default_factory=list)  # the "a" of each `tokens == "a"`
    warnings: dict[tuple[str, Span], RaspError] = field(default_factory=dict)
    sources: dict[tuple[str, str], Source] = field(default_factory=dict)  # loaded files, by name and text
    edits: dict[str, Callable[[Source], Source]] = field(default_factory=dict)  # see `Session.edit_on_load`
    expressions: dict[Node, Span] = field(default_factory=dict)  # see `Built.expressions`
    first_read: dict[str, Value] = field(default_factory=dict)  # of each name, outside the standard library
    read_otherwise: set[str] = field(default_factory=set)  # names that were then read with another value
    selects_at_most_one: dict[Node, bool] = field(default_factory=dict)
    results: dict[int, tuple[Value, Value]] = field(default_factory=dict)  # by the id of an application, kept alive
    tables: dict[int, tuple[Value, Lookup]] = field(default_factory=dict)  # by the id of a container, kept alive
    watcher: Watcher | None = None
    spaced: bool = False  # whether any file has said `@words spaced`

    def __post_init__(self) -> None:
        self.budget = BuildBudget(self.graph)
        self._serials = count()
        self._lookups: dict[object, Lookup] = {}

    def warn(self, warning: RaspError) -> None:
        """Once, however often a loop comes by."""
        assert warning.origin is not None
        self.warnings.setdefault((warning.message, warning.origin.span), warning)

    def variable(self, name: str) -> PositionVariable:
        return PositionVariable(name, next(self._serials))

    def lookup(self, entries: Mapping[Atom, Atom], size: int | None = None) -> Lookup:
        """Equal tables are one object, so that the nodes which read them are shared."""
        shape = (size, tuple(entries), tuple(map(identity, entries.values())))
        if shape not in self._lookups:
            self._lookups[shape] = Lookup(entries, size)
        return self._lookups[shape]


class SyntaxSite:
    """One part of the syntax tree, as it runs."""

    __slots__ = ("calls", "graph", "source", "tree", "workshop")

    def __init__(self, workshop: Workshop, source: Source, calls: tuple[Span, ...], tree: Tree) -> None:
        self.workshop, self.graph, self.source, self.calls, self.tree = workshop, workshop.graph, source, calls, tree

    @property
    def span(self) -> Span:
        return Span(self.source, self.tree.start, self.tree.end)

    @property
    def origin(self) -> Origin:
        return Origin(self.span, self.calls)

    def at(self, tree: Tree) -> SyntaxSite:
        return SyntaxSite(self.workshop, self.source, self.calls, tree)

    def error(self, message: str, hint: str | None = None) -> RaspError:
        return RaspError(message, self.origin, hint)

    def allocate(self, items: int) -> None:
        self.workshop.budget.allocate(items, self.origin)

    def spend(self, steps: int) -> None:
        """For work that grows with its operands. Call it first."""
        budget = self.workshop.budget
        budget.steps += steps
        if budget.spent:
            raise budget.refusal(self.origin)

    def spend_on_condition(self, condition: Node, steps_each: int) -> None:
        self.spend(sum(steps_each for _ in walk_pairwise(condition)))

    def spend_on_atom(self, atom: Atom) -> None:
        """Long strings and integers cost time to read."""
        if isinstance(atom, str):
            if len(atom) > _LONG_STRING:
                self.spend(len(atom) // _LONG_STRING)
        elif isinstance(atom, int) and atom.bit_length() > _LONG_INTEGER:
            self.spend((atom.bit_length() // _LONG_INTEGER) ** 2 // 8)

    def keep(self, atom: Atom) -> None:
        """Long strings and integers cost memory."""
        if isinstance(atom, str) and len(atom) > 64:
            self.allocate(len(atom) // 8)
        elif isinstance(atom, int) and atom.bit_length() > _LONG_INTEGER:
            self.allocate(atom.bit_length() // 64)

    def compute(self, op: Op, args: Sequence[Atom], table: Lookup | None = None) -> Atom:
        for arg in args:
            self.spend_on_atom(arg)
        try:
            result = evaluate(op, args, table)
        except Fault as fault:
            self.spend(_FAULT_STEPS)
            error = Undefined(str(fault), self.origin, _way_out(op, table))
            error.node = self.graph.apply(op, *map(self.graph.const, args), table=table, origin=self.origin)
            raise error from None
        self.keep(result)
        return result


def _way_out(op: Op, table: Lookup | None) -> str | None:
    if table is None:
        return "guard it: 0 if x == 0 else 1 / x" if op in (Op.DIV, Op.FLOORDIV) else None
    return "test first: d[k] if k in d else 0" if table.size is None else "indices are whole numbers, and count from 0"
