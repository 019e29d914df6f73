"""What a program knows before each position: an automaton of situations, and the states that each leaves possible."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from rasp.automata.tables import Codes, minimise, number_rows
from rasp.errors import RaspError
from rasp.synthesis.machine import Machine, States, members
from rasp.synthesis.signals import Role, Signal

_WORDS_TRIED = 60
_LETTERS_AFFORDED = 12  # with more letters, the limit on situations falls in proportion

Situation = TypeVar("Situation", bound=Hashable)


class TooLarge(RaspError):
    """A construction has passed one of its limits. Another may still succeed."""


@dataclass(frozen=True)
class Knowledge:
    """Situation 0 is the start, and each is entered from an earlier one. `moves[situation, letter]` is -1 where the
    letter leads every possible state to a sink, or has a hint that cannot occur there.
    """

    machine: Machine
    moves: Codes
    possible: Sequence[States]
    signals: Sequence[Signal] = ()
    most: int = 0  # how many situations it may grow to

    @staticmethod
    def of_states(machine: Machine) -> Knowledge:
        """With a situation for each state."""
        return Knowledge(machine, np.maximum(np.array(machine.moves), -1), [1 << k for k in range(len(machine))])

    def __len__(self) -> int:
        return len(self.moves)

    @property
    def has_hints(self) -> bool:
        """Whether its letters say more than the token. The first signal is then the plain letter of each."""
        return any(signal.role is Role.MOVE for signal in self.signals)

    def suffices(self) -> bool:
        rivals = self.machine.rivals
        return not any(rivals[state] & states for states in set(self.possible) for state in members(states))

    def column(self, values: Sequence[int] | Codes) -> Codes:
        """The cells of a signal that has one value in each situation."""
        return np.repeat(np.asarray(values, np.int64)[:, None], self.moves.shape[1], axis=1)

    def adding(self, *signals: Signal) -> Knowledge:
        nodes = {signal.node for signal in self.signals}
        return replace(self, signals=[*self.signals, *(signal for signal in signals if signal.node not in nodes)])

    def remembering(self, first: int, following: Callable[[int, int, int], int]) -> tuple[Knowledge, Codes, Codes]:
        """With one more value in memory, which `following` gives from the situation, the letter and its last value.

        Also gives the old situation of each new one, and the value that it holds.
        """
        moves = self.moves.tolist()

        def step(pair: tuple[int, int], letter: int) -> tuple[int, int] | None:
            target = moves[pair[0]][letter]
            return (target, following(pair[0], letter, pair[1])) if target >= 0 else None

        knowledge, pairs = explored(self.machine, (0, first), step, self.most)
        origins, held = np.array(pairs).T
        return replace(knowledge, signals=[signal.at(origins) for signal in self.signals]), origins, held

    def merged(self, kept: Sequence[Signal]) -> tuple[Knowledge, Codes]:
        """The fewest situations that still give the possible states and those signals, and the one that each old
        situation becomes. Other signals stay if they happen to keep one value in each case.
        """
        numbers = {states: number for number, states in enumerate(self.possible)}
        outputs = np.hstack([[[numbers[states]] for states in self.possible], *(signal.cells for signal in kept)])
        over = len(self)
        complete = np.vstack([self.moves % (over + 1), np.full(self.moves.shape[1], over)])
        table, firsts = minimise(complete, np.append(number_rows(outputs), over))
        table, firsts = np.where(table == len(table) - 1, -1, table)[:-1], firsts[:-1]
        rows, places = table.tolist(), [0] * (over + 1)
        for situation, row in enumerate(self.moves.tolist()):
            for target, place in zip(row, rows[places[situation]]):
                places[target] = place
        classes = np.array(places[:-1])
        signals = [
            signal.at(firsts) for signal in self.signals if (signal.cells[firsts][classes] == signal.cells).all()
        ]
        return replace(self, moves=table, possible=[self.possible[first] for first in firsts], signals=signals), classes

    def cause(self, chosen: NDArray[np.bool_]) -> tuple[list[int], bool]:
        """A short word that leads to one of the chosen situations, and whether it does so after any prefix at all.

        The search grows words at their front. For each it keeps where the word leads from every situation: to a chosen
        one (1), to another (0), or into a sink (-1).
        """
        queue: list[tuple[list[int], Codes]] = [([], chosen.astype(np.int8))]
        seen = set()
        for word, ends in islice(queue, _WORDS_TRIED):
            for letter, longer in enumerate(np.append(ends, np.int8(-1))[self.moves.T]):
                if longer.max() == 1 and longer.tobytes() not in seen:
                    if longer.all():
                        return [letter, *word], True
                    seen.add(longer.tobytes())
                    queue.append(([letter, *word], longer))
        source, letter = divmod(int(np.append(chosen, False)[self.moves].argmax()), self.moves.shape[1])
        return [*self.word_to(source), letter], False

    def word_to(self, situation: int) -> list[int]:
        """The letters of a shortest word that leads there."""
        letters = []
        while situation:
            situation, letter = divmod(int((self.moves == situation).argmax()), self.moves.shape[1])
            letters.append(letter)
        return letters[::-1]


def explored(
    machine: Machine, start: Situation, step: Callable[[Situation, int], Situation | None], most: int
) -> tuple[Knowledge, list[Situation]]:
    """Runs the machine beside another automaton, and keeps the situations that arise before it falls into a sink."""
    possible: dict[Situation, States] = {start: 1}
    pending = {start: None}
    while pending:
        round_, pending = pending, {}
        for situation in round_:
            for letter in machine.letters:
                image = machine.image(possible[situation], letter)
                target = step(situation, letter) if image else None
                if target is not None and image & ~(known := possible.get(target, 0)):
                    possible[target], pending[target] = known | image, None
        if len(possible) * max(1, len(machine.letters) / _LETTERS_AFFORDED) > most:
            raise TooLarge(
                f"the program would need tables of over {most:,} rows, or {most * _LETTERS_AFFORDED:,} entries"
            )
    situations, numbers, moves = [start], {start: 0}, []
    for situation in situations:
        for letter in machine.letters:
            target = step(situation, letter) if machine.image(possible[situation], letter) else None
            if target is not None and target not in numbers:
                numbers[target] = len(situations)
                situations.append(target)
            moves.append(-1 if target is None else numbers[target])
    table = np.array(moves).reshape(len(situations), -1)
    return Knowledge(machine, table, [possible[situation] for situation in situations], most=most), situations
