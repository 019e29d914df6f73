"""A model as TransformerLens's native transformer, wrapped in its bridge.

Zeros pad the layers and heads to one size. `lens_attention` gives each head its own mask and weighting.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformer_lens.config import TransformerBridgeConfig
from transformer_lens.model_bridge import TransformerBridge
from transformer_lens.model_bridge.sources import build_bridge_from_module
from transformer_lens.model_bridge.sources.native import NativeModel
from transformers import PreTrainedTokenizerFast

from rasp.errors import RaspError
from rasp.export.choices import (
    check_length,
    check_size,
    embeddings,
    position_table,
    readout_name,
    standard_queries,
    tabled_length,
)
from rasp.export.lens_attention import PerHeadAttention, allow_edge_hooks
from rasp.export.pytorch import LogitReader
from rasp.export.vocabulary import Vocabulary
from rasp.transformer.weights import Array, Layer, Readout, Weights
from rasp.words import Atom, read_words, token_text


def bridge(weights: Weights, output: str | None, max_len: int | None, device: Any) -> TransformerBridge:
    name, length, vocabulary = readout_name(weights, output), tabled_length(weights, max_len), Vocabulary(weights)
    readout = weights.readouts[name]
    if name == "next" and readout.labels:  # Logits by token id, so that `generate` works.
        labels = (*weights.alphabet, *list(vocabulary.ids)[len(weights.alphabet) :])
        readout = Readout("symbol", labels, *vocabulary.unembedding(readout))
    config = _config(weights, len(vocabulary.ids), len(readout.b))
    positions = length + weights.bos
    per_layer = 4 * config.n_heads * config.d_head + 2 * config.d_mlp
    check_size(weights.width * (positions + config.n_layers * per_layer), "TransformerLens")

    model = _native(weights, config, readout, positions)
    result = build_bridge_from_module(
        model,
        architecture="TransformerLensNative",
        tl_config=config,
        device=device,
        model_name="rasp",
        post_adapter_hook=allow_edge_hooks if weights.norms else None,
    )
    result.__class__ = _Bridge  # The builder takes no class.
    result._generates = name == "next" and bool(readout.labels)
    # Given to the builder, a tokenizer would get start and end tokens that the model does not have.
    result.tokenizer = _Tokenizer(**vocabulary.tokenizer_arguments(), model_max_length=positions)
    result.tokenizer.alphabet, result.tokenizer.max_len = weights.alphabet, length
    result.cfg.tokenizer_prepends_bos, result.cfg.tokenizer_appends_eos = weights.bos, False
    result.cfg.eos_token_id = vocabulary.halt_ids or [vocabulary.ids[vocabulary.padding]]  # `generate` insists on one.
    result.residual_labels = list(weights.header["residual"])
    result.readout_kind, result.readout_labels = readout.kind, list(readout.labels)
    result.decode = LogitReader(readout.kind, readout.labels)
    result.caveat = weights.caveat
    return result


def _config(weights: Weights, tokens: int, columns: int) -> TransformerBridgeConfig:
    heads = [head for layer in weights.layers for head in layer.heads]
    return TransformerBridgeConfig(
        d_model=weights.width,
        n_layers=max(1, len(weights.layers)),
        n_heads=max([1, *(len(layer.heads) for layer in weights.layers)]),
        d_head=max([1, *(max(head.W_K.shape[1], head.W_V.shape[1]) for head in heads)]),
        d_mlp=max([1, *(len(layer.ffn.b_in) for layer in weights.layers if layer.ffn)]),
        n_ctx=1,  # Each native layer allocates a mask of n_ctx² cells, which ours do not use.
        d_vocab=tokens,
        d_vocab_out=columns,
        act_fn="relu",
        normalization_type="LN" if weights.final_norm else None,
        eps=weights.final_norm.eps if weights.final_norm else 1e-5,
        attention_dir="causal" if all(head.mask.causal for head in heads) else "bidirectional",
        default_prepend_bos=weights.bos,
    )


def _native(weights: Weights, config: TransformerBridgeConfig, readout: Readout, positions: int) -> NativeModel:
    with torch.random.fork_rng(devices=[]):  # Making layers draws random weights.
        model = NativeModel(config)
        for block, layer in zip(model.layers, weights.layers or [Layer((), None)]):
            block.attn = PerHeadAttention(config, layer.heads)
        model.pos = nn.Embedding(positions, weights.width)
        model.head = nn.Linear(weights.width, len(readout.b))
    config.n_ctx = positions
    model.to(getattr(torch, weights.dtype.name))
    for parameter in model.parameters():
        nn.init.zeros_(parameter)

    def put(parameter: Tensor, array: Array, *corner: int) -> None:
        place = tuple(slice(start, start + size) for start, size in zip(corner or (0, 0), array.shape))
        parameter.data[place] = torch.tensor(np.ascontiguousarray(array))

    put(model.tok_embed.weight, embeddings(weights, config.d_vocab) if weights.norms else weights.W_E)
    put(model.pos.weight, position_table(weights, positions))
    put(model.head.weight, readout.W.T)
    put(model.head.bias, readout.b)
    norms = [(model.ln_out, weights.final_norm)]
    for block, layer in zip(model.layers, weights.layers):
        norms += [(block.ln1, layer.attention_norm), (block.ln2, layer.ffn_norm)]
        for index, head in enumerate(layer.heads):
            W_Q = standard_queries(head, config.d_head) if weights.norms else head.W_Q
            for linear, W in ((block.attn.q, W_Q), (block.attn.k, head.W_K), (block.attn.v, head.W_V)):
                put(linear.weight, W.T, index * config.d_head, 0)
            put(block.attn.o.weight, head.W_O.T, 0, index * config.d_head)
        if ffn := layer.ffn:
            for linear, W, b in ((block.mlp.fc_in, ffn.W_in, ffn.b_in), (block.mlp.fc_out, ffn.W_out, ffn.b_out)):
                put(linear.weight, W.T)
                put(linear.bias, b)
    for module, norm in norms:
        if norm:
            put(module.weight, norm.gain)
            put(module.bias, norm.bias)
    return model.eval()


class _Bridge(TransformerBridge):
    """Replaces the methods that assume a trained language model, with a logit for each token."""

    def process_weights(self, *arguments: Any, **options: Any) -> None:
        """Does nothing: centring would change the output, and folding norms what the labels describe."""

    def extra_repr(self) -> str:
        return f"# the model is {self.caveat}" if self.caveat else ""

    def tokens_to_residual_directions(self, tokens: str | int | Tensor) -> Tensor:
        columns = {token_text(label): column for column, label in enumerate(self.readout_labels)}
        ids = np.asarray(tokens.cpu() if isinstance(tokens, Tensor) else tokens)
        names = [tokens] if isinstance(tokens, str) else self.tokenizer.convert_ids_to_tokens(ids.ravel().tolist())
        if missing := [name for name in names if name not in columns]:
            raise RaspError(
                f"the readout has no logit for the token {missing[0]!r}",
                hint="the columns of `W_U` follow `readout_labels`; a Boolean or a number has the one column 0",
            )
        chosen = torch.tensor([columns[name] for name in names]).reshape(ids.shape)
        directions: Tensor = super().tokens_to_residual_directions(chosen)
        return directions

    def generate(self, *arguments: Any, **options: Any) -> Any:
        self._check_generates()
        return super().generate(*arguments, **options)

    def generate_stream(self, *arguments: Any, **options: Any) -> Any:
        self._check_generates()
        return super().generate_stream(*arguments, **options)

    def _check_generates(self) -> None:
        if not self._generates:
            raise RaspError(
                "these logits are the model's output, and not a next token",
                hint='export a decoder with `to_transformer_lens(output="next")`',
            )


class _Tokenizer(PreTrainedTokenizerFast):
    """Names a token that is not in the alphabet, and refuses a long word, which TransformerLens would cut."""

    alphabet: tuple[Atom, ...]
    max_len: int

    def __call__(self, text: str | list[str], *arguments: Any, **options: Any) -> Any:
        read = read_words([text] if isinstance(text, str) else text, self.alphabet)
        check_length(int(read.lengths.max(initial=0)), self.max_len)
        return super().__call__(text, *arguments, **options)
