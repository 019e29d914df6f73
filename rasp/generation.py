"""When generation stops. Programs and models share these rules."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from numbers import Real

from rasp.errors import OutOfSteps, RaspError
from rasp.words import Atom, TokenSet, show_some

# A number, a function of the prompt's length, or an expression in `n` such as "n^2".
Steps = int | Callable[[int], int] | str


def budget(steps: Steps, length: int) -> int:
    if isinstance(steps, str):
        amount: object = _evaluated(steps, length)
    else:
        amount = steps(length) if callable(steps) else steps
    if isinstance(amount, bool) or not isinstance(amount, Real) or amount < 0 or not amount < math.inf:
        raise RaspError(f"the number of steps must be a number, 0 or more, not {amount!r}")
    return int(math.ceil(amount))


def _evaluated(expression: str, length: int) -> object:
    from rasp.builder import evaluate_expression
    from rasp.builder.site import SyntaxSite
    from rasp.builder.values import Builtin

    def log(site: SyntaxSite, number: object) -> float:
        if not (isinstance(number, int | float) and number > 0):
            raise site.error("`log` takes a positive number")
        return math.log2(number)

    return evaluate_expression(expression, {"n": length, "log": Builtin("log", ["number"], 1, log)})


def _steps(count: int) -> str:
    return "1 step" if count == 1 else f"{count:,} steps"


def until_halt(
    tokens: Iterator[Atom],
    length: int,
    steps: Steps,
    halt: Sequence[Atom],
    max_len: int | None = None,
    *,
    declared: bool = False,
) -> Iterator[Atom]:
    """Draws from the endless `tokens` that follow a prompt of `length`.

    The whole word stays within `max_len`, which is a model's, unless a program `declared` it.
    """
    allowed = budget(steps, length)
    halting = TokenSet(halt)
    generated: list[Atom] = []
    while len(generated) < allowed:
        if max_len is not None and length + len(generated) >= max_len:
            limit = "the program's @max_len" if declared else "the model's max_len"
            hint = "the prompt counts towards it" if declared else "compile with a larger max_len"
            raise OutOfSteps(f"reached {limit} of {max_len:,} after {_steps(len(generated))}", generated, hint=hint)
        generated.append(next(tokens))
        yield generated[-1]
        if generated[-1] in halting:
            return
    if halt:
        raise OutOfSteps(
            f"ran out of steps: no halt token ({show_some(halt)}) in {_steps(allowed)}",
            generated,
            hint="allow more steps",
        )
