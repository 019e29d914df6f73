"""What each intermediate form promises to the stage that reads it. The tests check this between the stages."""

from __future__ import annotations

import math
from collections.abc import Iterator

from rasp.compiler.ir.forms import HeadForm, RegisterForm
from rasp.compiler.ir.heads import OneHead
from rasp.compiler.ir.registers import START_REGISTER, Neurons, PositionTable, Read, Register, TokenFeature
from rasp.compiler.target import Target
from rasp.graph.conditions import MASKS, reach
from rasp.graph.graph import Graph
from rasp.graph.nodes import Attend, Const, Key, Kind, Reducer


def broken_heads(form: HeadForm) -> Iterator[str]:
    """Each promise that the head form breaks."""
    for node in form.nodes():
        if isinstance(node, OneHead):
            yield from _broken_head(form.simplifier.graph, node)
        elif isinstance(node, Attend) and node.reducer not in (Reducer.SUM, Reducer.MEAN):
            yield f"`{node.reducer}` is not the work of one head"


def _broken_head(graph: Graph, head: OneHead) -> Iterator[str]:
    rule, window = head.rule, reach(graph, head.condition)
    if not (isinstance(head.value, Key | Const) and isinstance(head.default, Const)):
        yield "a head reads more than one sequence, or its default is not a constant"
    if window & MASKS[rule.mask] != window:
        yield f"a head's condition reaches past its mask {rule.mask}"
    if rule.reducer is Reducer.COUNT and rule.mask.anticausal:
        yield "a count cannot see the start token"
    if (rule.rank is not None) != (rule.reducer in (Reducer.MAX, Reducer.MIN)):
        yield "a rank belongs to `max` and `min`, and to nothing else"
    if (rule.top is not None) != (rule.reducer is Reducer.COUNT and bool(rule.by)):
        yield "a greatest score belongs to a count by a score, and to nothing else"
    if rule.position and (rule.keys or rule.clauses or rule.equalities or rule.by):
        yield "a head has both a position and a condition"
    integers = [side for part in rule.equalities for side in (part.key, part.query)] + [rule.position or graph.position]
    if not all(node.kind in Kind.WHOLE and not node.pairwise for node in integers):
        yield "a position or an equality is not between sequences of integers"


def broken_registers(form: RegisterForm) -> Iterator[str]:
    """Each promise that the register form breaks."""
    for register in form.registers():
        yield from (f"{register.label}: {fault}" for fault in _broken_register(form.target, register))
    for name, output in form.outputs.items():
        if len(output.columns) != (len(output.labels) or 1):
            yield f"{name}: its columns do not match its labels"
        if output.kind in ("integer", "symbol") and not all(column.integral for column in output.columns):
            yield f"{name}: it must be exact, and reads a register that is not"


def _broken_register(target: Target, register: Register) -> Iterator[str]:
    writer = register.writer
    if not -math.inf < register.low <= register.high < math.inf:
        yield "it has no finite bounds"
    if (register is START_REGISTER or register.wild) and not target.start:
        yield "it needs a start token, and the model has none"
    if isinstance(writer, TokenFeature) and len(writer.values) != len(target.alphabet):
        yield "it has not one value for each token"
    if isinstance(writer, PositionTable) and len(writer.values) != target.length:
        yield "it has not one value for each position"
    if isinstance(writer, Neurons) and any(
        form.wild and START_REGISTER not in form.terms for form, _ in writer.weights
    ):
        yield "a neuron may fire at the start token"
    if isinstance(writer, Read):
        even = () if target.unique_only else ("average",)
        unique = () if target.averages_only else ("leftmost", "rightmost")
        if writer.head.weighting not in (("softmax",) if target.softmax else (*even, *unique)):
            yield f"the target allows no {writer.head.weighting} head"
        if writer.value.wild or any(key.wild for _, key in writer.head.score if writer.head.weighting in unique):
            yield "its head reads a register that is not 0 at the start token"
