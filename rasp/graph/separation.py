"""Parts i from j in a number that reads both.

An attention is cheap, to run or to compile, when its value reads only j. `terms` multiplies a pairwise expression out
into a sum of products `row(i) * key(j)`, so that what reads i can be moved outside the attention:
`a(j) * (i - j)` is `i * a(j) + -1 * (a * indices)(j)`. A choice, such as `x if p else y`, becomes a *guard* on the
terms of each branch, which the caller adds to the attention's condition. `conditions` does the like for Booleans.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial, reduce
from typing import NamedTuple

from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Const, Key, Kind, Node, Op, walk, walk_pairwise

MAX_TERMS = 16
MAX_CHOICES = 4
_CHOICES = frozenset({Op.IF, Op.MIN, Op.MAX})
_ALWAYS_OPENED = _CHOICES | {Op.ADD, Op.SUB, Op.NEG, Op.MUL, Op.INDICATOR, Op.FLOAT}
HIGHEST_POWER = 3

NodeTest = Callable[[Node], bool]


class Term(NamedTuple):
    """`row * key` at the pairs where `guard` holds, and 0 elsewhere."""

    guard: Node
    row: Node  # a sequence, read at i
    key: Node  # a `Key` or the constant 1, or else a part that still reads both i and j

    @property
    def is_parted(self) -> bool:
        return isinstance(self.key, Key | Const)


@dataclass(frozen=True)
class ProductForm:
    """`f(i) * g(j) + h(j) + c(i)`, where all four are sequences. `g` is the constant 0 if there is no product."""

    f: Node
    g: Node
    h: Node
    c: Node
    terms: tuple[Term, ...]  # of which the four are sums


def terms(graph: Graph, value: Node, reals: bool = False, keep_whole: NodeTest = lambda _: False) -> list[Term] | None:
    """Terms that add up to `value`, or None if there would be too many.

    Of whole numbers the sum is exact, and some term has a fault just where `value` has. With `reals` it takes floats
    too, whose sum may round differently. A part that passes `keep_whole` is left as it is, in a key.
    """
    done: dict[Node, list[Term]] = {}
    one, true = graph.const(1), graph.true

    def operands(node: Node) -> tuple[Node, ...]:
        return _operands(node) if node.pairwise and not keep_whole(node) else ()

    for node in walk([value], inputs=operands):
        if node.kind not in (Kind.NUMBER if reals else Kind.WHOLE):
            return None
        if not node.pairwise:
            done[node] = [Term(true, node, one)]
        elif isinstance(node, Apply) and (parts := operands(node)):
            done[node] = _combined(graph, node, [done[part] for part in parts])
        elif isinstance(node, Apply) and node.kind is Kind.BOOL and not keep_whole(node):
            # The term 0 adds nothing. It is there so that `p * x` still has the faults of x where p is false.
            done[node] = [Term(node, one, one), Term(graph.apply(Op.NOT, node), graph.const(0), one)]
        else:
            done[node] = [Term(true, one, node)]
        if len(done[node]) > MAX_TERMS:
            return None
    return done[value]


def product_form(graph: Graph, value: Node, reals: bool = False) -> ProductForm | None:
    """`value` in that form, if it has it, as has `-(j - target(i)) ^ 2`. `reals` is as for `terms`."""
    found = terms(graph, value, reals)
    if found is None or not all(term.is_parted and term.guard is graph.true for term in found):
        return None
    apply, zero = partial(graph.apply, origin=value.origin), graph.const(0)

    def added(parts: Iterable[Node]) -> Node:
        return reduce(partial(apply, Op.ADD), parts, zero)

    at_j = [(term.row, term.key.sequence) for term in found if isinstance(term.key, Key)]
    products = [(row, key) for row, key in at_j if not isinstance(row, Const)]
    if len({key for _, key in products}) > 1:
        return None
    return ProductForm(
        f=added(row for row, _ in products),
        g=products[0][1] if products else zero,
        h=added(apply(Op.MUL, row, key) for row, key in at_j if isinstance(row, Const)),
        c=added(term.row for term in found if isinstance(term.key, Const)),
        terms=tuple(found),
    )


def branches(graph: Graph, root: Node, keep_whole: NodeTest = lambda _: False) -> list[tuple[Node, Node]]:
    """Two guards, each with what `root` is where it holds, by one pairwise `if`, `min` or `max` of numbers in it.

    Empty if there is no such choice, or more than `MAX_CHOICES`, since each doubles the cases.
    """
    choices = [
        node
        for node in walk_pairwise(root)
        if isinstance(node, Apply) and node.pairwise and node.op in _CHOICES
        if node.kind in Kind.NUMBER and not keep_whole(node)
    ]
    if not 0 < len(choices) <= MAX_CHOICES:
        return []
    choice = choices[0]
    return [
        (guard, graph.substitute(root, partial(_replacing, choice, branch)))
        for guard, branch in zip(_guards(graph, choice), choice.args[-2:])
    ]


def _replacing(old: Node, new: Node, node: Node) -> Node | None:
    return new if node is old else None


def _guards(graph: Graph, choice: Apply) -> tuple[Node, Node]:
    """Where it takes its last argument but one, and where its last."""
    test = choice.args[0]
    if choice.op is not Op.IF:
        test = graph.apply(Op.LT if choice.op is Op.MIN else Op.GT, *choice.args, origin=choice.origin)
    return test, graph.apply(Op.NOT, test, origin=choice.origin)


def _operands(node: Node) -> tuple[Node, ...]:
    """Those from whose terms the node's terms are made, or none if it cannot be opened."""
    match node:
        case Apply(op=Op.POW, args=(base, Const(value=int(exponent)))) if 1 <= exponent <= HIGHEST_POWER:
            return (base,) * exponent
        case Apply(op=Op.DIV, args=(dividend, divisor)) if isinstance(divisor, Key) or not divisor.pairwise:
            return dividend, divisor
        case Apply(op=Op.INT) if node.args[0].kind in Kind.WHOLE:
            return node.args
        case Apply() if node.op in _ALWAYS_OPENED:
            return node.args[-2:]
    return ()


def _combined(graph: Graph, node: Apply, operands: list[list[Term]]) -> list[Term]:
    apply, one, true = partial(graph.apply, origin=node.origin), graph.const(1), graph.true

    def times(left: Node, right: Node) -> Node:
        return right if left is one else left if right is one else apply(Op.MUL, left, right)

    def product(lefts: list[Term], rights: list[Term]) -> list[Term]:
        return [
            Term(apply(Op.AND, left.guard, right.guard), times(left.row, right.row), times(left.key, right.key))
            for left in lefts
            for right in rights
        ]

    first, last = operands[0], operands[-1]
    minus = [Term(true, graph.const(-1), one)]
    match node.op:
        case Op.ADD:
            return first + last
        case Op.SUB:
            return first + product(minus, last)
        case Op.NEG:
            return product(minus, first)
        case Op.MUL | Op.POW:
            return reduce(product, operands)
        case Op.DIV:
            inverse = apply(Op.DIV, one, node.args[1])
            return product(first, [Term(true, one, inverse) if inverse.pairwise else Term(true, inverse, one)])
        case Op.IF | Op.MIN | Op.MAX:
            taken, other = ([Term(guard, one, one)] for guard in _guards(graph, node))
            return product(taken, first) + product(other, last)
    return first
