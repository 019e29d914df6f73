"""What a construction works with: the network so far, and the means to ask for its operands.

A reader asks for a node in the shape that suits it: as a table of its values, as an exact integer, as the square of
that, or as a real with a bounded error. The strategy names a construction for that node and shape, and it runs once.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from rasp.compiler.gadgets.network import Network
from rasp.compiler.ir.forms import HeadForm
from rasp.compiler.ir.heads import OneHead
from rasp.compiler.ir.registers import LinearForm
from rasp.compiler.lower.memo import Memo, Work
from rasp.compiler.lower.shallow import Gate, ShallowTables
from rasp.compiler.lower.tables import Table, Tables, TableVariable
from rasp.compiler.meanings import Meanings
from rasp.compiler.provenance import Purpose
from rasp.compiler.target import Refusal
from rasp.graph.causality import Causality
from rasp.graph.nodes import Const, Kind, Node, walk


class Shape(Enum):
    TABLE = auto()
    INTEGER = auto()
    SQUARE = auto()
    REAL = auto()


class Real(NamedTuple):
    form: LinearForm
    drift: float = 0.0  # how far the program's float may be from the form's value in exact arithmetic


@dataclass(frozen=True)
class Construction:
    """A way to make one kind of node in one shape. As a decorator, it takes its name from the function."""

    build: Callable[[Lowering, Any], Work[Any]]

    @property
    def name(self) -> str:
        return self.build.__name__


class Lowering:
    def __init__(
        self, form: HeadForm, choose: Callable[[Lowering, Node, Shape], Work[Construction]], meanings: Meanings
    ) -> None:
        self.form = form
        self.meanings = meanings
        self.simplifier = form.simplifier
        self.graph = self.simplifier.graph
        self.values = self.simplifier.values
        self.target = self.simplifier.target
        self.network = Network(self.target)
        self.memo = Memo(self.network)
        self.gates: dict[TableVariable, Gate] = {}  # for the comparisons of counts
        shallow = self.target.shallow
        self.tables = ShallowTables(self.network, self.memo, self.gates) if shallow else Tables(self.network, self.memo)
        self.junctions: set[Node] = set()  # the chains of `and` or `or` that are one neuron
        self.causality = Causality(self.graph)
        self.chosen: list[tuple[Purpose, str]] = []
        # For a function of the position alone, whether it needs the position table. None for any other node.
        self.needs_position_table: dict[Node, bool | None] = {}
        self.position_tables: dict[Node, Table] = {}
        self._choose = choose
        self._depths: dict[Node, int] = {}

    def depth(self, root: Node) -> int:
        """The longest chain of heads that ends in the node."""
        for node in walk([root], self._depths):
            self._depths[node] = max(map(self._depths.__getitem__, node.inputs), default=0) + isinstance(node, OneHead)
        return self._depths[root]

    def purpose(self, node: Node) -> Purpose:
        """A node that a construction has just made is a step on the way to what that construction serves."""
        if node not in self.simplifier.purposes:
            self.simplifier.attribute(node, self.network.purpose.step())
        return self.simplifier.purposes[node]

    async def table(self, node: Node) -> Table:
        table: Table = await self._once(node, Shape.TABLE)
        if (
            self.values[node].may_be_nan
            and not isinstance(node, Const)
            and any(value != value for value in table.values)
        ):
            raise not_a_number(self.purpose(node))
        if isinstance(self.tables, ShallowTables):
            self.tables.note_depth(table, self.depth(node))
        return table

    async def encode(self, node: Node, function: Callable[[Any], float]) -> LinearForm:
        """The form that takes the function's number at each value of the node."""
        return await self.tables.encode(await self.table(node), self.purpose(node), function)

    async def indicator(self, node: Node) -> LinearForm:
        return await self.encode(node, int)

    async def integer(self, node: Node) -> LinearForm:
        form: LinearForm = await self._once(node, Shape.INTEGER)
        return form.within(*self.simplifier.bounds(node))

    async def square(self, node: Node) -> LinearForm:
        largest = max(map(abs, self.simplifier.bounds(node)))
        form: LinearForm = await self._once(node, Shape.SQUARE)
        return form.within(0, largest * largest)

    async def real(self, node: Node) -> Real:
        form, drift = Real(await self.integer(node)) if node.kind in Kind.WHOLE else await self._once(node, Shape.REAL)
        if not all(map(math.isfinite, [*form.terms.values(), form.low, form.high])):
            raise self.target.too_long(self.purpose(node), "the values")
        # The node's bounds are those of the program's floats, from which the form may have drifted.
        low, high = self.simplifier.bounds(node)
        return Real(form.within(float(low) - drift, float(high) + drift), drift)

    def _once(self, node: Node, shape: Shape) -> Work[Any]:
        async def work() -> Any:
            self.simplifier.purpose = self.network.purpose  # for the nodes that a construction makes
            construction = await self._choose(self, node, shape)
            result = await construction.build(self, node)
            if not isinstance(node, Const):
                self.chosen.append((self.network.purpose, construction.name))
            return result

        return self.memo.get((node, shape), self.purpose(node), work)


def not_a_number(purpose: Purpose) -> Refusal:
    """It is unequal to itself and has no place in an order, so no table may hold it."""
    return Refusal(f"`{purpose.name}` may be not-a-number, which has no code", purpose.origin, "bound it with `min`")
