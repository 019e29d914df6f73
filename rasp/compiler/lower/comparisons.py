"""Constructions for a comparison too wide for a truth table. Each is a step on the difference of its sides."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from rasp.compiler.gadgets.neurons import at_least_zero, is_positive, is_zero
from rasp.compiler.ir.heads import OneHead
from rasp.compiler.ir.registers import NOTHING, ONE, START, LinearForm, total
from rasp.compiler.ir.simplify import ends
from rasp.compiler.lower.context import Construction, Lowering
from rasp.compiler.lower.integers import of_linear
from rasp.compiler.lower.memo import Work
from rasp.compiler.lower.tables import Table, combine
from rasp.compiler.provenance import Purpose
from rasp.graph.bounds import Range
from rasp.graph.linear import Linear
from rasp.graph.nodes import Apply, Node, Op, Reducer
from rasp.graph.values import in_order
from rasp.transformer.masks import Mask


@Construction
async def compare_integers(lowering: Lowering, node: Apply) -> Table:
    """`a >= b` is ReLU(a - b + 1) - ReLU(a - b), and `a == b` the difference of two such steps."""
    return await _by_difference(lowering, node, None)


@Construction
async def compare_counts(lowering: Lowering, node: Apply) -> Table:
    """Counts under one mask need not become integers. For `count(a) >= count(b)`, one head averages 2 at each a, -2 at
    each b, and 1 at the start token. That is never 0, and its sign is the answer.
    """
    return await _by_difference(lowering, node, counted_mask(lowering, node))


@Construction
async def compare_ranks(lowering: Lowering, node: Apply) -> Table:
    """Any two finite sequences compare as their places in one sorted list do: "a" < "c" is 0 < 2."""
    network, boolean = lowering.network, lowering.tables.boolean
    values = in_order({value: None for arg in node.args for value in (await lowering.table(arg)).values})
    ranks = {value: rank for rank, value in enumerate(values)}

    async def step() -> LinearForm:
        left, right = [await lowering.encode(arg, ranks.__getitem__) for arg in node.args]
        if node.op in (Op.EQ, Op.NE):
            return is_zero(network, left - right)
        return at_least_zero(network, left - right - _level(node.op))

    return _signed(lowering, node.op, boolean(step))


def counted_mask(lowering: Lowering, node: Apply) -> Mask | None:
    """The mask under which every term of the two sides counts something that reads only j, if there is one.

    The position is such a term under a mask that looks back, since it counts the tokens before it.
    """
    terms, masks = lowering.simplifier.difference(*node.args)[0].terms, set()
    for term in terms:
        if term is lowering.graph.position:
            continue
        if (
            not (isinstance(term, OneHead) and term.reducer is Reducer.COUNT)
            or term.rule.equalities
            or term.rule.clauses
            or term.rule.by
        ):
            return None
        masks.add(term.rule.mask)
    if len(masks) != 1:
        return None
    (mask,) = masks
    return mask if mask.causal or lowering.graph.position not in terms else None


def _level(op: Op) -> int:
    """An order is `difference >= level`, or the negation of that."""
    return int(op in (Op.GT, Op.LE))


def _signed(lowering: Lowering, op: Op, table: Table) -> Table:
    return _negated(lowering, table) if op in (Op.NE, Op.LT, Op.LE) else table


def _negated(lowering: Lowering, table: Table) -> Table:
    return combine([table], lambda row: not row[0], lowering.network.purpose)


async def _by_difference(lowering: Lowering, node: Apply, mask: Mask | None) -> Table:
    (terms, span), tables, purpose = lowering.simplifier.difference(*node.args), lowering.tables, lowering.purpose(node)

    def at_least(level: int) -> Work[Table]:
        shifted = Linear(terms.terms, terms.constant - level)
        return _at_least_zero(lowering, shifted, span - Range.between(level, level), mask)

    async def zero() -> LinearForm:
        return is_zero(lowering.network, await _form(lowering, terms, span))

    async def between() -> LinearForm:
        return await tables.encode(reached, purpose, int) - await tables.encode(passed, purpose, int)

    async def gated_between(mask: Mask, misses: LinearForm) -> LinearForm:
        levels = (terms, Linear(terms.terms, terms.constant - 1))
        lower, upper = [await _gated_step(lowering, level, mask, purpose, misses) for level in levels]
        return lower - upper

    low, high = span.up_to(float("inf"))
    if node.op not in (Op.EQ, Op.NE):
        table = await at_least(_level(node.op))
    elif low >= 0:
        table = _negated(lowering, await at_least(1))
    elif high <= 0:
        table = await at_least(0)
    elif mask is None:
        table = tables.boolean(zero)
    else:
        reached, passed = await at_least(0), await at_least(1)
        table = tables.boolean(between)
        lowering.gates[table.variables[0]] = partial(gated_between, mask)
    return _signed(lowering, node.op, table)


async def _form(lowering: Lowering, terms: Linear, span: Range) -> LinearForm:
    return (await of_linear(lowering, terms)).within(*ends(span, lowering.target.length, whole=True))


async def _at_least_zero(lowering: Lowering, terms: Linear, span: Range, mask: Mask | None) -> Table:
    """`x >= 0` and `-x - 1 >= 0` are each other's negation, so they share one step."""
    network, tables = lowering.network, lowering.tables
    opposite = Linear(terms.times(-1).terms, -terms.constant - 1)
    if (known := lowering.memo.known(_identity(opposite))) is not None:
        return _negated(lowering, known)

    async def step() -> LinearForm:
        if mask:
            return is_positive(network, await _margin(lowering, terms, mask))
        return at_least_zero(network, await _form(lowering, terms, span))

    async def make() -> Table:
        sign: Callable[[], Work[LinearForm]] | None = (lambda: _margin(lowering, terms, mask)) if mask else None
        table = tables.boolean(step, sign)
        if mask:
            lowering.gates[table.variables[0]] = partial(_gated_step, lowering, terms, mask, network.purpose)
        return table

    return await lowering.memo.get(_identity(terms), network.purpose, make)


