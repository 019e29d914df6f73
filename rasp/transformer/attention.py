"""One head over one long word."""

from __future__ import annotations

import numpy as np

from rasp.transformer import dense
from rasp.transformer.weights import Array, Head


def attend(head: Head, queries: Array, keys: Array, values: Array, bits: int | None) -> Array:
    result = np.empty_like(values)
    rows = np.arange(len(keys))
    for block in dense.blocks(len(rows), len(keys)):
        scores = dense.scores_of(queries[block], keys, dense.hidden_by(head.mask, rows[block], len(keys)))
        result[block] = dense.mix(scores, values, head.weighting, bits)
    return result
