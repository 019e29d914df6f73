import math
import random
from pathlib import Path

import pytest

import rasp
from tests.compiler.agreement import first_difference, textbook

# Tracr at commit 9ce2b8c, with max_seq_len 64 (32 for shuffle_dyck).
TRACR_PARAMETERS = {
    "length": 50_107,
    "hist": 50_107,
    "reverse": 14_158_760,
    "sort": 2_717_964,
    "frac_prevs": 45_390,
    "detect_pattern": 147_234,
    "shuffle_dyck": 17_891_192,
}
HISTORY = """
@dialect brasp
@alphabet "a", "b"
past = [Q_a]
for k in range(23) {
  earlier(i) := rightmost [j < i] past[-1](j) : False
  past = past + [earlier]
}
"""
SCORE = " and ".join(f"past[{k}](j) == past[{k}](i)" for k in range(16))
EQUALITIES = HISTORY + f"y(i) := rightmost [j < i, {SCORE}] past[16](j) : False"
PARITY = HISTORY + "y(i) := False\nfor p in past { y(i) := y(i) != p(i) }"
ALTERNATING = [f"past[{k}]({'ij'[k % 2]})" for k in range(24)]
WIDE = {
    "16 equalities": EQUALITIES,
    "exclusive-or of 24": PARITY,
    **{
        f"a score of 24 joined by {name}": f"{HISTORY}y(i) := rightmost [j < i, {score}] Q_a(j) : False"
        for name, score in {
            "equivalence": " <-> ".join(ALTERNATING),
            "or": " or ".join(ALTERNATING),
            "plus": f"({' + '.join(ALTERNATING)}) % 3 == 0",
        }.items()
    },
}


@pytest.mark.parametrize("attention", ["hard", "softmax"])
@pytest.mark.parametrize("name", WIDE)
def test_wide_boolean_programs_stay_small(name, attention):
    program = rasp.parse(WIDE[name])
    model = program.compile(attention, max_len=200)
    assert model.parameter_count < 200_000
    rng = random.Random(0)
    block = rng.choices("ab", k=30)
    word = [*block, *rng.choices("ab", k=40), *block, "a", *block[1:], "b", *block[1:]]
    wanted = program.run(word).tolist()
    assert set(wanted) == {False, True}
    assert first_difference(model, [(word, wanted, textbook(model, word))]) is None


@pytest.mark.parametrize("attention", ["hard", "softmax"])
def test_majority_is_one_head(attention):
    layers = rasp.load("examples/majority.rasp").compile(attention)._weights.header["layers"]
    assert list(map(len, layers)) == [1]


def test_size_does_not_grow_with_the_length_and_is_far_below_tracr():
    ratios = []
    for name, theirs in TRACR_PARAMETERS.items():
        program = rasp.load(Path("benchmarks/programs") / f"{name}.rasp")
        short, long = (program.compile("softmax", length).parameter_count for length in (64, 4096))
        assert short == long, name
        ratios.append(theirs / short)
    assert math.prod(ratios) ** (1 / len(ratios)) >= 1000


@pytest.mark.parametrize("name", ["sort", "dyck2", "classic/sort", "classic/dyck_k"])
def test_sort_and_dyck2_compile_for_100000_tokens(name):
    program = rasp.load(f"examples/{name}.rasp")
    alphabet = program.alphabet or ("()[]" if "dyck" in name else "12345")
    assert program.compile(max_len=100_000, alphabet=alphabet).parameter_count < 20_000
