"""Holds a compiled model against its program: the literal evaluator on one side, the textbook pass on the other."""

from itertools import product

from tests.support import plain_forward
from tests.support.literal import literal_run

TOLERANCE = {"float64": 1e-9, "float32": 1e-4}


def textbook(model, word, readout="output"):
    return plain_forward.run((model._weights.header, model.tensors), list(word), readout)


def short_words(alphabet, budget):
    """All words of each length, for as many lengths as fit in the budget."""
    words = []
    for length in range(1, 13):
        if len(words) + len(alphabet) ** length > budget and words:
            break
        words += map(list, product(alphabet, repeat=length))
    return words


def long_words(rng, alphabet, length):
    """The extremes of every count, and random words both even and lopsided."""
    first, last = alphabet[0], alphabet[-1]
    yield from ([symbol] * length for symbol in alphabet[:4])
    yield [first] * (length // 2) + [last] * (length - length // 2)
    yield [last] * (length - 1) + [first]
    yield rng.choices(alphabet, k=length)
    yield rng.choices(alphabet, [rng.random() ** 3 for _ in alphabet], k=length)
    yield rng.choices(alphabet, k=rng.randint(1, length))


def first_difference(model, runs):
    """`runs` holds (word, the program's values, the model's). Reals are judged against the largest, or else 1."""
    weights = model._weights
    slack = 0
    if weights.readouts["output"].kind == "real":
        largest = max((abs(value) for _, want, _ in runs for value in want), default=0)
        slack = TOLERANCE[weights.dtype.name] * (largest or 1)
    for word, want, got in runs:
        if not all(a == b or (slack and abs(a - b) <= slack) for a, b in zip(want, got, strict=True)):
            return word, want, got
    return None


def literal_difference(program, model, words):
    """Words on which the program has a fault are left out: the model's output is unspecified there."""
    wanted = [(word, literal_run(program._built, word)) for word in words]
    return first_difference(model, [(word, want, textbook(model, word)) for word, want in wanted if None not in want])
