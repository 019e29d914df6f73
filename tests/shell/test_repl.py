"""The REPL with its input piped."""

from pathlib import Path

import pytest

import rasp
from rasp.shell.repl.splitting import is_ready
from rasp.shell.repl.workspace import Workspace
from tests.shell.conftest import saves


@pytest.mark.parametrize(
    ("statement", "shown"),
    [
        ("x = indices + 1;", '     s-op: x\n \t Example: x("hey") = [1, 2, 3] (ints)\n'),
        ("length;", '     s-op: length\n \t Example: length("hey") = [3]*3 (ints)\n'),
        ("1 / (indices + 1);", '     s-op: out\n \t Example: out("hey") = [1.0, 0.5, 0.333] (floats)\n'),
        ("y(i) := Q_e(i)", '     s-op: y\n \t Example: y("hey") = [F, T, F] (bools)\n'),
        ("tokens([1, 20]);", "\t =  [1, 20] (strings)\n"),
        (
            "s = select(indices, indices, <);",
            "     selector: s\n \t Example:\n \t\t\t     h e y\n"
            " \t\t\t h |      \n \t\t\t e | 1    \n \t\t\t y | 1 1  \n",
        ),
        ('full_s("a");', "\t = \n \t\t\t     a\n \t\t\t a | 1\n"),
        ('v, w = "text", 1 / 16;', '    value: v =  "text"\n    value: w =  0.0625\n'),
        ('l = [1, "a", True];', "     list: l = [1, 'a', True]\n"),
        ('d = {"a": 1};', "     dict: d = {'a': 1}\n"),
        ("def f(a, b) {\n  # a comment\n  return a; # another\n}", "     console function: f(a, b)\n"),
        ("for k in range(3) { x = indices; }", ""),
        ("examples off\nx = indices;", "     s-op: x\n"),
        ("selector examples off\nfull_s;", "     selector: full_s\n"),
        ('set s-op example ["a", "b"]\nshow example', "\ts-op example: ['a', 'b']\n\tselector example: \"hey\"\n"),
        (
            'full seq display on\n(tokens == "e")("hey");',
            "\t = \n \t\tinput:   h e y \t (strings)\n \t\toutput:    T   \t (bools)\n",
        ),
        ("quit()\n1;", ""),
    ],
)
def test_classic_layouts(repl, statement, shown):
    assert repl('set example "hey"', statement) == shown


def test_a_sequence_in_a_list_goes_by_its_last_name(repl):
    assert '\t\t \t Example: x("hello") = [1, 2, 3, 4, 5]' in repl("x = indices + 1;", "[x, 1];")


def test_lists_that_explode_or_nest_deeply_are_cut(repl):
    out = repl("l = [1];", "for k in range(3000) { l = [l, l]; }", "l;", "7;")
    assert "cut after" in out and out.endswith("value: out =  7\n")


def test_an_error_drops_only_its_statement(repl):
    out = repl("a = 1; b = nothing; c = 3;", "d = ) 4;", ":nmes", ":names", "e = (")
    assert out.count("error:") == 4 and "did you mean `:names`?" in out
    assert "\na  number 1\nerror" in out


@pytest.mark.parametrize("indent", ["", "  "])
def test_the_rest_of_a_broken_function_does_not_run_at_the_top_level(repl, indent):
    out = repl("b = 1;", "def f(a) {", f"{indent}c = a +;", f"{indent}b = 2;", f"{indent}return b;", "}", "b;")
    assert out.count("error:") == 1 and out.endswith("value: b =  1\n")


def test_a_single_equals_sign_in_select(repl):
    assert "`=` is not a comparison" in repl("select(tokens, tokens, =);")


def test_a_definition_that_fails_on_the_example_stays(repl):
    out = repl("x = tokens_int * 2;", 'x("12");')
    assert 'warning: `x` fails on the running example "hello"' in out and out.endswith("[2, 4] (ints)\n")


def test_a_definition_outside_the_dialect_is_warned_of_once(repl):
    assert repl("@dialect brasp", "n(i) := count [j <= i] Q_l(j)", "y(i) := Q_l(i)").count("brasp cannot count") == 1


def test_a_colon_may_start_a_default_or_a_command(repl):
    out = repl("y(i) := rightmost [j < i] tokens(j)", ': "z"', ":info y")
    assert "[z, h, e, l, l]" in out and "dialect    brasp" in out and "error" not in out


@pytest.mark.parametrize(
    ("text", "ready"),
    [
        ("", True),
        ("x = 1", True),
        ("x = 1 +", False),
        ("x = )", True),
        ("def f(a) {\n  return a;", False),
        ("def f(a) {\n  return a;\n}", True),
        ("y(i) := leftmost [True] tokens(j)", False),
        (":trace (", True),
        (":names\nx = [", False),
    ],
)
def test_when_enter_runs_the_text(text, ready):
    assert is_ready(text, Workspace(screen=False).lookup) == ready


def test_load_lists_names_and_keeps_the_example_but_not_the_switch(repl):
    Path("lib.rasp").write_text('set example "ab"\n_hidden = 1;\nx = indices;\nx;\ndef f(a) { return a; }\n')
    assert repl('load "lib";', "x;") == (
        '     s-op: x\n     lib function: f(a)\n     s-op: x\n \t Example: x("ab") = [0, 1] (ints)\n'
    )


