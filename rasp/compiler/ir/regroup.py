"""Regroups a chain that alternates between i and j into one value at j and one at i, so that its table stays small.

`a(j) + b(i) + c(j) + d(i)` becomes `(a + c)(j) + (b + d)(i)`, whose table has two axes and not four.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce

from rasp.graph.nodes import Apply, Key, Kind, Node, Op

_PARITIES = (Op.EQ, Op.NE)


def by_side(op: Op, args: list[Node], apply: Callable[..., Node], listed: Callable[[Node], bool]) -> Node | None:
    """For exclusive-or, `or`, and sums of finite integers. Each argument is already grouped."""
    if op not in (*_PARITIES, Op.OR, Op.ADD):
        return None
    leaves: list[Node] = []
    flipped = op is Op.EQ
    for arg in args:
        if op in _PARITIES and isinstance(arg, Apply) and arg.pairwise and arg.op is Op.NOT:
            arg, flipped = arg.args[0], not flipped
        if isinstance(arg, Apply) and arg.pairwise and arg.op in (_PARITIES if op in _PARITIES else (op,)):
            flipped ^= arg.op is Op.EQ
            leaves += arg.args
        else:
            leaves.append(arg)
    keys, queries = [leaf for leaf in leaves if isinstance(leaf, Key)], [leaf for leaf in leaves if not leaf.pairwise]
    kind = Kind.WHOLE if op is Op.ADD else Kind.BOOL
    if not (keys and queries and 2 < len(leaves) == len(keys) + len(queries)):
        return None
    if not all(leaf.kind in kind and listed(leaf) for leaf in leaves):
        return None
    joined = Op.NE if op in _PARITIES else op
    key, query = (reduce(partial(apply, joined), side) for side in (keys, queries))
    return apply(Op.EQ if flipped else joined, key, query)
