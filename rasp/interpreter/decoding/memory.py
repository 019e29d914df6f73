"""What an attention keeps of earlier positions while a decoder generates.

Positions are filed by their side of the condition's equalities. Within a file, those that differ only in what the
condition compares, such as the A of `A(j) < B(i)`, form a class, which a `BoxTree` keeps in order. So a step costs a
search in each class of one file. Under a score `f(i) * g(j) + h(j)` each file also has a hull, which names the classes
that can win.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from rasp.graph.conditions import MASKS, Conjunction, Window, conjuncts, formula, sort_by_shape
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Node, Op, Reducer, identity
from rasp.graph.separation import ProductForm
from rasp.interpreter.decoding.box_tree import BoxTree, Group
from rasp.interpreter.decoding.hull import UpperHull
from rasp.interpreter.decoding.scalars import Failure, Snapshot, Summary, Value, outcome
from rasp.interpreter.pairs.formulas import Formulas, Test, shape

_Classes = dict[object, BoxTree]
_PICKING = frozenset({Reducer.LEFTMOST, Reducer.RIGHTMOST})


class PastChanged(Exception):
    """The newest position may make faults of earlier ones."""


class _Expression:
    def __init__(self, formulas: Formulas, root: Node) -> None:
        self._root = root
        parts = formulas.parts(root)
        self._operations = [part for part in parts if isinstance(part, Apply) and part.pairwise]
        self._keys = {part: part.sequence for part in parts if isinstance(part, Key)}
        self.at_i = [part for part in parts if not part.pairwise]
        self.at_j = list(self._keys.values())

    def __call__(self, i: Snapshot, j: Snapshot, position: int) -> Value:
        done = {node: i[node] for node in self.at_i}
        for key, sequence in self._keys.items():
            done[key] = j[sequence]
        for node in self._operations:
            args = [done[arg] for arg in node.args]
            done[node] = args[0] if isinstance(node, Test) else outcome(node, args, position)
        return done[self._root]


class AttentionMemory:
    def __init__(self, formulas: Formulas, node: Attend, now: Snapshot) -> None:
        """`now` always holds each sequence's value at the newest position."""
        self._node, self._now = node, now
        holds = formulas.of(node.condition)
        self._condition, self._value = _Expression(formulas, node.condition), _Expression(formulas, node.value)
        self._remembered = formulas.needs(node)
        # A strict connective lets a fault through from outside the mask.
        self._strict = any(isinstance(part, Apply) and part.strict for part in formula(node.condition))
        masks = [test for test in formulas.tests(holds) if test.shape.window is not None]
        self._fragile = {read for part in ([node.condition] if self._strict else masks) for read in formulas.read(part)}
        windows = [(window & MASKS["j<=i"], inside) for window, inside in formulas.windows(holds)]
        self._parts = [_Part(formulas, node, window, inside) for window, inside in windows if not window.empty]

    def step(self, position: int) -> Value:
        node, now = self._node, self._now
        if _any_fault(now, self._fragile) or (self._strict and type(self._condition(now, now, position)) is Failure):
            raise PastChanged
        newest = {read: now[read] for read in self._remembered}
        summary = Summary(node.reducer)
        failures = [failure for part in self._parts if (failure := part.step(newest, now, position, summary))]
        if failures or not summary.count:
            return failures[0] if failures else now[node.default]
        return self._value(now, summary.item, position) if node.reducer in _PICKING else summary.result(node, position)


