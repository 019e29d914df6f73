"""Compares verdicts where a side is a decoder, which generates before it gives one.

Whether a decoder halts is undecidable, so this is only ever a search. A word on which it runs out of steps is skipped.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from rasp.errors import OutOfSteps, RaspError
from rasp.generation import Steps, budget
from rasp.proofs.comparands import Comparand, RunnerComparand, Tokens
from rasp.proofs.comparison import Comparison, Outcome
from rasp.proofs.results import Difference
from rasp.proofs.word_search import Letters, OutOfWork, Trial

_UNFINISHED = "ran out of steps"
_WORK = 6_000_000_000  # for all of a search, in about nanoseconds
_LEAST_TOKENS = 20_000
# A token takes this many times longer when it is generated than in a batch.
_STEP_COST = 40


class GenerationComparison(Comparison):
    def __init__(self, sides: tuple[Comparand, Comparand], tokens: Tokens, steps: Steps | None) -> None:
        super().__init__(sides, tokens, one_pass=True)
        self.positions = False
        self.cost *= _STEP_COST
        self._steps = (lambda length: 1000 + length**2) if steps is None else steps
        budget(self._steps, 1)  # a bad `steps` must not pass for a fault of the decoder's
        self._tokens_left = max(_WORK // self.cost, _LEAST_TOKENS)
        self.unfinished: int | None = None  # the length of the shortest prompt on which a decoder ran out of steps

    def trial(self, batch: list[Letters]) -> Trial:
        """It stops at the first difference, since each word takes long."""
        trial = Trial(*np.zeros((4, len(batch)), bool))
        for index, word in enumerate(batch):
            if self._tokens_left < 0:
                raise OutOfWork(trial, index)
            verdicts = [self._verdict(side, word) for side in self.sides]
            outcome = Outcome.SKIPPED if _UNFINISHED in verdicts else self.outcome(*verdicts)
            trial.differ[index], trial.skipped[index] = outcome is Outcome.DIFFERENT, outcome is Outcome.SKIPPED
            trial.compared[index], trial.accepted[index] = outcome is Outcome.EQUAL, True in verdicts
            if trial.differ[index]:
                break
        return trial

    def difference(self, word: Letters) -> Difference:
        one, other = ([None] * (len(word) - 1) + [self._verdict(side, word)] for side in self.sides)
        first, second = (side.name("output") for side in self.sides)
        return Difference(len(word) - 1, (one, other), (first, second))

    def _verdict(self, side: Comparand, word: Letters) -> Any:
        """None for a fault."""
        self._tokens_left -= len(word) + 10
        if side.halt is None or not isinstance(side, RunnerComparand):
            values, faults = side.run("output", self._words([word]))
            return None if faults.any() else bool(values[-1])
        prompt, generated = [self.tokens[letter] for letter in word], []
        try:
            generated = list(side.runner.stream(prompt, self._steps))
            return side.runner.final_verdict([*prompt, *generated])
        except OutOfSteps as error:
            generated, self.unfinished = error.tokens, min(self.unfinished or len(word), len(word))
            return _UNFINISHED
        except RaspError:
            return None
        finally:
            self._tokens_left -= len(generated)
