"""`leftmost`, `rightmost`, `max`, `min` and `exists` under any condition, from heads that each serve one case.

Each case gives its own candidate, and position-wise operators choose among them. For `rightmost [A or B] v(j)`, one
head finds the last position for A and one for B, and a third reads v at the greater of the two.
"""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import combinations

from rasp.compiler.ir.heads import sequence_of
from rasp.compiler.ir.simplify import Simplifier
from rasp.compiler.rewrite.conditions import Cases, enclosing_mask
from rasp.compiler.rewrite.count import Counting
from rasp.compiler.rewrite.differences import Differences
from rasp.compiler.rewrite.fetch import Fetching
from rasp.compiler.rewrite.scored_cases import ScoredCase
from rasp.graph.bounds import POSITIONS, Range
from rasp.graph.conditions import MASKS, Comparison, Condition, Window, conjuncts, split
from rasp.graph.linear import Linear, linear
from rasp.graph.nodes import Const, Key, Kind, Node, Op, Reducer
from rasp.graph.separation import branches
from rasp.graph.values import in_order
from rasp.transformer.masks import Mask

_MAX_CANDIDATE_VALUES = 256
_MOST_CONTESTANTS = 6  # but for `brasp`, which is promised a model without positions


class Selecting:
    def __init__(self, simplifier: Simplifier, cases: Cases, fetching: Fetching, counting: Counting) -> None:
        self._simplifier = simplifier
        self._graph = simplifier.graph
        self._cases = cases
        self._fetching = fetching
        self._counting = counting
        self._differences = Differences(simplifier, cases, fetching, self.outermost)

    def exists(self, condition: Node) -> Node:
        return self._simplifier.any_of(map(self.exists_in, self._cases.of(condition, overlapping=True)))

    def exists_in(self, case: Condition) -> Node:
        simplifier, graph = self._simplifier, self._graph
        if case.queries:
            return simplifier.all_of([*case.queries, self.exists_in(replace(case, queries=()))])
        if isinstance(case, ScoredCase) and case.among is graph.true:  # where any position matches, one is the best
            case = case.matching
        if self._cases.position(case) is None and not isinstance(case, ScoredCase):
            if self._cases.stretch(case):
                if simplifier.target.unique_only:
                    return self.in_case(Reducer.RIGHTMOST, case, graph.true, graph.false)
                return simplifier.apply(Op.GT, self._counting.of_case(case), 0)
            numeric = [order for order in case.orders if self._cases.is_numeric(order)]
            if len(numeric) == 1 and case.window.mask:
                return self._exists_beyond(numeric[0], case)
            if case.window.mask and case == Condition(case.window, keys=case.keys):
                return self._fetching.take(self._cases.rule(Reducer.EXISTS, case), graph.true, graph.false)
        return self.in_case(_nearest(case), case, graph.true, graph.false)

    def _exists_beyond(self, order: Comparison, case: Condition) -> Node:
        """`exists (x(j) < y(i))` is `min x(j) < y(i)`, which takes one head however wide x is."""
        others = replace(case, orders=tuple(part for part in case.orders if part != order))
        reducers = {Op.LT: [Reducer.MIN], Op.LE: [Reducer.MIN], Op.NE: [Reducer.MIN, Reducer.MAX]}
        return self._simplifier.any_of(
            self._fetching.take(
                self._cases.rule(reducer, others, order.key), order.node(self._graph), self._graph.false
            )
            for reducer in reducers.get(order.op, [Reducer.MAX])
        )

    def any_match(self, condition: Node, value: Node, default: Node) -> Node:
        """For a value that is the same at every match."""
        for case in self._cases.of(condition, overlapping=True):
            default = self.in_case(_nearest(case), case, value, default)
        return default

    def outermost(self, reducer: Reducer, condition: Node, value: Node, default: Node) -> Node:
        simplifier = self._simplifier
        if not value.pairwise:
            return simplifier.apply(Op.IF, self.exists(condition), value, default)
        if differing := self._differences.outermost(reducer, condition, value, default):
            return differing
        if contest := self._contest(reducer, condition, value, default):
            return contest
        return self._outermost_among(reducer, self._cases.of(condition, overlapping=True), value, default)

    def _outermost_among(self, reducer: Reducer, cases: list[Condition], value: Node, default: Node) -> Node:
        if len(cases) <= 1:
            return self.in_case(reducer, cases[0], value, default) if cases else default
        visible = Condition(MASKS[Mask.UP_TO if all(case.window.last <= 0 for case in cases) else Mask.NONE])
        return self._fetching.at(self._position_among(reducer, cases), visible, value, default)

    def _position_among(self, reducer: Reducer, cases: list[Condition]) -> Node:
        """Half against half, so that the layers grow with the logarithm of the number of cases."""
        if len(cases) == 1:
            return self._position_in(reducer, cases[0])
        apply, middle = self._simplifier.apply, (len(cases) + 1) // 2
        one, other = (self._position_among(reducer, half) for half in (cases[:middle], cases[middle:]))
        later = apply(Op.MAX, one, other)
        if reducer is not Reducer.LEFTMOST:
            return later
        earlier = apply(Op.MIN, one, other)
        return apply(Op.IF, apply(Op.LT, earlier, 0), later, earlier)

    def _contest(self, reducer: Reducer, condition: Node, value: Node, default: Node) -> Node | None:
        """`leftmost` or `rightmost` under an `or` whose table would be too large, with no use of positions.

        For each pair of alternatives, a head under just those two says which of them holds at the outermost match. The
        alternative that wins against all others gives the value.
        """
        simplifier, graph = self._simplifier, self._graph
        case = split(graph, condition)
        clause = next(filter(self._cases.is_wide, case.rest), None)
        if clause is None:
            return None
        common = self._cases.node(replace(case, rest=tuple(part for part in case.rest if part is not clause)))
        alternatives = [graph.apply(Op.NOT, part) for part in conjuncts(graph, graph.apply(Op.NOT, clause))]
        if len(alternatives) <= 2:
            first, last = conjuncts(graph, alternatives[0]), conjuncts(graph, alternatives[-1])
            if len(alternatives) == 1 or len(first) == len(last) == 1:
                return None
            narrower = (graph.apply(Op.OR, left, right) for left in first for right in last)
            return self.outermost(reducer, graph.all_of([common, *narrower]), value, default)
        target = simplifier.target
        if len(alternatives) > _MOST_CONTESTANTS and (target.averages_only or not target.exact_reals):
            if simplifier.has_room_for_positions:  # which take a head for each alternative, and not for each pair
                return None
            target.require_length(simplifier.purpose)
        wins: dict[Node, list[Node]] = {alternative: [] for alternative in alternatives}
        for pair in combinations(alternatives, 2):
            either = graph.all_of([common, graph.apply(Op.OR, *pair)])
            for alternative in pair:
                wins[alternative].append(self.outermost(reducer, either, alternative, graph.false))
        for alternative, won in wins.items():
            found = self.outermost(reducer, graph.all_of([common, alternative]), value, default)
            default = simplifier.apply(Op.IF, simplifier.all_of(won), found, default)
        return default

    def extreme(self, reducer: Reducer, condition: Node, value: Node, default: Node) -> Node:
        simplifier = self._simplifier
        if not value.pairwise:
            return simplifier.apply(Op.IF, self.exists(condition), value, default)
        if not isinstance(value, Key):
            return self._pairwise_extreme(reducer, condition, value, default)
        return self._extreme_among(reducer, self._cases.of(condition, overlapping=True), value, default)

    def _extreme_among(self, reducer: Reducer, cases: list[Condition], value: Node, default: Node) -> Node:
        simplifier = self._simplifier
        result, found = default, self._graph.false
        for case in cases:
            here = self.in_case(reducer, case, value, result)
            result = simplifier.apply(Op.IF, found, simplifier.apply(Op(reducer.value), here, result), here)
            found = simplifier.apply(Op.OR, found, self.exists_in(case))
        return result

    def _pairwise_extreme(self, reducer: Reducer, condition: Node, value: Node, default: Node) -> Node:
        simplifier, graph = self._simplifier, self._graph
        choices = simplifier.values[value].values
        if value.kind in Kind.WHOLE:
            terms = linear(graph, value)
            keys = Linear({term: factor for term, factor in terms.terms.items() if term.pairwise})
            if all(isinstance(term, Key) for term in keys.terms):
                extreme = self.extreme(reducer, condition, keys.node(graph), graph.const(0))
                moved = simplifier.apply(Op.ADD, extreme, terms.plus(keys, -1).node(graph))
                return simplifier.apply(Op.IF, self.exists(condition), moved, default)
        if parts := branches(graph, value, simplifier.listed):
            guarded = [(graph.all_of([condition, guard]), part) for guard, part in parts]
            found = [(self.exists(test), self.extreme(reducer, test, part, graph.const(0))) for test, part in guarded]
            return self.best(reducer, found, default)
        if choices is None or len(choices) > _MAX_CANDIDATE_VALUES:
            return self.best(reducer, self._fetching.at_each_offset(condition, value), default)
        for choice in in_order(choices)[:: 1 if reducer is Reducer.MAX else -1]:
            occurs = self.exists(graph.all_of([condition, simplifier.apply(Op.EQ, value, choice)]))
            default = simplifier.apply(Op.IF, occurs, choice, default)
        return default

    def best(self, reducer: Reducer, candidates: list[tuple[Node, Node]], default: Node) -> Node:
        """The extreme of the values whose tests hold, from pairs of a test and a value, compared two at a time."""
        apply = self._simplifier.apply
        while len(candidates) > 1:
            winners = []
            for (left_in, left), (right_in, right) in zip(candidates[::2], candidates[1::2]):
                better = apply(
                    Op(reducer.value), apply(Op.IF, left_in, left, right), apply(Op.IF, right_in, right, left)
                )
                winners.append((apply(Op.OR, left_in, right_in), better))
            candidates = winners + candidates[2 * len(winners) :]
        return apply(Op.IF, *candidates[0], default) if candidates else default

    def _position_in(self, reducer: Reducer, case: Condition) -> Node:
        """-1 where nothing matches."""
        found = self.in_case(reducer, case, self._graph.key(self._graph.position), self._graph.const(-1))
        return self._simplifier.narrowed(found, POSITIONS | Range.between(-1, -1))

    def in_case(self, reducer: Reducer, case: Condition, value: Node, default: Node) -> Node:
        simplifier = self._simplifier
        if case.queries:
            found = self.in_case(reducer, replace(case, queries=()), value, default)
            return simplifier.apply(Op.IF, simplifier.all_of(case.queries), found, default)
        by_position = reducer in (Reducer.LEFTMOST, Reducer.RIGHTMOST)
        if isinstance(case, ScoredCase):
            rank = None if by_position or isinstance(value, Const) else sequence_of(value)
            rule = self._cases.rule(reducer if rank or by_position else Reducer.RIGHTMOST, case, rank)
            return self._fetching.take(rule, simplifier.apply(Op.IF, case.among, value, default), default)
        if position := self._cases.position(case) or (by_position and self._candidate(reducer, case)):
            return self._fetching.at(position, case, value, default)
        if parts := self._cases.by_digits(case):
            if isinstance(value, Const):
                return simplifier.apply(Op.IF, simplifier.any_of(map(self.exists_in, parts)), value, default)
            return (self._outermost_among if by_position else self._extreme_among)(reducer, parts, value, default)
        case, value = self._fetching.shifted(case, value) or (case, value)
        rank = None if by_position or isinstance(value, Const) else sequence_of(value)
        return self._fetching.take(
            self._cases.rule(reducer if rank or by_position else _nearest(case), case, rank), value, default
        )

    def _candidate(self, reducer: Reducer, case: Condition) -> Node | None:
        """The position that the case takes if it has any match, where the case bounds j by more than a mask.

        The last a before position x is the a whose running count equals the number of a's before x.
        """
        simplifier, window = self._simplifier, case.window
        rightmost = reducer is Reducer.RIGHTMOST
        if stretch := self._cases.stretch(case):
            first, last = stretch
            if case.keys and simplifier.target.unique_only:
                return self._last_match(last, case) if rightmost else self._first_match(first, case)
            mask = MASKS[Mask.UP_TO if window.last <= 0 else Mask.NONE]
            if rightmost:
                number = self._counting.up_to(last, case)
            else:
                number = simplifier.apply(Op.ADD, self._counting.up_to(simplifier.apply(Op.SUB, first, 1), case), 1)
            if not case.keys:
                return simplifier.apply(Op.SUB, number, 1)
            running = self._counting.up_to(self._graph.position, Condition(MASKS[Mask.UP_TO], keys=case.keys))
            return self._position_in(
                reducer, Condition(mask, keys=case.keys, equalities=(Comparison(running, Op.EQ, number),))
            )
        # The far end of a window only has to be tested on the nearest match.
        unbounded = Window(last=window.last) if rightmost else Window(first=window.first)
        if unbounded != window and not window.mask and enclosing_mask(unbounded) != Mask.NONE:
            return self._position_in(reducer, replace(case, window=unbounded))
        return None

    def _last_match(self, last: Node | None, case: Condition) -> Node:
        """With no counting: each position knows the last match so far, and that is read at the position `last`."""
        graph = self._graph
        if last is None:
            return self._position_in(Reducer.RIGHTMOST, Condition(keys=case.keys))
        so_far = self._position_in(Reducer.RIGHTMOST, Condition(MASKS[Mask.UP_TO], keys=case.keys))
        visible = Condition(MASKS[Mask.UP_TO if case.window.last <= 0 else Mask.NONE])
        end = self._simplifier.apply(Op.SUB, self._counting.up_to(last, visible), 1)  # `last`, held within the word
        return self._fetching.at(end, visible, graph.key(so_far), graph.const(-1))

    def _first_match(self, first: Node, case: Condition) -> Node:
        """With no counting and no look ahead: it is the match that follows the last one before `first`."""
        passed = self._last_match(self._simplifier.apply(Op.SUB, first, 1), case)
        previous = self._position_in(Reducer.RIGHTMOST, Condition(MASKS[Mask.BEFORE], keys=case.keys))
        mask = MASKS[Mask.UP_TO if case.window.last <= 0 else Mask.NONE]
        follows = Comparison(previous, Op.EQ, passed)
        return self._position_in(Reducer.LEFTMOST, Condition(mask, keys=case.keys, equalities=(follows,)))


def _nearest(case: Condition) -> Reducer:
    """Where any match will do, the one nearest to i: a window's far end is then tested on that match alone."""
    return Reducer.LEFTMOST if case.window.first > -math.inf and case.window.last > 0 else Reducer.RIGHTMOST
