"""What `rasp check` reports about a sequence."""

from __future__ import annotations

from dataclasses import dataclass

from rasp.checker.dialects import smallest_dialect
from rasp.graph.built import Built
from rasp.graph.causality import Causality
from rasp.graph.nodes import Apply, Attend, Const, Kind, Node, Op, Reducer, TopScore, walk

_AVERAGING = (Reducer.COUNT, Reducer.SUM, Reducer.MEAN)


@dataclass(frozen=True)
class Info:
    dialect: str  # the smallest: "brasp", then "crasp", then "rasp"
    options: frozenset[str]  # those of the dialect's options that it uses
    depth: int  # the longest chain of attention operations
    causal: bool  # no position reads a later one
    attention: str  # the weakest kind that serves: "none", "unique-hard" or "average-hard"
    classes: tuple[str, ...]  # what follows, strongest first: "star-free", "regular", "AC0", "TC0"


def describe(built: Built, *nodes: Node) -> Info:
    """Of the sequences together, in one pass over a word, even in a decoder."""
    dialect, options = smallest_dialect(built, nodes)
    depths: dict[Node, int] = {}
    for part in walk(nodes):
        attends = isinstance(part, Attend) and not isinstance(part, TopScore)  # that is half of an attention with `by`
        depths[part] = max((depths[operand] for operand in part.inputs), default=0) + attends
    depth = max(depths.values(), default=0)
    averages = any(isinstance(part, Attend) and part.reducer in _AVERAGING for part in depths)
    follows = {
        "star-free": dialect == "brasp" and not options,
        "regular": dialect == "brasp",
        "AC0": not averages,
        "TC0": not averages or dialect == "crasp" or not any(map(_may_leave_tc0, depths)),
    }
    return Info(
        dialect,
        options,
        depth,
        causal=not any(map(Causality(built.graph).looks_ahead, nodes)),
        attention="average-hard" if averages else "unique-hard" if depth else "none",
        classes=tuple(name for name, holds in follows.items() if holds),
    )


def _may_leave_tc0(node: Node) -> bool:
    """A sum of floats rounds at every step, and a tower of powers has exponentially many digits."""
    if isinstance(node, Attend):
        return node.reducer in _AVERAGING and Kind.FLOAT in node.value.kind
    return isinstance(node, Apply) and node.op is Op.POW and not isinstance(node.args[1], Const)
