"""A large program is refused by a part of it that is too large, and only if the output needs that part."""

import re

import pytest

import rasp
from rasp.compiler import oversize, planner

LIMIT = 5000
CHAIN = """@alphabet 0, 1, 2
x = tokens_int;
for k in range(24) { x = (x + aggregate(select(indices + 1, indices, ==), x, 1)) % 3; }
c(i) := count [j <= i] (x(j) == 1)
"""


@pytest.fixture(autouse=True)
def _small_limits(monkeypatch):
    monkeypatch.setattr(oversize, "LARGE_PROGRAM", 50)
    monkeypatch.setattr(oversize, "MAX_PARAMETERS", LIMIT)


@pytest.mark.parametrize("options", [{}, {"attention": "softmax", "max_len": 8}])
def test_the_whole_is_never_lowered(options, monkeypatch):
    program, sizes, lower = rasp.parse(f"{CHAIN}y = x;"), [], planner.lower
    monkeypatch.setattr(planner, "lower", lambda form, *rest: sizes.append(len(form.sources)) or lower(form, *rest))
    with pytest.raises(rasp.RaspError, match="this part of the program passes the limit of 5,000") as caught:
        program.compile(**options)
    tried, part = max(sizes), int(re.search(r"takes ([\d,]+) alone", caught.value.message)[1].replace(",", ""))
    monkeypatch.setattr(oversize, "LARGE_PROGRAM", 10**6)
    assert LIMIT < part < program.compile(**options).parameter_count
    assert caught.value.line == 3
    assert tried < 0.8 * max(sizes)


def test_a_program_that_forgets_its_early_parts_is_refused_too():
    """On these short words, whatever p holds is pushed off the end after a few rounds."""
    rounds = "p = x == 1; for k in range(40) { p(i) := rightmost [j < i] p(j) : False }"
    with pytest.raises(rasp.RaspError, match="limit of 5,000 parameters"):
        rasp.parse(f"{CHAIN}{rounds} y = p;").compile(max_len=8)


@pytest.mark.parametrize(
    "output",
    [
        *("0 * x", "x < 3", "tokens_int if c >= 0 else x", "(indices < 0) and (x == 1)", "0 * c + indices"),
        *("x - x", "(x + tokens_int) - x", "c < c + 1", "x if x == tokens_int else tokens_int"),
        "(tokens_int == 1) or ((tokens_int == 1) and (x == 1))",
        "0; y(i) := rightmost [j <= i] tokens_int(j) : x(i)",
    ],
)
def test_a_part_that_cannot_change_the_output_is_not_held_against_it(output):
    assert rasp.parse(f"{CHAIN}y = {output};").compile(max_len=8).parameter_count < LIMIT


@pytest.mark.parametrize(
    "encoded", ["exists [j < i, j > 1] (i % j == x(j))", "rightmost [j <= i, j * j <= i] x(j) : 0"]
)
def test_a_part_that_vanishes_into_a_position_encoding_is_not_held_against_it(encoded):
    program = rasp.parse(f"{CHAIN.replace('tokens_int', 'indices % 3')}p(i) := {encoded}\ny = p + tokens_int;")
    model = program.compile(max_len=8)
    assert model.parameter_count < LIMIT
    assert model.run("01210021").tolist() == program.run("01210021").tolist()


def test_a_program_within_the_limit_is_compiled(monkeypatch):
    monkeypatch.setattr(oversize, "MAX_PARAMETERS", 10**6)
    program = rasp.parse(f"{CHAIN}y = x;")
    assert program.compile().run("0121").tolist() == program.run("0121").tolist()
