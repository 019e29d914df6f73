"""Formulas with no name, words with no quotes, verdicts, and the REPL's questions about languages."""

import doctest
import json
import re
from pathlib import Path

import pytest

import rasp
from rasp.shell.repl.dispatch import run_command
from rasp.shell.repl.splitting import is_ready
from rasp.shell.repl.statements import run_text
from rasp.shell.repl.workspace import Workspace
from tests.shell.conftest import Typist, saves


@pytest.mark.parametrize(
    ("formula", "values"),
    [
        ("#[j <= i] Q_l(j)", "[0, 0, 1, 2, 2] (ints)"),
        ("  #k[k < i] True;  # so far", "[0, 1, 2, 3, 4] (ints)"),
        ("count [j <= i] Q_l(j) >\n count [j <= i] Q_e(j)", "[F, F, F, T, T] (bools)\n \t accept"),
        ('rightmost [j < i] tokens(j)\n : "_"', "[_, h, e, l, l] (strings)"),
        ("exists [j > i] (Q_l(j))", "[T, T, T, F, F] (bools)\n \t reject"),
        ("Q_l(i) or\n exists [j < i] Q_l(j)", "[F, F, T, T, T] (bools)\n \t accept"),
        ("¬Q_l(i) ∧ i > 0", "[F, T, F, F, T] (bools)\n \t accept"),
        ("tokens(i)", "[h, e, l, l, o] (strings)"),
        ("i * i", "[0, 1, 4, 9, 16] (ints)"),
    ],
)
def test_a_formula_needs_no_name(repl, formula, values):
    shown = f'     s-op: out\n \t Example: out("hello") = {values}\n'
    assert repl("x = 1", formula, ":names") == f"    value: x =  1\n{shown}x  number 1\n"


@pytest.mark.parametrize(
    "comment",
    ["# [j <= i] Q_l(j)", "#[j <= i] counts the prefix", "#[j <= i] counts", "#[1] Hahn", "## i", "# i + 1"]
    + ["#[1] Weiss (2021)", "#[1,2] [3,4]", "#[0] True", "#[j <= i] mask(s)", "#[i] -> weights(j)"],
)
def test_a_comment_stays_a_comment(repl, comment):
    assert repl(comment, "x = 1", comment, ":save p") == "    value: x =  1\nwrote p.rasp\n"
    assert Path("p.rasp").read_text().count(comment) == 2


def test_a_count_inside_a_statement_stays_what_it_was(repl):
    assert "[1, 2, 3, 4, 5]" in repl("y(i) := i", "#[j <= i] Q_l(j)", "  + 1")
    assert "[1, 1, 2, 3, 3]" in repl("y(i) := 1 +", "#[j <= i] Q_l(j)")
    assert "[F, F, T, T, T]" in repl("y(i) := Q_l(i)", "!= Q_o(i)")
    assert repl("def f(s) {", "#[j <= i] Q_l(j)", "return s }") == "     console function: f(s)\n"


def test_a_variable_named_i_keeps_its_meaning(repl):
    out = repl("for i in range(3) { x = indices + i }", "i + 1;", "x(i) + 1;")
    assert "out =  3\n" in out and out.endswith("[3, 4, 5, 6, 7] (ints)\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("exists [j < i] nothing(j)", "1 | exists [j < i] nothing(j)"),
        ("y(i) = Q_l(i)", "define a sequence with"),
        ("y = count [j <= i] Q_l(j)", "attention stands only in a definition"),
        ("[i for i in nothing]", "`nothing` is not defined"),
        ("tokens(length)", "not a sequence"),
        ("tokens(3)", "not a number"),
        ("set example length + 1", "not a sequence"),
    ],
)
def test_a_mistake_keeps_its_own_error(repl, line, cause):
    assert cause in repl(line)


def test_a_formula_is_saved_only_if_out_took_it(repl):
    assert "warning" not in repl("i + 7", "#[j <= i] Q_l(j)", "y = out + 1;", "i + 8", ":save p")
    assert rasp.load("p.rasp").run("ll").tolist() == [2, 3] and "i + " not in Path("p.rasp").read_text()


def test_a_piped_token_test_still_declares_its_token(repl):
    assert repl("Q_a(i)", "Q_b(i)", "show example").endswith('selector example: "aabbab"\n')
    assert "[T, T, F, F, T, F]" in repl('@alphabet "a", "b"', "Q_a(i)")


