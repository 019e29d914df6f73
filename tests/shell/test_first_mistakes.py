"""What a beginner types, and the way out that the answer names."""

from pathlib import Path

import pytest

import rasp


@pytest.mark.parametrize(
    "line, way_out",
    [
        ("rasp run dyck1.rasp ab", "a command for your shell"),
        ("?", "`:help`"),
        ("compile", "`:compile`"),
        ("save mine.rasp", "`:save`"),
        (":load dyck1.rasp", 'load "FILE"'),
        (":draw", "draw(NAME, WORD)"),
        (":undo", "`:reset`"),
        ("y(i) := Qa(i)", "`Q_a`"),
        ("y(i) := q_a(i)", "`Q_a`"),
        ("y(i) := i == n - 1", "length(i)"),
        ("y(i) := i // the_position", "start it with `#`"),
        ("y = sum(indices)", "sum [j <= i]"),
        ('load "temporal"; y(i) := previous(Q_a(i))', "takes whole sequences"),
    ],
)
def test_a_slip_at_the_repl_gets_its_way_out(repl, line, way_out):
    assert way_out in repl(line).rpartition("hint: ")[2]


def test_names_that_are_also_commands_keep_their_own_errors(repl):
    assert "colon" not in repl("trace = nothing;", "names + 1;", "info if True else 0;")
    assert "error" not in repl("trace = 3;", "trace")


def test_an_alphabet_in_one_string():
    with pytest.raises(rasp.RaspError, match="which is one token"):
        rasp.parse('@alphabet "ab"\ny(i) := Q_a(i)')


def test_the_repl_knows_a_model_file(cli, monkeypatch):
    cli("compile", "dyck1.rasp", "-o", "weights")
    with Path("dyck1.rasp").open() as lines:
        monkeypatch.setattr("sys.stdin", lines)
        assert "weights is a model file" in cli("repl", "weights").out
