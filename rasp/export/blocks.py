"""A model's layers as GPT-2's blocks, over a stream with a few more dimensions than the model's.

GPT-2's only mask is j <= i. For j < i, an extra block first moves the head's keys and values one position on.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from rasp.export.choices import position_table
from rasp.transformer.weights import Array, FeedForward, Head, Layer, Weights

_SATURATING = 1024  # exp(-1024) is 0
_SHARP = 128  # The compiler scales every query by at least this.
_HUGE = 2.0**150
_ONE, _FIRST, _LATER, _POSITION, _SQUARE = range(5)  # dimensions after the model's own


@dataclass
class Block:
    """Matrices over the stream before it is spread out. A head is its W_Q, W_K, W_V and W_O, with unscaled scores."""

    heads: list[tuple[Array, Array, Array, Array]] = field(default_factory=list)
    ffns: list[FeedForward] = field(default_factory=list)

    @property
    def neurons(self) -> int:
        return sum(len(ffn.b_in) for ffn in self.ffns)

    def side_by_side(self, width: int) -> FeedForward:
        nothing = np.zeros((width, 0))
        return FeedForward(
            np.hstack([nothing, *(ffn.W_in for ffn in self.ffns)]),
            np.hstack([nothing[0], *(ffn.b_in for ffn in self.ffns)]),
            np.vstack([nothing.T, *(ffn.W_out for ffn in self.ffns)]),
            sum((ffn.b_out for ffn in self.ffns), np.zeros(width)),
        )


def clearing(columns: Array, unless: Array | None = None) -> FeedForward:
    """Empties those dimensions by subtracting ReLU(x) - ReLU(-x), except at positions where `unless` reads 1."""
    signed = np.hstack([columns, -columns])
    W_in = signed if unless is None else signed - _HUGE * unless
    return FeedForward(W_in, np.zeros(signed.shape[1]), -signed.T, np.zeros(len(signed)))


class Stream:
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
        table = np.hstack([position_table(self._weights, rows), features[:, : self._features]])
        return np.pad(table, ((0, 0), (0, self._room.shape[1])))

    def blocks(self, layer: Layer) -> list[Block]:
        block, used = Block(), 0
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
        block.ffns.append(clearing(self._room[:, :used]))
        return [self._moving(self._rows(self._moved(layer))), block]

    def _moved(self, layer: Layer) -> Array:
        matrices = [matrix for head in layer.heads if head.mask.strict for matrix in (head.W_K, head.W_V)]
        return np.hstack([np.zeros((self._weights.width, 0)), *matrices])

    def _moving(self, values: Array) -> Block:
        """Copies the values from the position before, where 2(i - 1)j - j² is highest."""
        one, position, square = self._added[:, [_ONE, _POSITION, _SQUARE]].T
        Q, K = _SATURATING * np.column_stack([2 * (position - one), one]), np.column_stack([position, -square])
        used = values.shape[1]
        return Block(
            [(Q, K, values, self._room[:, :used].T)], [clearing(self._room[:, :used], self._added[:, [_LATER]])]
        )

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
