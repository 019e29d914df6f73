"""Lowers a node to a table. One whose values grow with the length needs a stated length for that."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rasp.compiler import comparisons, integers
from rasp.compiler.algebra import sequence_of
from rasp.compiler.forms import Form, Periodic, PositionTable, TokenFeature
from rasp.compiler.network import shifted_label
from rasp.compiler.neurons import choose, every, piecewise
from rasp.compiler.primitives import OneHead
from rasp.compiler.ratios import Grade
from rasp.compiler.tables import Table, combine, constant, fusible
from rasp.compiler.target import MAX_POSITION_TABLE, Site, limit_table
from rasp.errors import RaspError
from rasp.graph.conditions import conjuncts
from rasp.graph.nodes import Apply, Attend, Const, Kind, Node, Op, Position, Reducer, walk
from rasp.graph.operators import COMPARISONS
from rasp.graph.values import in_order, outcome
from rasp.words import Atom, token_text

if TYPE_CHECKING:
    from rasp.compiler.lowering import Lowering

_LARGE_TABLE = 1024  # past this, comparisons and conditionals have better constructions
_DENSE_RANGE = 1 << 14
_TOKENS = Site("tokens", "tokens")
_POSITION = Site("position", "i")


def table(lowering: Lowering, node: Node) -> Table:
    facts = lowering.values[node]
    if isinstance(node, Const):
        return constant(node.value)
    if facts.by_token is not None:
        by_token = dict(zip(map(token_text, lowering.target.alphabet), facts.by_token))
        return combine([_token(lowering)], lambda row: by_token[str(row[0])], lowering.site(node))
    if lowering.positional.is_tabled(node) or (lowering.positional.covers(node) and facts.values is None):
        return lowering.positional.table(node)
    if isinstance(node, OneHead) and node.reducer is Reducer.LEFTMOST:
        return (
            _of_integer(lowering, node)
            if facts.values is None and node.kind in Kind.WHOLE
            else _fetched(lowering, node)
        )
    if isinstance(node, Attend):
        return _of_integer(lowering, node) if node.reducer is Reducer.COUNT else _of_mean(lowering, node)
    assert isinstance(node, Apply)
    return _applied(lowering, node)


def table_without_nan(lowering: Lowering, node: Node) -> Table:
    """Not-a-number is unequal to itself and has no place in an order, so no table may hold it."""
    found = table(lowering, node)
    if any(value != value for value in found.values):
        raise _not_a_number(lowering.site(node))
    return found


def _not_a_number(site: Site) -> RaspError:
    return RaspError(f"`{site.name}` may be not-a-number, which has no code", site.origin, "bound it with `min`")


def _token(lowering: Lowering) -> Table:
    spellings = tuple(map(token_text, lowering.target.alphabet))
    return _embedded(lowering, TokenFeature, spellings, _TOKENS)


def _embedded(
    lowering: Lowering, feature: type[TokenFeature | Periodic | PositionTable], values: Sequence[Atom], site: Site
) -> Table:
    def encoder(numbers: Sequence[float], label: str) -> Form:
        return lowering.network.embedded(feature, numbers, label)

    return lowering.memo.get((feature, len(values)), site, lambda: lowering.tables.variable(values, encoder))


def _applied(lowering: Lowering, node: Apply) -> Table:
    if period := integers.period(lowering, node):
        modulus, remainder = period
        rests = _embedded(lowering, Periodic, range(modulus), Site("position", f"i % {modulus}"))
        return combine([rests], lambda row: remainder(int(row[0])), lowering.site(node))
    if comparisons.is_arithmetic(lowering, node):
        return comparisons.of_integers(lowering, node)
    if integers.is_arithmetic(lowering, node):
        low, high = lowering.algebra.bounds(node)
        if lowering.algebra.listed(node) or high - low < _DENSE_RANGE:
            return _of_integer(lowering, node)
    if node.op in (Op.AND, Op.OR) and not fusible([lowering.table(arg) for arg in node.args]):
        return _junction(lowering, node)
    tables = lowering.tables.narrowed([(lowering.table(arg), lowering.site(arg)) for arg in node.args])
    if not fusible(tables) and math.prod(len(part.values) for part in tables) > _LARGE_TABLE:
        if node.op in COMPARISONS:
            return comparisons.by_rank(lowering, node)
        if node.op is Op.IF:
            return _conditional(lowering, *node.args)
    return applied(lowering, node, tables, lowering.site(node))


def applied(lowering: Lowering, node: Apply, args: Sequence[Table], site: Site) -> Table:
    return combine(args, _possible(lowering, node, lambda row: outcome(node, row)), site)


def _possible(
    lowering: Lowering, node: Node, function: Callable[[Sequence[Atom]], Atom | None]
) -> Callable[[Sequence[Atom]], Atom | None]:
    """The function, without the results that the node is known never to have."""
    listed = lowering.values[node].values
    allowed = None if listed is None else set(listed)
    low, high = lowering.algebra.bounds(node)

    def checked(row: Sequence[Atom]) -> Atom | None:
        result = function(row)
        if result != result:
            raise _not_a_number(lowering.site(node))
        if allowed is not None:
            return result if result in allowed else None
        return result if result is None or isinstance(result, str) or low <= result <= high else None

    return checked


def _of_integer(lowering: Lowering, node: Node) -> Table:
    listed = lowering.values[node].values
    if listed is not None:
        points: Sequence[int] = sorted({int(value) for value in listed})
    else:
        if not lowering.values[node].finite:
            lowering.target.require_length(lowering.site(node))
        low, high = lowering.algebra.bounds(node)
        limit_table(high - low + 1, lowering.site(node))
        points = range(int(low), int(high) + 1)
    return lowering.tables.variable(
        points, lambda numbers, label: piecewise(lowering.network, lowering.integer(node), points, numbers, label)
    )


def _of_mean(lowering: Lowering, node: Attend) -> Table:
    """A mean of integers is the float nearest to their sum over their count, so a table of those two is exact."""
    site = lowering.site(node)
    ratio = lowering.rewriter.ratios.of(node)
    if ratio is None or ratio.grade < Grade.ROUNDED:
        raise RaspError(
            f"`{site.name}` is a {node.reducer} of reals, whose last digits depend on the order of adding,"
            " so nothing exact can be computed from it",
            site.origin,
            hint="`round` the values first (scale them up if need be), or make this the output",
        )
    tables = lowering.tables.narrowed(
        [(lowering.table(part), lowering.site(part)) for part in (ratio.top, ratio.bottom)]
    )
    return combine(tables, _possible(lowering, node, lambda row: int(row[0]) / int(row[1]) if row[1] else None), site)


def _fetched(lowering: Lowering, node: OneHead) -> Table:
    source = sequence_of(node.value)
    assert isinstance(node.default, Const)
    default = node.default.value
    values = in_order(dict.fromkeys([*lowering.table(source).values, default]))

    def encoder(numbers: Sequence[float], label: str) -> Form:
        number_of = dict(zip(values, numbers))
        offset = number_of[default]
        carried = lowering.encode(source, lambda value: number_of[value] - offset)
        return lowering.network.read(lowering.head(node.selection), carried, shifted_label(label, offset)) + offset

    return lowering.tables.variable(values, encoder)


def _junction(lowering: Lowering, node: Apply) -> Table:
    """However long a chain of `and` or of `or`, it is one neuron."""
    conjunction = node if node.op is Op.AND else lowering.graph.apply(Op.NOT, node)

    def indicator() -> Form:
        parts = [lowering.indicator(part) for part in conjuncts(lowering.graph, conjunction)]
        return every(lowering.network, parts, negated=node.op is Op.OR)

    return lowering.tables.boolean(indicator)


def _conditional(lowering: Lowering, condition: Node, *branches: Node) -> Table:
    values = in_order(dict.fromkeys(value for branch in branches for value in lowering.table(branch).values))

    def encoder(numbers: Sequence[float], _: str) -> Form:
        then, otherwise = (lowering.encode(branch, dict(zip(values, numbers)).__getitem__) for branch in branches)
        return choose(lowering.network, lowering.indicator(condition), then, otherwise)

    return lowering.tables.variable(values, encoder)


class Positional:
    """Functions of the position alone. Those with no construction are a column of the position table."""

    def __init__(self, lowering: Lowering) -> None:
        self._lowering = lowering
        self._tabled: dict[Node, bool | None] = {}  # None where the node reads more than the position
        self._tables: dict[Node, Table] = {}

    def covers(self, root: Node) -> bool:
        for node in walk([root], self._tabled):
            parts = [self._tabled[part] for part in node.inputs]
            if isinstance(node, Apply) and None not in parts:
                self._tabled[node] = any(parts) or not self._has_construction(node)
            else:
                self._tabled[node] = False if isinstance(node, Position | Const) else None
        return self._tabled[root] is not None

    def is_tabled(self, node: Node) -> bool:
        return self.covers(node) and bool(self._tabled[node])

    def _has_construction(self, node: Apply) -> bool:
        if all(map(self._lowering.algebra.listed, node.args)):
            return True
        whole = all(arg.kind in Kind.WHOLE for arg in node.args)
        return whole and (node.op in COMPARISONS or integers.has_fixed_size(self._lowering, node))

    def table(self, root: Node) -> Table:
        lowering = self._lowering
        site = lowering.site(root)
        blamed = site if site.origin else lowering.network.blamed  # the bare position has no line
        lowering.target.require_length(blamed)
        limit_table(lowering.target.length, blamed, MAX_POSITION_TABLE)
        for node in walk([root], self._tables):
            if isinstance(node, Apply):
                self._tables[node] = applied(lowering, node, [self._tables[arg] for arg in node.args], site)
            elif isinstance(node, Const):
                self._tables[node] = constant(node.value)
            else:
                self._tables[node] = _embedded(lowering, PositionTable, range(int(lowering.target.length)), _POSITION)
        return self._tables[root]
