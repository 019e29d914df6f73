"""An attention that looks back, as registers that sum up the positions before i.

The positions far back go into a few registers: a total for `count`, a flag for `exists`, a value for `rightmost`.
Each near position, as in `j == i - 2`, is added to that summary, which then waits one step in registers of its own.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rasp.automata.tables import Undecided
from rasp.graph.nodes import Reducer
from rasp.proofs.counters.encoding import Encoded, Encoder
from rasp.proofs.counters.terms import Term

_SUMMING = (Reducer.COUNT, Reducer.SUM)


@dataclass(frozen=True)
class Summary:
    """Of some positions. With all its terms 0 it is the summary of none, which is how registers start."""

    found: Term  # some position matches
    broken: Term  # the condition has a fault at some position
    value: Encoded  # meaningless if none matches, except that a sum is then 0


class Summariser:
    def __init__(self, encoder: Encoder, reducer: Reducer) -> None:
        self._encoder, self._terms, self._reducer = encoder, encoder.terms, reducer

    def of_one(self, condition: Encoded, value: Encoded) -> Summary:
        terms, reducer = self._terms, self._reducer
        found = terms.all(self._encoder.holds(condition), terms.negation(condition.fault))
        if reducer in (*_SUMMING, Reducer.MAX, Reducer.MIN) and not value.whole:
            raise Undecided(f"a proof over counters takes the `{reducer}` of integers only")
        if reducer in _SUMMING:
            value = Encoded(terms.choice(found, value.term, terms.false), value.fault, True, None)
        return Summary(found, condition.fault, replace(value, fault=terms.all(found, value.fault), by_token=None))

    def is_idle(self, offer: Summary, default: Encoded) -> bool:
        """Whether such a position can never change the result."""
        false = self._terms.false
        adds_nothing = self._sums_from_zero(default) and offer.value.term is offer.value.fault is false
        return offer.broken is false and (offer.found is false or adds_nothing)

    def result(self, offers: Sequence[Summary], default: Encoded) -> Encoded:
        """`offers` has the summary of one position for each place, from far back up to i itself."""
        terms = self._terms
        if self._reducer is Reducer.MEAN:
            matching = [offer for offer in offers if offer.found is not terms.false]
            if len(matching) > 1 or offers[0].found is not terms.false:
                raise Undecided("a proof over counters does not follow a mean, which is rounded")
        summary = self._of_all_before(offers[0])
        for near in offers[1:-1]:
            summary = self._delayed(self._combined(summary, near))
        summary = self._combined(summary, offers[-1])
        if self._reducer is Reducer.EXISTS and default.term is terms.false and default.whole:
            value = self._encoder.truth(summary.found, terms.all(terms.negation(summary.found), default.fault))
        elif self._sums_from_zero(default):
            value = summary.value
        else:
            value = self._encoder.choice(summary.found, summary.value, default)
        return replace(value, fault=terms.any(summary.broken, value.fault), by_token=None)

    def _sums_from_zero(self, default: Encoded) -> bool:
        return self._reducer in _SUMMING and default.whole and default.term is default.fault is self._terms.false

    def _of_all_before(self, offer: Summary) -> Summary:
        terms, reducer, value = self._terms, self._reducer, offer.value
        found = terms.once(offer.found)

        def kept(term: Term) -> Term:
            def update(old: Term) -> Term:
                if reducer in (Reducer.MAX, Reducer.MIN):
                    return self._best(found, old, offer.found, term)
                wins = terms.all(offer.found, terms.negation(found)) if reducer is Reducer.LEFTMOST else offer.found
                return terms.choice(wins, term, old)

            constant = term.low == term.high or offer.found is terms.false
            return term if constant else terms.register((reducer, offer.found, term), term, update)

        term = terms.total(value.term) if reducer in _SUMMING else kept(value.term)
        picks = reducer in (Reducer.LEFTMOST, Reducer.RIGHTMOST)
        fault = terms.all(found, kept(value.fault)) if picks else terms.once(value.fault)
        return Summary(found, terms.once(offer.broken), replace(value, term=term, fault=fault))

    def _combined(self, earlier: Summary, later: Summary) -> Summary:
        terms, reducer = self._terms, self._reducer
        one, other = earlier.value, later.value
        if reducer in _SUMMING:
            value = Encoded(terms.sum((1, one.term), (1, other.term)), terms.any(one.fault, other.fault), True, None)
        elif reducer in (Reducer.MAX, Reducer.MIN):
            best = self._best(earlier.found, one.term, later.found, other.term)
            value = Encoded(best, terms.any(one.fault, other.fault), True, None)
        elif reducer is Reducer.LEFTMOST:
            value = self._encoder.choice(earlier.found, one, other)
        else:
            value = self._encoder.choice(later.found, other, one)
        return Summary(terms.any(earlier.found, later.found), terms.any(earlier.broken, later.broken), value)

    def _best(self, has_old: Term, old: Term, has_new: Term, new: Term) -> Term:
        terms = self._terms
        better = (terms.greatest if self._reducer is Reducer.MAX else terms.least)(old, new)
        return terms.choice(has_new, terms.choice(has_old, better, new), old)

    def _delayed(self, summary: Summary) -> Summary:
        previous, value = self._terms.previous, summary.value
        value = replace(value, term=previous(value.term), fault=previous(value.fault))
        return Summary(previous(summary.found), previous(summary.broken), value)
