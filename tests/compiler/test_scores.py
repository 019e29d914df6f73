"""Attention with `by` compiles, and to one head where a head can hold the score.

For a long run: python -m tests.compiler.test_scores COUNT [FIRST_SEED]
"""

import random
import sys
from collections import Counter

import pytest

import rasp
from tests.compiler.agreement import literal_difference, long_words, short_words
from tests.compiler.random_models import FAULTS, judged
from tests.compiler.test_stages import compared_words

START = """@alphabet "a", "b", "c"
x(i) := 2 if Q_a(i) else -3 if Q_b(i) else 0
w(i) := 0.5 if Q_a(i) else 0.1
t(i) := rightmost [j < i, Q_c(j)] j : -1
d(i) := count [j <= i] Q_a(j) - count [j <= i] Q_b(j)
"""
# Of the token and the position alone, so that the attention is the only head.
ONE_HEAD = ["x(i) * j + x(j)", "-(2 * j - i) ^ 2", "j * (i - 7) - j * j", "x(j) - j", "w(i) * x(j)", "(j - i) / 2"]
ONE_HEAD += ["5 * (tokens(j) == tokens(i)) + j * x(i)", "x(j) % 2"]
SCORES = [*ONE_HEAD, "d(j)", "d(j) * d(i)", "-(d(j) - t(i)) ^ 2", "t(j) - t(i)", "w(j)", "1 / (j + 1)", "(i * j) % 3"]
SCORES += ["min(j - i, i - j)", "w(j) * j + i", "x(j) * 10 ^ 30", "j - j", "j // (i + 1)"]
MASKS = ["True", "j <= i", "j < i", "j > i", "j >= i", "j != i", "j < i - 2", "i - 3 <= j <= i"]
CONDITIONS = ["True", "True", "Q_a(j)", "tokens(j) != tokens(i)", "d(j) == d(i)", "t(j) == t(i) or Q_b(j)", "j > t(i)"]
CONDITIONS += ["Q_b(i) and not Q_c(j)", "j == 0 or d(j) == d(i)"]
TESTS = ["True", "Q_a(j)", "tokens(j) == tokens(i)", "Q_b(i) and not Q_b(j)", "d(j) < d(i)", "Q_a(j) and Q_b(j)"]
VALUES = ["j", "x(j)", "d(j)", "w(j)", "x(j) * x(i)", "j - i", "3"]


def heads(model):
    return [head["weighting"] for layer in model._weights.header["layers"] for head in layer]


FORMS = [
    ("leftmost [True by %s] j : -1", "unique", "leftmost"),
    ("rightmost [j < i, not Q_c(j) by %s] tokens(j) : tokens(i)", "hard", "rightmost"),
    ("mean [j <= i by %s] x(j)", "average", "average"),
]


@pytest.mark.parametrize("number", range(12))
def test_a_score_of_products_is_one_head(number):
    score, (form, attention, weighting) = ONE_HEAD[number % len(ONE_HEAD)], FORMS[number % len(FORMS)]
    program = rasp.parse(f"{START}y(i) := {form % score}")
    model = program.compile(attention, 10_000)
    assert heads(model) == [weighting]
    words = [*short_words("abc", 12), *long_words(random.Random(0), "abc", 11)]
    assert literal_difference(program, model, words) is None


@pytest.mark.parametrize("mask", ["i - 2 <= j <= i", "j == i - 1 or j == 0", "j != i", "j == t(i)"])
def test_a_score_under_several_cases_needs_no_table_by_position(mask):
    program = rasp.parse(f"{START}y(i) := leftmost [{mask} by x(j) * (i - 4)] j : -1")
    words = [*short_words("abc", 12), *long_words(random.Random(0), "abc", 9)]
    assert literal_difference(program, program.compile(max_len=100_000), words) is None


def test_a_score_at_its_longest_length_in_float32():
    """The best two positions differ by 1 in a score of about N²."""
    program = rasp.parse(f"{START}y(i) := leftmost [True, not Q_c(j) by -(2 * j - i) ^ 2] j : -1")
    model = program.compile(dtype="float32")
    words = list(long_words(random.Random(0), "abc", model.max_len))
    assert [got.tolist() for got in model.run_batch(words)] == [want.tolist() for want in program.run_batch(words)]
    with pytest.raises(rasp.RaspError, match="float32 cannot keep the attention scores of `y` exact"):
        program.compile(max_len=2 * model.max_len, dtype="float32")


def random_source(rng):
    head = f"[{rng.choice(MASKS)}, {rng.choice(CONDITIONS)} by {rng.choice(SCORES)}]"
    reducer = rng.choice(["leftmost", "rightmost", "max", "min", "mean", "sum", "count", "exists", "forall"])
    if reducer in ("count", "exists", "forall"):
        test, reader = rng.choice(TESTS), rng.choice(["", " > 1"] if reducer == "count" else [""])
        return f"{START}y(i) := {reducer} {head} ({test}){reader}"
    default = "" if reducer in ("sum", "mean") else f" : {rng.choice(['-1', 'x(i)'])}"
    return f"{START}y(i) := {reducer} {head} ({rng.choice(VALUES)}){default}"


def trial(seed):
    rng = random.Random(seed)
    source = random_source(rng)
    options = {"attention": rng.choice(["hard", "average", "softmax"]), "max_len": rng.choice([6, 12])}
    result = judged(source, options, rng, thorough=False)
    assert result.outcome not in FAULTS, result
    if result.outcome == "equal" and seed % 4 == 0:
        assert compared_words(rasp.parse(source), **options), source
    return result


def test_random_attentions_by_a_score():
    assert Counter(trial(seed).outcome for seed in range(1, 5))["equal"] == 4


if __name__ == "__main__":
    count, first = map(int, [*sys.argv[1:], 0][:2])
    refused = [result for result in map(trial, range(first, first + count)) if result.outcome != "equal"]
    print(*(f"{each.source.splitlines()[-1]}  {each.options}  {each.detail}" for each in refused), sep="\n")
    print(f"{count - len(refused)} of {count} are equal, and none differs")
