"""Words a few edits from the other verdict. An edit inserts, deletes or replaces one token.

Most are found by editing a word and seeing its verdict change. Where that seldom happens, as in majority, two words of
opposite verdicts are joined by replacing one token after another, and bisection finds where the verdict turns.
"""

from __future__ import annotations

from collections.abc import Sequence
from random import Random
from typing import Protocol

from rasp.data.subject import Subject, Verdict

MOST_EDITS = 3

_ATTEMPTS = 4
_EDITS_PER_WORD = 4


class Source(Protocol):
    subject: Subject
    random: Random

    def has(self, length: int, verdict: Verdict) -> bool: ...

    def draw(self, lengths: Sequence[int], verdict: Verdict) -> list[str]: ...


def near_words(source: Source, lengths: Sequence[int], verdict: Verdict) -> list[str | None]:
    """None where none was found. The source must have the verdict at each length."""
    rng, opposite = source.random, verdict.opposite
    nearest = {length: _nearest_lengths(source, length, opposite) for length in sorted(set(lengths))}
    found: list[str | None] = [None] * len(lengths)
    for _ in range(_ATTEMPTS):
        pending = [index for index, length in enumerate(lengths) if not found[index] and nearest[length]]
        others = dict(zip(pending, source.draw([rng.choice(nearest[lengths[index]]) for index in pending], opposite)))
        own: dict[int, str] = {}
        for attempt in range(_EDITS_PER_WORD):
            edits = [_edited(others[index], lengths[index], source) for index in pending]
            pending = _settled(found, pending, edits, source.subject.verdicts(edits), verdict)
            if not attempt:
                own = dict(zip(pending, source.draw([lengths[index] for index in pending], verdict)))
            edits = [_edited(own[index], len(others[index]), source) for index in pending]
            words = [own[index] for index in pending]
            pending = _settled(found, pending, words, source.subject.verdicts(edits), opposite)
        pairs = {index: (own[index], others[index]) for index in pending if len(others[index]) == lengths[index]}
        for index, word in _at_the_turn(pairs, verdict, source.subject).items():
            found[index] = word
    return found


def _nearest_lengths(source: Source, length: int, verdict: Verdict) -> list[int]:
    for distance in range(MOST_EDITS + 1):
        if found := [other for other in (length - distance, length + distance) if source.has(other, verdict)]:
            return found
    return []


def _settled(
    found: list[str | None], pending: list[int], words: list[str], verdicts: list[int], wanted: Verdict
) -> list[int]:
    """Enters the words whose trial had the wanted verdict, and gives the places that are still open."""
    for index, word, verdict in zip(pending, words, verdicts):
        if verdict == wanted:
            found[index] = word
    return [index for index in pending if not found[index]]


def _edited(word: str, length: int, source: Source) -> str:
    """A word of that length, at most `MOST_EDITS` away."""
    rng, letters = source.random, len(source.subject.tokens)
    edits = rng.choice((1, 2, 2, MOST_EDITS)) - abs(len(word) - length)
    while len(word) != length:
        grows = len(word) < length
        at = rng.randrange(len(word) + grows)
        word = word[:at] + chr(rng.randrange(letters)) + word[at:] if grows else word[:at] + word[at + 1 :]
    while edits > 0:
        at, other = rng.randrange(length), rng.randrange(length)
        token, rest = word[at], word[:at] + word[at + 1 :]
        # Moving a token or swapping two keeps every count, so these are the misses that counting alone cannot see.
        if edits >= 2 and rng.random() < 0.4:
            word, edits = rest[:other] + token + rest[other:], edits - 2
        elif edits >= 2 and rng.random() < 0.7:
            word = word[:at] + word[other] + word[at + 1 :]
            word, edits = word[:other] + token + word[other + 1 :], edits - 2
        else:
            another = (ord(token) + 1 + rng.randrange(max(1, letters - 1))) % letters
            word, edits = word[:at] + chr(another) + word[at + 1 :], edits - 1
    return word


def _at_the_turn(pairs: dict[int, tuple[str, str]], verdict: Verdict, subject: Subject) -> dict[int, str]:
    """The first word of each pair has the verdict. A pair is dropped if a word on the way between has none."""

    def between(index: int, cut: int) -> str:
        return pairs[index][0][:cut] + pairs[index][1][cut:]

    cuts = {index: (0, len(own)) for index, (own, _) in pairs.items()}
    while middles := {index: (low + high) // 2 for index, (low, high) in cuts.items() if high - low > 1}:
        verdicts = subject.verdicts([between(index, middle) for index, middle in middles.items()])
        for (index, middle), found in zip(middles.items(), verdicts):
            low, high = cuts.pop(index)
            if found != Verdict.NONE:
                cuts[index] = (low, middle) if found == verdict else (middle, high)
    return {index: between(index, high) for index, (_, high) in cuts.items()}
