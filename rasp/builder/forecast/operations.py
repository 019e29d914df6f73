"""A number of operations that the graph is sure to hold after a loop, found without running it.

In `for k in range(n) { x = x + indicator(indices == k); }` each turn has a k of its own. So it has its own constant,
its own `==` of that, its own `indicator` of that and its own `+` of that, since the graph simplifies none of them.
Nodes of different operators differ too, which makes 4n in all. Two uses of one operator may share nodes, so count once.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

from rasp.builder.builtins import BY_NAME
from rasp.builder.values import Scope, Sop, Value, is_atom
from rasp.graph.nodes import Const
from rasp.syntax import tree

_MOST_PASSES = 10
_DEEPEST = 50  # parts inside one another, which take Python's stack
_NEVER_SIMPLIFIED = frozenset({"+", "-", "*", "/", "//", "%", "^", "==", "!=", "<", "<=", ">", ">="})


class _Known(NamedTuple):
    """Of an atom or a sequence. None stands for what may be anything else."""

    varies: bool  # it is a sequence, and no constant one
    own: bool  # no two turns have the same; if it does not vary, it is an integer


def least_operations(loop: tree.For, items: Collection[Value], scope: Scope) -> int:
    """Call it between two turns, with the items that are still to come."""
    body = [part for part in loop.body if isinstance(part, tree.Assign) and len(part.names) == 1]
    if len(body) < len(loop.body) or len(loop.names) > 1 or set(map(type, items)) != {int}:
        return 0
    # What holds of a name at the start of every turn: it does now, and no turn changes that.
    lasting = {name: known for name, value in scope.visible().items() if (known := _of_value(value))}
    counter, assigned = loop.names[0].name, {part.names[0].name for part in body}
    indicates = scope.visible().get("indicator") is BY_NAME["indicator"] and "indicator" not in {counter, *assigned}
    for _ in range(_MOST_PASSES):
        turn = _Turn(lasting | {counter: _Known(varies=False, own=True)}, indicates)
        for part in body:
            turn.names[part.names[0].name] = turn.known(part.value)
        lost = [
            name
            for name in assigned & lasting.keys()
            if not (after := turn.names[name]) or after.varies < lasting[name].varies
        ]
        if not lost:
            # The limit is looked at before an operation and not after, so the last turn may pass it.
            return len(turn.own_operators) * (len(set(items)) - 1)
        lasting = {name: known for name, known in lasting.items() if name not in lost}
    return 0


def _of_value(value: Value) -> _Known | None:
    if isinstance(value, Sop):
        return _Known(not isinstance(value.node, Const), own=False)
    return _Known(varies=False, own=False) if is_atom(value) else None


class _Turn:
    def __init__(self, names: Mapping[str, _Known], indicates: bool) -> None:
        self.names: dict[str, _Known | None] = dict(names)
        self.own_operators: set[str] = set()
        self._indicates = indicates

    def known(self, node: tree.Expression, depth: int = _DEEPEST) -> _Known | None:
        if not depth:
            return None
        match node:
            case tree.Literal(value=value):
                return _of_value(value)
            case tree.Name(name=name):
                return self.names.get(name)
            case tree.Bracketed(inner=inner):
                return self.known(inner, depth - 1)
            case tree.Binary(op=op) if op in _NEVER_SIMPLIFIED:
                left, right = self.known(node.left, depth - 1), self.known(node.right, depth - 1)
                if not (left and right):
                    return None
                if left.varies or right.varies:
                    return self._operation(op, left, right)
                return _Known(varies=False, own=(left.own or right.own) and _keeps_apart(node))
            case tree.Conditional(condition=condition):  # a fault may cut a branch short, so those count for nothing
                test = self.known(condition, depth - 1)
                return self._operation("if", test) if test and test.varies else None
            case tree.Call(function=tree.Name(name="indicator"), arguments=(argument,)) if self._indicates:
                operand = self.known(argument, depth - 1)
                return self._operation("indicator", operand) if operand and operand.varies else None
        return None

    def _operation(self, op: str, *operands: _Known) -> _Known:
        own = [operand for operand in operands if operand.own]
        self.own_operators.update(*((op,) if operand.varies else (op, "constant") for operand in own))
        return _Known(varies=True, own=bool(own))


def _keeps_apart(node: tree.Binary) -> bool:
    """Whether it takes different integers to different integers, as `k + 1` and `2 * k` do."""
    literals = [side.value for side in (node.left, node.right) if isinstance(side, tree.Literal)]
    return node.op in ("+", "-", "*") and any(type(number) is int and number for number in literals)
