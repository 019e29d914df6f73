"""Searches for a short formula, over some signals, that holds in one set of cases and fails in another.

A set of cases is an integer with a bit for each. The search peels off one test at a time. A test that all wanted cases
pass begins an `and`, one that only wanted cases pass begins an `or`, and any other splits the cases in two. It tries a
few of the best at each step while that is cheap, and then only the best.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from rasp.automata.tables import Codes
from rasp.graph.nodes import Op
from rasp.graph.operators import NEGATED
from rasp.synthesis.signals import ANY, Signal, distinct_cases

Cases = int

_CAREFUL_STEPS = 25
_PAIRED_SIGNALS, _PAIRED_VALUES = 12, 4
# Tests of one kind differ a little in cost, so that `Q_b(i)` is chosen over `not Q_a(i)`.
_NEGATION, _CHOICE = 0.05, 1.6
# Brackets within brackets are harder to read than a long flat line.
_NESTING = 1.35


@dataclass(eq=False, slots=True)
class Test:
    """`signal op operand`. Under `==` and `!=` the operand is a tuple of codes, of which the signal has one or none,
    or another signal. Where `sides` are given, two tests are compared instead.
    """

    cost: float
    passed: Cases
    failed: Cases  # a case in neither set does not settle the test
    op: Op
    signal: Signal
    operand: int | tuple[int, ...] | Signal
    sides: tuple[Test, ...] = ()

    def negated(self) -> Test:
        op = NEGATED[self.op]
        return Test(self.cost + _NEGATION, self.failed, self.passed, op, self.signal, self.operand, self.sides)


@dataclass(frozen=True, eq=False, slots=True)
class Compound:
    cost: float
    op: Op  # AND, OR or IF
    parts: tuple[Formula, ...]


Formula = Test | Compound


def signals_of(formula: Formula) -> Iterator[Signal]:
    pending = [formula]
    for part in pending:
        if isinstance(part, Compound):
            pending += part.parts
        else:
            pending += part.sides
            yield from (item for item in (part.signal, part.operand) if isinstance(item, Signal))


def find_formula(signals: Sequence[Signal], target: Codes, limit: float) -> Formula | None:
    """None if none is found that costs less than `limit`. The target holds in some case, and fails in some case."""
    columns, wanted = distinct_cases(signals, target)
    return _Search(signals, columns).solve(_cases(wanted == 1), _cases(wanted == 0), limit)


def _cases(chosen: NDArray[np.bool_]) -> Cases:
    return int.from_bytes(np.packbits(chosen, bitorder="little").tobytes(), "little")


def _compound(op: Op, *parts: Formula) -> Compound:
    costs = (part.cost * (_NESTING if isinstance(part, Compound) and part.op is not op else 1) for part in parts)
    return Compound(sum(costs) + _CHOICE * (op is Op.IF), op, parts)


def _left_to_do(wanted: Cases, unwanted: Cases, test: Test) -> float:
    """How mixed the two sides of a split are. A case that does not settle the test goes to both."""
    then, otherwise = ~test.failed, ~test.passed
    mixed = math.sqrt((wanted & then).bit_count() * (unwanted & then).bit_count())
    mixed += math.sqrt((wanted & otherwise).bit_count() * (unwanted & otherwise).bit_count())
    return mixed * (3 + test.cost)


class _Search:
    def __init__(self, signals: Sequence[Signal], columns: Codes) -> None:
        self._steps = 0
        self._values = {
            signal: {value: _cases(column == value) for value in sorted(set(column.tolist()) - {ANY})}
            for signal, column in zip(signals, columns.T)
        }
        self._fitted: dict[tuple[Signal, tuple[int, ...]], tuple[Test, Test]] = {}
        self._values = {signal: values for signal, values in self._values.items() if len(values) > 1}
        self._settled = {signal: sum(values.values()) for signal, values in self._values.items()}
        tests = [test for signal in self._values for test in self._simple_tests(signal)]
        tests += self._paired_tests()
        tests = sorted([*tests, *(test.negated() for test in tests)], key=lambda test: test.cost)
        self._tests = list({(test.passed, test.failed): test for test in reversed(tests)}.values())[::-1]

    def _among(self, signal: Signal, codes: Sequence[int]) -> Test:
        values = self._values[signal]
        passed = sum(values[code] for code in codes)
        listed = len(codes) if signal.values is None else min(len(codes), len(values) - len(codes))
        cost = 1 if len(codes) == 1 else 0.5 + listed * (0.8 if signal.values is None else 0.3)
        return Test(cost, passed, self._settled[signal] ^ passed, Op.EQ, signal, tuple(codes))

    def _simple_tests(self, signal: Signal) -> Iterator[Test]:
        codes = list(self._values[signal])
        yield from (self._among(signal, [code]) for code in codes[signal.is_boolean :])
        if signal.values is None:
            for place in range(1, len(codes)):
                above = self._among(signal, codes[place:])
                yield Test(1.01, above.passed, above.failed, Op.GE, signal, codes[place])
                yield Test(1.01, above.failed, above.passed, Op.LE, signal, codes[place - 1])

    def _paired_tests(self) -> Iterator[Test]:
        finite = [signal for signal in self._values if signal.values is not None]
        finite = finite[:1] + finite[1:][-_PAIRED_SIGNALS:]
        for one, other in combinations(finite, 2):
            ones, others = self._values[one], self._values[other]
            settled = self._settled[one] & self._settled[other]
            if one.is_boolean or other.is_boolean:
                flag, rest = (other, one) if other.is_boolean else (one, other)
                right = self._among(flag, [1])
                for code in list(self._values[rest])[rest.is_boolean : _PAIRED_VALUES]:
                    left = self._among(rest, [code])
                    equal = (left.passed & right.passed) | (left.failed & right.failed)
                    yield Test(1.9, equal, settled ^ equal, Op.EQ, rest, flag, (left, right))
            elif all(map(lambda x, y: x == y, one.values or (), other.values or ())):
                equal = sum(cases & others.get(code, 0) for code, cases in ones.items())
                yield Test(1.5, equal, settled ^ equal, Op.EQ, one, other)

    def _fitted_tests(self, wanted: Cases, unwanted: Cases) -> Iterator[Test]:
        """There are too many sets of values to list. The best are those that some wanted or unwanted case has."""
        for signal, values in self._values.items():
            if len(values) > 2:
                for side in (wanted, unwanted):
                    codes = tuple(code for code, cases in values.items() if cases & side)
                    if 1 < len(codes) < len(values) - 1:
                        if (signal, codes) not in self._fitted:
                            test = self._among(signal, codes)
                            self._fitted[signal, codes] = test, test.negated()
                        yield from self._fitted[signal, codes]

    def solve(self, wanted: Cases, unwanted: Cases, limit: float) -> Formula | None:
        if limit <= 1:
            return None
        self._steps += 1
        best: Formula | None = None
        peels: list[tuple[float, int, Op, Test]] = []
        splits = []
        for test in (*self._tests, *self._fitted_tests(wanted, unwanted)):
            passed, failed = wanted & test.passed, unwanted & test.failed
            if not passed or not failed or test.cost >= limit:
                continue
            if passed == wanted and failed == unwanted:
                best, limit = test, test.cost
            elif passed == wanted:
                peels.append((-failed.bit_count() / unwanted.bit_count() / test.cost**0.5, len(peels), Op.AND, test))
            elif failed == unwanted:
                peels.append((-passed.bit_count() / wanted.bit_count() / test.cost**0.5, len(peels), Op.OR, test))
            else:
                splits.append(test)
        if limit <= 2:
            return best

        for rank, (_, _, op, test) in enumerate(sorted(peels)[:3]):
            if rank and self._steps > _CAREFUL_STEPS:
                break
            rest = (wanted, unwanted & ~test.failed) if op is Op.AND else (wanted & ~test.passed, unwanted)
            if (found := self.solve(*rest, limit - test.cost)) and (whole := _compound(op, test, found)).cost < limit:
                best, limit = whole, whole.cost - 1e-6
        if splits and limit > 3 and (not peels or self._steps <= _CAREFUL_STEPS):
            split = self._split(min(splits, key=partial(_left_to_do, wanted, unwanted)), wanted, unwanted, limit)
            best = split if split and split.cost < limit else best
        return best

    def _split(self, test: Test, wanted: Cases, unwanted: Cases, limit: float) -> Formula | None:
        """`a if test else b`, or `test and a or b` where b need not be kept from the cases that pass the test."""
        limit -= test.cost
        then = self.solve(wanted & ~test.failed, unwanted & ~test.failed, limit - 1)
        otherwise = then and self.solve(wanted & ~test.passed, unwanted & ~test.passed, limit - then.cost)
        if not then or not otherwise:
            return None
        for guard, guarded, rest in ((test, then, otherwise), (test.negated(), otherwise, then)):
            careful = self._steps <= _CAREFUL_STEPS
            if careful and (plain := self.solve(wanted & ~guard.passed, unwanted, rest.cost + _CHOICE)):
                return _compound(Op.OR, _compound(Op.AND, guard, guarded), plain)
        return _compound(Op.IF, test, then, otherwise)
