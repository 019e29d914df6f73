"""Finds varied words of one verdict where they are too rare to hit by chance, and there is no machine to count them.

It keeps a pool of such words by length, and makes longer ones from them by the edits of `recipes.py`. Every candidate
is run, so a label is always true. Recipes are tried at random, and those that keep the verdict are used more.
"""

from __future__ import annotations

import math
from bisect import bisect_right, insort
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from random import Random

import numpy as np

from rasp.data.recipes import Amount, Piece, Recipe, applied, new_recipe
from rasp.data.subject import Subject, Verdict, letters_of

_KEPT = 64  # words of each length
_MOST_MARKS = 4  # of one token in a word
_NEW_RECIPES = 0.2  # their share of the candidates, once there are some that work
# Almost any edit keeps 000#000 a copy, so the pool would drift to such words. A dull word counts for this much,
# and is kept this often.
_DULL = 0.1
_REPETITIVE = 0.4  # likewise for a recipe that repeats
_STRETCH = 8
_FIRST_RUNG = 12
_ROUND_TOKENS = 1 << 19
# These count candidates, and a subject that is slow to run gets fewer.
_PRACTICE, _PER_RUNG, _PATIENCE = 4000, 600, 3000
_ORDINARY_COST = 5000


class Growth:
    def __init__(self, subject: Subject, verdict: Verdict, rng: Random) -> None:
        self._subject, self._verdict, self._rng = subject, verdict, rng
        self._effort = max(0.05, min(1, _ORDINARY_COST / subject.cost))
        self._pool: dict[int, list[str]] = {}
        self._lengths: list[int] = []
        self._marks: dict[str, int] | None = None
        self._wins: dict[Recipe, float] = {}
        self._tries: Counter[Recipe] = Counter()  # of the recipes that have won
        self._best_variety: dict[int, float] = {}
        self._rung = _FIRST_RUNG
        self._exhausted: set[int] = set()  # lengths whose every word seems to be in the pool

    def __len__(self) -> int:
        return sum(map(len, self._pool.values()))

    def add(self, words: Iterable[str]) -> None:
        for word in words:
            if len(word) not in self._pool:
                insort(self._lengths, len(word))
            kept = self._pool.setdefault(len(word), [])
            if word in kept:
                continue
            if len(kept) < _KEPT:
                kept.append(word)
            else:
                kept[self._rng.randrange(_KEPT)] = word
            counts = Counter(word) if self._marks is None else self._marks
            self._marks = {mark: count for mark, count in counts.items() if word.count(mark) == count <= _MOST_MARKS}

    def finds(self, length: int) -> bool:
        if length not in self._pool:
            self._search(length, 1)
        return length in self._pool

    def draw(self, length: int, count: int) -> list[str]:
        """Of a length that it `finds`. Words repeat only if no more turn up."""
        found = [] if length in self._exhausted else self._search(length, count)
        if len(found) >= count:
            return self._rng.sample(found, count)
        if not found and len(self._pool[length]) < _KEPT:
            self._exhausted.add(length)
        known = list(dict.fromkeys([*found, *self._pool[length]]))
        self._rng.shuffle(known)
        return (known * (count // len(known) + 1))[:count]

    def _search(self, length: int, count: int) -> list[str]:
        """New words of the length, at least that many unless its patience runs out."""
        if not self._lengths or self._lengths[0] > length:
            return []
        self._climb(length)
        old = set(self._pool.get(length, ()))
        found: dict[str, None] = {}
        idle = 0
        while len(found) < count and idle < self._patience(length):
            size = min(max(int(48 * self._effort), 3 * (count - len(found)), idle), 2048, _ROUND_TOKENS // length) + 8
            before = len(found), self._longest_within(length)
            grown = self._round(length, size)
            found.update((word, None) for word in grown if len(word) == length and word not in old)
            idle = idle + size if before == (len(found), self._longest_within(length)) else 0
        return list(found)

    def _patience(self, length: int) -> float:
        """Little is spent on an odd length once many lengths are known and all are even, and likewise for any step."""
        step = math.gcd(*(other - self._lengths[0] for other in self._lengths))
        unlikely = len(self._lengths) >= 8 and (length - self._lengths[0]) % step != 0
        return _PATIENCE * self._effort / (100 if unlikely else 10 if length in self._pool else 1)

    def _climb(self, length: int) -> None:
        """Recipes are learnt on short words, which are cheap, and each doubling gets a stock of different words."""
        while self._rung < length or self._rung == _FIRST_RUNG:
            first = self._rung == _FIRST_RUNG
            goal = min(self._lengths[0] + self._rung, self._subject.max_len or math.inf)
            size = int((_PRACTICE if first else _PER_RUNG) * self._effort) // 4
            for _ in range(4):
                self._round(int(goal), min(size, _ROUND_TOKENS // int(goal) + 8), 0.7 if first else _NEW_RECIPES)
            self._rung *= 2

    def _longest_within(self, length: int) -> int:
        return self._lengths[max(0, bisect_right(self._lengths, length) - 1)]

    def _round(self, length: int, size: int, new_share: float = _NEW_RECIPES) -> list[str]:
        """Runs that many candidates of up to that length, and gives those that have the verdict."""
        rng, marks = self._rng, list(self._marks or ())
        letters = "".join(chr(code) for code in range(len(self._subject.tokens)) if chr(code) not in marks) or marks[0]
        known = list(self._wins)
        weights = [(self._wins[recipe] / (self._tries[recipe] + 3)) ** 2 for recipe in known]
        recipes = rng.choices(known, weights, k=size - int(size * new_share)) if known else []
        recipes += [new_recipe(self._parent(length, grows=True), marks, rng) for _ in range(size - len(recipes))]
        candidates: dict[str, tuple[Recipe, str]] = {}
        for recipe in recipes:
            # Some aim lower, so that long words are not all made of the same few short ones.
            goal = length if rng.random() < 0.75 else rng.randint(self._lengths[0], max(length, self._lengths[0]))
            parent = self._parent(goal, grows=recipe.amount is not Amount.REPLACE)
            word = applied(recipe, parent, max(0, goal - len(parent)), self._donor, marks, letters, rng)
            if word and word != parent and len(word) <= length:
                candidates.setdefault(word, (recipe, parent))
            elif recipe in self._wins:
                self._tries[recipe] += 1
        grown = []
        for (word, (recipe, parent)), verdict in zip(candidates.items(), self._subject.verdicts(list(candidates))):
            if verdict == self._verdict:
                dull = self._is_dull(word)
                gain = math.sqrt(_changed(parent, word) / len(word)) * (_DULL if dull else 1)
                gain *= _REPETITIVE if recipe.piece in (Piece.RUN, Piece.PUMP) else 1
                self._wins[recipe] = self._wins.get(recipe, 0) + gain
                if not dull or len(word) not in self._pool or rng.random() < _DULL:
                    grown.append(word)
            if recipe in self._wins:
                self._tries[recipe] += 1
        self.add(grown)
        return grown

    def _is_dull(self, word: str) -> bool:
        """Beside the most varied of the recent words of about its length."""
        size, variety = len(word).bit_length(), _variety(word)
        self._best_variety[size] = max(variety, 0.999 * self._best_variety.get(size, 0))
        return variety < 0.8 * self._best_variety[size]

    def _parent(self, goal: int, grows: bool) -> str:
        rng = self._rng
        top = max(1, bisect_right(self._lengths, goal - grows))
        if not grows:
            low = top - 1
        elif rng.random() < 0.25:
            low = max(0, top - 4)
        else:  # A word about half as long takes in the most that is new.
            top = max(1, bisect_right(self._lengths, rng.choice((2, 2, 3)) * goal // 3 - 1))
            low = min(bisect_right(self._lengths, goal // 3), max(0, top - 4))
        return self._varied(self._lengths[rng.randrange(low, top)])

    def _varied(self, length: int) -> str:
        return max(self._rng.choices(self._pool[length], k=2), key=_variety)

    def _donor(self, length: int) -> str:
        return self._varied(length) if length in self._pool else self._parent(length, grows=True)


def _changed(parent: str, word: str) -> int:
    """Roughly how many tokens an edit brought in."""
    return len(word) - len(parent) or int(np.count_nonzero(letters_of(word) != letters_of(parent)))


@lru_cache(1 << 12)
def _variety(word: str) -> float:
    """The share of its short stretches that differ, among up to 64 of them. It is near 0 for 0000… and for 0101…."""
    starts = range(0, max(1, len(word) - _STRETCH + 1), 1 + len(word) // 64)
    return len({word[start : start + _STRETCH] for start in starts}) / len(starts)
