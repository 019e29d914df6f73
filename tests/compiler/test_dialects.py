"""What is promised for every brasp and every crasp program."""

import random
from contextlib import suppress

import numpy as np
import pytest

import rasp
from tests.compiler.agreement import first_difference, literal_difference, long_words, short_words, textbook
from tests.support.random_programs import random_decoder, random_program


def heads(model):
    return [head for layer in model._weights.header["layers"] for head in layer]


def assert_all_agree(program, models, rng):
    words = [*short_words(program.alphabet, 30), *long_words(rng, program.alphabet, 14)]
    for model in models:
        assert literal_difference(program, model, words) is None
        runs = [(word, program.run(word).tolist(), model.run(word).tolist()) for word in words[-6:]]
        assert first_difference(model, runs) is None


@pytest.mark.parametrize("seed", range(25))
def test_brasp_is_unique_hard_attention_at_every_length(seed):
    rng = random.Random(seed)
    program = rasp.parse(random_program(rng, "brasp"))
    hard, soft = program.compile(), program.compile("softmax", 64, rng.choice(["float32", "float64"]))
    header = hard._weights.header
    assert (hard.max_len, header["bos"]) == (None, False)
    assert all("mod" in feature for feature in header["positions"]) and "embed.table" not in hard.tensors
    assert "periodic" in program.info.options or not header["positions"]
    assert {head["weighting"] for head in heads(hard)} <= {"leftmost", "rightmost"}
    assert {head["weighting"] for head in heads(soft)} <= {"softmax"}
    assert_all_agree(program, [hard, soft], rng)


def last_13_as_a_number(word, i):
    return sum(2**k for k in range(min(13, i + 1)) if word[i - k] == "a")


@pytest.mark.parametrize("max_len", [None, 10**9])
@pytest.mark.parametrize(
    ("formula", "plain"),
    [
        ("i % 5000 == 3 and Q_a(i)", lambda word, i: i % 5000 == 3 and word[i] == "a"),
        ("i % 10000 % 7", lambda word, i: i % 10000 % 7),
        ("leftmost [True, j % 5000 == i % 5000] Q_a(j) : False", lambda word, i: word[i % 5000] == "a"),
        ("number(i) % 7", lambda word, i: last_13_as_a_number(word, i) % 7),
    ],
)
def test_brasp_with_thousands_of_values_needs_no_start_token(formula, plain, max_len):
    source = """
        @alphabet "a", "b"
        bit(i) := Q_a(i)
        number(i) := bit(i)
        for k in range(12) {
            bit(i) := rightmost [j < i] bit(j) : False
            number(i) := number(i) + 2^(k + 1) * bit(i)
        }
    """
    model = rasp.parse(f"{source}y(i) := {formula}").compile(max_len=max_len)
    header = model._weights.header
    assert (model.max_len, header["bos"]) == (max_len, False)
    assert all("mod" in feature for feature in header["positions"])
    word = "aaaa" + "".join(random.Random(0).choices("ab", k=10_100))
    assert model.run(word).tolist() == [plain(word, i) for i in range(len(word))]


@pytest.mark.parametrize("seed", range(25))
def test_crasp_is_average_hard_attention_for_a_million_tokens(seed):
    rng = random.Random(seed)
    program = rasp.parse(random_program(rng, "crasp"))
    hard, soft = program.compile(max_len=1_000_000), program.compile("softmax", 32, rng.choice(["float32", "float64"]))
    allowed = {"average"} if program.info.attention == "average-hard" else {"leftmost", "rightmost"}
    assert {head["weighting"] for head in heads(hard)} <= allowed
    assert {head["weighting"] for head in heads(soft)} <= {"softmax"}
    assert_all_agree(program, [hard, soft], rng)


@pytest.mark.parametrize("max_len", [None, 1_000_000])
def test_crasp_with_a_modulus_of_thousands_reaches_a_million_tokens(max_len):
    model = rasp.parse("y(i) := count [j <= i] (j % 5000 == 1) > count [j <= i] Q_b(j)").compile(
        max_len=max_len, alphabet="ab"
    )
    assert model.max_len >= 1_000_000
    word = ("a" * 4000 + "b" + "a" * 999) * 200
    assert model.run(word).tolist() == [1 <= i % 5000 < 4000 for i in range(len(word))]


@pytest.mark.parametrize("seed", range(12))
def test_a_decoder_looks_only_back_and_generates_what_its_program_does(seed):
    rng = random.Random(seed)
    program = rasp.parse(random_decoder(rng))
    model = program.compile(rng.choice(["hard", "softmax"]), max_len=24)
    assert {head["mask"] for head in heads(model)} <= {"j<i", "j<=i"}
    for prompt in long_words(rng, program.alphabet, 5):
        generated = []
        with suppress(rasp.OutOfSteps):
            generated += program.stream(prompt, 12)
        word = [*prompt, *generated]
        assert textbook(model, word[:-1], "next")[len(prompt) - 1 :] == generated


@pytest.mark.parametrize("formula", ["1 if Q_a(i) else 0", "indicator(Q_a(i))", "1 - indicator(Q_b(i))"])
def test_a_number_that_is_0_or_1_gives_a_verdict(formula):
    model = rasp.parse(f"y(i) := {formula}").compile(alphabet="ab")
    assert model.accepts_batch(["ba", "ab"]).tolist() == [True, False]


def test_a_wrong_weight_is_noticed():
    program = rasp.load("examples/dyck1.rasp")
    model = program.compile()
    name = "layers.0.heads.0.W_V"
    wrong = model.with_tensors({name: np.abs(model.tensors[name])})
    assert literal_difference(program, wrong, short_words("()", 30)) is not None
