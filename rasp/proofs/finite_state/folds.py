"""Any attention on bimachines, as a fold: each position makes an offer, and offers are combined two at a time.

`count [j < i] p(j)` offers 1 or nothing, and combines by adding. The positions far from i are folded by an automaton,
which needs finitely many results, so a sum is cut down to its precision. The few near i are shifted in one by one.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from functools import reduce
from itertools import product
from typing import Any

import numpy as np

from rasp.automata.bimachine import identity
from rasp.automata.tables import explore
from rasp.graph.nodes import Attend, Const, Op, Reducer
from rasp.graph.operators import evaluate
from rasp.proofs.finite_state.piecewise import Piecewise, join, scan
from rasp.proofs.finite_state.precision import Precision
from rasp.proofs.finite_state.vague_values import (
    ANYTHING,
    Span,
    arithmetic,
    either,
    hull,
    is_integer,
    is_vague,
    options,
)
from rasp.proofs.work_budget import WorkBudget

SUMMING = (Reducer.COUNT, Reducer.SUM)
_WORK_PER_COMBINATION = 150


class _Mark(Enum):
    NOTHING = "no position matches"
    BROKEN = "the condition has a fault at some position"


class Fold:
    def __init__(self, node: Attend, precision: Precision, tracks_returns: bool) -> None:
        """With `tracks_returns`, a sum that has left its exact range keeps a bound while it moves back towards it."""
        self._reducer = node.reducer
        self._precision = precision
        self._tracks_returns = tracks_returns
        from_zero = isinstance(node.default, Const) and identity(node.default.value) == identity(0)
        self._nothing = 0 if node.reducer in SUMMING and from_zero else _Mark.NOTHING

    def offer(self, condition: Any, value: Any) -> Any:
        cases = [False, True, None] if ANYTHING in options(condition) else options(condition)
        item = either(map(self._item, options(value)))
        return either(_Mark.BROKEN if case is None else item if case else self._nothing for case in cases)

    def result(self, folded: Any, default: Any) -> Any:
        marks = {_Mark.NOTHING: default, _Mark.BROKEN: None}
        return either(marks[option] if isinstance(option, _Mark) else option for option in options(folded))

    def over(self, keys: Piecewise, offers: Mapping[int, Sequence[Any]], budget: WorkBudget) -> Piecewise:
        """`offers` has, for each place in order, the offer of each of the values of `keys`."""
        places = list(offers)
        earlier = [offers[place] for place in places if place < 0]
        later = [offers[place] for place in reversed(places) if place > 0]
        before = self._one_side(keys, earlier, self._combined, budget)
        after = self._one_side(keys.mirrored(), later, lambda far, near: self._combined(near, far), budget).mirrored()
        parts = join([before, keys.relabelled(offers[0]), after], keys.letters, budget)
        return parts.map(lambda row: reduce(self._combined, row))

    def _one_side(
        self, keys: Piecewise, offers: list[Sequence[Any]], combine: Callable[[Any, Any], Any], budget: WorkBudget
    ) -> Piecewise:
        """The fold of the positions before i. The first offers are for the far ones, the last for i - 1."""
        while len(offers) > 1 and identity(tuple(offers[0])) == identity(tuple(offers[1])):
            offers = offers[1:]
        folded = self._scanned(keys.relabelled(offers[0]), combine, budget)
        for near in offers[1:]:
            here = join([folded, keys.relabelled(near)], keys.letters, budget).map(lambda pair: combine(*pair))
            shifting = np.broadcast_to(np.arange(len(here.values)) + 1, (len(here.values) + 1, len(here.values)))
            folded = scan(here, shifting, [self._nothing, *here.values], budget)
        return folded

    def _scanned(self, offers: Piecewise, combine: Callable[[Any, Any], Any], budget: WorkBudget) -> Piecewise:
        steps = [Span.of(option) for offer in offers.values for option in options(offer) if is_integer(option)]
        falls = not self._tracks_returns and any(step.low < 0 for step in steps)
        rises = not self._tracks_returns and any(step.high > 0 for step in steps)
        memories = {identity(self._nothing): self._nothing}

        def remembered(memory: Any) -> Any:
            if self._reducer in SUMMING and (totals := list(filter(is_integer, options(memory)))):
                others = [option for option in options(memory) if not is_integer(option)]
                memory = either([*others, self._precision.kept(totals, falls, rises)])
            memories[identity(memory)] = memory
            return identity(memory)

        def successors(state: Any) -> list[Any]:
            budget.spend(_WORK_PER_COMBINATION * len(offers.values))
            return [remembered(combine(memories[state], offer)) for offer in offers.values]

        states, table = explore(identity(self._nothing), successors, budget.sizes)
        return scan(offers, table, [memories[state] for state in states], budget)

    def _item(self, value: Any) -> Any:
        """A matching position's value, as the reducer takes it."""
        if self._reducer in (Reducer.COUNT, Reducer.EXISTS):
            return 1 if self._reducer is Reducer.COUNT else True
        if self._reducer is Reducer.SUM and value is not None and not is_vague(value):
            # A sum of floats is rounded once, at the end, which no fold of floats can follow.
            return None if isinstance(value, str) else ANYTHING if isinstance(value, float) else hull([value])
        return value

    def _combined(self, earlier: Any, later: Any) -> Any:
        return either(self._of_two(*pair) for pair in product(options(earlier), options(later)))

    def _of_two(self, earlier: Any, later: Any) -> Any:
        pair, reducer = (earlier, later), self._reducer
        if _Mark.BROKEN in pair:
            return _Mark.BROKEN
        if _Mark.NOTHING in pair:
            return later if earlier is _Mark.NOTHING else earlier
        if reducer in (Reducer.LEFTMOST, Reducer.RIGHTMOST, Reducer.EXISTS):
            return earlier if reducer is Reducer.LEFTMOST else later
        if None in pair:
            return None
        if (
            ANYTHING in pair
            or earlier != earlier
            or later != later
            or isinstance(earlier, str) != isinstance(later, str)
        ):
            return ANYTHING
        if reducer is Reducer.MEAN:
            # The mean of several values depends on how many there are, unless they are all 0 or all 1.
            alike = earlier in (0, 1) and earlier == later
            return None if isinstance(earlier, str) else float(earlier == 1) if alike else ANYTHING
        op = {Reducer.MAX: Op.MAX, Reducer.MIN: Op.MIN}.get(reducer, Op.ADD)
        return arithmetic(op, *pair) if any(map(is_vague, pair)) else evaluate(op, pair)
