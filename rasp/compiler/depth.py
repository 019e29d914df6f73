"""Says where a model spends the layers that its program's depth does not account for.

The number of layers is set by one chain of registers, each of which waits for the one before. A layer on that chain is
accounted for if a head in it serves a deeper attention than any head before. Each other layer gets a line and a reason.
"""

from __future__ import annotations

from collections import Counter

from rasp.compiler.emit.schedule import longest_chain
from rasp.compiler.ir.forms import RegisterForm
from rasp.compiler.ir.registers import Read

_BEFORE_ANY_HEAD = "neurons must compute it before any head can read it"
_BLOCKS_IN_A_ROW = "it reads what other neurons compute, such as comparisons of counts, or too much for one truth table"
_HEADS_IN_A_ROW = "it takes one head after another, as for a count that is used as a number, or a computed position"
_MOST_NOTES = 5


def extra_layers(form: RegisterForm, depth: int) -> list[str]:
    """Sentences for the user, the costliest cause first."""
    layers = longest_chain(form.registers())
    causes: Counter[str] = Counter()
    reached = 0
    for number, (register, *_) in enumerate(layers):  # a head comes before its layer's neurons
        purpose, attends = register.purpose, isinstance(register.writer, Read)
        if attends and purpose.depth > reached:
            reached = purpose.depth
            continue
        reason = _HEADS_IN_A_ROW if attends else _BLOCKS_IN_A_ROW if number else _BEFORE_ANY_HEAD
        span = purpose.origin and purpose.origin.user_span
        causes[f"`{purpose.name}`{f' on line {span.line}' if span else ''}: {reason}"] += 1
    notes = [f"{count} more for {cause}" for cause, count in causes.most_common(_MOST_NOTES)]
    rest = causes.total() - sum(count for _, count in causes.most_common(_MOST_NOTES))
    return [f"{len(layers)} layers for a program of depth {depth}", *notes, *[f"{rest} more elsewhere"] * bool(rest)]
