"""Attention that takes one position, as nodes that one head computes.

The head brings back what the condition and the value read at j. Unless it is known to come back empty-handed when
nothing matches, the condition is then tested again, position-wise, to choose between the value and the default.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from rasp.compiler.algebra import Algebra, sequence_of
from rasp.compiler.cases import Cases
from rasp.compiler.primitives import OneHead, Selection
from rasp.compiler.target import limit_table
from rasp.graph.bounds import POSITIONS
from rasp.graph.conditions import MASKS, Comparison, Condition, Window, reach, split
from rasp.graph.nodes import Apply, Const, Key, Kind, Node, Op, Reducer, walk_pairwise
from rasp.graph.operators import COMPARISONS

_NEIGHBOURS = {-1: Selection(Reducer.RIGHTMOST, "j<i"), 1: Selection(Reducer.LEFTMOST, "j>i")}
_MOST_OFFSETS = 512


class Fetching:
    def __init__(self, algebra: Algebra, cases: Cases) -> None:
        self._algebra = algebra
        self._graph = algebra.graph
        self._cases = cases
        self._heads: dict[tuple[Selection, Node, Node], Node] = {}

    def head(self, selection: Selection, sequence: Node, default: Node | None = None) -> Node:
        """The default is a constant. Left out, it is some value that the sequence may have."""
        graph = self._graph
        default = default or graph.const((self._algebra.values[sequence].values or (0,))[0])
        if sequence is default:
            return default
        if (selection, sequence, default) not in self._heads:
            reducer = selection.reducer if selection.reducer in (Reducer.COUNT, Reducer.MEAN) else Reducer.LEFTMOST
            like = graph.attend(reducer, self._condition(selection), graph.key(sequence), default)
            self._heads[selection, sequence, default] = OneHead(
                like.kind, False, self._algebra.site.origin, reducer, like.inputs[0], like.inputs[1], default, selection
            )
        return self._heads[selection, sequence, default]

    def _condition(self, selection: Selection) -> Node:
        graph = self._graph
        parts = [*self._cases.window(MASKS[selection.mask]), *selection.clauses]
        parts += [part.node(graph) for part in selection.equalities]
        if selection.keys:
            parts.append(graph.key(selection.keys))
        if selection.position:
            parts.append(Comparison(graph.position, Op.EQ, selection.position).node(graph))
        return graph.all_of(parts)

    def substitute(self, root: Node, replacement: Callable[[Node], Node]) -> Node:
        """The pairwise expression, with `replacement(sequence)` for each sequence that it reads at j."""
        done: dict[Node, Node] = {}
        for node in walk_pairwise(root):
            if isinstance(node, Key):
                done[node] = replacement(node.sequence)
            elif isinstance(node, Apply) and node.pairwise:
                applied = self._algebra.apply(node.op, *(done[arg] for arg in node.args), table=node.table)
                done[node] = self._algebra.cancelled(applied)
            else:
                done[node] = node
        return done[root]

    def is_decisive(self, selection: Selection) -> bool:
        """Whether the head gives zero when nothing matches: the start token wins, or the mask hides everything."""
        if not (selection.keys or selection.clauses or selection.equalities):
            return True
        return self._algebra.target.start and selection.mask in ("j<i", "j<=i", "none") and not selection.equalities

    def take(self, selection: Selection, value: Node, default: Node) -> Node:
        """The value at the position that the selection takes."""
        algebra, graph = self._algebra, self._graph
        plain = isinstance(value, Key | Const) and isinstance(default, Const)
        decisive = self.is_decisive(selection)
        if decisive and self.always_matches(selection):
            return self.substitute(value, lambda sequence: self.head(selection, sequence))
        if plain and decisive:
            return self.head(selection, sequence_of(value), default)
        if plain and selection.keys and not (selection.clauses or selection.equalities):
            return self.head(selection, algebra.apply(Op.IF, selection.keys, sequence_of(value), default), default)

        def fetched(node: Node) -> Node:
            return self.substitute(node, lambda sequence: self.head(selection, sequence))

        tests = []
        if decisive or selection.keys or selection.mask in ("j<i", "j>i") or algebra.target.start:
            keys = graph.true if decisive else selection.keys or graph.true
            tests.append(self.head(selection, keys, graph.false))
        if not decisive:
            tests += map(fetched, [*selection.clauses, *(part.node(graph) for part in selection.equalities)])
        return algebra.apply(Op.IF, algebra.all_of(tests), fetched(value), default)

    def always_matches(self, selection: Selection) -> bool:
        return selection.mask in ("none", "j<=i", "j>=i") and selection == Selection(
            selection.reducer, selection.mask, rank=selection.rank
        )

    def at(self, position: Node, case: Condition, value: Node, default: Node) -> Node:
        """The value at that position, if it is in the word and the case holds there."""
        algebra, graph = self._algebra, self._graph
        selection, inside = self._reaching(position, past=case.window.last <= 0)

        def fetch(sequence: Node) -> Node:
            if selection is None:
                return sequence
            if sequence.kind in Kind.WHOLE and self._of_position_alone(sequence):
                return self._moved(sequence, position)
            return self.head(selection, sequence)

        holds = algebra.all_of(self.substitute(clause, fetch) for clause in self._cases.clauses(case))
        decisive = selection is not None and inside is self.head(selection, graph.true, graph.false)
        if selection and decisive and holds is graph.true and isinstance(value, Key) and isinstance(default, Const):
            return self.head(selection, value.sequence, default)
        return algebra.apply(Op.IF, algebra.apply(Op.AND, inside, holds), self.substitute(value, fetch), default)

    def at_each_offset(self, condition: Node, value: Node) -> list[tuple[Node, Node]]:
        """The last resort, a head for each offset j - i: whether that position matches, and the value there, or 0."""
        algebra, graph = self._algebra, self._graph
        length = algebra.target.length
        window = reach(graph, condition)
        if window.last - window.first >= _MOST_OFFSETS:
            algebra.target.require_length(algebra.site)
        window &= Window(1 - length, length - 1)
        if window.empty:
            return []
        limit_table(window.last - window.first + 1, algebra.site, _MOST_OFFSETS)
        found = []
        for offset in range(int(window.first), int(window.last) + 1):
            position = algebra.apply(Op.ADD, graph.position, offset)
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
        return self._algebra.apply(sequence.op, *args, table=sequence.table)

    def _reaching(self, position: Node, past: bool) -> tuple[Selection | None, Node]:
        """The selection that reads a position, None for i itself, and the test that the position is in the word.

        Under `past`, the caller tests that it is not after i.
        """
        algebra, graph = self._algebra, self._graph
        offset = algebra.difference(position, graph.position)[0]
        if not offset.terms and not offset.constant:
            return None, graph.true
        if position is graph.const(0):
            return Selection(Reducer.LEFTMOST, "j<=i"), graph.true
        if not offset.terms and offset.constant in _NEIGHBOURS and not (past and offset.constant > 0):
            selection = _NEIGHBOURS[offset.constant]
            return selection, self.head(selection, graph.true, graph.false)
        selection = Selection(Reducer.EXISTS, "j<=i" if past else "none", position=position)
        not_before = algebra.apply(Op.GE, position, 0)
        if past or (algebra.values[position].range | POSITIONS).high == POSITIONS.high:
            by_start = algebra.target.start and not_before is not graph.true
            return selection, self.head(selection, graph.true, graph.false) if by_start else not_before
        return selection, algebra.apply(Op.EQ, self.head(selection, graph.position), position)

    def shifted(self, case: Condition, value: Node) -> tuple[Condition, Node] | None:
        """A window that ends some way from i is a mask over sequences that are moved along by that much."""
        window, algebra, graph = case.window, self._algebra, self._graph
        if window.first == -math.inf and window.last < -1:
            step, mask = int(window.last) + 1, MASKS["j<i"]
        elif window.last == math.inf and window.first > 1:
            step, mask = int(window.first) - 1, MASKS["j>i"]
        else:
            return None
        source = algebra.apply(Op.ADD, graph.position, step)
        there = Condition(Window(step, step))

        def moved(sequence: Node, default: Node | None = None) -> Node:
            filler = default or graph.const((algebra.values[sequence].values or (0,))[0])
            return self.at(source, there, graph.key(sequence), filler)

        def move(node: Node) -> Node:
            return self.substitute(node, lambda sequence: graph.key(moved(sequence)))

        equalities, orders = (
            tuple(replace(part, key=moved(part.key)) for part in parts) for parts in (case.equalities, case.orders)
        )
        keys = (moved(algebra.all_of(case.keys), graph.false),)
        return Condition(mask, case.queries, keys, equalities, orders, tuple(map(move, case.rest))), move(value)
