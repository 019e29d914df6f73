"""Tests a function from words to verdicts against a language: accuracy by length, and a small word that it fails."""

from __future__ import annotations

import io
import os
import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import combinations, groupby, islice
from pathlib import Path
from typing import Any

import numpy as np

from rasp.alphabets import Alphabet
from rasp.automata.tables import MAX_STATES, require_whole
from rasp.data.sampler import MAX_TOKENS, Sampler
from rasp.data.subject import Subject, Verdict
from rasp.errors import RaspError, within_memory
from rasp.files import write_atomically
from rasp.generation import Steps
from rasp.proofs.word_search import Letters, Trial, WordSearch
from rasp.words import Atom, token_text

Predictor = Callable[[list[list[Atom]]], Any]

# A trained model is slow beside a program. In about nanoseconds for a token, this sets how much the shrinking tries.
_PREDICTOR_COST = 100_000
_DELETION_TOKENS = 1 << 17
_SHOWN_TOKENS = 200


@dataclass(frozen=True, repr=False)
class Evaluation:
    accuracy: dict[int, float]  # by length
    near_accuracy: dict[int, float]  # on the near misses alone, at the lengths that have some
    one_sided: dict[int, bool]  # the lengths at which only one verdict was found, and that verdict
    counterexample: list[Atom] | None
    expected: bool | None  # the language's verdict on it
    uniform: bool  # how the words that are not near misses were drawn

    def __repr__(self) -> str:
        lines = ["length  accuracy  near misses"]
        for length, accuracy in self.accuracy.items():
            near = f"{self.near_accuracy[length]:.3f}" if length in self.near_accuracy else "-"
            remark = f"  only {Verdict(self.one_sided[length]).adjective} words" if length in self.one_sided else ""
            lines.append(f"{length:6}  {accuracy:8.3f}  {near:>11}{remark}")
        if not self.uniform:
            lines.append("the words are varied, but not uniform")
        if self.counterexample is None:
            return "\n".join([*lines, "no counterexample among these words"])
        texts = list(map(token_text, self.counterexample))
        word = ("" if set(map(len, texts)) == {1} else " ").join(texts[:_SHOWN_TOKENS])
        word += f"... ({len(texts):,} tokens)" if len(texts) > _SHOWN_TOKENS else ""
        return "\n".join([*lines, f"counterexample: {word} should be {Verdict(bool(self.expected)).adjective}"])

    def plot(self, path: str | os.PathLike[str] | None = None, *, ax: Any = None, label: str | None = None) -> Any:
        """Draws accuracy by length, on `ax` or a new figure, and saves it if there is a path. It returns the axes.

        A hollow marker stands at a length that has only one verdict, where a constant answer scores 0 or 1.
        """
        if ax is None:
            if not find_spec("matplotlib"):
                raise RaspError("the plot needs matplotlib", hint='pip install ".[plot]" in the checkout')
            from matplotlib.figure import Figure

            ax = Figure(figsize=(6.4, 4), layout="constrained").subplots()
        lengths = sorted(self.accuracy)
        (line,) = ax.plot(lengths, [self.accuracy[length] for length in lengths], "o-", markersize=4, label=label)
        hollow = {"markersize": 4, "color": line.get_color(), "markerfacecolor": "white"}
        if self.one_sided:
            ax.plot(list(self.one_sided), [self.accuracy[length] for length in self.one_sided], "o", **hollow)
        ax.set(xlabel="length", ylabel="accuracy", ylim=(-0.03, 1.03))
        ax.grid(alpha=0.3)
        if label:
            ax.legend()
        if path is not None:
            write_atomically(path, _picture(ax, Path(path).suffix[1:] or "png"))
        return ax

    def _repr_svg_(self) -> str | None:
        return _picture(self.plot(), "svg").decode() if find_spec("matplotlib") else None


def _picture(ax: Any, kind: str) -> bytes:
    file = io.BytesIO()
    try:
        ax.figure.savefig(file, format=kind)
    except ValueError as error:
        raise RaspError(f"cannot save the plot: {error}") from None
    return file.getvalue()


@within_memory
def evaluate(
    language: Any,
    predict: Predictor,
    lengths: Iterable[int],
    count: int = 200,
    seed: int = 0,
    *,
    alphabet: Alphabet | None = None,
    output: str | None = None,
    steps: Steps | None = None,
    max_states: int = MAX_STATES,
) -> Evaluation:
    """Tries `count` words at each length: half accepted and half rejected, and half of each near the other verdict.

    `predict` takes a list of at most `count` token lists, all of one length, and gives a verdict for each.
    """
    subject = Subject(language, alphabet, output, steps)
    subject.require_recogniser()
    if not callable(predict):
        hint = "for a program or a model, pass its `accepts_batch`"
        raise RaspError(f"predict must be a function, not {type(predict).__name__}", hint=hint)
    require_whole(count, "count", least=2)
    wanted = _checked_lengths(lengths, subject)
    if max(wanted) * count > MAX_TOKENS:
        raise RaspError(f"{count:,} words of length {max(wanted):,} are more than the limit of {MAX_TOKENS:,} tokens")
    sampler = Sampler(subject, max(wanted), seed, max_states)
    examiner = _Examiner(sampler, predict, int(count))
    accuracy, near_accuracy, one_sided = {}, {}, {}
    for length in sorted(wanted):
        if not (verdicts := examiner.verdicts_at(length)):
            raise RaspError(f"no word of length {length:,} was found that has a verdict")
        if len(verdicts) == 1:
            one_sided[length] = bool(verdicts[0])
        right, near = examiner.examine(length)
        accuracy[length] = float(right.mean())
        if near.any():
            near_accuracy[length] = float(right[near].mean())
    accuracy, uniform = {length: accuracy[length] for length in wanted}, sampler.uniform
    if not (word := examiner.shrunk()):
        return Evaluation(accuracy, near_accuracy, one_sided, None, None, uniform)
    expected = bool(subject.verdicts([word])[0])
    return Evaluation(accuracy, near_accuracy, one_sided, subject.token_lists([word])[0], expected, uniform)


