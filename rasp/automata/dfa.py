"""Minimal automata, as users hold them."""

from __future__ import annotations

import html
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rasp.alphabets import read_alphabet, spelled
from rasp.automata.bimachine import Bimachine, coded
from rasp.automata.cycles import shortest_cycle
from rasp.automata.dot import quoted
from rasp.automata.tables import MAX_STATES, Budget, Codes, Paths, explore, minimise
from rasp.errors import RaspError
from rasp.words import Atom, Word, read_words

_FIELDS = ("input_symbols", "transitions", "initial_state", "final_states")
_ROWS_DISPLAYED = 200


@dataclass(frozen=True)
class Cycle:
    """Reading `word` again and again goes round `states`, two or more. `prefix` leads to the first of them."""

    word: list[Atom]
    states: list[int]
    prefix: list[Atom]


@dataclass(frozen=True, repr=False)
class Dfa:
    """The minimal complete automaton of a language of non-empty words.

    States are numbered breadth first from the start, 0, which never accepts. So over the same alphabet, two automata
    are equal exactly if their languages are. `transitions[state][k]` is the state after `alphabet[k]`.
    """

    alphabet: tuple[Atom, ...]
    transitions: tuple[tuple[int, ...], ...]
    accepting: frozenset[int]

    def __len__(self) -> int:
        return len(self.transitions)

    @property
    def states(self) -> range:
        return range(len(self))

    def accepts(self, word: Word) -> bool:
        state = 0
        for letter in read_words([word], self.alphabet).codes.tolist():
            state = self.transitions[state][letter]
        return state in self.accepting

    def is_empty(self) -> bool:
        return not self.accepting

    def shortest_word(self) -> list[Atom] | None:
        """A shortest accepted word, or None if there is none."""
        return self._word_to(min(self.accepting)) if self.accepting else None

    def is_star_free(self, max_states: int = MAX_STATES) -> bool:
        """Whether a masked hard-attention transformer with no position encoding can recognise the language."""
        return self.cycle(max_states) is None

    def cycle(self, max_states: int = MAX_STATES) -> Cycle | None:
        """A shortest word that cycles some states, or None if the language is star-free."""
        found = shortest_cycle(np.array(self.transitions), Budget(max_states))
        if found is None:
            return None
        letters, states = found
        return Cycle([self.alphabet[letter] for letter in letters], states, self._word_to(states[0]))

    def _word_to(self, state: int) -> list[Atom]:
        return [self.alphabet[letter] for letter in Paths(np.array(self.transitions)).word(state)]

    def _rows(self) -> list[list[str]]:
        marks = {0: "-> "} | dict.fromkeys(self.accepting, "* ")
        rows = [[f"{marks.get(state, '')}{state}", *map(str, row)] for state, row in enumerate(self.transitions)]
        return [["state", *map(spelled, self.alphabet)], *rows]

    def table(self) -> str:
        """A row per state. `->` marks the start and `*` the accepting states."""
        rows = self._rows()
        widths = [max(map(len, column)) for column in zip(*rows)]
        return "\n".join("  ".join(map(str.rjust, row, widths)) for row in rows)

    def to_json(self) -> str:
        """With the field names of automata-lib."""
        tokens = list(map(str, self.alphabet))
        return json.dumps(
            {
                "states": list(map(str, self.states)),
                "input_symbols": tokens,
                "transitions": {state: dict(zip(tokens, map(str, row))) for state, row in enumerate(self.transitions)},
                "initial_state": "0",
                "final_states": list(map(str, sorted(self.accepting))),
            }
        )

    def to_dot(self) -> str:
        lines = ["digraph dfa {", "  rankdir=LR;", "  node [shape=circle];", "  start [shape=point];", "  start -> 0;"]
        lines += [f"  {state} [shape=doublecircle];" for state in sorted(self.accepting)]
        for state, row in enumerate(self.transitions):
            labels: dict[int, list[str]] = {}
            for token, target in zip(self.alphabet, row):
                labels.setdefault(target, []).append(spelled(token))
            lines += [f"  {state} -> {target} [label={quoted(', '.join(label))}];" for target, label in labels.items()]
        return "\n".join([*lines, "}", ""])

    def __str__(self) -> str:
        return self.table()

    def __repr__(self) -> str:
        return f"<Dfa: {len(self):,} states, {len(self.accepting):,} accepting, {len(self.alphabet):,} tokens>"

    def _repr_html_(self) -> str:
        rows = [
            "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row)
            for tag, row in zip(["th"] + ["td"] * _ROWS_DISPLAYED, self._rows())
        ]
        cut = f"; the first {_ROWS_DISPLAYED} are shown" if len(self) > _ROWS_DISPLAYED else ""
        caption = f"{len(self):,} states{cut}. -&gt; starts, * accepts."
        return f"<table><caption>{caption}</caption>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def dfa_of(verdicts: Bimachine, alphabet: tuple[Atom, ...]) -> Dfa:
    """Of the words on which the last position holds a true value."""
    last = verdicts.at_end()
    accepts = np.array([bool(value) for value in last.values])[last.cells.codes[:, :, 0]]
    # A state is the left automaton's, and whether the latest token made an accepted word.
    targets = (2 * last.left + accepts).tolist()
    states, table = explore(0, lambda state: targets[state // 2], Budget(2 * last.left.size))
    accepting = np.array(states) % 2
    table, kept = minimise(table, accepting)
    return Dfa(alphabet, tuple(map(tuple, table.tolist())), frozenset(np.flatnonzero(accepting[kept]).tolist()))


def verdict_machine(table: Codes, accepting: list[bool]) -> Bimachine:
    return Bimachine.causal(table, coded(np.array(accepting, int)[table], [False, True]))


def automaton(data: Any, max_states: int = MAX_STATES) -> Dfa:
    """Reads a deterministic automaton: JSON text, a dict of the same fields, or a DFA of automata-lib.

    The fields are `input_symbols`, `transitions` (state, then token, to state), `initial_state` and `final_states`.
    States and tokens are matched by how they print. A missing transition rejects.
    """
    if isinstance(data, str | bytes):
        try:
            data = json.loads(data.removeprefix("\ufeff") if isinstance(data, str) else data)
        except (ValueError, RecursionError) as error:
            raise RaspError(f"the automaton is not valid JSON: {error}") from None
    fields = [data.get(name) if isinstance(data, Mapping) else getattr(data, name, None) for name in _FIELDS]
    if missing := [name for name, value in zip(_FIELDS, fields) if value is None]:
        raise RaspError(f"the automaton has no `{missing[0]}`", hint=f"an automaton has {', '.join(_FIELDS)}")
    symbols, transitions, start, final = fields
    alphabet = read_alphabet(symbols)
    moves = _read_moves(transitions, set(map(str, alphabet)))
    if not isinstance(final, list | tuple | set | frozenset):
        raise RaspError("the automaton's `final_states` must be a list of states")
    listed = data.get("states") if isinstance(data, Mapping) else getattr(data, "states", None)
    used = {target for row in moves.values() for target in row.values()}
    known = {*moves, *(map(str, listed) if isinstance(listed, list | tuple | set | frozenset) else used)}
    accepting = set(map(str, final))
    if unknown := {str(start), *accepting, *used} - known:
        raise RaspError(f"the automaton has no state `{min(unknown)}`")

    rejecting = max(known, key=len) + "'"
    states, table = explore(
        str(start),
        lambda state: (moves.get(state, {}).get(str(token), rejecting) for token in alphabet),
        Budget(max_states),
    )
    return dfa_of(verdict_machine(table, [state in accepting for state in states]), alphabet)


def _read_moves(transitions: object, tokens: set[str]) -> dict[str, dict[str, str]]:
    if not isinstance(transitions, Mapping) or not all(isinstance(row, Mapping) for row in transitions.values()):
        raise RaspError("the automaton's `transitions` must map each state to a dict from tokens to states")
    for state, row in transitions.items():
        for token, target in row.items():
            if str(token) not in tokens:
                raise RaspError(f"state `{state}` has a transition on `{token}`, which is not in `input_symbols`")
            if isinstance(target, list | set | frozenset) and str(target) not in map(str, transitions):
                raise RaspError(f"state `{state}` has a set of targets on `{token}`: the automaton must be a DFA")
    return {str(state): {str(token): str(to) for token, to in row.items()} for state, row in transitions.items()}
