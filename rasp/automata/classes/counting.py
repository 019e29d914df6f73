"""The C-RASP test: can counting tell which state of a strongly connected component a run is in?

A counter adds a weight at each token, and the weight may depend on what earlier counters already know: the *block* of
states that the run is in. The counter says something about the state if it has one value V at each state, however the
run got there. That is a system of linear equations. Its solutions split the blocks, and the next round starts from the
finer ones. In (ab)*, the weights +1 for a and -1 for b give V = 0 and V = 1, which tells the two states apart.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from rasp.automata.components import Rows
from rasp.automata.dfa import Dfa
from rasp.automata.tables import Budget, Codes, Work, minimise

Edge = tuple[int, int, int]  # source, letter, target
Combination = dict[int, int | Fraction]  # the coefficient of each unknown, none of them 0


@dataclass(frozen=True)
class Round:
    """The solutions of one system. `after` gives each state's block: those of a block agree in every solution."""

    after: dict[int, int]
    solution: dict[int, Combination]  # V of each state, in terms of the unknowns that are left free

    @cached_property
    def basis(self) -> list[dict[int, int]]:
        """Solutions in whole numbers, of which every other is a combination, up to a constant."""
        free = sorted({unknown for value in self.solution.values() for unknown in value})
        return [_whole({state: value.get(unknown, 0) for state, value in self.solution.items()}) for unknown in free]


def _rounds(rows: Rows, component: Sequence[int], budget: Budget) -> list[Round]:
    """The rounds that split a block. Counting can track the component if the last leaves a block for each state."""
    edges = _inner_edges(rows, component)
    blocks, work = dict.fromkeys(component, 0), Work(budget)
    rounds: list[Round] = []
    while (count := len(set(blocks.values()))) < len(component):
        step = counting_round(edges, blocks, work)
        if len(set(step.after.values())) == count:
            break
        rounds.append(step)
        blocks = step.after
    return rounds


def counting_round(edges: Sequence[Edge], blocks: dict[int, int], work: Work | None = None) -> Round:
    """Solves for V on the states of `blocks`, which may span several components. V is 0 at the first of them."""
    equations = _Equations(next(iter(blocks)), work or Work(Budget()))
    first_edges: dict[tuple[int, int], tuple[int, int]] = {}
    for source, letter, target in edges:
        # Edges with the same letter, from the same block, must change V by the same amount.
        first_source, first_target = first_edges.setdefault((blocks[source], letter), (source, target))
        if first_source != source:
            equations.require_zero([(first_source, 1), (first_target, -1), (source, -1), (target, 1)])
    solution = {state: equations.value(state) for state in blocks}
    return Round(_numbered({state: frozenset(value.items()) for state, value in solution.items()}), solution)


def confused_states(table: Rows, component: Sequence[int], budget: Budget) -> tuple[int, int] | None:
    """Two states of the component that no counting tells apart, if there are any."""
    rounds = _rounds(table, component, budget)
    first_states: dict[int, int] = {}
    for state in component:
        if (first := first_states.setdefault(rounds[-1].after[state] if rounds else 0, state)) != state:
            return first, state
    return None


def merged_on_last_token(dfa: Dfa) -> tuple[Codes, Codes]:
    """The table without the differences that only the empty suffix shows, and a state of `dfa` for each new state.

    A verdict that sees the last token needs no more of the tokens before it. For (a|b)*b one state is left.
    """
    table = np.array(dfa.transitions)
    return minimise(table, np.isin(table, list(dfa.accepting)))


class _Equations:
    """Exact Gauss-Jordan elimination on sparse rows. The unknowns are the states, and V is 0 at `origin`."""

    def __init__(self, origin: int, work: Work) -> None:
        self._work = work
        self._solved: dict[int, Combination] = {origin: {}}
        self._users: defaultdict[int, set[int]] = defaultdict(set)  # the solved unknowns that may mention a free one

    def value(self, unknown: int) -> Combination:
        return self._solved.get(unknown, {unknown: 1})

    def require_zero(self, terms: Iterable[tuple[int, int]]) -> None:
        row: Combination = {}
        for unknown, factor in terms:
            self._add(row, self.value(unknown), factor)
        if not row:
            return
        # Solving for the unknown that the fewest rows mention keeps the rows short.
        pivot = min(row, key=lambda unknown: len(self._users[unknown]))
        divisor = -row.pop(pivot)
        value: Combination = {}
        self._add(value, row, divisor if abs(divisor) == 1 else 1 / Fraction(divisor))
        users = self._users.pop(pivot)
        for user in users:
            self._add(self._solved[user], value, self._solved[user].pop(pivot, 0))
        self._solved[pivot] = value
        for unknown in value:
            self._users[unknown] |= users | {pivot}

    def _add(self, total: Combination, other: Combination, factor: int | Fraction) -> None:
        if other:
            self._work.spend(1 + len(other))
        for unknown, coefficient in other.items():
            if result := total.get(unknown, 0) + factor * coefficient:
                total[unknown] = result.numerator if result.denominator == 1 else result
            else:
                total.pop(unknown, None)


def _inner_edges(rows: Rows, component: Sequence[int]) -> list[Edge]:
    """Breadth first, so that an equation mostly brings in one new unknown."""
    inside, queue, seen, edges = set(component), [component[0]], {component[0]}, []
    for source in queue:
        for letter, target in enumerate(rows[source]):
            if target in inside:
                edges.append((source, letter, target))
                if target not in seen:
                    seen.add(target)
                    queue.append(target)
    return edges


def _numbered(keys: Mapping[int, Hashable]) -> dict[int, int]:
    numbers: dict[Hashable, int] = {}
    return {state: numbers.setdefault(key, len(numbers)) for state, key in keys.items()}


def _whole(values: Mapping[int, int | Fraction]) -> dict[int, int]:
    scale = math.lcm(*(value.denominator for value in values.values()))
    return {state: int(value * scale) for state, value in values.items()}
