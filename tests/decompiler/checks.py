"""Holds a program that was read off a model to the textbook forward pass."""

import itertools

import numpy as np

from tests.support import plain_forward


def textbook(model, word, readout="output"):
    return plain_forward.run((model._weights.header, model.tensors), word, readout)


def some_words(alphabet, rng, longest, all_up_to=3):
    """All short words, random longer ones, and runs, which take counts to their extremes."""
    words = [list(word) for n in range(1, all_up_to + 1) for word in itertools.product(alphabet, repeat=n)]
    words = [words[at] for at in rng.permutation(len(words))[:40]]
    for _ in range(8):
        odds = rng.dirichlet(np.ones(len(alphabet)))
        letters = rng.choice(len(alphabet), rng.integers(1, longest + 1), p=odds)
        words += [[alphabet[at] for at in order] for order in (letters, sorted(letters))]
    return [word[:longest] for word in words]


def assert_agrees(program, model, rng, longest=24):
    longest = min(longest, program._built.max_len or longest, model.max_len or longest)
    words = some_words(model.alphabet, rng, longest)
    for word, values in zip(words, program.run_batch(words)):
        values, expected = values.tolist(), textbook(model, word)
        real = isinstance(expected[0], float)
        assert np.allclose(values, expected, 1e-4, 1e-4, True) if real else values == expected, (word, program.source)


def edited(model, rng, changes):
    """With one weight changed, more often one that is not 0."""
    name = rng.choice(sorted(name for name, tensor in model.tensors.items() if tensor.size))
    tensor = model.tensors[name].copy()
    used = np.flatnonzero(tensor)
    at = rng.choice(used) if len(used) and rng.random() < 0.6 else rng.integers(tensor.size)
    change = changes[rng.integers(len(changes))]
    tensor.flat[at] = change(tensor.flat[at]) if callable(change) else tensor.flat[at] + change
    return model.with_tensors({name: tensor})
