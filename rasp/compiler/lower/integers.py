"""Constructions that give a linear form which holds a node's integer exactly, however long the word."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import partial
from operator import eq

from rasp.compiler.gadgets.network import shifted_label
from rasp.compiler.gadgets.neurons import gate, half, maximum, small_product, small_quotient
from rasp.compiler.gadgets.position_lookup import quotient
from rasp.compiler.ir.heads import OneHead, sequence_of
from rasp.compiler.ir.registers import ONE, LinearForm, total
from rasp.compiler.lower import choices
from rasp.compiler.lower.context import Construction, Lowering
from rasp.compiler.lower.scores import head_for
from rasp.compiler.lower.sizes import WIDEST, centred, spread, stride
from rasp.graph.linear import Linear, linear
from rasp.graph.nodes import Apply, Node, Op


@Construction
async def integer_of_table(lowering: Lowering, node: Node) -> LinearForm:
    """The table's own values as its numbers. `3 if Q_a(i) else 7` is a column of the embedding."""
    return await lowering.encode(node, int)


@Construction
async def position(lowering: Lowering, _: Node) -> LinearForm:
    """`i` is the position encoding p, less 1 after a start token."""
    return lowering.network.power(1) - int(lowering.target.start)


@Construction
async def count_as_integer(lowering: Lowering, node: OneHead) -> LinearForm:
    """A count of 3 attends to position 3 and reads p there. `gadgets/count_to_integer.py` makes that head."""
    return lowering.network.read(await head_for(lowering, node.rule), lowering.network.power(1))


@Construction
async def fetched_integer(lowering: Lowering, node: OneHead) -> LinearForm:
    """`rightmost [...] c(j) : -1` carries c + 1, since a head that finds nothing gives 0."""
    default = await lowering.integer(node.default)
    head = await head_for(lowering, node.rule)
    carried = await lowering.integer(sequence_of(node.value)) - default
    return lowering.network.read(head, carried, shifted_label(lowering.network.purpose.label, default.low)) + default


@Construction
async def linear_sum(lowering: Lowering, node: Node) -> LinearForm:
    """`2 * c - i + 1` takes no weights: it folds into whatever reads it."""
    return await of_linear(lowering, linear(lowering.graph, node))


async def of_linear(lowering: Lowering, terms: Linear) -> LinearForm:
    return total([await lowering.integer(term) * factor for term, factor in terms.terms.items()]) + terms.constant


@Construction
async def choice_of_integers(lowering: Lowering, node: Apply) -> LinearForm:
    """`a if p else b` is b plus a - b through a gate, and `max(a, b)` is b + ReLU(a - b)."""
    if node.op is Op.IF:
        return await choices.chosen(lowering, node, lowering.integer)
    sign = 1 if node.op is Op.MAX else -1
    return maximum(lowering.network, *[await lowering.integer(arg) * sign for arg in node.args]) * sign


@Construction
async def product_by_squares(lowering: Lowering, node: Apply) -> LinearForm:
    """ab is (a² + b² - (a - b)²) / 2, and a head reads each square at the position of that number."""
    left, right = node.args
    if left is right:
        return await lowering.square(left)
    gap = lowering.simplifier.apply(Op.SUB, left, right)
    doubled = await lowering.square(left) + await lowering.square(right) - await lowering.square(gap)
    return half(lowering.network, doubled)


@Construction
async def product_by_cases(lowering: Lowering, node: Apply) -> LinearForm:
    """For a factor of few values that lie far apart. With x either 5 or 90, xy is 5y or 90y, each through a gate."""
    narrowest = min(spread(lowering, arg, lowering.target.length) for arg in node.args)
    few, other = node.args if 0 < 2 * len(lowering.values[node.args[0]].values or ()) <= narrowest else node.args[::-1]
    return await times_each_value(lowering, few, await lowering.integer(other))


async def times_each_value(lowering: Lowering, few: Node, other: LinearForm) -> LinearForm:
    factors = [factor for factor in (await lowering.table(few)).values if factor and not isinstance(factor, str)]
    return total(
        [gate(lowering.network, await lowering.encode(few, partial(eq, factor)), other) * factor for factor in factors]
    )


@Construction
async def product_by_levels(lowering: Lowering, node: Apply) -> LinearForm:
    """For a small factor. With x from 0 to 3, xy adds y once for each of x ≥ 1, x ≥ 2 and x ≥ 3."""
    length = lowering.target.length
    small, large = sorted(node.args, key=lambda arg: (spread(lowering, arg, math.inf), spread(lowering, arg, length)))
    if spread(lowering, small, length) > WIDEST:
        small, large = large, small
    return small_product(lowering.network, await lowering.integer(small), await lowering.integer(large))


@Construction
async def remainder(lowering: Lowering, node: Apply) -> LinearForm:
    """`a % m` is a - m * (a // m)."""
    (dividend, divisor), apply = node.args, lowering.simplifier.apply
    whole = await lowering.integer(dividend)
    return whole - await lowering.integer(apply(Op.MUL, divisor, apply(Op.FLOORDIV, dividend, divisor)))


@Construction
async def quotient_by_steps(lowering: Lowering, node: Apply) -> LinearForm:
    """For a quotient of few values. One from 0 to 2 is (a ≥ b) + (a ≥ 2b)."""
    low, high = lowering.simplifier.bounds(node)
    dividend, divisor = [await lowering.integer(arg) for arg in node.args]
    return small_quotient(lowering.network, dividend, divisor, int(low), int(high))


@Construction
async def quotient_by_lookup(lowering: Lowering, node: Apply) -> LinearForm:
    """For a quotient that is at most the length, such as `i // (c + 1)`: a head attends to that position."""
    dividend, divisor = [await lowering.integer(arg) for arg in node.args]
    await lowering.memo.require_start()
    return quotient(lowering.network, dividend, divisor, causal=not lowering.causality.looks_ahead(node))


@Construction
async def quotient_by_constant(lowering: Lowering, node: Apply) -> LinearForm:
    """`5 * c // 2` may lie past the word's end. So a head looks up 5c // 6, and neurons divide the rest by 2."""
    network, dividend, step = lowering.network, node.args[0], int(lowering.simplifier.bounds(node.args[1])[0])
    span, offset = centred(lowering, dividend, step)
    times = math.ceil(Fraction(int(stride(span)), step))
    shifted = await lowering.integer(dividend) - offset
    await lowering.memo.require_start()
    coarse = quotient(network, shifted, ONE * (times * step), causal=not lowering.causality.looks_ahead(node))
    rest = (shifted - coarse * (times * step)).within(0, times * step - 1)
    return coarse * times + small_quotient(network, rest, ONE * step, 0, times - 1) + offset // step