def _identity(terms: Linear) -> object:
    return frozenset(terms.terms.items()), terms.constant


async def _gated_step(
    lowering: Lowering, terms: Linear, mask: Mask, compared: Purpose, misses: LinearForm
) -> LinearForm:
    """1 where the sum is 0 or more and `misses` is 0, with no neurons after those of the comparison itself.

    Neurons cannot take `misses` in: adding it to a fraction would round, and the step would no longer be 0 or 1. So the
    head does. Where a test is missed it attends to the start token alone, and the margin has the sign of the constant.
    """
    network, margin = lowering.network, await _margin(lowering, terms, mask, misses)
    step = is_positive(network, margin)
    for register in (*margin.terms, *step.terms):
        register.also_serves[compared] = None
    if _constant(lowering, terms, mask) < 0:
        return step
    return (step - 1 + network.neurons([(1 - misses, 1)], 0, 1)).within(0, 1)


def _constant(lowering: Lowering, terms: Linear, mask: Mask) -> int:
    """What the sum is beside its counts. Under `j <= i`, the position is one less than the count of all tokens."""
    return terms.constant - (terms.terms.get(lowering.graph.position, 0) if mask is Mask.UP_TO else 0)


async def _margin(lowering: Lowering, terms: Linear, mask: Mask, misses: LinearForm = NOTHING) -> LinearForm:
    """Twice the sum, plus 1, over the number of visible positions: one uniform average, and never 0."""
    network = lowering.network
    await lowering.memo.require_start()

    async def summand(term: Node) -> LinearForm:
        keys = term.rule.keys if isinstance(term, OneHead) else None
        return await lowering.indicator(keys) if keys else ONE

    value = total([await summand(term) * factor for term, factor in terms.terms.items()])
    constant = _constant(lowering, terms, mask)
    network.require(2 * value.mass * lowering.target.length + abs(2 * constant + 1), "the count")
    label = f"{network.purpose.label} (margin)"
    share = network.average(network.head(mask, "average", [(misses, START)]), value * 2, 2 * constant + 1, label)
    for register in share.terms:
        register.also_serves.update((lowering.purpose(term), None) for term in terms.terms if isinstance(term, OneHead))
    return share
