"""Sums of a weight over the past: as combinations of counts, or as one `sum` where there are many weights."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rasp.automata.tables import Codes
from rasp.graph.nodes import Node, Op, Reducer
from rasp.synthesis.draft import OWNER, Draft
from rasp.synthesis.expressions import Expresser
from rasp.synthesis.signals import ANY, Signal
from rasp.synthesis.wording import Wording

_MOST_COUNTS = 4


@dataclass(frozen=True)
class Tally:
    """`conditions[weight]` holds at the positions that add that weight. Or else `amount` is the weight itself."""

    conditions: Mapping[int, Signal]
    amount: Signal | None = None

    def at(self, situations: Codes) -> Tally:
        conditions = {weight: condition.at(situations) for weight, condition in self.conditions.items()}
        return Tally(conditions, self.amount and self.amount.at(situations))

    @property
    def steps(self) -> Codes:
        """What each case adds."""
        if self.amount:
            return self.amount.cells
        cells = np.array([condition.cells for condition in self.conditions.values()])
        return np.where((cells == ANY).any(axis=0), ANY, np.tensordot(list(self.conditions), cells, 1))

    def total(self, draft: Draft, *, inclusive: bool) -> Node:
        if self.amount:
            return draft.past(Reducer.SUM, draft.graph.true, self.amount.node, inclusive=inclusive)
        total = None
        for weight, condition in self.conditions.items():
            count = draft.past(Reducer.COUNT, condition.node, inclusive=inclusive)
            if condition.node is draft.graph.true and not inclusive:
                count = draft.graph.position
            if total is None:
                total = count if weight == 1 else draft.apply(Op.MUL, weight, count)
            else:
                term = count if abs(weight) == 1 else draft.apply(Op.MUL, abs(weight), count)
                total = draft.apply(Op.ADD if weight > 0 else Op.SUB, total, term)
        assert total
        return total

    def letters(self) -> dict[int, list[int]] | None:
        """The letters that have each weight, if the letter alone decides it."""
        steps = self.steps
        if (steps != steps[0]).any() or (steps == ANY).any():
            return None
        return {weight: np.flatnonzero(steps[0] == weight).tolist() for weight in self.conditions}

    def name(self, wording: Wording, stem: str, fallback: str) -> str:
        """Such as `count_a` or `count_a_minus_b`."""
        letters = self.letters()
        if not letters or set(letters) not in ({1}, {1, -1}):
            return fallback
        name = wording.name(stem, letters[1], "")
        return (name and -1 in letters and wording.name(f"{name}_minus", letters[-1], fallback)) or name or fallback

    def name_conditions(self, draft: Draft, counter: Node) -> None:
        if self.amount:
            draft.named(self.amount.node, f"step_of_{OWNER}", f"What this position adds to `{OWNER}`.", True, counter)
        for weight, condition in self.conditions.items():
            verb, change = ("raises", f"add {weight} to") if weight > 0 else ("lowers", f"take {-weight} from")
            label = f"{verb}_{OWNER}" if abs(weight) == 1 else f"{verb}_{OWNER}_by_{abs(weight)}"
            draft.named(condition.node, label, f"The positions that {change} `{OWNER}`.", optional=True, owner=counter)


def modular_tally(draft: Draft, signals: Sequence[Signal], steps: Codes, modulus: int) -> Tally:
    if len(set(steps.ravel().tolist()) - {0, ANY}) > _MOST_COUNTS:
        return Tally({}, Expresser(draft, signals).express(steps, tuple(range(modulus))))
    # Adding m - 1 is taking 1 away.
    return tally_of(draft, signals, np.where(2 * steps > modulus, steps - modulus, steps))


def tally_of(draft: Draft, signals: Sequence[Signal], steps: Codes) -> Tally:
    """Some step is not 0."""
    weights = sorted(set(steps.ravel().tolist()) - {0, ANY}, key=lambda weight: (weight < 0, abs(weight)))
    conditions: dict[int, Signal] = {}
    for weight in weights:
        paid = frozenset().union(*(draft.burden(condition.node) for condition in conditions.values()))
        conditions[weight] = Expresser(draft, signals, paid).express(np.where(steps == ANY, ANY, steps == weight))
    return Tally(conditions)
