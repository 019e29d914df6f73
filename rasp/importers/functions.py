"""Translates a Python function that is applied at each position: Tracr's `Map` and `SequenceMap`.

The function is called on all the values that can reach it. The results become a formula if one gives them all, and
otherwise a table. Arguments on which it raises get no entry, so they matter only on a word that has them.
"""

from __future__ import annotations

import math
import random
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from rasp.errors import RaspError
from rasp.graph.graph import Graph
from rasp.graph.nodes import Lookup, Node, Op
from rasp.graph.values import in_order
from rasp.importers.formulas import Example, Formula, depends_on_rounding, shortest_formula
from rasp.importers.inspection import require_plain, too_many
from rasp.importers.sequences import (
    MAX_CASES,
    Cases,
    Item,
    Items,
    Setting,
    Translated,
    as_atom,
    encoded,
    has_own_arithmetic,
    is_function,
    signature,
)
from rasp.words import Atom

Row = tuple[Item, ...]

_SAMPLE = 2000
_CALLED_TWICE = 64


@dataclass(frozen=True)
class Calls:
    """A function's results. Rows on which it raised have none."""

    rows: list[Row]
    results: dict[Row, Any]
    is_exhaustive: bool


def has_none(row: Row) -> bool:
    return any(item.value is None for item in row)


def atoms(row: Row) -> tuple[Atom, ...]:
    return tuple(item.atom for item in row)


def call(function: Callable[..., Any], arguments: Sequence[Translated], rows: list[Row] | None = None) -> Calls:
    """On those rows, or else on every combination of values, or on a sample of them if they are too many."""
    columns = [list(argument.items.values()) for argument in arguments]
    if any(item.atom != item.atom for column in columns for item in column):
        raise RaspError("it may be given a NaN, which no table or comparison can tell from another")
    is_exhaustive = all(argument.is_listed for argument in arguments)
    if rows is None and math.prod(map(len, columns)) > MAX_CASES:
        rng, is_exhaustive = random.Random(0), False
        rows = [tuple(map(rng.choice, columns)) for _ in range(_SAMPLE)]
        # No formula says what a predicate makes of None, so None meets every value of the other argument.
        for place, argument in enumerate(arguments):
            rows += product(*columns[:place], [argument.none], *columns[place + 1 :]) if argument.none else ()
    if not is_exhaustive and any(item.is_text for column in columns for item in column):
        raise too_many()
    if not is_exhaustive and (odd := [item for column in columns for item in column if has_own_arithmetic(item.value)]):
        raise too_many(f"may be given a {type(odd[0].value).__name__}")
    rows = list(dict.fromkeys(product(*columns) if rows is None else rows))
    results, failure = {}, None
    with warnings.catch_warnings(action="ignore"):  # They may be about values that never occur.
        for row in rows:
            try:
                results[row] = function(*(item.value for item in row))
            except Exception as error:
                failure = failure if has_none(row) else error
        if failure and all(map(has_none, results)):
            raise RaspError(f"its function raises on every value that can reach it: {failure!r}")
        for row in islice(results, _CALLED_TWICE):
            if not _gives(function, row, results[row]):
                raise RaspError("its function gave two results for the same arguments")
    return Calls(rows, results, is_exhaustive)


def _gives(function: Callable[..., Any], row: Row, result: Any) -> bool:
    expected = signature(result)
    try:
        return signature(function(*(item.value for item in row))) == expected
    except Exception:
        return False


def no_table(arguments: Sequence[Translated], calls: Calls, examples: Sequence[Example]) -> RaspError | None:
    """The refusal, if no table can take the place of a formula."""
    if any(argument.error for argument in arguments):
        return depends_on_rounding()
    if not calls.is_exhaustive:
        return too_many()
    if not is_function(examples):
        return RaspError("its function tells apart equal numbers of different types, such as 1 and 1.0")
    return None


