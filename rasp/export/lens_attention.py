"""Attention in TransformerLens, with a mask and a weighting for each head.

A model with no layer norm runs through `PerHeadAttention.forward`, which rounds exactly as the model does. A model with
norms runs through the library's own code, in `_EdgeBridge`. That code offers the hooks that edge patching needs: a copy
of the stream for each head's queries, keys and values, and each head's own result.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformer_lens.config import TransformerBridgeConfig
from transformer_lens.model_bridge.generalized_components import JointQKVAttentionBridge, LinearBridge
from transformer_lens.model_bridge.sources.native import NativeAttention

from rasp.export import attention
from rasp.transformer.masks import Mask
from rasp.transformer.weights import Head


class PerHeadAttention(NativeAttention):
    """`rules` holds each head's mask, its weighting and the root of its own key width."""

    def __init__(self, config: TransformerBridgeConfig, heads: Sequence[Head]) -> None:
        super().__init__(config)
        self.rules = [(head.mask, head.weighting, head.W_Q.shape[1] ** 0.5) for head in heads]
        self.rules += [(Mask.UP_TO, "softmax", 1.0)] * (config.n_heads - len(heads))

    def forward(
        self,
        hidden_states: Tensor,
        attention_mask: Tensor | None = None,
        pattern_fn: Callable[[Tensor], Tensor] | None = None,
        **unused: Any,
    ) -> tuple[Tensor, Tensor]:
        """The bridge shows the second result as `hook_attn_scores`."""
        batch, length, _ = hidden_states.shape
        queries, keys, values = (
            linear(hidden_states).reshape(batch, length, self.n_heads, -1).transpose(1, 2)
            for linear in (self.q, self.k, self.v)
        )
        hidden = self.padding(keys, attention_mask)
        scores = [
            attention.masked(queries[:, index] @ keys[:, index].mT, mask, hidden[:, index]) / root
            for index, (mask, _, root) in enumerate(self.rules)
        ]
        shares = self.shares(scores)
        pattern = shares / attention.mass(shares)
        if torch.is_grad_enabled() and not pattern.requires_grad:
            pattern.requires_grad_()  # A hard pattern has no gradient behind it, yet backward hooks should see its own.
        hooked = pattern_fn(pattern.clone()) if pattern_fn else pattern
        mixed = hooked @ values
        # Where no hook changed the pattern, the value is the exact mean. Gradients always pass through the hook.
        exact = attention.mean(shares, values).detach() + (mixed - mixed.detach())
        mixed = torch.where((hooked == pattern).all(-1, keepdim=True), exact, mixed)
        return self.o(mixed.transpose(1, 2).reshape(batch, length, -1)), torch.stack(scores, 1)

    def padding(self, keys: Tensor, attention_mask: Tensor | None) -> Tensor:
        """What `attention_mask` hides from each head. `keys` is any tensor of batch × heads × length × anything."""
        hidden = torch.zeros(1, 1, 1, keys.shape[2], dtype=torch.bool, device=keys.device)
        if attention_mask is not None:
            hidden = self._combine_attention_mask(hidden, attention_mask, batch=len(keys))
        return hidden.expand(-1, self.n_heads, -1, -1)

    def shares(self, scores: Sequence[Tensor]) -> Tensor:
        return torch.stack([attention.shares(table, rule[1]) for table, rule in zip(scores, self.rules)], 1)


def allow_edge_hooks(adapter: Any) -> None:
    adapter.component_mapping["blocks"].submodules["attn"] = _EdgeBridge(
        name="attn", config=adapter.cfg, split_qkv_matrix=_projections, submodules={"o": LinearBridge(name="o")}
    )


def _projections(module: PerHeadAttention) -> tuple[nn.Module, nn.Module, nn.Module]:
    return module.q, module.k, module.v


class _EdgeBridge(JointQKVAttentionBridge):
    """Replaces the two steps at which the library treats all heads alike."""

    def _apply_reconstruct_attention_mask(
        self, attn_scores: Tensor, attention_mask: Tensor | None, **unused: Any
    ) -> Tensor:
        module = self.original_component
        hidden = module.padding(attn_scores, attention_mask)
        masks = enumerate(rule[0] for rule in module.rules)
        return torch.stack(
            [attention.masked(attn_scores[:, index], mask, hidden[:, index]) for index, mask in masks], 1
        )

    def _masked_softmax(self, attn_scores: Tensor, **unused: Any) -> Tensor:
        shares = self.original_component.shares(attn_scores.unbind(1))
        return shares / attention.mass(shares)
