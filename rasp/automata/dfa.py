"""Minimal automata, as users hold them."""

from __future__ import annotations

import html
import json
import operator
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rasp.alphabets import Alphabet, choose_alphabet, spelled
from rasp.automata.bimachine import Bimachine, coded
from rasp.automata.cycles import shortest_cycle
from rasp.automata.dot import listed, quoted
from rasp.automata.tables import MAX_STATES, Budget, Codes, Paths, explore, minimise, product, restarted
from rasp.errors import RaspError
from rasp.words import Atom, Word, read_words, show_some

_ROWS_DISPLAYED = 200
_TOKENS_PER_EDGE = 100  # Graphviz cannot lay out a label that is thousands of tokens wide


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

    def to_dfa(self, alphabet: Alphabet | None = None, max_states: int = MAX_STATES) -> Dfa:
        """Over some of its tokens, in the order given. It is never larger, so `max_states` only has to be valid."""
        Budget(max_states)
        tokens = choose_alphabet(self.alphabet, alphabet, "the automaton")
        if list(map(str, tokens)) == list(map(str, self.alphabet)):
            return self
        letters = {str(token): letter for letter, token in enumerate(self.alphabet)}
        table, states = restarted(np.array(self.transitions)[:, [letters[str(token)] for token in tokens]], 0)
        return minimal(table, [state in self.accepting for state in states.tolist()], tokens)

    def __and__(self, other: Dfa) -> Dfa:
        return self._combined(other, operator.and_) if isinstance(other, Dfa) else NotImplemented

    def __or__(self, other: Dfa) -> Dfa:
        return self._combined(other, operator.or_) if isinstance(other, Dfa) else NotImplemented

    def __invert__(self) -> Dfa:
        """The other non-empty words over the alphabet."""
        return minimal(
            np.array(self.transitions), [state not in self.accepting for state in self.states], self.alphabet
        )

    def _combined(self, other: Dfa, verdict: Callable[[bool, bool], bool]) -> Dfa:
        if set(map(str, self.alphabet)) != set(map(str, other.alphabet)):
            raise RaspError(
                f"the alphabets differ: {show_some(self.alphabet)} and {show_some(other.alphabet)}",
                hint="give both languages the same alphabet when you read them",
            )
        other = other.to_dfa(self.alphabet)
        budget = Budget(max(MAX_STATES, len(self), len(other)))
        table, (ours, theirs) = product([np.array(self.transitions), np.array(other.transitions)], budget)
        pairs = zip(ours.tolist(), theirs.tolist())
        return minimal(table, [verdict(p in self.accepting, q in other.accepting) for p, q in pairs], self.alphabet)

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
        tokens = list(map(str, self.alphabet))
        if tokens != sorted(tokens) or not all(len(token) == 1 and token.isascii() for token in tokens):
            # Graphviz ignores this. It tells `load_automaton` the tokens' order, and that a label such as ε is a token.
            lines.insert(1, f"  alphabet={quoted(listed(tokens))};")
        for state, row in enumerate(self.transitions):
            labels: dict[int, list[str]] = {}
            for token, target in zip(tokens, row):
                labels.setdefault(target, []).append(token)
            for target, label in labels.items():
                parts = (label[start : start + _TOKENS_PER_EDGE] for start in range(0, len(label), _TOKENS_PER_EDGE))
                lines += [f"  {state} -> {target} [label={quoted(listed(part))}];" for part in parts]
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
    # State 2q + v pairs the left automaton's state q with the verdict v on the word so far.
    targets = (2 * last.left + accepts).tolist()
    states, table = explore(0, lambda state: targets[state // 2], Budget(2 * last.left.size))
    return _minimised(table, np.array(states) % 2, alphabet)


def _minimised(table: Codes, accepting: Codes, alphabet: tuple[Atom, ...]) -> Dfa:
    table, kept = minimise(table, accepting)
    return Dfa(alphabet, tuple(map(tuple, table.tolist())), frozenset(np.flatnonzero(accepting[kept]).tolist()))


def verdict_machine(table: Codes, accepting: list[bool]) -> Bimachine:
    return Bimachine.causal(table, coded(np.array(accepting, int)[table], [False, True]))


def minimal(table: Codes, accepting: list[bool], alphabet: tuple[Atom, ...]) -> Dfa:
    """Of the non-empty words that any complete automaton accepts."""
    # The new start is a copy of the old one that does not accept.
    table, states = restarted(np.vstack([table, table[0]]), len(table))
    return _minimised(table, np.array([*accepting, False], int)[states], alphabet)
