"""Translates Tracr's selectors into conditions, and works out how many positions each can select.

The bounds keep a program small. A selector that always selects something needs no stand-in for None, and one that never
selects two positions needs a fetch where Tracr says mean.
"""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Key, Node, Op, Reducer
from rasp.importers.formulas import membership, shortest_formula
from rasp.importers.functions import Row, atoms, call, has_none, no_table, table
from rasp.importers.inspection import require_plain
from rasp.importers.sequences import Cases, Setting, Translated, encoded, is_function, signature
from rasp.words import Atom

_PLACE = object()  # a position together with the word's length
_LONGEST_WITH_PLACES = 128  # Following a selector through every place takes cubic time.
_ORDERS = (Op.LT, Op.LE, Op.GT, Op.GE)


@dataclass(frozen=True, eq=False)
class Selection:
    node: Node
    least: int
    most: int
    selects_itself: bool = False
    agreeing: tuple[Translated, ...] = ()  # each has one value on all the positions that a query selects
    orders: Translated | None = None  # it compares that sequence with itself, as `<` does
    by_place: list[int] | None = None  # if no token matters: the selected positions at each place, as bits


def _places(setting: Setting) -> list[tuple[int, int]]:
    lengths = range(1, setting.max_len + 1) if setting.max_len <= _LONGEST_WITH_PLACES else ()
    return [(position, length) for length in lengths for position in range(length)]


def _counted(setting: Setting, node: Node, values: range, by_place: list[int] | None, **more: Any) -> Translated:
    items = encoded(by_place or values)
    cases = Cases(_PLACE, [items[signature(value)] for value in by_place]) if by_place else None
    return setting.sequence(node, items, cases, **more)


def indices(setting: Setting) -> Translated:
    by_place = [position for position, _ in _places(setting)]
    return _counted(setting, setting.graph.position, range(setting.max_len), by_place, is_distinct=True)


def everything(setting: Setting) -> Selection:
    by_place = [(1 << length) - 1 for _, length in _places(setting)]
    return Selection(setting.graph.true, 1, setting.max_len, True, by_place=by_place or None)


def width(setting: Setting, selection: Selection) -> Translated:
    node, ordered = setting.graph.attend(Reducer.COUNT, selection.node), selection.orders
    by_place = selection.by_place and [bits.bit_count() for bits in selection.by_place]
    values = range(selection.least, selection.most + 1)
    return _counted(setting, node, values, by_place, rank_of=ordered, is_distinct=bool(ordered and ordered.is_distinct))


def select(setting: Setting, keys: Translated, queries: Translated, predicate: Callable[[Any, Any], Any]) -> Selection:
    """Unlike a map's function, a predicate is given None. If it raises on that, the position is not selected."""
    graph, sides = setting.graph, (keys, queries)

    def test(key: Any, query: Any) -> bool:
        return bool(predicate(key, query))

    calls = call(test, sides)
    if not calls.is_exhaustive:
        require_plain(predicate)
    verdicts = {row: calls.results.get(row, False) for row in calls.rows}
    examples = [(atoms(row), verdicts[row]) for row in calls.rows if row in calls.results and not has_none(row)]
    with_none = [(atoms(row), verdicts[row]) for row in calls.rows if has_none(row)]
    errors = [side.error for side in sides]
    is_exact = calls.is_exhaustive and not any(errors)
    formula = shortest_formula(test, bool, examples, fit=is_exact) if examples else None
    if formula and is_exact and formula.fits(with_none):
        node = formula.over(graph, [graph.key(keys.node), queries.node])
    elif formula and not any(verdict for _, verdict in with_none):
        formula.error(errors, examples, calls.is_exhaustive)
        known = [graph.apply(Op.NOT, missing) for missing in (graph.key(keys.missing), queries.missing)]
        node = graph.all_of([*known, formula.over(graph, [graph.key(keys.present), queries.present])])
    elif refusal := no_table(sides, calls, examples + with_none):
        raise refusal
    else:
        node = _relation(graph, keys.node, queries.node, verdicts)
    if node is graph.true:
        return everything(setting)
    op = _plain_comparison(node, keys, queries)
    is_own = keys.node is queries.node
    selects_itself, one_key, by_place = is_own and op in (Op.EQ, Op.LE, Op.GE), op is Op.EQ, None
    if is_exact:
        one_key = is_function((query.atom, key.atom) for (key, query), verdict in verdicts.items() if verdict)
        if keys.cases.of is queries.cases.of:
            pairs = zip(keys.cases.items, queries.cases.items)
            selects_itself = all(verdicts[key, query] for key, query in pairs if key and query)
        by_place = _by_place(setting, keys, queries, verdicts)
    agreeing = tuple(filter(None, (keys, keys.rank_of))) if one_key else ()
    most = 1 if one_key and keys.is_distinct else setting.max_len
    orders = keys if is_own and op in _ORDERS else None
    return _bounded(Selection(node, int(selects_itself), most, selects_itself, agreeing, orders, by_place))


