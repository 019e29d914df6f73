"""Masks and weightings on torch tensors. The last two axes are queries and keys."""

from __future__ import annotations

import torch
from torch import Tensor

from rasp.transformer.masks import Mask


def masked(scores: Tensor, mask: Mask, padding: Tensor, first_query: int = 0) -> Tensor:
    """Minus infinity where `padding` or the mask hides the key."""
    hidden = padding
    if mask is not Mask.NONE:
        j = torch.arange(scores.shape[-1], device=scores.device)
        hidden = hidden | mask.hides(j, j[first_query : first_query + scores.shape[-2], None])
    return scores.masked_fill(hidden, -torch.inf)


def shares(scores: Tensor, weighting: str) -> Tensor:
    """Attention weights before they are divided by their sum. The best key has 1, a hidden one 0."""
    top = scores.detach().amax(-1, keepdim=True).clamp(min=torch.finfo(scores.dtype).min)
    if weighting == "softmax":
        return (scores - top).exp()
    best = scores == top
    if weighting != "average":
        rank = best.cumsum(-1, dtype=torch.int32)
        best = best & (rank == (1 if weighting == "leftmost" else rank[..., -1:]))
    return best.to(scores.dtype)


def mass(shares: Tensor) -> Tensor:
    total = shares.sum(-1, keepdim=True)
    return total.masked_fill(total == 0, 1)


def mean(shares: Tensor, values: Tensor) -> Tensor:
    """The sum comes before the division, as a model's guarantee assumes."""
    return shares @ values / mass(shares)
