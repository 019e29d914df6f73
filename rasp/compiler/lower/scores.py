"""The query and key of a head. A conjunction is a sum of scores, each highest exactly where its part holds.

For `rightmost [Q_a(j) and c(j) == d(i)]`, the mismatch is (1 - a) + (c - d)², which is 0 at a match and at least 1
elsewhere. The score is its negation. A score given with `by` goes below that as a lower digit, and the rank of a `max`
or a `min` as the last.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rasp.compiler.gadgets.count_to_integer import counter
from rasp.compiler.gadgets.position_lookup import head_at
from rasp.compiler.ir.heads import HeadRule, sequence_of
from rasp.compiler.ir.registers import ONE, LinearForm, ScoredHead
from rasp.compiler.ir.scores import products
from rasp.compiler.lower.context import Lowering
from rasp.compiler.lower.operators import applied
from rasp.compiler.lower.tables import Table, TableVariable, aligned, constant, joined
from rasp.compiler.target import MAX_TABLE_CELLS, limit_table
from rasp.graph.conditions import comparison, sides
from rasp.graph.nodes import Apply, Const, Key, Kind, Node, Op, Reducer, walk_pairwise
from rasp.graph.separation import Term
from rasp.graph.values import in_order

Terms = list[tuple[LinearForm, LinearForm]]
_FEWEST_CODED = 4
_MOST_CODED = {"float32": 8, "float64": MAX_TABLE_CELLS}  # a code's square takes bits from the length


class _Digit(NamedTuple):
    """An integer part of a score, and its bounds over all pairs of tokens."""

    terms: Terms
    low: float
    high: float


async def head_for(lowering: Lowering, rule: HeadRule) -> ScoredHead:
    """All nodes with the same rule share it."""
    return await lowering.memo.get(rule, lowering.network.purpose, lambda: _head(lowering, rule))


async def _head(lowering: Lowering, rule: HeadRule) -> ScoredHead:
    network, target = lowering.network, lowering.target
    if rule.position:
        return head_at(network, rule.mask, await lowering.integer(rule.position))

    mismatch: Terms = [(ONE, 1 - await lowering.indicator(rule.keys))] if rule.keys else []
    for clause in rule.clauses:
        mismatch += await _coded(lowering, clause) or (await _tabulated(lowering, clause, _failures)).terms
    for equality in rule.equalities:
        # (q - k)² less q², which is the same at every j. Only a count needs it, to tie with the start token.
        mismatch += [(await lowering.integer(equality.query), await lowering.integer(equality.key) * -2)]
        mismatch += [(ONE, await lowering.square(equality.key))]
        if rule.reducer is Reducer.COUNT:
            mismatch += [(await lowering.square(equality.query), ONE)]
    if rule.reducer is Reducer.COUNT:
        await lowering.memo.require_start()
        if rule.top:
            mismatch = await _with_shortfall(lowering, mismatch, rule.by[0], rule.top)
        return counter(network, rule.mask, mismatch)

    score = [(query, -key) for query, key in mismatch]
    if target.start:  # it scores 0, so a match is given 1 and a mismatch of finite parts -1 or less
        score = [*((query, key * 2) for query, key in score), (ONE, ONE)]
    for node in rule.by:
        terms, low, high = await _digit(lowering, node)
        score = [*((query, key * (high - low + 1)) for query, key in score), *terms]
        score += [(ONE, ONE * -low)] if target.start else []  # a match must stay above the start token
    if rule.rank:
        rank = await _rank(lowering, rule.rank) * (1 if rule.reducer is Reducer.MAX else -1)
        rank -= rank.low
        score = [*((query, key * (rank.high + 1)) for query, key in score), (ONE, rank)]
    if rule.reducer is Reducer.MEAN or (rule.reducer is Reducer.EXISTS and target.averages_only):
        return network.head(rule.mask, "average", score)
    return network.head(rule.mask, "leftmost" if rule.reducer is Reducer.LEFTMOST else "rightmost", score)


async def _digit(lowering: Lowering, score: Node) -> _Digit:
    """It orders the positions j as the score does. What reads only i is the same at all of them, and is left out."""
    if isinstance(score, Key):
        rank = await _rank(lowering, score.sequence)
        return _Digit([(ONE, rank)], rank.low, rank.high)
    if terms := products(lowering.simplifier, score):
        return await _sum_of(lowering, [term for term in terms if term.key.pairwise])
    return await _tabulated(lowering, score, _ranks)


async def _sum_of(lowering: Lowering, terms: list[Term]) -> _Digit:
    parts = []
    for term in terms:
        row = await lowering.integer(term.row)
        if term.is_parted:
            key = await lowering.integer(sequence_of(term.key))
            part = _Digit([(row, key)], key.low, key.high)
        else:  # its row is a constant
            part = await _tabulated(lowering, term.key, _integers)
            part = part._replace(terms=[(query, key * row.low) for query, key in part.terms])
        corners = [end * other for end in (row.low, row.high) for other in (part.low, part.high)]
        parts.append(_Digit(part.terms, min(corners), max(corners)))
    pairs = [pair for part in parts for pair in part.terms]
    return _Digit(pairs, sum(part.low for part in parts), sum(part.high for part in parts))


async def _with_shortfall(lowering: Lowering, mismatch: Terms, score: Node, top: Node) -> Terms:
    """Adds `top - score`, which is 0 at the best matches and positive at the others.

    Where the condition fails the score may pass `top`, so the mismatch is first scaled to outweigh that.
    """
    terms, _, high = await _sum_of(lowering, products(lowering.simplifier, score) or [])
    greatest = await lowering.integer(top)
    weight = max(high - greatest.low, 0) + 1
    return [
        *((query, key * weight) for query, key in mismatch),
        (greatest, ONE),
        *((query, -key) for query, key in terms),
    ]


async def _rank(lowering: Lowering, node: Node) -> LinearForm:
    if node.kind in Kind.WHOLE and not lowering.simplifier.listed(node):
        return await lowering.integer(node)
    ranks = {value: rank for rank, value in enumerate(in_order((await lowering.table(node)).values))}
    return await lowering.encode(node, ranks.__getitem__)


async def _coded(lowering: Lowering, clause: Node) -> Terms | None:
    """An equality of symbols as the square of the difference of their numbers: three dimensions for any alphabet.

    With a, b and c as 0, 1 and 2, `tokens(j) == tokens(i)` has the mismatch q² - 2qk + k².
    """
    compared = comparison(lowering.graph, clause)
    if compared is None or compared.op is not Op.EQ:
        return None
    queries, keys = (await lowering.table(compared.query)).values, set((await lowering.table(compared.key)).values)
    codes = {value: code for code, value in enumerate(value for value in queries if value in keys)}
    if not _FEWEST_CODED <= len(codes) <= _MOST_CODED[lowering.target.floats.name]:
        return None

    async def coded(node: Node, missing: int, exponent: int) -> LinearForm:
        return await lowering.encode(node, lambda value: codes.get(value, missing) ** exponent)

    query, key = (compared.query, -1), (compared.key, len(codes))
    return [
        (await coded(*query, 2), ONE),
        (await coded(*query, 1), await coded(*key, 1) * -2),
        (ONE, await coded(*key, 2)),
    ]


def _failures(values: Sequence[Any]) -> list[int]:
    return [int(not value) for value in values]


def _integers(values: Sequence[Any]) -> list[int]:
    return [int(value) for value in values]


def _ranks(values: Sequence[Any]) -> list[int]:
    ranks = {value: rank for rank, value in enumerate(in_order(values))}
    return [ranks[value] for value in values]


async def _tabulated(lowering: Lowering, clause: Node, numbering: Callable[[Sequence[Any]], list[int]]) -> _Digit:
    """Any finite clause or score: a dimension for each class of queries that treat keys alike, or the other way round.

    For `tokens(j) < tokens(i)` over a, b and c, the query marks its own token, and the key marks those that reject it.
    """
    purpose, tables = lowering.network.purpose.step(), lowering.tables
    over_pairs: dict[Node, Table] = {}
    joints, axes = [], []
    for leaves, at_key in zip(sides(clause), (False, True)):
        parts = await tables.narrowed([(await lowering.table(leaf), lowering.purpose(leaf)) for leaf in leaves])
        joint, columns = joined(parts, purpose)
        axis = TableVariable(joint.values, None, purpose)
        for leaf, part, codes in zip(leaves, parts, columns):
            over_pairs[lowering.graph.key(leaf) if at_key else leaf] = Table((axis,), codes, part.values)
        joints.append(joint)
        axes.append(Table((axis,), np.arange(len(joint.values)), joint.values))
    limit_table(len(joints[0].values) * len(joints[1].values), purpose)
    for node in walk_pairwise(clause):
        if isinstance(node, Const):
            over_pairs[node] = constant(node.value)
        elif node not in over_pairs and isinstance(node, Apply):
            over_pairs[node] = applied(lowering, node, [over_pairs[arg] for arg in node.args], purpose)
    truth = over_pairs[clause]
    numbers = numbering(truth.values)
    lowering.network.require(max(map(abs, numbers)), "the attention scores")
    matrix = np.array(numbers, np.int64)[aligned([*axes, truth])[1][-1]]

    pairs = min(_classes(matrix), [(query, key) for key, query in _classes(matrix.T)], key=len)
    terms = [
        (
            await tables.encode(joints[0], purpose, query.__getitem__),
            await tables.encode(joints[1], purpose, key.__getitem__),
        )
        for query, key in pairs
    ]
    return _Digit(terms, min(numbers), max(numbers))


def _classes(matrix: NDArray[np.int64]) -> list[tuple[list[int], list[int]]]:
    """Each distinct row that is not all zero, after the list that marks where it occurs."""
    rows, members = np.unique(matrix, axis=0, return_inverse=True)
    return [((members.ravel() == k).astype(int).tolist(), row.tolist()) for k, row in enumerate(rows) if row.any()]
