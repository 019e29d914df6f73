"""Balanced splits of a data set, by ranges of length, with no word in two of them.

At a length that several splits share, every word belongs to one of them, so nothing that was written has to be
remembered. A hash of the word says to which. Where words are scarce, as in aⁿbⁿ, a hash might leave a split with none,
so the first few words of each length are dealt out in turn.
"""

from __future__ import annotations

import hashlib
import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from rasp.data.sampler import Sampler
from rasp.data.subject import Verdict
from rasp.errors import RaspError

_BLOCK_TOKENS, _BLOCK_WORDS = 1 << 21, 1 << 14
_SLOW_BLOCK_WORDS = 256  # for a decoder, so that progress shows and its chains are still at hand
_DEALT_PER_SPLIT = 6
_LEAST_SHARE = 1 / 4  # of a length's words, beside the share of the largest split
_ROUNDS, _NEAR_ROUNDS, _MOST_TRIES = 100, 12, 8
# A length with only one verdict gives the label away, so it gets this share of the near misses that another gets.
_ONE_SIDED_SHARE = 1 / 4


@dataclass(frozen=True)
class Split:
    name: str
    lengths: range
    count: int

    @property
    def span(self) -> str:
        first, last = self.lengths[0], self.lengths[-1]
        return f"{first:,}" if first == last else f"{first:,} to {last:,}"


class Example(NamedTuple):
    word: str
    verdict: Verdict
    near: bool


