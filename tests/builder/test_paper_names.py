"""What papers write, beside what older programs meant by the same words."""

import pytest

import rasp
from rasp.graph.printer import print_program
from rasp.syntax.lines import group_lines


@pytest.mark.parametrize(
    ("source", "word", "expected"),
    [
        (
            'off(i) := forall [j > i] Q_1(j)\nout(i) := tokens(i) if not off(i) else "1" if Q_0(i) else "0"',
            "0101",
            list("0110"),
        ),
        ("out = indices; 7; x = 5; y = out + x;", "ab", [5, 6]),
        ("out(i) := i\ndef f() { a = 9; return out; }\ny = f();", "ab", [0, 1]),
        ("indices + 1; out = out * 2; out += 1;", "ab", [3, 5]),
        ("@output out\nout(i) := i\nother(i) := 9", "ab", [0, 1]),
        ("@output out\nindices * 3;", "ab", [0, 3]),
        ("def f() { out(i) := i; return out; }\nx = f(); 4; y = x + out;", "ab", [4, 5]),
        ("examples off\noff = 2\ny = indices + off", "ab", [2, 3]),
        ("by = [3, 4]\nx(i) := i\nby(i) := by[i]\ny(i) := max by [by <= i] [x(by), 0][0] : 0", "ab", [0, 1]),
        ("by(i) := -i\ny(i) := rightmost [True, by(j) < 1 by by(j)] by(j) + 7 : 0", "ab", [7, 7]),
        ("""@alphabet '"', "'", 'a'\ny(i) := #[j <= i] (tokens(j) == '"') # it's""", 'a"\'"', [0, 1, 1, 2]),
        ("""@dialect 'rasp'\nload 'temporal'\ny = tokens + '#"' + "'";""", "a", ["a#\"'"]),
        ("""y = tokens + ('"' + "'");""", "a", ["a\"'"]),
    ],
)
def test_it_runs_and_prints(source, word, expected):
    program = rasp.parse(source)
    assert program.run(word).tolist() == expected
    assert rasp.parse(print_program(program._built)).run(word).tolist() == expected


def test_a_line_may_start_with_a_single_quote():
    assert list(group_lines(["x = '#'", "'a';"])) == ["x = '#'", "'a';"]