def _checked_lengths(lengths: Iterable[int], subject: Subject) -> list[int]:
    if isinstance(lengths, str) or not isinstance(lengths, Iterable):
        raise RaspError(f"lengths must be a list or a range, not {lengths!r}", hint="as in [10, 20, 40]")
    wanted = {}
    for length in lengths:
        subject.require_length(length)
        wanted[int(length)] = True
    if not wanted:
        raise RaspError("there are no lengths to try")
    return list(wanted)


class _Examiner:
    def __init__(self, sampler: Sampler, predict: Predictor, count: int) -> None:
        self._sampler, self._subject, self._predict, self._count = sampler, sampler.subject, predict, count
        self._failed: str | None = None  # the shortest word so far that was answered wrongly

    def verdicts_at(self, length: int) -> list[Verdict]:
        return [verdict for verdict in (Verdict.ACCEPT, Verdict.REJECT) if self._sampler.has(length, verdict)]

    def examine(self, length: int) -> tuple[Any, Any]:
        """For each word of a balanced set: whether it was answered rightly, and whether it is a near miss."""
        sampler, verdicts = self._sampler, self.verdicts_at(length)
        cases: list[tuple[str, Verdict, bool]] = []
        for verdict in verdicts:
            share = self._count // len(verdicts)  # an odd word is left out, so that a constant answer scores 0.5
            near = [word for word in sampler.near([length] * (share // 2), verdict) if word]
            cases += [(word, verdict, True) for word in near]
            cases += [(word, verdict, False) for word in sampler.draw([length] * (share - len(near)), verdict)]
        sampler.random.shuffle(cases)
        words, truths, nearness = zip(*cases)
        return ~self._wrong(words, truths), np.array(nearness)

    def shrunk(self) -> str | None:
        if self._failed is None:
            return None
        # Cutting a word seldom keeps it in a sparse language, so fresh words of shorter lengths come first.
        length = 2
        while length < len(self._failed):
            if near_by := next(
                filter(lambda other: len(self.verdicts_at(other)) == 2, range(length, length + 3)), None
            ):
                self.examine(near_by)
            length *= 2
        cost = max(self._subject.cost, _PREDICTOR_COST)
        search = WordSearch(self._trial, len(self._subject.tokens), cost, len(self._failed), seed=0)
        search.take_over(0, 0, list(map(ord, self._failed)))
        search.difference()
        while self._wrong(shorter := list(self._deletions(self._failed)), self._subject.verdicts(shorter)).any():
            pass
        return self._failed

    def _deletions(self, word: str) -> Iterator[str]:
        """Without one, two or three tokens, which need not be neighbours: a bracket goes only with its partner."""
        for size in range(1, min(4, len(word))):
            tried = islice(combinations(range(len(word)), size), _DELETION_TOKENS // len(word) // size)
            kept = (zip([-1, *places], [*places, len(word)]) for places in tried)
            yield from dict.fromkeys("".join(word[gone + 1 : end] for gone, end in parts) for parts in kept)

    def _trial(self, batch: list[Letters]) -> Trial:
        words = ["".join(map(chr, word)) for word in batch]
        truths = np.array(self._subject.verdicts(words))
        skipped = truths == Verdict.NONE
        return Trial(self._wrong(words, truths.tolist()), skipped, ~skipped, truths == Verdict.ACCEPT)

    def _wrong(self, words: Sequence[str], truths: Sequence[int]) -> Any:
        """A word without a verdict is never shown to the predictor."""
        wrong = np.zeros(len(words), bool)
        judged = sorted((len(word), index) for index, word in enumerate(words) if truths[index] != Verdict.NONE)
        for _, group in groupby(judged, key=lambda entry: entry[0]):
            while batch := [index for _, index in islice(group, self._count)]:
                answers = _verdicts(self._predict(self._subject.token_lists([words[at] for at in batch])), len(batch))
                wrong[batch] = [answer != truths[at] for answer, at in zip(answers, batch)]
        failed = [*(words[index] for index in wrong.nonzero()[0].tolist()), *filter(None, [self._failed])]
        self._failed = min(failed, key=lambda word: (len(word), word), default=None)
        return wrong


def _verdicts(answer: Any, count: int) -> list[bool]:
    """From a list, an array or a tensor. A score is refused, since only its owner knows the threshold."""
    answer = answer.tolist() if hasattr(answer, "tolist") else answer
    if isinstance(answer, str | dict) or not isinstance(answer, Iterable):
        hint = "for a function f of one word, pass lambda words: [f(word) for word in words]"
        raise RaspError(
            f"predict must give a verdict for each word of a list, and gave {reprlib.repr(answer)}", hint=hint
        )
    values = [value.tolist() if hasattr(value, "tolist") else value for value in answer]
    if len(values) != count:
        raise RaspError(f"predict gave {len(values):,} verdicts for {count:,} words")
    for value in values:
        if not isinstance(value, bool | int | float) or value not in (0, 1):
            hint = "compare a score with its threshold, as in `logits > 0`, or take `logits.argmax(-1)`"
            raise RaspError(f"a verdict is True, False, 1 or 0, and predict gave {reprlib.repr(value)}", hint=hint)
    return list(map(bool, values))
