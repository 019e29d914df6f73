"""Constructions that give the exact square of an integer. Equalities in scores need it, and so do products.

No neuron squares an unbounded number. But the position encoding holds p², so a head can read x² at position x.
"""

from __future__ import annotations

from rasp.compiler.gadgets.neurons import small_product
from rasp.compiler.gadgets.position_lookup import quotient
from rasp.compiler.ir.heads import OneHead
from rasp.compiler.ir.labels import operand_label
from rasp.compiler.ir.registers import ONE, LinearForm
from rasp.compiler.lower.context import Construction, Lowering
from rasp.compiler.lower.scores import head_for
from rasp.compiler.lower.sizes import centred, stride
from rasp.graph.linear import linear
from rasp.graph.nodes import Node


@Construction
async def square_of_position(lowering: Lowering, node: Node) -> LinearForm:
    """i² is p², or (p - 1)² after a start token. The head that finds a count c at position c reads c² there too."""
    network = lowering.network
    if isinstance(node, OneHead):
        base = operand_label(network.purpose)
        return network.read(await head_for(lowering, node.rule), network.power(2), f"{base}^2")
    return network.power(2) - (network.power(1) * 2 - 1) * int(lowering.target.start)


@Construction
async def square_of_multiple(lowering: Lowering, node: Node) -> LinearForm:
    """(2c + 1)² is 4c² + 4c + 1."""
    terms = linear(lowering.graph, node)
    ((term, factor),) = terms.terms.items()
    crossed = await lowering.integer(term) * (2 * factor * terms.constant)
    return await lowering.square(term) * factor**2 + crossed + terms.constant**2


@Construction
async def square_of_table(lowering: Lowering, node: Node) -> LinearForm:
    """The squares of a table's values as its numbers: 9 and 49 for `3 if Q_a(i) else 7`."""
    return await lowering.encode(node, lambda value: int(value) ** 2)


@Construction
async def square_by_lookup(lowering: Lowering, node: Node) -> LinearForm:
    """(a - b)² is read at position |a - b|.

    A larger x is Dh + r, where D is its stride. Then x² = D²h² + r(x + Dh), and one lookup gives both h and h².
    """
    network, (span, offset) = lowering.network, centred(lowering, node)
    step, shifted = int(stride(span)), await lowering.integer(node) - offset
    causal = not lowering.causality.looks_ahead(node)
    await lowering.memo.require_start()
    result = quotient(network, shifted, ONE * step, causal, exponent=2) * step**2
    if step > 1:
        multiple = quotient(network, shifted, ONE * step, causal) * step
        result += small_product(network, (shifted - multiple).within(0, step - 1), shifted + multiple)
    return result + shifted * (2 * offset) + offset**2
