"""Writes a table over some variables as an expression.

It asks one test at a time, the one that best parts the results, and so builds a tree of conditionals. Between Booleans
those are `and` and `or`. Cases that never arise are free to make it shorter. A variable with many values and as many
results becomes a lookup.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations, islice

import numpy as np
from numpy.typing import NDArray

from rasp.automata.tables import Codes
from rasp.decompiler.cases import BOOLEANS, Coding, Variable
from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Const, Kind, Lookup, Node, Op, identity
from rasp.graph.operators import NEGATED
from rasp.words import Atom

_MOST_BRANCHES = 3  # past this, a lookup reads better than conditionals
_MOST_PAIRS = 28

Flags = NDArray[np.bool_]
# Where it holds, and how to make its node.
_Test = tuple[Flags, partial[Node]]


class Writer:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.named: set[Node] = set()
        self._opposites: dict[Node, Node] = {}
        self._lookups: dict[object, Lookup] = {}

    def apply(self, op: Op, *args: Node | Atom) -> Node:
        return self.graph.apply(op, *(arg if isinstance(arg, Node) else self.graph.const(arg) for arg in args))

    def negated(self, node: Node) -> Node:
        if node in self._opposites:
            return self._opposites[node]
        tests_token = self.apply(Op.STR, self.graph.token) in node.inputs  # `not Q_a(i)` is shorter than with `!=`
        if isinstance(node, Apply) and node.op in NEGATED and node not in self.named and not tests_token:
            return self.apply(NEGATED[node.op], *node.args)
        return self.apply(Op.NOT, node)

    def chosen(self, test: Node, then: Node, otherwise: Node) -> Node:
        graph = self.graph
        if then is otherwise:
            return then
        if then.kind is Kind.BOOL and otherwise.kind is Kind.BOOL:
            if isinstance(then, Const):
                parts = (Op.OR, test, otherwise) if then is graph.true else (Op.AND, self.negated(test), otherwise)
                return self._joined(*parts)
            if isinstance(otherwise, Const):
                parts = (Op.OR, self.negated(test), then) if otherwise is graph.true else (Op.AND, test, then)
                return self._joined(*parts)
            if then is self.negated(otherwise):
                return self.apply(Op.NE, test, otherwise)
        return self.apply(Op.IF, test, then, otherwise)

    def _joined(self, op: Op, first: Node, rest: Node) -> Node:
        """`a and (b and c)` is grouped to the left, where it needs no brackets."""
        later = []
        while isinstance(rest, Apply) and rest.op is op and rest not in self.named:
            later.append(rest.args[1])
            rest = rest.args[0]
        for part in [rest, *reversed(later)]:
            first = self.apply(op, first, part)
        return first

    def written(self, coding: Coding, results: Sequence[Node | Atom]) -> Node:
        """It is `results[code]` in each case. The cases must determine the code."""
        leaves = [result if isinstance(result, Node) else self.graph.const(result) for result in results]
        first = {leaf: code for code, leaf in reversed(list(enumerate(leaves)))}
        coding = Coding(coding.joint, np.array([first[leaf] for leaf in leaves])[coding.codes]).reduced()
        return self._tree(coding.joint.variables, coding.joint.cases, coding.codes, leaves)

    def _tree(self, variables: Sequence[Variable], cases: Codes, codes: Codes, leaves: Sequence[Node]) -> Node:
        results = np.unique(codes)
        if len(results) == 1:
            return leaves[int(results[0])]
        mixed = _mixed(codes)
        holds, make = min(self._tests(variables, cases, codes), key=lambda test: _left(codes, test[0]))
        sizes = [len(np.unique(column)) for column in cases.T]
        if max(sizes) > _MOST_BRANCHES and (len(results) > _MOST_BRANCHES or _left(codes, holds) > 0.75 * mixed):
            if len({variable.node.pairwise for variable in variables}) > 1:
                return self._by_number(variables, cases, codes, leaves)
            place = min((size, at) for at, size in enumerate(sizes) if size > 1)[1]
            if variables[place].values is not BOOLEANS:
                return self._switch(variables, place, cases, codes, leaves)
            holds, make = cases[:, place] == 1, partial(self._among, variables[place], [1])
        then, otherwise = (self._tree(variables, cases[side], codes[side], leaves) for side in (holds, ~holds))
        return self.chosen(make(), then, otherwise)

    def _by_number(self, variables: Sequence[Variable], cases: Codes, codes: Codes, leaves: Sequence[Node]) -> Node:
        """A condition on i and j as a list of the cases in which it holds, each written as one number."""
        number, numbers = None, np.zeros(len(cases), object)
        for variable, column in zip(variables, cases.T):
            size, digit = len(variable.values), variable.node
            if isinstance(variable.values[0], str):
                places: dict[Atom, Atom] = dict(zip(variable.values, range(size)))
                digit = self.graph.apply(Op.LOOKUP, digit, table=self._lookup(places))
            number = self.apply(Op.ADD, self.apply(Op.MUL, size, number), digit) if number else digit
            numbers = numbers * size + column.astype(object)
        assert number
        holds = np.array([leaf is self.graph.true for leaf in leaves])[codes]
        return self.graph.apply(Op.IN, number, table=self._lookup(dict.fromkeys(numbers[holds].tolist(), True)))

    def _switch(
        self, variables: Sequence[Variable], place: int, cases: Codes, codes: Codes, leaves: Sequence[Node]
    ) -> Node:
        variable, order = variables[place], np.argsort(cases[:, place], kind="stable")
        present, starts = np.unique(cases[order, place], return_index=True)
        entries = {
            variable.values[code]: self._tree(variables, cases[rows], codes[rows], leaves)
            for code, rows in zip(present.tolist(), np.split(order, starts[1:]))
        }
        # Every value has an entry, so that no part of an expression can hold a fault.
        entries = dict.fromkeys(variable.values, leaves[int(codes[0])]) | entries
        constants = {value: entry.value for value, entry in entries.items() if isinstance(entry, Const)}
        if len(constants) == len(entries):
            if all(identity(value) == identity(entry) for value, entry in constants.items()):
                return variable.node
            return self.graph.apply(Op.LOOKUP, variable.node, table=self._lookup(constants))
        result = self.graph.apply(Op.LOOKUP, variable.node, table=self._lookup({}))
        for value, entry in entries.items():
            result = self.apply(Op.IF, self.apply(Op.EQ, variable.node, value), entry, result)
        return result

    def _tests(self, variables: Sequence[Variable], cases: Codes, codes: Codes) -> Iterator[_Test]:
        """Each parts the cases in two. The simplest come first, and win ties."""
        varying = [(variable, column) for variable, column in zip(variables, cases.T) if np.ptp(column)]
        pairs = list(islice(combinations(varying, 2), _MOST_PAIRS))
        for (one, ones), (other, others) in pairs:
            between = ones != others
            one_form = one.threshold and other.threshold and one.threshold.form == other.threshold.form
            if one_form and between.any() and len(np.unique(codes[~between])) == 1:
                yield between, partial(self._between, one, other)
        for variable, column in varying:
            present = np.unique(column)
            yield column == present[-1], partial(self._among, variable, present[-1:].tolist())
            for code in np.unique(codes)[: _MOST_BRANCHES * (len(present) > 2)]:
                some = np.unique(column[codes == code])
                for chosen in (some, np.setdiff1d(some, column[codes != code])):
                    if 0 < len(chosen) < len(present):
                        yield np.isin(column, chosen), partial(self._among, variable, chosen.tolist())
        for (one, ones), (other, others) in pairs:
            if type(one.values[0]) is type(other.values[0]):
                places = {value: code for code, value in enumerate(one.values)}
                equal = ones == np.array([places.get(value, -1) for value in other.values])[others]
                if 0 < equal.sum() < len(equal) and _left(codes, equal) == 0:
                    yield equal, partial(self.apply, Op.EQ, one.node, other.node)

    def _between(self, *thresholds: Variable) -> Node:
        """That a form reaches the lower of two thresholds, and not the higher."""
        (low, lower), (high, higher) = sorted((x.threshold.level, x.node) for x in thresholds if x.threshold)
        if high == low + 1 and isinstance(higher, Apply):
            return self.apply(Op.EQ, higher.args[0], low)
        return self.apply(Op.AND, lower, self.negated(higher))

    def _among(self, variable: Variable, codes: Sequence[int]) -> Node:
        if variable.values is BOOLEANS:
            return variable.node
        if 2 * len(codes) > len(variable.values):
            return self.negated(self._among(variable, sorted(set(range(len(variable.values))) - set(codes))))
        if len(variable.values) == 2:
            tests = [self.apply(Op.EQ, variable.node, value) for value in variable.values]
            self._opposites.update(zip(tests, tests[::-1]))
        if len(codes) == 1:
            return self.apply(Op.EQ, variable.node, variable.values[codes[0]])
        table = self._lookup({variable.values[code]: True for code in codes})
        return self.graph.apply(Op.IN, variable.node, table=table)

    def _lookup(self, entries: dict[Atom, Atom]) -> Lookup:
        """Equal tables are one object, so that equal lookups are one node."""
        return self._lookups.setdefault(repr(entries), Lookup(entries))


def _mixed(codes: Codes) -> float:
    """0 if all the codes are equal, and more the more there is left to tell apart."""
    counts = np.unique(codes, return_counts=True)[1]
    return float(np.sqrt(len(codes) ** 2 - (counts**2).sum()))


def _left(codes: Codes, holds: Flags) -> float:
    return _mixed(codes[holds]) + _mixed(codes[~holds])