class Splits:
    def __init__(
        self, sampler: Sampler, splits: Sequence[Split], verdicts: Sequence[Verdict], near_share: float
    ) -> None:
        """Each of the `verdicts` gets an equal part of a split."""
        self._sampler, self._splits, self._verdicts = sampler, splits, verdicts
        self._near_share = near_share
        largest = max(split.count for split in splits)
        self._shares = {split: max(math.sqrt(split.count / largest), _LEAST_SHARE) for split in splits}
        self._salt = sampler.random.randbytes(16)
        self._hands: dict[tuple[int, Verdict], dict[Split, list[str]]] = {}
        self._dealt: dict[str, Split] = {}
        self._dealt_counts: Counter[tuple[Split, Verdict]] = Counter()
        self._not_near: set[tuple[int, Verdict]] = set()

    def blocks(self, split: Split) -> Iterator[list[Example]]:
        """Each is balanced and shuffled."""
        most = _SLOW_BLOCK_WORDS if self._sampler.subject.decodes else _BLOCK_WORDS
        size = max(4, min(most, 2 * _BLOCK_TOKENS // (split.lengths[0] + split.lengths[-1])) // 4 * 4)
        candidates = {verdict: list(split.lengths) for verdict in self._verdicts}
        for done in range(0, split.count, size):
            block: list[Example] = []
            for place, verdict in enumerate(self._verdicts):
                count = len(range(place, min(size, split.count - done), len(self._verdicts)))
                near = round(count * self._near_share)
                lengths = self._lengths(split, verdict, candidates[verdict], near, near=True)
                found = self._owned(split, verdict, lengths, near=True)
                block += [Example(word, verdict, True) for word in found]
                lengths = self._lengths(split, verdict, candidates[verdict], count - len(found), near=False)
                block += [Example(word, verdict, False) for word in self._owned(split, verdict, lengths, near=False)]
            self._sampler.random.shuffle(block)
            yield block

    def _lengths(self, split: Split, verdict: Verdict, candidates: list[int], count: int, near: bool) -> list[int]:
        """Evenly among those at which the split has the verdict. The others are struck from the `candidates`."""
        sampler, lengths = self._sampler, list[int]()
        while len(lengths) < count:
            if not candidates:
                raise self._lacking(split, verdict)
            drawn = sampler.random.choices(candidates, k=count - len(lengths))
            self._deal(sorted(set(drawn)), verdict)
            barren = {length for length in drawn if not self._has(split, length, verdict)}
            if barren:
                candidates[:] = [length for length in candidates if length not in barren]
            lengths += [
                length
                for length in drawn
                if length not in barren
                and (not near or sampler.has(length, verdict.opposite) or sampler.random.random() < _ONE_SIDED_SHARE)
            ]
        return lengths

    def _lacking(self, split: Split, verdict: Verdict) -> RaspError:
        if not any(self._sampler.has(length, verdict) for length in split.lengths):
            error = self._sampler.absence(split.lengths, verdict, f"of length {split.span}")
            why = "cannot be balanced" if len(self._verdicts) > 1 else "cannot be filled"
            if len(self._verdicts) > 1 and not error.hint and self._sampler.has(split.lengths[-1], verdict.opposite):
                error.hint = f"--only {verdict.opposite.adjective} does without balance"
            return RaspError(f"the split `{split.name}` {why}: {error.message}", hint=error.hint)
        kind = f"{verdict.adjective} words" if self._sampler.subject.recognises else "words"
        return RaspError(
            f"the {kind} of length {split.span} are too few to give the split `{split.name}` some of its own",
            hint="give the splits wider ranges of length, or ranges that do not overlap",
        )

    def _sharing(self, length: int) -> list[Split]:
        return [split for split in self._splits if length in split.lengths]

    def _has(self, split: Split, length: int, verdict: Verdict) -> bool:
        hands = self._hands.get((length, verdict))
        return self._sampler.has(length, verdict) if hands is None else bool(hands[split])

    def _deal(self, lengths: list[int], verdict: Verdict) -> None:
        wanted: list[int] = []
        for length in lengths:
            sharing = self._sharing(length)
            if len(sharing) > 1 and (length, verdict) not in self._hands and self._sampler.has(length, verdict):
                self._hands[length, verdict] = {split: [] for split in sharing}
                wanted += [length] * _DEALT_PER_SPLIT * len(sharing)
        for word in dict.fromkeys(self._sampler.draw(wanted, verdict)):
            # A near miss is drawn only at a length that has been dealt, so no word of this one was written yet.
            hands = self._hands[len(word), verdict]
            split = min(
                hands, key=lambda split: (bool(hands[split]), self._dealt_counts[split, verdict] / self._shares[split])
            )
            hands[split].append(word)
            self._dealt[word] = split
            self._dealt_counts[split, verdict] += 1

    def _owner(self, word: str) -> Split:
        if len(sharing := self._sharing(len(word))) == 1:
            return sharing[0]
        if word in self._dealt:
            return self._dealt[word]
        digest = hashlib.blake2b(word.encode("utf-8", "surrogatepass"), digest_size=6, salt=self._salt).digest()
        ends = list(accumulate(self._shares[split] for split in sharing))
        return sharing[bisect_right(ends, int.from_bytes(digest) / 2**48 * ends[-1])]

    def _owned(self, split: Split, verdict: Verdict, lengths: list[int], near: bool) -> list[str]:
        """A word of the split's own for each length. Near misses that are not found are left out."""
        sampler, words = self._sampler, list[str]()
        pending = Counter(lengths)
        for _ in range(_NEAR_ROUNDS if near else _ROUNDS):
            asked = [length for length in pending.elements() if not near or (length, verdict) not in self._not_near]
            if not asked:
                break
            # The last few words get several tries in a round, since a round has a cost of its own.
            asked *= min(_MOST_TRIES, len(lengths) // len(asked))
            drawn = list(filter(None, sampler.near(asked, verdict) if near else sampler.draw(asked, verdict)))
            if near:
                self._not_near.update((length, verdict) for length in set(asked) - set(map(len, drawn)))
            for word in drawn:
                if pending[len(word)] and self._owner(word) is split:
                    words.append(word)
                    pending[len(word)] -= 1
        if near:
            return words
        # Only words that are grown can keep missing the split's share for so long.
        return words + [sampler.random.choice(self._hands[length, verdict][split]) for length in pending.elements()]
