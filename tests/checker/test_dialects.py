import json
import random
from itertools import product
from pathlib import Path

import pytest

import rasp
from rasp.builder import build
from rasp.checker import describe, require_dialect
from rasp.syntax import text_source
from tests.support.random_programs import random_decoder, random_program

NOTATION = [json.loads(line) for line in (Path(__file__).parents[1] / "cases/notation.jsonl").read_bytes().splitlines()]
COUNT = '@alphabet "a", "b"\nc(i) := count [j <= i] Q_a(j)\n'


def dialect_of(source):
    info = rasp.parse(source).info
    return " ".join([info.dialect, *sorted(info.options)])


@pytest.mark.parametrize("case", NOTATION, ids=lambda case: case["name"])
def test_notation_case_gets_its_dialect_and_depth(case):
    info = rasp.parse(case["source"]).info
    assert (info.dialect, info.depth) == (case["dialect"], case["depth"])


@pytest.mark.parametrize(
    "expression, expected",
    [
        ("exists [i > j] Q_a(j)", "brasp"),
        ("forall [i <= j] (tokens(j) >= tokens(i))", "brasp"),
        ('leftmost [True] tokens(j) + tokens(i) : "x"', "brasp"),
        ("2.5 * Q_a(i) / 3", "brasp"),
        ("rightmost [j < i, j % 3 == i % 2] j % 5 : i % 7", "brasp periodic"),
        ("i", "crasp"),
        ("exists [j < i] (j > 2)", "crasp"),
        ("count [j <= i] False", "crasp"),
        ("-c(i) * 3 + min(i, 4) != max(c(i), 2)", "crasp"),
        ('c(i) + {"a": 1, "b": -2}[tokens(i)]', "crasp"),
        ("c(i) in [0, 2]", "crasp"),
        ("min(c(i), 3) % 2", "crasp"),
        ('("x" if c(i) > 1 else "y") + tokens(i)', "crasp"),
        ("(c(i) > 1) * (c(i) < 4)", "crasp"),
        ("c(i) + i % 2", "crasp periodic"),
        ("exists [j < i - 1] Q_a(j)", "crasp local"),
        ("count [j <= i, 1 <= i - j <= 4] Q_a(j)", "crasp local"),
        ("count [j < i, j == i - 1 or j == i - 3] (j % 2 == 0)", "crasp local periodic"),
        ("count [j <= i + 1] Q_a(j)", "rasp"),
        ("count [True, j == 0] Q_a(j)", "rasp"),
        ("count [j <= i, 2 * j == i] True", "rasp"),
        ("count [j <= i] Q_a(i)", "rasp"),
        ("count [j <= i] (c(j) == c(i))", "rasp"),
        ("c(i) * Q_a(i)", "rasp"),
        ("c(i) * 0.5", "rasp"),
        ("c(i) if Q_a(i) else 0.5", "rasp"),
        ("c(i) ^ 2", "rasp"),
        ("min(c(i) - i, 3) % 2", "rasp"),
        ("(i + 1) % 2", "rasp"),
        ("i % (1 + Q_a(i))", "rasp"),
        ("c(i) > 1 and exists [j > i] Q_a(j)", "rasp"),
        ("leftmost [j > i] Q_a(j) : i > 1", "rasp"),
        ("exists [j <= i, j >= i] Q_a(j)", "crasp local"),
    ],
)
def test_smallest_dialect(expression, expected):
    assert dialect_of(f"{COUNT}y(i) := {expression}") == expected


@pytest.mark.parametrize(
    "expression, expected",
    [
        ('selector_width(select(indices, indices, <=) and select(tokens, "a", ==))', "crasp"),
        ('selector_width(select(tokens, "a", ==) and not select(indices, indices, >=))', "crasp"),
        ("selector_width(select(indices, indices - 1, ==))", "crasp local"),
        ("selector_width(select(indices, indices, <=) and select(tokens, tokens, ==))", "rasp"),
        ("has_focus(select(indices, indices, >) and select(tokens, tokens, ==))", "brasp"),
        ("length", "rasp"),
    ],
)
def test_classic_notation_has_dialects_too(expression, expected):
    assert dialect_of(f"y = {expression};") == expected


@pytest.mark.parametrize(
    "expression, attention, classes",
    [
        ("Q_a(i)", "none", "star-free regular AC0 TC0"),
        ("exists [j < i] Q_a(j)", "unique-hard", "star-free regular AC0 TC0"),
        ("exists [j < i] (j % 2 == 0)", "unique-hard", "regular AC0 TC0"),
        ("exists [2 * j == i] Q_a(j)", "unique-hard", "AC0 TC0"),
        ("c(i) > 2", "average-hard", "TC0"),
        ("c(i) % 2 == 0", "average-hard", "TC0"),
        ("sum [j <= i] (1 / (c(j) + 1))", "average-hard", ""),
    ],
)
def test_attention_and_what_follows(expression, attention, classes):
    info = rasp.parse(f"{COUNT}y(i) := {expression}").info
    assert (info.attention, " ".join(info.classes)) == (attention, classes)


