"""A `brasp` or `crasp` sequence as gates, for words of one length.

At each position a value is either `Cases`, a wire for each value that it can take, or a `Sum` of wires, where it comes
from a count. Only a `Sum` leads to majority gates. A position is a constant. Where there is a fault, no case need hold.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import product

from rasp.automata.bimachine import identity
from rasp.circuits.gates import FALSE, FIRST_INPUT, TRUE, Gates, Sum
from rasp.graph.conditions import Window, reach, sides, split
from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Attend, Const, Key, Node, Op, Position, Reducer, Token, walk, walk_pairwise
from rasp.graph.operators import COMPARISONS, Fault, evaluate
from rasp.words import Atom

Cases = tuple[tuple[Atom, int], ...]
Value = Cases | Sum

# What the Python of one step costs, in wires.
_STEP = 25


def _constant(value: Atom) -> Cases:
    return ((value, TRUE),)


def _is_whole(value: Value) -> bool:
    return isinstance(value, Sum) or all(isinstance(case, int) for case, _ in value)


class Wiring:
    def __init__(self, graph: Graph, alphabet: Sequence[Atom], length: int) -> None:
        self.gates = Gates(length * len(alphabet))
        self._graph = graph.copy()
        self._alphabet = alphabet
        self._length = length
        self._sequences: dict[Node, list[Value]] = {}
        self._conditions: dict[Attend, tuple[Window, list[Node]]] = {}

    def outputs(self, root: Node) -> list[Cases]:
        for node in walk([root], inputs=self._operands):
            self.gates.spend(_STEP * self._length)
            self._sequences[node] = self._sequence(node)
        return [self._cases(value) for value in self._sequences[root]]

    def truth(self, value: Value) -> int:
        if isinstance(value, Sum):
            return self._compared(Op.NE, value)
        return self.gates.any_of(wire for case, wire in value if case)

    def _operands(self, node: Node) -> Iterable[Node]:
        if not isinstance(node, Attend):
            return node.inputs
        graph, parts = self._graph, split(self._graph, node.condition)
        compared = (comparison.node(graph) for comparison in parts.equalities + parts.orders)
        scores = [*parts.queries, *map(graph.key, parts.keys), *compared, *parts.rest]
        self._conditions[node] = (parts.window & reach(graph, node.condition), scores)
        leaves = [leaf for part in (*scores, node.value) for side in sides(part) for leaf in side]
        return [*leaves, node.default]

    def _sequence(self, node: Node) -> list[Value]:
        positions = range(self._length)
        match node:
            case Token():
                width = len(self._alphabet)
                return [
                    tuple((token, FIRST_INPUT + i * width + k) for k, token in enumerate(self._alphabet))
                    for i in positions
                ]
            case Position():
                return [_constant(i) for i in positions]
            case Const():
                return [_constant(node.value)] * self._length
            case Apply():
                return [self._applied(node, args) for args in zip(*(self._sequences[arg] for arg in node.args))]
        assert isinstance(node, Attend)
        return self._attended(node)

    def _attended(self, node: Attend) -> list[Value]:
        gates, (window, scores) = self.gates, self._conditions[node]
        keys = [score for score in scores if isinstance(score, Key)]
        others = [list(walk_pairwise(score)) for score in scores if not isinstance(score, Key)]
        offered = list(walk_pairwise(node.value))
        candidates = [
            gates.all_of(self.truth(self._sequences[key.sequence][j]) for key in keys) for j in range(self._length)
        ]

        def matches(i: int) -> Iterable[tuple[int, int]]:
            """Each j that may match and the wire that says so, in the order of preference."""
            visible = range(
                int(min(max(0, i + window.first), self._length)), int(max(min(self._length, i + window.last + 1), 0))
            )
            for j in reversed(visible) if node.reducer is Reducer.RIGHTMOST else visible:
                wire = candidates[j]
                if others and wire != FALSE:
                    wire = gates.all_of([wire, *(self.truth(self._on_pair(score, i, j)) for score in others)])
                gates.spend(1)
                if wire != FALSE:
                    yield j, wire

        def attended(i: int) -> Value:
            if node.reducer is Reducer.COUNT:
                return gates.total((wire, 1) for _, wire in matches(i))
            if node.reducer is Reducer.EXISTS:
                return self._boolean(gates.any_of(wire for _, wire in matches(i)))
            passed: list[int] = []
            choices = []
            for j, wire in matches(i):
                choices.append((gates.all_of([wire, *passed]), self._on_pair(offered, i, j)))
                passed.append(gates.negation(wire))
                if wire == TRUE:
                    break
            return self._chosen([*choices, (gates.all_of(passed), self._sequences[node.default][i])])

        return [attended(i) for i in range(self._length)]

    def _on_pair(self, parts: list[Node], i: int, j: int) -> Value:
        """The last of the parts of a pairwise expression, which come operands first."""
        self.gates.spend(_STEP // 5 * len(parts))
        values: dict[Node, Value] = {}
        for part in parts:
            if isinstance(part, Key):
                values[part] = self._sequences[part.sequence][j]
            elif isinstance(part, Apply) and part.pairwise:
                values[part] = self._applied(part, [values[arg] for arg in part.args])
            else:
                values[part] = _constant(part.value) if isinstance(part, Const) else self._sequences[part][i]
        return values[parts[-1]]

    def _boolean(self, wire: int) -> Cases:
        return tuple(case for case in ((False, self.gates.negation(wire)), (True, wire)) if case[1] != FALSE)

    def _merged(self, cases: Iterable[tuple[Atom, Sequence[int]]]) -> Cases:
        """From values, each with wires that together give it. A value may come more than once."""
        ways: dict[object, tuple[Atom, list[Sequence[int]]]] = {}
        for value, wires in cases:
            if FALSE not in wires:
                ways.setdefault(identity(value), (value, []))[1].append(wires)

        def any_way(group: list[Sequence[int]]) -> int:
            return self.gates.any_of(map(self.gates.all_of, group))

        if len(ways) == 1:
            return _constant(next(iter(ways.values()))[0])
        if len(ways) == 2:
            (first, group), (second, _) = sorted(ways.values(), key=lambda way: not way[0])
            return (first, wire := any_way(group)), (second, self.gates.negation(wire))
        return tuple((value, any_way(group)) for value, group in ways.values())

    def _chosen(self, choices: Sequence[tuple[int, Value]]) -> Cases:
        """Exactly one of the wires is on."""
        return self._merged((case, (chosen, wire)) for chosen, value in choices for case, wire in self._cases(value))

    def _applied(self, node: Apply, args: Sequence[Value]) -> Value:
        gates, op = self.gates, node.op
        gates.spend(_STEP)
        if op in (Op.AND, Op.OR):
            return self._boolean((gates.all_of if op is Op.AND else gates.any_of)(map(self.truth, args)))
        if op is Op.TRUTH:
            return self._boolean(self.truth(args[0]))
        if any(isinstance(arg, Sum) for arg in args) and all(map(_is_whole, args)):
            result = self._arithmetic(node, [self._sum(arg) for arg in args], args)
            if result is not None:
                return result
        if op is Op.IF:
            return self._chosen([(holds := self.truth(args[0]), args[1]), (gates.negation(holds), args[2])])
        cases = [self._cases(arg) for arg in args]
        gates.spend(_STEP // 5 * math.prod(map(len, cases)))
        results = []
        for row in product(*cases):
            with suppress(Fault):
                results.append((evaluate(op, [case for case, _ in row], node.table), [wire for _, wire in row]))
        return self._merged(results)

    def _arithmetic(self, node: Apply, sums: list[Sum], args: Sequence[Value]) -> Value | None:
        """None where the operator is not linear."""
        gates, first, last = self.gates, sums[0], sums[-1]
        match node.op:
            case Op.ADD | Op.SUB:
                return gates.combination((1, first), (1 if node.op is Op.ADD else -1, last))
            case Op.NEG | Op.ROUND | Op.INT:
                return gates.combination((-1 if node.op is Op.NEG else 1, first))
            case Op.MUL if not first.weights or not last.weights:
                return gates.combination((last.constant, first) if first.weights else (first.constant, last))
            case Op.IF:
                return gates.choice(self.truth(args[0]), sums[1], last)
            case Op.MIN | Op.MAX:
                greater = gates.at_least(gates.combination((1, first), (-1, last)), 0)
                return gates.choice(greater, *((first, last) if node.op is Op.MAX else (last, first)))
            case Op.IN if node.table is not None:
                whole = [int(key) for key in node.table.entries if not isinstance(key, str) and key % 1 == 0]
                return self._boolean(gates.any_of(self._compared(Op.EQ, first, key) for key in whole))
            case op if op in COMPARISONS:
                return self._boolean(self._compared(op, gates.combination((1, first), (-1, last))))
        return None

    def _compared(self, op: Op, number: Sum, bound: int = 0) -> int:
        gates = self.gates
        wire = gates.at_least(number, bound + (op in (Op.GT, Op.LE)))
        if op in (Op.EQ, Op.NE):
            wire = gates.all_of([wire, gates.negation(gates.at_least(number, bound + 1))])
        return gates.negation(wire) if op in (Op.LT, Op.LE, Op.NE) else wire

    def _sum(self, value: Value) -> Sum:
        return value if isinstance(value, Sum) else self.gates.total((wire, int(case)) for case, wire in value)

    def _cases(self, value: Value) -> Cases:
        if not isinstance(value, Sum):
            return value
        ordered = self._totals(value)
        reached = [*(self.gates.at_least(value, total) for total in ordered), FALSE]
        return tuple(
            (total, self.gates.all_of([wire, self.gates.negation(above)]))
            for total, wire, above in zip(ordered, reached, reached[1:])
        )

    def _totals(self, number: Sum) -> Sequence[int]:
        """Every value that it may take, in order."""
        low, high = number.bounds
        if high - low <= len(number.weights):
            return range(low, high + 1)
        totals = {number.constant}
        for weight, count in Counter(number.weights.values()).items():
            self.gates.spend(2 * len(totals) * count)
            totals = {total + times * weight for total in totals for times in range(count + 1)}
        return sorted(total for total in totals if low <= total <= high)
