"""Lowers a node to a form that holds its value up to a bounded error. Only an output may be such a form."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import TYPE_CHECKING

from rasp.compiler import integers
from rasp.compiler.algebra import sequence_of
from rasp.compiler.forms import Form, plain, total
from rasp.compiler.neurons import choose, gate, maximum
from rasp.compiler.primitives import OneHead
from rasp.graph.nodes import Apply, Attend, Const, Kind, Node, Op, Reducer

if TYPE_CHECKING:
    from rasp.compiler.lowering import Lowering

_FEW_VALUES = 24


def real(lowering: Lowering, node: Node) -> Form:
    if node.kind in Kind.WHOLE:
        return lowering.integer(node)
    listed = lowering.values[node].values
    long_sum = isinstance(node, Apply) and node.op in (Op.ADD, Op.SUB) and len(listed or ()) > _FEW_VALUES
    if listed is None or long_sum:
        if isinstance(node, OneHead) and node.reducer is Reducer.MEAN:
            return lowering.network.average(lowering.head(node.selection), lowering.real(sequence_of(node.value)))
        if isinstance(node, OneHead):
            return integers.fetched(lowering, node, lowering.real)
        if isinstance(node, Attend):
            return lowering.real(lowering.rewriter.approximation(node))
        numbers = all(lowering.values[part].kind in Kind.NUMBER for part in node.inputs)
        if isinstance(node, Apply) and numbers and (form := _applied(lowering, node)):
            return form
    return lowering.encode(node, lambda value: 0 if isinstance(value, str) else value)


def _applied(lowering: Lowering, node: Apply) -> Form | None:
    network, lower = lowering.network, lowering.real
    first, last = node.args[0], node.args[-1]
    if node.op in (Op.MUL, Op.DIV) and isinstance(last, Const) and last.value:
        return lower(first) * plain(float(last.value) if node.op is Op.MUL else 1 / float(last.value))
    if node.op is Op.MUL and isinstance(first, Const):
        return lower(last) * plain(float(first.value))
    match node.op:
        case Op.FLOAT:
            return lower(first)
        case Op.NEG:
            return -lower(first)
        case Op.ADD:
            return lower(first) + lower(last)
        case Op.SUB:
            return lower(first) - lower(last)
        case _ if lowering.positional.covers(node) and lowering.target.length_stated:
            return None
        case Op.IF:
            return choose(network, lowering.indicator(first), lower(node.args[1]), lower(last))
        case Op.MAX:
            return maximum(network, lower(first), lower(last))
        case Op.MIN:
            return -maximum(network, -lower(first), -lower(last))
        case Op.MUL | Op.DIV:
            return _product(lowering, node)
    return None


def _product(lowering: Lowering, node: Apply) -> Form | None:
    algebra = lowering.algebra
    left, right = node.args

    def simple(factor: Node) -> bool:
        return factor.kind in Kind.WHOLE or algebra.listed(factor)

    if not (simple(right) or (node.op is Op.MUL and simple(left))) and (ratio := lowering.rewriter.ratios.of(node)):
        return lowering.real(algebra.apply(Op.DIV, ratio.top, ratio.bottom))
    if node.op is Op.DIV:
        if isinstance(left, Const):
            return None
        return _times_table(lowering, lowering.real(left), algebra.apply(Op.DIV, 1, right))
    factor, other = min(
        (right, left), (left, right), key=lambda pair: (not algebra.listed(pair[0]), not simple(pair[0]))
    )
    if algebra.listed(factor) or not simple(factor):
        return _times_table(lowering, lowering.real(other), factor)
    low, digits = algebra.bits(factor)
    form = lowering.real(other)
    return form * low + total(
        gate(lowering.network, lowering.indicator(digit), form) * (1 << k) for k, digit in enumerate(digits)
    )


def _times_table(lowering: Lowering, form: Form, factor: Node) -> Form:
    """A gate for each value of the factor, or for each binary digit that the dtype has."""
    values = [float(value) for value in lowering.table(factor).values]
    if len(values) <= _FEW_VALUES:
        return integers.by_cases(lowering, factor, form)
    if not math.isfinite(values[-1] - values[0]):
        raise lowering.target.too_long(lowering.site(factor), "the values")
    digits = lowering.target.floats.bits
    unit = Fraction(2) ** (math.frexp(values[-1] - values[0])[1] - digits)
    levels = {value: int((Fraction(value) - Fraction(values[0])) / unit) for value in values}

    def digit(place: int) -> Form:
        return lowering.encode(factor, lambda value: levels[float(value)] >> place & 1)

    gates = (gate(lowering.network, digit(place), form) * plain(float(unit * 2**place)) for place in range(digits + 1))
    return total(gates) + form * plain(values[0])
