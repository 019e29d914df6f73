"""Lowers a comparison to a step on the difference of its sides."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from rasp.compiler import integers
from rasp.compiler.algebra import ends
from rasp.compiler.forms import ONE, Form, total
from rasp.compiler.network import PAST_MASKS
from rasp.compiler.neurons import at_least_zero, is_positive, is_zero
from rasp.compiler.primitives import OneHead
from rasp.compiler.tables import Table, combine
from rasp.graph.bounds import Range
from rasp.graph.linear import Linear
from rasp.graph.nodes import Apply, Kind, Node, Op, Reducer
from rasp.graph.operators import COMPARISONS
from rasp.graph.values import in_order

if TYPE_CHECKING:
    from rasp.compiler.lowering import Lowering


def is_arithmetic(lowering: Lowering, node: Apply) -> bool:
    whole = all(arg.kind in Kind.WHOLE for arg in node.args)
    return node.op in COMPARISONS and whole and not integers.is_small_sum(lowering, node)


def of_integers(lowering: Lowering, node: Apply) -> Table:
    terms, span = lowering.algebra.difference(*node.args)

    def at_least(level: int) -> Table:
        return _at_least_zero(lowering, Linear(terms.terms, terms.constant - level), span - Range.between(level, level))

    def equal() -> Table:
        low, high = span.up_to(float("inf"))
        if low >= 0:
            return _negated(lowering, at_least(1))
        if high <= 0:
            return at_least(0)
        if not _shared_mask(lowering, terms):
            return lowering.tables.boolean(lambda: is_zero(lowering.network, _form(lowering, terms, span)))
        reached, passed, site = at_least(0), at_least(1), lowering.site(node)
        return lowering.tables.boolean(
            lambda: lowering.tables.encode(reached, site, int) - lowering.tables.encode(passed, site, int)
        )

    return _compared(lowering, node.op, equal, at_least)


def by_rank(lowering: Lowering, node: Apply) -> Table:
    """For any two finite sequences: their values compare as their places in one sorted list do."""
    network, boolean = lowering.network, lowering.tables.boolean
    values = in_order(dict.fromkeys(value for arg in node.args for value in lowering.table(arg).values))
    ranks = {value: rank for rank, value in enumerate(values)}

    def gap() -> Form:
        left, right = (lowering.encode(arg, ranks.__getitem__) for arg in node.args)
        return left - right

    return _compared(
        lowering,
        node.op,
        lambda: boolean(lambda: is_zero(network, gap())),
        lambda level: boolean(lambda: at_least_zero(network, gap() - level)),
    )


def _compared(lowering: Lowering, op: Op, equal: Callable[[], Table], at_least: Callable[[int], Table]) -> Table:
    table = equal() if op in (Op.EQ, Op.NE) else at_least(int(op in (Op.GT, Op.LE)))
    return _negated(lowering, table) if op in (Op.NE, Op.LT, Op.LE) else table


def _negated(lowering: Lowering, table: Table) -> Table:
    return combine([table], lambda row: not row[0], lowering.network.site)


def _form(lowering: Lowering, terms: Linear, span: Range) -> Form:
    return integers.of_linear(lowering, terms).within(*ends(span, lowering.target.length, whole=True))


def _at_least_zero(lowering: Lowering, terms: Linear, span: Range) -> Table:
    network, tables = lowering.network, lowering.tables
    opposite = Linear(terms.times(-1).terms, -terms.constant - 1)
    if _identity(opposite) in lowering.memo:
        return _negated(lowering, _at_least_zero(lowering, opposite, span))

    def make() -> Table:
        if mask := _shared_mask(lowering, terms):
            return tables.boolean(
                lambda: is_positive(network, _share(lowering, terms, mask)), lambda: _share(lowering, terms, mask)
            )
        return tables.boolean(lambda: at_least_zero(network, _form(lowering, terms, span)))

    return lowering.memo.get(_identity(terms), network.site, make)


def _identity(terms: Linear) -> object:
    return frozenset(terms.terms.items()), terms.constant


def _shared_mask(lowering: Lowering, terms: Linear) -> str | None:
    """The mask under which every term counts something that reads only j, if there is one."""
    masks = set()
    for term in terms.terms:
        if term is lowering.graph.position:
            continue
        if not (isinstance(term, OneHead) and term.reducer is Reducer.COUNT):
            return None
        if term.selection.equalities or term.selection.clauses:
            return None
        masks.add(term.selection.mask)
    if len(masks) != 1 or (lowering.graph.position in terms.terms and not masks <= set(PAST_MASKS)):
        return None
    return masks.pop()


def _share(lowering: Lowering, terms: Linear, mask: str) -> Form:
    """Twice the sum, plus 1, over the number of visible positions: one uniform average, and never 0."""
    network = lowering.network
    network.require_start()

    def summand(term: Node) -> Form:
        keys = term.selection.keys if isinstance(term, OneHead) else None
        return lowering.indicator(keys) if keys else ONE

    value = total(summand(term) * factor for term, factor in terms.terms.items())
    constant = terms.constant - (terms.terms.get(lowering.graph.position, 0) if mask == "j<=i" else 0)
    network.require(2 * value.mass * lowering.target.length + abs(2 * constant + 1), "the count")
    label = f"{network.site.label} (margin)"
    share = network.average(network.head(mask, "average", []), value * 2, 2 * constant + 1, label)
    for register in share.terms:
        register.also_serves.update((lowering.site(term), None) for term in terms.terms if isinstance(term, OneHead))
    return share
