"""Decides whether two things are equal at every length where a prover can, and otherwise searches.

Automata come first, since they always decide what they can hold. Counters come next. Running words is the last resort.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

from rasp.alphabets import Alphabet
from rasp.automata.tables import MAX_STATES, Undecided, require_whole
from rasp.errors import RaspError, within_memory
from rasp.generation import Steps
from rasp.proofs.after_generation import GenerationComparison
from rasp.proofs.by_automata import AutomataProver, SideMachines
from rasp.proofs.by_counters import CounterProver
from rasp.proofs.common_alphabet import common_alphabet, prompt_alphabet
from rasp.proofs.comparands import comparand_of
from rasp.proofs.comparison import Comparison, Outcome, follows_generation
from rasp.proofs.counters.reachability import Unsettled
from rasp.proofs.results import Verification
from rasp.proofs.word_search import MAX_SEARCH_LENGTH, Letters, WordSearch
from rasp.proofs.work_budget import WorkBudget
from rasp.words import Atom

_FIRST_TRY = 1 / 400, 1000  # its share of the work, and its states


@within_memory
def verify(
    a: Any,
    b: Any,
    *,
    output: str | None = None,
    alphabet: Alphabet | None = None,
    max_states: int = MAX_STATES,
    search_length: int = MAX_SEARCH_LENGTH,
    seed: int = 0,
    steps: Steps | None = None,
) -> Verification:
    """Compares two programs, models, patterns or automata.

    `output` names the sequence to take from each program. `alphabet` is needed where theirs differ, or a program has
    none. `max_states` bounds the provers; `search_length` and `seed` apply to the search that may stand in.
    `steps` bounds a decoder's chain of thought, where its verdict is compared.
    """
    budget = WorkBudget(max_states)
    require_whole(search_length, "search_length")
    require_whole(seed, "seed", least=0)
    sides = comparand_of(a, b, output), comparand_of(b, a, output)
    if output is not None and all(side.kind != "program" for side in sides):
        raise RaspError("`output` picks a program's sequence, and neither side is a program")
    comparison: Comparison
    if output is None and follows_generation(sides):
        comparison = GenerationComparison(sides, prompt_alphabet(sides, (a, b), alphabet), steps)
        stop = Undecided("a decoder's verdict comes after generation, which no proof follows")
        return _short_of_unfinished(_searched(comparison, stop, search_length, int(seed)), comparison.unfinished)
    comparison = Comparison(sides, common_alphabet(sides, (a, b), alphabet), one_pass=output is not None)
    try:
        return _by_any_prover(comparison, budget, search_length)
    except Undecided as error:
        return _searched(comparison, error, search_length, int(seed))


def _by_any_prover(comparison: Comparison, budget: WorkBudget, search_length: int) -> Verification:
    machines = SideMachines(comparison, budget)
    counts = any(side.counts for side in comparison.sides)
    # The automaton of a program that counts may well not exist, so it gets its full budget only after the counters.
    first = SideMachines(comparison, budget.share(*_FIRST_TRY)) if counts else machines
    # Running the very shortest words costs next to nothing. It spares the slower provers, and is a net under them all.
    limit = comparison.max_len or MAX_SEARCH_LENGTH
    short = WordSearch(comparison.trial, len(comparison.tokens), comparison.cost, limit, seed=0).quick()
    try:
        result = _decided(comparison, AutomataProver(first))
        return _result(comparison, short) if short and not result.counterexample else result
    except Undecided as error:
        reason = error
    if short:
        return _result(comparison, short)
    try:
        return _decided(comparison, CounterProver(machines, search_length))
    except Undecided as error:
        reason = error if counts or isinstance(error, Unsettled) else reason
    # A program that needs its @max_len, as one that doubles does, seldom has few states if it has many vectors.
    bounded = any(side.counts and side.kind == "program" and side.max_len for side in comparison.sides)
    if counts and not (bounded and isinstance(reason, Unsettled)):
        with suppress(Undecided):
            return _decided(comparison, AutomataProver(machines))
    raise reason


def _decided(comparison: Comparison, prover: AutomataProver | CounterProver) -> Verification:
    limit = comparison.max_len

    def within_limit(word: Letters | None) -> Letters | None:
        return None if word and limit and len(word) > limit else word

    difference = prover.shortest({Outcome.DIFFERENT})
    if word := within_limit(difference):
        if not comparison.trial([word]).differ[0]:
            raise Undecided("the difference that the prover found does not show when both sides are run")
        return _result(comparison, word)
    try:
        skipped = within_limit(prover.shortest({Outcome.SKIPPED}))
        compared = not skipped or within_limit(prover.shortest({Outcome.EQUAL, Outcome.CLOSE}))
        close = within_limit(prover.shortest({Outcome.CLOSE}))
    except Unsettled as error:  # what it holds is not about differences
        raise Undecided(error.message) from None
    limiting = [side for side in comparison.sides if limit and side.max_len == limit]
    declared = any(side.known_to_a_length or (side.kind == "program" and side.max_len) for side in comparison.sides)
    return replace(
        _result(comparison, None),
        max_len=limit if difference or declared else prover.max_len,
        limited_by=limiting[0].kind if limiting else "model",
        skipped=_tokens(comparison, skipped),
        all_skipped=not compared,
        tolerance=comparison.tolerance if close else None,
    )


def _searched(comparison: Comparison, why: Undecided, length: int, seed: int) -> Verification:
    length = min(length, comparison.max_len or length)
    search = WordSearch(comparison.trial, len(comparison.tokens), comparison.cost, length, seed)
    if isinstance(why, Unsettled):
        search.take_over(why.all_up_to, why.vectors, why.word)
    word = search.difference()
    gap = 0.0 if word else comparison.widest_gap
    return replace(
        _result(comparison, word),
        reason=why.message,
        searched=search.searched,
        skipped=_tokens(comparison, search.skipped),
        all_skipped=word is None and not search.compared_any,
        tolerance=comparison.tolerance if gap else None,
        widest_gap=gap or None,
    )


def _short_of_unfinished(result: Verification, unfinished: int | None) -> Verification:
    """With more steps, the shortest prompt on which a decoder ran out of them might show a difference."""
    searched = result.searched
    if searched and unfinished:
        searched = replace(searched, all_up_to=min(searched.all_up_to, unfinished - 1))
    return replace(result, searched=searched, generated=True)


def _result(comparison: Comparison, counterexample: Letters | None) -> Verification:
    return Verification(
        "positions" if comparison.positions else "verdicts",
        comparison.tokens,
        _tokens(comparison, counterexample),
        comparison.difference(counterexample) if counterexample else None,
        relative=comparison.relative,
    )


def _tokens(comparison: Comparison, word: Letters | None) -> list[Atom] | None:
    return [comparison.tokens[letter] for letter in word] if word else None
