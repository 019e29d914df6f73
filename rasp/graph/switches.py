"""Reads `{"a": x, "b": y}[key(i)]` back from the chain of conditionals that it is built as."""

from __future__ import annotations

from collections.abc import Set
from dataclasses import dataclass

from rasp.graph.nodes import Apply, Const, Lookup, Node, Op
from rasp.words import Atom


@dataclass(frozen=True)
class Switch:
    """Where all `entries` read constant tables at one `column`, it is `table[key][column]`, with those `rows`."""

    key: Node
    entries: dict[Atom, Node]
    column: Node | None
    rows: list[Lookup]

    @property
    def operands(self) -> tuple[Node, ...]:
        return (self.key, self.column) if self.column else (self.key, *self.entries.values())


def switch_of(node: Node, named: Set[Node]) -> Switch | None:
    """The chain ends in a lookup in an empty dict, which is the fault of a missing key. `named` entries are no rows."""
    tests = []
    while isinstance(node, Apply) and node.op is Op.IF:
        tests.append(node.args[:2])
        node = node.args[2]
    if not (tests and isinstance(node, Apply) and node.op is Op.LOOKUP and node.table and not node.table.entries):
        return None
    key, entries = node.args[0], {}
    for test, entry in reversed(tests):
        match test:
            case Apply(op=Op.EQ, args=(tested, Const(value=name))) if tested is key and node.table.size is None:
                entries[name] = entry
            case _:
                return None
    lookups = [entry for entry in entries.values() if isinstance(entry, Apply) and entry.op is Op.LOOKUP]
    if len(lookups) < len(entries) or len({lookup.args for lookup in lookups}) > 1 or not named.isdisjoint(lookups):
        return Switch(key, entries, None, [])
    return Switch(key, entries, lookups[0].args[0], [lookup.table for lookup in lookups if lookup.table])
