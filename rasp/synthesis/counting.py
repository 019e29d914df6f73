"""Programs that only count: `crasp`, and for an R-trivial language `exists` alone.

Two kinds of sequence tell states apart. A *flag* says that the run has entered a set of states that it cannot leave. A
*counter* adds a weight at each token, and has one value at each state of a *region*: a set of states that the run
cannot enter again once it has left. Outside its region a counter's value means nothing, and formulas guard against
that. Each round adds all the flags and counters that the earlier ones allow. Regions are as large as they can be, so
"at most five a's" is one counter and not a chain of five flags.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import or_

import numpy as np
from numpy.typing import NDArray

from rasp.automata.classes import components, counting_round
from rasp.automata.tables import Codes
from rasp.graph.nodes import Reducer
from rasp.synthesis.draft import OWNER, Draft
from rasp.synthesis.expressions import Expresser
from rasp.synthesis.knowledge import Knowledge, TooLarge
from rasp.synthesis.machine import Machine, States, members
from rasp.synthesis.signals import ANY, BOOLEANS, Role, Signal
from rasp.synthesis.tallies import tally_of
from rasp.synthesis.wording import Wording, if_short, listed, state_set

MAX_COUNTED_STATES = 500


def counting(draft: Draft, letter: Signal, machine: Machine, *, counters: bool) -> Knowledge:
    """The situations are the states themselves. The language is in C-RASP, or without `counters` it is R-trivial."""
    if len(machine) > MAX_COUNTED_STATES:
        raise TooLarge(f"a counting program is made for at most {MAX_COUNTED_STATES} states")
    return _Counting(draft, letter, machine).knowledge_from(counters)


class _Counting:
    def __init__(self, draft: Draft, letter: Signal, machine: Machine) -> None:
        self._draft = draft
        self._machine = machine
        self._wording = Wording(letter.tokens)
        self._knowledge = Knowledge.of_states(machine)
        self._moves = self._knowledge.moves
        self._signals = [letter.at(np.zeros(len(machine), int))]
        self._components = components([[target for target in row if target >= 0] for row in machine.moves])
        self._confused = ~np.eye(len(machine), dtype=bool)  # the pairs of states that no sequence tells apart

    def knowledge_from(self, counters: bool) -> Knowledge:
        rivals = np.array([self._mask(states) for states in self._machine.rivals])
        traps = self._traps()
        while (self._confused & rivals).any():
            known, confused = list(self._signals), self._confused.copy()
            potentials = list(self._potentials()) if counters else []
            # A flag reads better than a counter of two values, and worse than one that stands for several flags.
            for values in filter(_has_many_values, potentials):
                self._add_counter(values, known)
            traps = [trap for trap in traps if not self._add_flag(trap, known, confused)]
            for values in potentials:
                self._add_counter(values, known)
            assert len(self._signals) > len(known), "the language was classified as one that counting can follow"
        return self._knowledge.adding(*self._signals)

    def _mask(self, states: States) -> NDArray[np.bool_]:
        mask = np.zeros(len(self._machine), bool)
        mask[list(members(states))] = True
        return mask

    def _traps(self) -> list[NDArray[np.bool_]]:
        """Sets that a run cannot leave: what follows each component, and what cannot lead to it.

        The sets of all the later components are there too. They alone are always enough.
        """
        own = [sum(1 << state for state in part) for part in self._components]
        place = {state: k for k, part in enumerate(self._components) for state in part}
        links = sorted({(place[p], place[q]) for p, row in enumerate(self._machine.moves) for q in row if q >= 0})
        later, earlier = list(own), list(own)
        for (source, target), (last_source, last_target) in zip(links, reversed(links)):
            earlier[target] |= earlier[source]
            later[last_source] |= later[last_target]
        traps = [*later, *(sum(own) ^ states for states in earlier), *accumulate(reversed(own), or_)]
        return [self._mask(trap) for trap in dict.fromkeys(traps) if trap and not trap & 1]

    def _splits(self, values: Codes) -> NDArray[np.bool_]:
        settled = values != ANY
        splits: NDArray[np.bool_] = self._confused & (values[:, None] != values) & settled[:, None] & settled
        return splits

    def _add_flag(self, trap: NDArray[np.bool_], known: Sequence[Signal], confused: NDArray[np.bool_]) -> bool:
        """False if the known signals cannot yet see the run enter the trap."""
        target = np.where(trap[:, None] | (self._moves < 0), ANY, trap[self._moves])
        if any((confused[state] & (target[:, letter] == 0)).any() for state, letter in np.argwhere(target == 1)):
            return False
        if (splits := self._splits(trap.astype(int))).any():
            draft, word = self._draft, self._knowledge.word_to(int(trap.argmax()))
            condition = Expresser(draft, known).express(target)
            before = self._knowledge.column(trap.astype(int))
            name = self._wording.name("seen", word, f"reached_{trap.argmax()}")
            states = if_short(state_set(self._machine, sum(1 << int(state) for state in np.flatnonzero(trap))))
            flag, twin = (draft.past(Reducer.EXISTS, condition.node, inclusive=now) for now in (False, True))
            comment = f"True from a prefix such as {self._wording.word(word)} on."
            meaning = states and f" It says that the state {{}} i is {'in ' * (states[0] == '{')}"
            draft.named(flag, name, comment + meaning.format("before") + (states and f"{states}."))
            draft.named_twin(twin, flag, comment + meaning.format("after") + (states and f"{states}."))
            draft.named(condition.node, f"sets_{OWNER}", f"The first such position sets `{OWNER}`.", True, flag)
            self._signals.append(Signal(flag, before, BOOLEANS))
            self._signals.append(Signal(twin, np.where(before, 1, condition.cells), BOOLEANS, Role.INCLUSIVE))
            self._confused &= ~splits
        return True

    def _potentials(self) -> Iterator[Codes]:
        """The values of counters, by state. Each region is a run of components from the first."""
        regions = list(accumulate(self._components))
        first = bisect_left(regions, True, key=lambda region: bool(self._confused[np.ix_(region, region)].any()))
        bases: dict[int, list[Codes]] = {}

        def progress(size: int) -> int:
            """How many pairs of the first unsettled region this one's counters tell apart."""
            if size not in bases:
                bases[size] = self._basis(regions[size])
            splits = np.any([self._splits(values) for values in bases[size]] or [self._confused & False], axis=0)
            return int(splits[np.ix_(regions[first], regions[first])].sum())

        best, last = progress(first), len(regions) - 1
        if best == progress(last) or not best:
            return iter(bases[last])
        size = bisect_left(range(last), True, lo=first, key=lambda size: progress(size) < best) - 1
        progress(size)
        return iter(bases[last] + bases[size])

    def _basis(self, region: Sequence[int]) -> list[Codes]:
        """Counters from which every other on the region follows, those with the fewest weights first."""
        neighbours = [np.flatnonzero(row).tolist() for row in self._confused[np.ix_(region, region)]]
        blocks = {region[place]: k for k, block in enumerate(components(neighbours)) for place in block}
        moves = ((p, letter, q) for p in sorted(region) for letter, q in enumerate(self._machine.moves[p]))
        inner = [move for move in moves if move[2] in blocks]
        found = counting_round(inner, dict(sorted(blocks.items())))
        if not found.basis:
            return []
        edges = {(blocks[p], letter): (p, q) for p, letter, q in reversed(inner)}
        rows = [
            np.array([*(v[q] - v[p] for p, q in edges.values()), *(v[state] - v[0] for state in region)], object)
            for v in found.basis
        ]
        rows = sorted(_sparse(rows, len(edges)), key=lambda row: np.count_nonzero(row[: len(edges)]))
        basis = []
        for row in rows:
            values = np.full(len(self._machine), ANY)
            values[region] = row[len(edges) :]
            basis.append(np.where(values == ANY, ANY, -values) if sum(row[len(edges) :]) < 0 else values)
        return basis

    def _add_counter(self, values: Codes, known: Sequence[Signal]) -> None:
        if not (splits := self._splits(values)).any():
            return
        draft, before = self._draft, self._knowledge.column(values)
        after = np.where(self._moves < 0, ANY, values[self._moves])
        tally = tally_of(draft, known, np.where(after == ANY, ANY, after - before))
        node = tally.total(draft, inclusive=False)
        self._signals.append(Signal(node, before, None))
        self._confused &= ~splits
        if node is draft.graph.position:
            return
        cells = np.where((before == ANY) | (tally.steps == ANY), ANY, before + tally.steps)
        twin = Signal(tally.total(draft, inclusive=True), cells, None, Role.INCLUSIVE)
        self._signals.append(twin)
        name, meaning = tally.name(self._wording, "count", "counter"), self._meaning(values)
        draft.named(node, name, f"A sum over the tokens before i.{meaning}")
        draft.named_twin(twin.node, node, f"A sum over the tokens up to and including i.{meaning}")
        tally.name_conditions(draft, node)

    def _meaning(self, values: Codes) -> str:
        levels = sorted(set(values.tolist()) - {ANY})
        sets = [sum(1 << int(state) for state in np.flatnonzero(values == level)) for level in levels]
        clauses = [f"{level} in {state_set(self._machine, states)}" for level, states in zip(levels, sets)]
        clauses[0] = clauses[0].replace(" in ", " in state ")
        text = if_short(
            f" It is {listed(clauses)}.", f" Each state has its own value, from {levels[0]} to {levels[-1]}."
        )
        return text + (" In later states it means nothing." if (values == ANY).any() else "")


def _has_many_values(values: Codes) -> bool:
    return len(set(values.tolist()) - {ANY}) > 2


def _sparse(rows: list[Codes], weights: int) -> list[Codes]:
    """Another basis, in which fewer of the first `weights` entries are not 0. It is reduced as by Gauss and Jordan."""
    for place in range(len(rows)):
        pivot = rows[place]
        column = np.flatnonzero(pivot[:weights])[-1]
        for other, row in enumerate(rows):
            if other != place and row[column]:
                row = row * pivot[column] - pivot * row[column]
                rows[other] = row // math.gcd(*row)
    return rows