def _plain_comparison(node: Node, keys: Translated, queries: Translated) -> Op | None:
    match node:
        case Apply(args=(Key(sequence=left), right)) if left is keys.node and right is queries.node:
            return node.op
    return None


def _by_place(setting: Setting, keys: Translated, queries: Translated, verdicts: dict[Row, bool]) -> list[int] | None:
    places = _places(setting)
    columns: list[Any] = []
    for side in (keys, queries):
        if side.cases.of is not _PLACE and len(side.items) > 1:
            return None
        columns.append(side.cases.items if side.cases.of is _PLACE else [*side.items.values()] * len(places))
    rows = []
    for index, (position, length) in enumerate(places):
        word, query = columns[0][index - position : index - position + length], columns[1][index]
        rows.append(sum(1 << j for j, key in enumerate(word) if verdicts.get((key, query))))
    return rows or None


def _bounded(selection: Selection) -> Selection:
    if not selection.by_place:
        return selection
    counts = [bits.bit_count() for bits in selection.by_place]
    return replace(selection, least=min(counts), most=max(counts))


def _relation(graph: Graph, keys: Node, queries: Node, verdicts: dict[Row, bool]) -> Node:
    """`key == table[query]` if each query has one key, and otherwise a clause for each set of keys."""
    accepted: dict[Atom, set[Atom]] = {query.atom: set() for _, query in verdicts}
    for (key, query), verdict in verdicts.items():
        if verdict:
            accepted[query.atom].add(key.atom)
    if all(len(found) == 1 for found in accepted.values()):
        wanted = table(graph, [queries], [((query,), key) for query, (key,) in accepted.items()])
        return graph.apply(Op.EQ, graph.key(keys), wanted)
    groups = defaultdict(set)
    for asked, found in accepted.items():
        groups[frozenset(found)].add(asked)
    all_keys, node = {key.atom for key, _ in verdicts}, graph.false
    for group, asking in groups.items():
        asks = membership(graph, queries, {atom: atom in asking for atom in accepted})
        answers = membership(graph, keys, {atom: atom in group for atom in all_keys})
        node = graph.apply(Op.OR, node, graph.apply(Op.AND, graph.key(answers), asks))
    return node


def both(setting: Setting, one: Selection, other: Selection) -> Selection:
    node, itself = setting.graph.apply(Op.AND, one.node, other.node), one.selects_itself and other.selects_itself
    most, by_place = min(one.most, other.most), _joined(operator.and_, one, other)
    return _bounded(Selection(node, int(itself), most, itself, one.agreeing + other.agreeing, by_place=by_place))


def either(setting: Setting, one: Selection, other: Selection) -> Selection:
    node, itself = setting.graph.apply(Op.OR, one.node, other.node), one.selects_itself or other.selects_itself
    least, most = max(one.least, other.least), min(setting.max_len, one.most + other.most)
    return _bounded(Selection(node, least, most, itself, by_place=_joined(operator.or_, one, other)))


def negation(setting: Setting, inner: Selection) -> Selection:
    by_place = _joined(operator.xor, inner, everything(setting))
    return _bounded(Selection(setting.graph.apply(Op.NOT, inner.node), 0, setting.max_len, by_place=by_place))


def _joined(join: Callable[[int, int], int], one: Selection, other: Selection) -> list[int] | None:
    return list(map(join, one.by_place, other.by_place)) if one.by_place and other.by_place else None
