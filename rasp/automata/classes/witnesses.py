"""Why a language is not in a class, as sentences that can be checked against the table of its automaton."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from rasp.alphabets import spelled
from rasp.automata.dfa import Dfa
from rasp.automata.tables import Budget, shortest_path

_STATES_SHOWN, _LONG_RUN = 12, 20


class Witnesses:
    def __init__(self, dfa: Dfa, budget: Budget) -> None:
        self._dfa = dfa
        self._rows = dfa.transitions
        self._budget = budget

    def round_trip(self, component: Sequence[int]) -> str:
        state, inside = component[0], set(component[1:])
        letter, other = next((letter, target) for letter, target in enumerate(self._rows[state]) if target in inside)
        return (
            f"{self._word([letter])} leads from state {state} to state {other}, "
            f"and {self._way(other, state)} leads back"
        )

    def confusion(self, one: int, other: int, least_suffix: int) -> str:
        """The suffix that tells the two states apart has at least `least_suffix` tokens, which is 0 or 1."""
        rows, accepting = self._rows, self._dfa.accepting
        suffix = shortest_path(
            (one, other, not least_suffix),
            lambda pair: ((p, q, True) for p, q in zip(rows[pair[0]], rows[pair[1]])),
            lambda pair: pair[2] and (pair[0] in accepting) != (pair[1] in accepting),
            self._budget,
        )
        differ = f"{self._word(suffix)} is accepted after only one of them" if suffix else "only one of them accepts"
        return (
            f"no counts tell state {one} (after {self._way(0, one)}) from state {other} "
            f"(after {self._way(0, other)}) on every word, yet {differ}"
        )

    def cycle(self, word: Sequence[int], states: Sequence[int]) -> str:
        start = f"after {self._way(0, states[0])}, " if states[0] else ""
        return f"{start}repeating {self._word(word)} cycles the states {_listed([*states, states[0]], ' -> ')}"

    def rivals(self, words: Sequence[Sequence[int]], states: Sequence[int]) -> str:
        ends = [[self._after(state, word) for state in states] for word in words]
        state, one, other = next(triple for triple in zip(states, *ends) if triple[1] != triple[2])
        return (
            f"{self._words(words)} are equally long and both permute the states {_listed(states)}, "
            f"but from state {state} the first leads to {one} and the second to {other}"
        )

    def unsolvable(self, words: Sequence[Sequence[int]], states: Sequence[int]) -> str:
        return f"{self._words(words)} permute the states {_listed(states)}, and generate a group that is not solvable"

    def _after(self, state: int, word: Sequence[int]) -> int:
        for letter in word:
            state = self._rows[state][letter]
        return state

    def _way(self, source: int, target: int) -> str:
        return self._word(shortest_path(source, self._rows.__getitem__, target.__eq__, self._budget))

    def _words(self, words: Sequence[Sequence[int]]) -> str:
        return f"{', '.join(map(self._word, words[:-1]))} and {self._word(words[-1])}"

    def _word(self, letters: Sequence[int]) -> str:
        """Whole, so that it can be tried. A long run of one token is written with its length, as in a{100}."""
        tokens = list(map(spelled, self._dfa.alphabet))
        parts = []
        for letter, run in groupby(letters):
            length = len(list(run))
            parts += [f"{tokens[letter]}{{{length}}}"] if length > _LONG_RUN else [tokens[letter]] * length
        return '"' + ("" if all(len(token) == 1 for token in tokens) else " ").join(parts) + '"'


def _listed(states: Sequence[int], separator: str = ", ") -> str:
    if len(states) <= _STATES_SHOWN:
        return separator.join(map(str, states))
    first = states[: _STATES_SHOWN - 2]
    return separator.join([*map(str, first), f"({len(states) - len(first) - 1:,} more)", str(states[-1])])
