"""What the exports share: which readout one carries, up to which length, and what a framework has room for."""

from __future__ import annotations

import numpy as np

from rasp.errors import RaspError
from rasp.transformer import forward
from rasp.transformer.editing import checked_length
from rasp.transformer.precision import FLOATING
from rasp.transformer.weights import Array, Head, Weights, readout_key

_LONGEST_KEPT = 16_384
USUAL_LENGTH = 4096
_MAX_PARAMETERS = 250_000_000


def readout_name(weights: Weights, output: str | None) -> str:
    return readout_key(weights.readout_keys, output)


def longest_word(weights: Weights, max_len: object) -> int | None:
    if max_len is None:
        return weights.max_len
    length = checked_length(max_len)
    if weights.max_len is not None and length > weights.max_len:
        raise RaspError(
            f"cannot export for {length:,} tokens, more than the model's max_len of {weights.max_len:,}",
            hint="compile with a larger max_len",
        )
    return length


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


def check_standard_norms(weights: Weights, framework: str) -> None:
    """For a framework whose norms stand before every sublayer or before none, and take in the whole stream."""
    if not weights.norms:
        return
    hint = 'export to "onnx", or use `to_torch()`'
    for name, norm in weights.norms.items():
        if norm.P is not None:
            raise RaspError(f"{framework} has no layer norm with a projection, and the model has `{name}.P`", hint=hint)
    needed = [
        f"layers.{number}.{name}"
        for number, layer in enumerate(weights.layers)
        for name, sublayer in (("attention_norm", layer.heads), ("ffn_norm", layer.ffn))
        if sublayer
    ]
    for name in [*needed, "final_norm"]:
        if name not in weights.norms:
            raise RaspError(
                f"{framework} needs a layer norm before every sublayer or before none, and the model lacks `{name}`",
                hint=hint,
            )


def standard_queries(head: Head, head_width: int) -> Array:
    """W_Q for a framework that pads every head to `head_width`, and divides its scores by the root of that."""
    scaled: Array = head.W_Q * (head_width / head.W_Q.shape[1]) ** 0.5
    return scaled


def embeddings(weights: Weights, tokens: int) -> Array:
    """For a model with norms. Added tokens, such as padding, embed as real ones, since a norm may divide 0 by 0."""
    return np.pad(weights.W_E, ((0, tokens - len(weights.W_E)), (0, 0)), mode="wrap")


def position_table(weights: Weights, rows: int) -> Array:
    """What each position adds to its token's embedding."""
    tokenless = Weights(weights.header, weights.tensors | {"embed.W_E": np.zeros_like(weights.W_E)})
    return forward.embed(tokenless, np.zeros((1, rows), np.intp), 0, FLOATING)
