"""The query and key of a head. A conjunction is a sum of scores, each highest exactly where its part holds."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rasp.compiler import lookups
from rasp.compiler.finite import applied
from rasp.compiler.forms import ONE, START, Form, Head
from rasp.compiler.primitives import Selection
from rasp.compiler.tables import Table, Variable, aligned, constant, joined
from rasp.compiler.target import MAX_TABLE_CELLS, limit_table
from rasp.graph.conditions import comparison, sides
from rasp.graph.nodes import Apply, Const, Kind, Node, Op, Reducer, walk_pairwise
from rasp.graph.values import in_order

if TYPE_CHECKING:
    from rasp.compiler.lowering import Lowering

Terms = list[tuple[Form, Form]]
_FEWEST_CODED = 4
_MOST_CODED = {"float32": 8, "float64": MAX_TABLE_CELLS}  # a code's square takes bits from the length


def head(lowering: Lowering, selection: Selection) -> Head:
    network, target = lowering.network, lowering.target
    if selection.position:
        place = lowering.integer(selection.position) + int(target.start)
        score = [(place * 2, network.power(1)), (ONE + START if target.start else ONE, -network.power(2))]
        return network.head(selection.mask, "none", score, anchored=not place.wild)

    mismatch: Terms = [(ONE, 1 - lowering.indicator(selection.keys))] if selection.keys else []
    for clause in selection.clauses:
        mismatch += _coded(lowering, clause) or _by_cases(lowering, clause)
    for equality in selection.equalities:
        # (q - k)² less q², which is the same at every j. Only a count needs it, to tie with the start token.
        mismatch += [(lowering.integer(equality.query), lowering.integer(equality.key) * -2)]
        mismatch += [(ONE, lowering.square(equality.key))]
        if selection.reducer is Reducer.COUNT:
            mismatch += [(lowering.square(equality.query), ONE)]
    if selection.reducer is Reducer.COUNT:
        return lookups.counter(network, selection.mask, mismatch)

    score = [(query, -key) for query, key in mismatch]
    if target.start:  # it scores 0: less than a match, and more than a mismatch of finite parts
        score = [*((query, key * 2) for query, key in score), (ONE, ONE)]
    if selection.rank:
        rank = _rank(lowering, selection.rank) * (1 if selection.reducer is Reducer.MAX else -1)
        rank -= rank.low
        score = [*((query, key * (rank.high + 1)) for query, key in score), (ONE, rank)]
    if selection.reducer is Reducer.MEAN or (selection.reducer is Reducer.EXISTS and target.averages_only):
        return network.head(selection.mask, "average", score)
    return network.head(selection.mask, "leftmost" if selection.reducer is Reducer.LEFTMOST else "rightmost", score)


def _rank(lowering: Lowering, node: Node) -> Form:
    if node.kind in Kind.WHOLE and not lowering.algebra.listed(node):
        return lowering.integer(node)
    ranks = {value: rank for rank, value in enumerate(in_order(lowering.table(node).values))}
    return lowering.encode(node, ranks.__getitem__)


def _coded(lowering: Lowering, clause: Node) -> Terms | None:
    """An equality of symbols as the square of the difference of their numbers: three dimensions for any alphabet."""
    compared = comparison(lowering.graph, clause)
    if compared is None or compared.op is not Op.EQ:
        return None
    queries, keys = lowering.table(compared.query).values, set(lowering.table(compared.key).values)
    codes = {value: code for code, value in enumerate(value for value in queries if value in keys)}
    if not _FEWEST_CODED <= len(codes) <= _MOST_CODED[lowering.target.floats.name]:
        return None

    def coded(node: Node, missing: int, exponent: int) -> Form:
        return lowering.encode(node, lambda value: codes.get(value, missing) ** exponent)

    query, key = (compared.query, -1), (compared.key, len(codes))
    return [(coded(*query, 2), ONE), (coded(*query, 1), coded(*key, 1) * -2), (ONE, coded(*key, 2))]


def _by_cases(lowering: Lowering, clause: Node) -> Terms:
    """Any finite clause: a dimension for each class of queries that accept the same keys, or the other way round."""
    site, tables = lowering.network.site.step(), lowering.tables
    over_pairs: dict[Node, Table] = {}
    joints, axes = [], []
    for leaves, at_key in zip(sides(clause), (False, True)):
        parts = tables.narrowed([(lowering.table(leaf), lowering.site(leaf)) for leaf in leaves])
        joint, columns = joined(parts, site)
        axis = Variable(joint.values, None, site)
        for leaf, part, codes in zip(leaves, parts, columns):
            over_pairs[lowering.graph.key(leaf) if at_key else leaf] = Table((axis,), codes, part.values)
        joints.append(joint)
        axes.append(Table((axis,), np.arange(len(joint.values)), joint.values))
    limit_table(len(joints[0].values) * len(joints[1].values), site)
    for node in walk_pairwise(clause):
        if isinstance(node, Const):
            over_pairs[node] = constant(node.value)
        elif node not in over_pairs and isinstance(node, Apply):
            over_pairs[node] = applied(lowering, node, [over_pairs[arg] for arg in node.args], site)
    truth = over_pairs[clause]
    fails = np.array([not value for value in truth.values], np.int8)[aligned([*axes, truth])[1][-1]]

    pairs = min(_classes(fails), [(query, key) for key, query in _classes(fails.T)], key=len)
    return [
        (tables.encode(joints[0], site, query.__getitem__), tables.encode(joints[1], site, key.__getitem__))
        for query, key in pairs
    ]


def _classes(matrix: NDArray[np.int8]) -> list[tuple[list[int], list[int]]]:
    """Each distinct row that is not all zero, after the list that marks where it occurs."""
    rows, members = np.unique(matrix, axis=0, return_inverse=True)
    return [((members.ravel() == k).astype(int).tolist(), row.tolist()) for k, row in enumerate(rows) if row.any()]