@pytest.mark.parametrize(
    ("lines", "alone", "alphabet", "example", "last"),
    [
        ("Q_a(i)", True, "a", None, None),
        ("Q_l(i) / Q_o(j)", True, None, "hello", "F, F, F, F, T"),
        ("Q_a(i) / Q_b(i) / Q_c(i)", True, "abc", None, None),
        ("Q_l(i) / :reset / Q_o(i) / y = tokens / :info", True, "o", None, None),
        ("Q_l(i) / Q_o(j) / y = tokens / :save p", True, "lo", None, None),
        ("set example abc / Q_b(i) / Q_a(i) / y = Q_a / :compile y ab", False, "ba", None, None),
        ("set example ba / Q_a(i) / y = Q_a / :compile y ab / :save p", False, None, "ba", None),
        ("set example ba / Q_a(i) / y = Q_a / y(ab) / :save p", False, None, "ba", None),
        ("set example ba / Q_a(i) / y = Q_b / :save p", False, None, "ba", None),
        ("set example ba / Q_a(i) / #[j < i] Q_a(j) / y = tokens / :save p", False, None, "ba", None),
        ("set example ba / Q_a(i)", False, None, "ba", "F, T"),
        ("set example ba / Q_a(i)  # first / Q_a(i) / Q_b(i)", False, "ab", "ba", None),
        ("set example ba / Q_a(i) / Q_b(i)", True, "ab", "ba", "T, F"),
        ("set example ba / Q_c(i)", False, "c", None, None),
        ("Q_l(i)", False, "l", None, None),
    ],
)
def test_token_tests_are_tried_until_they_look_like_an_alphabet(capsys, lines, alone, alphabet, example, last):
    workspace = Workspace(screen=False)
    for line in lines.split(" / "):
        run_command(workspace, line) if line[0] == ":" else run_text(workspace, line, alone)
    assert workspace.examples.alphabet == (alphabet and tuple(alphabet))
    assert example in (None, workspace.examples.word())
    assert last is None or f"[{last}]" in capsys.readouterr().out.split("Example")[-1]
    workspace.run("y = tokens")
    run_command(workspace, ":save p")
    assert rasp.load("p.rasp").alphabet == workspace.examples.alphabet


@pytest.mark.parametrize("word", ["abab", "0110", "(()", "())(", "[[]", "(a(b)", "1+1=2", "ab#ba", "hij"])
def test_a_word_needs_no_quotes(repl, word):
    assert repl(f"set example {word}", "show s-op example").endswith(f'example: "{word}"\n')
    assert repl("y = indices;", f":trace {word}", f":trace y {word}") == repl(
        "y = indices;", f':trace "{word}"', f':trace y "{word}"'
    )
    if word != "(a(b)":
        assert repl(f"tokens({word})", "1;") == repl(f'tokens("{word}");', "1;")


@pytest.mark.parametrize(
    ("lines", "shown"),
    [
        (["def f(x) { return x + 1; }", "f(1#c)", ");"], "out =  2"),
        (["def f(x) { return len(x); }", "f(([])", ")", "+ 5;"], "out =  5"),
        (['w = "ab"', "tokens(w#c)", ");"], "[a, b]"),
        (['w = "ab"', "set example ((w)", ")", "tokens;"], "[a, b]"),
        (["x = True", "and(False#c)", ");"], "x =  False"),
        (["y = indices", "y(a#b)", "y(()"], "[0, 1, 2]"),
    ],
)
def test_a_bracket_that_a_later_line_closes_is_no_part_of_a_word(repl, lines, shown):
    assert shown in (out := repl(*lines)) and "error" not in out


def test_a_count_that_fails_says_why(capsys):
    run_text(Workspace(screen=False), "#[j <= i] missing(j)", alone=False)
    assert capsys.readouterr() == ("", "`#[j <= i] missing(j)` is taken for a comment: `missing` is not defined\n")
    with pytest.raises(rasp.RaspError, match="`missing` is not defined"):
        run_text(Workspace(screen=False), "#[j <= i] missing(j)", alone=True)


def test_words_in_other_places(repl):
    assert repl('w = "ab";', "set example w", "tokens(w);", ":trace tokens w").endswith(
        "(strings)\ntokens  a b\ntokens  a b\n"
    )
    assert repl("set example [", "1, 2]", "tokens_int;").endswith("[1, 2] (ints)\n")
    assert repl('load "parity"', ":generate 1 1") == repl('load "parity"', ':generate "1 1"')
    assert repl('load "dyck1"', ":compile dyck (()").endswith("weights      F F F\nthey agree\n")
    assert repl("set example the cat", "tokens;").endswith("[the, cat] (strings)\n")
    assert "wrote" in repl("draw(length, abab)")


@pytest.mark.parametrize(
    ("text", "ready"),
    [
        ("set example (()", True),
        ("tokens((()", True),
        ("len(([])", False),
        ("count [j <= i] a(j) +", False),
        ("#[j <= i] a(j)", True),
    ],
)
def test_when_enter_runs_a_shorthand(text, ready):
    assert is_ready(text, Workspace(screen=False).lookup) == ready


def test_in_a_pipe_the_verdict_leaves_the_classic_lines_alone(cli, monkeypatch):
    lines = ["y(i) := Q_o(i)", 'y("on");', "indices;", "indices % 2;", ":trace y no"]
    monkeypatch.setattr("sys.stdin", Typist(lines))
    result = cli()
    assert result.err == 'y("hello"): accept\nout("on"): reject\nout("hello"): reject\ny("no"): accept\n'
    assert "accept" not in result.out


