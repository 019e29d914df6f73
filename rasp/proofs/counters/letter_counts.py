"""Decides a system whose counters are read by nothing but the goal, as those of a `crasp` program of depth 1 are.

The order of the letters then does not matter, only how many there are of each, and the goal is linear arithmetic on
those numbers. Windows, periods and thresholds on the way make a small automaton, and what is counted is how often a
word takes each of its moves. Such numbers belong to a word if the moves balance at each state and are connected.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import z3

from rasp.automata.tables import Budget, Undecided, explore
from rasp.errors import RaspError
from rasp.proofs.counters.formulas import Formulas, Solving, value_in
from rasp.proofs.counters.system import CounterSystem
from rasp.proofs.counters.terms import Register, registers_behind

_MOST_MOVES = 1200
_MOST_TERMS_EVALUATED = 150_000  # each state of the automaton takes all of them once
_LONGEST_WORD = 2_000_000


class LetterCounts:
    def __init__(self, system: CounterSystem, solving: Solving) -> None:
        """Raises `Undecided` if the system is not of that kind."""
        self._solving, letters = solving, system.letters
        steering = registers_behind(register.increment or register for register in system.registers)
        others = set(system.registers).difference(steering)
        counters = {register: register.increment for register in system.registers if register in others}
        if not all(register.bounded for register in steering):
            raise Undecided("a counter depends on another")
        control = CounterSystem([*steering, *filter(None, counters.values())], letters)
        increments = []

        def successors(state: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
            following, outputs = control.step(np.array([state], np.int64))
            increments.extend(outputs[0, :, len(steering) :].tolist())
            return map(tuple, following[0].tolist())

        most_states = min(_MOST_MOVES // letters, _MOST_TERMS_EVALUATED // (1 + len(control.terms)))
        states, self._table = explore(tuple(control.start.tolist()), successors, Budget(max(1, most_states)))
        # The moves are those of the word without its last letter, at which the goal is read.
        self._taken = [solving.integer(f"move{number}") for number in range(self._table.size)]
        self._letter, end = solving.integer("letter"), solving.integer("end")
        self._length = solving.sum(self._taken) + 1
        values: dict[Register, Any] = {}
        for register, column in zip(steering, zip(*states)):
            values[register] = solving.sum(z3.If(end == state, at, 0) for state, at in enumerate(column) if at)
        for register, column in zip(counters, zip(*increments)):
            total = solving.sum(step * taken for step, taken in zip(column, self._taken) if step)
            if register.cap:
                total = z3.If(total < register.cap, total, register.cap)
            values[register] = total % register.modulus if register.modulus else total
        goal = Formulas(solving, system.outputs, self._letter, values).truth[system.outputs[0]]
        self._question = solving.all([goal, self._letter >= 0, self._letter < letters, *self._is_a_path(end)])

    def witness(self, longer_than: int, max_len: int | None) -> tuple[list[int] | None, bool]:
        """A word of up to `max_len` letters that reaches the goal, or None if there is none; and whether that is final.

        It is final unless z3 gave up on finding a shorter one. None of up to `longer_than` letters is known to exist.
        """
        best = self._solving.example(self._question, *([self._length <= max_len] if max_len else []))
        if best is None:
            return None, True
        with suppress(Undecided):
            while longer_than + 1 < (length := value_in(best, self._length)):
                middle = (longer_than + length) // 2
                if (shorter := self._solving.example(self._question, self._length <= middle)) is None:
                    longer_than = middle
                else:
                    best = shorter
        if length > _LONGEST_WORD:
            raise RaspError(
                f"the two differ on a word of {length:,} tokens, more than the {_LONGEST_WORD:,} that are written out"
            )
        word = [*self._path([value_in(best, taken) for taken in self._taken]), value_in(best, self._letter)]
        return word, longer_than + 1 >= length

    def _is_a_path(self, end: Any) -> Iterator[Any]:
        """Every state that is entered has a move into it from a state nearer to the start, so no cycle stands apart."""
        solving, (count, letters) = self._solving, self._table.shape
        distances = [solving.integer(f"distance{state}") for state in range(count)]
        yield from (taken >= 0 for taken in self._taken)
        for state in range(count):
            into = np.flatnonzero(self._table == state).tolist()
            entries = solving.sum(self._taken[move] for move in into)
            exits = solving.sum(self._taken[state * letters : (state + 1) * letters])
            yield entries + int(state == 0) == exits + z3.If(end == state, 1, 0)
            if state:
                nearer = (z3.And(self._taken[move] > 0, distances[move // letters] < distances[state]) for move in into)
                yield solving.any([entries == 0, *nearer])

    def _path(self, left: list[int]) -> list[int]:
        """The letters of a walk from the start that takes each move that often, by Hierholzer's algorithm."""
        letters, targets = self._table.shape[1], self._table.ravel().tolist()
        unused = [list(range((state + 1) * letters - 1, state * letters - 1, -1)) for state in range(len(self._table))]
        walked: list[int] = []
        finished: list[int] = []
        while True:
            moves = unused[targets[walked[-1]] if walked else 0]
            while moves and not left[moves[-1]]:
                moves.pop()
            if moves:
                left[moves[-1]] -= 1
                walked.append(moves[-1])
            elif walked:
                finished.append(walked.pop() % letters)
            else:
                return finished[::-1]
