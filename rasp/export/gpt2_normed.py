"""A causal pre-norm model as the tensors of a stock GPT-2, in its own dtype and with its own layer norms.

Such a model is nearly a GPT-2 already. Two things differ:

- GPT-2's heads share the stream's width equally. Where the model's heads are too wide for that, the stream is stored
  several times side by side, which changes neither its mean nor its variance.
- GPT-2's logits have no bias. The final norm's gain and the readout's bias are folded into the unembedding.
"""

from __future__ import annotations

from itertools import count

import numpy as np

from rasp.export.choices import check_size, embeddings, position_table, standard_queries
from rasp.export.gpt2 import Gpt2
from rasp.export.vocabulary import Vocabulary
from rasp.transformer.weights import Array, Layer, Norm, Readout, Weights

_UNLIKELY = 32  # A token that is no label has a logit at least this far below the best.


def convert(weights: Weights, length: int, readout: Readout, vocabulary: Vocabulary) -> Gpt2:
    assert weights.final_norm
    layers = weights.layers or (Layer((), None),)
    copies, heads = _arrangement(weights)
    width, positions, tokens = copies * weights.width, length + weights.bos, len(vocabulary.ids)
    head_width, neurons = width // heads, max([1, *(len(layer.ffn.b_in) for layer in layers if layer.ffn)])
    check_size(width * (positions + 2 * tokens + len(layers) * (4 * width + 2 * neurons)), "GPT-2")

    def writing(matrix: Array, rows: int) -> Array:
        return _padded(np.tile(matrix, copies), rows, width)

    def norm_tensors(name: str, norm: Norm | None) -> dict[str, Array]:
        gain, bias = (
            (np.tile(norm.gain, copies), np.tile(norm.bias, copies)) if norm else (np.ones(width), np.zeros(width))
        )
        return {f"{name}.weight": gain, f"{name}.bias": bias}

    tensors = {"wte.weight": writing(embeddings(weights, tokens), tokens)}
    tensors["wpe.weight"] = writing(position_table(weights, positions), positions)
    for number, layer in enumerate(layers):
        QKV, W_O = np.zeros((width, 3, heads, head_width)), np.zeros((heads, head_width, width))
        for index, head in enumerate(layer.heads):
            for part, matrix in enumerate((standard_queries(head, head_width), head.W_K, head.W_V)):
                QKV[:, part, index] = _padded(matrix, width, head_width)
            W_O[index] = writing(head.W_O, head_width)
        ffn, nothing = layer.ffn, np.zeros((0, weights.width))
        parts = {
            "attn.c_attn.weight": QKV.reshape(width, -1),
            "attn.c_attn.bias": np.zeros(3 * width),
            "attn.c_proj.weight": W_O.reshape(width, width),
            "attn.c_proj.bias": np.zeros(width),
            "mlp.c_fc.weight": _padded(ffn.W_in if ffn else nothing.T, width, neurons),
            "mlp.c_fc.bias": _padded(ffn.b_in, neurons) if ffn else np.zeros(neurons),
            "mlp.c_proj.weight": writing(ffn.W_out if ffn else nothing, neurons),
            "mlp.c_proj.bias": np.tile(ffn.b_out, copies) if ffn else np.zeros(width),
        }
        parts |= norm_tensors("ln_1", layer.attention_norm) | norm_tensors("ln_2", layer.ffn_norm)
        tensors |= {f"h.{number}.{name}": tensor for name, tensor in parts.items()}
    tensors |= {"ln_f.weight": np.ones(width), "ln_f.bias": np.ones(width)}
    tensors = {f"transformer.{name}": tensor for name, tensor in tensors.items()}
    tensors["lm_head.weight"] = _padded(_unembedding(weights.final_norm, readout, vocabulary).T, tokens, width)
    sizes = {"n_embd": width, "n_head": heads, "n_inner": neurons, "n_layer": len(layers), "n_positions": positions}
    return Gpt2(
        sizes | {"vocab_size": tokens, "layer_norm_epsilon": weights.final_norm.eps, "dtype": weights.dtype.name},
        {name: np.ascontiguousarray(tensor, weights.dtype) for name, tensor in tensors.items()},
        list(range(weights.width)),
    )


def _arrangement(weights: Weights) -> tuple[int, int]:
    """The fewest copies of the stream, and then the fewest equal heads that they split into, that hold the model's."""
    most = max([1, *(len(layer.heads) for layer in weights.layers)])
    widest = max([1, *(W.shape[1] for layer in weights.layers for head in layer.heads for W in (head.W_K, head.W_V))])
    return next(
        (copies, heads)
        for copies in count(1)
        for heads in range(most, copies * weights.width // widest + 1)
        if copies * weights.width % heads == 0
    )


def _unembedding(norm: Norm, readout: Readout, vocabulary: Vocabulary) -> Array:
    """For a final norm whose gain and bias are both 1, so that it gives n + 1, where the d entries of n add up to 0.

    The model's logits are n W + b, once its own gain and bias are folded into W and b. Adding one number to a whole
    column of W does not change n W. So each column is shifted to add up to its b, and then (n + 1) W is n W + b.
    """
    W = norm.gain[:, None] * readout.W.astype(np.float64)
    W -= W.mean(0)
    b = norm.bias @ readout.W.astype(np.float64) + readout.b
    # n is at most sqrt(d) long, which bounds how low the best logit can be.
    least = float((b - len(W) ** 0.5 * np.linalg.norm(W, axis=0)).max())
    W, b = vocabulary.unembedding(Readout(readout.kind, readout.labels, W, b), never=least - _UNLIKELY)
    shifted: Array = W + b / len(W)
    return shifted


def _padded(array: Array, *shape: int) -> Array:
    return np.pad(array, [(0, size - own) for size, own in zip(shape, array.shape)])
