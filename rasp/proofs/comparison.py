"""What counts as a difference between two sides, and what running both on some words shows.

Each position of a word has one `Outcome`. The provers and the search all take it from here, so they cannot disagree
about faults or about the tolerance on reals.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, auto
from itertools import chain
from typing import Any

import numpy as np

from rasp.decompiler.rounding import ROUNDING_SHARE
from rasp.errors import RaspError
from rasp.proofs.comparands import Comparand, Outputs, Tokens
from rasp.proofs.results import Difference
from rasp.proofs.word_search import Flags, Letters, Trial
from rasp.runners.agreement import EXACT_TOLERANCE, shared_size, within
from rasp.words import Words


class Outcome(Enum):
    EQUAL = auto()
    CLOSE = auto()  # two reals, within the tolerance
    DIFFERENT = auto()
    SKIPPED = auto()


def _give_verdicts(sides: Sequence[Comparand]) -> bool:
    return any(side.boolean for side in sides) and all(side.gives_verdict for side in sides)


def follows_generation(sides: Sequence[Comparand]) -> bool:
    """Two decoders that halt alike are compared step by step, and any other decoder by its verdict."""
    return sides[0].halt != sides[1].halt and _give_verdicts(sides)


class Comparison:
    def __init__(self, sides: tuple[Comparand, Comparand], tokens: Tokens, one_pass: bool) -> None:
        self.sides = sides
        self.tokens = tokens
        kinds = {side.kind for side in sides}
        halts = [side.halt for side in sides if side.halt is not None and not one_pass]
        boolean = _give_verdicts(sides)
        self.outputs = ("output", "next") if len(halts) == 2 else ("output",)
        self.positions = kinds == {"program", "model"} or not boolean or len(halts) == 2
        # `run` and `accepts` fail at a fault anywhere in the word. Generation reads only the last position.
        self.fault_spoils_word = len(halts) < 2
        # A model's output is unspecified where its program has a fault.
        self.has_model = "model" in kinds
        self.relative = any(side.tolerance for side in sides)
        self.tolerance = max(EXACT_TOLERANCE, *(side.tolerance for side in sides))
        self.widest_gap = 0.0  # between two reals that counted as equal, on the words run so far
        self.max_len = min((side.max_len for side in sides if side.max_len is not None), default=None)
        for side in sides:
            side.compared_to = self.max_len
        self.cost = len(self.outputs) * sum(side.cost for side in sides) + 100  # about nanoseconds for each token
        if "pattern" in kinds and not boolean:
            raise RaspError("a pattern gives verdicts, and the output that it is compared with is not Boolean")
        if len(set(halts)) == 2:
            raise RaspError("the two decoders halt on different tokens")

    def outcome(self, one: Any, other: Any) -> Outcome:
        """For a proof, which sees one position alone and leaves room for a model's rounding. None is a fault."""
        if one is None or other is None:
            return Outcome.SKIPPED if self.has_model or one is other else Outcome.DIFFERENT
        if one == other or (one != one and other != other):
            return Outcome.EQUAL
        scale = max(shared_size(one, other), 1) * (1 - 2 * ROUNDING_SHARE) if self.relative else 1
        return Outcome.CLOSE if within(one, other, self.tolerance * scale) else Outcome.DIFFERENT

    def trial(self, batch: list[Letters]) -> Trial:
        words = self._words(batch)
        ends = words.lengths.cumsum()
        differ, skipped, compared = np.zeros((3, len(batch)), bool)
        for output in reversed(self.outputs):
            one, other = (side.run(output, words) for side in self.sides)
            unequal, faulty = self._judged(one, other, words)
            differ |= np.logical_or.reduceat(unequal, words.starts)
            skipped |= np.logical_or.reduceat(faulty, words.starts)
            compared |= np.logical_or.reduceat(~faulty, words.starts)
        return Trial(differ, skipped & ~differ, compared, (one[0][ends - 1] == 1) | (other[0][ends - 1] == 1))

    def difference(self, word: Letters) -> Difference:
        words = self._words([word])
        runs = {output: [side.run(output, words) for side in self.sides] for output in self.outputs}
        unequal = {output: self._judged(one, other, words)[0] for output, (one, other) in runs.items()}
        output = next(output for output in self.outputs if unequal[output].any())
        one, other = (
            [None if fault else value for value, fault in zip(values.tolist(), faults)]
            for values, faults in runs[output]
        )
        first, second = (side.name(output) for side in self.sides)
        return Difference(int(unequal[output].argmax()), (one, other), (first, second))

    def _words(self, batch: list[Letters]) -> Words:
        lengths = np.fromiter(map(len, batch), np.int64)
        return Words(self.tokens, np.fromiter(chain.from_iterable(batch), np.int64), lengths)

    def _judged(self, one: Outputs, other: Outputs, words: Words) -> tuple[Flags, Flags]:
        """The positions that count as different, and those that a fault leaves without values to compare."""
        (left, left_faults), (right, right_faults) = one, other
        starts = words.starts
        left_faulty, right_faulty = (
            np.logical_or.reduceat(faults, starts).repeat(words.lengths) if self.fault_spoils_word else faults
            for faults in (left_faults, right_faults)
        )
        faulty = left_faulty | right_faulty
        if left.dtype.kind != right.dtype.kind and {left.dtype.kind, right.dtype.kind} & {"U", "f"}:
            # numpy would round an integer to a float before comparing them.
            left, right = left.astype(object), right.astype(object)
        unequal = np.asarray((left != right) & ~faulty)
        if not self.positions:
            last = np.zeros(len(left), bool)
            last[starts + words.lengths - 1] = True
            unequal &= last
        if unequal.any() and {left.dtype.kind, right.dtype.kind} & {"f", "O"}:
            ones, others = left.tolist(), right.tolist()
            scales = np.ones(len(ones))
            if self.relative:
                sizes = np.where(faulty, 0, list(map(shared_size, ones, others)))
                scales = np.maximum.reduceat(sizes, starts).clip(1).repeat(words.lengths)
            for at in np.flatnonzero(unequal).tolist():
                if close := within(ones[at], others[at], self.tolerance * scales[at]):
                    self.widest_gap = max(self.widest_gap, abs(ones[at] - others[at]))
                unequal[at] = not (close or (ones[at] != ones[at] and others[at] != others[at]))
        if not self.has_model:
            unequal |= (left_faults & ~right_faulty) | (right_faults & ~left_faulty)
        return unequal, faulty
