"""Generation."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from rasp.transformer import forward
from rasp.transformer.weights import Array, Weights
from rasp.words import Atom, read_words


def continuation(weights: Weights, prompt: Array, bits: int | None) -> Iterator[Atom]:
    """The endless tokens that follow the codes of `prompt`."""
    codes = prompt
    while True:
        token = forward.run(weights, codes, np.array([len(codes)]), weights.readouts["next"], bits)[-1:].tolist()
        codes = np.append(codes, read_words([token], weights.alphabet).codes)
        yield weights.alphabet[codes[-1]]
