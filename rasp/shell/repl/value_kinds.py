"""A few words on what a name holds, for `:names`, `:info` and completion."""

from __future__ import annotations

from rasp.builder.values import Builtin, Function, Selector, Sop, Value, is_atom, noun
from rasp.graph.nodes import Kind
from rasp.shell.display.tables import cell, counted

_KINDS = {Kind.BOOL: "bools", Kind.INT: "ints", Kind.FLOAT: "floats", Kind.STR: "strings"}


def described(value: Value) -> str:
    if isinstance(value, Sop):
        kind = value.node.kind
        return f"s-op of {' or '.join(name for part, name in _KINDS.items() if part in kind) or 'faults'}"
    if isinstance(value, Function | Builtin):
        return f"function({', '.join(value.parameters)})"
    if isinstance(value, list | dict):
        return f"{type(value).__name__} of {counted(len(value), 'item')}"
    name = "selector" if isinstance(value, Selector) else noun(value).removeprefix("a ")
    return f"{name} {cell(value)}" if is_atom(value) and len(cell(value)) < 30 else name
