"""`:save` loses nothing: neither what was typed, nor what a file held that it replaces."""

from pathlib import Path

import pytest

import rasp
from rasp.builder.statements import Statements
from rasp.shell.repl.dispatch import run_command
from rasp.shell.repl.workspace import Workspace
from tests.shell.conftest import saves

HOMEWORK = """\
# Exercise 1
set example "abc"
FACTOR = 3;
def scaled(s) { return FACTOR * s; }  # not yet used twice
x = scaled(indices);
x;
"""


def values(path, word="abc"):
    return rasp.load(path).run(word).tolist()


def test_saving_over_the_loaded_file_keeps_its_text(repl):
    Path("hw.rasp").write_text(HOMEWORK)
    assert "exists" in repl('load "hw"', "y = x + 1;", ":save hw")
    assert Path("hw.rasp").read_text() == HOMEWORK
    assert "warning" not in repl('load "hw"', ":reload", "x;", ":reload", "y = x + 1;", ":save hw --force", ":save hw")
    assert Path("hw.rasp").read_text() == HOMEWORK + "y = x + 1;\n"
    assert values("hw.rasp") == [1, 4, 7]


def test_saving_over_a_file_with_directives_loads_and_an_exit(repl):
    Path("work").mkdir()
    Path("work/lib.rasp").write_text('a = tokens == "a";')
    Path("work/hw.rasp").write_text('@dialect brasp\n@alphabet "a", "b"\nload "lib";\nx = not a;\nexit\nto do: y')
    assert "warning" not in repl('load "work/hw"', "y = x or a;", ":save work/hw --force")
    text = Path("work/hw.rasp").read_text()
    assert "@dialect brasp" in text and 'load "lib";' in text and "# to do: y" in text
    assert values("work/hw.rasp", "ab") == [True, True]


def test_what_was_built_on_an_older_version_of_a_file_keeps_its_value(repl):
    edit = saves("hw", HOMEWORK.replace("3", "5"))
    out = repl(saves("hw", HOMEWORK), 'load "hw"', "old = FACTOR;", edit, ":reload", ":save both")
    assert "hw.rasp has changed" in out
    assert repl('load "both"', "[old, FACTOR];").endswith("[3, 5]\n")


def test_a_reload_replaces_a_load_that_nothing_used(repl):
    edit = saves("hw", HOMEWORK.replace("3", "5"))
    assert "warning" not in repl(saves("hw", HOMEWORK), 'load "hw";', edit, ":reload", "y = x;", ":save p")
    assert Path("p.rasp").read_text() == 'load "hw";\ny = x;\n'


def test_a_loaded_file_that_is_gone_is_copied_in(repl):
    repl(saves("hw", HOMEWORK), 'load "hw";', Path("hw.rasp").unlink, "y = scaled(x);", ":save p")
    assert values("p.rasp") == [0, 9, 18] and "def scaled" in Path("p.rasp").read_text()


def test_text_that_builds_something_else_is_kept_in_comments(repl):
    # Copied in, the file would see the `tokens` of the REPL.
    out = repl(saves("hw", "def f(s) { return s; }\nx = tokens;"), "tokens = indices;", 'load "hw"', ":save hw --force")
    assert "in comments" in out and "# def f(s)" in Path("hw.rasp").read_text()
    assert values("hw.rasp") == ["a", "b", "c"]


def test_the_running_examples_are_saved(repl):
    repl("set example [1, -2.5]", "x = tokens_float;", ":save one", 'set selector example "a  b"', ":save two")
    assert Path("one.rasp").read_text() == "x = tokens_float;\nset example [1, -2.5]\n"
    assert repl('load "two"', "show example").endswith('s-op example: [1, -2.5]\n\tselector example: "a  b"\n')


def test_a_saved_file_may_not_hide_the_library_that_it_loads(repl):
    assert "would hide" in repl('load "counting"', "x = indices;", ":save counting")
    assert not Path("counting.rasp").exists()


def test_statements_before_ctrl_c_on_the_same_line_are_saved(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Statements, "_draw", interrupt)
    workspace = Workspace(screen=False)
    with pytest.raises(KeyboardInterrupt):
        workspace.run("def f(s) { return s; } x = f(indices); draw(x); y = x;")
    run_command(workspace, ":save p")
    assert Path("p.rasp").read_text() == "def f(s) { return s; } x = f(indices);\n"


@pytest.mark.parametrize("between", [saves("p", "edited = 1;"), ":reset\ny = 2;"])
def test_saving_again_asks_before_it_drops_what_the_file_holds(repl, between):
    assert "p.rasp exists" in repl("x = indices;", ":save p", between, ":save p")
    assert Path("p.rasp").read_text() in ("edited = 1;", "x = indices;\n")


def test_a_model_never_replaces_a_program(repl, cli):
    out = repl("x = indices;", ":save p", ":compile -o p.rasp", ":compile -o m", ":compile -o m")
    assert out.count("not a model file") == 1 and out.count("wrote m") == 2
    for command in (["compile"], ["dfa"], ["export", "--to", "onnx"], ["draw", "--format", "latex"]):
        assert "would overwrite the program" in cli(*command, "tomita2.rasp", "-o", "p.rasp").err
    assert Path("p.rasp").read_text() == "x = indices;\n"


def test_an_example_that_has_no_spelling_is_left_out(repl):
    repl("set example [1e308 * 10]", "x = indices;", ":save p")
    assert values("p.rasp") == [0, 1, 2]
