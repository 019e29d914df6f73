"""Runs the lowering. It starts from the outputs, so only what they need is built."""

from __future__ import annotations

from collections.abc import Callable

from rasp.compiler.ir.forms import HeadForm, OutputForms, RegisterForm
from rasp.compiler.lower import readouts, strategy
from rasp.compiler.lower.context import Lowering
from rasp.compiler.lower.labels import exact_labels
from rasp.compiler.meanings import Meanings
from rasp.compiler.target import NeedsStart, Refusal


def lower(
    form: HeadForm, largest_output: Callable[[float, float], float], meanings: Meanings
) -> RegisterForm | Refusal | NeedsStart:
    """`largest_output` gives a size that the output really reaches on words up to a length, as `Samples` does."""
    lowering = Lowering(form, strategy.choose, meanings)

    async def read_out() -> dict[str, OutputForms]:
        found = {"output": await readouts.output(lowering, form.output, largest_output)}
        return found | ({"next": await readouts.next_token(lowering, form.next, form.token_of)} if form.next else {})

    try:
        outputs = lowering.memo.run(lowering.memo.get("outputs", form.output_purpose, read_out))
    except Refusal as refusal:
        return refusal
    except OverflowError:  # a bound that is past every float
        return lowering.target.too_long(form.output_purpose, "the values")
    if isinstance(outputs, NeedsStart):
        return outputs
    return RegisterForm(lowering.target, outputs, exact_labels(lowering), lowering.chosen, meanings.names)