def test_a_dialect_names_the_earlier_definitions_that_break_it(repl):
    lines = ["n(i) := count [j <= i] Q_l(j)", "fine(i) := Q_l(i)", "big(i) := n(i) > 1", "gone = n;", "gone = fine;"]
    out = repl(*lines, "@dialect brasp", "z = fine;", "@dialect crasp")
    assert out.count("warning") == 1 and "`n` and `big` are not in brasp: brasp cannot count" in out
    assert "`depth` and `dyck` are not in brasp" in repl(
        'load "dyck1"', "@output later", "@dialect brasp", "later = tokens;"
    )
    assert "cannot count" in repl("@dialect brasp", "#[j <= i] Q_l(j)")


@pytest.mark.parametrize(
    ("typed", "arguments"),
    [
        (":dfa", ["dfa", "tomita2.rasp"]),
        (":classify --json", ["classify", "tomita2.rasp", "--json"]),
        (':verify "(10)*"', ["verify", "tomita2.rasp", "(10)*"]),
        (":verify tomita2.rasp", ["verify", "tomita2.rasp", "tomita2.rasp"]),
        (':dfa --ltl "G(a -> F b)" --alphabet "a", "b"', ["dfa", "--ltl", "G(a -> F b)", "--alphabet", "ab"]),
        (":dfa '(a + b)^* a' --textbook --dot", ["dfa", "(a + b)^* a", "--textbook", "--dot"]),
    ],
)
def test_the_questions_get_the_answers_of_the_command_line(repl, cli, typed, arguments):
    answer = repl('load "tomita2"', typed).removeprefix(repl('load "tomita2"'))
    assert answer == cli(*arguments).out


def test_a_counterexample_shows_what_differs_and_nothing_else(repl):
    lines = ["set example ab", "other = length;", "r = indices + 0.5;", "s = r + 0.00000001;", 't(i) := "0"']
    answer = repl(*lines, ":verify r s").removeprefix(repl(*lines))
    assert "r gives 0.5 and s gives 0.50000001" in answer and "other" not in answer
    assert 't gives "0" and indices gives 0' in repl(*lines, ":verify t indices")


def test_large_reals_in_a_row_read_differently(repl):
    assert "y       1234567.51 1234567.52 2000000.3\n" in repl(
        "y(i) := [1234567.51, 1234567.52, 2000000.333][i]", ":trace y abc"
    )


def test_a_bare_word_is_on_the_line_of_its_command(repl):
    assert "running example is" not in repl("set example ", "x = 1")


def test_a_count_that_is_cut_by_a_line_break_is_not_dropped_in_silence(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", Typist(["x = 1", "#[j <= i] Q_l(j) > 1 and", "  Q_o(i) or Q_h(i)"]))
    assert "taken for a comment" in cli().err


def test_save_names_what_the_file_does_not_give_back(repl):
    Path("lib.rasp").write_text("p = indices; for m in range(3) { p = p + m }")
    assert "but not `m`" in repl('load "lib";', saves("lib", "p = indices;"), ":reload", ":save o")


def test_sequences_are_languages(repl):
    lines = ["some(i) := exists [j <= i] Q_a(j)", "many(i) := #[j <= i] Q_a(j) >= 1", "last = Q_a;", "set example ab"]
    assert "over a b\nproved equal" in repl(*lines, ":verify some many")
    assert "some gives T and last gives F" in repl(*lines, ":verify some last")
    assert "over a b c\ndifferent" in repl(*lines, ":verify last c")
    assert "nothing to compare" in repl(*lines, ":verify last")
    assert "2 states" in repl("Q_a(i) or Q_b(i)", ":dfa out --alphabet abc")
    assert repl("Q_a(i) or Q_b(i)", ":dfa") == repl("Q_a(i) or Q_b(i)", ":dfa out")
    repl(*lines, ":dfa some -o some.json")
    assert json.loads(Path("some.json").read_text()) and "proved equal" in repl(*lines, ":verify many some.json")
    assert "over the @alphabet: a b" in repl('@alphabet "a", "b"', ":classify a.*")


@pytest.mark.parametrize("page", ["repl.md", "tutorial.md"])
def test_the_sessions_in_the_docs_are_what_a_terminal_shows(capsys, page):
    text = (Path(__file__).parents[2] / "docs" / page).read_text("utf-8")
    sessions = re.findall(r"^```text\n(?:running[^\n]*\n)?(>> .*?)^```", text, re.MULTILINE | re.DOTALL)
    assert sessions
    for session in sessions:
        workspace = Workspace(screen=True)
        if program := re.search(r"^# no_aa\.rasp\n.*?(?=```)", text, re.MULTILINE | re.DOTALL):
            Path("no_aa.rasp").write_text(program[0])
            workspace.load("no_aa.rasp")
        for line, wanted in re.findall(r"^>> (.*)\n((?:(?!>> ).*\n)*)", session, re.MULTILINE):
            capsys.readouterr()
            run_command(workspace, line) if line[0] == ":" else run_text(workspace, line, alone=True)
            shown = capsys.readouterr().out
            assert doctest.OutputChecker().check_output(wanted, shown, doctest.ELLIPSIS), shown
