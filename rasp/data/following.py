"""The tokens that may follow a prefix: those after which some accepted word can still be reached."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from rasp.alphabets import Alphabet
from rasp.automata.tables import MAX_STATES, Undecided, require_whole
from rasp.data.machines import machine_of, sorted_rows
from rasp.data.subject import MAX_LENGTH, Subject, Verdict, letters_of, spelled
from rasp.errors import RaspError, within_memory
from rasp.proofs.counters.system import Vectors
from rasp.words import Atom, Word, read_words

_MOVES_PER_STATE = 160  # that are explored, for each of `max_states`
_MOVES_PER_DEPTH = 250  # going one token further takes about as long as that many
_FIRST_LOOK = 64
_PAST_THE_BUDGET = "shorten the horizon, or raise max_states"


class NeedsHorizon(RaspError):
    pass


class Follower:
    """Explores the machine's states as words need them, and remembers them for later words."""

    def __init__(self, subject: Subject, longest: int, horizon: int | None, max_states: int = MAX_STATES) -> None:
        if horizon is not None:
            require_whole(horizon, "horizon")
        try:
            self._machine = machine_of(subject, horizon and longest + horizon, max_states)
        except Undecided as error:
            raise RaspError(
                f"the tokens that may follow are known only for automata and counting programs: {error.message}",
                hint="the horizon would have to be searched word by word",
            ) from None
        if horizon is None and self._machine.states is None:
            raise NeedsHorizon(
                "the language counts, so the tokens that may follow need a horizon",
                hint="a horizon of 100 keeps the tokens that lead to an accepted word within 100 more",
            )
        self._horizon = math.inf if horizon is None else min(int(horizon), sys.maxsize)
        self._max_len = subject.max_len or math.inf
        self._budget = math.inf if self._machine.states else _MOVES_PER_STATE * max_states
        self._forget()

    def allowed(self, words: Sequence[str]) -> list[tuple[Vectors, Vectors]]:
        """For each word and each prefix, the empty one first: the letters that may follow, and if it is accepted."""
        if self._known * self._machine.letters > self._budget / 2:
            self._forget()
        least_room = min(self._horizon, self._max_len - max(map(len, words)))
        try:
            paths = self._paths(words)
            distances = self._distances(np.unique(np.concatenate(paths)), least_room)
        except Undecided as error:
            if len(words) == 1:
                raise RaspError(error.message, hint=_PAST_THE_BUDGET) from None
            self._forget()
            return self.allowed(words[: len(words) // 2]) + self.allowed(words[len(words) // 2 :])
        results = []
        for path in paths:
            room = np.minimum(self._horizon, self._max_len - np.arange(len(path)))
            results.append((distances[self._moves[path]] < room[:, None], self._states[path, -1] == Verdict.ACCEPT))
        return results

    def _forget(self) -> None:
        self._states = self._machine.start[None].copy()
        self._moves = np.full((1, self._machine.letters), -1)  # -1 until the state is explored
        self._numbers = {self._machine.start.tobytes(): 0}

    @property
    def _known(self) -> int:
        return len(self._numbers)

    def _paths(self, words: Sequence[str]) -> list[Vectors]:
        order = sorted(range(len(words)), key=lambda index: -len(words[index]))
        lengths = np.array([len(words[index]) for index in order])
        firsts = (lengths + 1).cumsum() - lengths - 1
        letters = letters_of("".join(words[index] + "\0" for index in order))
        states = np.zeros(len(letters), np.int64)
        for position, reading in enumerate((-lengths).searchsorted(-np.arange(lengths[0])).tolist()):
            at = firsts[:reading] + position
            self._explore(states[at])
            states[at + 1] = self._moves[states[at], letters[at]]
        paths = dict(zip(order, np.split(states, firsts[1:])))
        return [paths[index] for index in range(len(words))]

    def _explore(self, numbers: Vectors) -> None:
        if not len(new := numbers[self._moves[numbers, 0] < 0]):
            return
        new = np.unique(new)
        if (self._known + len(new)) * self._machine.letters > self._budget:
            raise Undecided("the counters' vectors within the horizon outgrow the budget")
        targets = self._machine.step(self._states[new]).reshape(-1, self._states.shape[1])
        order, starts = sorted_rows(targets)
        distinct = targets[order[starts]]
        found = np.array([self._numbers.setdefault(row.tobytes(), len(self._numbers)) for row in distinct])
        if (missing := self._known - len(self._states)) > 0:
            more = ((0, missing + self._known), (0, 0))
            self._states, self._moves = np.pad(self._states, more), np.pad(self._moves, more, constant_values=-1)
        self._states[found] = distinct
        moves = np.empty(len(order), np.int64)
        moves[order] = found.repeat(np.diff(starts, append=len(order)))
        self._moves[new] = moves.reshape(len(new), -1)

    def _distances(self, sources: Vectors, least_room: float) -> Any:
        """The fewest tokens from each state to an accepted word, as far as that decides what follows the sources.

        The search may stop short of the horizon. A token is settled once an accepted word is in reach after it, or once
        all that it leads to is explored, as after a bracket that closes too early.
        """
        seen, frontier, depth = set(sources.tolist()), sources, 0
        while len(frontier) and depth < min(self._horizon, self._max_len):
            self._explore(frontier)
            frontier = np.array(sorted(set(self._moves[frontier].ravel().tolist()) - seen), np.int64)
            seen.update(frontier.tolist())
            depth += 1
            if depth >= _FIRST_LOOK and depth.bit_count() == 1:
                distances, after = self._distances_to(self._accepted), self._moves[sources]
                in_doubt = after[distances[after] >= least_room]
                if np.isinf(self._distances_to(self._moves[: self._known, 0] < 0)[in_doubt]).all():
                    return distances
            if depth * _MOVES_PER_DEPTH > self._budget:
                raise RaspError(
                    f"the search stopped {depth:,} tokens ahead, short of the horizon", hint=_PAST_THE_BUDGET
                )
        return self._distances_to(self._accepted)

    @property
    def _accepted(self) -> Any:
        return self._states[: self._known, -1] == Verdict.ACCEPT

    def _distances_to(self, goals: Any) -> Any:
        """For each known state, the fewest explored moves to one of those that `goals` marks."""
        moves = self._moves[: self._known].ravel()
        order = moves.argsort()
        bounds = moves[order].searchsorted(np.arange(self._known + 1)).tolist()
        before = (order // self._machine.letters).tolist()
        reached = np.flatnonzero(goals).tolist()
        distances = [math.inf] * self._known
        for state in reached:
            distances[state] = 0
        for state in reached:
            for source in before[bounds[state] : bounds[state + 1]]:
                if distances[source] == math.inf:
                    distances[source] = distances[state] + 1
                    reached.append(source)
        return np.array(distances)


@within_memory
def next_tokens(
    language: Any,
    word: Word,
    horizon: int | None = None,
    *,
    alphabet: Alphabet | None = None,
    output: str | None = None,
    max_states: int = MAX_STATES,
) -> list[set[Atom]]:
    """Entry i holds each token t for which `word[: i + 1]` and then t is the start of an accepted word.

    With a `horizon`, that word has at most so many tokens after the prefix, t included. A counting program needs one.
    """
    subject = Subject(language, alphabet, output)
    subject.require_recogniser()
    letters = read_words([word], subject.tokens).codes
    subject.require_length(len(letters), MAX_LENGTH)
    ((allowed, _),) = Follower(subject, len(letters), horizon, max_states).allowed([spelled(letters)])
    return [{token for token, may in zip(subject.tokens, row) if may} for row in allowed[1:].tolist()]
