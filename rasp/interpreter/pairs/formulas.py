"""A condition as a Boolean formula over tests, taken apart once for all the words that it will meet.

Each atom of the condition is wrapped in a `Test`, which has no faults and knows its shape. The formula can then be
simplified freely: cut into windows of j - i, or split into cases on one test. Faults get a formula of their own.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from rasp.graph.conditions import (
    Conjunction,
    Shape,
    Window,
    conjuncts,
    formula,
    is_connective,
    offsets,
    shape_of,
    sort_by_shape,
)
from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Attend, Const, Key, Kind, Node, Op, TopScore, walk_pairwise
from rasp.graph.operators import NEGATED
from rasp.graph.scores import scored
from rasp.graph.separation import ProductForm, product_form


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Test(Apply):
    """An atom of a formula. It has the value of its argument, which simplification cannot look into."""

    shape: Shape


@dataclass(frozen=True, eq=False, slots=True, repr=False)
class Faulty(Apply):
    """Whether its argument is a fault."""


def is_operation(node: Node) -> bool:
    return isinstance(node, Apply) and node.pairwise


def literal(node: Node) -> tuple[Test, bool] | None:
    """The test that `node` is, and True, or the one that it negates, and False."""
    negated = isinstance(node, Apply) and node.op is Op.NOT
    inner = node.inputs[0] if negated else node
    return (inner, not negated) if isinstance(inner, Test) else None


def shape(part: Node) -> Shape:
    """Of a test or its negation. `Formulas.windows` has taken the windows out, so none is reported."""
    test, holds = literal(part) or (None, False)
    if test is None or test.shape.window is not None:
        return Shape()
    if (compared := test.shape.compared) and not holds:
        return Shape(compared=replace(compared, op=NEGATED[compared.op]))
    return test.shape


class Formulas:
    """Its answers are kept, since programs share conditions and run on many words."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.test = cache(self._test)
        self.fault_test = cache(self._fault_test)
        self.of = cache(self._of)
        self.windows = cache(self._windows)
        self.conjunction = cache(self._conjunction)
        self.branches = cache(self._branches)
        self.tests = cache(self._tests)
        self.scored = cache(partial(scored, graph))
        self.product_form = cache(self._product_form)
        self.parts = cache(lambda node: list(walk_pairwise(node)))

    def read(self, root: Node) -> list[Node]:
        """The sequences that a pairwise expression reads, on either side."""
        parts = self.parts(root) if is_operation(root) else [root]
        return [part.sequence if isinstance(part, Key) else part for part in parts if not is_operation(part)]

    def needs(self, node: Node) -> Sequence[Node]:
        """The sequences to compute before this one."""
        if not isinstance(node, Attend):
            return node.inputs
        holds = self.of(node.condition)
        comparisons = filter(None, (test.shape.compared for test in self.tests(holds)))
        sides = [side for compared in comparisons for side in (compared.key, compared.query)]
        reads = [read for part in (*node.inputs, holds) for read in self.read(part)]
        if top := self.top_score(node):
            reads += self.score_inputs(top.value)
        return [*reads, *sides, self.graph.true, self.graph.false]

    def top_score(self, node: Attend) -> TopScore | None:
        """For either half of an attention with `by`."""
        by = self.scored(node.condition)
        return node if isinstance(node, TopScore) else by.top if by else None

    def score_inputs(self, score: Node) -> list[Node]:
        """The sequences that a search by the score's product form reads."""
        if (form := self.product_form(score)) is None:
            return []
        factors = (read for term in form.terms for part in (term.row, term.key) for read in self.read(part))
        return [form.f, form.g, form.h, *factors, *self.read(score)]

    def _product_form(self, score: Node) -> ProductForm | None:
        """None too for a score that reads only j, which needs no search of its own."""
        return None if isinstance(score, Key) else product_form(self.graph, score, reals=True)

    def _test(self, atom: Node) -> Node:
        if isinstance(atom, Const):
            return atom
        own = shape_of(self.graph, atom)
        differs = own.compared
        # `j != i - 1` is no window, but it is the negation of one.
        if differs and differs.op is Op.NE and (window := offsets(self.graph, replace(differs, op=Op.EQ))):
            return self.negation(_test(self.graph.apply(Op.NOT, atom), Shape(window=window)))
        return _test(atom, own)

    def _fault_test(self, node: Node) -> Node:
        faulty = Faulty(Kind.BOOL, True, None, Op.TRUTH, (node,), None, False)
        return _test(faulty, Shape(not isinstance(node, Key), node.pairwise))

    def _of(self, condition: Node) -> Node:
        """The formula that equals the condition wherever that has no fault."""
        return self._rebuilt(condition, self.test)[condition]

    def _rebuilt(self, root: Node, replacement: Callable[[Node], Node]) -> dict[Node, Node]:
        done: dict[Node, Node] = {}
        for node in formula(root):
            if isinstance(node, Apply) and is_connective(node):
                done[node] = self.graph.apply(node.op, *(done[arg] for arg in node.args))
            else:
                done[node] = replacement(node)
        return done

    def _tests(self, node: Node) -> list[Test]:
        return [part for part in formula(node) if isinstance(part, Test)]

    def negation(self, node: Node) -> Node:
        return self.graph.apply(Op.NOT, node)

    def any_of(self, nodes: Iterable[Node]) -> Node:
        return self.negation(self.graph.all_of(map(self.negation, nodes)))

    def assuming(self, node: Node, known: Mapping[Node, bool]) -> Node:
        return self._rebuilt(node, lambda test: self.graph.const(known[test]) if test in known else test)[node]

    def failing(self, condition: Node, atoms: Mapping[Node, Node]) -> Node:
        """The formula for where the condition is a fault, given that for each of its atoms."""
        holds = self._rebuilt(condition, self.test)
        fails = dict(atoms)
        for node in holds:
            if isinstance(node, Apply) and is_connective(node):
                parts = [self.any_of(fails[arg] for arg in node.args)]
                if node.op is not Op.NOT and not node.strict:
                    for arg in node.args:
                        undeciding = holds[arg] if node.op is Op.AND else self.negation(holds[arg])
                        parts.append(self.any_of([fails[arg], undeciding]))
                fails[node] = self.graph.all_of(parts)
        return fails[condition]

    def _windows(self, node: Node) -> list[tuple[Window, Node]]:
        """Disjoint windows in order, each with what is left of the formula inside it."""
        windows = {test: test.shape.window for test in self.tests(node) if test.shape.window is not None}
        edges = {edge for window in windows.values() for edge in (window.first, window.last + 1)}
        cuts = sorted(edges | {-math.inf, math.inf})
        found: list[tuple[Window, Node]] = []
        for first, after in zip(cuts, cuts[1:]):
            inside = self.assuming(node, {test: w.first <= first <= w.last for test, w in windows.items()})
            if found and found[-1][1] is inside:
                first = found.pop()[0].first
            found.append((Window(first, after - 1), inside))
        return [(window, inside) for window, inside in found if inside is not self.graph.false]

    def _conjunction(self, node: Node) -> Conjunction | None:
        """None if it never holds. A lone test simplifies the others: `a and (not a or b)` is `a and b`."""
        known: dict[Node, bool] = {}
        plain: list[Node] = []
        while True:
            parts = conjuncts(self.graph, node)
            found = {part: signed for part in parts if (signed := literal(part))}
            if self.graph.false in parts or any(known.setdefault(*signed) != signed[1] for signed in found.values()):
                return None
            if not found:
                break
            plain += found
            node = self.assuming(self.graph.all_of(part for part in parts if part not in found), known)
        return sort_by_shape({part: shape(part) for part in (*parts, *plain)})

    def _branches(self, node: Node, part: Node, overlapping: bool) -> list[Node]:
        """Simpler formulas whose union is `node`, by taking apart its conjunct `part`.

        For `a or b` they are `a` and `b` if they may overlap, and otherwise `a` and `not a and b`.
        """
        if overlapping:
            others = [other for other in conjuncts(self.graph, node) if other is not part]
            failures = conjuncts(self.graph, self.negation(part))
            return [self.graph.all_of([self.negation(failure), *others]) for failure in failures]
        test = min(self.tests(part), key=lambda test: (test.shape.reads_j, test.shape.reads_i))
        return [self.graph.all_of([side, node]) for side in (test, self.negation(test))]


def _test(atom: Node, of_shape: Shape) -> Test:
    return Test(Kind.BOOL, True, atom.origin, Op.TRUTH, (atom,), None, False, of_shape)
