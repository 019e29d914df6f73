"""Whether some word leads a system to its goal. That is undecidable in general, so several ways are tried in turn.

1. A short search over the vectors, which finds short words, and ends if the vectors are finitely many.
2. Arithmetic on the numbers of letters, which decides the question at depth 1.
3. An invariant, which proves that there is no such word.
4. A long search over the vectors, which at least says up to what length there is none.
"""

from __future__ import annotations

import math
from contextlib import suppress
from importlib.util import find_spec

from rasp.automata.tables import MAX_STATES, Undecided
from rasp.proofs.counters.system import CounterSystem
from rasp.proofs.counters.vector_search import VectorSearch

# For each state that the budget allows. The searches count about nanoseconds, and z3 has a unit of its own.
_SHORT_SEARCH, _LONG_SEARCH, _Z3_RESOURCES = 1_000, 80_000, 40
_WITHOUT_Z3 = (
    'z3 is not installed; run `pip install z3-solver`, or `pip install ".[prove]"` in a checkout of rasp. '
    "With it, counting programs of depth 1 are decided, and deeper ones are proved where an invariant is found"
)


class Unsettled(Undecided):
    """What is known all the same."""

    def __init__(self, message: str, search: VectorSearch, word: list[int] | None) -> None:
        super().__init__(message)
        self.all_up_to, self.vectors = search.all_up_to, search.vectors
        self.word = word  # it reaches the goal, but a shorter one may too


def shortest_to_goal(system: CounterSystem, max_len: int | None, search_length: int, states: int) -> list[int] | None:
    """A shortest word of up to `max_len` letters at whose end the system's output is 1, or None if there is none.

    Raises `Unsettled` if it cannot tell.
    """
    search, states, limit = VectorSearch(system), max(states, MAX_STATES), max_len or math.inf
    word: list[int] | None = None

    def settled_by_search(length: float, work: int) -> bool:
        with suppress(Undecided):  # a counter has outgrown 64 bits, and the search stays where it was
            search.advance(min(length, limit), work * states)
        return search.word is not None or search.complete or search.all_up_to >= limit

    if settled_by_search(math.inf, _SHORT_SEARCH):
        return search.word
    if find_spec("z3") is None:
        reason = _WITHOUT_Z3
    else:
        from rasp.proofs.counters.formulas import Solving
        from rasp.proofs.counters.invariants import Invariants
        from rasp.proofs.counters.letter_counts import LetterCounts

        resources = min(_Z3_RESOURCES * states, (1 << 32) - 1)
        with suppress(Undecided):
            word, final = LetterCounts(system, Solving(resources)).witness(search.all_up_to, max_len)
            if final:
                return word
        try:
            if (word := word or Invariants(system, Solving(resources), max_len).witness()) is None:
                return None
            reason = "z3 found a difference, and cannot tell whether there is a shorter one"
        except Undecided as error:
            reason = error.message
    if settled_by_search(len(word) if word else search_length, _LONG_SEARCH):
        return search.word
    raise Unsettled(reason, search, word)