def test_the_first_token_is_causal_and_the_last_is_not():
    assert [rasp.parse(f"y = tokens[{place}]").info.causal for place in (0, -1)] == [True, False]


def test_info_is_about_the_output_alone():
    source = "@dialect rasp\n@output y\ny(i) := exists [j < i] Q_a(j)\nz(i) := count [True] y(j)"
    info = rasp.parse(source).info
    assert (info.dialect, info.depth, info.causal) == ("brasp", 1, True)
    built = build(text_source(source))
    other = describe(built, built.select("z").node)
    assert (other.dialect, other.depth, other.causal) == ("rasp", 2, False)
    with pytest.raises(rasp.RaspError, match="brasp cannot count") as caught:
        require_dialect(built, built.select("z").node, "brasp", ())
    assert caught.value.line == 4


def test_a_loaded_file_is_held_to_the_dialect_where_it_is_used(tmp_path):
    (tmp_path / "shared.rasp").write_text("a(i) := Q_a(i)\nmany(i) := count [j <= i] a(j) > 1\n")
    main = tmp_path / "main.rasp"
    main.write_text('@dialect brasp\nload "shared"\ny = not a\n')
    assert rasp.load(main).info.dialect == "brasp"
    main.write_text('@dialect brasp\nload "shared"\ny = not many\n')
    with pytest.raises(rasp.RaspError, match=r"(?s)cannot count.*shared.rasp:2.*main.rasp:3") as caught:
        rasp.load(main)
    assert caught.value.line == 3


@pytest.mark.parametrize("use", ["y = length", "y = sort(tokens, tokens)", "y = n > 1", "y = f(Q_a)", "@output length"])
@pytest.mark.parametrize("dialect", ["brasp", "crasp"])
def test_the_line_is_in_the_file_that_is_run(dialect, use, tmp_path):
    (tmp_path / "shared.rasp").write_text('load "counting"\nn = length\ndef f(p) { return total_count(p) }\n')
    main = tmp_path / "main.rasp"
    main.write_text(f'@dialect {dialect}\nload "shared"\nx = Q_a\n\n{use}\nz = Q_b\n')
    with pytest.raises(rasp.RaspError) as caught:
        rasp.load(main)
    assert caught.value.line == 5


def test_a_sequence_that_a_loop_overwrites_still_obeys():
    with pytest.raises(rasp.RaspError, match="needs the option periodic"):
        rasp.parse("@dialect brasp\nfor k in range(2) { y(i) := Q_a(i) if k == 1 else i % 2 == 0 }")


def test_chains_thousands_deep():
    source = "@dialect crasp\ny(i) := Q_a(i)\nfor k in range(2000) { y(i) := y(i) and count [j < i] y(j) > 1 }"
    assert rasp.parse(source).info.depth == 2000


@pytest.mark.parametrize(
    "step",
    [
        "tokens_int(i)",
        '"1" if Q_0(i) else "2"',
        "(count [j <= i] Q_1(j)) % 3",
        "min(i, 2)",
        "last(i) + 1 if last(i) < 2 else 0",
    ],
)
def test_next_matches_the_alphabet_by_how_it_prints(step):
    source = (
        f'@alphabet "0", 1, 2\n@next y\n@halt 0, "1"\nlast(i) := rightmost [j < i] tokens_int(j) : 0\ny(i) := {step}'
    )
    info = rasp.parse(source).info
    assert info.causal and info.classes == ()


@pytest.mark.parametrize("dialect, allowed", [("brasp", {"brasp"}), ("crasp", {"brasp", "crasp"})])
def test_random_programs_obey_their_dialect(dialect, allowed):
    found = {rasp.parse(random_program(random.Random(seed), dialect)).info.dialect for seed in range(100)}
    assert dialect in found and found <= allowed


def test_random_decoders_are_accepted():
    assert all(rasp.parse(random_decoder(random.Random(seed))).info.causal for seed in range(100))


def test_a_causal_program_never_changes_with_later_tokens():
    checked = 0
    for seed, dialect in product(range(100), ["brasp", "rasp", "classic"]):
        rng = random.Random(seed)
        source = random_program(rng, dialect)
        program = rasp.parse(source)
        word = rng.choices(build(text_source(source)).alphabet, k=9)
        if program.info.causal:
            try:
                whole = program.run(word).tolist()
            except rasp.RaspError:
                continue
            assert [program.run(word[:end]).tolist()[-1] for end in range(1, 10)] == pytest.approx(whole), source
            checked += 1
    assert checked > 30
