"""Runs the printed register form, with nothing from the compiler, so that the tests hold the text to its meaning."""

import re

import numpy as np

from rasp.transformer.masks import Mask


class Head:
    def __init__(self, size, mask, weighting, score, scale=1):
        j, i = np.arange(size)[None, :], np.arange(size)[:, None]
        seen = ~Mask(mask).hides(j, i)
        scores = sum((np.outer(query, key) for query, key in score), np.zeros((size, size)))
        scores = np.where(seen, scores * scale / np.sqrt(len(score) or 1), -1e300)
        top = scores.max(1, keepdims=True)
        weights = (np.exp(scores - top) if weighting == "softmax" else scores == top) * seen
        if weighting in ("leftmost", "rightmost"):
            weights = weights * (weights.cumsum(1) == (1 if weighting == "leftmost" else weights.sum(1, keepdims=True)))
        self.weights = weights.astype(float)

    def read(self, value):
        return self.weights @ value / np.maximum(self.weights.sum(1), 1)


def run_registers(text, alphabet, word):
    """Each output's values by name. It also checks each register against the bounds in its comment."""
    start = int(text.startswith("start_token = True"))
    size, codes = len(word) + start, [alphabet.index(token) for token in word]

    def column(values):
        return np.array([0] * start + list(values), float)

    def symbol(*choices):
        best = np.argmax([form for _, form in choices], 0)
        return [choices[index][0] for index in best[start:]]

    names = {
        "inf": np.inf,
        "one": column([1] * len(word)),
        "start": 1 - column([1] * len(word)),
        "by_token": lambda values: column(values[code] for code in codes),
        "by_position": lambda values: column(values[: len(word)]),
        "periodic": lambda values: column(values[i % len(values)] for i in range(len(word))),
        "position_power": lambda exponent: np.arange(size, dtype=float) ** exponent,
        "head": lambda *args, **options: Head(size, *args, **options),
        "relu": lambda form: np.maximum(form, 0),
        "boolean": lambda form: (form[start:] >= 0).tolist(),
        "integer": lambda form: np.rint(form[start:]).astype(int).tolist(),
        "real": lambda form: form[start:].tolist(),
        "symbol": symbol,
    }
    exec(text, names)
    for name, low, high in re.findall(r"^(r\d+) = .* from (\S+) to (\S+)$", text, re.M):
        values, slack = names[name][start:], 1e-9 * max(abs(float(low)), abs(float(high)))
        assert float(low) - slack <= values.min() and values.max() <= float(high) + slack, name
    return {name: names[name] for name in ("output", "next") if f"\n{name} = " in text}
