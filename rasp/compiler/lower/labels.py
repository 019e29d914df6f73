"""Labels are ground truth: a dimension bears the bare name of a sequence only if it holds that sequence."""

from __future__ import annotations

from collections.abc import Iterator

from rasp.compiler.ir.registers import LinearForm, Register
from rasp.compiler.lower.context import Lowering, Shape
from rasp.graph.nodes import Node


def exact_labels(lowering: Lowering) -> dict[Register, str]:
    """The registers that hold one of the program's own expressions. A name is preferred to a quotation."""
    labels: dict[Register, str] = {}
    for purpose, node in sorted(lowering.form.sources, key=lambda source: not source[0].is_named):
        for form in _forms(lowering, node):
            if list(form.terms.values()) == [1] and (register := next(iter(form.terms))).is_computed:
                labels.setdefault(register, purpose.label)
    return labels


def _forms(lowering: Lowering, node: Node) -> Iterator[LinearForm]:
    """Those already made whose value is the node's."""
    known = lowering.memo.known
    if integer := known((node, Shape.INTEGER)):
        yield integer
    if (real := known((node, Shape.REAL))) and real.drift <= lowering.target.floats.tolerance * real.form.magnitude:
        yield real.form
    table = known((node, Shape.TABLE))
    if table is not None and len(table.variables) > 1:
        table = known((table, "settled"))
    if table is not None and len(table.variables) == 1:
        numbers = tuple(table.values[code] for code in table.cells.tolist())
        yield from filter(None, [known((table.variables[0], numbers))])
