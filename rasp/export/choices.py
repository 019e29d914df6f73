"""Which readout an export carries, and up to which length."""

from __future__ import annotations

from numbers import Integral

import numpy as np

from rasp.errors import RaspError
from rasp.transformer import forward
from rasp.transformer.weights import Array, Weights

_LONGEST_KEPT = 16_384
USUAL_LENGTH = 4096
_MAX_PARAMETERS = 250_000_000


def readout_name(weights: Weights, output: str | None) -> str:
    if output is None or output == weights.header.get("output"):
        return "output"
    if output not in weights.readouts:
        raise RaspError(
            f"the model has no output `{output}`", hint=f"compile the program with `{output}` as its output"
        )
    return output


def longest_word(weights: Weights, max_len: object) -> int | None:
    if max_len is None:
        return weights.max_len
    if isinstance(max_len, bool) or not isinstance(max_len, Integral) or int(max_len) < 1:
        raise RaspError(f"max_len is a whole number, 1 or more, not {max_len!r}")
    if weights.max_len is not None and int(max_len) > weights.max_len:
        raise RaspError(
            f"cannot export for {int(max_len):,} tokens, more than the model's max_len of {weights.max_len:,}",
            hint="compile with a larger max_len",
        )
    return int(max_len)


def tabled_length(weights: Weights, max_len: object) -> int:
    """The longest word in a framework that stores a row for each position."""
    length = longest_word(weights, max_len)
    return USUAL_LENGTH if length is None or (max_len is None and length > _LONGEST_KEPT) else length


def check_length(length: int, max_len: int | None) -> None:
    if max_len is not None and length > max_len:
        raise RaspError(
            f"the word has {length:,} tokens, more than the export's max_len of {max_len:,}",
            hint="export, or compile, with a larger max_len",
        )


def check_size(parameters: int, framework: str) -> None:
    if parameters > _MAX_PARAMETERS:
        raise RaspError(
            f"in {framework} the model would have {parameters:,} parameters, and the limit is {_MAX_PARAMETERS:,}",
            hint="use a smaller max_len, or `to_torch()`, which pads nothing",
        )


def position_table(weights: Weights, rows: int) -> Array:
    """What each position adds to its token's embedding."""
    tokenless = Weights(weights.header, weights.tensors | {"embed.W_E": np.zeros_like(weights.W_E)})
    return forward.embed(tokenless, np.zeros((1, rows), np.intp), 0, None)
