"""Looks for a word on which two things differ: among all short words, then long ones. Letters are numbers here."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, combinations, groupby, islice, permutations, product

import numpy as np
from numpy.typing import NDArray

MAX_SEARCH_LENGTH = 2048

Letters = tuple[int, ...]
Flags = NDArray[np.bool_]

_BATCH_TOKENS = 1 << 16
_SHORT_TOKENS = 1 << 21  # all words of 16 letters over two
_QUICK_TOKENS = 600
_WORK = 4_000_000_000  # for the short words, in the unit of `cost`
_REMEMBERED = 256
_SHRINKING_ROUNDS = 200


@dataclass(frozen=True)
class Searched:
    """How far a search looked."""

    all_up_to: int  # every word of this length or less
    longest: int  # the longest word tried
    words: int  # that were run
    vectors: int = 0  # of counters, each of which stands for all the words that lead to it


@dataclass(frozen=True)
class Trial:
    """What running both sides showed, for each word of a batch."""

    differ: Flags
    skipped: Flags  # some value could not be compared
    compared: Flags  # some value could
    accepted: Flags  # by either side


class OutOfWork(Exception):
    """A trial has done all the work that it may, after that many words of its batch. The search ends there."""

    def __init__(self, trial: Trial, done: int) -> None:
        self.trial, self.done = trial, done


class WordSearch:
    def __init__(
        self, trial: Callable[[list[Letters]], Trial], letters: int, cost: int, max_len: int, seed: int
    ) -> None:
        """`cost` estimates the nanoseconds that a token takes. No clock is read, so a search can be repeated."""
        self._trial = trial
        self._letters = range(letters)
        self._max_len = max_len
        self._tokens = min(max(_WORK // cost, 1 << 12, letters), _SHORT_TOKENS)
        self._random = random.Random(seed)
        self._all_up_to = self._longest = self._words = self._vectors = 0
        self._suspect: Sequence[int] | None = None
        # Samples of rejected and of accepted words. Those of the rarer kind lie near the language's edge.
        self._samples: tuple[list[Letters], list[Letters]] = ([], [])
        self._counts = [0, 0]
        self.skipped: Letters | None = None  # the first word that was
        self.compared_any = False

    @property
    def searched(self) -> Searched:
        return Searched(self._all_up_to, max(self._longest, self._all_up_to), self._words, self._vectors)

    def take_over(self, all_up_to: int, vectors: int, suspect: Sequence[int] | None) -> None:
        """From a search over counter vectors, which found no difference up to that length."""
        self._all_up_to, self._vectors, self._suspect = all_up_to, vectors, suspect

    def quick(self) -> Letters | None:
        """A difference among the very shortest words."""
        return self._among_short(min(_QUICK_TOKENS, self._tokens))

    def difference(self) -> Letters | None:
        word = None
        with suppress(OutOfWork):
            # Short words that are known to agree are run only to see which of them are accepted, or skipped.
            if word := self._among_short(self._tokens // 32 if self._vectors else self._tokens):
                self._all_up_to = len(word) - 1
                return word
            word = self._first([tuple(self._suspect)] if self._suspect else []) or self._among_long()
            for _ in range(_SHRINKING_ROUNDS):
                if not word or not (shorter := self._shorter(word)):
                    break
                word = shorter
        return word

    def _among_short(self, allowed: int) -> Letters | None:
        for length in range(1, self._max_len + 1):
            allowed -= length * len(self._letters) ** length
            if allowed < 0 and length > 1:
                break
            if word := self._first(product(self._letters, repeat=length)):
                return word
            self._all_up_to = max(self._all_up_to, length)
        return None

    def _among_long(self) -> Letters | None:
        least = self._all_up_to + 1
        while least <= self._max_len:
            lengths = range(least, min(2 * least, self._max_len + 1))
            # Softmax, and conditions with no structure, take quadratic time, so very long words are fewer.
            count = max(4, self._tokens // 16 // least // (1 + least // 512))
            words = [*islice(self._regular(lengths), count), *self._irregular(lengths, count)]
            if word := self._first(sorted(words, key=len)):
                return word
            least = lengths.stop
        return None

    def _first(self, words: Iterable[Letters]) -> Letters | None:
        words = iter(words)
        for first in words:
            batch = [first, *islice(words, _BATCH_TOKENS // len(first))]
            try:
                trial = self._trial(batch)
            except OutOfWork as stop:
                self._record(batch[: stop.done], stop.trial)
                raise
            self._record(batch, trial)
            if trial.differ.any():
                return batch[trial.differ.argmax()]
        return None

    def _record(self, batch: list[Letters], trial: Trial) -> None:
        self._words += len(batch)
        self._longest = max([self._longest, *map(len, batch)])
        self.compared_any |= bool(trial.compared.any())
        if self.skipped is None and trial.skipped.any():
            self.skipped = batch[trial.skipped.argmax()]
        for verdict, samples in enumerate(self._samples):
            indices = np.flatnonzero(trial.accepted[: len(batch)] == verdict).tolist()
            self._counts[verdict] += len(indices)
            samples += [batch[index] for index in self._random.sample(indices, min(len(indices), 16))]
            if len(samples) > _REMEMBERED:
                samples[:] = self._random.sample(samples, _REMEMBERED)

    def _regular(self, lengths: range) -> Iterator[Letters]:
        """Runs of equal length, such as a^k b^k c^k, at every length."""
        for runs in range(1, 4):
            for letters in permutations(self._letters, runs):
                for length in lengths[-lengths.start % runs :: runs]:
                    yield tuple(letter for letter in letters for _ in range(length // runs))

    def _irregular(self, lengths: range, count: int) -> Iterator[Letters]:
        makers = (self._biased, self._blocks, self._blocks, self._nested, self._doubled, self._grown, self._grown)
        for index in range(count):
            length = lengths[-1 - index % len(lengths)] if count >= len(lengths) else self._random.choice(lengths)
            word = self._random.choice(makers)(length)
            if self._random.random() < 0.3:
                start = self._random.randrange(len(word) + 1)
                word[start : start + self._random.randrange(2)] = self._piece(0, 1)
            yield tuple(word[: self._max_len] or self._piece(1, 1))
        yield tuple(self._biased(lengths[-1]))

    def _piece(self, least: int, most: int) -> list[int]:
        return self._random.choices(self._letters, k=self._random.randint(least, most))

    def _biased(self, length: int) -> list[int]:
        sharpness = self._random.choice((0, 0, 1, 4, 16))
        weights = [self._random.uniform(0.01, 1) ** sharpness for _ in self._letters]
        return self._random.choices(self._letters, weights, k=length)

    def _blocks(self, length: int) -> list[int]:
        """A few pieces, each repeated about as often as the others, or some multiple of that."""
        choice = self._random.choice
        pieces = [
            self._piece(1, choice((1, 1, 2, 4))) * choice((1, 1, 1, 2, 3)) for _ in range(choice((1, 2, 2, 3, 4)))
        ]
        times = max(1, length // sum(map(len, pieces)))
        word = self._piece(0, choice((0, 2)))
        for piece in pieces:
            word += piece * (times + choice((0, 0, 0, 1))) + self._piece(0, choice((0, 0, 2)))
        return word

    def _nested(self, length: int) -> list[int]:
        """Balanced brackets, for some pairing of the letters."""
        pairs = [self._piece(2, 2) for _ in range(self._random.choice((1, 1, 2, 3)))]
        eagerness = self._random.uniform(0.3, 0.9)
        word: list[int] = []
        due: list[int] = []
        while len(word) + len(due) < length:
            if not due or self._random.random() < eagerness:
                opening, closing = self._random.choice(pairs)
                word.append(opening)
                due.append(closing)
            else:
                word.append(due.pop())
        return word + due[::-1]

    def _doubled(self, length: int) -> list[int]:
        half = self._biased(length // 2)
        return half + self._piece(length % 2, length % 2) + half[:: self._random.choice((1, -1))]

    def _grown(self, length: int) -> list[int]:
        """A word of the rarer verdict, with pieces of it pumped, or others like it put inside."""
        samples = [word for word in self._samples[self._counts[1] < self._counts[0]] if len(word) < length]
        if not samples:
            return self._biased(length)
        word = list(self._random.choice(samples))
        pumping = self._random.random() < 0.5
        while len(word) < length:
            start = self._random.randrange(len(word))
            if pumping:
                piece = word[start : start + self._random.randint(1, 4)]
                word[start:start] = piece * self._random.randint(1, 1 + (length - len(word)) // len(piece))
            else:
                start = self._random.choice((start, len(word)))
                word[start:start] = self._random.choice(samples)
        return word

    def _shorter(self, word: Letters) -> Letters | None:
        for candidates in (_without_a_stretch(word), _with_shorter_runs(word)):
            untried = (shorter for shorter in candidates if len(shorter) > self._all_up_to)
            if found := self._first(sorted(set(islice(untried, 64 + self._tokens // 16 // len(word))), key=_order)):
                return found
        return None


def _order(word: Letters) -> tuple[int, Letters]:
    return len(word), word


def _without_a_stretch(word: Letters) -> Iterator[Letters]:
    size = len(word)
    while size > 1:
        size = size // 2 if size > 8 else size - 1
        yield word[size:]
        yield word[:-size]
        for start in range(1, len(word) - size, max(1, size // 4)):
            yield word[:start] + word[start + size :]


def _with_shorter_runs(word: Letters) -> Iterator[Letters]:
    """Takes as much from two or three runs at once, which keeps counts in step."""
    ends = list(accumulate(len(list(run)) for _, run in groupby(word)))
    runs = list(zip([0, *ends], ends))
    for count in (2, 3):
        for chosen in combinations(runs, count):
            cut = min(end - start for start, end in chosen)
            while cut:
                shorter = list(word)
                for start, _ in reversed(chosen):
                    del shorter[start : start + cut]
                yield tuple(shorter)
                cut //= 2
