"""The bimachine of a program's sequence, if it is finite-state. Its values are atoms, and None where there is a fault.

Every `brasp` sequence is. One that counts is tried with each count cut down to a few values and a remainder, and is
finite-state if nothing vague reaches the output. So `count >= 2` is, and so is a depth that matters only until
`forall [j <= i] (0 <= depth(j) <= 3)` has failed.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from rasp.automata.bimachine import Coded, coded, identity, together
from rasp.automata.tables import Undecided
from rasp.graph.built import Binding, Built
from rasp.graph.nodes import Apply, Attend, Const, Kind, Node, Reducer, Token, walk
from rasp.graph.values import Values
from rasp.proofs.attention_shape import AttentionShape, stays_below_the_limit
from rasp.proofs.finite_state.attention import PLACES, Offers
from rasp.proofs.finite_state.folds import SUMMING, Fold
from rasp.proofs.finite_state.piecewise import Piecewise, anywhere, attend, join
from rasp.proofs.finite_state.precision import Precision, precisions
from rasp.proofs.finite_state.vague_values import ANYTHING, applied, is_endless, is_vague, options
from rasp.proofs.running_sums import RunningSums
from rasp.proofs.work_budget import WorkBudget
from rasp.words import Atom

_MATCH, _FAULTY_CONDITION = 1, 2
_PICKING = (Reducer.LEFTMOST, Reducer.RIGHTMOST, Reducer.EXISTS)
# How far past the numbers that it is compared with a count is kept exact, at each attempt.
_MARGINS = (0, 3, 16)
_SHARE_OF_RETRIES = 1 / 16
_WORK_PER_PLACE = 2000

# The condition and the value, by query and key, for each place of j.
_Pairs = Mapping[int, tuple[Coded, Coded]]


def program_machine(built: Built, binding: Binding, alphabet: Sequence[Atom], budget: WorkBudget) -> Piecewise:
    """Raises `Undecided` if it finds none."""
    translation = _Translation(built, binding.node, alphabet)
    if machine := translation.attempt(budget, _MARGINS[0]):
        return machine
    # Most programs that come this far do need their counts, so little is spent on finding that out.
    retries = budget.share(_SHARE_OF_RETRIES)
    with suppress(Undecided):
        for margin in _MARGINS[1:]:
            if machine := translation.attempt(retries, margin):
                return machine
        if machine := translation.attempt(retries, _MARGINS[-1] + translation.largest_size, tracks_returns=True):
            return machine
    raise Undecided(
        f"no finite automaton was found for `{binding.name}`, which reads counts or positions without a bound",
        binding.origin,
        hint="`verify` can still compare it with another program, and a crasp program has circuits",
    )


def reachable_values(built: Built) -> Callable[[Sequence[Node]], Sequence[tuple[Atom, ...]]]:
    """For a `brasp` program that is still growing: the values that some of its sequences take together."""
    return partial(_Translation(built, built.graph.true, built.alphabet or ()).together, WorkBudget())


class _Translation:
    def __init__(self, built: Built, root: Node, alphabet: Sequence[Atom]) -> None:
        graph = built.graph.copy()
        self._root = root
        self._may_mix = built.token_carriers
        self._alphabet = alphabet
        self._values = Values(alphabet)
        self._regrouped = RunningSums(graph, self._values).regrouped
        self._shape = cache(partial(AttentionShape, graph))
        self._machines: dict[Node, Piecewise] = {}
        self._offset_tests: set[Node] = set()

    def attempt(self, budget: WorkBudget, margin: int, tracks_returns: bool = False) -> Piecewise | None:
        """None if the output is vague. What came out exact at an earlier attempt is kept."""
        self._budget, self._margin, self._tracks_returns = budget, margin, tracks_returns
        self._machines = {node: machine for node, machine in self._machines.items() if _is_exact(machine)}
        for node in walk([self._root], self._machines, self._operands):
            machine = self._translated(node)
            exempt = isinstance(node, Token) or node in self._may_mix
            self._machines[node] = machine if exempt else self._unmixed(node, machine)
        return self._machines[self._root] if _is_exact(self._machines[self._root]) else None

    def together(self, budget: WorkBudget, nodes: Sequence[Node]) -> Sequence[tuple[Atom, ...]]:
        """Each new node is the root in its turn."""
        for node in nodes:
            self._root = node
            vars(self).pop("_precisions", None)
            if node not in self._machines and not self.attempt(budget, _MARGINS[0]):
                raise Undecided("no finite automaton was found")
        return self._join(*(self._machines[node] for node in nodes)).values

    @property
    def largest_size(self) -> int:
        sums = (node for node in self._precisions if isinstance(node, Attend) and node.reducer in SUMMING)
        return max((self._precisions[node].size or 0 for node in sums), default=0)

    @cached_property
    def _precisions(self) -> dict[Node, Precision]:
        return precisions(self._root, self._inputs, self._values)

    def _inputs(self, node: Node) -> Sequence[Node]:
        """Unlike `_operands`, it goes through the pairwise parts of an attention."""
        if not node.pairwise and (regrouped := self._regrouped(node)):
            return [regrouped]
        if isinstance(node, Attend):
            self._offset_tests.update(self._shape(node).offset_tests)
        return () if node in self._offset_tests else node.inputs

    def _operands(self, node: Node) -> Sequence[Node]:
        if regrouped := self._regrouped(node):
            return [regrouped]
        return [*self._shape(node).sequences, node.default] if isinstance(node, Attend) else node.inputs

    def _join(self, *machines: Piecewise) -> Piecewise:
        return join(machines, len(self._alphabet), self._budget)

    def _translated(self, node: Node) -> Piecewise:
        if regrouped := self._regrouped(node):
            return self._machines[regrouped]
        match node:
            case Token():
                return Piecewise.by_letter(self._alphabet)
            case Const(value=value):
                return Piecewise.by_letter([value] * len(self._alphabet))
            case Apply():
                return self._join(*(self._machines[arg] for arg in node.args)).map(partial(self._applied, node))
        assert isinstance(node, Attend)
        shape = self._shape(node)
        queries = self._join(*(self._machines[part] for part in shape.at_i))
        keys = self._join(*(self._machines[part.sequence] for part in shape.at_j))
        pairs = self._pairs(node, shape, queries, keys)
        certain = not any(is_vague(holds) for condition, _ in pairs.values() for holds in condition.values)
        picks = certain and node.reducer in _PICKING and tuple(pairs) == PLACES
        return (self._picked if picks else self._folded)(node, queries, keys, pairs)

    def _applied(self, node: Apply, args: Sequence[Any]) -> Any:
        return self._limited(node, applied(node, args))

    def _limited(self, node: Node, value: Any) -> Any:
        """A span with no end does not say how fast it grows, so it may hide an integer that is past the limit."""
        return ANYTHING if is_endless(value) and not stays_below_the_limit(self._values, node) else value

    def _pairs(self, node: Attend, shape: AttentionShape, queries: Piecewise, keys: Piecewise) -> _Pairs:
        size = (len(queries.values), len(keys.values))
        self._budget.sizes.allow(cells=size[0] * size[1] * len(shape.parts) // 4)
        self._budget.spend((shape.places.stop - shape.places.start) * (_WORK_PER_PLACE + size[0] * size[1]))
        rows, columns = coded(np.arange(size[0])[:, None]), coded(np.arange(size[1])[None, :])
        leaves = {part: rows.relabelled(values) for part, values in zip(shape.at_i, zip(*queries.values))}
        leaves |= {part: columns.relabelled(values) for part, values in zip(shape.at_j, zip(*keys.values))}

        def at(place: int) -> tuple[Coded, Coded]:
            known = dict(leaves)
            for part in shape.parts:
                if part in shape.offset_tests:
                    known[part] = Coded(np.zeros((1, 1), int), [shape.holds(part, place)])
                elif part not in leaves:
                    assert isinstance(part, Apply)
                    args = together([known[arg] for arg in part.args], self._budget.sizes)
                    known[part] = args.relabelled(map(partial(self._applied, part), args.values))
            condition, value = known[node.condition], known[node.value]
            return Coded(np.broadcast_to(condition.codes, size), condition.values), value

        return {place: at(place) for place in shape.places}

    def _picked(self, node: Attend, queries: Piecewise, keys: Piecewise, pairs: _Pairs) -> Piecewise:
        """Hard attention under one of the five masks, which takes all queries at once."""
        offers = {}
        offered: list[Any] = [None]
        numbers: dict[Any, int] = {}
        for place, (condition, value) in pairs.items():
            ranks = np.array([_FAULTY_CONDITION if holds is None else _MATCH * holds for holds in condition.values])
            if ranks.any():
                offered += [item for item in value.values if identity(item) not in numbers]
                numbers = {identity(item): number for number, item in enumerate(offered) if number}
                items = np.array([numbers[identity(item)] for item in value.values])[value.codes]
                ranked = ranks[condition.codes]
                offers[place] = Offers(ranked, np.where(ranked == _MATCH, items, 0))
        found = attend(queries, keys, offers, node.reducer is Reducer.RIGHTMOST, self._budget)
        return self._join(found, self._machines[node.default]).map(
            lambda pair: pair[1] if pair[0] is None else offered[pair[0]]
        )

    def _folded(self, node: Attend, queries: Piecewise, keys: Piecewise, pairs: _Pairs) -> Piecewise:
        """One fold for each class of queries that get the same offers."""
        precision = self._precisions[node].widened(self._margin) if node.reducer in SUMMING else Precision()
        fold = Fold(node, precision, self._tracks_returns)
        offers = {}
        for place, pair in pairs.items():
            both = together(pair, self._budget.sizes)
            offers[place] = both.relabelled(fold.offer(*row) for row in both.values)
        table = np.hstack([offer.codes for offer in offers.values()])
        _, examples, classes = np.unique(table, axis=0, return_index=True, return_inverse=True)
        asking = queries.relabelled(classes.ravel().tolist())
        answers = asking.map(lambda _: None)
        for number, row in enumerate(examples.tolist()):
            own = {place: [offer.values[code] for code in offer.codes[row]] for place, offer in offers.items()}
            cells = self._join(asking, fold.over(keys, own, self._budget), answers)
            answers = cells.relabelled(folded if asked == number else old for asked, folded, old in cells.values)
        return self._join(answers, self._machines[node.default]).map(
            lambda pair: self._limited(node, fold.result(*pair))
        )

    def _unmixed(self, node: Node, machine: Piecewise) -> Piecewise:
        """Strings and numbers on one word are a fault at every position."""
        seen = [option for value in machine.values for option in options(value) if option is not None]
        unknown = ANYTHING in seen and Kind.STR in node.kind and node.kind & Kind.NUMBER
        if not unknown and len({isinstance(option, str) for option in seen if option is not ANYTHING}) < 2:
            return machine
        if not _is_exact(machine):
            return machine.map(lambda _: ANYTHING)
        strings = anywhere(machine.map(lambda value: isinstance(value, str)), self._budget)
        numbers = anywhere(machine.map(lambda value: isinstance(value, int | float)), self._budget)
        return self._join(machine, strings, numbers).map(lambda row: None if row[1] and row[2] else row[0])


def _is_exact(machine: Piecewise) -> bool:
    return not any(map(is_vague, machine.values))
