"""Draws words of a given length and verdict, by the best of four methods that applies at that length."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property
from itertools import product
from random import Random
from typing import Any

import numpy as np

from rasp.alphabets import Alphabet
from rasp.automata.tables import MAX_STATES, Undecided, require_whole
from rasp.data.counting import Counts
from rasp.data.growth import Growth
from rasp.data.machines import machine_of
from rasp.data.near import MOST_EDITS, near_words
from rasp.data.subject import Subject, Verdict, spelled_rows
from rasp.errors import RaspError, within_memory
from rasp.generation import Steps
from rasp.proofs.word_search import MAX_SEARCH_LENGTH, Letters, OutOfWork, Trial, WordSearch
from rasp.words import Atom

MAX_TOKENS = 1_000_000_000  # in one list of words

_LISTING_WORK = 1_000_000_000  # in about nanoseconds
_MOST_LISTED = 1 << 20  # tokens, of all the words of one length
_PILOT, _SLOW_PILOT, _PILOT_HITS = 96, 24, 4
_FILTER_TOKENS = 1 << 20
_SEED_INPUTS = 24  # the length below which inputs are tried as seeds
_LEAST_SEEDS, _DECODER_SEEDS = 8, 16  # a decoder runs one word at a time, so its search ends with that many
_SEED_COST = 8000  # a token counts as at least this slow in the first search for seeds, which keeps that short


class Method(Enum):
    COUNTED = auto()  # over a machine's states
    LISTED = auto()  # every word of the length was run
    FILTERED = auto()  # uniformly random words are run, and those with the verdict kept
    GROWN = auto()  # from shorter words; the only method that is not uniform


class Absent(Enum):
    PROVED = auto()
    NOT_FOUND = auto()


class Sampler:
    """What it draws depends on the seed and on the calls before, and on nothing else."""

    def __init__(
        self, subject: Subject, longest: int, seed: int, max_states: int = MAX_STATES, stream: Sequence[int] = ()
    ) -> None:
        """Samplers with one seed and different `stream`s draw unrelated words."""
        require_whole(seed, "seed", least=0)
        require_whole(max_states, "max_states")
        self.subject = subject
        self.longest = min(longest + MOST_EDITS, subject.max_len or longest + MOST_EDITS)
        self._rng = np.random.default_rng(np.random.SeedSequence(int(seed), spawn_key=stream))
        self.random = Random(self._rng.bytes(16))
        self.uniform = True  # so far
        self._counts: Counts | None = None
        self._inputs = subject.inputs and Sampler(subject.inputs, longest, self.random.getrandbits(64), max_states)
        if subject.recognises and not self._inputs:
            with suppress(Undecided):
                self._counts = Counts(machine_of(subject, self.longest, max_states), max_states)
        self._methods: dict[tuple[int, Verdict], Method | Absent] = {}
        self._tried: dict[int, tuple[list[str], ...]] = {}  # by length and verdict: all words, or a pilot's

    def has(self, length: int, verdict: Verdict) -> bool:
        return 1 <= length <= self.longest and isinstance(self._method(length, verdict), Method)

    def absence(self, lengths: Sequence[int], verdict: Verdict, where: str) -> RaspError:
        """Of lengths that it does not have."""
        what = f"{verdict.adjective} word {where}" if self.subject.recognises else f"word {where} that has an answer"
        what += " among the inputs" if self._inputs else ""
        if all(self._method(length, verdict) is Absent.PROVED for length in lengths):
            error = RaspError(f"there is no {what}")
        else:
            error = RaspError(f"no {what} was found, though the search does not rule one out")
        if self._counts:
            counted = [other for other in range(1, self._counts.reached + 1) if self._counts.has(other, verdict)]
            if (nearest := min(counted, key=lambda other: abs(other - lengths[0]), default=None)) is not None:
                error.hint = f"there is one of length {nearest:,}"
        if self.subject.ran_out_of_steps:
            error.hint = "the decoder ran out of steps on some words: allow more, or say which prompts it is meant for"
        return error

    def draw(self, lengths: Sequence[int], verdict: Verdict) -> list[str]:
        """A word for each length, which it must have."""
        drawn: dict[int, list[str]] = {}
        counted: list[int] = []
        for length, count in sorted(Counter(lengths).items()):
            match self._method(length, verdict):
                case Method.COUNTED:
                    counted += [length] * count
                case Method.LISTED:
                    drawn[length] = self.random.choices(self._tried[length][verdict], k=count)
                case Method.FILTERED:
                    drawn[length] = self._filtered(length, verdict, count)
                case Method.GROWN:
                    drawn[length], self.uniform = self._growths[verdict].draw(length, count), False
        if self._counts:
            for word in self._counts.draw(counted, verdict, self._rng):
                drawn.setdefault(len(word), []).append(word)
        return [drawn[length].pop() for length in lengths]

    def near(self, lengths: Sequence[int], verdict: Verdict) -> list[str | None]:
        """For each length that it has, a word a few edits from the other verdict, or None if none was found."""
        uniform = self.uniform  # that speaks of the plain draws
        words = near_words(self, lengths, verdict)
        self.uniform = uniform
        return words

    def _method(self, length: int, verdict: Verdict) -> Method | Absent:
        if (length, verdict) not in self._methods:
            self._methods[length, verdict] = self._chosen(length, verdict)
        return self._methods[length, verdict]

    def _chosen(self, length: int, verdict: Verdict) -> Method | Absent:
        subject = self.subject
        if self._counts and self._counts.reaches(length):
            return Method.COUNTED if self._counts.has(length, verdict) else Absent.PROVED
        if self._inputs and isinstance(absent := self._inputs._method(length, Verdict.ACCEPT), Absent):
            return absent
        letters = len(subject.tokens)
        listed = letters == 1 or length * letters ** min(length, 64) <= min(_MOST_LISTED, _LISTING_WORK // subject.cost)
        if length not in self._tried:
            pilot = _SLOW_PILOT if subject.decodes or length > 10_000 else _PILOT
            every = map("".join, product(map(chr, range(letters)), repeat=length))
            self._tried[length] = self._by_verdict(list(every) if listed else self._random_words(length, pilot))
        hits = self._tried[length][verdict]
        if listed:
            undecided = subject.ran_out_of_steps and self._tried[length][Verdict.NONE]
            return Method.LISTED if hits else Absent.NOT_FOUND if undecided else Absent.PROVED
        # The pilot's words only choose the method. Drawing from them would tie the words to that choice.
        if len(hits) >= _PILOT_HITS:
            return Method.FILTERED
        growth = self._growths[verdict]
        growth.add(hits)
        return Method.GROWN if growth.finds(length) else Absent.NOT_FOUND

    def _by_verdict(self, words: Sequence[str]) -> tuple[list[str], ...]:
        groups: tuple[list[str], ...] = ([], [], [])
        for word, verdict in zip(words, self.subject.verdicts(words)):
            groups[verdict].append(word)
        return groups

    def _random_words(self, length: int, count: int) -> list[str]:
        if self._inputs:
            return self._inputs.draw([length] * count, Verdict.ACCEPT)
        return spelled_rows(self._rng.integers(len(self.subject.tokens), size=(count, length)))

    def _filtered(self, length: int, verdict: Verdict, count: int) -> list[str]:
        pilot = self._tried[length]
        rarity = sum(map(len, pilot)) / len(pilot[verdict])
        words: list[str] = []
        while len(words) < count:
            size = min(round((count - len(words)) * rarity), 1 + _FILTER_TOKENS // length)
            words += self._by_verdict(self._random_words(length, size))[verdict]
        if self._inputs and self._inputs._method(length, Verdict.ACCEPT) is Method.GROWN:
            self.uniform = False
        return words[:count]

    @cached_property
    def _growths(self) -> list[Growth]:
        """For each verdict, seeded with the words that `verify` would try, and with words that were counted."""
        subject = self.subject
        growths = [Growth(subject, verdict, self.random) for verdict in (Verdict.REJECT, Verdict.ACCEPT)]

        def seeds() -> int:
            return min(map(len, growths[not subject.recognises :]))

        def keep(batch: list[Letters]) -> Trial:
            words = ["".join(map(chr, word)) for word in batch]
            verdicts = np.array(subject.verdicts(words))
            for verdict, growth in enumerate(growths):
                found = np.flatnonzero(verdicts == verdict).tolist()
                growth.add(words[index] for index in self.random.sample(found, min(len(found), 256)))
            nowhere = np.zeros(len(batch), bool)
            trial = Trial(nowhere, nowhere, ~nowhere, verdicts == Verdict.ACCEPT)
            if subject.decodes and seeds() >= _DECODER_SEEDS:
                raise OutOfWork(trial, len(batch))
            return trial

        if counts := self._counts:
            for verdict in (Verdict.REJECT, Verdict.ACCEPT):
                lengths = [length for length in range(1, counts.reached + 1) if counts.has(length, verdict)]
                growths[verdict].add(counts.draw((lengths[:128] + lengths[128:][-32:]) * 16, verdict, self._rng))
        if self._inputs:
            lengths = [length for length in range(1, _SEED_INPUTS) if self._inputs.has(length, Verdict.ACCEPT)]
            for growth, words in zip(growths, self._by_verdict(self._inputs.draw(lengths * 8, Verdict.ACCEPT))):
                growth.add(words)
        longest = min(self.longest, 16 if subject.decodes else MAX_SEARCH_LENGTH)
        for cost in dict.fromkeys([max(subject.cost, _SEED_COST), subject.cost]):
            if seeds() < _LEAST_SEEDS:
                WordSearch(keep, len(subject.tokens), cost, longest, self.random.getrandbits(32)).difference()
        return growths


class Sample(list[list[Atom]]):
    """Words as lists of tokens. If they are `uniform`, every word of their length and verdict was equally likely."""

    def __init__(self, words: Iterable[list[Atom]] = (), uniform: bool = False) -> None:
        super().__init__(words)
        self.uniform = uniform


@within_memory
def sample(
    language: Any,
    length: int,
    count: int,
    accept: bool = True,
    near: bool = False,
    seed: int = 0,
    *,
    alphabet: Alphabet | None = None,
    output: str | None = None,
    steps: Steps | None = None,
    max_states: int = MAX_STATES,
) -> Sample:
    """That many accepted or rejected words of one length, which may repeat. It warns if they are not uniform.

    With `near`, each is at most three edits from a word of the other verdict.
    """
    subject = Subject(language, alphabet, output, steps)
    subject.require_recogniser()
    subject.require_length(length)
    require_whole(count, "count", least=0)
    for name, flag in {"accept": accept, "near": near}.items():
        if not isinstance(flag, bool | int | np.bool_ | np.integer) or flag not in (0, 1):
            raise RaspError(f"{name} must be True or False, not {flag!r}")
    length, count, verdict = int(length), int(count), Verdict(bool(accept))
    if length * count > MAX_TOKENS:
        message = f"{count:,} words of length {length:,} are more than the limit of {MAX_TOKENS:,} tokens"
        raise RaspError(message, hint="`rasp sample` writes any number of words to a file")
    # With the seed alone, a loop over lengths would give words that end alike.
    sampler = Sampler(subject, length, seed, max_states, stream=(length, int(verdict), int(near)))
    if not sampler.has(length, verdict):
        raise sampler.absence([length], verdict, f"of length {length:,}")
    if not near:
        words = sampler.draw([length] * count, verdict)
        if not sampler.uniform:
            message = "these words are varied, but not uniform: they were grown from shorter ones, not counted"
            warnings.warn(message, stacklevel=3)
        return Sample(subject.token_lists(words), sampler.uniform)
    found = [word for word in sampler.near([length] * count, verdict) if word]
    if count and not found:
        around = range(max(1, length - MOST_EDITS), sampler.longest + 1)
        alone = not any(sampler.has(other, verdict.opposite) for other in around)
        raise RaspError(
            f"no {verdict.adjective} word of length {length:,} was found within {MOST_EDITS} edits "
            f"of one that is {verdict.opposite.adjective}",
            hint=sampler.absence(around, verdict.opposite, "of about that length").message if alone else None,
        )
    return Sample(subject.token_lists(found + sampler.random.choices(found, k=count - len(found))))
