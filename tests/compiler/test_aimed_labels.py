"""Programs aimed at places where a label could name something that its dimension does not hold."""

import numpy as np
import pytest

import rasp

HEAD = '@alphabet "a", "b"\nc(i) := count [j <= i] Q_a(j)\nm(i) := mean [j <= i] indicator(Q_a(j))\n'
WORD = "abaabbab"


def dimensions(definitions, head=HEAD, word=WORD, **options):
    activations = rasp.parse(head + definitions).compile(max_len=8, **options).forward(word)
    return {label: activations[label][-1][-len(word) :].tolist() for label in activations.labels}


@pytest.mark.parametrize(("name", "built_in"), [("start", [0] * 8), ("position", list(range(1, 9)))])
def test_a_name_of_the_program_is_not_given_to_a_built_in_dimension(name, built_in):
    held = dimensions(f"{name}(i) := rightmost [j <= i, Q_b(j)] j : 0\ny(i) := c(i) + {name}(i)")
    assert held[name] == [0, 1, 1, 1, 4, 5, 5, 7]
    assert held[f"{name} (built in)"] == built_in


def test_tokens_that_are_bound_again_are_not_the_word():
    held = dimensions('tokens = "x" if tokens == "a" else "a"; y = selector_width(select(tokens, "a", ==));')
    assert "tokens=a" not in held and held["tokens=a (built in)"] == [token == "a" for token in WORD]


def test_a_token_with_a_bar_is_not_two_tokens():
    word = ["a", "a|b", "b"]
    held = dimensions('y(i) := count [j <= i] (tokens(j) == "a|b")', '@alphabet "a", "b", "a|b"\n', word)
    assert (held["tokens=a|b"], held['tokens="a|b"']) == ([1, 0, 1], [0, 1, 0])


def test_the_square_of_a_quotation_is_in_brackets():
    program = rasp.parse(HEAD + "y(i) := (count [j <= i] Q_b(j)) * c(i)")
    squares = program.compile(max_len=300).forward("abb")["(y: count [j <= i] Q_b(j))^2"]
    assert squares[-1][1:].tolist() == [0, 1, 4]


@pytest.mark.parametrize(
    ("condition", "label"),
    [
        ('t(j) == "a  b"', 'y: t(j) == "a  b"'),
        ("c(j) # odd\n > 2", "y (part)"),
        ("t(j)\n == 'a b'", "y: t(j) == 'a b'"),
    ],
)
def test_a_quotation_keeps_its_meaning_on_one_line(condition, label):
    earlier = 't(i) := rightmost [j < i] ("a  b" if Q_a(j) else "a b") : "z"\n'
    assert label in dimensions(f"{earlier}y(i) := count [j <= i] ({condition})")


@pytest.mark.parametrize(
    ("definitions", "dtype"),
    [
        (
            "x(i) := 1000000.1 if Q_a(i) else 1000000.3\nd(i) := x(i) - mean [j <= i] x(j)\nw(i) := mean [j <= i] d(j)",
            "float32",
        ),
        ("w(i) := mean [j <= i] (1e-50 if Q_a(j) else 3e-50)", "float32"),
        ("d(i) := (m(i) + 1e16) - 1e16\nw(i) := rightmost [j < i] d(j) : 0.5", "float64"),
    ],
    ids=["cancelled", "underflow", "the program's own rounding"],
)
def test_a_real_that_lost_its_digits_is_only_a_part(definitions, dtype):
    held = dimensions(f"{definitions}\ny(i) := w(i) + {1e7 if dtype == 'float32' else 1e17}", dtype=dtype)
    assert "w (part)" in held and not {"w", "(w) - 0.5"} & set(held)


def test_a_large_real_that_kept_its_digits_keeps_its_name():
    held = dimensions("w(i) := mean [j <= i] (5000.1 if Q_a(j) else -70.3)\ny(i) := w(i) + m(i)", dtype="float32")
    assert np.allclose(held["w"][:3], [5000.1, 4929.8 / 2, 9929.9 / 3])


@pytest.mark.parametrize(
    ("definitions", "label"),
    [
        ("def f(c) { return shift(c > 1, 1, False); }\ny = f(d) and c > 2;", "y: c > 1 (line 5)"),
        ("y(i) := rightmost [j < i] (d(j) > 1) : False\nd = c;\n@output y", "y: d(j) > 1 (line 5)"),
        ("N = 1; y = shift(d > N, 1, False); N = 2;", "y: d > N (line 5)"),
        ("N = 1; y = shift(d > N, 1, False);", "y: d > N"),
    ],
    ids=["parameter", "sequence bound again", "constant bound again", "one meaning"],
)
def test_a_quotation_says_where_its_names_have_that_meaning(definitions, label):
    held = dimensions(f"d(i) := count [j <= i] Q_b(j)\n{definitions}")
    assert held[label] == [WORD[: i + 1].count("b") > 1 for i in range(8)]


def test_a_line_of_a_loaded_file_names_the_file(tmp_path):
    (tmp_path / "lib.rasp").write_text("def f(x) {\n t = shift(x, 1, 0);\n return t + x;\n}")
    (tmp_path / "main.rasp").write_text(HEAD + 'load "lib"\ny = f(c);')
    activations = rasp.load(tmp_path / "main.rasp").compile(max_len=8).forward("aba")
    assert activations["t (line 2 of lib.rasp)"][-1][-3:].tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("definitions", "built_in"),
    [
        ("i = c + 1; y = aggregate(select(indices, c, ==), indices) + i;", "i"),
        ("one = c + 1; y(i) := one(i) + count [j <= i, j > i - 3] Q_b(j)", "one"),
        ('tokens = shift(tokens, 1, "c"); y = aggregate(select(indices, indices % 3, ==), tokens_str);', "tokens"),
    ],
)
def test_a_head_does_not_claim_to_bring_back_a_namesake(definitions, built_in):
    carried = [label.partition(f" <- {built_in}")[2] for label in dimensions(definitions) if f"<- {built_in}" in label]
    assert carried and all(rest.startswith((" (built in)", ":")) for rest in carried)


def test_a_quotation_is_in_brackets_before_its_value():
    held = dimensions(
        't(i) := rightmost [j < i] tokens(j) : "z"\n'
        'y(i) := rightmost [j < i] (t(j) if Q_a(j) else "q") : "z"\n'
        'z(i) := count [j <= i] (y(j) == "a")'
    )
    assert held['(y: t(j) if Q_a(j) else "q")=a'] == [0, 0, 0, 1, 0, 0, 0, 0]
