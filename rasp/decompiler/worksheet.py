"""The program while it is being read: its graph, variables, counts and names, and the steps from tables to tables."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import count
from typing import Any

import numpy as np

from rasp.automata.tables import Undecided
from rasp.decompiler.arithmetic import Number, Numbers
from rasp.decompiler.cases import (
    BOOLEANS,
    NO_VARIABLES,
    Coding,
    Joint,
    Reachable,
    Table,
    Variable,
    numbered,
    reached,
    require_few,
    traced,
)
from rasp.decompiler.expressions import Writer
from rasp.decompiler.forms import Facts, Form, Rational, Share, Threshold, Whole, absolute
from rasp.decompiler.rounding import Rounded
from rasp.graph.graph import Graph
from rasp.graph.nodes import Attend, Const, Node, Op, Reducer
from rasp.transformer.floats import format_of
from rasp.transformer.masks import Mask
from rasp.transformer.weights import Weights
from rasp.words import Atom

_MOST_WORK = 50_000  # operations on forms, each of some tens of microseconds
_MASKS = {Mask.BEFORE: Op.LT, Mask.UP_TO: Op.LE, Mask.AFTER: Op.GT, Mask.FROM: Op.GE}


class NeedsLength(Undecided):
    """The model counts, or reads the position, so what it computes can be known only up to some length."""


class Worksheet(Writer):
    def __init__(
        self,
        graph: Graph,
        weights: Weights,
        length: int | None,
        reachable: Reachable | None,
        best_rank_only: bool = False,
    ) -> None:
        """`best_rank_only` takes a head's lesser ranks of keys as one. That is a guess, for the caller to check."""
        super().__init__(graph)
        self.dtype, self.floats, self.bos = weights.dtype, format_of(weights.dtype), int(weights.bos)
        # Such a model counts, so it is best written without `rightmost`, which crasp lacks.
        self.prefers_crasp = length is not None and (weights.bos or {"power": 2} in weights.header["positions"])
        self.notes: dict[Node, tuple[str, str]] = {}  # a name and a comment
        self.place = ""  # the part of the model that is being read
        self.best_rank_only, self.has_lesser_ranks = best_rank_only, False
        self.limit, self._reachable = length, reachable
        self._serials = count()
        self._wholes: dict[Node, Whole] = {}
        self._shares: dict[tuple[Form, Form], Share] = {}
        self._variables: dict[object, Variable] = {}
        self._joints: dict[frozenset[Variable], Joint] = {}
        self._counters: dict[Node, str] = {}  # the head that made each count
        self._work = 0

    @property
    def length(self) -> int:
        if self.limit is None:
            raise NeedsLength(
                "the model counts or reads positions, and has no max_len up to which its rounding could be followed"
            )
        return self.limit

    def note(self, node: Node, name: str, comment: str) -> Node:
        """Equal sequences are one node, which keeps its first name."""
        if not isinstance(node, Const):
            self.notes.setdefault(node, (name, comment))
            self.named.add(node)
        return node

    def attend(
        self, reducer: Reducer, mask: Mask, condition: Node, value: Node | None = None, default: Node | None = None
    ) -> Node:
        graph = self.graph
        visible = self.apply(_MASKS[mask], graph.key(graph.position), graph.position) if mask in _MASKS else graph.true
        return graph.attend(reducer, graph.all_of([visible, condition]), value, default)

    def whole(self, node: Node, high: int, counted: Node | None = None, lag: int | None = None) -> Form:
        return Form.of(self._wholes.setdefault(node, Whole(node, 0, high, next(self._serials), counted, lag)))

    @property
    def position(self) -> Form:
        """As the model has it, which counts the start token."""
        return self.whole(self.graph.position, self.length - 1) + self.bos

    def square(self, form: Form) -> Form:
        node = self.node_of(form)
        return self.whole(self.apply(Op.MUL, node, node), int(Facts((), {}).magnitude(form)) ** 2)

    def count(self, mask: Mask, counted: Node) -> Form:
        """Of the tokens at which that sequence holds."""
        if mask.causal:
            return self.count_before(int(mask.strict), counted)
        return self._tally(self.attend(Reducer.COUNT, mask, self.graph.key(counted)), counted, None)

    def count_before(self, lag: int, counted: Node) -> Form:
        """Under the mask j <= i - lag."""
        graph = self.graph
        if lag > 1:
            visible = self.apply(Op.LE, graph.key(graph.position), self.apply(Op.SUB, graph.position, lag))
            return self._tally(graph.attend(Reducer.COUNT, graph.all_of([visible, graph.key(counted)])), counted, lag)
        if counted is graph.true:
            return self.position + (1 - self.bos - lag)
        return self._tally(
            self.attend(Reducer.COUNT, Mask.BEFORE if lag else Mask.UP_TO, graph.key(counted)), counted, lag
        )

    def _tally(self, node: Node, counted: Node, lag: int | None) -> Form:
        if counted is self.graph.false:
            return Form()
        self._counters.setdefault(node, self.place)
        most = max(0, self.length - (lag or 0))
        return self.whole(self.note(node, "tally", f"Counted by {self.place}."), most, counted, lag)

    def share(self, total: Form, size: Form, values: Sequence[Rational]) -> Form:
        """The mean of positions that hold those values."""
        low, high = Fraction(min(*values, 0)), Fraction(max(*values, 0))
        new = Share(total, size, self.length + self.bos, low, high, next(self._serials))
        return Form.of(self._shares.setdefault((total, size), new))

    def node_of(self, form: Form) -> Node:
        """Of a form in whole numbers, with whole factors."""
        parts = [(x.node, int(factor)) for x, factor in form.terms if isinstance(x, Whole)]
        total = None
        for node, factor in sorted(parts, key=lambda part: part[1] < 0):
            size = abs(factor) if total else factor
            term = node if size == 1 else self.apply(Op.MUL, size, node)
            total = self.apply(Op.ADD if factor > 0 else Op.SUB, total, term) if total else term
        constant = int(form.constant)
        if total and constant:
            return self.apply(Op.ADD if constant > 0 else Op.SUB, total, abs(constant))
        return total or self.graph.const(constant)

    def variable(self, node: Node, values: Sequence[Atom]) -> Variable:
        return self._variables.setdefault(
            (node, values if isinstance(values, range) else tuple(values)), Variable(node, values)
        )

    def _tested(self, threshold: Threshold) -> Variable:
        if threshold not in self._variables:
            node = self.node_of(threshold.form)
            if isinstance(node, Attend) and threshold.level == 1:
                comment = f"Whether {self._counters[node]} finds such a token."
                node = self.note(self.graph.attend(Reducer.EXISTS, node.condition), "seen", comment)
            else:
                if len(threshold.form.terms) > 1:
                    self.note(node, "balance", f"The sum that decides a step of {self.place}.")
                node = self.apply(Op.GE, node, threshold.level)
            self._variables[threshold] = Variable(node, BOOLEANS, threshold=threshold)
        return self._variables[threshold]

    def joint(self, variables: Iterable[Variable | None]) -> Joint:
        distinct = frozenset(variable for variable in variables if variable)
        if distinct not in self._joints:
            self._joints[distinct] = self._new_joint(sorted(distinct, key=lambda variable: variable.serial))
        return self._joints[distinct]

    def _new_joint(self, variables: Sequence[Variable]) -> Joint:
        if not variables:
            return NO_VARIABLES
        if self._reachable:
            with suppress(Undecided):
                return reached(variables, self._reachable)
            self._reachable = None
        return traced(variables)

    def tabled(self, joint: Joint, entries: Iterable[Hashable], note: tuple[str, str] | None = None) -> Table:
        """From an entry for each case. If that takes several variables, a new one stands for them."""
        distinct, codes = numbered(entries)
        sizes = [absolute(entry.form.constant) for entry in distinct if isinstance(entry, Number)]
        if len(sizes) == 2 and sizes[0] > sizes[1]:  # True stands for the number that is further from 0
            distinct, codes = distinct[::-1], 1 - codes
        coding = Coding(joint, codes).reduced()
        variables = coding.joint.variables
        if len(variables) > 1:
            values = BOOLEANS if len(distinct) == 2 else range(len(distinct))
            variable = Variable(self.written(coding, values), values, coding)
            if note:
                self.note(variable.node, note[0], f"{note[1]} {legend(values, distinct)}")
            return Table(variable, distinct)
        if not variables:
            return Table(None, distinct)
        # A value that never arises may have any entry.
        return Table(
            variables[0], [distinct[coding.by_case.get((code,), 0)] for code in range(len(variables[0].values))]
        )

    def settled(self, tables: Sequence[Table], compute: Callable[[Joint, list[Facts]], Any]) -> tuple[Joint, Any]:
        """What `compute` gives once the cases settle every test that it asks about."""
        variables = [table.variable for table in tables]
        while True:
            joint = self.joint(variables)
            unsettled: dict[Threshold, None] = {}
            tests = {at: part.threshold for at, part in enumerate(joint.variables) if part.threshold}
            kinds, codes = numbered(map(tuple, joint.cases[:, list(tests)].tolist()))
            facts = [Facts(zip(tests.values(), outcomes), unsettled) for outcomes in kinds]
            try:
                result = compute(joint, [facts[code] for code in codes])
            except Undecided:
                if not unsettled:  # otherwise it may come of a wrong guess
                    raise
            if not unsettled:
                return joint, result
            self.spend(len(unsettled) + len(joint.cases))
            # Those that the variables were traced back to must stay, though the new ones leave less room for that.
            variables = [*joint.variables, *map(self._tested, unsettled)]

    def computed(self, tables: Sequence[Table], step: Callable[[Numbers], Any], width: int = 1) -> tuple[Joint, Any]:
        """`step` is given the tables' numbers side by side, and makes up to `width` of its own in each case."""

        def compute(joint: Joint, facts: list[Facts]) -> Any:
            require_few(len(joint.cases) * max(len(tables), width))
            shape = len(joint.cases), len(tables)
            constants, forms = Rounded(np.zeros(shape, self.dtype), np.zeros(shape)), {}
            for column, table in enumerate(tables):
                codes = joint.codes(table.variable)
                constants.middle[:, column] = np.array([float(x.form.constant) for x in table.entries])[codes]
                constants.radius[:, column] = np.array([x.radius for x in table.entries])[codes]
                for row in np.flatnonzero(np.array([bool(x.form.terms) for x in table.entries])[codes]).tolist():
                    forms[row, column] = table.entries[codes[row]]
            self.spend(len(forms) * width)
            return step(Numbers(constants, {}, facts).replaced(constants, forms))

        return self.settled(tables, compute)

    def column(
        self, tables: Sequence[Table], step: Callable[[Numbers], Numbers], note: tuple[str, str] | None, width: int = 1
    ) -> Table:
        """The table of a step that gives one number."""
        joint, numbers = self.computed(tables, step, width)
        return self.tabled(joint, (number for (number,) in numbers.pinned().rows()), note)

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > _MOST_WORK:
            raise Undecided("the model's counts fall into more cases than can be followed")


def legend(values: Sequence[Atom], entries: Sequence[Any]) -> str:
    """Such as "It holds 1 where this is true, and 0 elsewhere." """
    if values is not BOOLEANS or not all(isinstance(entry, Number) and not entry.form.terms for entry in entries):
        return "Each value stands for one content."
    otherwise, then = (float(entry.form.constant) for entry in entries)
    return f"It holds {then:g} where this is true, and {otherwise:g} elsewhere."
