"""Lowers a node to a form that holds its integer exactly, however long the word."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from operator import eq
from typing import TYPE_CHECKING

from rasp.compiler import lookups
from rasp.compiler.algebra import TABLED_DIVISIONS, sequence_of
from rasp.compiler.forms import ONE, Form, total
from rasp.compiler.network import shifted_label
from rasp.compiler.neurons import choose, gate, half, maximum, small_product, small_quotient
from rasp.compiler.primitives import OneHead
from rasp.compiler.tables import fusible
from rasp.graph.bounds import Range
from rasp.graph.linear import Linear, linear
from rasp.graph.nodes import Apply, Const, Kind, Node, Op, Position, Reducer

if TYPE_CHECKING:
    from rasp.compiler.lowering import Lowering

_NARROW = 16  # values of a factor or a quotient for which neurons beat lookups
_WIDEST = 2048  # and for which they are used at all
_SMALL_TABLE = {
    Op.MUL: 1 << 10,
    Op.FLOORDIV: TABLED_DIVISIONS,
    Op.MOD: TABLED_DIVISIONS,
    Op.IF: 256,
    Op.MIN: 256,
    Op.MAX: 256,
}


def integer(lowering: Lowering, node: Node) -> Form:
    network = lowering.network
    if isinstance(node, Const):
        return ONE * int(node.value)
    if isinstance(node, Position):
        return network.power(1) - int(lowering.target.start)
    if isinstance(node, OneHead) and node.reducer is Reducer.COUNT:
        return network.read(lowering.head(node.selection), network.power(1))
    if isinstance(node, OneHead) and not lowering.algebra.listed(node):
        return fetched(lowering, node, lowering.integer)
    if isinstance(node, Apply) and not lowering.positional.is_tabled(node):
        terms = linear(lowering.graph, node)
        if node not in terms.terms:
            return of_linear(lowering, terms)
        if is_arithmetic(lowering, node):
            return _applied(lowering, node)
    return lowering.encode(node, int)


def of_linear(lowering: Lowering, terms: Linear) -> Form:
    return total(lowering.integer(term) * factor for term, factor in terms.terms.items()) + terms.constant


def fetched(lowering: Lowering, node: OneHead, number: Callable[[Node], Form]) -> Form:
    default = number(node.default)
    label = shifted_label(lowering.network.site.label, default.low)
    return (
        lowering.network.read(lowering.head(node.selection), number(sequence_of(node.value)) - default, label) + default
    )


def period(lowering: Lowering, node: Apply) -> tuple[int, Callable[[int], int]] | None:
    """For (a * i + b) % m: m, and the remainder as a function of i % m."""
    dividend, divisor = node.args[0], node.args[-1]
    if node.op is not Op.MOD or not isinstance(divisor, Const) or (dividend.kind | divisor.kind) not in Kind.WHOLE:
        return None
    modulus, terms, position = int(divisor.value), linear(lowering.graph, dividend), lowering.graph.position
    if list(terms.terms) != [position] or not 0 < modulus <= lowering.values.most_listed:
        return None
    return modulus, lambda rest: (terms.terms[position] * rest + terms.constant) % modulus


def is_small_sum(lowering: Lowering, node: Apply) -> bool:
    """Whether the terms of its arguments are so few, and so finite, that a truth table serves."""
    terms = [term for arg in node.args for term in linear(lowering.graph, arg).terms]
    return all(map(lowering.algebra.listed, [*node.args, *terms])) and fusible(list(map(lowering.table, terms)))


def is_arithmetic(lowering: Lowering, node: Apply) -> bool:
    """Whether the node is better made from its arguments as numbers than from their tables."""
    if not all(arg.kind in Kind.WHOLE for arg in node.args) or period(lowering, node):
        return False
    if node not in linear(lowering.graph, node).terms:
        return not is_small_sum(lowering, node)
    lists = [lowering.values[arg].values for arg in node.args]
    if (
        node.op not in _SMALL_TABLE
        or math.prod(len(values) if values else math.inf for values in lists) <= _SMALL_TABLE[node.op]
    ):
        return False
    if node.op in (Op.FLOORDIV, Op.MOD) and lowering.algebra.bounds(node.args[1])[0] <= 0:
        return False  # the constructions need a positive divisor
    if has_fixed_size(lowering, node):
        return True
    return lowering.target.length_stated and _width(lowering, node, lowering.target.length) <= _WIDEST


def has_fixed_size(lowering: Lowering, node: Apply) -> bool:
    """Whether an operator on integers has a construction whose size does not depend on the length."""
    if node.op in (Op.ADD, Op.SUB, Op.NEG, Op.IF, Op.MIN, Op.MAX) or _width(lowering, node, math.inf) <= _WIDEST:
        return True
    first, last = node.args[0], node.args[-1]
    if node.op is Op.MUL:
        return max(_stride(lowering.values[arg].range) for arg in node.args) <= _WIDEST
    if node.op in (Op.FLOORDIV, Op.MOD) and isinstance(last, Const):
        return _stride(_centred(lowering, first, int(last.value))[0]) <= _WIDEST * int(last.value)
    return node.op in (Op.FLOORDIV, Op.MOD) and _stride(lowering.values[_quotient_node(lowering, node)].range) == 1


def _quotient_node(lowering: Lowering, node: Apply) -> Node:
    return lowering.graph.apply(Op.FLOORDIV, *node.args)


def _spread(lowering: Lowering, node: Node, length: float) -> float:
    low, high = lowering.values[node].range.up_to(length)
    return float(high - low)


def _width(lowering: Lowering, node: Apply, length: float) -> float:
    """How many steps a construction by neurons alone would need."""
    if node.op is Op.MUL:
        few = [len(values) for arg in node.args if (values := lowering.values[arg].values)]
        return min([*few, *(_spread(lowering, arg, length) for arg in node.args)])
    return _spread(lowering, _quotient_node(lowering, node), length) if node.op in (Op.FLOORDIV, Op.MOD) else math.inf


def _stride(span: Range) -> float:
    """The least divisor that brings every value within the positions of the word, whose last is its length."""
    if span.degree > 1:
        return math.inf
    assert span.low and span.high
    high, growth = (*span.high, 0)[:2]
    return max(1, math.floor(high / 2) + 1, math.ceil(growth), *(math.ceil(-value) for value in span.low))


def _centred(lowering: Lowering, node: Node, multiple: int = 1) -> tuple[Range, int]:
    """Its range less an offset, and that offset: its constant term, if taking that away helps."""
    offset = linear(lowering.graph, node).constant // multiple * multiple
    span = lowering.values[node].range
    return min((span, 0), (span - Range.between(offset, offset), offset), key=lambda choice: _stride(choice[0]))


def _applied(lowering: Lowering, node: Apply) -> Form:
    network, apply = lowering.network, lowering.algebra.apply
    first, last = node.args[0], node.args[-1]
    match node.op:
        case Op.IF:
            return choose(network, lowering.indicator(first), *map(lowering.integer, node.args[1:]))
        case Op.MAX:
            return maximum(network, lowering.integer(first), lowering.integer(last))
        case Op.MIN:
            return -maximum(network, -lowering.integer(first), -lowering.integer(last))
        case Op.MUL:
            return _product(lowering, node)
        case Op.MOD:
            return lowering.integer(first) - lowering.integer(apply(Op.MUL, last, apply(Op.FLOORDIV, first, last)))
    return _quotient(lowering, node)


def _product(lowering: Lowering, node: Apply) -> Form:
    network, length = lowering.network, lowering.target.length
    left, right = node.args
    if left is right:
        return lowering.square(left)
    by_squares = max(_stride(lowering.values[arg].range) for arg in node.args) <= _WIDEST
    if by_squares and _width(lowering, node, math.inf) > (_NARROW if lowering.target.start else _WIDEST):
        gap = lowering.algebra.apply(Op.SUB, left, right)
        return half(network, lowering.square(left) + lowering.square(right) - lowering.square(gap))
    for few, other in ((left, right), (right, left)):
        choices = lowering.values[few].values
        if choices and 2 * len(choices) <= min(_spread(lowering, arg, length) for arg in node.args):
            return by_cases(lowering, few, lowering.integer(other))
    small, large = sorted(node.args, key=lambda arg: (_spread(lowering, arg, math.inf), _spread(lowering, arg, length)))
    if _spread(lowering, small, length) > _WIDEST:
        small, large = large, small
    return small_product(network, lowering.integer(small), lowering.integer(large))


def by_cases(lowering: Lowering, few: Node, other: Form) -> Form:
    """A product with a factor of few values: a gate for each."""
    choices = [choice for choice in lowering.table(few).values if choice and not isinstance(choice, str)]
    return total(
        gate(lowering.network, lowering.encode(few, partial(eq, choice)), other) * choice for choice in choices
    )


def _quotient(lowering: Lowering, node: Apply) -> Form:
    network = lowering.network
    dividend, divisor = node.args
    causal = not lowering.causality.looks_ahead(node)
    if _width(lowering, node, math.inf) > (_NARROW if lowering.target.start else _WIDEST):
        if isinstance(divisor, Const):
            step = int(divisor.value)
            span, offset = _centred(lowering, dividend, step)
            if _stride(span) <= _WIDEST * step:
                times = math.ceil(Fraction(int(_stride(span)), step))
                shifted = lowering.integer(dividend) - offset
                coarse = lookups.quotient(network, shifted, ONE * (times * step), causal)
                rest = (shifted - coarse * (times * step)).within(0, times * step - 1)
                return coarse * times + small_quotient(network, rest, ONE * step, 0, times - 1) + offset // step
        elif _stride(lowering.values[node].range) == 1:
            return lookups.quotient(network, lowering.integer(dividend), lowering.integer(divisor), causal)
    low, high = lowering.algebra.bounds(node)
    return small_quotient(network, lowering.integer(dividend), lowering.integer(divisor), int(low), int(high))


def square(lowering: Lowering, node: Node) -> Form:
    network, graph = lowering.network, lowering.graph
    label = f"{network.site.label}^2"
    if isinstance(node, Position):
        return network.power(2) - (network.power(1) * 2 - 1) * int(lowering.target.start)
    if isinstance(node, OneHead) and node.reducer is Reducer.COUNT:
        return network.read(lowering.head(node.selection), network.power(2), label)
    terms = linear(graph, node)
    if len(terms.terms) == 1 and node not in terms.terms:
        ((term, factor),) = terms.terms.items()
        if _stride(lowering.values[term].range) <= _stride(lowering.values[node].range) or lowering.algebra.listed(
            term
        ):
            crossed = lowering.integer(term) * (2 * factor * terms.constant)
            return lowering.square(term) * factor**2 + crossed + terms.constant**2
    span, offset = _centred(lowering, node)
    if lowering.algebra.listed(node) or lowering.positional.is_tabled(node) or _stride(span) > _WIDEST:
        return lowering.encode(node, lambda value: int(value) ** 2)
    # With x = Dh + r, x² = D²h² + r(x + Dh), and one lookup gives both h and h².
    stride, shifted = int(_stride(span)), lowering.integer(node) - offset
    causal = not lowering.causality.looks_ahead(node)
    result = lookups.quotient(network, shifted, ONE * stride, causal, exponent=2) * stride**2
    if stride > 1:
        multiple = lookups.quotient(network, shifted, ONE * stride, causal) * stride
        result += small_product(network, (shifted - multiple).within(0, stride - 1), shifted + multiple)
    return result + shifted * (2 * offset) + offset**2
