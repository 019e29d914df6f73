"""The warnings for what a redefinition leaves on the old definition, and for what a new `@dialect` finds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from rasp.checker import require_dialect
from rasp.errors import RaspError
from rasp.graph.built import Built
from rasp.shell.repl.history import LeftBehind

_NAMES_SHOWN = 20


def listed(names: Sequence[str], last: str = "and") -> str:
    parts = [f"`{name}`" for name in names[:_NAMES_SHOWN]]
    parts += [f"{len(names) - _NAMES_SHOWN:,} more"] * (len(names) > _NAMES_SHOWN)
    return f" {last} ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def left_behind_warnings(found: Mapping[str, LeftBehind], others_wait: bool) -> Iterator[RaspError]:
    """`others_wait` says that a bare `:rebuild` would also act on earlier redefinitions."""
    if redefined := [name for name, left in found.items() if left.movable]:
        names = list(dict.fromkeys(name for left in found.values() for name in left.movable))
        command = " ".join([":rebuild", *(redefined if others_wait else ())])
        hint = f"`{command}` builds {'it' if len(names) == 1 else 'them'} again on the new"
        yield RaspError(_still(names, redefined), hint=f"{hint} {'one' if len(redefined) == 1 else 'ones'}")
    for name, left in found.items():
        if left.fixed:
            why = f"the new `{name}` is made from that" if left.is_circular else "one loop made both"
            yield RaspError(f"{_still(left.fixed, [name])}, and cannot be rebuilt, since {why}")


def _still(names: Sequence[str], redefined: Sequence[str]) -> str:
    return f"{listed(names)} still {'reads' if len(names) == 1 else 'read'} the old {listed(redefined, 'or')}"


def dialect_warnings(built: Built) -> Iterator[RaspError]:
    """Names every sequence in scope that breaks the dialect, and shows where the first does."""
    errors = {}
    for name, binding in built.sequences.items() if built.dialect else ():
        try:
            require_dialect(built, binding.node, built.dialect or "", built.options)
        except RaspError as error:
            errors[name] = error
    if not errors:
        return
    first, verb = next(iter(errors.values())), "is" if len(errors) == 1 else "are"
    yield RaspError(f"{listed(list(errors))} {verb} not in {built.dialect}: {first.message}", first.origin, first.hint)
