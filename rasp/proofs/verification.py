"""Decides whether two things are equal at every length where automata can, and otherwise searches."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from rasp.alphabets import Alphabet, choose_alphabet, read_alphabet, spelled
from rasp.automata.tables import MAX_STATES, Budget, Undecided, require_whole
from rasp.errors import RaspError
from rasp.proofs.pair import Difference, Pair
from rasp.proofs.search import MAX_SEARCH_LENGTH, Search, Searched
from rasp.proofs.sides import Side, Tokens, side_of
from rasp.words import Atom, show_some


@dataclass(frozen=True, repr=False)
class Verification:
    """`str` of it says all this in a sentence or two."""

    compared: str  # "positions" or "verdicts"
    alphabet: Tokens
    counterexample: list[Atom] | None = None
    difference: Difference | None = None
    reason: str | None = None  # why automata could not decide
    searched: Searched | None = None  # None if automata decided
    max_len: int | None = None  # a model's own limit, where equality was proved only that far

    @property
    def equal(self) -> bool:
        """No difference was found. Only `proved` says that there is none."""
        return self.counterexample is None

    @property
    def proved(self) -> bool:
        """They are equal on every word that both take."""
        return self.equal and self.searched is None

    @property
    def shortest(self) -> bool:
        """There is a counterexample, and certainly no shorter one."""
        word = self.counterexample
        return word is not None and (self.searched is None or len(word) <= self.searched.all_up_to + 1)

    def __bool__(self) -> bool:
        return self.equal

    def __str__(self) -> str:
        what = "every position" if self.compared == "positions" else "verdicts"
        if self.counterexample is not None:
            tokens = list(map(spelled, self.counterexample))
            word = ("" if all(len(spelled(token)) == 1 for token in self.alphabet) else " ").join(tokens)
            kind = "a shortest counterexample" if self.shortest else "a counterexample, perhaps not the shortest,"
            return f"different (compared {what}): {kind} has length {len(tokens):,}: {word}"
        if self.searched is None:
            limit = f" up to the model's max_len of {self.max_len:,}" if self.max_len else ""
            return f"proved equal at every length{limit} (compared {what})"
        looked = self.searched
        longer = f", and others up to length {looked.longest:,}" if looked.longest > looked.all_up_to else ""
        return (
            f"no difference found (compared {what}) in {looked.words:,} words: "
            f"all up to length {looked.all_up_to:,}{longer}\n"
            f"searched because {self.reason}"
        )

    def __repr__(self) -> str:
        return f"<Verification: {str(self).splitlines()[0]}>"


def verify(
    a: Any,
    b: Any,
    *,
    output: str | None = None,
    alphabet: Alphabet | None = None,
    max_states: int = MAX_STATES,
    search_length: int = MAX_SEARCH_LENGTH,
    seed: int = 0,
) -> Verification:
    """Compares two programs, models, patterns or automata.

    `output` names the sequence to take from each program. `alphabet` is needed where neither has one, or theirs
    differ. `max_states` bounds the automata; `search_length` and `seed` apply to the search that may stand in.
    """
    budget = Budget(max_states)
    require_whole(search_length, "search_length")
    require_whole(seed, "seed", least=0)
    sides = side_of(a, b, output), side_of(b, a, output)
    if output is not None and all(side.kind != "program" for side in sides):
        raise RaspError("`output` picks a program's sequence, and neither side is a program")
    pair = Pair(sides, _common_alphabet(sides, alphabet), one_pass=output is not None)
    result = Verification("positions" if pair.positions else "verdicts", pair.tokens)
    limit = min((side.max_len for side in sides if side.max_len is not None), default=None)
    try:
        word = pair.shortest_difference(budget)
        if word is None or (limit is not None and len(word) > limit):
            return replace(result, max_len=word and limit or None)
        if not pair.trial([word])[0][0]:
            raise Undecided("a difference between the automata did not show when both were run")
    except Undecided as error:
        cost = len(pair.outputs) * sum(side.cost for side in sides) + 100
        search = Search(pair.trial, len(pair.tokens), cost, min(search_length, limit or search_length), int(seed))
        word = search.difference()
        result = replace(result, reason=error.message, searched=search.searched)
        if word is None:
            return result
    return replace(result, counterexample=[pair.tokens[letter] for letter in word], difference=pair.difference(word))


def _common_alphabet(sides: tuple[Side, Side], given: Alphabet | None) -> Tokens:
    own = [side.alphabet for side in sides if side.alphabet]
    if given is not None:
        tokens = read_alphabet(given)
        for side in sides:
            choose_alphabet(side.alphabet, tokens, f"the {side.kind}")
        return choose_alphabet(own[0], tokens, "") if own else tokens
    if not own:
        raise RaspError("neither side has an alphabet", hint='declare one, as in @alphabet "a", "b", or pass one')
    if set(map(str, own[0])) != set(map(str, own[-1])):
        raise RaspError(
            f"the alphabets differ: one is {show_some(own[0])} and the other is {show_some(own[1])}",
            hint="pass an alphabet of tokens that both have, to compare them on those",
        )
    return own[0]
