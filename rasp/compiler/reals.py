"""Lowers a node to a form that holds its value up to a bounded error. Only an output may be such a form.

There are two errors. The network counts the model's rounding, in each register. This file counts the program's, as
*drift*: the form for `(m + 1e9) - 1e9` is exactly m, while the program's floats have lost seven digits of it.
"""

from __future__ import annotations

import math
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from rasp.compiler import integers
from rasp.compiler.algebra import sequence_of
from rasp.compiler.forms import Form, plain, total
from rasp.compiler.neurons import choose, gate, maximum
from rasp.compiler.primitives import OneHead
from rasp.graph.nodes import Apply, Attend, Const, Kind, Node, Op, Reducer

if TYPE_CHECKING:
    from rasp.compiler.lowering import Lowering

_FEW_VALUES = 24
_ROUNDOFF = 2.0**-52  # one rounding by the program, and one by the compiler as it works out a weight


class Real(NamedTuple):
    form: Form
    drift: float = 0.0  # how far the program's float may be from the form's value in exact arithmetic


def real(lowering: Lowering, node: Node) -> Real:
    if node.kind in Kind.WHOLE:
        return Real(lowering.integer(node))
    listed = lowering.values[node].values
    long_sum = isinstance(node, Apply) and node.op in (Op.ADD, Op.SUB) and len(listed or ()) > _FEW_VALUES
    if listed is None or long_sum:
        if isinstance(node, OneHead):
            return _attended(lowering, node)
        if isinstance(node, Attend):
            approximation, drift = lowering.rewriter.approximation(node)
            found = lowering.real(approximation)
            return Real(found.form, found.drift + drift)
        numbers = all(lowering.values[part].kind in Kind.NUMBER for part in node.inputs)
        if isinstance(node, Apply) and numbers and (applied := _applied(lowering, node)):
            return applied
    return Real(lowering.encode(node, lambda value: 0 if isinstance(value, str) else value))


def _rounded(form: Form, drift: float, *operands: Form) -> Real:
    """The result of one operator on floats. Terms of the operands may cancel in it, but their rounding stays."""
    size = max(part.mass for part in (form, *operands))
    return Real(form, drift + _ROUNDOFF * size + math.ulp(0) * (1 + sum(r.magnitude for r in form.terms)))


def _attended(lowering: Lowering, node: OneHead) -> Real:
    value = lowering.real(sequence_of(node.value))
    if node.reducer is Reducer.MEAN:
        return _rounded(lowering.network.average(lowering.head(node.selection), value.form), value.drift)
    return _rounded(integers.fetched(lowering, node, lambda part: lowering.real(part).form), value.drift)


def _scaled(value: Real, factor: float) -> Real:
    return _rounded(value.form * plain(factor), value.drift * abs(factor))


def _applied(lowering: Lowering, node: Apply) -> Real | None:
    network, lower = lowering.network, lowering.real
    first, last = node.args[0], node.args[-1]
    if node.op in (Op.MUL, Op.DIV) and isinstance(last, Const) and last.value:
        return _scaled(lower(first), float(last.value) if node.op is Op.MUL else 1 / float(last.value))
    if node.op is Op.MUL and isinstance(first, Const):
        return _scaled(lower(last), float(first.value))
    match node.op:
        case Op.FLOAT:
            return _rounded(*lower(first))
        case Op.NEG:
            return Real(-lower(first).form, lower(first).drift)
        case Op.ADD | Op.SUB:
            left, right = lower(first), lower(last)
            form = left.form + right.form if node.op is Op.ADD else left.form - right.form
            return _rounded(form, left.drift + right.drift, left.form, right.form)
        case _ if lowering.positional.covers(node) and lowering.target.length_stated:
            return None
        case Op.IF:
            condition, left, right = lowering.indicator(first), lower(node.args[1]), lower(last)
            return _rounded(choose(network, condition, left.form, right.form), max(left.drift, right.drift))
        case Op.MAX | Op.MIN:
            left, right, sign = lower(first), lower(last), 1 if node.op is Op.MAX else -1
            return _rounded(maximum(network, left.form * sign, right.form * sign) * sign, max(left.drift, right.drift))
        case Op.MUL | Op.DIV:
            return _product(lowering, node)
    return None


def _product(lowering: Lowering, node: Apply) -> Real | None:
    algebra = lowering.algebra
    left, right = node.args

    def simple(factor: Node) -> bool:
        return factor.kind in Kind.WHOLE or algebra.listed(factor)

    if not (simple(right) or (node.op is Op.MUL and simple(left))) and (ratio := lowering.rewriter.ratios.of(node)):
        quotient = lowering.real(algebra.apply(Op.DIV, ratio.top, ratio.bottom))
        return Real(quotient.form, quotient.drift + ratio.error)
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
    form, drift = lowering.real(other)
    product = form * low + total(
        gate(lowering.network, lowering.indicator(digit), form) * (1 << k) for k, digit in enumerate(digits)
    )
    return _rounded(product, drift * max(map(abs, algebra.bounds(factor))))


def _times_table(lowering: Lowering, value: Real, factor: Node) -> Real:
    """A gate for each value of the factor, or for each binary digit that the dtype has."""
    values = [float(value) for value in lowering.table(factor).values]
    form, drift = value.form, value.drift * max(map(abs, values))
    if not math.isfinite(values[-1] - values[0]):
        raise lowering.target.too_long(lowering.site(factor), "the values")
    if len(values) <= _FEW_VALUES:
        return _rounded(integers.by_cases(lowering, factor, form), drift)
    digits = lowering.target.floats.bits
    unit = Fraction(2) ** (math.frexp(values[-1] - values[0])[1] - digits)
    levels = {value: int((Fraction(value) - Fraction(values[0])) / unit) for value in values}

    def digit(place: int) -> Form:
        return lowering.encode(factor, lambda value: levels[float(value)] >> place & 1)

    gates = (gate(lowering.network, digit(place), form) * plain(float(unit * 2**place)) for place in range(digits + 1))
    # The digits leave out less than one unit of the factor.
    return _rounded(total(gates) + form * plain(values[0]), drift + float(unit) * form.magnitude)
