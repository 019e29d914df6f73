"""From rewritten nodes to forms. A node is lowered on demand, as a table, an exact integer or a real."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeVar

from rasp.compiler import finite, integers, reals, scores
from rasp.compiler.forms import Form, Head
from rasp.compiler.memo import Memo
from rasp.compiler.network import Network
from rasp.compiler.primitives import Selection
from rasp.compiler.rewrite import Rewriter
from rasp.compiler.tables import Table, Tables
from rasp.compiler.target import Site
from rasp.graph.causality import Causality
from rasp.graph.nodes import Const, Node

T = TypeVar("T")


class Lowering:
    def __init__(self, rewriter: Rewriter) -> None:
        self.rewriter = rewriter
        self.algebra = rewriter.algebra
        self.graph = self.algebra.graph
        self.values = self.algebra.values
        self.target = self.algebra.target
        self.network = Network(self.target)
        self.memo = Memo(self.network)
        self.tables = Tables(self.network, self.memo)
        self.causality = Causality(self.graph)
        self.positional = finite.Positional(self)

    def site(self, node: Node) -> Site:
        self.algebra.attribute(node, self.network.site.step())
        return self.algebra.sites[node]

    def table(self, node: Node) -> Table:
        if self.values[node].may_be_nan and not isinstance(node, Const):
            return self._once(finite.table_without_nan, node)
        return self._once(finite.table, node)

    def encode(self, node: Node, function: Callable[[Any], float]) -> Form:
        """The form that takes the function's number at each value of the node."""
        return self.tables.encode(self.table(node), self.site(node), function)

    def indicator(self, node: Node) -> Form:
        return self.encode(node, int)

    def integer(self, node: Node) -> Form:
        return self._once(integers.integer, node).within(*self.algebra.bounds(node))

    def square(self, node: Node) -> Form:
        largest = max(map(abs, self.algebra.bounds(node)))
        return self._once(integers.square, node).within(0, largest * largest)

    def real(self, node: Node) -> reals.Real:
        form, drift = self._once(reals.real, node)
        if not all(map(math.isfinite, [*form.terms.values(), form.low, form.high])):
            raise self.target.too_long(self.site(node), "the values")
        # The node's bounds are those of the program's floats, from which the form may have drifted.
        low, high = self.algebra.bounds(node)
        return reals.Real(form.within(low - drift, high + drift), drift)

    def head(self, selection: Selection) -> Head:
        return self.memo.get(selection, self.network.site, lambda: scores.head(self, selection))

    def _once(self, lower: Callable[[Lowering, Node], T], node: Node) -> T:
        def work() -> T:
            self.algebra.site = self.network.site  # for the nodes that lowering makes
            return lower(self, node)

        return self.memo.get((lower, node), self.site(node), work)
