"""Labels are ground truth: a dimension bears the bare name of a sequence only if it holds that sequence."""

from __future__ import annotations

from collections.abc import Iterator

from rasp.compiler.ir.registers import LinearForm, Register
from rasp.compiler.lower.context import Lowering, Shape
from rasp.compiler.provenance import Purpose
from rasp.graph.nodes import Node


def exact_labels(lowering: Lowering) -> dict[Register, str]:
    """The registers that hold one of the program's own expressions. A name is preferred to a quotation."""
    labels: dict[Register, str] = {}
    for purpose, node in sorted(lowering.form.sources, key=lambda source: not source[0].is_named):
        for form in _forms(lowering, purpose, node):
            if list(form.terms.values()) == [1] and (register := next(iter(form.terms))).is_computed:
                labels.setdefault(register, purpose.label)
    return labels


def is_faithful(lowering: Lowering, purpose: Purpose, form: LinearForm, drift: float = 0.0) -> bool:
    """Whether the model's rounding and the program's together stay within the tolerance, beside that part's size.

    A correct output does not show it: in `w + 1e7`, a `w` near 0.05 may have lost every digit. Nor does a
    bound on its size: that of `x - mean(x)` is as large as x.
    """
    error = sum(abs(weight) * register.error for register, weight in form.terms.items())
    size = (error + drift) / lowering.target.floats.tolerance
    if not size <= form.magnitude:
        return False
    return size <= 1 or not purpose.written or lowering.meanings.reaches(purpose, size, lowering.target.length)


def _forms(lowering: Lowering, purpose: Purpose, node: Node) -> Iterator[LinearForm]:
    """Those already made whose value is the node's."""
    known = lowering.memo.known
    if integer := known((node, Shape.INTEGER)):
        yield integer
    if (real := known((node, Shape.REAL))) and is_faithful(lowering, purpose, *real):
        yield real.form
    table = known((node, Shape.TABLE))
    if table is not None and len(table.variables) > 1:
        table = known((table, "settled"))
    if table is not None and len(table.variables) == 1:
        numbers = tuple(table.values[code] for code in table.cells.tolist())
        if (form := known((table.variables[0], numbers))) and is_faithful(lowering, purpose, form):
            yield form
