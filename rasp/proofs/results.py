"""What `verify` returns, and how it says so in words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rasp.alphabets import spelled
from rasp.proofs.word_search import Searched
from rasp.words import Atom, show_some


@dataclass(frozen=True)
class Difference:
    """What each side does on the counterexample, in the order in which they were given."""

    position: int  # the first at which they differ, or the last if verdicts were compared
    values: tuple[list[Any], list[Any]]  # at each position; None for a fault; a pattern's verdict on each prefix
    outputs: tuple[str | None, str | None]  # the name that `run` takes for those values; None for a pattern


@dataclass(frozen=True, repr=False)
class Verification:
    """`str` of it says all this in a few lines."""

    compared: str  # "positions" or "verdicts"
    alphabet: tuple[Atom, ...]
    counterexample: list[Atom] | None = None
    difference: Difference | None = None
    reason: str | None = None  # why there is no proof either way
    searched: Searched | None = None  # None if the question was decided
    max_len: int | None = None  # a side's own limit, where equality was proved only that far
    limited_by: str = "model"  # or "program": whose limit that is
    skipped: list[Atom] | None = None  # a word that could not be compared, if there is one
    all_skipped: bool = False
    generated: bool = False  # a decoder's verdict was taken after its chain of thought
    tolerance: float | None = None  # to which reals agree, if some were met that are not identical
    relative: bool = False  # the tolerance grows with the values above 1, as a model's rounding does
    widest_gap: float | None = None  # between two reals that a search took for equal

    @property
    def equal(self) -> bool:
        """Some words were compared, and no difference was found. Only `proved` says that there is none."""
        return self.counterexample is None and not self.all_skipped

    @property
    def proved(self) -> bool:
        """They are equal on every word that both take, and there is such a word."""
        return self.equal and self.searched is None

    @property
    def shortest(self) -> bool:
        """There is a counterexample, and certainly no shorter one."""
        word = self.counterexample
        return word is not None and (self.searched is None or len(word) <= self.searched.all_up_to + 1)

    @property
    def exhaustive_to(self) -> int | None:
        """After a search that found nothing, the length up to which every word agrees."""
        return self.searched.all_up_to if self.searched and self.equal else None

    def __bool__(self) -> bool:
        return self.equal

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def __repr__(self) -> str:
        return f"<Verification: {next(self._lines())}>"

    def _lines(self) -> Iterator[str]:
        compared = "(compared every position)" if self.compared == "positions" else "(compared verdicts)"
        if self.generated:
            compared = "(compared verdicts, after generation)"
        trouble = "a program has a fault" + (" or a decoder runs out of steps" if self.generated else "")
        if (word := self.counterexample) is not None:
            kind = "a shortest counterexample" if self.shortest else "a counterexample, perhaps not the shortest,"
            yield f"different {compared}: {kind} has length {len(word):,}: {self._written(word)}"
            return
        if self.all_skipped:
            tried = " that was tried" if self.searched else ""
            yield f"nothing was compared: {trouble} on every word{tried}"
            return
        if (looked := self.searched) is None:
            limit = f" up to the {self.limited_by}'s max_len of {self.max_len:,}" if self.max_len else ""
            yield f"proved equal at every length{limit} {compared}"
        else:
            longer = f", and others up to length {looked.longest:,}" if looked.longest > looked.all_up_to else ""
            reach = f"all up to length {looked.all_up_to:,}{longer}"
            vectors = f" and {looked.vectors:,} counter vectors" if looked.vectors else ""
            yield f"no difference found {compared} in {looked.words:,} words{vectors}: {reach}"
            yield f"searched because {self.reason}"
        if self.generated:
            yield f"the prompts were made of {show_some(self.alphabet)}"
        if self.tolerance:
            size = "the largest output on their word" if self.searched else "their size"
            scale = f" (relative to {size}, if that is above 1)" if self.relative else ""
            gap = f": they differ by up to {self.widest_gap:.2g}" if self.widest_gap else ""
            yield f"reals agree to {self.tolerance:g}{scale}, not exactly{gap}"
        if self.skipped:
            yield f"words on which {trouble} were skipped, such as {self._written(self.skipped)}"
        yield "the empty word is left out"

    def _written(self, word: list[Atom]) -> str:
        separator = "" if all(len(spelled(token)) == 1 for token in self.alphabet) else " "
        return separator.join(map(spelled, word))
