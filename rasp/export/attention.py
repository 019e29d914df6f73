"""Masks and weightings on torch tensors. The last two axes are queries and keys."""

from __future__ import annotations

import torch
from torch import Tensor

_HIDES = {"j<i": torch.ge, "j<=i": torch.gt, "j>i": torch.le, "j>=i": torch.lt}


def masked_scores(queries: Tensor, keys: Tensor, mask: str, padding: Tensor, first_query: int = 0) -> Tensor:
    """Minus infinity where `padding` or the mask hides the key."""
    hidden = padding
    if mask != "none":
        j = torch.arange(keys.shape[-2], device=keys.device)
        hidden = hidden | _HIDES[mask](j, j[first_query : first_query + queries.shape[-2], None])
    return (queries @ keys.mT).masked_fill(hidden, -torch.inf)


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
