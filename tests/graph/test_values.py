"""The analysis of values misses none that the literal evaluator finds."""

import os
import random
from itertools import product

import pytest

import rasp
from rasp.graph.nodes import KIND_OF_TYPE, Op
from rasp.graph.operators import ON_INTEGERS, evaluate, integer_results
from rasp.graph.values import Values
from tests.support.literal import literal_values
from tests.support.random_graphs import RandomGraph, random_word

SEEDS = range(int(os.environ.get("RASP_SEEDS", 40)))
PREAMBLE = """
@alphabet "a", "b", "c"
c(i) := count [j <= i] Q_a(j)
huge(i) := 1e308 * 10 * c(i)
"""


def assert_covers(values, nodes, word):
    for node, row in literal_values(nodes, word).items():
        facts = values[node]
        low, high = facts.range.up_to(len(word))
        for value in (value for value in row if value is not None):
            assert KIND_OF_TYPE[type(value)] in facts.kind
            assert facts.values is None or repr(value) in map(repr, facts.values)
            assert isinstance(value, str) or (facts.may_be_nan if value != value else low <= value <= high)


def test_random_graphs():
    for seed in SEEDS:
        rng = random.Random(seed)
        made = RandomGraph(rng)
        assert_covers(Values("abc", most_listed=rng.choice([2, 64])), made.sequences, random_word(rng, 8))


def guarded_choice(rng, depth):
    def term():
        return rng.choice(
            ["c(i)", "c(i)", "m(i)", "t(i)", "t(i)", "huge(i)", "i", "(c(i) - t(i))", "0", "1", "2", "0.5"]
        )

    def test():
        sign = rng.choice(["<", "<=", ">", ">=", "==", "!="])
        atom = rng.choice([f"{term()} {sign} {term()}", f"{term()} {sign} {term()}", f"{term()} in [0, 1.0, 0.5, 3]"])
        return rng.choice([atom, atom, f"not ({atom})", f"({atom} {rng.choice(['and', 'or'])} c(i) < 3)"])

    def branch():
        inner = guarded_choice(rng, depth - 1) if depth and rng.random() < 0.3 else term()
        return rng.choice([inner, inner, f"-{inner}", f"{inner} {rng.choice('+-*/')} {term()}"])

    return f"({branch()} if {test()} else {branch()})"


def test_random_guards():
    for seed in SEEDS:
        rng = random.Random(seed)
        lines = [f"y{k}(i) := {guarded_choice(rng, 2)}" for k in range(4)]
        source = PREAMBLE + 'm(i) := mean [j <= i] Q_b(j)\nt = {"a": 0, "b": 2, "c": -0.0}[tokens]\n' + "\n".join(lines)
        try:
            nodes = [binding.node for binding in rasp.parse(source)._built.sequences.values()]
        except rasp.RaspError as error:
            assert "division by zero" in error.message
            continue
        values = Values("abc", most_listed=rng.choice([2, 64]))
        for _ in range(3):
            assert_covers(values, nodes, random_word(rng, 6))


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("c(i) if c(i) in range(3) else 0", (0, 1, 2)),
        ("c(i) + 1 if c(i) < 2 else 0", (0, 1, 2)),
        ("i - c(i) if 2 <= i - c(i) <= 3 else 9", (2, 3, 9)),
        ("9 if i > 1 or c(i) > 1 else i + c(i)", (0, 1, 2, 9)),
        ("0 if c(i) > 3 else c(i) if c(i) > 1 else 0", (0, 2, 3)),
        ('(rightmost [j < i] tokens(j) : "?") if (rightmost [j < i] tokens(j) : "?") != "?" else "a"', tuple("abc")),
    ],
)
def test_guards_are_heeded(formula, expected):
    assert Values("abc")[rasp.parse(f"{PREAMBLE}y(i) := {formula}")._built.output.node].values == expected


def test_a_guarded_next_token():
    source = """
    @alphabet range(30)
    p(i) := rightmost [j < i] tokens_int(j) : 0
    q(i) := rightmost [j < i] p(j) : 0
    x = tokens_int + p - q;
    y = x if (x in range(30)) else 0;
    @next y
    """
    assert rasp.parse(source).generate([3, 9, 20], steps=5) == [26, 0, 6, 0, 6]
    with pytest.raises(rasp.RaspError, match="may be 30"):
        rasp.parse(source.replace("in range(30)", "in range(31)"))


@pytest.mark.parametrize(
    "formula",
    [
        "(1 if Q_a(i) else -1) * 0.0",
        "max(max(0, min(1, huge(i))), -3)",
        "huge(i) % 2",
        "sum [j <= i] (1e999 if Q_a(j) else -1e999)",
        "(c(i) + 2^53 + 1) - 2.0^53",
        "mean [j <= i] (c(j) + 2^53 + 1)",
    ],
)
def test_edges_of_floats(formula):
    node = rasp.parse(f"{PREAMBLE}y(i) := {formula}")._built.output.node
    assert_covers(Values("abc"), [node], "baab")


@pytest.mark.parametrize("op", sorted(ON_INTEGERS))
def test_integers_in_bulk_give_what_they_give_one_by_one(op):
    rng = random.Random(op)
    for _ in range(40):
        reach = rng.choice([3, 30, 10**20])
        choices = [sorted({rng.randint(-reach, reach) for _ in range(rng.choice([1, 2, 25]))}) for _ in range(2)]
        choices = choices[: 1 if op is Op.NEG else 2]
        rows = (row for row in product(*choices) if row[-1] or op not in (Op.FLOORDIV, Op.MOD))
        assert set(map(repr, integer_results(op, choices))) == {repr(evaluate(op, row)) for row in rows}
