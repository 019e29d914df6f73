"""Decides whether two things are equal at every length where a prover can, and otherwise searches."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from rasp.alphabets import Alphabet, choose_alphabet, read_alphabet
from rasp.automata import find_alphabet
from rasp.automata.tables import MAX_STATES, Undecided, require_whole
from rasp.errors import RaspError, within_memory
from rasp.proofs.by_automata import AutomataProver
from rasp.proofs.comparands import Comparand, Tokens, comparand_of
from rasp.proofs.comparison import Comparison, Outcome
from rasp.proofs.results import Verification
from rasp.proofs.word_search import MAX_SEARCH_LENGTH, Letters, WordSearch
from rasp.proofs.work_budget import WorkBudget
from rasp.words import Atom, show_some, token_text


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
) -> Verification:
    """Compares two programs, models, patterns or automata.

    `output` names the sequence to take from each program. `alphabet` is needed where theirs differ, or a program has
    none. `max_states` bounds the automata; `search_length` and `seed` apply to the search that may stand in.
    """
    budget = WorkBudget(max_states)
    require_whole(search_length, "search_length")
    require_whole(seed, "seed", least=0)
    sides = comparand_of(a, b, output), comparand_of(b, a, output)
    if output is not None and all(side.kind != "program" for side in sides):
        raise RaspError("`output` picks a program's sequence, and neither side is a program")
    if alphabet is None and not any(side.alphabet for side in sides):
        alphabet = find_alphabet([a, b])
    comparison = Comparison(sides, _common_alphabet(sides, alphabet), one_pass=output is not None)
    try:
        return _decided(comparison, AutomataProver(comparison, budget))
    except Undecided as error:
        return _searched(comparison, error.message, search_length, int(seed))


def _decided(comparison: Comparison, prover: AutomataProver) -> Verification:
    limit = comparison.max_len

    def within_limit(word: Letters | None) -> Letters | None:
        return None if word and limit and len(word) > limit else word

    difference = prover.shortest({Outcome.DIFFERENT})
    if word := within_limit(difference):
        if not comparison.trial([word]).differ[0]:
            raise Undecided("a real output is too near the edge of the tolerance for a proof")
        return _result(comparison, word)
    skipped = within_limit(prover.shortest({Outcome.SKIPPED}))
    return replace(
        _result(comparison, None),
        max_len=limit
        if difference or any(side.kind == "program" and side.max_len for side in comparison.sides)
        else None,
        limited_by=next((side.kind for side in comparison.sides if limit and side.max_len == limit), "model"),
        skipped=_tokens(comparison, skipped),
        all_skipped=bool(skipped) and not within_limit(prover.shortest({Outcome.EQUAL, Outcome.CLOSE})),
        tolerance=comparison.tolerance if within_limit(prover.shortest({Outcome.CLOSE})) else None,
    )


def _searched(comparison: Comparison, reason: str, length: int, seed: int) -> Verification:
    cost = len(comparison.outputs) * sum(side.cost for side in comparison.sides) + 100
    search = WordSearch(comparison.trial, len(comparison.tokens), cost, min(length, comparison.max_len or length), seed)
    word = search.difference()
    return replace(
        _result(comparison, word),
        reason=reason,
        searched=search.searched,
        skipped=_tokens(comparison, search.skipped),
        all_skipped=word is None and not search.compared_any,
    )


def _result(comparison: Comparison, counterexample: Letters | None) -> Verification:
    return Verification(
        "positions" if comparison.positions else "verdicts",
        comparison.tokens,
        _tokens(comparison, counterexample),
        comparison.difference(counterexample) if counterexample else None,
    )


def _tokens(comparison: Comparison, word: Letters | None) -> list[Atom] | None:
    return [comparison.tokens[letter] for letter in word] if word else None


def _common_alphabet(sides: tuple[Comparand, Comparand], given: Alphabet | None) -> Tokens:
    own = [side.alphabet for side in sides if side.alphabet]
    if given is not None:
        tokens = read_alphabet(given)
        for side in sides:
            choose_alphabet(side.alphabet, tokens, f"the {side.kind}")
        return choose_alphabet(own[0], tokens, "") if own else tokens
    if not own:
        raise RaspError("neither side has an alphabet", hint='declare one, as in @alphabet "a", "b", or pass one')
    if set(map(token_text, own[0])) != set(map(token_text, own[-1])):
        raise RaspError(
            f"the alphabets differ: one is {show_some(own[0])} and the other is {show_some(own[1])}",
            hint="pass an alphabet of tokens that both have, to compare them on those",
        )
    return own[0]
