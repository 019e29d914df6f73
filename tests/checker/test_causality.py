"""Attention to a computed position is causal where that position is never after i."""

import random
from itertools import product

import pytest

import rasp

PRELUDE = """@alphabet "a", "b"
seen(i) := count [j <= i] Q_a(j)
before(i) := count [j < i] Q_a(j)
total(i) := count [True] Q_a(j)
back(i) := rightmost [j < i, tokens(j) == tokens(i)] j : 0
after_back(i) := rightmost [j < i, tokens(j) == tokens(i)] j + 1 : 0
"""
WORDS = ["".join(word) for word in product("ab", repeat=6)]


def decoder(condition):
    return f'{PRELUDE}y(i) := rightmost [{condition}] tokens(j) : "b"\n@next y\n'


@pytest.mark.parametrize(
    "condition",
    [
        "j <= i // 2",
        "2 * j <= i",
        "j == min(i, 3)",
        "j == max(i - 3, 0)",
        "j == i - seen(i)",
        "j < seen(i)",
        "j == before(i)",
        "j == back(i)",
        "j == after_back(i)",
        "j == i % 3",
        "j <= -Q_a(i)",
        "j == i - i % 3",
        "j == (i - 1 if Q_a(i) else i - 2)",
        "j == i - Q_a(i) or j == i // 2",
    ],
)
@pytest.mark.parametrize("attention", ["hard", "softmax"])
def test_a_decoder_may_read_a_computed_position_in_the_past(condition, attention):
    program = rasp.parse(decoder(condition))
    model = program.compile(attention, max_len=16)
    assert {head.mask for layer in model._weights.layers for head in layer.heads} <= {"j<i", "j<=i"}
    for word in WORDS[::9]:
        grown = list(word)
        for _ in range(6):
            grown.append(str(program.run(grown)[-1]))
        assert program.generate(word, steps=6) == model.generate(word, steps=6) == grown[6:]


@pytest.mark.parametrize(
    "condition",
    ["j == seen(i)", "j == back(i) + 1", "j == max(i, 3)", "j == 2 * i", "j >= i // 2", "j == i - total(i)", "j == 1"],
)
def test_one_that_may_lie_ahead_is_refused(condition):
    with pytest.raises(rasp.RaspError, match="must be causal"):
        rasp.parse(decoder(condition))


def random_position(rng, depth):
    if not depth:
        return rng.choice(["i", "i", "seen(i)", "before(i)", "back(i)", "after_back(i)", "Q_a(i)", "0", "1", "2"])
    forms = ["{} + {}", "{} - {}", "min({}, {})", "max({}, {})", "{} // 2", "{} % 3", "-{}", "{} if Q_b(i) else {}"]
    return f"({rng.choice(forms).format(*(random_position(rng, rng.randrange(depth)) for _ in range(2)))})"


def test_what_is_called_causal_never_reads_ahead():
    rng, causal = random.Random(0), 0
    for _ in range(400):
        key = rng.choice(["j", "j", "2 * j", "j + 1", "3 * j - 2", "-j"])
        condition = f"{key} {rng.choice(['==', '<', '<=', '>'])} {random_position(rng, 3)}"
        program = rasp.parse(f"{PRELUDE}ahead(i) := exists [j > i] ({condition})\ny(i) := count [{condition}] True")
        if program.info.causal:
            causal += 1
            assert not any(values.any() for values in program.run_batch(WORDS, output="ahead")), condition
    assert causal > 80
