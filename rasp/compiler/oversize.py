"""Refuses a large program by compiling a part of it, where the whole would take a minute to turn out too large.

Both the width of a model and its neurons grow with the program, so its parameters grow as the square. A small part thus
tells how large a part would pass the limit. That guess only chooses what to try next: a program is refused only when a
part that its output reads, asked for no more than one bit, really has too many parameters.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from rasp.compiler.emit import parameter_count
from rasp.compiler.planner import Planner
from rasp.compiler.samples import Samples
from rasp.compiler.target import MAX_PARAMETERS, Refusal, Target
from rasp.errors import RaspError
from rasp.graph.built import Built
from rasp.graph.nodes import Apply, Attend, Kind, Node, Op, walk
from rasp.graph.operators import COMPARISONS
from rasp.graph.values import Values

LARGE_PROGRAM = 3000  # operations
_FIRST_SHARE, _LAST_SHARE = 1 / 12, 3 / 4  # of the operations, in the smallest and the largest part that is tried
_OVERSHOOT = 1.05
_TRIAL_LENGTH = 16  # where none is stated, no construction grows with the length


def refuse_oversized(built: Built, length: int | None, dialect: str, target: Target) -> None:
    roots = [binding.node for binding in (built.output, built.next) if binding]
    if (operations := sum(1 for _ in walk(roots))) < LARGE_PROGRAM:
        return
    values = Values(target.alphabet)
    parts = _parts(roots, values)
    wanted = _FIRST_SHARE * operations
    while part := next((node for node, size in parts.items() if wanted <= size <= _LAST_SHARE * operations), None):
        try:
            parameters = _parameters(_asking_for(built, part, values), length, dialect, target, values)
        except RaspError:  # the whole program gets the exact reason, if it has the same trouble
            return
        if parameters > MAX_PARAMETERS:
            raise Refusal(
                f"the model would pass the limit of {MAX_PARAMETERS:,} parameters:"
                f" this part of the program, with what it reads, takes {parameters:,} alone",
                part.origin,
                hint="compile a smaller part of the program by naming it as the output",
            )
        wanted = parts[part] * max(1.25, _OVERSHOOT * math.sqrt(MAX_PARAMETERS / parameters))


def _parameters(built: Built, length: int | None, dialect: str, target: Target, values: Values) -> int:
    """Of the first plan that is within the limit, or else of the smallest."""
    counts = []
    for plan in Planner(Samples(built, length), target, values).plans(length or _TRIAL_LENGTH, dialect):
        counts.append(parameter_count(plan.registers))
        if counts[-1] <= MAX_PARAMETERS:
            break
    return min(counts)


def _asking_for(built: Built, part: Node, values: Values) -> Built:
    """With the cheapest output that depends on the part: whether it has one of its values, or an integer as it is."""
    assert built.output
    graph, listed = built.graph.copy(), values[part].values
    asked = graph.apply(Op.EQ, part, graph.const(listed[len(listed) // 2])) if listed else part
    return replace(built, graph=graph, output=replace(built.output, node=asked), next=None)


def _parts(roots: Sequence[Node], values: Values) -> dict[Node, int]:
    """The exact sequences that the roots read, inputs first, each with how many operations it is the first to read."""
    entered: dict[Node, int] = {}
    sizes: dict[Node, int] = {}

    def inputs(node: Node) -> Sequence[Node]:
        entered[node] = len(sizes)
        return () if _may_ignore_inputs(node, values) else node.inputs

    for node in walk(roots, inputs=inputs):
        sizes[node] = len(sizes) - entered[node] + 1
    return {
        node: size
        for node, size in sizes.items()
        if not node.pairwise and node.origin and (values[node].values or values[node].kind in Kind.WHOLE)
    }


def _may_ignore_inputs(node: Node, values: Values) -> bool:
    """Rewriting drops what `0 * x` reads, and one branch of `x if count >= 0 else y`."""
    if isinstance(node, Apply) and node.op in (Op.AND, Op.OR, Op.IF):
        return any(_is_settled(test, values) for test in node.args[: 1 if node.op is Op.IF else 2])
    if isinstance(node, Attend):
        return (bool(node.condition.inputs) and _is_settled(node.condition, values)) or _is_settled(node, values)
    return values[node].by_token is not None or _is_settled(node, values)


def _is_settled(node: Node, values: Values) -> bool:
    """Whether it has one value, or compares numbers whose ranges decide it."""
    if (listed := values[node].values) is not None and len(listed) <= 1:
        return True
    if not (isinstance(node, Apply) and node.op in COMPARISONS):
        return False
    left, right = (values[arg] for arg in node.args)
    low, high = (left.range - right.range).up_to(math.inf)
    below, above = node.op in (Op.LE, Op.GT), node.op in (Op.GE, Op.LT)
    apart = low > 0 or high < 0 or (above and low == 0) or (below and high == 0)
    return apart and (left.kind | right.kind) in Kind.NUMBER
