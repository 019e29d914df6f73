"""A sequence of the program, together with its value in every case that can arise.

A *situation* is all that the program knows before a position. A *case* is a situation and the letter at that position.
Every sequence made here looks only backwards, so it has one value in each case. That turns the search for a formula
into work on small arrays, and the cases that never arise, or never matter, are free to make the formula shorter.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from rasp.automata.tables import Codes
from rasp.graph.nodes import Node, Op
from rasp.synthesis.draft import Draft
from rasp.words import Atom

# In a target, a case that does not matter. In a signal, a case that does not settle its value.
ANY = np.int64(-(1 << 40))  # a plain int would not fit numpy's default integer in a browser
BOOLEANS = (False, True)


class Role(Enum):
    PLAIN = auto()
    REMAINDER = auto()  # of a count or of the position
    INCLUSIVE = auto()  # the twin of another signal, with the mask j <= i
    SUMMARY = auto()  # a number for the whole situation
    MOVE = auto()  # the letter with a hint


@dataclass(frozen=True, eq=False)
class Signal:
    """`cells[situation, letter]` is an index into `values`. A counter has no `values`, and its cells are its numbers.

    The signal of the token has the `tokens` of each letter, so that a test can read the token itself.
    """

    node: Node
    cells: Codes
    values: tuple[Atom, ...] | None
    role: Role = Role.PLAIN
    tokens: Sequence[tuple[str, ...]] = ()

    @property
    def is_boolean(self) -> bool:
        return self.values is BOOLEANS

    def at(self, situations: Codes) -> Signal:
        """The same sequence over new situations, each of which is a case of the old one given."""
        return replace(self, cells=self.cells[situations])


def letter_signal(draft: Draft, tokens: Sequence[tuple[str, ...]]) -> Signal:
    """In the one situation of knowing nothing. Where letters have several tokens, the first stands for them all."""
    node, names = draft.tokens, [group[0] for group in tokens]
    if any(len(group) > 1 for group in tokens):
        largest = max(tokens, key=len)
        entries: dict[Atom, Atom] = {token: group[0] for group in tokens if group is not largest for token in group}
        own = node if all(token == name for token, name in entries.items()) else draft.looked_up(node, entries)
        if entries:
            node = draft.apply(Op.IF, draft.is_among(node, list(entries)), own, largest[0])
            draft.named(node, "kind", "The token, or the first of the tokens that act as it does.")
    return Signal(node, np.arange(len(tokens))[None, :], tuple(names), tokens=tokens)


def determines(signals: Sequence[Signal], target: Codes) -> bool:
    """Whether any two cases that the target tells apart differ in a signal that is settled in both."""
    columns, wanted = distinct_cases(signals, target)
    unsettled = columns == ANY
    if not unsettled.any():
        return len(set(map(bytes, columns))) == len(wanted)
    confused = wanted[:, None] != wanted
    for column, open_ in zip(columns.T, unsettled.T):
        confused &= (column[:, None] == column) | open_[:, None] | open_
    return not confused.any()


def distinct_cases(signals: Sequence[Signal], target: Codes) -> tuple[Codes, Codes]:
    """A row for each combination of values that matters, with a column for each signal, and the target of each row."""
    matters = target != ANY
    rows = np.stack([*(signal.cells[matters] for signal in signals), target[matters]], axis=1)
    rows = rows[list({row.tobytes(): place for place, row in enumerate(rows)}.values())]
    return np.ascontiguousarray(rows[:, :-1]), rows[:, -1]
