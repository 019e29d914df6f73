"""A causal softmax model with no layer norm, as the tensors of a stock GPT-2.

GPT-2 differs in three ways, and each is undone in the weights:

- It has layer norms. Each dimension x is stored as (x, -x, 0, 0), so the mean is 0 without rounding. An epsilon that
  swamps the variance, and a gain that is its root, make the rest of the norm the identity.
- Its only mask is j <= i. For j < i, an extra block first moves the head's keys and values one position on.
- Its heads and blocks all have one size, which zeros fill.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rasp.errors import RaspError
from rasp.export.choices import check_size, check_standard_norms, position_table
from rasp.transformer.weights import Array, FeedForward, Head, Layer, Weights

_GAIN = 2.0**200
_STRIDE = 4  # PyTorch's layer norm takes four float64 numbers at a time, and is exact when two of them cancel.
_SATURATING = 1024  # exp(-1024) is 0
_SHARP = 128  # The compiler scales every query by at least this.
_HUGE = 2.0**150
_ONE, _FIRST, _LATER, _POSITION, _SQUARE = range(5)  # dimensions after the model's own


@dataclass
class _Block:
    """Matrices over the stream before it is spread out. A head is its W_Q, W_K, W_V and W_O, with unscaled scores."""

    heads: list[tuple[Array, Array, Array, Array]] = field(default_factory=list)
    ffns: list[FeedForward] = field(default_factory=list)


@dataclass(frozen=True)
class Gpt2:
    """Arguments for `GPT2Config`, and the state dict."""

    settings: dict[str, Any]
    tensors: dict[str, Array]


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
    stream = _Stream(weights)
    blocks = [block for layer in weights.layers for block in stream.blocks(layer)] or [_Block()]
    heads = max(1, *(len(block.heads) for block in blocks))
    widest = max((max(Q.shape[1], V.shape[1]) for block in blocks for Q, _, V, _ in block.heads), default=1)
    head_width = _STRIDE * max(math.ceil(widest / _STRIDE), math.ceil(stream.width / heads))
    width, positions, tokens = heads * head_width, length + weights.bos, len(b_U)
    neurons = max(1, *(sum(len(ffn.b_in) for ffn in block.ffns) for block in blocks))
    check_size(width * (positions + 2 * tokens + len(blocks) * (4 * width + 2 * neurons)), "GPT-2")

    def reading(matrix: Array, columns: int) -> Array:
        spread = np.zeros((width, columns))
        spread[::_STRIDE][: len(matrix), : matrix.shape[1]] = matrix
        return spread

    def writing(matrix: Array, rows: int) -> Array:
        spread = np.ascontiguousarray(reading(matrix.T, rows).T)
        spread[:, 1::_STRIDE] = -spread[:, ::_STRIDE]
        return spread

    tensors = {"wte.weight": writing(weights.W_E, tokens), "wpe.weight": writing(stream.table(positions), positions)}
    norms = ["ln_f"]
    for number, block in enumerate(blocks):
        QKV, W_O = np.zeros((width, 3, heads, head_width)), np.zeros((heads, head_width, width))
        for index, (*projections, out) in enumerate(block.heads):
            QKV[:, :, index] = np.stack([reading(matrix, head_width) for matrix in projections], 1)
            W_O[index] = writing(out, head_width)
        ffn = stream.side_by_side(block.ffns)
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
    unembedding = np.ascontiguousarray(reading(np.vstack([W_U, b_U]), tokens).T)  # The bias reads _ONE.
    sizes = {"n_embd": width, "n_head": heads, "n_inner": neurons, "n_layer": len(blocks), "n_positions": positions}
    return Gpt2(
        sizes | {"vocab_size": tokens, "layer_norm_epsilon": _GAIN**2, "scale_attn_weights": False, "dtype": "float64"},
        {f"transformer.{name}": tensor for name, tensor in tensors.items()} | {"lm_head.weight": unembedding},
    )


class _Stream:
    """The model's dimensions, a constant and, for strict masks, features of the position and room for moved keys."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        moved = max((self._moved(layer).shape[1] for layer in weights.layers), default=0)
        self._features = _SQUARE + 1 if moved else _ONE + 1
        self.width = weights.width + self._features + moved
        self._added = np.eye(self.width, self.width - weights.width, -weights.width)  # a column for each
        self._room = self._added[:, self._features :]

    def table(self, rows: int) -> Array:
        p = np.arange(rows)
        features = np.stack([np.ones(rows), p == 0, p > 0, p, p**2], 1)
        return np.hstack([position_table(self._weights, rows), features[:, : self._features]])

    def blocks(self, layer: Layer) -> list[_Block]:
        block, used = _Block(), 0
        for head in layer.heads:
            Q, K, V = self._rows(_queries(head)), self._rows(head.W_K), self._rows(head.W_V)
            if head.mask.strict:
                middle, end = used + K.shape[1], used + K.shape[1] + V.shape[1]
                # After the move, position 0 holds no key. It loses to any other, and when alone gives the value 0.
                Q = np.column_stack([Q, self._added[:, _ONE]])
                K = np.column_stack([self._room[:, used:middle], -_HUGE * self._added[:, _FIRST]])
                V, used = self._room[:, middle:end], end
            block.heads.append((Q, K, V, self._rows(head.W_O.T).T))
        if ffn := layer.ffn:
            W_out, b_out = self._rows(ffn.W_out.T).T, self._rows(ffn.b_out[:, None])[:, 0]
            block.ffns.append(FeedForward(self._rows(ffn.W_in), ffn.b_in, W_out, b_out))
        if not used:
            return [block]
        block.ffns.append(self._clearing(used, np.zeros(self.width)))
        return [self._moving(self._rows(self._moved(layer))), block]

    def side_by_side(self, ffns: list[FeedForward]) -> FeedForward:
        nothing = np.zeros((self.width, 0))
        return FeedForward(
            np.hstack([nothing, *(ffn.W_in for ffn in ffns)]),
            np.hstack([nothing[0], *(ffn.b_in for ffn in ffns)]),
            np.vstack([nothing.T, *(ffn.W_out for ffn in ffns)]),
            sum((ffn.b_out for ffn in ffns), np.zeros(self.width)),
        )

    def _moved(self, layer: Layer) -> Array:
        matrices = [matrix for head in layer.heads if head.mask.strict for matrix in (head.W_K, head.W_V)]
        return np.hstack([np.zeros((self._weights.width, 0)), *matrices])

    def _moving(self, values: Array) -> _Block:
        """Copies the values from the position before, where 2(i - 1)j - j² is highest."""
        one, position, square = self._added[:, [_ONE, _POSITION, _SQUARE]].T
        Q, K = _SATURATING * np.column_stack([2 * (position - one), one]), np.column_stack([position, -square])
        used = values.shape[1]
        return _Block([(Q, K, values, self._room[:, :used].T)], [self._clearing(used, self._added[:, _LATER])])

    def _clearing(self, used: int, unless: Array) -> FeedForward:
        """Empties the room by subtracting ReLU(x) - ReLU(-x), except at positions where `unless` reads 1."""
        signed = np.hstack([self._room[:, :used], -self._room[:, :used]])
        return FeedForward(signed - _HUGE * unless[:, None], np.zeros(2 * used), -signed.T, np.zeros(self.width))

    def _rows(self, matrix: Array) -> Array:
        return np.pad(matrix.astype(np.float64), ((0, self.width - len(matrix)), (0, 0)))


def _queries(head: Head) -> Array:
    """W_Q with the scaling of scores folded in, since the checkpoint turns GPT-2's own scaling off.

    Dividing by the root of the width would round the integer scores of a compiled head, and break its ties. Such a head
    gives no weight to any but its best keys, so a power of two serves as well: a head of width 5 divides by 2.
    """
    W_Q, root = head.W_Q.astype(np.float64), math.sqrt(head.W_Q.shape[1])
    sharp = np.abs(W_Q[W_Q != 0]).min(initial=_SHARP) >= _SHARP
    divisor: float = 2.0 ** math.floor(math.log2(root)) if sharp else root
    return W_Q / divisor
