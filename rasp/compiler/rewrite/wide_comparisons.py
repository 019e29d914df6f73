"""Comparisons between i and j on large alphabets, whose table of all pairs would be too large.

Any finite values compare as their *ranks* do: their places in one sorted list. Ranks are integers with no gaps, so an
order on them goes digit by digit, and an equality is an equality of each digit.
"""

from __future__ import annotations

from dataclasses import replace

from rasp.compiler.ir.simplify import Simplifier
from rasp.compiler.target import MAX_TABLE_CELLS
from rasp.graph.conditions import Comparison, comparison, formula, is_connective
from rasp.graph.nodes import Apply, Kind, Node, Op
from rasp.graph.operators import COMPARISONS, evaluate
from rasp.graph.values import in_order
from rasp.words import Atom

WIDEST_ORDER = 48  # values on its narrower side, past which an order is compared digit by digit
_BASE = 8  # so that the square of a digit leaves float32 its bits for the length
_SIGNS = (-1, 0, 1)


def outgrows_table(simplifier: Simplifier, compared: Comparison) -> bool:
    keys, queries = _sides(simplifier, compared)
    return len(keys) * len(queries) > MAX_TABLE_CELLS


def goes_by_digits(simplifier: Simplifier, compared: Comparison) -> bool:
    """Digits are smaller than a table long before it is too large, but may take positions. A count has those anyway."""
    cheap = simplifier.target.start and simplifier.has_room_for_positions
    return outgrows_table(simplifier, compared) or (
        cheap and min(map(len, _sides(simplifier, compared))) > WIDEST_ORDER
    )


def ranked(simplifier: Simplifier, order: Comparison) -> Comparison:
    """The same order, on integers if it is to go by digits."""
    if (order.key.kind | order.query.kind) in Kind.WHOLE or not goes_by_digits(simplifier, order):
        return order
    return _recoded(simplifier, order, _ranks(simplifier, order))


def by_equal_digits(simplifier: Simplifier, equality: Comparison) -> list[Comparison]:
    """Equalities that together are this one. In float64 a score can hold the whole rank and its square."""
    whole = simplifier.target.floats.name == "float64" and all(map(simplifier.listed, (equality.key, equality.query)))
    if whole or not outgrows_table(simplifier, equality):
        return [equality]
    ranks, digits = _ranks(simplifier, equality), []
    while any(ranks.values()):
        digits.append(_recoded(simplifier, equality, {value: rank % _BASE for value, rank in ranks.items()}))
        ranks = {value: rank // _BASE for value, rank in ranks.items()}
    return digits


def as_one_comparison(simplifier: Simplifier, clause: Node) -> Node:
    """`x(j) < y(i) or x(j) == y(i)` is `x(j) <= y(i)`. Any other clause is left as it is."""
    graph = simplifier.graph
    truths: dict[Node, list[Atom]] = {}  # where the key is less than the query, equal, and greater
    pair = None
    for node in formula(clause):
        if isinstance(node, Apply) and is_connective(node):
            truths[node] = [evaluate(node.op, row) for row in zip(*(truths[arg] for arg in node.args))]
        elif (compared := comparison(graph, node)) and pair in (None, replace(compared, op=Op.EQ)):
            pair, truths[node] = replace(compared, op=Op.EQ), _truths(compared.op)
        else:
            return clause
    if pair is None or not goes_by_digits(simplifier, pair):
        return clause
    same = (replace(pair, op=op).node(graph) for op in COMPARISONS if _truths(op) == truths[clause])
    return next(same, graph.const(truths[clause][0]))


def _truths(op: Op) -> list[Atom]:
    return [evaluate(op, (sign, 0)) for sign in _SIGNS]


def _sides(simplifier: Simplifier, compared: Comparison) -> list[set[Atom]]:
    """The values of the key and of the query. A function of the token has them even if they are too many to list."""
    sides = (simplifier.values[side] for side in (compared.key, compared.query))
    lists = (() if facts.may_be_nan else facts.values or facts.by_token or () for facts in sides)
    return [{value for value in values if value is not None} for values in lists]


def _ranks(simplifier: Simplifier, compared: Comparison) -> dict[Atom, int]:
    keys, queries = _sides(simplifier, compared)
    return {value: rank for rank, value in enumerate(in_order(keys | queries))}


def _recoded(simplifier: Simplifier, compared: Comparison, codes: dict[Atom, int]) -> Comparison:
    key, query = (simplifier.look_up(side, codes) for side in (compared.key, compared.query))
    return Comparison(key, compared.op, query)
