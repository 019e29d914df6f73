"""Constructions that give a node's value up to a bounded error. Only an output may be such a form.

There are two errors. The network counts the model's rounding, in each register. This file counts the program's, as
*drift*: the form for `(m + 1e9) - 1e9` is exactly m, while the program's floats have lost seven digits of it.
"""

from __future__ import annotations

import math
from fractions import Fraction

from rasp.compiler.gadgets import real_arithmetic
from rasp.compiler.gadgets.network import shifted_label
from rasp.compiler.gadgets.neurons import choose, gate, maximum
from rasp.compiler.ir.heads import OneHead, sequence_of
from rasp.compiler.ir.registers import LinearForm, plain, total
from rasp.compiler.lower.context import Construction, Lowering, Real
from rasp.compiler.lower.integers import times_each_value
from rasp.compiler.lower.labels import is_faithful
from rasp.compiler.lower.scores import head_for
from rasp.graph.nodes import Apply, Const, Node, Op

FEW_VALUES = 24  # up to which a sum is a table, and a factor takes a gate for each
_ROUNDOFF = 2.0**-52  # one rounding by the program, and one by the compiler as it works out a weight


def _rounded(form: LinearForm, drift: float, *operands: LinearForm) -> Real:
    """The result of one operator on floats. Terms of the operands may cancel in it, but their rounding stays."""
    size = max(part.mass for part in (form, *operands))
    underflow = math.ulp(0) * (1 + sum(register.magnitude for register in form.terms))
    return Real(form, drift + _ROUNDOFF * size + underflow)


@Construction
async def real_of_table(lowering: Lowering, node: Node) -> Real:
    """The table holds the program's own floats, such as the two of `0.1 if Q_a(i) else 0.7`.

    Its weights are their differences, which round. That of 1 and 1e-20 is 1, and the network takes it for exact.
    """
    form = await lowering.encode(node, lambda value: 0 if isinstance(value, str) else value)
    whole = all(isinstance(value, str) or value % 1 == 0 for value in (await lowering.table(node)).values)
    return Real(form) if whole else _rounded(form, 0)


@Construction
async def real_from_head(lowering: Lowering, node: OneHead) -> Real:
    """`mean [j <= i] x(j)` is one averaging head. A fetch carries its value less its default, as for an integer."""
    network, (value, drift) = lowering.network, await lowering.real(sequence_of(node.value))
    if not node.fetches:
        return _rounded(network.average(await head_for(lowering, node.rule), value), drift)
    default = (await lowering.real(node.default)).form
    carried, purpose = value - default, network.purpose
    faithful = is_faithful(lowering, purpose, carried, drift)
    label = shifted_label(purpose.label, default.low) if faithful else purpose.step().label
    return _rounded(network.read(await head_for(lowering, node.rule), carried, label) + default, drift)


@Construction
async def approximation(lowering: Lowering, node: Node) -> Real:
    """What `rewrite/real_sums.py` has put in its place, such as a mean times a count for a sum."""
    other, error = lowering.form.approximations[node]
    form, drift = await lowering.real(other)
    return Real(form, drift + error)


def constant_factor(node: Apply) -> tuple[Node, float] | None:
    """For a product with a constant, or a quotient by one: the other operand, and what it is multiplied by."""
    first, last = node.args[0], node.args[-1]
    if node.op in (Op.MUL, Op.DIV) and isinstance(last, Const) and last.value:
        return first, float(last.value) if node.op is Op.MUL else 1 / float(last.value)
    return (last, float(first.value)) if node.op is Op.MUL and isinstance(first, Const) else None


@Construction
async def linear_real(lowering: Lowering, node: Apply) -> Real:
    """`m / 2 - x` takes no weights: it folds into whatever reads it."""
    if scaled := constant_factor(node):
        form, drift = await lowering.real(scaled[0])
        return _rounded(form * plain(scaled[1]), drift * abs(scaled[1]))
    left, right = await lowering.real(node.args[0]), await lowering.real(node.args[-1])
    if node.op is Op.FLOAT:
        return _rounded(*left)
    if node.op is Op.NEG:
        return Real(-left.form, left.drift)
    form = left.form + right.form if node.op is Op.ADD else left.form - right.form
    return _rounded(form, left.drift + right.drift, left.form, right.form)


