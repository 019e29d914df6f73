import json
import random
from pathlib import Path

import pytest

import rasp
from rasp.builder import build
from rasp.graph.printer import print_program
from rasp.graph.spelling import Spelling
from rasp.syntax import text_source
from tests.support.random_programs import random_decoder, random_program

CASES = Path(__file__).parents[1] / "cases"


def cases(name):
    return [json.loads(line) for line in (CASES / name).read_bytes().splitlines()]


def printed(source, name=None, spelling=None):
    built = build(text_source(source))
    return print_program(built, name and built.select(name).node, spelling)


def assert_same_values(source, words, output=None):
    text = printed(source)
    original, copy = rasp.parse(source), rasp.parse(text)
    assert copy.info.depth == original.info.depth
    compared = 0
    for word in words:
        try:
            expected = original.run(word, output=output).tolist()
        except rasp.RaspError:
            continue
        assert copy.run(word, output=output).tolist() == pytest.approx(expected), (source, text, word)
        compared += 1
    return compared


def test_a_program_in_the_notation_prints_as_written():
    source = """\
@dialect crasp
@alphabet "(", ")"
@output dyck
depth(i) := count [j <= i] (tokens(j) == "(") - count [j <= i] (tokens(j) == ")")
dyck(i) := depth(i) == 0 and forall [j <= i] (depth(j) >= 0)
"""
    assert printed(source) == source


def test_one_sequence_brings_only_what_it_needs():
    source = (
        'a = tokens == "a"; other = length; n = selector_width(select(indices, indices, <) and select(a, True, ==));'
    )
    assert printed(source, "n") == 'a(i) := tokens(i) == "a"\nn(i) := count [j < i] (a(j) == True)\n'


def test_names_from_a_loop_are_numbered_and_the_last_keeps_its_own():
    text = printed("y(i) := Q_a(i)\nfor k in range(2) { y(i) := exists [j < i] y(j) }")
    assert [line.partition("(")[0] for line in text.splitlines()] == ["@output y", "y_1", "y_2", "y"]


def test_spelling_is_a_parameter():
    spelling = Spelling({"<=": r"{} \leq {}", "count j": r"\#[{}]\,{}"}, str.upper, lambda text: f"<{text}>")
    assert printed('c(i) := count [j <= i] (tokens(j) == "%")', "c", spelling) == (
        "C(i) := \\#[j \\leq i]\\,(TOKENS(j) == <%>)\n"
    )


@pytest.mark.parametrize("case", cases("notation.jsonl") + cases("miscompiled.jsonl"), ids=lambda case: case["name"])
def test_cases_parse_back(case):
    assert_same_values(case["source"], [run["input"] for run in case["runs"]])


def test_classic_cases_parse_back():
    for case in cases("classic.jsonl"):
        if not case.get("error"):
            assert_same_values(case["source"], [case["input"]], "result")


@pytest.mark.parametrize(
    "source",
    [
        "i = indices; j = i + 1; tokens = j * 2; max = tokens + i; Q_a = min(max, 3); y = Q_a - i;",
        'y = tokens + ("%c" % 34) + ("%c" % 10);',
        "y = (0 - 2) ^ indices - (3 - indices) - -indices * 0.00000001;",
        "y = (indices < 2) == (indices < 1);",
        'y = (tokens * (indices % 2)) or (indices - 1) and not (tokens == "a");',
        'y = aggregate(select(indices, indices, <), indicator(tokens == "a"), -1);',
        "y = indices; z = y; w = 3 + 0 * z;",
    ],
)
def test_awkward_programs_parse_back(source):
    assert_same_values(source, ["abba", "b"])


@pytest.mark.parametrize("dialect", ["brasp", "crasp", "rasp", "classic"])
def test_random_programs_parse_back(dialect):
    compared = 0
    for seed in range(40):
        rng = random.Random(seed)
        source = random_program(rng, dialect)
        alphabet = build(text_source(source)).alphabet
        compared += assert_same_values(source, [rng.choices(alphabet, k=length) for length in (1, 5, 9)])
    assert compared >= 100


def test_a_decoder_parses_back():
    source = (CASES / "turing.rasp").read_text()
    assert rasp.parse(printed(source)).generate(["^"]) == rasp.parse(source).generate(["^"])
    for seed in range(10):
        assert rasp.parse(printed(random_decoder(random.Random(seed)))).info.causal


def test_deep_and_shared_graphs_stay_small():
    source = "def f(x) { return (x + x) % 7 + 1; } ys = [indices]; for k in range(1500) { ys = [f(ys[0])]; } y = ys[0];"
    assert len(printed(source)) < 200_000
    assert_same_values(source, ["abc"])