def test_a_failed_load_leaves_examples_on(repl):
    Path("lib.rasp").write_text("x = nothing;")
    assert "Example: length" in repl('load "lib";', "length;")


def test_the_example_follows_the_alphabet(repl):
    out = repl('set example "xyz"', 'load "dyck1";', ":trace", ':trace depth "(("')
    assert "running example is: (())()" in out and "warning" not in out
    assert out.endswith("depth   1 2 1 0 1 0\ndyck    F F F T F T\ntokens  ( (\ndepth   1 2\n")


def test_reload_reads_the_file_again(repl):
    out = repl(saves("lib", "v = 1;"), 'load "lib";', saves("lib", "v = 2;"), ":reload")
    assert out.endswith("value: v =  1\n    value: v =  2\n")


@pytest.mark.parametrize("broken", [b"v = 1 +;", b"v = nothing;", b"v = 1; # caf\xe9"])
def test_reload_tries_a_file_that_failed_to_load(repl, broken):
    Path("lib.rasp").write_bytes(broken)
    assert repl('load "lib";', saves("lib", "v = 2;"), ":reload").endswith("value: v =  2\n")


def test_reload_passes_over_libraries_and_files_that_are_missing(repl):
    lines = [saves("lib", "v = 1;"), 'load "lib";', 'load "counting";', 'load "lbi";', saves("lib", "v = 2;")]
    assert repl(*lines, ":reload").endswith("value: v =  2\n")


def test_a_failing_application_does_not_swallow_the_rest_of_its_line(repl):
    out = repl('tokens_int("abc"); set example "12"', "tokens_int;")
    assert out.count("error:") == 1 and out.endswith("= [1, 2] (ints)\n")


def test_compile_runs_the_weights_beside_the_interpreter(repl):
    out = repl("h = selector_width(select(tokens, tokens, ==));", ":compile h --attention softmax -o h.safetensors")
    assert out.endswith("interpreter  1 1 2 2 1\nweights      1 1 2 2 1\nthey agree\n")
    assert rasp.load_model("h.safetensors").run("lol").tolist() == [2, 1, 2]
    assert "they differ at 1 position" in repl('load "dyck1"', ':compile "(())" --precision 1')


def test_compile_says_how_far_apart_agreeing_reals_are(repl):
    out = repl("y(i) := 1e5 * (1 - mean [j <= i] indicator(Q_a(j))) + 0.3", ":compile y ab --dtype float32")
    assert out.endswith("they agree to within 0.0031\n")


def test_compile_picks_a_max_len_where_one_is_needed(repl):
    out = repl("y = 2 ^ (indices % 7) + indices * indices * indices;", ":compile")
    assert "they agree" in out


def test_generate(repl):
    out = repl('load "parity"', ':generate "1 1"', ':generate "1 1" --weights softmax --steps "n + 1"')
    assert out.count("[odd] reject\nhalted after 2 steps: reject\n") == 2


def test_a_saved_program_runs_from_any_folder(repl, monkeypatch, folder):
    Path("saved").mkdir()
    out = repl(
        '@alphabet "a"',
        'load "dyck1"',
        "# twice as much",
        "def twice(a) { return 2 * a; }",
        "a = 1; oops = nothing;",
        "depth + a;",
        "y = twice(out);",
        "@output y",
        ":save saved/p",
    )
    assert out.endswith("wrote saved/p.rasp\n") and "warning" not in out
    monkeypatch.chdir(folder.parent)
    path = folder / "saved" / "p.rasp"
    assert "# twice as much\ndef twice" in path.read_text()
    assert rasp.load(path).run("(()").tolist() == [4, 6, 4]


def test_save_leaves_out_a_dialect_that_is_broken(repl):
    assert "@dialect is left out" in repl("@dialect brasp", "n(i) := count [j <= i] Q_l(j)", ":save p.rasp")
    assert rasp.load("p.rasp").run("ll").tolist() == [1, 2]


def test_a_bad_directive_does_not_stop_the_work(repl):
    out = repl("@output typo", "x = indices;", ":trace x", ":info x", ":save p")
    assert "tokens  h e l l o" in out and "dialect    crasp" in out
    assert rasp.load("p.rasp").run("ab").tolist() == [0, 1]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (":trace", "no sequence is defined yet"),
        (":trace full_s", "is a selector, not a sequence"),
        (':trace length "a" "b"', "a name, a word, or both"),
        (":trace lengt", "did you mean `length`?"),
        (":trace nothing abab", "`nothing` is not defined"),
        (":dfa lengt", "did you mean `length`?"),
        (":verify nothing length", "`nothing` is not defined"),
        (":dfa exists [j < i] Q_a(j)", "call it `out`"),
        (":trace Q_a(i)", "call it `out`"),
        (":dfa full_s", "is a selector"),
        (":verify", "nothing to compare"),
        (":verify a* b* c*", "takes two languages"),
        (":rebuild length", "nothing can be moved"),
        (':trace length ""', "empty"),
        (":info lenght", "did you mean `length`?"),
        (":compile length --attention soft", "invalid choice"),
        (":compile length -o dyck1.rasp", "not a model file"),
        (":reload", "no file has been loaded"),
        (":save p", "nothing to save"),
        (":help nothing", "no command"),
    ],
)
def test_mistakes_in_commands(repl, command, cause):
    out = repl(command)
    assert out.startswith("error: ") and cause in out
