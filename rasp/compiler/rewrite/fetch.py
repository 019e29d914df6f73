"""Attention that takes one position, as nodes that one head computes.

The head brings back what the condition and the value read at j. Unless it is known to come back empty-handed when
nothing matches, the condition is then tested again, position-wise, to choose between the value and the default.
So `rightmost [j <= i, t(j) == u(i)] v(j) : 0` fetches t and v with one head, and is `v if t == u else 0`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from rasp.compiler.ir.heads import HeadRule, OneHead, sequence_of
from rasp.compiler.ir.simplify import Simplifier
from rasp.compiler.rewrite.conditions import Cases
from rasp.compiler.target import limit_table
from rasp.graph.bounds import POSITIONS
from rasp.graph.conditions import MASKS, Comparison, Condition, Window, reach, split
from rasp.graph.nodes import Apply, Const, Key, Kind, Node, Op, Reducer, walk_pairwise
from rasp.graph.operators import COMPARISONS
from rasp.transformer.masks import Mask

_NEIGHBOURS = {-1: HeadRule(Reducer.RIGHTMOST, Mask.BEFORE), 1: HeadRule(Reducer.LEFTMOST, Mask.AFTER)}
_TAKE_THE_LAST = (Reducer.EXISTS, Reducer.MAX, Reducer.MIN)  # of the positions that would do
_MOST_OFFSETS = 512


class Fetching:
    def __init__(self, simplifier: Simplifier, cases: Cases) -> None:
        self._simplifier = simplifier
        self._graph = simplifier.graph
        self._cases = cases
        self._heads: dict[tuple[HeadRule, Node, Node], Node] = {}

    def head(self, rule: HeadRule, sequence: Node, default: Node | None = None) -> Node:
        """The default is a constant. Left out, it is some value that the sequence may have."""
        graph = self._graph
        default = default or graph.const((self._simplifier.values[sequence].values or (0,))[0])
        if sequence is default:
            return default
        if (rule, sequence, default) not in self._heads:
            reducer = Reducer.RIGHTMOST if rule.reducer in _TAKE_THE_LAST else rule.reducer
            like = graph.attend(reducer, self._condition(rule), graph.key(sequence), default)
            self._heads[rule, sequence, default] = OneHead(
                like.kind,
                False,
                self._simplifier.purpose.origin,
                reducer,
                like.inputs[0],
                like.inputs[1],
                default,
                rule,
            )
        return self._heads[rule, sequence, default]

    def _condition(self, rule: HeadRule) -> Node:
        graph = self._graph
        parts = [*self._cases.window(MASKS[rule.mask]), *rule.clauses]
        parts += [part.node(graph) for part in rule.equalities]
        if rule.keys:
            parts.append(graph.key(rule.keys))
        if rule.top:
            parts.append(graph.apply(Op.EQ, rule.by[0], rule.top))
        if rule.position:
            parts.append(Comparison(graph.position, Op.EQ, rule.position).node(graph))
        return graph.all_of(parts)

    def substitute(self, root: Node, replacement: Callable[[Node], Node]) -> Node:
        """The pairwise expression, with `replacement(sequence)` for each sequence that it reads at j."""
        done: dict[Node, Node] = {}
        for node in walk_pairwise(root):
            if isinstance(node, Key):
                done[node] = replacement(node.sequence)
            elif isinstance(node, Apply) and node.pairwise:
                applied = self._simplifier.apply(node.op, *(done[arg] for arg in node.args), table=node.table)
                done[node] = self._simplifier.cancelled(applied)
            else:
                done[node] = node
        return done[root]

    def take(self, rule: HeadRule, value: Node, default: Node) -> Node:
        """The value at the position that the rule takes."""
        simplifier, graph = self._simplifier, self._graph
        plain = isinstance(value, Key | Const) and isinstance(default, Const)
        decisive = rule.is_decisive(simplifier.target.start)
        if decisive and self.always_matches(rule):
            return self.substitute(value, lambda sequence: self.head(rule, sequence))
        if plain and decisive:
            return self.head(rule, sequence_of(value), default)
        if plain and rule.keys and not (rule.clauses or rule.equalities):
            return self.head(rule, simplifier.apply(Op.IF, rule.keys, sequence_of(value), default), default)

        def fetched(node: Node) -> Node:
            return self.substitute(node, lambda sequence: self.head(rule, sequence))

        tests = []
        if decisive or rule.keys or rule.mask.strict or simplifier.target.start:
            keys = graph.true if decisive else rule.keys or graph.true
            tests.append(self.head(rule, keys, graph.false))
        if not decisive:
            tests += map(fetched, [*rule.clauses, *(part.node(graph) for part in rule.equalities)])
        return simplifier.apply(Op.IF, simplifier.all_of(tests), fetched(value), default)

    def always_matches(self, rule: HeadRule) -> bool:
        return not rule.mask.strict and rule == HeadRule(rule.reducer, rule.mask, rank=rule.rank, by=rule.by)

    def at(self, position: Node, case: Condition, value: Node, default: Node) -> Node:
        """The value at that position, if it is in the word and the case holds there."""
        simplifier, graph = self._simplifier, self._graph
        rule, inside = self._reaching(position, past=case.window.last <= 0)

        def fetch(sequence: Node) -> Node:
            if rule is None:
                return sequence
            if sequence.kind in Kind.WHOLE and self._of_position_alone(sequence):
                return self._moved(sequence, position)
            return self.head(rule, sequence)

        holds = simplifier.all_of(self.substitute(clause, fetch) for clause in self._cases.clauses(case))
        decisive = rule is not None and inside is self.head(rule, graph.true, graph.false)
        if rule and decisive and holds is graph.true and isinstance(value, Key) and isinstance(default, Const):
            return self.head(rule, value.sequence, default)
        return simplifier.apply(Op.IF, simplifier.apply(Op.AND, inside, holds), self.substitute(value, fetch), default)

    def at_each_offset(self, condition: Node, value: Node) -> list[tuple[Node, Node]]:
        """The last resort, a head for each offset j - i: whether that position matches, and the value there, or 0."""
        simplifier, graph = self._simplifier, self._graph
        length = simplifier.target.length
        window = reach(graph, condition)
        if window.last - window.first >= _MOST_OFFSETS:
            simplifier.target.require_length(simplifier.purpose)
        window &= Window(1 - length, length - 1)
        if window.empty:
            return []
        limit_table(window.last - window.first + 1, simplifier.purpose, _MOST_OFFSETS)
        found = []
        for offset in range(int(window.first), int(window.last) + 1):
            position = simplifier.apply(Op.ADD, graph.position, offset)
            case = replace(split(graph, condition), window=Window(offset, offset))
            found.append(
                (self.at(position, case, graph.true, graph.false), self.at(position, case, value, graph.const(0)))
            )
        return found

    def _of_position_alone(self, sequence: Node) -> bool:
        """True for the position, and for its sum or comparison with a constant."""
        simple = isinstance(sequence, Apply) and sequence.op in (*COMPARISONS, Op.ADD, Op.SUB)
        parts = sequence.inputs if simple else (sequence,)
        return all(part is self._graph.position or isinstance(part, Const) for part in parts)

    def _moved(self, sequence: Node, position: Node) -> Node:
        if not isinstance(sequence, Apply):
            return position
        args = (position if arg is self._graph.position else arg for arg in sequence.args)
        return self._simplifier.apply(sequence.op, *args, table=sequence.table)

    def _reaching(self, position: Node, past: bool) -> tuple[HeadRule | None, Node]:
        """The rule that reads a position, None for i itself, and the test that the position is in the word.

        Under `past`, the caller tests that it is not after i.
        """
        simplifier, graph = self._simplifier, self._graph
        offset = simplifier.difference(position, graph.position)[0]
        if not offset.terms and not offset.constant:
            return None, graph.true
        if position is graph.const(0):
            return HeadRule(Reducer.LEFTMOST, Mask.UP_TO), graph.true
        if not offset.terms and offset.constant in _NEIGHBOURS and not (past and offset.constant > 0):
            rule = _NEIGHBOURS[offset.constant]
            return rule, self.head(rule, graph.true, graph.false)
        rule = HeadRule(Reducer.EXISTS, Mask.UP_TO if past else Mask.NONE, position=position)
        not_before = simplifier.apply(Op.GE, position, 0)
        if past or (simplifier.values[position].range | POSITIONS).high == POSITIONS.high:
            by_start = simplifier.target.start and not_before is not graph.true
            return rule, self.head(rule, graph.true, graph.false) if by_start else not_before
        return rule, simplifier.apply(Op.EQ, self.head(rule, graph.position), position)

    def shifted(self, case: Condition, value: Node) -> tuple[Condition, Node] | None:
        """A window that ends some way from i is a mask over sequences that are moved along by that much."""
        window, simplifier, graph = case.window, self._simplifier, self._graph
        if window.first == -math.inf and window.last < -1:
            step, mask = int(window.last) + 1, MASKS[Mask.BEFORE]
        elif window.last == math.inf and window.first > 1:
            step, mask = int(window.first) - 1, MASKS[Mask.AFTER]
        else:
            return None
        source = simplifier.apply(Op.ADD, graph.position, step)
        there = Condition(Window(step, step))

        def moved(sequence: Node, default: Node | None = None) -> Node:
            filler = default or graph.const((simplifier.values[sequence].values or (0,))[0])
            return self.at(source, there, graph.key(sequence), filler)

        def move(node: Node) -> Node:
            return self.substitute(node, lambda sequence: graph.key(moved(sequence)))

        equalities, orders = (
            tuple(replace(part, key=moved(part.key)) for part in parts) for parts in (case.equalities, case.orders)
        )
        keys = (moved(simplifier.all_of(case.keys), graph.false),)
        return Condition(mask, case.queries, keys, equalities, orders, tuple(map(move, case.rest))), move(value)
