"""Programs that people write without a thought for the compiler: each must compile, and stay small."""

import json
import random
from itertools import product
from pathlib import Path

import pytest

import rasp
from tests.compiler.agreement import first_difference, textbook
from tests.compiler.random_models import difference, interpreted

CASES = list(map(json.loads, (Path(__file__).parents[1] / "cases/refused.jsonl").read_text("utf-8").splitlines()))
# These are about the kind of attention and the depth, which have tests of their own.
OTHERS = ("alternating_blocks", "_heads", "greatest_score")


@pytest.mark.parametrize("case", [c for c in CASES if not c["name"].endswith(OTHERS)], ids=lambda case: case["name"])
def test_case(case):
    model = rasp.parse(case["source"]).compile(**case["options"])
    if "steps" in case:
        assert model.generate(case["word"], case["steps"]) == case["output"]
    else:
        assert model.run(case["word"]).tolist() == pytest.approx(case["output"])
    assert len(model._weights.header["layers"]) <= case.get("layers", 100)
    assert model.parameter_count <= case.get("parameters", 2_000_000)


def checked(source, **options):
    program = rasp.parse(source)
    model = program.compile(**options)
    assert difference(program, model, random.Random(0), thorough=False) is None
    return model


def layers(model):
    return len(model._weights.header["layers"])


def shifts(count, first="tokens_int", default="0"):
    """x0 is the first sequence, and each next one is the last moved right by one."""
    moved = (f"x{k + 1}(i) := rightmost [j < i] x{k}(j) : {default}\n" for k in range(count - 1))
    return f"x0 = {first};\n" + "".join(moved)


