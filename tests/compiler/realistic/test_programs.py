"""A realistic model equals its program on every short word, or is refused with the reason."""

from collections import Counter
from itertools import product

import pytest

import rasp
from tests.compiler.wild_graphs import wild_trial

LENGTH = 4
PROGRAMS = {
    "a fraction": "y = aggregate(select(indices, indices, <=), indicator(tokens == 1))",
    "a difference of fractions": """
        ones(i) := mean [j <= i] indicator(tokens(j) == 1)
        lead(i) := ones(i) - mean [j <= i] indicator(tokens(j) == 2)
        y(i) := lead(i) < 0""",
    "a mean that may be of nothing": "y = aggregate(select(tokens, tokens, <), tokens, 9)",
    "a sum of tenths": "y(i) := sum [j <= i] (0.1 if tokens(j) == 1 else 0.7)",
    "a sum that reads i": "y(i) := sum [True] min(tokens(i), tokens(j))",
    "a count of counts": "h = selector_width(select(tokens, tokens, ==))\ny = selector_width(select(h, h, <))",
    "a sort with ties": """
        place(i) := count [True] (tokens(j) < tokens(i) or (tokens(j) == tokens(i) and j < i))
        y(i) := leftmost [True, place(j) == i] tokens(j) : 0""",
    "a sort by a real key": """
        key(i) := tokens(i) + i / 8
        place = selector_width(select(key, key, <))
        y = aggregate(select(place, indices, ==), tokens)""",
    "the greatest so far": "y(i) := max [j < i] tokens(j) : -1",
    "the least distance": "y(i) := min [True, tokens(j) == 3] (j - i) * (j - i) : 99",
    "a score": "y(i) := rightmost j [j < i by tokens(j)] j : i",
    "the last of the word": "y(i) := rightmost [True] tokens(j) : 0",
    "two counts compared": "y(i) := count [j < i] (tokens(j) == 1) >= count [j < i] (tokens(j) > 1)",
    "a fault that is not read": "d(i) := 6 / (tokens(i) - 1)\ny(i) := rightmost [j <= i, tokens(j) > 1] d(j) : 0",
    "a sum of nothing": "y(i) := sum [j < i, tokens(j) > 5] tokens(j) + i",
    "a count in cases": "y(i) := count [True] ((tokens(j) < tokens(i) or j == 1) and (j < i or tokens(j) == 2))",
    "the greatest remainder": "y(i) := max [j <= i, tokens(j) > 1] j % 2 : -1",
    "a constant": "y(i) := 7",
    "a name for the token": "x = tokens\ny(i) := x(i)",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_is_equal_on_every_word(name):
    program = rasp.parse(f"@alphabet 2, 3, 1\n{PROGRAMS[name]}".replace("tokens", "tokens_int"))
    model = program.compile(style="realistic", max_len=LENGTH)
    words = [list(word) for length in range(1, LENGTH + 1) for word in product((1, 2, 3), repeat=length)]
    assert [row.tolist() for row in model.run_batch(words)] == [row.tolist() for row in program.run_batch(words)]


def test_a_count_of_counts_takes_another_layer_where_its_errors_need_one():
    program = rasp.parse(
        '@alphabet "a", "b", "c", "d", "e"\nh = selector_width(select(tokens, tokens, ==))\n'
        "y = selector_width(select(h, h, ==))"
    )
    short, long = (program.compile(style="realistic", max_len=length) for length in (4, 20))
    assert len(long.explanation["layers"]) == len(short.explanation["layers"]) + 1
    assert long.run("aabbbbbbbccccccc").tolist() == [2] * 2 + [14] * 14


def trial(seed):
    return wild_trial(seed, LENGTH, lambda rng: {"style": "realistic", "seed": seed})


def test_a_wild_graph_is_equal_or_refused():
    outcomes = Counter(map(trial, range(20)))
    assert outcomes["equal"] >= 14, outcomes


@pytest.mark.parametrize(
    ("source", "options", "reason"),
    [
        ("y(i) := i", {"max_len": None}, "needs a max_len"),
        ("y(i) := i", {"max_len": 5000}, "max_len of at most 1,024"),
        ("y(i) := i", {"attention": "hard"}, "softmax"),
        ("y(i) := i", {"width": 3}, "width of at least"),
        ("y(i) := i", {"seed": -1}, "seed is a whole number"),
        ("y(i) := i", {"style": "minimal", "seed": 1}, "options of the realistic style"),
        ("y(i) := i", {"style": "real"}, "style is"),
        ("y(i) := sum [j <= i] (1 / (j + 1.5))", {}, "`y` takes a sum of more than 4 different values"),
        ('y(i) := "%s" % (sum [j <= i] (1 if Q_a(j) else 2.0))', {}, "can tell them apart"),
        ("y(i) := count [True] (tokens(j) == tokens(i))", {"max_len": 128}, "error bound .* cannot keep `y` exact"),
    ],
)
def test_a_refusal_gives_its_reason(source, options, reason):
    with pytest.raises(rasp.RaspError, match=reason):
        rasp.parse(f'@alphabet "a", "b"\n{source}').compile(**{"style": "realistic", "max_len": 8} | options)


@pytest.mark.parametrize("value", ["mean [j <= i] indicator(Q_a(j))", "2 if Q_a(i) else i > 1", "i + 1", "Q_a(i)"])
def test_an_output_has_the_type_of_the_programs(value):
    program = rasp.parse(f'@alphabet "a", "b"\ny(i) := {value}')
    assert program.compile(style="realistic", max_len=4).run("abba").dtype == program.run("abba").dtype


def test_a_location_lists_its_values_in_order():
    source = '@alphabet "a", "b"\nd(i) := count [j <= i] Q_a(j) - count [j <= i] Q_b(j)\ny(i) := 12 // d(i)'
    model = rasp.parse(source).compile(style="realistic", max_len=3)
    lead = model.locations["d"]
    assert lead.values == (-3, -2, -1, 0, 1, 2, 3)
    assert model.locations["y"].values == (-12, -6, -4, 4, 6, 12, None)
    assert (model.forward("bbb").residual[-1][1:] @ lead.basis).argmax(1).tolist() == [2, 1, 0]