class _Part:
    """One window of the condition."""

    def __init__(self, formulas: Formulas, node: Attend, window: Window, inside: Node) -> None:
        self._reducer, self._window = node.reducer, window
        parts = _sorted_conjuncts(formulas, inside)
        self._equalities = [compared for compared in parts.comparisons.values() if compared.op is Op.EQ]
        rest = [*parts.rest, *(part for part, compared in parts.comparisons.items() if compared.op is not Op.EQ)]
        self._whole = _Expression(formulas, inside)
        self._query, self._key, self._rest = (
            _Expression(formulas, formulas.graph.all_of(tests)) for tests in (parts.queries, parts.keys, rest)
        )
        self._value = _Expression(formulas, node.value)
        self._late_value = node.reducer not in _PICKING and not isinstance(node.value, Key | Const)
        self._value_reads = self._value.at_j if self._late_value else []
        tests = formulas.tests(formulas.graph.all_of(rest))
        others = (_Expression(formulas, test) for test in tests if test.shape.compared is None)
        self._class_reads = [*(read for other in others for read in other.at_j), *self._value_reads]
        orders = [order for test in tests if (order := test.shape.compared) and order.key not in self._class_reads]
        self._axes = list(dict.fromkeys(order.key for order in orders))
        self._cuts = [(self._axes.index(order.key), order.query) for order in orders]
        self._recent: deque[tuple[int, Snapshot]] = deque()
        self._files: dict[tuple[Any, ...], _Classes] = {}
        self._form = _form_for_hulls(formulas, node)
        self._hulls: dict[tuple[Any, ...], UpperHull] = {}
        self._doubtful: _Classes = {}  # positions with a fault or a NaN, which only the whole condition can judge

    def step(self, newest: Snapshot, now: Snapshot, position: int, summary: Summary) -> Failure | None:
        """Adds the selected positions to `summary`, or gives the condition's fault."""
        window, recent = self._window, self._recent
        recent.append((position, newest))
        if window.first == -math.inf and recent[0][0] <= position + window.last:
            self._admit(*recent.popleft(), now)
        elif recent[0][0] < position + window.first:
            recent.popleft()
        if not self._query(now, now, position):
            return None
        for test, groups in self._candidates(now, position):
            for j, own in groups:
                holds = test(now, j, position)
                if isinstance(holds, Failure):
                    return holds
                if not holds:
                    continue
                if self._late_value:
                    summary.add(self._value(now, j, position), own.position, own.count)
                else:
                    summary.merge(own)
        return None

    def _candidates(self, now: Snapshot, position: int) -> Iterator[tuple[_Expression, Iterable[Group]]]:
        """Groups of positions, with the test that they have yet to pass."""
        if self._window.first > -math.inf:
            inside = [(at, j) for at, j in self._recent if at <= position + self._window.last]
            yield self._whole, ((j, self._alone(at, j, now)) for at, j in inside)
            return
        test, trees = self._trees(now)
        cuts = [(axis, now[query]) for axis, query in self._cuts if type(now[query]) is not Failure]
        for tree in trees:
            yield test, tree.groups(cuts)
        for tree in self._doubtful.values():
            yield self._whole, tree.groups(())

    def _trees(self, now: Snapshot) -> tuple[_Expression, Iterable[BoxTree]]:
        if _any_fault(now, self._whole.at_i):
            return self._whole, chain.from_iterable(file.values() for file in self._files.values())
        file = self._files.get(label := tuple([now[compared.query] for compared in self._equalities]), {})
        if file and self._form and not isinstance(f := now[self._form.f], Failure):
            return self._rest, map(file.__getitem__, self._hulls[label].highest(int(f)))
        return self._rest, file.values()

    def _admit(self, position: int, j: Snapshot, now: Snapshot) -> None:
        if not self._key(now, j, position):
            return
        label = tuple([j[compared.key] for compared in self._equalities])
        point = tuple([j[axis] for axis in self._axes])
        line: list[Any] = [j[self._form.g], j[self._form.h]] if self._form else []
        faulty = _any_fault(j, self._whole.at_j) or Failure in map(type, (*line, *point))
        if faulty or any(value != value for value in label + point):
            classes, reads, point = self._doubtful, self._whole.at_j + self._value_reads, ()
        else:
            classes, reads = self._files.setdefault(label, {}), self._class_reads
        values = [None if isinstance(value := j[read], Failure) else identity(value) for read in reads]
        key = (*values, *[type(coordinate) is str for coordinate in point])
        if line and classes is not self._doubtful:
            self._hulls.setdefault(label, UpperHull()).add(line[0], line[1], key)
        if key in classes:
            classes[key].add(point, j, self._alone(position, j, now))
        else:
            classes[key] = BoxTree(point, j, self._alone(position, j, now))

    def _alone(self, position: int, j: Snapshot, now: Snapshot) -> Summary:
        summary = Summary(self._reducer)
        summary.add(j if self._reducer in _PICKING else self._late_value or self._value(now, j, position), position)
        return summary


def _form_for_hulls(formulas: Formulas, node: Attend) -> ProductForm | None:
    """The form of an integer score, if all of a file matches. If not, the best match may be off the hull."""
    top = formulas.top_score(node)
    if top is None or top.value.kind not in Kind.WHOLE:
        return None
    for _, inside in formulas.windows(formulas.of(top.condition)):
        parts = _sorted_conjuncts(formulas, inside)
        if parts.rest or any(compared.op is not Op.EQ for compared in parts.comparisons.values()):
            return None
    return formulas.product_form(top.value)


def _sorted_conjuncts(formulas: Formulas, inside: Node) -> Conjunction:
    return sort_by_shape({part: shape(part) for part in conjuncts(formulas.graph, inside)})


def _any_fault(values: Snapshot, nodes: Iterable[Node]) -> bool:
    return Failure in map(type, map(values.__getitem__, nodes))
