"""The part of an automaton that a program must follow.

A verdict sees the last token, so the program needs only the state before it, and states that differ only on the empty
suffix are one. Once a run is in a sink, one last attention settles the verdict, so a sink is no state either. Tokens
that act alike are one letter.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from rasp.automata import Dfa
from rasp.automata.classes import merged_on_last_token
from rasp.automata.tables import Codes, number_rows

# In place of a move: every longer word is rejected, or accepted.
LOST, WON = -1, -2

# With few tokens, each is a letter of its own, which spares the program a line that groups them.
_FEW_TOKENS = 5

States = int  # a set of states, with a bit for each


def members(states: States) -> Iterator[int]:
    while states:
        lowest = states & -states
        yield lowest.bit_length() - 1
        states ^= lowest


@dataclass(frozen=True, eq=False)
class Machine:
    """State 0 is the start. `moves[state][letter]` is a state, `LOST` or `WON`.

    `rivals[state]` are the states that a program must tell from that one. `numbers[state]` is what comments call it:
    its own number, or in a factor the states that it merges.
    """

    moves: Sequence[Sequence[int]]
    rivals: Sequence[States]
    numbers: Sequence[tuple[int, ...]]
    _images: dict[tuple[States, int], States] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.moves)

    @property
    def letters(self) -> range:
        return range(len(self.moves[0]))

    def image(self, states: States, letter: int) -> States:
        """Where the letter leads the states. Those that it leads to a sink drop out."""
        if (states, letter) not in self._images:
            targets = {self.moves[state][letter] for state in members(states)}
            self._images[states, letter] = sum(1 << target for target in targets if target >= 0)
        return self._images[states, letter]


@dataclass(frozen=True, eq=False)
class Recogniser:
    """`tokens[letter]` are the tokens of a letter, as they print. `accepts[state, letter]` is the verdict on a word
    that ends with that move.
    """

    tokens: Sequence[tuple[str, ...]]
    moves: Codes
    accepts: Codes

    @cached_property
    def machine(self) -> Machine:
        """Two states are rivals if some letter gives them different verdicts, or different fates."""
        kinds = number_rows(2 * np.minimum(self.moves, 0) + self.accepts).tolist()
        alike = dict.fromkeys(kinds, 0)
        for state, kind in enumerate(kinds):
            alike[kind] |= 1 << state
        everything = (1 << len(kinds)) - 1
        rivals = [everything ^ alike[kind] for kind in kinds]
        return Machine(self.moves.tolist(), rivals, [(state,) for state in range(len(kinds))])


def recogniser_of(dfa: Dfa) -> Recogniser:
    table, kept = merged_on_last_token(dfa)
    accepts = np.isin(np.array(dfa.transitions)[kept], list(dfa.accepting)).astype(int)
    states = np.arange(len(table))
    is_sink = (table == states[:, None]).all(axis=1) & (accepts == accepts[:, :1]).all(axis=1) & (states > 0)
    renamed = np.where(is_sink, np.where(accepts[:, 0], WON, LOST), np.cumsum(~is_sink) - 1)
    moves, accepts = renamed[table[~is_sink]], accepts[~is_sink]

    few = len(dfa.alphabet) <= _FEW_TOKENS
    letters = np.arange(len(dfa.alphabet)) if few else number_rows(np.vstack([moves, accepts]).T)
    firsts = np.unique(letters, return_index=True)[1]
    tokens: list[list[str]] = [[] for _ in firsts]
    for token, letter in zip(dfa.alphabet, letters.tolist()):
        tokens[letter].append(str(token))
    return Recogniser(list(map(tuple, tokens)), moves[:, firsts], accepts[:, firsts])
