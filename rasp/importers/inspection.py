"""Reads a function's bytecode for anything that could tell a symbol from a value.

Where the arguments are too many to try, the traced formula is the only account of a function. But a symbol is never
`True` and raises no ZeroDivisionError, so `x is True` or an `except` would be traced along the wrong branch. The
function and all that it names must therefore be plain: what is not known to be harmless is refused.
"""

from __future__ import annotations

import dis
import operator
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import partial
from types import CodeType, FunctionType
from typing import Any

from rasp.errors import RaspError
from rasp.importers.sequences import MAX_CASES, as_atom, has_own_arithmetic

_OPERATORS = "add sub mul truediv floordiv mod pow neg abs eq ne lt le gt ge and_ or_ not_ truth"
_HARMLESS: list[object] = [abs, all, any, bool, enumerate, float, int, len, max, min, pow, range, round, sum, zip]
_HARMLESS += [None, *(getattr(operator, name) for name in _OPERATORS.split())]
_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD")
_REFUSED = {
    "PUSH_EXC_INFO": "has an exception handler",
    "IMPORT_NAME": "imports a module",
    "LOAD_BUILD_CLASS": "defines a class",
    "MATCH_CLASS": "tests a type",
    **dict.fromkeys(["STORE_GLOBAL", "STORE_ATTR", "STORE_SUBSCR"], "changes a global, an attribute or an item"),
}


def too_many(reason: str = "") -> RaspError:
    message = f"its arguments have over {MAX_CASES:,} combinations of values, too many for a table"
    hint = "use a smaller vocab or max_len, or only arithmetic, comparisons and branches in it"
    return RaspError(f"{message}, and its function {reason}" if reason else message, hint=hint)


def require_plain(function: object) -> None:
    pending, seen = [function], dict[int, object]()
    while pending:
        if id(value := pending.pop()) not in seen:
            seen[id(value)] = value
            pending += _reached_from(value)


def _reached_from(value: Any) -> list[object]:
    if (as_atom(value) is not None and not has_own_arithmetic(value)) or any(value is known for known in _HARMLESS):
        return []
    if type(value) is range or (isinstance(value, type) and issubclass(value, Exception)):
        return []
    if type(value) in (tuple, list, set, frozenset):
        return list(value)
    if type(value) is dict:
        return [*value, *value.values()]
    if type(value) is partial:
        return [value.func, value.args, value.keywords]
    if isinstance(value, Enum):  # as Tracr's comparisons are
        methods = (part for kind in type(value).__mro__ for part in vars(kind).values())
        return [part for part in methods if isinstance(part, FunctionType) and part.__module__ != "enum"]
    if isinstance(value, FunctionType):
        cells = {}
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or ()):
            with suppress(ValueError):  # It is not set yet.
                cells[name] = cell.cell_contents
        names = {**value.__builtins__, **value.__globals__}
        return [value.__defaults__, value.__kwdefaults__, *_named_in(value.__code__, names, cells)]
    raise too_many(f"uses `{getattr(value, '__name__', type(value).__name__)}`")


def _named_in(code: CodeType, names: Mapping[str, object], cells: Mapping[str, object]) -> Iterator[object]:
    """What the code takes from outside. Of `operator.add` that is the function, and not the module."""
    cells = {name: cells[name] for name in code.co_freevars if name in cells}
    held: list[object] = []  # what the last instruction loaded, if that is known
    for step in dis.get_instructions(code):
        op, name = step.opname, step.argval
        if step.is_jump_target:
            yield from held
            held = []
        if op == "EXTENDED_ARG":
            continue
        if op in _REFUSED:
            raise too_many(_REFUSED[op])
        if op == "STORE_DEREF" and name in cells:
            raise too_many(f"changes `{name}`")
        if op == "IS_OP" and not (held and held[0] is None):
            raise too_many("tests identity with `is`")
        if op in _ATTRIBUTES:
            if not (held and hasattr(held[0], name)):
                raise too_many(f"reads the attribute `{name}`")
            held = [getattr(held[0], name)]
            continue
        yield from held
        scope = names if op == "LOAD_GLOBAL" else cells if op == "LOAD_DEREF" else {}
        held = [scope[name]] if scope and name in scope else [None] if op == "LOAD_CONST" and name is None else []
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _named_in(constant, names, cells)
