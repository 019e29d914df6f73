"""A model as a `torch.nn.Module`, whose parameters have the names of the model file's tensors.

The module holds its parameters and no other copy of the weights, so nothing can take a trained module for the model
that it came from. `Model.with_tensors(module.state_dict())` is the way back.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor, nn

from rasp.errors import RaspError
from rasp.export import attention
from rasp.export.choices import check_length
from rasp.transformer import weights as stored
from rasp.transformer.forward import integers
from rasp.transformer.weights import Array, Weights, label_array, readout_key
from rasp.words import Atom, Word, read_words

_BLOCK_CELLS = 1 << 22


@dataclass(frozen=True)
class LogitReader:
    """Turns a readout's numbers into its values."""

    kind: str
    labels: tuple[Atom, ...]

    def __call__(self, logits: Tensor) -> Array:
        logits = logits.detach().cpu()
        numbers = (logits.float() if logits.dtype == torch.bfloat16 else logits).numpy()  # numpy has no bfloat16
        if self.kind == "symbol":
            symbols: Array = label_array(self.labels)[numbers.argmax(-1)]
            return symbols
        number: Array = numbers[..., 0]
        if self.kind == "boolean":
            return number >= 0
        return integers(number) if self.kind == "integer" else number


class _Parameters(nn.Module):
    """Holds a copy of each array among the fields of `part`. What a run has cached on it is no parameter."""

    def __init__(self, part: stored.Head | stored.FeedForward | stored.Norm | stored.Readout) -> None:
        super().__init__()
        for field in fields(part):
            if isinstance(value := getattr(part, field.name), np.ndarray):
                self.register_parameter(field.name, nn.Parameter(torch.tensor(value)))


class Embedding(nn.Module):
    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.bos, self.features = weights.bos, weights.header["positions"]
        self.W_E = nn.Parameter(torch.tensor(weights.W_E))
        self.W_pos = nn.Parameter(torch.tensor(weights.W_pos)) if self.features else None
        self.table = None if weights.table is None else nn.Parameter(torch.tensor(weights.table))

    def forward(self, tokens: Tensor, real: Tensor) -> Tensor:
        """`real` has a column for the start token, and `tokens` has none."""
        stream = nn.functional.embedding(tokens.masked_fill(tokens == -1, 0), self.W_E[: len(self.W_E) - self.bos])
        if self.bos:
            stream = torch.cat([self.W_E[-1].expand(len(tokens), 1, -1), stream], 1)
        p = (real.cumsum(1) - 1).clamp(min=0)
        for feature, direction in zip(self.features, () if self.W_pos is None else self.W_pos):
            if "power" not in feature:
                value = p % int(feature["mod"]) == feature["rest"]
            else:
                value = (p if isinstance(feature["power"], int) else p.to(stream.dtype)) ** feature["power"]
            stream = stream + value.to(stream.dtype)[..., None] * direction
        return stream if self.table is None else stream + self.table[p]


