"""The conditions and values that have a path of their own: right, faults included, and never looking at all pairs."""

import os
import random

import pytest

import rasp
from rasp.interpreter.pairs import ranges
from rasp.words import read_words
from tests.support.literal import literal_run

SEEDS = range(int(os.environ.get("RASP_SEEDS", 150)))
PREAMBLE = """
@alphabet "a", "b", "c", "d"
walk(i) := count [j <= i] (tokens(j) == "a") - count [j <= i] (tokens(j) == "b")
spread(i) := (i * 7919 + walk(i)) % 100003
size(i) := count [True] True
fragile(i) := 6 // {"a": 1, "b": 2, "c": -3, "d": 0}[tokens(i)]
"""
MASKS = ["j < i", "j <= i", "j > i", "j >= i", "j != i", "j == i - 1", "i - j <= 5", "j < i - 3", "j - i == 2"]
ONE_SIDED = ['tokens(j) == "a"', 'tokens(i) != "b"', "walk(j) > 0", "j == size(i) - 1", "j % 2 == 0"]
EQUALITIES = ["walk(j) == walk(i) + 1", "tokens(j) == tokens(i)", "spread(j) != i", "i + j == size(i)", "j == 2 * i"]
ORDERS = ["spread(j) < spread(i)", "tokens(j) >= tokens(i)", "j <= walk(i)", "walk(j) + j > walk(i)"]
ANY_REDUCER = ["walk(j)", "walk(j) - i", "2 * (spread(i) - j) + 1", "walk(i)", '0.5 if tokens(i) == "a" else walk(j)']
ONLY_SUMS = ["walk(j) * spread(i)", "j if walk(j) == walk(i) else -i", "(walk(j) == walk(i)) * spread(j)"]
FAULTY_VALUES = ["fragile(j) - i", "j + fragile(i)", "fragile(i) if j < i else 1", "(fragile(j) == i) * fragile(i)"]


def condition(rng, extra=()):
    atoms = [
        atom
        for pool, most in ((MASKS, 2), ([*ONE_SIDED, *extra], 2), (EQUALITIES, 2), (ORDERS, 1))
        for atom in rng.sample(pool, rng.choice([0, rng.randint(0, most), most // 2]))
    ] or ["True"]
    rng.shuffle(atoms)
    while len(atoms) > 1:
        joined = f"({atoms.pop()} {rng.choice(['and', 'and', 'or'])} {atoms.pop()})"
        atoms.insert(rng.randint(0, len(atoms)), f"not {joined}" if rng.random() < 0.2 else joined)
    return atoms[0]


def attention(rng, faults):
    holds = condition(rng, ["fragile(j) > 0", "fragile(i) > 3"] if faults else [])
    values = [*ANY_REDUCER, *(FAULTY_VALUES if faults else [])]
    mask, tests = rng.choice(MASKS[:4]), ['tokens(j) == "a"', "walk(j) < 0", *(["fragile(j) > 3"] if faults else [])]
    return rng.choice(
        [
            f"count [True] ({holds}) {rng.choice(['', '== 0', '> 0', '>= 1', '< 1', '!= 0', '> 1'])}",
            f"{rng.choice(['exists', 'forall'])} [True] ({holds})",
            f"{rng.choice(['leftmost', 'rightmost', 'max', 'min'])} [True, {holds}] {rng.choice(values)} : -7",
            f'{rng.choice(["leftmost", "rightmost"])} [True, {holds}] tokens(j) : "z"',
            f"{rng.choice(['sum', 'mean'])} [True, {holds}] ({rng.choice([*values, *ONLY_SUMS])})",
            f" {rng.choice(['+', '-', '<', '=='])} ".join(f"count [{mask}] ({test})" for test in rng.sample(tests, 2)),
        ]
    )


def test_values_and_faults(every_path):
    for seed in SEEDS:
        rng = random.Random(seed)
        body = attention(rng, faults=True)
        program = rasp.parse(f"{PREAMBLE}result(i) := {body}")
        built = program._built
        words = ["".join(rng.choices("abcd", [5, 5, 5, 1], k=rng.randint(1, 12))) for _ in range(2)]
        expected = [literal_run(built, word) for word in words]
        for batch, wanted in (([words[0]], expected[0]), (words, expected[0] + expected[1])):
            values, faults = program._runner.run_past_faults(read_words(batch, "abcd"))
            assert [None if fault else value for value, fault in zip(values.tolist(), faults)] == wanted, (body, batch)


def test_no_listed_shape_looks_at_all_pairs(monkeypatch):
    length, looked_at, blocks = 3000, [], ranges.Ranges.blocks
    monkeypatch.setattr(ranges.Ranges, "blocks", lambda self: looked_at.append(self.pairs) or blocks(self))
    word = "".join(random.Random(0).choices("abcd", k=length))

    def pairs(body):
        looked_at.clear()
        rasp.parse(f"{PREAMBLE}result(i) := {body}").run(word)
        return sum(looked_at)

    assert pairs("count [True] (spread(i) * spread(j) % 1009 == i)") >= length**2
    for seed in SEEDS:
        body = attention(random.Random(seed), faults=False)
        assert pairs(body) < length**2 / 20, body


@pytest.mark.parametrize("direction", ["leftmost [j > i,", "rightmost [j < i,"])
@pytest.mark.parametrize("letters", ["ab", "abcde", "abcdefghijk"])
def test_the_nearest_marked_token_across_long_gaps(direction, letters):
    rng = random.Random(0)
    word = "".join(rng.choice(letters) + "." * rng.choice([0, 0, 1, 63, 64, 65, 700]) for _ in range(400))
    program = rasp.parse(f'nearest(i) := {direction} tokens(j) != "."] tokens(j) : "?"')
    step = -1 if direction.startswith("leftmost") else 1
    expected, seen = [], "?"
    for token in word[::step]:
        expected.append(seen)
        seen = seen if token == "." else token
    assert program.run(word).tolist() == expected[::step]