def position_wise(setting: Setting, function: Callable[..., Any], arguments: Sequence[Translated]) -> Translated:
    """As in Tracr, the result is None wherever an argument is."""

    def guarded(*values: Any) -> Any:
        return None if any(value is None for value in values) else function(*values)

    graph, (shared, joint) = setting.graph, _joint_cases(arguments)
    calls = call(guarded, arguments, None if shared is None else [row for row in joint if row])
    if all(map(has_none, calls.rows)):
        return constant(setting, None)
    if not calls.is_exhaustive:
        return _from_sample(setting, function, arguments, calls)
    items = encoded(calls.results.values())
    results = {row: items[signature(result)] for row, result in calls.results.items()}
    examples = [(atoms(row), results[row].atom if row in results else None) for row in calls.rows]
    proper = [example for row, example in zip(calls.rows, examples) if not has_none(row)]

    def atom_of(value: Any) -> Atom | None:
        return item.atom if (item := items.get(signature(value))) else as_atom(value)

    errors = [argument.error for argument in arguments]
    if formula := shortest_formula(function, atom_of, proper, fit=not any(errors)):
        node, error = _unless_missing(graph, arguments, formula, items), formula.error(errors, proper, True)
    elif refusal := no_table(arguments, calls, examples):
        raise refusal
    else:
        node, error = table(graph, [argument.node for argument in arguments], examples), 0.0
    cases = None if shared is None else Cases(shared, [results.get(row) for row in joint])
    is_distinct = not any(errors) and any(
        argument.is_distinct and is_function((result.atom, row[place].atom) for row, result in results.items())
        for place, argument in enumerate(arguments)
    )
    return setting.sequence(node, items, cases, error=error, is_distinct=is_distinct)


def _from_sample(
    setting: Setting, function: Callable[..., Any], arguments: Sequence[Translated], calls: Calls
) -> Translated:
    """Only a traced formula says what the function does outside the sample."""
    require_plain(function)
    examples = [(atoms(row), as_atom(calls.results.get(row))) for row in calls.rows if not has_none(row)]
    formula = shortest_formula(function, as_atom, examples, fit=False)
    if not formula:
        raise no_table(arguments, calls, examples) or too_many()
    error = formula.error([argument.error for argument in arguments], examples, False)
    nones, outcomes = [None] * any(argument.none for argument in arguments), formula.outcomes()
    if outcomes:
        items = encoded([*outcomes, *nones])
    else:
        present = formula.over(setting.graph, [argument.present for argument in arguments])
        items = setting.unlisted(present, [*calls.results.values(), *nones])
    node = _unless_missing(setting.graph, arguments, formula, items)
    return setting.sequence(node, items, is_listed=bool(outcomes), error=0.0 if outcomes else error)


def constant(setting: Setting, value: Any) -> Translated:
    items = encoded([value])
    return setting.sequence(setting.graph.const(items[signature(value)].atom), items)


def _joint_cases(arguments: Sequence[Translated]) -> tuple[object, list[Row]]:
    """What all the arguments are functions of, if anything, and their row in each case: empty where one raises.

    So `tokens * tokens` has as many rows as there are tokens.
    """
    varying = [argument for argument in arguments if len(argument.items) > 1 or not argument.is_exact] or arguments[:1]
    cases = varying[0].cases
    if any(argument.cases.of is not cases.of for argument in varying):
        return None, []
    columns = [
        argument.cases.items if argument in varying else [*argument.items.values()] * len(cases.items)
        for argument in arguments
    ]
    return cases.of, [row if all(row) else () for row in zip(*columns)]


def _unless_missing(graph: Graph, arguments: Sequence[Translated], formula: Formula, items: Items) -> Node:
    node, missing = formula.over(graph, [argument.present for argument in arguments]), graph.false
    if not (none := items.get(signature(None))):
        return node
    for argument in arguments:
        if not (argument.none and argument.node is node and argument.none.atom == none.atom):
            missing = graph.apply(Op.OR, missing, argument.missing)
    return graph.apply(Op.IF, missing, graph.const(none.atom), node)


def table(graph: Graph, nodes: Sequence[Node], examples: Sequence[Example]) -> Node:
    """`table[x]`, or `table[x][y]` where the result needs both."""
    for place, node in enumerate(nodes):
        pairs = [(arguments[place], result) for arguments, result in examples]
        if is_function(pairs):
            return _lookup(graph, node, {key: result for key, result in pairs if result is not None})
    outer = min((0, 1), key=lambda place: len({arguments[place] for arguments, _ in examples}))
    rows: dict[Atom, dict[Atom, Atom]] = {}
    for arguments, result in examples:
        if result is not None:
            rows.setdefault(arguments[outer], {})[arguments[1 - outer]] = result
    chain = _lookup(graph, nodes[outer], {})
    for key in in_order(rows):
        test = graph.apply(Op.EQ, nodes[outer], graph.const(key))
        chain = graph.apply(Op.IF, test, _lookup(graph, nodes[1 - outer], rows[key]), chain)
    return chain


def _lookup(graph: Graph, node: Node, entries: dict[Atom, Atom]) -> Node:
    return graph.apply(Op.LOOKUP, node, table=Lookup({key: entries[key] for key in in_order(entries)}))
