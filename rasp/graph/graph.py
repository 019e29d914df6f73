"""Makes nodes, sharing equal ones and simplifying as it goes.

Asking twice for the same operation gives the same object, so `is` compares whole expressions. A simplification never
changes a value or its type: `not not p` is `p`, but `1 * p` stays, since it is a number.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from rasp.errors import Origin
from rasp.graph.nodes import (
    KIND_OF_TYPE,
    Apply,
    Attend,
    Const,
    Key,
    Kind,
    Lookup,
    Node,
    Op,
    Position,
    Reducer,
    Token,
    TopScore,
    identity,
    walk_pairwise,
)
from rasp.graph.operators import Fault, evaluate, result_kind
from rasp.words import Atom

_BOOLEAN_ARGUMENTS = {Op.AND: 2, Op.OR: 2, Op.NOT: 1, Op.IF: 1, Op.INDICATOR: 1}
_CONVERSIONS = {Op.TRUTH: Kind.BOOL, Op.STR: Kind.STR, Op.INT: Kind.INT, Op.ROUND: Kind.INT, Op.FLOAT: Kind.FLOAT}


class Graph:
    def __init__(self) -> None:
        self.token = Token(Kind.ANY, False, None)
        self.position = Position(Kind.INT, False, None)
        # Inputs come before their readers here, so pickling this first never recurses deeply.
        self._nodes: dict[object, Node] = {}
        self.true = self.const(True)
        self.false = self.const(False)

    def __len__(self) -> int:
        return len(self._nodes)

    def __iter__(self) -> Iterator[Node]:
        return iter(self._nodes.values())

    def copy(self) -> Graph:
        """Shares today's nodes, and keeps later ones to itself."""
        other = Graph.__new__(Graph)
        vars(other).update(vars(self), _nodes=dict(self._nodes))
        return other

    def const(self, value: Atom) -> Node:
        shape = identity(value)
        if shape not in self._nodes:
            self._nodes[shape] = Const(KIND_OF_TYPE[type(value)], False, None, value)
        return self._nodes[shape]

    def key(self, sequence: Node) -> Node:
        """`sequence` read at j."""
        assert not sequence.pairwise
        if isinstance(sequence, Const):
            return sequence
        if sequence not in self._nodes:
            self._nodes[sequence] = Key(sequence.kind, True, sequence.origin, sequence)
        return self._nodes[sequence]

    def apply(
        self, op: Op, *args: Node, table: Lookup | None = None, strict: bool = False, origin: Origin | None = None
    ) -> Node:
        if booleans := _BOOLEAN_ARGUMENTS.get(op):
            args = (*(self.truth(arg, origin) for arg in args[:booleans]), *args[booleans:])
        shape = (op, args, table, strict)
        if known := self._nodes.get(shape) or self._simplify(op, args, table, strict):
            return known
        pairwise = any(arg.pairwise for arg in args)
        if pairwise and all(isinstance(arg, Key | Const) for arg in args):
            sequences = (arg.sequence if isinstance(arg, Key) else arg for arg in args)
            return self.key(self.apply(op, *sequences, table=table, strict=strict, origin=origin))
        kind = result_kind(op, [arg.kind for arg in args], table)
        if op is Op.POW and isinstance(args[1], Const) and args[1].kind in Kind.WHOLE and int(args[1].value) >= 0:
            kind = result_kind(Op.MUL, [args[0].kind & Kind.NUMBER, Kind.INT])
        node = self._nodes[shape] = Apply(kind, pairwise, origin, op, args, table, strict)
        return node

    def truth(self, node: Node, origin: Origin | None = None) -> Node:
        return node if node.kind is Kind.BOOL else self.apply(Op.TRUTH, node, origin=origin)

    def all_of(self, conditions: Iterable[Node], origin: Origin | None = None) -> Node:
        result = self.true
        for condition in conditions:
            result = self.apply(Op.AND, result, condition, origin=origin)
        return result

    def attend(
        self,
        reducer: Reducer,
        condition: Node,
        value: Node | None = None,
        default: Node | None = None,
        origin: Origin | None = None,
    ) -> Node:
        """COUNT and EXISTS take no value. The default is 0, or False for EXISTS, where none is given."""
        condition = self.truth(condition, origin)
        value = value or self.true
        default = default or self.const(False if reducer is Reducer.EXISTS else 0)
        assert not default.pairwise
        shape = (reducer, condition, value, default)
        if shape not in self._nodes:
            kind = _reduced_kind(reducer, value.kind) | default.kind
            self._nodes[shape] = Attend(kind, False, origin, reducer, condition, value, default)
        return self._nodes[shape]

    def top_score(self, condition: Node, score: Node, origin: Origin | None = None) -> Node:
        """Where nothing matches it is a zero of the score's type, which no attention reads."""
        condition = self.truth(condition, origin)
        shape = (TopScore, condition, score)
        if shape not in self._nodes:
            zero = self.const(0 if Kind.INT in score.kind else 0.0 if Kind.FLOAT in score.kind else False)
            self._nodes[shape] = TopScore(score.kind | zero.kind, False, origin, Reducer.MAX, condition, score, zero)
        return self._nodes[shape]

    def substitute(self, root: Node, replacement: Callable[[Node], Node | None]) -> Node:
        """The pairwise expression `root`, with each part for which `replacement` gives a node replaced by it."""
        done: dict[Node, Node] = {}
        for node in walk_pairwise(root):
            new = replacement(node)
            if new is None and isinstance(node, Apply) and node.pairwise:
                args = (done[arg] for arg in node.args)
                new = self.apply(node.op, *args, table=node.table, strict=node.strict, origin=node.origin)
            done[node] = new or node
        return done[root]

    def _simplify(self, op: Op, args: tuple[Node, ...], table: Lookup | None, strict: bool) -> Node | None:
        first = args[0]
        constants = [arg.value for arg in args if isinstance(arg, Const)]
        if len(constants) == len(args):
            with suppress(Fault):  # it may stand in a branch that is never taken
                return self.const(evaluate(op, constants, table))
        if _CONVERSIONS.get(op) is first.kind:
            return first
        if isinstance(first, Apply) and (op, first.op) in ((Op.NOT, Op.NOT), (Op.TRUTH, Op.INDICATOR)):
            return first.args[0]
        if op is Op.IF and isinstance(first, Const):
            return args[1] if first.value else args[2]
        if op in (Op.AND, Op.OR):
            neutral, deciding = (self.true, self.false) if op is Op.AND else (self.false, self.true)
            if first is neutral or first is args[1]:
                return args[1]
            if args[1] is neutral:
                return first
            if deciding in args and not strict:
                return deciding
        return None


def _reduced_kind(reducer: Reducer, kind: Kind) -> Kind:
    if reducer is Reducer.COUNT:
        return Kind.INT
    if reducer is Reducer.SUM:
        return result_kind(Op.ADD, [kind, Kind.INT])
    if reducer is Reducer.MEAN and kind & Kind.NUMBER:
        return kind | Kind.FLOAT
    return kind
