"""Values as wires, and the position-wise operators on them.

A value is either `Cases`, a wire for each value that it can take, or a `Sum` of wires, where it comes from a count.
Only a `Sum` leads to majority gates. Either has polynomially many values, so an operator is an `or` of `and`s of them.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import product

from rasp.circuits.gates import FALSE, TRUE, Gates, Sum
from rasp.graph.nodes import (
    Apply,
    Op,
    identity,
)
from rasp.graph.operators import COMPARISONS, Fault, evaluate
from rasp.words import Atom

Cases = tuple[tuple[Atom, int], ...]
Value = Cases | Sum

# What the Python of one step costs, in wires.
STEP = 25


def constant(value: Atom) -> Cases:
    return ((value, TRUE),)


def _is_whole(value: Value) -> bool:
    return isinstance(value, Sum) or all(isinstance(case, int) for case, _ in value)


def _any_boolean(values: Iterable[Value]) -> bool:
    return any(isinstance(case, bool) for value in values if not isinstance(value, Sum) for case, _ in value)


class Logic:
    def __init__(self, gates: Gates) -> None:
        self.gates = gates

    def truth(self, value: Value) -> int:
        if isinstance(value, Sum):
            return self.compared(Op.NE, value)
        return self.gates.any_of(wire for case, wire in value if case)

    def boolean(self, wire: int) -> Cases:
        return tuple(case for case in ((False, self.gates.negation(wire)), (True, wire)) if case[1] != FALSE)

    def merged(self, cases: Iterable[tuple[Atom, Sequence[int]]]) -> Cases:
        """From values, each with wires that together give it. A value may come more than once."""
        ways: dict[object, tuple[Atom, list[Sequence[int]]]] = {}
        for value, wires in cases:
            if FALSE not in wires:
                ways.setdefault(identity(value), (value, []))[1].append(wires)

        def any_way(group: list[Sequence[int]]) -> int:
            return self.gates.any_of(map(self.gates.all_of, group))

        if len(ways) == 1:
            return constant(next(iter(ways.values()))[0])
        if len(ways) == 2:
            (first, group), (second, _) = sorted(ways.values(), key=lambda way: not way[0])
            return (first, wire := any_way(group)), (second, self.gates.negation(wire))
        return tuple((value, any_way(group)) for value, group in ways.values())

    def chosen(self, choices: Sequence[tuple[int, Value]]) -> Cases:
        """Exactly one of the wires is on."""
        return self.merged((case, (chosen, wire)) for chosen, value in choices for case, wire in self.as_cases(value))

    def applied(self, node: Apply, args: Sequence[Value]) -> Value:
        gates, op = self.gates, node.op
        gates.spend(STEP)
        if op in (Op.AND, Op.OR):
            return self.boolean((gates.all_of if op is Op.AND else gates.any_of)(map(self.truth, args)))
        if op is Op.TRUTH:
            return self.boolean(self.truth(args[0]))
        passed_on = args[-2:] if op in (Op.IF, Op.MIN, Op.MAX) else ()  # a sum would turn True into 1
        if any(isinstance(arg, Sum) for arg in args) and all(map(_is_whole, args)) and not _any_boolean(passed_on):
            result = self._arithmetic(node, [self.as_sum(arg) for arg in args], args)
            if result is not None:
                return result
        if op is Op.IF:
            return self.chosen([(holds := self.truth(args[0]), args[1]), (gates.negation(holds), args[2])])
        cases = [self.as_cases(arg) for arg in args]
        if op in (Op.EQ, Op.NE):
            equal = self._equal(*cases)
            return self.boolean(equal if op is Op.EQ else gates.negation(equal))
        gates.spend(STEP // 5 * math.prod(map(len, cases)))
        results = []
        for row in product(*cases):
            with suppress(Fault):
                results.append((evaluate(op, [case for case, _ in row], node.table), [wire for _, wire in row]))
        return self.merged(results)

    def _equal(self, left: Cases, right: Cases) -> int:
        """Only the pairs of equal cases are visited, which matters with a large alphabet."""
        self.gates.spend(len(left) + len(right))
        wires: dict[Atom, list[int]] = {}
        for case, wire in right:
            wires.setdefault(case, []).append(wire)
        pairs = ((wire, other) for case, wire in left if case == case for other in wires.get(case, ()))
        return self.gates.any_of(map(self.gates.all_of, pairs))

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
                return self.boolean(gates.any_of(self.compared(Op.EQ, first, key) for key in whole))
            case op if op in COMPARISONS:
                return self.boolean(self.compared(op, gates.combination((1, first), (-1, last))))
        return None

    def compared(self, op: Op, number: Sum, bound: int = 0) -> int:
        gates = self.gates
        wire = gates.at_least(number, bound + (op in (Op.GT, Op.LE)))
        if op in (Op.EQ, Op.NE):
            wire = gates.all_of([wire, gates.negation(gates.at_least(number, bound + 1))])
        return gates.negation(wire) if op in (Op.LT, Op.LE, Op.NE) else wire

    def as_sum(self, value: Value) -> Sum:
        return value if isinstance(value, Sum) else self.gates.total((wire, int(case)) for case, wire in value)

    def as_cases(self, value: Value) -> Cases:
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
