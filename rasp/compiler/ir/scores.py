"""Which numeric scores one head can hold, and as what.

A head's score is a sum of products of something at i and something at j. `-(j - t(i)) ^ 2` multiplies out into such a
sum. A score that reads only finite sequences is one too, whatever its operators: it is a table, with a product for
each of its rows.
"""

from __future__ import annotations

import math

from rasp.compiler.ir.simplify import Simplifier
from rasp.graph.conditions import sides
from rasp.graph.nodes import Const, Node
from rasp.graph.separation import Term, terms

_SMALL_TABLE = 256  # pairs, up to which the ranks of a table are preferred: they are small whatever the values


def table_size(simplifier: Simplifier, node: Node) -> float:
    """The number of pairs of what a pairwise node reads at i and at j. Infinite if their values are not listed."""
    return math.prod(len(simplifier.values[leaf].values or ()) or math.inf for side in sides(node) for leaf in side)


def products(simplifier: Simplifier, score: Node) -> list[Term] | None:
    """Terms that add up to an integer score. Each key reads only j, or else is a table and has a constant row."""
    graph = simplifier.graph

    def finite(node: Node) -> bool:
        return table_size(simplifier, node) < math.inf

    def fits(term: Term) -> bool:
        return term.guard is graph.true and (term.is_parted or (isinstance(term.row, Const) and finite(term.key)))

    if table_size(simplifier, score) <= _SMALL_TABLE:
        return None
    parted = terms(graph, score)
    if parted and all(term.is_parted and term.guard is graph.true for term in parted):
        return parted
    mixed = None if finite(score) else terms(graph, score, keep_whole=finite)
    return mixed if mixed and all(map(fits, mixed)) else None
