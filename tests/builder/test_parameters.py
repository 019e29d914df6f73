"""`define=` and `--define`."""

import io

import numpy as np
import pytest

import rasp
from rasp.shell.cli import main

EVERY = '@alphabet "a", "b"\nN = 2  # the period\nW = "a"\ndue(i) := (i + 1) % N == 0 and tokens(i) == W\n'


def test_the_source_of_a_program_and_of_its_model_is_what_ran(tmp_path):
    program = rasp.parse(EVERY, define={"N": np.int64(3), "W": "b"})
    assert program.source == EVERY.replace("N = 2", "N = 3").replace('W = "a"', 'W = "b"')
    program.compile().save(tmp_path / "model")
    assert b"N = 3" in (tmp_path / "model").read_bytes() and b"N = 2" not in (tmp_path / "model").read_bytes()
    assert rasp.load_model(tmp_path / "model").run("bbbb").tolist() == [False, False, True, False]


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("N = 5; y(i) := N", -2.5, -2.5),
        ("N = 5; y(i) := N", "\"\nload 'x' #", "\"\nload 'x' #"),
        ("M, N = 1, 5; y(i) := M + N", 7, 8),
        ("N = 5; N += 1; y(i) := N", 7, 8),
        ("N = 5; def f(N) { N = 1; return N }\ny(i) := N + f(0)", 7, 8),
        ("N = 5; N = [N + 1 for N in [N]][0]; y(i) := N", 7, 8),
        ('N = 5; for k in [1] { load "counting" }\ny(i) := N', 7, 7),
        ("N = 1, 2; y(i) := N[2]", range(3, 6), 5),
        ("N = [\n1]; y(i) := N", 4, 4),
        ('N = {}; y(i) := N["a"][1]', {"a": (1, True)}, True),
        ('N = 5; load "counting"; y(i) := N', 7, 7),
    ],
)
def test_a_value_replaces_the_programs_own_and_moves_no_line(text, value, expected):
    program = rasp.parse(text, define={"N": value})
    assert program.run("a").tolist() == [expected]
    assert program.source.count("\n") == text.count("\n")


@pytest.mark.parametrize(
    ("text", "define", "message"),
    [
        ("size = 5", {"siez": 1}, "did you mean `size`"),
        ("def f() { N = 1; return N }", {"N": 1}, "no top-level"),
        ("exit\nN = 5", {"N": 1}, "no top-level"),
        ("N = 5; N = 6", {"N": 1}, "sets it again"),
        ("N = 5; for N in [1] { y = N }", {"N": 1}, "sets it again"),
        ("for k in [1] { N = k }", {"N": 1}, "a loop sets it"),
        ("N(i) := 5", {"N": 1}, "it is a sequence"),
        ("length += 1", {"length": 1}, "only changes it"),
        ('M, N = "ab"', {"N": 1}, "unpacked"),
        ('rank = 5; load "counting"', {"rank": 1}, "this `load` sets it again"),
        ('rank = 5; for k in [1] { load "counting" }', {"rank": 1}, "this `load` sets it again"),
        ("N = 5; N = [N for N in [1]][0]", {"N": 1}, "sets it again"),
        ("def f(N) { return N }\nN = 5; N = f(N = 2)", {"N": 1}, "sets it again"),
        ("N = 5", {"N": None}, "numbers, strings"),
        ("N = 5", {"N": {1}}, "no order"),
        ("N = 5", {"N": range(10**30)}, "too large"),
        ("N = 5", "N=1", "takes a dict"),
    ],
)
def test_what_cannot_be_replaced_is_refused(text, define, message):
    with pytest.raises(rasp.RaspError, match=message):
        rasp.parse(text, define=define)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "every.rasp").write_text(EVERY)

    def run(line, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        return main(line.split()), "".join(capsys.readouterr())

    return run


def test_commands_take_parameters(cli, tmp_path):
    assert cli("run every.rasp --define N=1+2 bbb --define W=b --verdict") == (0, "accept\n")
    assert cli("verify every.rasp re:(...)*..a --define N=3")[0] == 0
    assert cli("compile every.rasp --define N=3 -o model")[0] == 0
    assert (cli("verify every.rasp model")[0], cli("verify model every.rasp --define N=3")[0]) == (1, 0)
    assert cli("repl every.rasp --define N=3", ":reset\n:reload\n:save kept.rasp\n")[0] == 0
    assert rasp.load(tmp_path / "kept.rasp").run("aaa").tolist() == [False, False, True]
    assert "is a model file" in cli("run model a --define N=3")[1]


@pytest.mark.parametrize(
    "command", ["run", "check", "generate", "repl", "compile", "dfa", "draw --format latex", "verify every.rasp"]
)
def test_no_command_ignores_a_name(cli, command):
    status, text = cli(f"{command} every.rasp --define M=3")
    assert status == 2 and "cannot define `M`" in text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check every.rasp --define N", "a name and a value"),
        ("check every.rasp --define N=1 --define N=2", "twice"),
        ("check every.rasp --define N=three", "`three` is not defined"),
        ("check every.rasp --define N=tokens", "numbers, strings"),
        ("dfa re:a* --define N=1", "none is given"),
        ("repl --define N=1", "none is given"),
    ],
)
def test_a_bad_option_is_named(cli, line, message):
    status, text = cli(line)
    assert status == 2 and message in text
