"""Decides a comparison where both sides are causal: they run as one system of counters, whose goal is a difference."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import replace

from rasp.automata.tables import Undecided
from rasp.proofs.by_automata import SideMachines
from rasp.proofs.comparands import Comparand
from rasp.proofs.comparison import Outcome
from rasp.proofs.counters.encoding import Encoded, Encoder
from rasp.proofs.counters.normal_forms import Terms
from rasp.proofs.counters.program_terms import machine_terms
from rasp.proofs.counters.reachability import shortest_to_goal
from rasp.proofs.counters.system import CounterSystem
from rasp.proofs.counters.terms import Term
from rasp.proofs.word_search import Letters


class CounterProver:
    def __init__(self, machines: SideMachines, search_length: int) -> None:
        """Raises `Undecided` unless both sides can be written as terms over registers."""
        self._comparison = comparison = machines.comparison
        self._machines, self._search_length = machines, search_length
        self._encoder = Encoder(Terms(len(comparison.tokens)))
        self._outcomes = [self._outcome_terms(output) for output in comparison.outputs]
        self.max_len = comparison.max_len  # it does not look at longer words

    def shortest(self, wanted: Container[Outcome]) -> Letters | None:
        """A shortest word with such an outcome at its last position, or None if there is none up to `max_len`."""
        terms = self._encoder.terms
        goal = terms.any(*(term for found in self._outcomes for outcome, term in found.items() if outcome in wanted))
        if goal is terms.false:
            return None
        system = CounterSystem([goal], terms.letters)
        word = shortest_to_goal(system, self.max_len, self._search_length, self._machines.budget.sizes.states)
        return tuple(word) if word else None

    def _side_terms(self, side: Comparand, output: str) -> Encoded:
        """A program's own terms say more to a solver than the numbered states of its automaton.

        A causal program's fault stays for every longer word. That of a program that looks ahead need not, and its
        automaton already says on which words there is one.
        """
        terms, reason = self._encoder.terms, None
        try:
            if own := side.terms(output, self._comparison.tokens, self._encoder, not self._comparison.positions):
                if self._comparison.fault_spoils_word:
                    return replace(own, fault=terms.any(own.fault, terms.once(own.fault)))
                return own
        except Undecided as error:
            reason = error
        try:
            return machine_terms(self._machines.of(side, output).whole(self._machines.budget.sizes), self._encoder)
        except Undecided as error:
            raise reason or error from None

    def _outcome_terms(self, output: str) -> dict[Outcome, Term]:
        comparison, terms = self._comparison, self._encoder.terms
        one, other = (self._side_terms(side, output) for side in comparison.sides)
        faults = one.fault, other.fault
        faulty = terms.any(*faults)
        found = {
            outcome: terms.all(terms.negation(faulty), term) for outcome, term in self._on_values(one, other).items()
        }
        found[Outcome.SKIPPED] = faulty if comparison.has_model else terms.all(*faults)
        one_sided = terms.all(faulty, terms.negation(found[Outcome.SKIPPED]))
        found[Outcome.DIFFERENT] = terms.any(found[Outcome.DIFFERENT], one_sided)
        return found

    def _on_values(self, one: Encoded, other: Encoded) -> dict[Outcome, Term]:
        encoder, terms = self._encoder, self._encoder.terms
        texts = all(
            not side.whole and all(isinstance(value, str) for value in side.options or ()) for side in (one, other)
        )
        if texts or (one.whole and other.whole):
            same = terms.is_zero(terms.sum((1, one.term), (-1, other.term)))
            return {Outcome.EQUAL: same, Outcome.DIFFERENT: terms.negation(same)}
        number = encoder.tabulated(lambda row: self._comparison.outcome(*row).value, [one, other]).term
        return {outcome: terms.table(number, {outcome.value: 1}) for outcome in Outcome}