@Construction
async def choice_of_reals(lowering: Lowering, node: Apply) -> Real:
    """`m if p else 0.5` and `max(m, 0.5)` take the neurons that they take on integers."""
    condition = await lowering.indicator(node.args[0]) if node.op is Op.IF else None
    left, right = [await lowering.real(arg) for arg in node.args[-2:]]
    if condition is not None:
        form = choose(lowering.network, condition, left.form, right.form)
    else:
        sign = 1 if node.op is Op.MAX else -1
        form = maximum(lowering.network, left.form * sign, right.form * sign) * sign
    return _rounded(form, max(left.drift, right.drift))


def factors(lowering: Lowering, node: Apply) -> tuple[Node, Node]:
    """Of a product or a quotient: the factor that is to be exact, and the one that may be approximate."""
    simplifier, (left, right) = lowering.simplifier, node.args
    if node.op is Op.DIV:
        return simplifier.apply(Op.DIV, 1, right), left
    pairs = (right, left), (left, right)
    return min(pairs, key=lambda pair: (not simplifier.listed(pair[0]), not simplifier.is_exact(pair[0])))


@Construction
async def real_times_integer(lowering: Lowering, node: Apply) -> Real:
    """`m * c` adds m, 2m, 4m and so on, each through a gate that one binary digit of c opens."""
    factor, other = factors(lowering, node)
    low, digits = lowering.simplifier.bits(factor)
    form, drift = await lowering.real(other)
    gates = [gate(lowering.network, await lowering.indicator(digit), form) * (1 << k) for k, digit in enumerate(digits)]
    return _rounded(form * low + total(gates), drift * max(map(abs, lowering.simplifier.bounds(factor))))


@Construction
async def real_times_table(lowering: Lowering, node: Apply) -> Real:
    """`m / (i + 1)` takes a gate for each value of 1 / (i + 1), or for each binary digit that the dtype has."""
    factor, other = factors(lowering, node)
    form, drift = await lowering.real(other)
    values = [float(value) for value in (await lowering.table(factor)).values]
    drift *= max(map(abs, values))
    if not math.isfinite(values[-1] - values[0]):
        raise lowering.target.too_long(lowering.purpose(factor), "the values")
    if len(values) <= FEW_VALUES:
        return _rounded(await times_each_value(lowering, factor, form), drift)
    digits = lowering.target.floats.bits
    unit = Fraction(2) ** (math.frexp(values[-1] - values[0])[1] - digits)
    levels = {value: int((Fraction(value) - Fraction(values[0])) / unit) for value in values}

    async def digit(place: int) -> LinearForm:
        opens = await lowering.encode(factor, lambda value: levels[float(value)] >> place & 1)
        return gate(lowering.network, opens, form) * plain(float(unit * 2**place))

    product = total([await digit(place) for place in range(digits + 1)]) + form * plain(values[0])
    # The digits leave out less than one unit of the factor.
    return _rounded(product, drift + float(unit) * form.magnitude)


@Construction
async def product_of_reals(lowering: Lowering, node: Apply) -> Real:
    """`m * n`, for two means of reals. `gadgets/real_arithmetic.py` takes a layer for each eight binary digits."""
    left, right = [await lowering.real(arg) for arg in node.args]
    form, miss = real_arithmetic.product(lowering.network, left.form, right.form)
    drift = left.drift * (right.form.magnitude + right.drift) + right.drift * left.form.magnitude
    return _rounded(form, miss + drift)


@Construction
async def reciprocal_of_real(lowering: Lowering, node: Apply) -> Real:
    """`1 / m` for a mean of positive reals: a broken line through 1 / x, which a few products then correct."""
    nearest, (divisor, drift) = lowering.form.between_reals[node], await lowering.real(node.args[1])
    sign, least = (1 if nearest > 0 else -1), abs(nearest)
    form, miss = real_arithmetic.reciprocal(lowering.network, divisor * sign, least)
    return _rounded(form * sign, miss + drift / least / least)
