"""How an output is read off the residual stream."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import eq

import numpy as np

from rasp.compiler.forms import Form
from rasp.compiler.lowering import Lowering
from rasp.graph.nodes import Kind, Node
from rasp.graph.values import Facts
from rasp.words import Atom

# The analysis overstates the largest value that an output can take, and more so on longer words.
_REFERENCE_LENGTH = 16
_TOLERANCE_SHARE = 4
_FEWEST_CODED = 3


@dataclass(frozen=True)
class Readout:
    kind: str
    columns: Sequence[Form]
    labels: Sequence[Atom] = ()


def output(lowering: Lowering, node: Node, written: Facts, exact: bool) -> Readout:
    """`written` is what is known of the node before rewriting. Under `exact`, reals from a finite set are symbols."""
    facts = lowering.values[node]
    if written.is_boolean or (Kind.BOOL in written.kind and facts.is_boolean) or written.kind is Kind.BOOL:
        return _boolean(lowering, node)
    whole = facts.kind in Kind.WHOLE
    too_large = max(map(abs, lowering.algebra.bounds(node))) > 1 << lowering.target.floats.bits
    if Kind.STR in facts.kind or (facts.values is not None and (too_large or (exact and not whole))):
        return _symbol(lowering, node, {value: value for value in lowering.table(node).values})
    if whole:
        form = lowering.integer(node)
        lowering.network.require(form.mass)
        return Readout("integer", [form])
    return _real(lowering, node)


def next_token(lowering: Lowering, node: Node) -> Readout:
    """The checker has shown that no value outside the alphabet occurs."""
    symbols = {str(symbol): symbol for symbol in lowering.target.alphabet}
    labels = {value: symbols[str(value)] for value in lowering.table(node).values if str(value) in symbols}
    return _symbol(lowering, node, labels or {False: lowering.target.alphabet[0]})


def _boolean(lowering: Lowering, node: Node) -> Readout:
    table = lowering.table(node)
    if len(table.variables) == 1 and (variable := table.variables[0]).sign:
        sign = lowering.memo.get(variable, variable.site, variable.sign)
        return Readout("boolean", [sign if table.values[table.cells[1]] else -sign])
    form = lowering.encode(node, lambda value: 1 if value else -1)
    lowering.network.require(form.mass)
    return Readout("boolean", [form])


def _symbol(lowering: Lowering, node: Node, label_of: dict[Atom, Atom]) -> Readout:
    codes = {value: code for code, value in enumerate(label_of)}
    if len(codes) >= _FEWEST_CODED:
        # One number serves any alphabet: 2cx - c² is highest at c = x.
        number = lowering.encode(node, lambda value: codes.get(value, 0))
        columns = [number * (2 * code) - code**2 for code in codes.values()]
        if columns[-1].mass <= 1 << lowering.target.floats.bits:
            return Readout("symbol", columns, list(label_of.values()))
    columns = [lowering.encode(node, partial(eq, value)) for value in codes]
    lowering.network.require(max(column.mass for column in columns))
    return Readout("symbol", columns, list(label_of.values()))


def _real(lowering: Lowering, node: Node) -> Readout:
    form, target = lowering.real(node), lowering.target
    largest = form.magnitude
    if not lowering.positional.covers(node):
        low, high = lowering.values[node].range.up_to(min(target.length, _REFERENCE_LENGTH))
        largest = min(largest, float(max(-low, high)))
    underflow = float(np.finfo(target.floats.name).smallest_normal) if largest else 0
    if not (lowering.network.error(form) + underflow) * _TOLERANCE_SHARE <= target.floats.tolerance * largest:
        raise target.too_long(lowering.site(node), "the digits")
    return Readout("real", [form])
