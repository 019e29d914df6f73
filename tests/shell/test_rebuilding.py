"""A redefinition names what it leaves behind, `:rebuild` moves that, and `:save` then means what the REPL shows."""

import random
import re
from pathlib import Path

import pytest

import rasp
from rasp.builder.values import Sop
from rasp.errors import RaspError
from rasp.shell.repl.dispatch import run_command
from rasp.shell.repl.workspace import Workspace
from tests.shell.conftest import saves

LIBRARY = """\
N = 2
_step = 10
def _scale(s) { return s * N }
def f(s) { return _scale(s) + _step }
x = indices
y = f(x)
other = indices + 7
"""


def named(out):
    """The names in the last warning of something that can be rebuilt."""
    lines = re.findall(r"warning: (.*) still reads? the old .*\nhint: `:rebuild", out)
    return set(re.findall(r"`(\w+)`", lines[-1])) if lines else set()


def shown(workspace):
    """Each sequence's value at position 1, and each number."""
    on = workspace.examples.evaluation("ab")
    names = {name: value for name, value in workspace.session.names.items() if isinstance(value, Sop | int)}
    return {name: on.values(value.node)[1] if isinstance(value, Sop) else value for name, value in names.items()}


def typed(*lines):
    workspace = Workspace(screen=False)
    for line in lines:
        run_command(workspace, line) if line.startswith(":") else workspace.run(line)
    return workspace


def saved_and_loaded(workspace):
    run_command(workspace, ":save p --force")
    return shown(typed(Path("p.rasp").read_text()))


@pytest.mark.parametrize(
    ("lines", "left", "after"),
    [
        (["y = x + 1", "z(i) := 2 * y(i)", "w = indices"], "y z", {"y": 6, "z": 12, "w": 1}),
        (["def f(s) { return s + x }", "y = f(indices)"], "y", {"y": 6}),
        (["def f(s = x) { return s }", "y = f()"], "f y", {"y": 5}),
        (["def f(x) { return x }", "y = f(indices)", "z = [x for x in [indices]][0]"], "", {"y": 1, "z": 1}),
        (["y = indices", "for k in range(3) { y += x; w = indices + k }"], "y", {"y": 16, "w": 3}),
        (["y = x", "y = y * 2", "y += 1"], "y", {"y": 11}),
        (
            ["both = [x, indices]", "y = both[0]", "s = select(x, 5, ==)", "z = selector_width(s)"],
            "both y s z",
            {"z": 1},
        ),
        (["y, w = x + 1, indices + 9", "w = indices + 3"], "y", {"y": 6, "w": 4}),
        (["t = x + 1", "y = t * 2", "t = indices + 40"], "y", {"y": 12, "t": 41}),
        (["x + 1", "y = out * 2", "indices + 50"], "y", {"y": 12}),
        (['load "counting"', "y = x + 1; z = y"], "y z", {"z": 6}),
        (["y = x + 1", "x = indices * 3"], "y", {"y": 6}),
        (["y = x + 1", "y = indices"], "", {"y": 1}),
    ],
)
def test_what_reads_the_old_definition_is_named_and_rebuilt(capsys, lines, left, after):
    workspace = typed("x = indices", *lines)
    before = shown(workspace)
    capsys.readouterr()
    workspace.run("x = indices + 4")
    assert named(capsys.readouterr().out) == set(left.split())
    assert shown(workspace) == before | {"x": 5}
    run_command(workspace, ":rebuild x" if left else ":rebuild")
    assert shown(workspace).items() >= after.items()
    assert saved_and_loaded(workspace) == shown(workspace)
    assert "in comments" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("redefinition", "left", "after"),
    [
        ("x = indices + 4", "y z", {"y": 20, "z": 32}),
        ("N = 3", "f y z", {"y": 13, "z": 26}),
        ("def f(s) { return -s }", "y z", {"y": -1, "z": -2}),
        ("_step = 0", "", {"y": 12, "z": 24}),
    ],
)
def test_through_a_loaded_file(capsys, redefinition, left, after):
    Path("lib.rasp").write_text(LIBRARY)
    Path("outer.rasp").write_text('load "lib"')
    workspace = typed('load "outer"', "z = y + f(indices)", redefinition)
    assert named(capsys.readouterr().out) == set(left.split())
    run_command(workspace, ":rebuild")
    assert shown(workspace).items() >= (after | {"other": 8}).items()
    assert saved_and_loaded(workspace) == shown(workspace)
    assert Path("p.rasp").read_text().startswith('load "outer"')


