"""Automata with the fields of automata-lib: JSON text, a dict, or one of that library's objects."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from rasp.alphabets import read_alphabet
from rasp.automata.readers.diagrams import EMPTY_MOVES, PUSHDOWN, TRANSDUCER, TURING_MACHINE, Diagram, not_finite
from rasp.automata.readers.parsing import warn
from rasp.errors import RaspError
from rasp.words import Atom

_FIELDS = ("input_symbols", "transitions", "initial_state", "final_states")
_OTHER_MACHINES = {
    **dict.fromkeys(["stack_symbols", "stack_alphabet", "initial_stack_symbol"], PUSHDOWN),
    **dict.fromkeys(["tape_symbols", "tape_alphabet"], TURING_MACHINE),
    **dict.fromkeys(["output_symbols", "output_alphabet"], TRANSDUCER),
}
_COLLECTIONS = (list, tuple, set, frozenset)


def read_json(text: str | bytes) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise RaspError(f"the automaton is not valid JSON: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if lost := [key for key, value in pairs if value != fields[key]]:
        hint = 'list the targets of a nondeterministic move together, as in "a": ["p", "q"]'
        raise RaspError(f"the automaton gives `{lost[0]}` twice in one object", hint=hint)
    return fields


def json_diagram(data: Any, alphabet: tuple[Atom, ...] | None) -> Diagram:
    """States and tokens are matched by how they print."""

    def field(name: str) -> Any:
        return data.get(name) if isinstance(data, Mapping) else getattr(data, name, None)

    for name, kind in _OTHER_MACHINES.items():
        if field(name) is not None:
            raise not_finite(kind, f"it has `{name}`")
    if missing := [name for name in _FIELDS if field(name) is None]:
        raise RaspError(f"the automaton has no `{missing[0]}`", hint=f"an automaton has {', '.join(_FIELDS)}")
    symbols, transitions, start, final = map(field, _FIELDS)
    # Some list the empty move among the symbols.
    own = read_alphabet([symbol for symbol in symbols if symbol != ""] if isinstance(symbols, list) else symbols)
    if not isinstance(transitions, Mapping) or not all(isinstance(row, Mapping) for row in transitions.values()):
        raise RaspError("the automaton's `transitions` must map each state to a dict from tokens to states")
    if not isinstance(final, _COLLECTIONS):
        raise RaspError("the automaton's `final_states` must be a list of states")
    listed = field("states")
    known = set(map(str, [*transitions, *(listed if isinstance(listed, _COLLECTIONS) else ())]))

    def states(value: object) -> list[str]:
        """A collection is several states, unless it is the name of one, as after a product or subset construction."""
        if isinstance(value, Mapping):
            raise not_finite(f"{PUSHDOWN} or {TRANSDUCER}", f"a transition leads to {value}, which is not a state")
        if str(value) in known:
            return [str(value)]
        if isinstance(value, str) and "," in value and known.issuperset(map(str.strip, value.split(","))):
            raise RaspError(f"the automaton has no state `{value}`", hint='list several targets as in ["p", "q"]')
        if not isinstance(value, list | set | frozenset):
            return [str(value)]
        if pairs := [part for part in value if isinstance(part, list) and str(part) not in known]:
            raise not_finite(f"{PUSHDOWN} or {TRANSDUCER}", f"a transition leads to {pairs[0]}, which is not a state")
        return list(map(str, value))

    diagram, tokens = Diagram(alphabet or own, [*states(start)], set(map(str, final))), set(map(str, own))
    for state, row in transitions.items():
        for token, targets in zip(map(str, row), row.values()):
            if token not in tokens and token not in EMPTY_MOVES:
                raise RaspError(f"state `{state}` has a transition on `{token}`, which is not in `input_symbols`")
            diagram.moves += [(str(state), token if token in tokens else "", target) for target in states(targets)]
    used = {target for _, _, target in diagram.moves}
    if (
        unknown := {*diagram.starts, *diagram.accepting, *used}
        - known
        - (set() if isinstance(listed, _COLLECTIONS) else used)
    ):
        raise RaspError(f"the automaton has no state `{min(map(str, unknown))}`")
    if dead := used - known - diagram.accepting:
        message = f"the target `{min(map(str, dead))}` has no transitions and does not accept, so it is a dead state"
        warn(RaspError(message, hint="check its spelling; if it is meant, give it an empty entry in `transitions`"))
    return diagram
