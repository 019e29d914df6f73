"""A model has the kind of head that was asked for, or that `check` names.

For a long run: python -m tests.compiler.test_attention_kinds COUNT
"""

import random
import sys
from collections import Counter

import pytest

import rasp
from rasp.shell.cli import main
from tests.compiler.agreement import literal_difference, long_words, short_words
from tests.compiler.random_models import difference
from tests.support.random_programs import random_program

UNIQUE, AVERAGE = {"leftmost", "rightmost"}, {"average"}
ANCHORS = """
@alphabet "a", "b", "c"
p(i) := rightmost [j < i, Q_c(j)] j : -1
q(i) := leftmost [j > i, Q_b(j)] j : 99
n(i) := rightmost [True] j : 0
"""


def weightings(model):
    return {head["weighting"] for layer in model._weights.header["layers"] for head in layer}


def assert_agrees(program, model, budget=40):
    words = [*short_words(program.alphabet, budget), *long_words(random.Random(0), program.alphabet, 12)]
    assert literal_difference(program, model, words) is None


def random_unique_source(rng):
    """Attention between computed positions, which a compiler may be tempted to do by counting."""
    lines, numbers, tests = [ANCHORS], ["i", "p(i)", "q(i)", "n(i) - i", "i // 2", "3"], ["Q_a(j)", "not Q_b(j)"]
    for k in range(rng.randint(1, 2)):
        orders = rng.choices(["<", "<=", ">", ">=", "==", "!="], k=rng.randint(1, 2))
        bounds = (f"j {order} {rng.choice(numbers)} + {rng.choice([0, 0, 1, -1, 3, -4, 9, -11])}" for order in orders)
        mask = rng.choice(["True", "j <= i", "j < i", "j > i"])
        condition = " and ".join([*bounds, *rng.sample(tests, rng.randint(0, 1))])
        if (reducer := rng.choice(["leftmost", "rightmost", "exists"])) == "exists":
            lines.append(f"x{k}(i) := exists [{mask}] ({condition})")
            tests.append(f"x{k}(j)")
        else:
            lines.append(f"x{k}(i) := {reducer} [{mask}, {condition}] j : -1")
            numbers += [f"x{k}(i)"] * 3
    return "\n".join(lines)


def trial(seed):
    """Whether the program was unique-hard, and so was held to that."""
    rng = random.Random(seed)
    source = random_unique_source(rng) if seed % 2 else random_program(rng, rng.choice(["rasp", "crasp"]))
    program = rasp.parse(source)
    if program.info.attention != "unique-hard":
        return False
    model = program.compile(max_len=24)
    assert weightings(model) <= UNIQUE, source
    assert difference(program, model, rng, thorough=False) is None, source
    if program.info.causal:
        assert {head["mask"] for layer in model._weights.header["layers"] for head in layer} <= {"j<i", "j<=i"}, source
    return True


def test_a_random_unique_hard_program_gets_only_unique_heads():
    assert sum(map(trial, range(16))) >= 8


@pytest.mark.parametrize(
    "formula",
    [
        "rightmost [j == i - 2] Q_a(j) : False",
        "exists [j <= i, i - j <= 9] Q_a(j)",
        "leftmost [j <= i, j > p(i) and Q_a(j)] j : -1",
        "rightmost [j < q(i), Q_a(j)] j : -1",
        'leftmost [j == n(i) - i] tokens(j) : "a"',
        "p(i) * i + p(i) // 3",
    ],
)
@pytest.mark.parametrize(("attention", "allowed"), [("hard", UNIQUE), ("average", AVERAGE)])
def test_either_kind_serves_a_unique_hard_program(formula, attention, allowed):
    program = rasp.parse(f"{ANCHORS}y(i) := {formula}")
    model = program.compile(attention, 1000)
    assert set() < weightings(model) <= allowed
    assert_agrees(program, model, 12)


@pytest.mark.parametrize(
    "source",
    [
        "y = aggregate(select(indices, length - 1 - indices, ==), tokens);",
        "y(i) := count [j < i] Q_a(j) >= 1 and 0 == count [j > i] Q_a(j)",
        "y(i) := count [j <= i, i - j < 3] Q_a(j)",
    ],
)
def test_a_count_that_only_looks_positions_up_needs_no_average(source):
    program = rasp.parse(f'@alphabet "a", "b"\n{source}')
    model = program.compile("unique", 64)
    assert program.info.attention == "average-hard" and weightings(model) <= UNIQUE
    assert_agrees(program, model)