def test_a_function_of_a_file_is_rerun_with_the_names_of_its_moment():
    Path("lib.rasp").write_text("x = indices\nK = 2\ndef f(s) { return K * s }\ny = f(x)\nK = 100")
    assert shown(typed('load "lib"', "x = indices + 4", ":rebuild")) == {"x": 5, "y": 10, "K": 100}


def test_a_new_function_waits_for_the_names_that_only_it_reads():
    lines = ["x = indices", "def f(s) { return s }", "y = f(x)", "w = x * 10", "def f(s) { return s + w }"]
    assert shown(typed(*lines, "x = indices + 4", ":rebuild")) == {"x": 5, "w": 50, "y": 55}


def test_what_the_new_definition_is_made_from_stays(repl):
    out = repl("a = indices;", "b = a + 1;", "c = a + 2;", "a = b * 2;", ":rebuild", "[b, c];")
    assert named(out) == {"c"} and "`b` still reads the old `a`, and cannot be rebuilt" in out
    assert "[1, 2, 3, 4, 5]" in out.split("rebuilt: c\n")[1] and "[4, 6, 8, 10, 12]" in out
    assert "one loop made both" in repl("for k in [1] { a = indices; b = a + 1 }", "a = tokens;")


@pytest.mark.parametrize(
    "lines",
    [
        ["x = indices;", "x = x + 1;", "x += 1;"],
        ["x = indices;", "y = x;", "x = indices;"],
        ["1;", "y = out + indices;", "2;"],
        ["for k in [1] { y = indices + k }", "for k in [2] { z = indices + k }"],
        ['load "dyck1";', "y = not dyck;", ":reload", 'load "counting";', 'load "counting";'],
        ['xs = ["a"];', "@alphabet xs;", "y = indices;", 'xs = ["a", "b"];'],
        ["x = indices;", "y = x;", "x = nothing;"],
    ],
)
def test_no_warning_where_nothing_is_left_behind(repl, lines):
    out = repl(*lines, ":rebuild")
    assert "still read" not in out and out.endswith("there is nothing to rebuild\n")


@pytest.mark.parametrize(
    "lines",
    [
        ["def f(s) { return s }", "y = f(indices);", "def f(s) { return s + y }"],
        ["K = 1; q = indices; r = q * 2;", "q, s = q, r * K;", "K = 9;"],
    ],
)
def test_a_rebuild_is_made_once(repl, lines):
    out = repl(*lines, ":rebuild", ":rebuild")
    assert out.count("rebuilt:") == 1 and out.endswith("there is nothing to rebuild\n")


def test_the_hint_names_its_own_redefinition_when_others_wait(repl):
    out = repl("a = 1;", "b = 1;", "y = a + b;", "a = 2;", "b = 3;", ":rebuild y", ":rebuild b", "y;", ":rebuild", "y;")
    assert "`:rebuild b` builds it" in out and "`:rebuild a b`" in out
    assert re.findall(r"value: y =  (\d)", out) == ["2", "4", "4", "5", "5"]


@pytest.mark.parametrize("failure", [RaspError, KeyboardInterrupt])
def test_a_failed_rebuild_loses_nothing(monkeypatch, failure):
    workspace = typed("x = [1, 2]", "a = indices + x[0]", "b = a + x[1]", "x = [5]", ":save before")
    names = workspace.session.names
    with monkeypatch.context() as patch, pytest.raises(failure):
        if failure is KeyboardInterrupt:
            run, calls = workspace.session.run, iter([True, False])
            patch.setattr(workspace.session, "run", lambda *all: run(*all) if next(calls) else interrupt())
        run_command(workspace, ":rebuild")
    run_command(workspace, ":save after")
    assert workspace.session.names == names and Path("after.rasp").read_text() == Path("before.rasp").read_text()
    workspace.run("x = [5, 6]")
    run_command(workspace, ":rebuild")
    assert shown(workspace) == {"a": 6, "b": 12}


