"""A model is right on the worst words of its stated length, and longer ones are refused."""

import random

import pytest

import rasp
from tests.compiler.agreement import first_difference, long_words, textbook

LONGEST_TEXTBOOK_WORD = 1500
PROGRAMS = {
    "count": "y(i) := count [j <= i] Q_a(j)",
    "histogram": "y(i) := count [True] (tokens(j) == tokens(i))",
    "reverse": "y = load_from_location(tokens, length - 1 - indices)",
    "offset": "y(i) := count [j <= i, j == i - 3] Q_a(j) > 0",
    "product": "y(i) := count [j <= i] Q_a(j) * count [j < i] Q_b(j)",
    "remainder": "y(i) := (count [j <= i] Q_a(j)) % 3",
    "equal counts": "a(i) := count [j <= i] Q_a(j)\ny(i) := leftmost [True, a(j) == a(i)] j : 0",
    "sort": "y = sort(tokens, tokens)",
    "mean": "y(i) := mean [j <= i] Q_a(j)",
    "large constants": "y(i) := 1000 * count [j <= i] Q_a(j) >= 999 * count [j <= i] Q_b(j)",
}


@pytest.mark.parametrize("attention", ["hard", "softmax"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_float32_at_its_limit(name, attention):
    program = rasp.parse(f'@alphabet "a", "b"\n{PROGRAMS[name]}')
    model = program.compile(attention, dtype="float32")
    length = min(model.max_len, 20_000)
    words = list(long_words(random.Random(0), "ab", length))
    runs = [(word, program.run(word).tolist(), model.run(word).tolist()) for word in words]
    if length <= LONGEST_TEXTBOOK_WORD:
        runs += [(word, wanted, textbook(model, word)) for word, wanted, _ in runs[:3]]
    assert first_difference(model, runs) is None
    with pytest.raises(rasp.RaspError, match=f"at most {model.max_len:,}"):
        program.compile(attention, model.max_len + 1, "float32")


def test_dyck1_at_the_limit_of_float32():
    model = rasp.load("examples/dyck1.rasp").compile(dtype="float32")
    half = model.max_len // 2
    assert half >= 500_000
    assert model.accepts("(" * half + ")" * half)
    assert not model.accepts("()" * (half - 1) + ")(")


def test_a_longer_word_is_refused():
    model = rasp.load("examples/dyck1.rasp").compile(max_len=4)
    assert model.accepts("()()")
    with pytest.raises(rasp.RaspError, match="max_len"):
        model.run("()()(")
