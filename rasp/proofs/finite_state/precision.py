"""How much of each count an automaton should keep, judging by what reads it.

A count that is only compared with 3 can stop at 4, and one that is only read modulo 5 needs its remainder alone.
This is a guess and needs no proof: if too little is kept, the output is vague, and never wrong.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rasp.graph.nodes import Apply, Attend, Const, Node, Op, Reducer, walk
from rasp.graph.operators import COMPARISONS
from rasp.graph.values import Values
from rasp.proofs.finite_state.vague_values import Span, hull, spanning


@dataclass(frozen=True)
class Precision:
    size: int | None = 0  # numbers up to this size are kept exactly; None if only the remainder matters
    modulus: int = 1

    def __or__(self, other: Precision) -> Precision:
        sizes = [size for size in (self.size, other.size) if size is not None]
        return Precision(max(sizes, default=None), math.lcm(self.modulus, other.modulus))

    def widened(self, margin: int) -> Precision:
        return self if self.size is None else Precision(self.size + margin, self.modulus)

    def kept(self, totals: Sequence[Any], falls: bool, rises: bool) -> Any:
        """What is remembered of a sum that is one of `totals`. There are finitely many such memories.

        Once it is vague, it keeps a lower bound unless it `falls`, and an upper bound unless it `rises`.
        """
        if not isinstance(total := hull(totals), int | Span):
            return total
        span = Span.of(total)
        low, high = -math.inf, math.inf
        if self.size is not None:
            if not span.step and abs(span.rest) <= self.size:
                return total
            if not falls and span.low >= -self.size:
                low = min(span.low, self.size + 1)
            elif not rises and span.high <= self.size:
                high = max(span.high, -self.size - 1)
        return spanning(low, high, math.gcd(span.step, self.modulus), span.rest)


def precisions(root: Node, operands: Callable[[Node], Sequence[Node]], values: Values) -> dict[Node, Precision]:
    """For each node under `root`. A node with one operand that is not its own input stands for that operand."""
    wanted = {root: Precision()}
    for node in reversed(list(walk([root], inputs=operands))):
        for operand in operands(node):
            asked = _asked_of(operand, node, wanted[node], values) if operand in node.inputs else wanted[node]
            wanted[operand] = wanted.get(operand, asked) | asked
    return wanted


def _asked_of(operand: Node, node: Node, wanted: Precision, values: Values) -> Precision:
    if isinstance(node, Attend) and node.reducer in (Reducer.MAX, Reducer.MIN):
        return wanted | Precision()
    if not isinstance(node, Apply) or node.op in (Op.IF, Op.NEG, Op.INT, Op.ROUND):
        return wanted
    if node.table is not None:
        return Precision(max((abs(key) for key in node.table.entries if isinstance(key, int)), default=0))
    other = node.args[-1] if operand is node.args[0] else node.args[0]
    if node.op in (Op.ADD, Op.SUB):
        return wanted.widened(_size(other, values))
    if node.op is Op.MUL:
        scale = _size(other, values) if isinstance(other, Const) else 1
        return Precision(wanted.size // scale if scale and wanted.size is not None else None, wanted.modulus)
    if node.op in COMPARISONS:
        return Precision(_size(other, values))
    if node.op in (Op.MIN, Op.MAX):
        return (wanted | Precision()).widened(_size(other, values))
    if isinstance(other, Const) and isinstance(divisor := other.value, int) and divisor > 0:
        if node.op is Op.MOD:
            return Precision(None, divisor)
        if node.op is Op.FLOORDIV:
            return Precision(None if wanted.size is None else (wanted.size + 1) * divisor, wanted.modulus * divisor)
    return Precision()


def _size(node: Node, values: Values) -> int:
    """The largest size of its values, or 0 if they are unbounded."""
    low, high = values[node].range.up_to(math.inf)
    size = max(-low, high)
    return 0 if size == math.inf else math.ceil(size)
