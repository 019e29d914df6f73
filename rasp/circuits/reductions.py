"""What an attention makes of the values on offer, each of which comes with a wire that says whether it matches.

Each takes a constant number of levels of gates, however many offers there are. Only sums and means count.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from rasp.circuits.gates import FALSE, TRUE, Sum
from rasp.circuits.logic import STEP, Logic, Value, constant
from rasp.graph.nodes import Reducer, identity
from rasp.words import Atom

Offers = Iterable[tuple[int, Value]]


def _first(logic: Logic, offers: Offers, default: Value) -> Value:
    gates = logic.gates
    passed: list[int] = []
    choices: list[tuple[int, Value]] = []
    for wire, value in offers:
        if wire == TRUE and not choices:
            return value
        choices.append((gates.all_of([wire, *passed]), value))
        passed.append(gates.negation(wire))
        if wire == TRUE:
            break
    return logic.chosen([*choices, (gates.all_of(passed), default)]) if choices else default


def _extreme(logic: Logic, offers: Offers, default: Value, greatest: bool) -> Value:
    """A value is the result if some match has it and none has a better one. Not-a-number beats all others."""
    gates = logic.gates
    ranks: dict[tuple[bool, Atom] | None, list[tuple[int, Atom]]] = {}
    for wire, value in offers:
        for case, holds in logic.as_cases(value):
            rank = (isinstance(case, str), case) if case == case else None
            ranks.setdefault(rank, []).append((gates.all_of([wire, holds]), case))
    order = sorted(filter(None, ranks), reverse=greatest)
    ties = [ranks[None]] if None in ranks else []
    best: list[tuple[int, Value]] = []
    for tie in [*ties, *map(ranks.__getitem__, order)]:
        # Equal values may differ in type, and then the order of the offers decides.
        winner: Value = constant(tie[0][1])
        if len({identity(case) for _, case in tie}) > 1:
            winner = _first(logic, ((wire, constant(case)) for wire, case in tie), winner)
        best.append((gates.any_of(wire for wire, _ in tie), winner))
    return _first(logic, (offer for offer in best if offer[0] != FALSE), default)


def _total(logic: Logic, offers: Offers) -> Sum:
    """The values are whole numbers. A string among them is a fault, so it may add anything."""
    gates = logic.gates
    parts = []
    for wire, value in offers:
        if isinstance(value, Sum):
            parts.append(value if wire == TRUE else gates.choice(wire, value, Sum()))
        else:
            terms = [(gates.all_of([wire, holds]), case) for case, holds in value if isinstance(case, int) and case]
            amounts = [0, *(case for _, case in terms)]
            part = gates.total(terms)
            parts.append(replace(part, known=(min(amounts), max(amounts))) if part.weights else part)
    return gates.combination(*((1, part) for part in parts))


def _sum(logic: Logic, offers: Offers, default: Value) -> Value:
    offers = list(offers)
    total = _total(logic, offers)
    if default == constant(0) and identity(logic.as_cases(default)[0][0]) == identity(0):
        return total
    return _first(logic, [(logic.gates.any_of(wire for wire, _ in offers), total)], default)


def _mean(logic: Logic, offers: Offers, default: Value) -> Value:
    """One value passes unchanged. Of several, the mean is a case for each count and each total."""
    offers = list(offers)
    single = _first(logic, offers, default)
    if len(offers) < 2 or not any(map(_may_be_number, (value for _, value in offers))):
        return single
    gates = logic.gates
    count, totals = gates.total((wire, 1) for wire, _ in offers), logic.as_cases(_total(logic, offers))
    means: list[tuple[Atom, list[int]]] = []
    for size, has_size in logic.as_cases(count):
        gates.spend(STEP // 5 * len(totals))
        means += [(_quotient(total, size), [has_size, wire]) for total, wire in totals if int(size) > 1]
    return _first(logic, [(gates.at_least(count, 2), logic.merged(means))], single) if means else single


def _may_be_number(value: Value) -> bool:
    return isinstance(value, Sum) or not all(isinstance(case, str) for case, _ in value)


def _quotient(total: Atom, count: Atom) -> float:
    with suppress(OverflowError):
        return int(total) / int(count)
    return math.inf if int(total) > 0 else -math.inf


REDUCTIONS: Mapping[Reducer, Callable[[Logic, Offers, Value], Value]] = {
    Reducer.LEFTMOST: _first,
    Reducer.RIGHTMOST: _first,
    Reducer.MAX: partial(_extreme, greatest=True),
    Reducer.MIN: partial(_extreme, greatest=False),
    Reducer.SUM: _sum,
    Reducer.MEAN: _mean,
}
