"""Ties each name in a text to the place that binds it.

A name means its last binding before that point. A function may be called later, and a loop comes round again, so a
binding further down counts where there is none above. Where the name was read when the text ran, that corrects the
guess: in `N = 1; def f() { return N; } N = 2; f()`, the function's N is the second.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from rasp.builder import loading
from rasp.builder.survey import Reading, Survey
from rasp.builder.values import At, Value
from rasp.errors import Source, Span
from rasp.syntax import tree


@dataclass(frozen=True, eq=False)
class Definition:
    name: str
    span: Span | None  # None for what is built in
    role: str = "name"  # or "parameter", "position", "loop variable"
    value: Value = None  # None unless it is known
    statement: tree.Statement | None = None


@dataclass
class Scope:
    parent: Scope | None = None
    # Each name's definitions, with the offsets from which they hold, in order.
    names: dict[str, list[tuple[int, Definition]]] = field(default_factory=dict)

    def add(self, definition: Definition, since: int = -1) -> None:
        self.names.setdefault(definition.name, []).append((since, definition))

    def resolve(self, name: str, offset: int) -> Definition | None:
        scope: Scope | None = self
        later = None
        while scope is not None:
            known = scope.names.get(name, [])
            if earlier := bisect_right(known, offset, key=lambda entry: entry[0]):
                return known[earlier - 1][1]
            scope, later = scope.parent, later or (known[0][1] if known else None)
        return later

    def giving(self, name: str, value: Value) -> Definition | None:
        """The last definition that gave the name this very value, in the nearest scope that has the name."""
        scope: Scope | None = self
        while scope is not None and name not in scope.names:
            scope = scope.parent
        known = scope.names[name] if scope else []
        return next((definition for _, definition in reversed(known) if definition.value is value), None)


@dataclass(frozen=True)
class Mention:
    """A name in the text, where it is bound or where it is read."""

    name: tree.Name
    definition: Definition | None
    reading: Reading | None = None


@cache
def _classic_statements() -> dict[str, tuple[Span, tree.Statement]]:
    source, statements = loading.library("classic")
    return {name.name: (_span(source, name), statement) for name, statement in tree.bindings(statements)}


def _span(source: Source, name: tree.Name) -> Span:
    return Span(source, name.start, name.end)


class Names:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self.predefined = Scope()
        for name, value in survey.predefined.items():
            span, statement = _classic_statements().get(name, (None, None))
            self.predefined.add(Definition(name, span, value=value, statement=statement))
        self.top = Scope(self.predefined)
        self.mentions: list[Mention] = []
        self._read_in: dict[int, Scope] = {}  # by where a name starts
        self.has_inner_load = False
        self._enter(self.top, survey.pieces)
        pending: list[tuple[Any, Scope]] = [(piece, self.top) for piece in reversed(survey.pieces)]
        while pending:
            pending += reversed(list(self._visit(*pending.pop())))
        # The positions that a `.cr` line leaves unsaid take up no room.
        written = (mention for mention in self.mentions if mention.name.start < mention.name.end)
        self.mentions = sorted(written, key=lambda mention: mention.name.start)

    def at(self, offset: int) -> Mention | None:
        """The name that holds the offset, or ends there."""
        before = bisect_right(self.mentions, offset, key=lambda mention: mention.name.start)
        if not before or offset > self.mentions[before - 1].name.end:
            return None
        mention = self.mentions[before - 1]
        reading, scope = self._survey.readings.get(mention.name.start), self._read_in.get(mention.name.start)
        if reading is None or scope is None or isinstance(reading.value, At):
            return mention
        definition = mention.definition
        if not (reading.varies or (definition and definition.value is reading.value)):
            unrefuted = definition if definition and definition.value is None else None
            definition = scope.giving(mention.name.name, reading.value) or unrefuted
        return Mention(mention.name, definition or Definition(mention.name.name, None), reading)

    def _bind(
        self, scope: Scope, name: tree.Name, role: str, since: int = -1, statement: tree.Statement | None = None
    ) -> None:
        bound = self._survey.bound.get(name.start)
        definition = Definition(name.name, _span(self._survey.source, name), role, bound and bound.value, statement)
        scope.add(definition, since)
        self.mentions.append(Mention(name, definition))

    def _enter(self, scope: Scope, pieces: Sequence[tree.Statement | tree.Broken]) -> None:
        """Adds what the statements of a file or a function bind."""
        for piece in pieces:
            if isinstance(piece, tree.Broken):
                for name in piece.names:
                    self._bind(scope, name, "name", piece.end)
                continue
            for bound in self._survey.loads.get(piece.start, ()):
                scope.add(Definition(bound.name, bound.origin.span, value=bound.value), piece.end)
            for name, statement in tree.bindings([piece]):
                if isinstance(statement, tree.For):
                    self._bind(scope, name, "loop variable", statement.over.end)
                else:
                    since = name.end if isinstance(statement, tree.Def) else statement.end
                    self._bind(scope, name, "name", since, statement)

    def _inner(self, scope: Scope, names: Iterable[tree.Name], role: str) -> Scope:
        inner = Scope(scope)
        for name in names:
            self._bind(inner, name, role)
        return inner

    def _visit(self, node: Any, scope: Scope) -> Iterator[tuple[Any, Scope]]:
        """The parts of a node that may read names, each with the scope that it sees."""
        match node:
            case tree.Name():
                self.mentions.append(Mention(node, scope.resolve(node.name, node.start)))
                if node.start < node.end:
                    self._read_in[node.start] = scope
            case tree.Assign():
                yield node.value, scope
            case tree.Define():
                yield node.value, self._inner(scope, [node.position], "position")
            case tree.For():
                yield (node.over, node.body), scope
            case tree.Def():
                inner = self._inner(scope, (name for name, _ in node.parameters), "parameter")
                self._enter(inner, node.body)
                yield tuple(default for _, default in node.parameters), scope
                yield (node.body, node.result), inner
            case tree.Comprehension():
                yield node.over, scope
                yield (node.key, node.value), self._inner(scope, node.names, "loop variable")
            case tree.Attention():
                inner = Scope(scope)
                inner.add(Definition(node.binder, Span(self._survey.source, node.start, node.mask.start), "position"))
                yield (node.mask, node.condition, node.score, node.value), inner
                yield node.default, scope
            case tree.Call():
                yield (node.function, node.arguments, *(value for _, value in node.keywords)), scope
            case tree.Load():
                self.has_inner_load |= node.start not in self._survey.loads
            case tree.Broken() | tree.Directive(name="dialect" | "words"):
                pass
            case tree.Directive(name="output" | "next", arguments=(tree.Name() as name,)):  # read after all has run
                self.mentions.append(Mention(name, scope.resolve(name.name, len(self._survey.source.text))))
            case tuple():
                yield from ((part, scope) for part in node if isinstance(part, tuple))
