"""`leftmost` and `rightmost` under "some of these differ", with three heads however many there are, and no positions.

Take `rightmost [j < i, a(j) != a(i) or b(j) != b(i)]`. The position just before i may be the match. If it is not, it
holds what i holds, so the match is where its run of equal values begins: just before the last *change*, a position
that differs from its neighbour. Whether a position is a change does not depend on i, so one head finds it.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from rasp.compiler.ir.simplify import Simplifier
from rasp.compiler.rewrite.conditions import Cases
from rasp.compiler.rewrite.fetch import Fetching
from rasp.graph.conditions import MASKS, Condition, comparison, conjuncts, split
from rasp.graph.nodes import Key, Node, Op, Reducer
from rasp.transformer.masks import Mask

Outermost = Callable[[Reducer, Node, Node, Node], Node]


class Differences:
    def __init__(self, simplifier: Simplifier, cases: Cases, fetching: Fetching, outermost: Outermost) -> None:
        self._simplifier = simplifier
        self._graph = simplifier.graph
        self._cases = cases
        self._fetching = fetching
        self._outermost = outermost

    def outermost(self, reducer: Reducer, condition: Node, value: Node, default: Node) -> Node | None:
        """None unless the condition is a large `or` of differences, with at most a mask and tests of one side."""
        simplifier, graph = self._simplifier, self._graph
        case = split(graph, condition)
        if case.equalities or case.orders or len(case.rest) != 1 or case.window.mask is None:
            return None
        (clause,) = case.rest
        if not self._cases.is_large(clause) or not (keys := self._compared_keys(clause)):
            return None
        candidates = self._cases.node(replace(case, rest=()))
        # The neighbour lies on the side that the mask leaves open, so a causal program stays causal.
        earlier = case.window.first == -math.inf
        side, nearest = (Mask.BEFORE, Reducer.RIGHTMOST) if earlier else (Mask.AFTER, Reducer.LEFTMOST)
        beside = self._cases.node(Condition(MASKS[side], keys=case.keys))

        def at_neighbour(sequence: Node) -> Node:
            filler = graph.const((simplifier.values[sequence].values or (0,))[0])
            return graph.key(self._outermost(nearest, beside, graph.key(sequence), filler))

        differs = simplifier.any_of(simplifier.apply(Op.NE, graph.key(key), key) for key in keys)
        changes = graph.all_of([candidates, graph.key(self._outermost(nearest, beside, differs, graph.false))])
        # A search that comes from the neighbour's side meets the change itself first, and else goes one step past it.
        past = self._fetching.substitute(value, at_neighbour) if reducer is nearest else value
        return simplifier.apply(
            Op.IF,
            self._outermost(reducer, candidates, clause, graph.false),
            self._outermost(reducer, candidates, value, default),
            self._outermost(reducer, changes, past, default),
        )

    def _compared_keys(self, clause: Node) -> list[Node]:
        """Sequences such that, for each i, the clause fails at no more than one combination of their values at j."""
        simplifier, graph, keys = self._simplifier, self._graph, []
        for part in conjuncts(graph, graph.apply(Op.NOT, clause)):
            if isinstance(part, Key):
                keys.append(part.sequence)
            elif compared := comparison(graph, part):
                ends = (compared.key, compared.query)
                boolean = compared.op is Op.NE and all(simplifier.values[end].is_boolean for end in ends)
                if not (boolean or (compared.op is Op.EQ and all(map(simplifier.is_exact, ends)))):
                    return []
                keys.append(compared.key)
            elif part.pairwise:
                return []
        return keys
