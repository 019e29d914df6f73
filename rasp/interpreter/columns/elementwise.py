"""Position-wise operators on columns: in numpy where that is exact, and otherwise once per distinct argument."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from rasp.graph.nodes import Apply, Lookup, Node, Op
from rasp.graph.operators import Fault, evaluate
from rasp.interpreter.columns.arrays import (
    EXACT_FLOAT_LIMIT,
    INT_LIMIT,
    Array,
    both,
    either,
    int_type,
    joint,
    magnitude,
    members,
    spread,
)
from rasp.interpreter.columns.column import FLOAT, INT, Column, choose, faults_where, first_fault, tabled
from rasp.interpreter.columns.faults import Faults
from rasp.interpreter.columns.ranks import comparable, narrow_ranks
from rasp.words import Atom

_COMPARISONS: dict[Op, np.ufunc] = {
    Op.EQ: np.equal,
    Op.NE: np.not_equal,
    Op.LT: np.less,
    Op.LE: np.less_equal,
    Op.GT: np.greater,
    Op.GE: np.greater_equal,
}
# Each with a bound on its whole results, from those of its arguments.
_ARITHMETIC: dict[Op, tuple[np.ufunc, Callable[[int, int], int]]] = {
    Op.ADD: (np.add, lambda left, right: left + right),
    Op.SUB: (np.subtract, lambda left, right: left + right),
    Op.MUL: (np.multiply, lambda left, right: left * right),
    Op.DIV: (np.true_divide, lambda left, right: 1),
    Op.FLOORDIV: (np.floor_divide, lambda left, right: left),
    Op.MOD: (np.remainder, lambda left, right: right),
    Op.POW: (np.power, lambda left, right: left ** min(right, 64)),
}
_DIVISIONS = frozenset({Op.DIV, Op.FLOORDIV, Op.MOD})
_CONNECTIVES = {Op.AND: False, Op.OR: True}  # with the value that decides each
_EQUALITIES = frozenset({Op.EQ, Op.NE})


def apply(node: Apply, args: Sequence[Column], faults: Faults) -> Column:
    op = node.op
    if op in _CONNECTIVES:
        return _connect(_CONNECTIVES[op], args[0], args[1], node.strict)
    if op is Op.IF:
        return choose(args[0].data.astype(bool, copy=False), args[1], args[2]).with_faults(args[0].faults)
    return calculate(op, args, node, faults, node.table)


def calculate(op: Op, args: Sequence[Column], blamed: Node, faults: Faults, table: Lookup | None = None) -> Column:
    """Any operator that spreads every fault of its arguments."""
    left, right = args[0], args[-1]
    result = None
    if left.table is not None or right.table is not None:
        if (
            op in _COMPARISONS
            and left.data.size > 1 < right.data.size
            and comparable(left, right, op not in _EQUALITIES)
        ):
            result = Column(_COMPARISONS[op](*narrow_ranks(left, right)[0]))
    elif len(args) == 1:
        result = _convert(op, left)
    elif op in _ARITHMETIC:
        result = _arithmetic(op, left, right)
        if result is not None and op in _DIVISIONS and not right.data.all():
            result = result.with_faults(faults_where(right.data == 0, faults.code(blamed, "division by zero")))
    elif (left.bound < EXACT_FLOAT_LIMIT > right.bound) or (left.is_whole and right.is_whole):
        if op in _COMPARISONS:
            result = Column(_COMPARISONS[op](left.data, right.data))
        elif op in (Op.MIN, Op.MAX):
            result = choose(left.data < right.data if op is Op.MIN else left.data > right.data, left, right)
    if result is None:
        result = _tabulate(op, args, blamed, faults, table)
    if left.faults is None and right.faults is None:
        return result
    return result.with_faults(first_fault(left.faults, right.faults))


def _connect(deciding: bool, left: Column, right: Column, strict: bool) -> Column:
    # A sequence that is a fault everywhere may hold zeros in place of Booleans.
    a, b = left.data.astype(bool, copy=False), right.data.astype(bool, copy=False)
    faults = first_fault(left.faults, right.faults)
    if faults is not None and not strict:
        for data, side in ((a, left), (b, right)):
            faults = faults_where(
                data != deciding if side.faults is None else (data != deciding) | (side.faults != 0), faults
            )
    return Column(either(a, b) if deciding else both(a, b), faults=faults)


def _convert(op: Op, column: Column) -> Column | None:
    data = column.data
    if op is Op.NOT:
        return Column(np.logical_not(data))
    if op is Op.TRUTH:
        return Column(data.astype(bool, copy=False))
    if op is Op.INDICATOR:
        return Column(data.astype(bool).view(np.int8))
    if op is Op.FLOAT:
        return Column(data + 0.0 if column.is_whole else data)
    if op is Op.NEG:
        negated = np.negative(data, dtype=int_type(column.bound) if column.is_whole else None)
        return _numbers(negated, None if column.is_whole else column.types, column.bound)
    if op in (Op.ROUND, Op.INT):
        if column.is_whole:
            return Column(data.astype(int_type(column.bound), copy=False), bound=column.bound)
        if (largest := max(data.max(), -data.min())) < EXACT_FLOAT_LIMIT:
            bound = int(largest) + 1
            return Column((np.rint(data) if op is Op.ROUND else data).astype(int_type(bound)), bound=bound)
    return None


def _numbers(data: Array, types: Array | None, bound: int) -> Column:
    if types is None:
        return Column(data, bound=bound)
    np.add(data, 0.0, out=data, where=types != FLOAT)  # a whole zero has no sign
    return Column(data, None, np.maximum(types, INT), None, bound)


def _tight(column: Column) -> int:
    whole = column.data if column.is_whole else np.where(column.each_type() == FLOAT, 0, column.data)
    return max(1, magnitude(whole))


def _arithmetic(op: Op, left: Column, right: Column) -> Column | None:
    function, bound_of = _ARITHMETIC[op]
    whole = left.is_whole and right.is_whole and op is not Op.DIV
    if op is Op.POW and (not whole or right.data.min() < 0):
        return None  # numpy's powers of floats may differ from Python's in the last place
    types = None
    if not whole and op is not Op.DIV and all(side.is_whole or side.types is not None for side in (left, right)):
        types = np.maximum(left.each_type(), right.each_type())
    limit = INT_LIMIT if whole else EXACT_FLOAT_LIMIT
    bounds = left.bound, right.bound
    bound = bound_of(*bounds) if whole or types is not None else 1
    if max(bound, *bounds) >= limit:
        bounds = _tight(left), _tight(right)
        bound = bound_of(*bounds) if whole or types is not None else 1
        if max(bound, *bounds) >= limit:
            return None
    if whole:
        dtype = int_type(max(bound, *bounds))
        return Column(function(left.data, right.data, dtype=dtype, casting="unsafe"), bound=bound)
    data = function(left.data, right.data, dtype=np.float64)
    if types is not None and op in _DIVISIONS:
        data = np.where(right.data == 0, 0.0, data)
    return _numbers(data, types, bound)


def _tabulate(op: Op, args: Sequence[Column], blamed: Node, faults: Faults, table: Lookup | None) -> Column:
    coded = [arg.coded() for arg in args]
    varying = [(codes, len(values)) for codes, values in coded if len(values) > 1]
    if len(varying) <= 1:
        codes = varying[0][0] if varying else np.zeros(1, np.uint8)
        rows = list(product(*(values for _, values in coded)))
    else:
        codes, count = joint(varying)
        shown = members(codes, count)
        picked = ([values[code] for code in spread(own, codes.shape).take(shown).tolist()] for own, values in coded)
        rows = list(zip(*picked))
    results: list[Atom | None] = []
    failed: dict[int, int] = {}
    for row in rows:
        try:
            results.append(evaluate(op, row, table))
        except Fault as fault:
            failed[len(results)] = faults.code(blamed, str(fault))
            results.append(None)
    filler = next((value for value in results if value is not None), False)
    column = tabled([filler if value is None else value for value in results], codes)
    if not failed:
        return column
    fault_codes = np.zeros(len(rows), np.int64)
    fault_codes[list(failed)] = list(failed.values())
    return column.with_faults(fault_codes.take(codes))