def interrupt():
    raise KeyboardInterrupt


def test_a_rebuild_that_would_misread_a_file_is_refused(repl):
    out = repl(saves("lib", "x = indices\ny = x + length"), "length = 3;", 'load "lib";', "x = 1;", ":rebuild", "y;")
    assert "nothing was rebuilt" in out and "lib.rasp:2:1" in out and out.endswith("[5, 6, 7, 8, 9] (ints)\n")


def test_a_rebuilt_statement_moves_with_its_comment(repl):
    repl("x = indices;", "y = x + 1;  # one more", "x = 2 * indices;", ":rebuild", ":save p")
    assert Path("p.rasp").read_text() == "x = indices;\nx = 2 * indices;\ny = x + 1;  # one more\n"


@pytest.mark.parametrize("then", [["y = a + 1;", ":reload"], ["y = a + b;", ":reload", ":rebuild"]])
def test_load_define_edit_reload_and_save_keeps_one_version(repl, then):
    old, new = saves("hw", "a = indices;\nb = a * 3;\n"), saves("hw", "a = indices;\nb = a * 5;\n")
    out = repl(old, 'load "hw";', then[0], new, *then[1:], ":save p", ":save hw --force")
    assert named(out) == ({"y"} if ":rebuild" in then else set()) and "copied in" not in out
    assert Path("p.rasp").read_text().replace("@output b;\n", "") == f'load "hw";\n{then[0]}\n'
    assert Path("hw.rasp").read_text().replace("@output b;\n", "") == f"a = indices;\nb = a * 5;\n{then[0]}\n"


def test_a_long_chain_is_rebuilt():
    workspace = typed("x = indices", "examples off", "y = x\n" + "y += 1\n" * 1100, "x = indices + 4", ":rebuild")
    assert shown(workspace)["y"] == 1105


def test_a_mended_definition_keeps_the_dialect_in_the_saved_file(repl):
    out = repl("n(i) := count [j <= i] Q_l(j) > 0", "@dialect brasp", "n(i) := exists [j <= i] Q_l(j)", ":save p")
    assert "replaced are left out" in out and rasp.load("p.rasp").info.dialect == "brasp"
    assert Path("p.rasp").read_text().startswith("@dialect brasp")


@pytest.mark.parametrize("seed", range(12))
def test_a_rebuilt_session_equals_a_spreadsheet(capsys, seed):
    """Cell k is made from lower cells, in any of the ways to read a name. The first few come from a file."""
    generator, cells = random.Random(seed), {}

    def define(k):
        cells[k] = generator.sample(range(k), min(k, generator.randint(0, 2))), generator.randint(1, 99)
        total = " + ".join([*(f"c{other}" for other in cells[k][0]), f"indices * {cells[k][1]}"])
        at_i = re.sub(r"c\d+|indices", r"\g<0>(i)", total)
        ways = [
            f"c{k} = {total}",
            f"c{k}(i) := {at_i}",
            f"def f{k}() {{ return {total} }}\nc{k} = f{k}()",
            f"for k in [0] {{ c{k} = {total} + k }}",
            f"c{k} = {total} - 1\nc{k} += 1",
            f"{total};\nc{k} = out",
        ]
        return generator.choice(ways)

    def value(k):
        return sum(map(value, cells[k][0])) + cells[k][1]

    Path("lib.rasp").write_text("\n".join(map(define, range(4))))
    workspace = typed("examples off", 'load "lib"', *map(define, range(4, 8)))
    for _ in range(3):
        for _ in range(generator.randint(1, 2)):
            workspace.run(define(generator.randrange(8)))
        run_command(workspace, ":rebuild")
        assert {k: shown(workspace)[f"c{k}"] for k in cells} == {k: value(k) for k in cells}
    assert saved_and_loaded(workspace) == shown(workspace)
    assert "in comments" not in capsys.readouterr().out