@pytest.mark.parametrize(
    "formula",
    ["count [j <= i] Q_a(j)", "mean [j <= i] Q_a(j)", "sum [j > i] (0.5 * Q_a(j))", "count [True] (j % 2 == 0)"],
)
@pytest.mark.parametrize("reader", ["c(i) == 1", "c(i) + 1"])
def test_unique_names_the_line_that_needs_an_average(formula, reader):
    program = rasp.parse(f'@alphabet "a", "b"\nc(i) := {formula}\ny(i) := {reader}')
    with pytest.raises(rasp.RaspError, match="`c` needs an averaging head") as refusal:
        program.compile("unique", 16)
    assert refusal.value.line == 2


def test_hard_counts_and_says_so_where_unique_heads_alone_would_be_refused():
    program = rasp.parse(f"{ANCHORS}y(i) := leftmost [j <= i, j > p(i) and Q_a(j)] j : -1")
    with pytest.raises(rasp.RaspError, match="at most 720"):
        program.compile("unique", 800, "float32")
    model = program.compile("hard", 800, "float32")
    assert "average" in weightings(model) and "it has averaging heads" in model.explanation["notes"][0]
    assert_agrees(program, model, 12)


PRIMES = [k for k in range(2, 1000) if all(k % d for d in range(2, k))]


@pytest.mark.parametrize(
    "prime",
    [
        "prime(i) := i > 1 and not exists [j < i, j > 1] (i % j == 0)",
        "prime(i) := count [j <= i, j > 0] (i % j == 0) == 2",
        "prime(i) := i > 1 and count [j < i, j > 1] (i % j == 0) == 0",
        f"prime = indices in {PRIMES}",
        f"prime = {[k in PRIMES for k in range(1000)]}[indices]",
    ],
    ids=["exists", "count", "no divisor", "member", "list"],
)
def test_a_at_exactly_the_primes_is_one_unique_head_and_a_position_encoding(prime):
    program = rasp.parse(f'@alphabet "a", "b"\n{prime}\ny(i) := forall [j <= i] (Q_a(j) <-> prime(j))')
    model = program.compile("unique", 1000)
    assert [head["weighting"] for layer in model._weights.header["layers"] for head in layer] == ["rightmost"]
    assert "embed.table" in model.tensors
    word = ["ba"[k in PRIMES] for k in range(1000)]
    assert model.run(word).all()
    assert model.run([*word[:997], "b", "b"]).tolist() == [True] * 997 + [False] * 2


@pytest.mark.parametrize(
    ("term", "plain"),
    [("2 ^ j", lambda j: 2**j), ("j * j", lambda j: j * j), ("j * (j + 1) // 2", lambda j: j * (j + 1) // 2)],
    ids=["powers of two", "squares", "triangles"],
)
def test_a_set_of_positions_is_an_encoding_however_fast_its_terms_grow(term, plain):
    program = rasp.parse(
        f'@alphabet "a", "b"\np(i) := exists [j <= i] ({term} == i)\ny(i) := forall [j <= i] (Q_a(j) <-> p(j))'
    )
    model = program.compile("unique", 300, dtype="float32")
    members = set(map(plain, range(300)))
    word = ["ba"[k in members] for k in range(300)]
    assert model.run(word).all()
    assert model.run([*word[:298], "a", "b"]).tolist() == [True] * 298 + [False] * 2


def test_a_count_of_positions_asks_for_a_length():
    program = rasp.parse('@alphabet "a"\ny(i) := count [j <= i] (j % 3 == 0)')
    with pytest.raises(rasp.RaspError, match="state a max_len"):
        program.compile("unique")
    assert program.compile("unique", 5).run("aaaaa").tolist() == [1, 1, 1, 2, 2]


def test_the_command_takes_each_kind(capsys):
    assert main(["compile", "examples/recall.rasp", "--attention", "average"]) == 0
    assert "(average)" in capsys.readouterr().out
    assert main(["compile", "examples/majority.rasp", "--attention", "unique"]) != 0
    assert "needs an averaging head" in capsys.readouterr().err


if __name__ == "__main__":
    print("unique-hard or not:", dict(Counter(map(trial, range(int(sys.argv[1]))))))