WORDS = '@alphabet ["w%d" % k for k in range(40)]\nnames = ["w%d" % k for k in range(40)];\n' + shifts(
    2, "tokens", '"w0"'
)
NUMBERS = "@alphabet range(12)\n" + shifts(2)
TABLES = {
    "a product": (NUMBERS + "T = [[a * b for b in range(12)] for a in range(12)];\ny = T[x1][x0];", 1),
    "reals": (NUMBERS + "T = [[a / (b + 3) for b in range(12)] for a in range(12)];\ny = T[x1][x0];", 1),
    "negative keys": (NUMBERS + "T = [[a * b % 7 for b in range(12)] for a in range(12)];\ny = T[-x1][x0 - 12];", 1),
    "dicts of dicts": (WORDS + "T = {a: {b: max(a, b) for b in names} for a in names};\ny = T[x0][x1];", 1),
    "Booleans": (WORDS + "T = {a: {b: a[-1] < b[1] for b in names} for a in names};\ny = T[x0][x1];", 1),
    "three keys": (
        "@alphabet range(7)\n"
        + shifts(3)
        + "T = [[[(a * b + c) % 7 for c in range(7)] for b in range(7)] for a in range(7)];\ny = T[x0][x1][x2];",
        2,
    ),
    "a list of sequences": (
        "@alphabet range(6)\n" + shifts(6) + "y = [x0, x1, x2, x3, x4, x5][x0];",
        5,
    ),
    "a list of counts": (
        "@alphabet range(6)\ndef seen(t) { c(i) := count [j <= i] (tokens_int(j) == t)\nreturn c }\n"
        "y = [seen(5 - t) for t in range(6)][tokens_int];",
        2,
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_choice_by_keys_costs_one_layer(name):
    source, most = TABLES[name]
    rng = random.Random(name)
    options = {"attention": rng.choice(["hard", "softmax"]), "dtype": rng.choice(["float32", "float64"])}
    assert layers(checked(source, max_len=20, **options)) <= most


MARKS = (
    '@alphabet "a", "(", ")"\np = aggregate(select(tokens, "(", ==), indices);\n'
    'q = aggregate(select(tokens, ")", ==), indices);\n'
)


@pytest.mark.parametrize(
    "place", ["p + q - indices", "p - (indices - p)", "(p + q) / 2", "p + 1 + p - indices", "(indices - p) % length"]
)
def test_integers_pass_through_means(place):
    checked(MARKS + f'y = aggregate(select(indices, {place}, ==), tokens, "a");', max_len=12)


def test_two_nearest_floats_of_one_sign_add_up_to_a_dyadic_sum():
    """The fact behind `p + q`. It fails for a difference, which is therefore not rewritten."""
    fractions = [(top, bottom) for bottom in range(1, 16) for top in range(5 * bottom)]
    pairs = [(a / b, c / d, (a * d + c * b) / (b * d)) for (a, b), (c, d) in product(fractions[::3], fractions)]
    dyadic = [(x, y, total) for x, y, total in pairs if total * 64 % 1 == 0]
    assert all(x + y == total for x, y, total in dyadic) and len(dyadic) > 5000
    assert 7 / 3 - 4 / 3 != 1


REALS = "@alphabet 1, 2, 3\ne = 2.7 ^ tokens_int;\nm(i) := mean [j <= i] e(j)\nall = aggregate(full_s, e);\n"
BETWEEN_REALS = {
    "a variance": ("y = aggregate(full_s, e * e) - all * all;", {"attention": "softmax", "max_len": 30}),
    "by a sum": ("y(i) := e(i) / sum [j <= i] e(j)", {"max_len": 30}),
    "a weighted mean": ("y = aggregate(full_s, e * tokens_int) / all;", {"attention": "softmax", "max_len": 30}),
    "by a negative mean": ("y = 3 / (-1 - m);", {"max_len": 20}),
    "a guarded divisor": (
        "b(i) := mean [j < i, tokens_int(j) > 1] e(j)\ny = m / b if indices > 3 else 0;",
        {"max_len": 9},
    ),
}


@pytest.mark.parametrize("name", BETWEEN_REALS)
def test_products_and_quotients_of_means(name):
    source, options = BETWEEN_REALS[name]
    assert checked(REALS + source, **options).parameter_count < 400_000


def test_a_divisor_that_may_be_near_zero_is_refused():
    with pytest.raises(rasp.RaspError, match="mean of reals"):
        rasp.parse(REALS + "y = 1 / (m - 7);").compile(max_len=8)


LARGE = '@alphabet ["w%d" % (k * 7919 % 1009) for k in range(800)]\n'
ON_LARGE_ALPHABETS = {
    "sorted strings": ("y = sort(tokens, tokens);", {"dtype": "float32", "attention": "softmax"}),
    "a histogram": ("y = selector_width(select(tokens, tokens, ==));", {"dtype": "float32"}),
    "the last other": ("y(i) := rightmost [j < i, tokens(j) != tokens(i)] j : -1", {}),
}


@pytest.mark.parametrize("name", ON_LARGE_ALPHABETS)
def test_comparisons_on_a_large_alphabet(name):
    source, options = ON_LARGE_ALPHABETS[name]
    program, rng = rasp.parse(LARGE + source), random.Random(0)
    model = program.compile(max_len=12, **options)
    words = [rng.choices(rng.sample(program.alphabet, few), k=12) for few in (2, 5, 50)]
    words.append(sorted(program.alphabet)[400:412][::-1])
    assert (
        first_difference(model, [(w, want, model.run(w).tolist()) for w, want in interpreted(program, words)]) is None
    )
    assert model.parameter_count < 600_000


BITS = '@alphabet "a", "b"\n' + shifts(10, 'tokens == "a"', "False")
DIFFER = " or ".join(f"x{k}(j) {'==' if k == 4 else '!='} x{k}(i)" for k in range(10))
SAME = " and ".join(f"x{k}(j) == x{k}(i)" for k in range(10))
PRODUCTS = " or ".join(f"(x{k}(i) and not x{9 - k}(j))" for k in range(10))
ATTENTIONS = [
    *(
        f"{side} [{mask}, not ({SAME})] x9(j) : x1(i)"
        for side in ("leftmost", "rightmost")
        for mask in ("j < i", "j >= i")
    ),
    f"rightmost [True, x3(j) and not ({SAME})] x9(j) != x2(i) : False",
    f"leftmost [j > i, {DIFFER}] x9(j) : False",
    f"exists [j < i] ({PRODUCTS})",
    f"count [j < i] ({PRODUCTS})",
    f"rightmost [j < i, {PRODUCTS}] j : -1",
]


@pytest.mark.parametrize("number", range(len(ATTENTIONS)))
def test_a_long_or_between_i_and_j(number):
    program, rng = rasp.parse(f"{BITS}y(i) := {ATTENTIONS[number]}"), random.Random(number)
    model = program.compile(["hard", "softmax"][number % 2], max_len=48)
    # Only long runs keep ten neighbours equal.
    words = ["".join(rng.choice("ab") * rng.choice([1, 2, 11, 14]) for _ in range(6))[:48] for _ in range(12)]
    runs = [(word, program.run(word).tolist(), model.run(word).tolist()) for word in words]
    assert first_difference(model, [*runs, (words[0], runs[0][1], textbook(model, words[0]))]) is None
    assert model.parameter_count < 60_000


def test_differences_keep_the_promise_of_brasp():
    model = rasp.parse(f"@dialect brasp\n{BITS}y(i) := rightmost [j < i, {DIFFER}] x9(j) : False").compile()
    header = model._weights.header
    assert (model.max_len, header["bos"], header["positions"]) == (None, False, [])


def test_three_keys_are_looked_up_in_order():
    table = 'T = {a: [[a + "%d" % (10 * b + c) for c in range(2)] for b in range(3)] for a in ["x", "y"]};'
    program = rasp.parse(table + "y = T[tokens][indices][indices % 2];")
    assert program.run("yxy").tolist() == ["y0", "x11", "y20"]
