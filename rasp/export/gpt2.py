"""A causal softmax model with no layer norm, as the tensors of a stock GPT-2.

GPT-2 differs in three ways, and each is undone in the weights:

- It has layer norms. Each dimension x is stored as (x, -x, 0, 0), so the mean is 0 without rounding. An epsilon that
  swamps the variance, and a gain that is its root, make the rest of the norm the identity.
- Its only mask is j <= i. `blocks` makes j < i of that.
- Its heads and blocks all have one size, which zeros fill. `packing` keeps that size down.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rasp.errors import RaspError
from rasp.export.blocks import Block, Stream
from rasp.export.choices import check_size, check_standard_norms
from rasp.export.packing import Packing, packed, unpacked
from rasp.transformer.weights import Array, Weights

_GAIN = 2.0**200
_STRIDE = 4  # PyTorch's layer norm takes four float64 numbers at a time, and is exact when two of them cancel.
_SMALL = 1_000_000  # A checkpoint of fewer numbers keeps each dimension in a place of its own.


@dataclass(frozen=True)
class Gpt2:
    """Arguments for `GPT2Config`, the state dict, and where each of the model's dimensions is stored."""

    settings: dict[str, Any]
    tensors: dict[str, Array]
    places: list[int | None]


def check_fits(weights: Weights) -> None:
    heads = {
        f"head {index} of layer {number}": head
        for number, layer in enumerate(weights.layers)
        for index, head in enumerate(layer.heads)
    }
    for name, head in heads.items():
        if not head.mask.causal:
            raise RaspError(
                f"a Hugging Face checkpoint is causal, and {name} looks ahead: its mask is `{head.mask}`",
                hint='export to "onnx", or use `to_torch()` or `to_transformer_lens()`',
            )
    for name, head in heads.items():
        if head.weighting != "softmax":
            raise RaspError(
                f"a Hugging Face checkpoint has only softmax attention, and {name} is hard (`{head.weighting}`)",
                hint='compile with attention="softmax", as in --attention softmax',
            )
    check_standard_norms(weights, "GPT-2")
    for name, head in heads.items():
        if weights.norms and head.mask.strict:
            raise RaspError(
                f"a GPT-2 with working layer norms has only the mask `j<=i`, and {name} has `{head.mask}`",
                hint='export to "onnx", or use `to_torch()` or `to_transformer_lens()`',
            )


def convert(weights: Weights, length: int, W_U: Array, b_U: Array) -> Gpt2:
    """For words of up to `length` tokens, with the logits x W_U + b_U. Tokens beyond the model's own embed as 0."""
    stream, positions, tokens = Stream(weights), length + weights.bos, len(b_U)
    check_size(_STRIDE * stream.width * positions, "GPT-2")  # before the table is made
    W_E = np.pad(weights.W_E.astype(np.float64), ((0, 0), (0, stream.width - weights.width)))
    table, unembedding = stream.table(positions), np.vstack([W_U, b_U])  # The bias reads the constant 1.
    unembedding = np.pad(unembedding, ((0, stream.width - len(unembedding)), (0, 0)))
    packing = unpacked([block for layer in weights.layers for block in stream.blocks(layer)] or [Block()], stream.width)
    if _in_blocks(packing) > _SMALL:
        packing = min(packing, packed(packing.blocks, np.vstack([W_E, table]), unembedding), key=_in_blocks)
    places, blocks, (heads, head_width, neurons) = packing.places, packing.blocks, _sizes(packing)
    width = heads * head_width
    check_size(width * (positions + 2 * tokens) + _in_blocks(packing), "GPT-2")

    def reading(matrix: Array, columns: int) -> Array:
        spread = np.zeros((width, columns))
        spread[::_STRIDE][: len(matrix), : matrix.shape[1]] = matrix
        return spread

    def writing(matrix: Array, rows: int) -> Array:
        spread = np.ascontiguousarray(reading(matrix.T, rows).T)
        spread[:, 1::_STRIDE] = -spread[:, ::_STRIDE]
        return spread

    tensors = {"wte.weight": writing(W_E @ places, tokens), "wpe.weight": writing(table @ places, positions)}
    norms = ["ln_f"]
    for number, block in enumerate(blocks):
        QKV, W_O = np.zeros((width, 3, heads, head_width)), np.zeros((heads, head_width, width))
        for index, (*projections, out) in enumerate(block.heads):
            QKV[:, :, index] = np.stack([reading(matrix, head_width) for matrix in projections], 1)
            W_O[index] = writing(out, head_width)
        ffn = block.side_by_side(places.shape[1])
        parts = {
            "attn.c_attn.weight": QKV.reshape(width, -1),
            "attn.c_attn.bias": np.zeros(3 * width),
            "attn.c_proj.weight": W_O.reshape(width, width),
            "attn.c_proj.bias": np.zeros(width),
            "mlp.c_fc.weight": reading(ffn.W_in, neurons),
            "mlp.c_fc.bias": np.pad(ffn.b_in, (0, neurons - len(ffn.b_in))),
            "mlp.c_proj.weight": writing(ffn.W_out, neurons),
            "mlp.c_proj.bias": writing(ffn.b_out[None], 1)[0],
        }
        tensors |= {f"h.{number}.{name}": tensor for name, tensor in parts.items()}
        norms += [f"h.{number}.ln_1", f"h.{number}.ln_2"]
    for norm in norms:
        tensors |= {f"{norm}.weight": np.full(width, _GAIN), f"{norm}.bias": np.zeros(width)}
    unembedding = np.ascontiguousarray(reading(places.T @ unembedding, tokens).T)
    sizes = {"n_embd": width, "n_head": heads, "n_inner": neurons, "n_layer": len(blocks), "n_positions": positions}
    return Gpt2(
        sizes | {"vocab_size": tokens, "layer_norm_epsilon": _GAIN**2, "scale_attn_weights": False, "dtype": "float64"},
        {f"transformer.{name}": tensor for name, tensor in tensors.items()} | {"lm_head.weight": unembedding},
        [_STRIDE * int(row.argmax()) if row.any() else None for row in places[: weights.width]],
    )


def _sizes(packing: Packing) -> tuple[int, int, int]:
    """How many heads a block has, how wide each is, and how many neurons it has."""
    blocks = packing.blocks
    heads = max(1, *(len(block.heads) for block in blocks))
    widest = max((max(Q.shape[1], V.shape[1]) for block in blocks for Q, _, V, _ in block.heads), default=1)
    head_width = _STRIDE * max(math.ceil(widest / _STRIDE), math.ceil(packing.places.shape[1] / heads))
    return heads, head_width, max(1, *(block.neurons for block in blocks))


def _in_blocks(packing: Packing) -> int:
    heads, head_width, neurons = _sizes(packing)
    return len(packing.blocks) * heads * head_width * (4 * heads * head_width + 2 * neurons)
