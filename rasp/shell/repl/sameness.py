"""Whether two values of the language mean the same, though another statement or another session made them."""

from __future__ import annotations

from collections.abc import Iterable

from rasp.builder.values import Application, Function, Selector, Sop, Value, is_atom
from rasp.graph.nodes import Apply, Attend, Const, Node, identity, walk
from rasp.syntax import tree

_Pairs = Iterable[tuple[Value, Value]]


class Shapes:
    """Numbers nodes by their structure. Within one graph equal nodes are one object, but across two they are not."""

    def __init__(self) -> None:
        self._of_node: dict[Node, int] = {}
        self._of_shape: dict[object, int] = {}

    def number(self, root: Node) -> int:
        for node in walk([root], self._of_node):
            shape = type(node), _details(node), tuple(self._of_node[part] for part in node.inputs)
            self._of_node[node] = self._of_shape.setdefault(shape, len(self._of_shape))
        return self._of_node[root]


def _details(node: Node) -> object:
    match node:
        case Const():
            return identity(node.value)
        case Apply(table=table):
            entries = table and (table.size, tuple(table.entries), tuple(map(identity, table.entries.values())))
            return node.op, node.strict, entries
    return node.reducer if isinstance(node, Attend) else None


def same(one: Value, other: Value, shapes: Shapes | None = None) -> bool:
    """`shapes` is for values of two sessions. None stands for a name that has no value."""
    pending, seen = [(one, other)], set()
    while pending:
        one, other = pending.pop()
        if one is other or (id(one), id(other)) in seen:
            continue
        seen.add((id(one), id(other)))
        if type(one) is not type(other) or (parts := _parts_to_match(one, other, shapes)) is None:
            return False
        pending += parts
    return True


def _parts_to_match(one: Value, other: Value, shapes: Shapes | None) -> _Pairs | None:
    """For two values of one type. None if they differ already."""
    if is_atom(one):
        return () if identity(one) == identity(other) else None
    if isinstance(one, Sop | Selector):
        return (
            () if one.node is other.node or (shapes and shapes.number(one.node) == shapes.number(other.node)) else None
        )
    if isinstance(one, list | tuple):
        return zip(one, other) if len(one) == len(other) else None
    if isinstance(one, dict):
        return [*zip(one, other), *zip(one.values(), other.values())] if len(one) == len(other) else None
    if isinstance(one, Application):
        return (one.target, other.target), (one.word, other.word)
    if isinstance(one, Function):
        if _text(one) != _text(other):
            return None
        # A function looks up its free names when it is called, so the same text in another file may mean more or less.
        names = () if one.scope is other.scope or one.source.library else free_names(one.definition)
        return [(one.defaults, other.defaults), *((_seen_by(one, name), _seen_by(other, name)) for name in names)]
    return () if one == other else None


def _text(function: Function) -> list[str]:
    text = function.source.text[function.definition.start : function.definition.end]
    return [line.strip() for line in text.split("\n")]


def _seen_by(function: Function, name: str) -> Value:
    holder = function.scope.holder(name)
    return holder and holder.names[name]


def free_names(function: tree.Def) -> set[str]:
    """The names that it may read from outside: all but its parameters, and those that it binds before reading them."""
    bound_from = {name.name: function.start for name, _ in function.parameters}
    targets = {function.name}
    free = set()
    for part in tree.parts(function):
        if isinstance(part, tree.Assign | tree.For | tree.Define):
            names = (part.name,) if isinstance(part, tree.Define) else part.names
            for name in names:
                bound_from.setdefault(name.name, part.over.end if isinstance(part, tree.For) else part.end)
            # In `x += 1` the one name is both read and bound.
            if not (isinstance(part, tree.Assign) and part.value.start == part.start):
                targets.update(names)
        elif isinstance(part, tree.Name) and part not in targets and part.start < bound_from.get(part.name, part.end):
            free.add(part.name)
    return free
