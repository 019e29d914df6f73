"""Holds a compiled model against its program: the literal evaluator on one side, the textbook pass on the other.

A model's output is unspecified on a word where its program has a fault, so such words are left out. A comparison that
is left with no word raises, because it would pass whatever the model did.
"""

import math
from itertools import product

from tests.support import plain_forward
from tests.support.literal import literal_run, literal_values

TOLERANCE = {"float64": 1e-9, "float32": 1e-4}


class NothingCompared(AssertionError):
    """The program had a fault on every word that was tried."""


def is_wrong_model(error):
    """Whether compiling failed because its own check of the model did. That is a fault, and no refusal."""
    return type(error).__name__ == "WrongModel"


def printed(tokens):
    """1, 1.0 and True are equal, yet three tokens; 1 and "1" are one."""
    return [str(token) for token in tokens]


def textbook(model, word, readout="output"):
    header = model._weights.header | {"alphabet": printed(model.alphabet)}
    return plain_forward.run((header, model.tensors), printed(word), readout)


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


def agree(one, other, slack=0):
    """Not-a-number agrees with itself, and an infinity only with itself."""
    if one == other or (one != one and other != other):
        return True
    return bool(slack) and not isinstance(one, str) and not isinstance(other, str) and abs(one - other) <= slack


def real_slack(model, values):
    """The promised tolerance, relative to the largest of values that the output took. Only a real output has any."""
    weights = model._weights
    if weights.readouts["output"].kind != "real":
        return 0
    sizes = (abs(value) for value in values if not isinstance(value, str) and abs(value) < math.inf)
    return TOLERANCE[weights.dtype.name] * max(sizes, default=0)


def first_difference(model, runs):
    """`runs` holds (word, the program's values, the model's)."""
    if not runs:
        raise NothingCompared
    slack = real_slack(model, (value for _, want, _ in runs for value in want))
    for word, want, got in runs:
        if not all(agree(a, b, slack) for a, b in zip(want, got, strict=True)):
            return word, want, got
    return None


def literal_next(program, word):
    """How a decoder's next token prints at each position. None stands for a fault."""
    built, symbols = program._built, {str(symbol): symbol for symbol in program.alphabet}
    tokens = [symbols[str(token)] for token in word]
    values = literal_values([built.next.node], tokens, built.token_carriers)[built.next.node]
    return [None if value is None else str(value) for value in values]


def literal_runs(program, model, words):
    """For `first_difference`. A decoder's next tokens are among them, as they print."""
    wanted = [(word, literal_run(program._built, word)) for word in words]
    runs = [(word, want, textbook(model, word)) for word, want in wanted if None not in want]
    if program._built.next:
        wanted = [(word, literal_next(program, word)) for word in words]
        runs += [(word, want, printed(textbook(model, word, "next"))) for word, want in wanted if None not in want]
    return runs


def literal_difference(program, model, words):
    return first_difference(model, literal_runs(program, model, words))
