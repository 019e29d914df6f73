"""Nested conditionals as one choice, so that they take one feed-forward block and not one each.

`T[a][b]` is built as `T[0][b] if a == 0 else T[1][b] if a == 1 else ...`, and people write such chains too. Taken
together the conditionals are a decision tree. If all of it reads only a few keys, it is one truth table. Otherwise each
leaf has a gate, which any wrong turn on the way to that leaf shuts.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rasp.compiler.gadgets.neurons import choose, one_of
from rasp.compiler.ir.registers import LinearForm, total
from rasp.compiler.lower.context import Lowering
from rasp.compiler.lower.memo import Work
from rasp.compiler.lower.tables import Codes, Table, TableVariable, aligned
from rasp.graph.nodes import Apply, Node, Op, walk
from rasp.graph.values import in_order

_MOST_TESTS = 64  # on the way to one leaf. Each adds to the mass of its gate.

Way = dict[TableVariable, Codes]  # for each variable that is tested, 1 at the values that lead on


@dataclass(frozen=True)
class Tree:
    forks: list[Apply]  # the conditionals, each after those in its branches
    leaves: list[Node]

    @property
    def parts(self) -> list[Node]:
        return [*(fork.args[0] for fork in self.forks), *self.leaves]


async def tree_of(lowering: Lowering, root: Apply) -> Tree:
    """A conditional that something else reads is a leaf: it is computed anyway. So is a function of the position."""

    async def count_readers() -> Counter[Node]:
        return Counter(part for node in lowering.form.nodes() for part in lowering.form.needs(node))

    readers = await lowering.memo.get("readers", lowering.network.purpose, count_readers)
    counted = root in readers or root in (lowering.form.output, lowering.form.next)  # unless a construction made it

    def branches(node: Node) -> tuple[Node, ...]:
        inner = counted and readers[node] == 1 and lowering.needs_position_table.get(node) is None
        return node.args[1:] if isinstance(node, Apply) and node.op is Op.IF and (inner or node is root) else ()

    roots: list[Node] = [root]
    nodes = list(walk(roots, inputs=branches))
    forks = [node for node in nodes if isinstance(node, Apply) and branches(node)]
    return Tree(forks, [node for node in nodes if not branches(node)])


async def tabulated(lowering: Lowering, tree: Tree) -> Table:
    """Over all the variables that its conditions and leaves read."""
    tables = {part: await lowering.table(part) for part in tree.parts}
    variables, grids = aligned(list(tables.values()))
    grid_of = dict(zip(tables, grids))
    values = in_order({value: None for leaf in tree.leaves for value in tables[leaf].values})
    code_of = {value: code for code, value in enumerate(values)}
    done: dict[Node, Codes] = {}

    def cells(node: Node) -> Codes:
        if node in done:
            return done.pop(node)
        codes: Codes = np.array([code_of[value] for value in tables[node].values])[grid_of[node]]
        return codes

    for fork in tree.forks:
        condition, then, otherwise = fork.args
        holds = np.array(tables[condition].values, bool)[grid_of[condition]]
        done[fork] = np.where(holds, cells(then), cells(otherwise))
    return Table(variables, done[tree.forks[-1]], values)


async def chosen(lowering: Lowering, root: Apply, form_of: Callable[[Node], Work[LinearForm]]) -> LinearForm:
    """The form of the branch that is taken. `form_of` must serve any conditional of the tree, as well as its leaves."""
    forks = set((await tree_of(lowering, root)).forks)
    if len(forks) == 1:
        condition = await lowering.indicator(root.args[0])
        return choose(lowering.network, condition, *[await form_of(branch) for branch in root.args[1:]])
    gates = []
    pending: list[tuple[Node, Way]] = [(root, {})]
    while pending:
        node, way = pending.pop()
        if node in forks and len(way) < _MOST_TESTS:
            pending += zip(node.inputs[1:], await _ways_on(lowering, node.inputs[0], way))
        elif all(members.any() for members in way.values()):
            gates.append((await _wrong_turns(lowering, way), await form_of(node)))
    return one_of(lowering.network, gates)


async def _ways_on(lowering: Lowering, condition: Node, way: Way) -> list[Way]:
    """To the branch where the condition holds, and to the other. Tests of one variable merge into one."""
    table = await lowering.table(condition)
    if len(table.variables) > 1:
        table = await lowering.tables.settled(table, lowering.purpose(condition))
    holds = np.array(table.values, bool)[table.cells].astype(np.intp)
    if not table.variables:
        nowhere = {TableVariable((False,), None, lowering.purpose(condition)): np.zeros(1, np.intp)}
        return [way, nowhere] if holds else [nowhere, way]
    (variable,) = table.variables
    return [way | {variable: way.get(variable, 1) & members} for members in (holds, 1 - holds)]


async def _wrong_turns(lowering: Lowering, way: Way) -> LinearForm:
    tests = (Table((variable,), members, (1, 0)) for variable, members in way.items())
    return total([await lowering.tables.encode(test, lowering.network.purpose, int) for test in tests])
