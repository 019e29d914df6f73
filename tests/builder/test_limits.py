"""Large programs work, and programs that run away are refused."""

import pickle

import pytest

import rasp
from rasp.builder import limits
from rasp.syntax.parser import MAX_NESTING, MAX_OPERATORS
from rasp.syntax.source import MAX_SOURCE_LENGTH
from tests.builder.programs import values
from tests.support import large_programs as large
from tests.support.snapshots import refusal

SCALED = [(kind, 10) for kind in large.KINDS if kind is not large.many_nodes]


@pytest.mark.parametrize("kind, scale", [*SCALED, (large.everything, 1)])
def test_large_programs_run_and_pickle(kind, scale):
    source, expected = kind(scale)
    program = rasp.parse(source)
    for runner in (program, pickle.loads(pickle.dumps(program))):
        assert runner.run(large.WORD).tolist() == expected(large.WORD)


def test_the_real_sized_program_is_as_large_as_real_ones():
    source = large.real_sized(1)
    assert len(source) > 120_000
    assert len(rasp.parse(source)._built.graph) > 6000


@pytest.mark.parametrize(
    "source, expected",
    [
        ("y = " + "(1 + " * MAX_NESTING + "indices" + ")" * MAX_NESTING, MAX_NESTING),
        ("y = indices" + " + 1" * 5000, 5000),
        ("y = " + "- " * 5000 + "(indices + 1)", 1),
        ("y(i) := " + "".join(f"{k} if i == {k + 1} else " for k in range(1500)) + "-1", -1),
        ("y(i) := " + "exists [j <= i] (" * 300 + "True" + ")" * 300, True),
        ("for k in [1] {" * 1500 + "y = indices + k" + "}" * 1500, 1),
        ("xs = 1; for k in range(5000) { xs = [xs]; } y = indices + (xs == xs + []);", 1),
    ],
    ids=["brackets", "sum", "signs", "conditionals", "attention", "loops", "lists"],
)
def test_deep_programs(source, expected):
    assert values(source, "a") == [expected]


@pytest.mark.parametrize(
    "source",
    [
        "def f(x) { return f(x + 1) if x > 0 else x; } y = f(indices);",
        "def f(x) { return " + "-" * 1000 + "f(x); } f(1);",
        "x = range(10^12);",
        "x = range(10^400, 0, -1);",
        "x = [0] * 10^12;",
        "x = [1]; for k in range(99) { x = x + x; }",
        "x = 9^(9^9);",
        "x = 2; for k in range(99) { x = x * x; }",
        "x = " + "9" * 5000,
        'x = "a" * 10^12;',
        'x = "a"; for k in range(99) { x = x + x; }',
        'x = "%999999999999d" % 1;',
        'x = ["a" * 10^6 + "%d" % k for k in range(10^5)];',
        'y(i) := "a" * 10^6\nfor k in range(10^5) { z = y + "%d" % k; }',
        "for a in range(10^6) { for b in range(10^6) { x = a; } }",
        'x = sort(tokens, tokens)("a" * 10^6)[0];',
        "x = " + "(" * (MAX_NESTING + 1) + "1" + ")" * (MAX_NESTING + 1),
        "x = " + "[" * 100_000,
        " " * (MAX_SOURCE_LENGTH + 1),
    ],
    ids=lambda source: source[:40],
)
def test_past_a_limit(source):
    assert "limit of" in refusal(source).message


@pytest.mark.parametrize(
    "source",
    [
        "def f(n) { return 1 if n < 2 else f(n - 1) + f(n - 2); } x = f(100);",
        "r = range(99); x = [[[[0 for a in r] for b in r] for c in r] for d in r];",
        "a = [1]; b = [1]; for k in range(99) { a = [a, a]; b = [b, b]; } x = a == b;",
        "x = 3^40000; y = 7^11000; for k in range(999) { z = x % y; }",
        "s = full_s; for k in range(400) { s = s or select(indices + k, indices, <); y = aggregate(s, 1); }",
        'for k in range(999) { x = length("abc")[0]; }',
        "x = " + "[" * 999 + "[True for b in range(999)]" + " for a in [1]]" * 999,
    ],
    ids=lambda source: source[:40],
)
def test_every_kind_of_work_counts_as_steps(source, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STEPS", 30_000)
    monkeypatch.setattr(limits, "FORECAST_AFTER", 30_000)
    assert "30,000 steps" in refusal(source).message


@pytest.mark.parametrize("chain", ["-", "1 + ", "not "])
def test_too_many_operators_are_refused_before_parsing(chain):
    assert f"limit of {MAX_OPERATORS:,} operators" in refusal(") " + chain * (MAX_OPERATORS + 1)).message


def test_operators_in_strings_and_comments_do_not_count():
    signs = "-" * (MAX_OPERATORS + 1)
    assert values(f'# {signs}\ny = indices + len("{signs}");', "a") == [len(signs)]


def test_operations_are_counted(monkeypatch):
    monkeypatch.setattr(limits, "MAX_NODES", 1000)
    assert "1,000 operations" in refusal("x = indices; for k in range(2000) { x = x + k; }").message
