"""Weights that a user supplies: a whole model from matrices, or some tensors in place of a model's own.

Neither has the compiler's guarantee. Both are stricter than loading a file, which keeps whatever it does not know:
here a tensor that nothing would read is a slip, such as `W_q` for `W_Q`, and is refused.
"""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rasp.errors import RaspError, did_you_mean
from rasp.transformer.header import check_format, text_of
from rasp.transformer.provenance import Provenance, provenance_of
from rasp.transformer.storage import FILE_KEYS
from rasp.transformer.weights import Weights, numbers


def from_tensors(header: Mapping[str, Any], tensors: Mapping[str, ArrayLike]) -> Weights:
    if not isinstance(header, Mapping):
        raise RaspError(f"`from_tensors` takes the header as a dict, not {type(header).__name__}")
    _check_named("from_tensors", tensors)
    check_format(header)
    header = {key: value for key, value in header.items() if key not in FILE_KEYS}
    weights = Weights(header, tensors, provenance_of(header, intact=False))
    for key in ("output", "source"):
        text_of(weights.header, key)
    if weights.table is not None and len(weights.table) <= weights.bos:
        raise RaspError("the tensor `embed.table` has no row for the first token of a word")
    if ignored := weights.ignored_norms:
        raise RaspError(
            f"the tensor `{ignored[0]}` belongs to a layer norm, and the header has no place for it",
            hint='a norm needs its layer in `layers`, and {"format": 2, "norm_eps": 1e-5} or another epsilon',
        )
    if unused := weights.unused_tensors:
        raise RaspError(
            f"the header has no place for the tensor `{unused[0]}`",
            hint="check its spelling, and that the header lists its layer, head, position features or readout",
        )
    return weights


def edited(weights: Weights, tensors: Mapping[str, ArrayLike], max_len: object) -> Weights:
    _check_named("with_tensors", tensors)
    changed = dict(weights.tensors)
    for name, tensor in tensors.items():
        if name not in changed:
            raise RaspError(f"the model has no tensor `{name}`", hint=did_you_mean(name, changed))
        with np.errstate(over="ignore"):  # `Weights` names a tensor that became infinite.
            changed[name] = numbers(name, tensor).astype(weights.dtype)
    if max_len is ...:
        return Weights(weights.header, changed, Provenance.EDITED)
    limit = None if max_len is None else checked_length(max_len)
    result = Weights(weights.header | {"max_len": limit}, changed, Provenance.EDITED)
    if limit is not None and result.max_len != limit:
        raise RaspError(
            f"max_len cannot be {limit:,}: the position table `embed.table` ends after {result.max_len:,} tokens",
            hint="pass a longer table too, or compile with a larger max_len",
        )
    return result


def checked_length(max_len: object) -> int:
    if isinstance(max_len, bool) or not isinstance(max_len, Integral) or int(max_len) < 1:
        raise RaspError(f"max_len is a whole number, 1 or more, not {max_len!r}")
    return int(max_len)


def _check_named(method: str, tensors: object) -> None:
    if not isinstance(tensors, Mapping):
        raise RaspError(f"`{method}` takes a dict of names and arrays, not {type(tensors).__name__}")
    for name in tensors:
        if not isinstance(name, str):
            raise RaspError(f"a tensor's name is a string, not {name!r}")
