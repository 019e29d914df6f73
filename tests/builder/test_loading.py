from pathlib import Path

import pytest

import rasp
from rasp.builder.events import Commanded, Loaded, Loading, Warned
from tests.builder.programs import constant, events, values
from tests.support.snapshots import refusal


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)

    return write


@pytest.mark.parametrize("path", ["temporal", "temporal.rasp"])
def test_beside_the_file_then_the_working_directory_then_the_library(write, path):
    write("sub/main.rasp", f'load "{path}"\ny = once(indices == 1)')
    assert rasp.load("sub/main.rasp").run("abc").tolist() == [False, True, True]
    write("temporal.rasp", "def once(p) { return p + 10; }")
    assert rasp.load("sub/main.rasp").run("a").tolist() == [10]
    write("sub/temporal.rasp", "def once(p) { return p + 20; }")
    assert rasp.load("sub/main.rasp").run("a").tolist() == [20]


def test_a_file_starts_afresh_and_exports_its_public_names(write):
    write("inner.rasp", "deep = 1;")
    write("lib.rasp", 'load "inner";\n_own = 2;\ndef f() { return _own; }\nfor k in [3] { m = k; }\nt = tokens;')
    source = 'tokens = tokens_int; _own = 9; load "lib";'
    assert constant(source + "x = [deep, f(), k, m, _own];") == [1, 2, 3, 3, 9]
    assert values(source + "y = t;", "12") == ["1", "2"]
    assert "not defined" in refusal('load "lib"; x = _own;').message
    write("nosy.rasp", "x = secret;")
    assert "`secret` is not defined" in refusal('secret = 1; load "nosy";').message


def test_a_file_may_rebind_tokens_and_the_library(write):
    write("lib.rasp", "tokens = tokens_int; length = 7;")
    assert values('load "lib"; y = tokens + length;', "12") == [8, 9]


def test_a_file_runs_again_at_each_load_and_in_a_function_binds_locally(write):
    write("lib.rasp", "k = 1;")
    assert constant('load "lib"; k = 2; load "lib"; x = k;') == 1
    assert constant('k = 5; def f() { load "lib"; return k; } x = [f(), k];') == [1, 5]


def test_exit_ends_only_the_loaded_file(write):
    write("lib.rasp", "k = 1;\nexit\nk = 2;")
    assert constant('load "lib"; x = k + 10;') == 11


def test_directives_and_the_output_belong_to_the_file_that_is_run(write):
    write("lib.rasp", '@alphabet "z"\n@dialect brasp\n@output a\na = length;')
    program = rasp.parse('y = indices;\nload "lib";')
    assert program.alphabet is None
    assert program.run("ab").tolist() == [0, 1]


def test_a_load_lists_each_name_at_its_last_binding_and_passes_on_commands(write):
    write("lib.rasp", "a = 1; b = 2; _c = 3; a; for k in [1] { m = k; } a = 4;\nset example word\nexamples off")
    *_, loading, example, switch, loaded = events('word = "ab"; load "lib";')
    assert loading == Loading("lib", library=False)
    assert isinstance(example, Commanded) and (example.example, switch.words) == ("ab", ("examples", "off"))
    assert isinstance(loaded, Loaded) and [(bound.name, bound.value) for bound in loaded.bound] == [("b", 2), ("a", 4)]


def test_a_loaded_file_warns_once_under_its_own_name(write):
    write("lib.rasp", "\nk = -2^2;")
    (warned,) = [event for event in events('load "lib"; load "lib";') if isinstance(event, Warned)]
    assert "lib.rasp:2:5" in str(warned.warning)


@pytest.mark.parametrize("text", ["\n\nx = 1 1;", "\n\nx = missing;"])
def test_an_error_in_a_loaded_file_shows_both_places(write, text):
    write("lib.rasp", text)
    error = refusal('\nload "lib";')
    assert error.line == 2
    assert "lib.rasp:3:" in str(error)


def test_an_error_in_the_library_points_at_the_call():
    error = refusal('load "temporal"\ny = 1 + since(Q_a, tokens)')
    assert (error.line, error.column) == (2, 9)


def test_a_cycle_is_refused_and_a_diamond_is_not(write):
    write("a.rasp", 'load "b";')
    write("b.rasp", 'load "./a.rasp";')
    with pytest.raises(rasp.RaspError, match="a.rasp -> b.rasp -> ./a.rasp"):
        rasp.load("a.rasp")
    write("base.rasp", "x = 1;")
    write("left.rasp", 'load "base";')
    assert constant('load "left"; load "base";') == 1


@pytest.mark.parametrize("path", ["", ".", "folder", "no\0file", "x" * 5000, "../stdlib/temporal"])
def test_what_is_no_file(write, path):
    write("folder/x.rasp", "")
    assert "there is no file" in refusal(f'load "{path}";').message


@pytest.mark.parametrize("name", ["m.safetensors", "m.bin"])
def test_a_model_file_is_not_taken_for_a_program_in_another_encoding(tmp_path, name):
    rasp.parse('@alphabet "a", "b"\ny(i) := Q_a(i)').compile().save(tmp_path / name)
    with pytest.raises(rasp.RaspError, match="load_model"):
        rasp.load(tmp_path / name)
