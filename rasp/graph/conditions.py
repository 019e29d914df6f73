"""Splits an attention's condition into the parts that the checker, the interpreter and the compiler know.

`j < i and Q_a(j) and x(j) == y(i) + 1` is a window of offsets, a test of the key, and an equality between a sequence
at j and a sequence at i. The parts equal the condition wherever it has no fault and compares no NaN.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from rasp.graph.ceilings import Ceilings
from rasp.graph.graph import Graph
from rasp.graph.linear import Linear, linear
from rasp.graph.nodes import Apply, Const, Key, Kind, Node, Op, walk, walk_pairwise
from rasp.graph.operators import COMPARISONS, MIRRORED, NEGATED

_CONNECTIVES = (Op.AND, Op.OR, Op.NOT)


@dataclass(frozen=True)
class Window:
    """The offsets j - i from `first` to `last`, either of which may be infinite."""

    first: float = -math.inf
    last: float = math.inf

    def __and__(self, other: Window) -> Window:
        return Window(max(self.first, other.first), min(self.last, other.last))

    def __or__(self, other: Window) -> Window:
        return Window(min(self.first, other.first), max(self.last, other.last))

    @property
    def empty(self) -> bool:
        return self.first > self.last

    @property
    def mask(self) -> str | None:
        """Its name, if it is one of the five masks."""
        return next((name for name, window in MASKS.items() if window == self), None)


MASKS = {
    "none": Window(),
    "j<i": Window(last=-1),
    "j<=i": Window(last=0),
    "j>i": Window(first=1),
    "j>=i": Window(first=0),
}
_NO_OFFSET = Window(math.inf, -math.inf)


@dataclass(frozen=True)
class Comparison:
    """`key(j) op query(i)`, where both are sequences."""

    key: Node
    op: Op
    query: Node

    def node(self, graph: Graph) -> Node:
        return graph.apply(self.op, graph.key(self.key), self.query)


@dataclass(frozen=True)
class Shape:
    """How one Boolean depends on i and j. If it reads both, it may be a window or a comparison."""

    reads_i: bool = True
    reads_j: bool = True
    compared: Comparison | None = None
    window: Window | None = None


@dataclass(frozen=True)
class Conjunction:
    """The operands of an `and`, as they stand, sorted by their shapes."""

    window: Window
    queries: tuple[Node, ...]  # read only i
    keys: tuple[Node, ...]  # read only j
    comparisons: Mapping[Node, Comparison]
    rest: tuple[Node, ...]


@dataclass(frozen=True)
class Condition:
    """A `Conjunction` in terms of sequences, so that two spellings of one condition are equal."""

    window: Window = Window()
    queries: tuple[Node, ...] = ()  # Boolean sequences read at i
    keys: tuple[Node, ...] = ()  # Boolean sequences read at j
    equalities: tuple[Comparison, ...] = ()
    orders: tuple[Comparison, ...] = ()  # <, <=, >, >= and !=
    rest: tuple[Node, ...] = ()  # pairwise Booleans of any other form


def conjuncts(graph: Graph, condition: Node) -> list[Node]:
    """The operands of a chain of `and`, seeing through `not (a or b)`."""

    def operands(node: Node) -> Iterable[Node]:
        if isinstance(node, Key):
            return [graph.key(operand) for operand in operands(node.sequence)]
        if not isinstance(node, Apply):
            return ()
        inner = node.args[0]
        if node.op is Op.NOT and isinstance(inner, Apply) and inner.op is Op.OR:
            return [graph.apply(Op.NOT, arg, origin=node.origin) for arg in inner.args]
        return node.args if node.op is Op.AND else ()

    return [node for node in walk([condition], inputs=operands) if not operands(node) and node is not graph.true]


def pairwise_conjuncts(graph: Graph, condition: Node) -> list[Node]:
    """Like `conjuncts`, but it does not open a sequence that is an `and`, so it is quick in a program of any size."""

    def operands(node: Node) -> Iterable[Node]:
        return node.args if isinstance(node, Apply) and node.pairwise and node.op is Op.AND else ()

    return [node for node in walk([condition], [graph.true], operands) if not operands(node)]


def comparison(graph: Graph, node: Node) -> Comparison | None:
    """`node` with j on one side and i on the other. Integer terms are moved across where that separates them."""
    negated = isinstance(node, Apply) and node.op is Op.NOT
    if negated:
        node = node.inputs[0]
    if not (isinstance(node, Apply) and node.pairwise and node.op in COMPARISONS):
        return None
    op = NEGATED[node.op] if negated else node.op
    left, right = node.args
    if left.kind in Kind.WHOLE and right.kind in Kind.WHOLE:
        difference = linear(graph, left).plus(linear(graph, right), -1)
        keys = {term.sequence: factor for term, factor in difference.terms.items() if isinstance(term, Key)}
        queries = {term: -factor for term, factor in difference.terms.items() if not term.pairwise}
        separated = isinstance(left, Key) != isinstance(right, Key) and left.pairwise != right.pairwise
        if len(keys) + len(queries) == len(difference.terms) and keys and (not separated or len(keys) == 1):
            sign = 1 if next(iter(keys.values())) > 0 else -1
            key, query = (
                side.times(sign).node(graph, node.origin)
                for side in (Linear(keys), Linear(queries, -difference.constant))
            )
            return Comparison(key, op if sign > 0 else MIRRORED[op], query)
    if isinstance(left, Key) and not right.pairwise:
        return Comparison(left.sequence, op, right)
    if isinstance(right, Key) and not left.pairwise:
        return Comparison(right.sequence, MIRRORED[op], left)
    return None


def offsets(graph: Graph, compared: Comparison) -> Window | None:
    """The window that the comparison amounts to, if it only bounds j - i by a constant."""
    if compared.key is not graph.position or compared.query.kind not in Kind.WHOLE or compared.op is Op.NE:
        return None
    query = linear(graph, compared.query)
    if query.terms != {graph.position: 1}:
        return None
    offset = query.constant + {Op.LT: -1, Op.GT: 1}.get(compared.op, 0)
    return Window(
        -math.inf if compared.op in (Op.LT, Op.LE) else offset, math.inf if compared.op in (Op.GT, Op.GE) else offset
    )


def shape_of(graph: Graph, part: Node) -> Shape:
    compared = comparison(graph, part)
    if compared is None:
        return Shape(reads_i=not isinstance(part, Key), reads_j=part.pairwise)
    window = offsets(graph, compared)
    return Shape(compared=None if window else compared, window=window)


def sort_by_shape(shapes: Mapping[Node, Shape]) -> Conjunction:
    """The conjunction of the keys of `shapes`."""
    window = Window()
    queries, keys, rest = [], [], []
    comparisons = {}
    for part, shape in shapes.items():
        if shape.window is not None:
            window &= shape.window
        elif shape.compared is not None:
            comparisons[part] = shape.compared
        elif not shape.reads_j:
            queries.append(part)
        elif not shape.reads_i:
            keys.append(part)
        else:
            rest.append(part)
    return Conjunction(window, tuple(queries), tuple(keys), comparisons, tuple(rest))


def split(graph: Graph, condition: Node) -> Condition:
    never = Shape(window=_NO_OFFSET)
    parts = sort_by_shape(
        {part: never if part is graph.false else shape_of(graph, part) for part in conjuncts(graph, condition)}
    )
    comparisons = dict.fromkeys(parts.comparisons.values())
    equalities = tuple(compared for compared in comparisons if compared.op is Op.EQ)
    orders = tuple(compared for compared in comparisons if compared.op is not Op.EQ)
    keys = tuple(key.inputs[0] for key in parts.keys)
    return Condition(parts.window, parts.queries, keys, equalities, orders, parts.rest)


def formula(condition: Node) -> Iterator[Node]:
    """The pairwise `and`, `or` and `not` of a condition and the atoms under them, operands first."""
    return walk([condition], inputs=lambda node: node.inputs if is_connective(node) else ())


def is_connective(node: Node) -> bool:
    return isinstance(node, Apply) and node.pairwise and node.op in _CONNECTIVES


def assume(graph: Graph, condition: Node, atom: Node, holds: bool) -> Node:
    """The condition, simplified for the pairs on which `atom` is known to be true, or false."""
    done: dict[Node, Node] = {atom: graph.const(holds)}
    for node in formula(condition):
        if node not in done and isinstance(node, Apply) and is_connective(node):
            done[node] = graph.apply(node.op, *(done.get(arg, arg) for arg in node.args), origin=node.origin)
    return done.get(condition, condition)


def reach(graph: Graph, condition: Node) -> Window:
    """A window that holds every pair that satisfies the condition. It looks only back if `last <= 0`."""
    windows: dict[Node, tuple[Window, Window]] = {}  # where the node holds, and where it fails
    parts = list(formula(condition))
    negates = any(isinstance(node, Apply) and node.op is Op.NOT and is_connective(node) for node in parts)
    for node in parts:
        if isinstance(node, Apply) and is_connective(node):
            (holds, fails), (other_holds, other_fails) = windows[node.args[0]], windows[node.args[-1]]
            windows[node] = {
                Op.AND: (holds & other_holds, fails | other_fails),
                Op.OR: (holds | other_holds, fails & other_fails),
                Op.NOT: (fails, holds),
            }[node.op]
        else:
            fails = _atom_reach(graph, graph.apply(Op.NOT, node)) if negates else Window()
            windows[node] = _atom_reach(graph, node), fails
    return windows[condition][0]


def _atom_reach(graph: Graph, atom: Node) -> Window:
    if atom is graph.false:
        return _NO_OFFSET
    if isinstance(atom, Key) and isinstance(test := atom.sequence, Apply) and test.op is Op.EQ:
        return MASKS["j<=i"] if set(test.args) == {graph.position, graph.const(0)} else Window()
    if (compared := comparison(graph, atom)) is None:
        return Window()
    return offsets(graph, compared) or (MASKS["j<=i"] if _stays_in_the_past(graph, compared) else Window())


def _stays_in_the_past(graph: Graph, compared: Comparison) -> bool:
    """Whether it bounds j by a computed position that is never after i, as in `j == i // 2` or `2 * j <= i`."""
    if compared.op not in (Op.LT, Op.LE, Op.EQ) or compared.key.kind not in Kind.WHOLE:
        return False
    key = linear(graph, compared.key)
    factor = key.terms.get(graph.position, 0)
    if factor <= 0 or len(key.terms) > 1:
        return False
    line = Ceilings(graph, lambda condition: split(graph, condition).window.last).of(compared.query)
    if line is None:
        return False
    # The key grows with j, so if the comparison fails at j = i + 1 it fails at every later j.
    return line.slope <= factor and line.start - key.constant - (compared.op is Op.LT) < factor


def sides(node: Node) -> tuple[list[Node], list[Node]]:
    """The sequences that a pairwise expression reads at i, and those that it reads at j."""
    leaves = [leaf for leaf in walk_pairwise(node) if not isinstance(leaf, Const)]
    return [leaf for leaf in leaves if not leaf.pairwise], [leaf.sequence for leaf in leaves if isinstance(leaf, Key)]
