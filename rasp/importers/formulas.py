"""Finds a short formula for a Python function whose results are known.

A table of the results would always do, but a model pays for each table with layers and with a dimension per value. So
candidates come from tracing the function and from fitting its results: a constant, a copy, a linear function, a
comparison. The shortest that gives every result, in value and in type, is taken.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import product
from operator import attrgetter
from typing import Any

import numpy as np

from rasp.errors import RaspError
from rasp.graph.graph import Graph
from rasp.graph.nodes import KIND_OF_TYPE, Apply, Const, Kind, Lookup, Node, Op, walk
from rasp.graph.operators import COMPARISONS
from rasp.graph.values import in_order, outcome
from rasp.importers.tracing import traced
from rasp.words import Atom

Example = tuple[tuple[Atom, ...], Atom | None]  # arguments and their result, with None for an exception

_FITTED_EXAMPLES = 200
_CONTINUOUS = {Op.ADD, Op.SUB, Op.MUL, Op.NEG, Op.MIN, Op.MAX}
_LARGEST_DRIFT = 1e-6  # A float that moves by more than this share when its arguments are nudged has jumped.


class Formula:
    """An expression over placeholders for the arguments."""

    def __init__(self, root: Node, parameters: Sequence[Node]) -> None:
        self._root, self._parameters = root, parameters
        nodes = list(walk([root]))
        self._constants: dict[Node, Atom | None] = {node: node.value for node in nodes if isinstance(node, Const)}
        self._steps = [node for node in nodes if isinstance(node, Apply)]
        self.size = sum(1 + (len(step.table.entries) if step.table else 0) for step in self._steps)

    def over(self, graph: Graph, arguments: Sequence[Node]) -> Node:
        nodes = dict(zip(self._parameters, arguments))
        nodes |= {node: graph.const(value) for node, value in self._constants.items() if value is not None}
        for step in self._steps:
            nodes[step] = graph.apply(step.op, *(nodes[arg] for arg in step.args), table=step.table)
        return nodes[self._root]

    def fits(self, examples: Sequence[Example]) -> bool:
        results = ((self._values(arguments)[self._root], wanted) for arguments, wanted in examples)
        return all(got == wanted and type(got) is type(wanted) for got, wanted in results)

    def outcomes(self) -> list[Atom]:
        """All its results, if it is a test or a choice among constants, and otherwise none."""
        found: list[Atom] = []
        for node in walk([self._root], inputs=_branches):
            if isinstance(node, Const):
                found.append(node.value)
            elif isinstance(node, Apply) and node.op is Op.INDICATOR:
                found += [0, 1]
            elif node.kind is Kind.BOOL:
                found += [False, True]
            elif not _branches(node):
                return []
        return found

    def error(self, errors: Sequence[float], examples: Sequence[Example], exhaustive: bool) -> float:
        """How far the result may lie from Tracr's. It refuses if the arguments' last digits could decide something."""
        if not any(errors):
            return 0.0
        if not exhaustive:
            for step in self._steps:
                if step.op not in _CONTINUOUS and not (step.op is Op.DIV and isinstance(step.args[1], Const)):
                    raise depends_on_rounding()
            return max(errors)
        worst = 0.0
        rows: list[Sequence[Any]] = [arguments for arguments, _ in examples]
        for atoms in rows:
            nudged = ([atom, atom - by, atom + by] if by else [atom] for atom, by in zip(atoms, errors))
            runs = [self._values(row) for row in product(*nudged)]
            for step in self._steps:
                _require_steady(step, runs)
            if isinstance(result := runs[0][self._root], float):
                drift = max(abs(run[self._root] - result) for run in runs)
                worst = max(worst, drift and drift + math.ulp(result))
        return worst

    def _values(self, arguments: Sequence[Atom]) -> dict[Node, Any]:
        values = self._constants | dict(zip(self._parameters, arguments))
        for step in self._steps:
            values[step] = outcome(step, [values[arg] for arg in step.args])
        return values


def _branches(node: Node) -> tuple[Node, ...]:
    return node.args[1:] if isinstance(node, Apply) and node.op is Op.IF else ()


def depends_on_rounding() -> RaspError:
    return RaspError(
        "it reads a mean of floats, and the last digits of that mean could change its result",
        hint="Tracr rounds after each addition, and rasp once. Average integers, and scale the mean afterwards.",
    )


def _require_steady(step: Apply, runs: Sequence[dict[Node, Any]]) -> None:
    """A test must also keep its distance: `x == 0.3` is false at three points near 0.3, and true between them."""
    first, *others = (run[step] for run in runs)
    for other in others:
        are_floats = isinstance(first, float) and isinstance(other, float)
        if other != first and not (are_floats and abs(other - first) <= _LARGEST_DRIFT * max(1, abs(first))):
            raise depends_on_rounding()
    if step.op in COMPARISONS or step.op is Op.TRUTH:
        sides = [[*(run[arg] for arg in step.args), 0][:2] for run in runs]
        gaps = [
            left - right for left, right in sides if isinstance(left, int | float) and isinstance(right, int | float)
        ]
        if gaps and max(gaps) > min(gaps) and min(map(abs, gaps)) <= max(gaps) - min(gaps):
            raise depends_on_rounding()


def shortest_formula(
    function: Callable[..., Any], atom_of: Callable[[Any], Atom | None], examples: Sequence[Example], fit: bool
) -> Formula | None:
    """Of those that give all the examples. `fit` needs them to leave out no arguments that can occur."""
    graph, columns = Graph(), list(zip(*(arguments for arguments, _ in examples)))
    kinds = (reduce(Kind.__or__, map(KIND_OF_TYPE.__getitem__, set(map(type, column)))) for column in columns)
    parameters = [Node(kind, False, None) for kind in kinds]
    guesses = [traced(graph, function, parameters, atom_of)]
    known = [(arguments, result) for arguments, result in examples if result is not None]
    if fit and len(known) == len(examples):
        guesses += _fits(graph, parameters, columns, [result for _, result in known])
    formulas = [Formula(guess, parameters) for guess in dict.fromkeys(guesses) if guess]
    return next((formula for formula in sorted(formulas, key=attrgetter("size")) if formula.fits(examples)), None)


def _fits(graph: Graph, parameters: list[Node], columns: list[Any], results: list[Atom]) -> Iterator[Node]:
    yield graph.const(results[0])
    yield from parameters
    numeric = [place for place, parameter in enumerate(parameters) if parameter.kind in Kind.NUMBER]
    types = set(map(type, results))
    if types in ({int}, {float}):
        for places in [[place] for place in numeric] + [numeric] * (len(numeric) > 1):
            yield from _linear(graph, [parameters[k] for k in places], [columns[k] for k in places], results)
    if len(numeric) == 2:
        yield from (graph.apply(op, *parameters) for op in (Op.MIN, Op.MAX))
    if types in ({bool}, {int}) and set(results) == {0, 1}:
        tests = [membership(graph, one, dict(zip(column, results))) for one, column in zip(parameters, columns)]
        tests += _comparisons(graph, parameters, columns, results) if len(parameters) == 2 else ()
        yield from tests if types == {bool} else (graph.apply(Op.INDICATOR, test) for test in tests)


def _linear(graph: Graph, terms: list[Node], columns: list[Any], results: list[Any]) -> Iterator[Node]:
    stride = 1 + len(results) // _FITTED_EXAMPLES
    rows = [row[::stride] for row in (*columns, [1] * len(results), results)]
    if not all(abs(number) < 1 << 53 for row in rows for number in row):
        return
    solution = np.linalg.lstsq(np.array(rows[:-1], float).T, np.array(rows[-1], float))[0].tolist()
    factors = [round(factor) if type(results[0]) is int else round(factor, 9) for factor in solution]
    total = None
    # The constant goes first only where nothing else is positive, as in `9 - x`.
    for factor, term in sorted(zip(factors, [*terms, graph.const(1)]), key=lambda part: part[0] < 0):
        if factor:
            size = factor if total is None else abs(factor)
            part = term if repr(size) == "1" else graph.apply(Op.MUL, graph.const(size), term)
            total = part if total is None else graph.apply(Op.ADD if factor > 0 else Op.SUB, total, part)
    if total:
        yield total


def _comparisons(graph: Graph, parameters: list[Node], columns: list[Any], results: list[Atom]) -> list[Node]:
    """Such as `x < y`, and between integers `x == y + 2`."""
    left, right = parameters
    tests = [graph.apply(op, left, right) for op in (Op.EQ, Op.NE, Op.LT, Op.LE, Op.GT, Op.GE, Op.AND, Op.OR)]
    if left.kind in Kind.WHOLE and right.kind in Kind.WHOLE:
        gaps = [one - other for one, other, result in zip(*columns, results) if result]
        for op, gap in ((Op.EQ, gaps[0]), (Op.LE, max(gaps)), (Op.GE, min(gaps))):
            tests.append(
                graph.apply(op, left, graph.apply(Op.ADD if gap > 0 else Op.SUB, right, graph.const(abs(gap))))
            )
    return tests


def membership(graph: Graph, node: Node, verdicts: dict[Atom, Any]) -> Node:
    """A test that holds for the node's atoms whose verdict is true, and fails for its others."""
    inside, outside = (in_order(atom for atom in verdicts if bool(verdicts[atom]) is side) for side in (True, False))
    if not (inside and outside):
        return graph.const(bool(inside))
    if node.kind is Kind.BOOL:
        return node if inside[0] else graph.apply(Op.NOT, node)
    inside, outside = ([int(atom) if isinstance(atom, bool) else atom for atom in side] for side in (inside, outside))
    for op, atoms in ((Op.EQ, inside), (Op.NE, outside)):
        if len(atoms) == 1:
            return graph.apply(op, node, graph.const(atoms[0]))
    if not isinstance(inside[0], str):
        for op, ordered, edge in ((Op.LE, inside + outside, inside[-1]), (Op.GE, outside + inside, inside[0])):
            if ordered == in_order(ordered):
                return graph.apply(op, node, graph.const(edge))
    return graph.apply(Op.IN, node, table=Lookup(dict.fromkeys(inside, True)))
