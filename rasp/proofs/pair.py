"""What counts as a difference between two sides: between their automata, and on words that are run."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rasp.automata.tables import Budget
from rasp.errors import RaspError
from rasp.proofs.piecewise import Piecewise, anywhere, join
from rasp.proofs.search import Letters
from rasp.proofs.sides import Outputs, Side, Tokens
from rasp.words import Words


@dataclass(frozen=True)
class Difference:
    """What each side does on the counterexample, in the order in which they were given."""

    position: int  # the first at which they differ, or the last if verdicts were compared
    values: tuple[list[Any], list[Any]]  # at each position; None for a fault; a pattern's verdict on each prefix
    outputs: tuple[str | None, str | None]  # the name that `run` takes for those values; None for a pattern


class Pair:
    def __init__(self, sides: tuple[Side, Side], tokens: Tokens, one_pass: bool) -> None:
        self._sides = sides
        self.tokens = tokens
        kinds = {side.kind for side in sides}
        halts = [side.halt for side in sides if side.halt is not None and not one_pass]
        boolean = any(side.boolean for side in sides) and all(side.gives_verdict for side in sides)
        self.outputs = ("output", "next") if len(halts) == 2 else ("output",)
        self.positions = kinds == {"program", "model"} or not boolean or len(halts) == 2
        self._has_model = "model" in kinds
        self._tolerance = max(side.tolerance for side in sides)
        if "pattern" in kinds and not boolean:
            raise RaspError("a pattern gives verdicts, and the output that it is compared with is not Boolean")
        if len(set(halts)) == 2:
            raise RaspError("the two decoders halt on different tokens")
        if halts and not self.positions:
            raise RaspError(
                "a decoder's verdict comes after generation, which verify does not follow",
                hint="compare it with another decoder, or name an output to compare one pass",
            )

    def shortest_difference(self, budget: Budget) -> Letters | None:
        words = [self._differences(output, budget).shortest_word() for output in self.outputs]
        return min((tuple(word) for word in words if word), key=len, default=None)

    def _differences(self, output: str, budget: Budget) -> Piecewise:
        machines = [side.machine(output, self.tokens, budget) for side in self._sides]
        if not self.positions:
            return join([machine.at_end() for machine in machines], len(self.tokens), budget).map(
                lambda values: values[0] != values[1]
            )
        largest = max(_size(value) for machine in machines for value in machine.values)
        faults = [anywhere(machine.map(lambda value: value is None), budget) for machine in machines]

        def differs(row: tuple[Any, ...]) -> bool:
            one, other, one_faulty, other_faulty = row
            if one_faulty or other_faulty:
                # A model's output is unspecified on a word where its program has a fault.
                return not self._has_model and one_faulty != other_faulty
            return not self._agree(one, other, largest)

        return join([*machines, *faults], len(self.tokens), budget).map(differs)

    def trial(self, batch: list[Letters]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        words = self._words(batch)
        ends = words.lengths.cumsum()
        differ = np.zeros(len(batch), bool)
        for output in reversed(self.outputs):
            one, other = (side.run(output, words) for side in self._sides)
            differ |= np.logical_or.reduceat(self._unequal(one, other, words), ends - words.lengths)
        accepted = (one[0][ends - 1] == 1) | (other[0][ends - 1] == 1)
        return differ, accepted

    def difference(self, word: Letters) -> Difference:
        words = self._words([word])
        runs = {output: [side.run(output, words) for side in self._sides] for output in self.outputs}
        unequal = {output: self._unequal(one, other, words) for output, (one, other) in runs.items()}
        output = next(output for output in self.outputs if unequal[output].any())
        one, other = (
            [None if fault else value for value, fault in zip(values.tolist(), faults)]
            for values, faults in runs[output]
        )
        first, second = (side.name(output) for side in self._sides)
        return Difference(int(unequal[output].argmax()), (one, other), (first, second))

    def _words(self, batch: list[Letters]) -> Words:
        lengths = np.fromiter(map(len, batch), np.int64)
        return Words(self.tokens, np.fromiter(chain.from_iterable(batch), np.int64), lengths)

    def _unequal(self, one: Outputs, other: Outputs, words: Words) -> NDArray[np.bool_]:
        """The positions that count as different."""
        (left, left_faults), (right, right_faults) = one, other
        starts = words.lengths.cumsum() - words.lengths
        if left.dtype.kind != right.dtype.kind and "U" in left.dtype.kind + right.dtype.kind:
            left, right = left.astype(object), right.astype(object)
        unequal = np.asarray((left != right) & ~left_faults & ~right_faults)
        if not self.positions:
            last = np.zeros(len(left), bool)
            last[starts + words.lengths - 1] = True
            return np.asarray(last & (unequal | (left_faults != right_faults)))
        if unequal.any() and {left.dtype.kind, right.dtype.kind} & {"f", "O"}:
            ones, others = left.tolist(), right.tolist()
            sizes = np.where(left_faults | right_faults, 0, list(map(_size, ones)))
            largest = np.maximum.reduceat(sizes, starts).clip(1).repeat(words.lengths)
            for index in np.flatnonzero(unequal).tolist():
                unequal[index] = not self._agree(ones[index], others[index], largest[index])
        left_faulty, right_faulty = (
            np.logical_or.reduceat(faults, starts).repeat(words.lengths) for faults in (left_faults, right_faults)
        )
        alone = (left_faults & ~right_faulty) | (right_faults & ~left_faulty)
        return np.asarray((unequal & ~left_faulty & ~right_faulty) | (alone & (not self._has_model)))

    def _agree(self, one: Any, other: Any, largest: float) -> bool:
        """Integers and strings must be equal. A model's reals are right relative to the largest that they can be."""
        if not (isinstance(one, float) or isinstance(other, float)) or not all(
            _size(x) or x == 0 for x in (one, other)
        ):
            return bool(one == other or (one != one and other != other))
        scale = largest if self._has_model else max(_size(one), _size(other), 1)
        return bool(abs(one - other) <= self._tolerance * scale)


def _size(value: Any) -> float:
    """Of a finite number, and otherwise 0."""
    return float(abs(value)) if isinstance(value, int | float) and abs(value) < 1e300 else 0.0
