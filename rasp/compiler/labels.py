"""Labels are ground truth: a dimension bears the bare name of a sequence only if it holds that sequence."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from rasp.compiler import finite, integers, reals
from rasp.compiler.forms import Form, Neurons, Read, Register
from rasp.compiler.lowering import Lowering
from rasp.compiler.target import Site
from rasp.graph.nodes import Node


def exact_labels(lowering: Lowering, rewritten: Mapping[Node, Node], sites: Mapping[Node, Site]) -> dict[Register, str]:
    """The registers that hold one of the program's own expressions. A name is preferred to a quotation."""
    labels: dict[Register, str] = {}
    for written in sorted(rewritten, key=lambda node: sites[node].label != sites[node].name):
        for form in _forms(lowering, rewritten[written]):
            if list(form.terms.values()) == [1] and isinstance(
                (register := next(iter(form.terms))).writer, Read | Neurons
            ):
                labels.setdefault(register, sites[written].label)
    return labels


def label(register: Register, exact: Mapping[Register, str]) -> str:
    if register in exact:
        return exact[register]
    site = register.site
    partial = isinstance(register.writer, Read | Neurons) and site.written and register.label == site.label
    return f"{register.label} (part)" if partial else register.label


def _forms(lowering: Lowering, node: Node) -> Iterator[Form]:
    """Those already made whose value is the node's."""
    known = lowering.memo.known
    if integer := known((integers.integer, node)):
        yield integer
    if (real := known((reals.real, node))) and real.drift <= lowering.target.floats.tolerance * real.form.magnitude:
        yield real.form
    table = known((finite.table, node))
    if table is not None and len(table.variables) > 1:
        table = known((table, "settled"))
    if table is not None and len(table.variables) == 1:
        shape = tuple(table.values[code] for code in table.cells.tolist())
        yield from filter(None, [known((table.variables[0], shape))])
