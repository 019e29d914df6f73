"""Gives a program its parameters, as `define={"N": 11}` and `--define N=11` ask.

A text comes in, and goes out with the new value in place of the 5 of its own `N = 5`, on the same lines. Nothing else
needs to know of parameters: a program's source, and the one stored in its models, is the text that really ran.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from rasp.builder.session import Session
from rasp.builder.statements import is_exit
from rasp.errors import RaspError, Source, Span, did_you_mean
from rasp.graph.spelling import Spelling
from rasp.syntax import parse, text_source, tree
from rasp.syntax.source import MAX_SOURCE_LENGTH
from rasp.words import Atom

_MAX_NESTING = 100
_MAX_INTEGER_BITS = 13_000  # about the 4,000 digits that a program's text may hold


@dataclass(frozen=True)
class Typed:
    """A value as it was typed on the command line."""

    text: str


def with_parameters(source: Source, values: Mapping[str, object] | None) -> Source:
    if values is not None and not isinstance(values, Mapping):
        raise RaspError(f"`define` takes a dict, not {type(values).__name__}", hint='as in define={"N": 11}')
    if not values:
        return source
    statements = _reached(source)
    slots = {name: _slot(source, statements, name) for name in values}
    text = source.text
    for name, slot in sorted(slots.items(), key=lambda item: -item[1].start):
        value = values[name]
        spelled = _spelled(name, _read(name, value.text, slot) if isinstance(value, Typed) else value)
        if line_ends := "\n" * text.count("\n", slot.start, slot.end):
            spelled = f"({spelled}{line_ends})"
        text = text[: slot.start] + spelled + text[slot.end :]
    changed = text_source(text, source.name)
    first = min(slot.start for slot in slots.values())
    loops_and_loads = (part for part in statements if isinstance(part, tree.Load | tree.For) and part.start > first)
    if any(isinstance(part, tree.Load) for statement in loops_and_loads for part in tree.parts(statement)):
        _require_kept_by_loads(changed, values.keys())
    return changed


def assigned_names(source: Source) -> set[str]:
    """The names that `with_parameters` may be able to set."""
    return {name.name for part in _reached(source) if isinstance(part, tree.Assign) for name in part.names}


def _reached(source: Source) -> list[tree.Statement]:
    return list(takewhile(lambda statement: not is_exit(statement), parse(source)))


def _slot(source: Source, statements: Sequence[tree.Statement], name: str) -> tree.Expression:
    """The expression that the new value replaces."""

    def refusal(place: tree.Name, reason: str) -> RaspError:
        hint = f"a parameter is set once, by a line such as `{name} = 5` outside every loop and function"
        return RaspError(f"cannot define `{name}`: {reason}", Span(source, place.start, place.end), hint)

    found = [binding for binding in tree.bindings(statements) if binding[0].name == name]
    if not found:
        known = sorted(assigned_names(source))
        hint = did_you_mean(str(name), known) or f"give it a default in the file itself, as in `{name} = 5`"
        raise RaspError(f"cannot define `{name}`: {source.name} has no top-level `{name} = ...`", hint=hint)
    (place, statement), *later = found
    if not (isinstance(statement, tree.Assign) and any(statement is part for part in statements)):
        what = {tree.Define: "it is a sequence", tree.Def: "it is a function"}.get(type(statement), "a loop sets it")
        raise refusal(place, what)
    if statement.value.start == statement.start:
        raise refusal(place, "this line only changes it")
    for again, other in later:
        if not (isinstance(other, tree.Assign) and _reads(_own_value(other, again) or other.value, name)):
            raise refusal(again, "the program sets it again")
    if (value := _own_value(statement, place)) is None:
        raise refusal(place, "it is unpacked from another value")
    return value


def _own_value(statement: tree.Assign, place: tree.Name) -> tree.Expression | None:
    """The 6 for the M of `N, M = 5, 6`."""
    if len(statement.names) == 1:
        return statement.value
    if not (isinstance(statement.value, tree.ListOf) and len(statement.value.items) == len(statement.names)):
        return None
    return statement.value.items[statement.names.index(place)]


def _reads(expression: tree.Expression, name: str) -> bool:
    """The N of `[N for N in xs]` is another variable, and that of `f(N = 1)` is none."""
    pending: list[object] = [expression]
    while pending:
        part = pending.pop()
        if isinstance(part, tree.Name) and part.name == name:
            return True
        if isinstance(part, tree.Comprehension) and any(own.name == name for own in part.names):
            pending.append(part.over)
        elif isinstance(part, tree.Call):
            pending += [part.function, part.arguments, *(value for _, value in part.keywords)]
        elif isinstance(part, tuple):
            pending += part
    return False


def _require_kept_by_loads(source: Source, names: Set[str]) -> None:
    """A `load` binds the loaded file's names, and would silently undo a parameter that stands above it."""
    session, statements = Session(source.name, interactive=False), _reached(source)
    with suppress(RaspError):  # It comes up again when the program is built.
        session.run(source)
    for name in names:
        start = next(place.start for place, _ in tree.bindings(statements) if place.name == name)
        if later := [place for place in session.loads_binding(name) if place.start > start]:
            first = min(later, key=lambda place: place.start)
            raise RaspError(f"cannot define `{name}`: this `load` sets it again", first, "move the `load` above it")


def _read(name: str, text: str, slot: tree.Expression) -> object:
    """The shell takes quotation marks away, so where the file has a string, `W=0110` is a string too."""
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"
    if isinstance(slot, tree.Literal) and isinstance(slot.value, str) and not is_quoted:
        return text
    try:
        return Session().evaluate(text_source(text.strip(), "<define>"))
    except RaspError as error:
        hint = f'write a constant as in a program: --define {name}=11, or --define \'{name}=["a", "b"]\''
        raise RaspError(f"cannot define `{name}` as `{text}`: {error.message}", hint=hint) from None


def _spelled(name: str, value: object, depth: int = 0) -> str:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    too_long = isinstance(value, range) and bool(value[MAX_SOURCE_LENGTH:])
    if depth > _MAX_NESTING or too_long or (isinstance(value, int) and value.bit_length() > _MAX_INTEGER_BITS):
        raise RaspError(f"cannot define `{name}`: the value is too large or too deeply nested to write in a program")
    if isinstance(value, Atom):
        plain = next(kind for kind in (bool, int, float, str) if isinstance(value, kind))
        return Spelling().atom(str.__str__(value) if isinstance(value, str) else plain(value)).text
    if isinstance(value, Mapping):
        entries = (f"{_spelled(name, key, depth + 1)}: {_spelled(name, value[key], depth + 1)}" for key in value)
        return f"{{{', '.join(entries)}}}"
    if isinstance(value, list | tuple | range):
        return f"[{', '.join(_spelled(name, item, depth + 1) for item in value)}]"
    hint = "a set has no order: pass sorted(...)" if isinstance(value, Set) else None
    raise RaspError(f"cannot define `{name}`: a parameter holds numbers, strings, Booleans, lists and dicts", hint=hint)