class Head(_Parameters):
    def __init__(self, head: stored.Head) -> None:
        super().__init__(head)
        self.mask, self.weighting = head.mask, head.weighting

    def extra_repr(self) -> str:
        return f"{self.mask}, {self.weighting}"

    def forward(self, stream: Tensor, real: Tensor) -> Tensor:
        queries, keys, values = stream @ self.W_Q, stream @ self.W_K, stream @ self.W_V
        values = values.masked_fill(~real[..., None], 0)  # A norm may give NaN at padding, which a weight of 0 keeps.
        # Blocks of queries keep memory linear in the length, while no gradient is recorded.
        step = max(1, _BLOCK_CELLS // max(1, real.numel()))
        brought = torch.empty_like(values)
        for first in range(0, stream.shape[1], step):
            scores = attention.masked(queries[:, first : first + step] @ keys.mT, self.mask, ~real[:, None], first)
            shares = attention.shares(scores / keys.shape[-1] ** 0.5, self.weighting)
            brought[:, first : first + step] = attention.mean(shares, values)
        return brought @ self.W_O


class FeedForward(_Parameters):
    def forward(self, stream: Tensor) -> Tensor:
        return (stream @ self.W_in + self.b_in).relu() @ self.W_out + self.b_out


class Norm(_Parameters):
    def __init__(self, norm: stored.Norm) -> None:
        super().__init__(norm)
        self.eps, self.projects = norm.eps, norm.P is not None

    def forward(self, stream: Tensor) -> Tensor:
        rows = stream @ self.P if self.projects else stream
        rows = rows - rows.mean(-1, keepdim=True)
        return rows / ((rows * rows).mean(-1, keepdim=True) + self.eps).sqrt() * self.gain + self.bias


def _normed(norm: Norm | None, stream: Tensor) -> Tensor:
    return stream if norm is None else norm(stream)


class Layer(nn.Module):
    def __init__(self, layer: stored.Layer) -> None:
        super().__init__()
        self.attention_norm = Norm(layer.attention_norm) if layer.attention_norm else None
        self.heads = nn.ModuleList(map(Head, layer.heads))
        self.ffn_norm = Norm(layer.ffn_norm) if layer.ffn_norm else None
        self.ffn = FeedForward(layer.ffn) if layer.ffn else None

    def forward(self, stream: Tensor, real: Tensor) -> Tensor:
        rows = _normed(self.attention_norm, stream)
        stream = stream + sum(head(rows, real) for head in self.heads)
        return stream if self.ffn is None else stream + self.ffn(_normed(self.ffn_norm, stream))


class Readout(_Parameters):
    def forward(self, stream: Tensor) -> Tensor:
        return stream @ self.W + self.b


class Transformer(nn.Module):
    """Maps token ids, batch × length, to a readout's numbers, batch × length × columns. An id of -1 is padding."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self.alphabet, self.max_len = weights.alphabet, weights.max_len
        self.residual_labels = list(weights.header["residual"])
        self.embed = Embedding(weights)
        self.layers = nn.ModuleList(map(Layer, weights.layers))
        self.final_norm = Norm(weights.final_norm) if weights.final_norm else None
        readouts = {name: weights.readouts[name] for name in ("output", "next") if name in weights.readouts}
        self.readouts = nn.ModuleDict({name: Readout(readout) for name, readout in readouts.items()})
        self.caveat = weights.caveat
        self._readers = {name: LogitReader(readout.kind, readout.labels) for name, readout in readouts.items()}
        self._keys = {name: key for name, key in weights.readout_keys.items() if key in readouts}

    def extra_repr(self) -> str:
        return f"# the model is {self.caveat}" if self.caveat else ""

    def encode(self, words: Iterable[Word]) -> Tensor:
        """The ids of the words, padded on the right, on the module's device."""
        read = read_words(words, self.alphabet)
        real = np.arange(read.lengths.max(initial=0)) < read.lengths[:, None]
        tokens = np.full(real.shape, -1, np.int64)
        tokens[real] = read.codes
        return torch.as_tensor(tokens, device=self.embed.W_E.device)

    def forward(self, tokens: Tensor, output: str | None = None) -> Tensor:
        if not isinstance(tokens, Tensor) or tokens.ndim != 2 or tokens.is_floating_point():
            raise RaspError("the module takes a tensor of token ids, batch × length", hint="make one with `encode`")
        check_length(tokens.shape[1], self.max_len)
        readout = self.readouts[readout_key(self._keys, output)]
        real = nn.functional.pad(tokens >= 0, (int(self.embed.bos), 0), value=True)
        stream = self.embed(tokens, real)
        for layer in self.layers:
            stream = layer(stream, real)
        return readout(_normed(self.final_norm, stream[:, int(self.embed.bos) :]))

    def decode(self, logits: Tensor, output: str | None = None) -> Array:
        """The values that the readout's numbers stand for."""
        return self._readers[readout_key(self._keys, output)](logits)
