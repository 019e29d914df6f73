"""How an output is read off the residual stream."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from operator import eq

from rasp.compiler.ir.forms import OutputForms
from rasp.compiler.ir.registers import LinearForm, power_of_two
from rasp.compiler.lower.context import Lowering, Real
from rasp.graph.nodes import Apply, Kind, Node, walk
from rasp.words import Atom

_TOLERANCE_SHARE = 4  # the rest is left for the program's drift, and for the order in which it adds reals
_STRAY_PROBABILITY = 1e-9  # of all wrong labels together, under a softmax of the logits
_FEWEST_CODED = 3
_MOST_ROWS = 1 << 13


async def output(lowering: Lowering, node: Node, largest: Callable[[float, float], float]) -> OutputForms:
    """`largest` gives a size that the output really reaches on words up to a length, as `Samples` does."""
    written, exact = lowering.form.written_output, lowering.target.exact_reals
    facts = lowering.values[node]
    if written.is_boolean or (Kind.BOOL in written.kind and facts.is_boolean) or written.kind is Kind.BOOL:
        return await _boolean(lowering, node)
    whole = facts.kind in Kind.WHOLE
    too_large = max(map(abs, lowering.simplifier.bounds(node))) > 1 << lowering.target.floats.bits
    if Kind.STR not in facts.kind and not (facts.values is not None and (too_large or (exact and not whole))):
        if whole:
            form = await lowering.integer(node)
            lowering.network.require(form.mass)
            return OutputForms("integer", [form])
        size = partial(largest, lowering.target.length)
        if real := _real(lowering, await lowering.real(node), size):
            return real
        # A table is exact. It serves a few values, and an output that was 0 on every sample.
        tabled = not lowering.form.needs_tolerance and (not size(0) or _has_small_table(lowering, node))
        if facts.values is None and not (tabled and await _one_number_codes(lowering, node)):
            raise lowering.target.too_long(lowering.purpose(node), "the digits")
    as_written = {value: value for value in written.values or ()}
    return await _symbol(
        lowering, node, {value: as_written.get(value, value) for value in (await lowering.table(node)).values}
    )


async def next_token(lowering: Lowering, node: Node, token_of: Mapping[Atom, Atom]) -> OutputForms:
    """A value with no token never occurs: the checker has shown that."""
    labels = {value: token_of[value] for value in (await lowering.table(node)).values if value in token_of}
    return await _symbol(lowering, node, labels or {False: lowering.target.alphabet[0]})


async def _boolean(lowering: Lowering, node: Node) -> OutputForms:
    table = await lowering.table(node)
    if len(table.variables) == 1 and (variable := table.variables[0]).sign:
        sign = await lowering.memo.get(variable, variable.purpose, variable.sign)
        return OutputForms("boolean", [sign if table.values[table.cells[1]] else -sign])
    form = await lowering.encode(node, lambda value: 1 if value else -1)
    lowering.network.require(form.mass)
    return OutputForms("boolean", [form])


async def _symbol(lowering: Lowering, node: Node, label_of: dict[Atom, Atom]) -> OutputForms:
    """The right label leads the others by 1 or more, and that is scaled until sampling gives it too."""
    scale = power_of_two(math.log(len(label_of) / _STRAY_PROBABILITY))  # which rounds nothing
    columns = [column * scale for column in await _scores(lowering, node, label_of)]
    return OutputForms("symbol", columns, list(label_of.values()))


async def _scores(lowering: Lowering, node: Node, values: Iterable[Atom]) -> list[LinearForm]:
    codes = {value: code for code, value in enumerate(values)}
    if len(codes) >= _FEWEST_CODED:
        # One number serves any alphabet: 2cx - c² is highest at c = x.
        number = await lowering.encode(node, lambda value: codes.get(value, 0))
        columns = [number * (2 * code) - code**2 for code in codes.values()]
        if columns[-1].mass <= 1 << lowering.target.floats.bits:
            return columns
    columns = [await lowering.encode(node, partial(eq, value)) for value in codes]
    lowering.network.require(max(column.mass for column in columns))
    return columns


def _real(lowering: Lowering, real: Real, size: Callable[[float], float]) -> OutputForms | None:
    """None if its error may pass the tolerance, relative to the output's size."""
    floats = lowering.target.floats
    error = lowering.network.error(real.form) + floats.smallest_normal
    needed = (error * _TOLERANCE_SHARE + real.drift) / floats.tolerance
    return OutputForms("real", [real.form]) if needed <= size(needed) else None


async def _one_number_codes(lowering: Lowering, node: Node) -> bool:
    """Whether `_scores` can tell the values apart by one number. A dimension for each would cost their square."""
    return 3 * len((await lowering.table(node)).values) ** 2 <= 1 << lowering.target.floats.bits


def _has_small_table(lowering: Lowering, node: Node) -> bool:
    """Whether operators alone make it from exact values with few combinations, as for `c / (i + 1)` on short words."""
    simplifier, rows = lowering.simplifier, 1.0
    for part in walk([node], inputs=lambda part: () if simplifier.is_exact(part) else part.inputs):
        if simplifier.is_exact(part):
            low, high = simplifier.bounds(part)
            rows *= len(lowering.values[part].values or ()) or high - low + 1
        elif not isinstance(part, Apply):
            return False
    return lowering.target.length_stated and rows <= _MOST_ROWS
