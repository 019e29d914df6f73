import random
import re

import pytest

import rasp
from tests.builder.programs import constant, values, warnings
from tests.support.snapshots import refusal


@pytest.mark.parametrize(
    "expression, expected, grouping",
    [
        ("-2^2", 4, "(-2)^2"),
        ("not 1 == 2", False, "(not 1) == 2"),
        ("not 0 + 1", 2, "(not 0) + 1"),
        ("2^3^2", 64, "(2^3)^2"),
        ("7 % 4 * 2", 7, "7 % (4 * 2)"),
        ("3 > 2 > 1", False, "(3 > 2) > 1"),
        ("True or False and False", False, "(True or False) and False"),
        ("1 if True else 2 if False else 3", 3, "(1 if True else 2) if False else 3"),
        ("0 and 1 in [0]", True, "(0 and 1) in [0]"),
        ("not 2 in [3]", False, "(not 2) in [3]"),
        ("1 in [] or [1]", True, "1 in ([] or [1])"),
        ("5 if True else 2 in [2]", False, "(5 if True else 2) in [2]"),
        ("-[1, 2][0]", -1, None),
        ("2^-1", 0.5, None),
        ("2 * 7 % 4", 2, None),
        ("(-2)^2 + 1 - 2 - 3", 0, None),
        ("False and False or True", True, None),
        ("1 if 2 in [2] else 3", 1, None),
    ],
)
def test_classic_grouping_and_its_warning(expression, expected, grouping):
    source = f"\nx = {expression};"
    assert constant(source) == expected
    found = [(re.findall("`(.*)`", warning.message), warning.line, warning.column) for warning in warnings(source)]
    assert found == ([([grouping], 2, 5)] if grouping else [])


def unbracketed(rng, operands):
    signs = ["+", "-", "*", "%", "//", "==", "<", ">=", "and", "or"]
    text = ""
    for _ in range(rng.randint(1, 4)):
        text += f"{rng.choice(['', '', '', '-', 'not '])}{rng.choice(operands)}{rng.choice(['', '', '', ' ^ 2'])} "
        text += f"{rng.choice(signs)} " if rng.random() < 0.85 else f"if {rng.choice('01')} else "
    return text + rng.choice(operands)


def python_value(expression, **names):
    try:
        return eval(expression.replace("^", "**"), names)
    except (SyntaxError, ZeroDivisionError):
        return None


def test_what_draws_no_warning_means_what_it_does_in_python():
    rng, compared = random.Random(0), 0
    for _ in range(400):
        expression = unbracketed(rng, "12357")
        # Classic `and`, `or` evaluate both sides, so Python may skip a division by zero that they meet.
        expected = python_value(re.sub("and|or", "+", expression)) is not None and python_value(expression)
        if expected and not warnings(f"def f() {{ return {expression}; }}"):
            assert constant(f"x = {expression};") == expected, expression
            compared += 1
    assert compared > 80


def test_definitions_group_as_python_does():
    rng, compared = random.Random(1), 0
    for _ in range(300):
        expression = unbracketed(rng, ["i", "i", "2", "3"])
        # Only Booleans may meet a connective in a definition.
        expression = re.sub("and|or|not", lambda word: "-" if word[0] == "not" else "<", expression)
        expected = [python_value(expression, i=i) for i in range(4)]
        if None not in expected:
            assert values(f"y(i) := {expression}", "abcd") == expected, expression
            compared += 1
    assert compared > 150


@pytest.mark.parametrize(
    "formula, meaning",
    [
        ("p or q and r", lambda p, q, r: p or (q and r)),
        ("not p == q and r", lambda p, q, r: p != q and r),
        ("p -> q -> r", lambda p, q, r: not p or not q or r),
        ("p or q -> r", lambda p, q, r: not (p or q) or r),
        ("p -> q <-> r", lambda p, q, r: (not p or q) == r),
        ("p <-> q ? r : p", lambda p, q, r: r if p == q else p),
        ("p ? q : r ? p : q", lambda p, q, r: q if p else p if r else q),
        ("p <= q < r", lambda p, q, r: p <= q < r),
        ("p and q in [0] or r", lambda p, q, r: (p and not q) or r),
    ],
)
def test_connectives_in_definitions(formula, meaning):
    bits = {"p": "(i % 2)", "q": "(i // 2 % 2)", "r": "(i // 4 % 2)"}
    source = "y(i) := " + re.sub(r"\b[pqr]\b", lambda name: bits[name[0]], formula)
    assert values(source, "a" * 8) == [meaning(i % 2, i // 2 % 2, i // 4) for i in range(8)]
    assert warnings(source) == []


def test_a_comparison_outside_brackets_ends_a_count():
    source = "y(i) := count [j <= i] Q_a(j) > count [j <= i] Q_b(j)"
    assert values(source, "abba") == [True, False, False, False]
    assert "bracket" in refusal('y(i) := count [j <= i] i == 0 and tokens(j) == "a"').hint


def test_a_value_runs_to_the_colon_and_a_default_to_the_end():
    assert values("y(i) := 100 + rightmost [j < i] j * 2 + 1 : i - 5", "abc") == [95, 101, 103]
    assert values("y(i) := rightmost [j < i] j > 0 ? 7 : 8 : 9", "abc") == [9, 8, 7]


def test_a_count_that_is_read_as_a_comment_draws_a_warning():
    (warning,) = warnings("y(i) := 2#[j ≤ i] Q_a(j) > i")
    assert "starts a comment" in warning.message and (warning.line, warning.column) == (1, 10)
    assert warnings("y(i) := 2 * #[j ≤ i] Q_a(j)  # [j <= i] is the past\nz(i) := y(i) #[1] a footnote") == []


def test_a_count_may_have_a_long_binder():
    assert rasp.parse("y(here) := #pos[pos ≤ here] Q_a(pos)\nz(i) := y(i)").run("aba").tolist() == [1, 1, 2]
