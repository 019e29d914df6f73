"""`rasp run`, its word lists, and scripts."""

import itertools
import json
from pathlib import Path

import pytest

from rasp.shell.arguments import alphabet_of
from rasp.shell.cli import word_lists


def balanced(word):
    depths = list(itertools.accumulate(1 if token == "(" else -1 for token in word))
    return depths[-1] == 0 and min(depths) >= 0


def test_prints_values_and_verdicts(cli):
    assert cli("run", "dyck1.rasp", "(())", ")") == (
        0,
        'dyck("(())") = [F, F, F, T]  accept\ndyck(")") = [F]  reject\n',
        "",
    )
    assert cli("run", "dyck1.rasp", "--verdict", "()", "(").out == "accept\nreject\n"
    assert cli("run", "dyck1.rasp", "(()", "--trace").out == "tokens  ( ( )\ndepth   1 2 1\ndyck    F F F\nreject\n"


@pytest.mark.parametrize("compiled", [False, True])
def test_json_has_a_verdict_only_for_a_boolean_output(cli, compiled):
    for output, expected in [("dyck", {"output": [False, True], "accept": True}), ("depth", {"output": [1, 0]})]:
        cli("compile", "dyck1.rasp", "-o", "model.bin", "--output", output)
        result = cli("run", "model.bin" if compiled else "dyck1.rasp", "()", "--json", "--output", output)
        assert result.records == [{"input": ["(", ")"], **expected}]


def test_json_stays_json_with_an_infinity(cli):
    Path("p.rasp").write_text("y = tokens_float;")
    Path("w.jsonl").write_text('["inf", 1]')
    assert json.loads(cli("run", "p.rasp", "--inputs", "w.jsonl", "--json").out)["output"] == ["Infinity", 1.0]


def test_long_integers_are_printed_in_full(cli, repl):
    Path("p.rasp").write_text("y = (indices + 10) ^ 5000;")
    for options in ([], ["--json"], ["--trace"]):
        assert "1" + "0" * 5000 in cli("run", "p.rasp", "a", *options).out
    assert repl('load "p"', 'y("a");', "v = [10 ^ 5000];", "w = v[0];", ":names").count("1" + "0" * 5000) == 3


def test_words_that_look_like_options(cli):
    Path("p.rasp").write_text("y = tokens;")
    records = cli("run", "p.rasp", "a", "--json", "--", "-x", "--", "--trace").records
    assert ["".join(record["input"]) for record in records] == ["a", "-x", "--", "--trace"]


def test_tokens_cannot_steer_the_terminal(cli):
    Path("p.rasp").write_text("y = tokens;")
    for result in (
        cli("run", "p.rasp", "\x1b[2J"),
        cli("run", "p.rasp", "\x1b", "--trace"),
        cli("run", "dyck1.rasp", "\x1b"),
    ):
        assert "\x1b" not in result.out + result.err


def test_wide_tokens_stay_aligned(cli):
    Path("p.rasp").write_text("y = indices;")
    assert cli("run", "p.rasp", "日a", "--trace").out == "tokens  日 a\ny        0 1\n"


def test_precision_is_labelled(cli):
    cli("compile", "dyck1.rasp", "-o", "m.safetensors")
    result = cli("run", "m.safetensors", "(())", "--precision", 1, "--json")
    assert "outside the model's guarantee" in result.err
    assert result.records[0]["guaranteed"] is False and not result.records[0]["accept"]
    assert cli("run", "m.safetensors", "(())", "--precision", 20, "--verdict").out == "accept\n"


@pytest.mark.parametrize("chunk", [1, 7, 1 << 16])
@pytest.mark.parametrize(
    "layout",
    ["{}\n", "{}\r\n", "{}\r", "\n{}\n\n", " {} \t\n"],
    ids=["clean", "windows", "old mac", "blank lines", "stray spaces"],
)
def test_word_lists_as_editors_save_them(cli, monkeypatch, layout, chunk):
    monkeypatch.setattr(word_lists, "_CHUNK", chunk)
    words = ["".join(word) for length in (1, 2, 4) for word in itertools.product("()", repeat=length)]
    for name, spell in [("w.txt", str), ("w.jsonl", lambda word: json.dumps(list(word)))]:
        Path(name).write_bytes("".join(layout.format(spell(word)) for word in words).rstrip().encode("utf-8-sig"))
        result = cli("run", "dyck1.rasp", "--inputs", name, "--json")
        assert (result.status, result.err) == (0, "")
        assert [("".join(r["input"]), r["accept"]) for r in result.records] == [(w, balanced(w)) for w in words]


def test_spaces_are_kept_where_the_alphabet_has_them_and_otherwise_dropped_aloud(cli):
    Path("w.txt").write_text("a\n a \n")
    Path("spaced.rasp").write_text('@alphabet "a", " "\ny = tokens;')
    Path("bare.rasp").write_text("y = tokens;")
    assert cli("run", "spaced.rasp", "--inputs", "w.txt", "--json").records[1]["input"] == [" ", "a", " "]
    bare = cli("run", "bare.rasp", "--inputs", "w.txt", "--json")
    assert bare.records[1]["input"] == ["a"] and "w.txt, line 2: white space" in bare.err


def test_a_bad_line_is_reported_by_number_and_the_rest_are_answered(cli):
    Path("p.rasp").write_text("y = 6 // tokens_int;")
    Path("w{0}.jsonl").write_text('[1]\n\n[0]\n[2\n[]\n[3]\n7\n[null]\n{"input": [6]}\n')
    result = cli("run", "p.rasp", "--inputs", "w{0}.jsonl", "--json")
    assert result.status == 2
    assert [record["output"] for record in result.records] == [[6], [2], [1]]
    places = [line.split(":")[1] for line in result.err.splitlines() if line.startswith("error")]
    assert places == [f" w{{0}}.jsonl, line {number}" for number in (3, 4, 5, 7, 8)]


def test_a_word_too_long_for_the_model_is_found_among_the_others(cli):
    cli("compile", "dyck1.rasp", "-o", "m.safetensors", "--max-len", 4)
    Path("w.txt").write_text("()\n((()))\n(\n")
    result = cli("run", "m.safetensors", "--inputs", "w.txt", "--verdict")
    assert (result.status, result.out) == (2, "accept\nreject\n")
    assert "line 2: the word has 6 tokens" in result.err


def test_a_file_of_bad_lines_is_given_up(cli):
    Path("w.txt").write_text("x\n" * 1000)
    result = cli("run", "dyck1.rasp", "--inputs", "w.txt")
    assert result.status == 2 and result.err.count("error:") == word_lists.MAX_BAD_WORDS + 1


@pytest.mark.parametrize(("data", "line"), [("()\n".encode("utf-16"), 1), (b"()\n(\xe9\n", 2)])
def test_other_encodings_are_named(cli, data, line):
    Path("w.txt").write_bytes(data)
    result = cli("run", "dyck1.rasp", "--inputs", "w.txt")
    assert result.status == 2 and f"line {line}: this is not UTF-8" in result.err


def test_a_script_shows_what_it_displays(cli):
    text = '# a script\nset example "abc"\nx = indices + 1;\nx;\nx("hi");\nexamples off\nx\nexit\n1;\n'
    Path("s.rasp").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    shown = '     s-op: x\n \t Example: x("abc") = [1, 2, 3] (ints)\n\t =  [1, 2] (ints)\n     s-op: x\n'
    assert cli("run", "s.rasp") == (0, shown, "")


def test_a_script_stops_at_its_first_error(cli):
    for bad in ("nothing;", '(1 / indices)("ab");'):
        Path("s.rasp").write_text(f"1;\n{bad}\n2;\n")
        result = cli("run", "s.rasp")
        assert (result.status, result.out) == (2, "    value: out =  1\n") and "s.rasp:2:" in result.err


def test_a_script_knows_an_alphabet_that_comes_last(cli):
    Path("s.rasp").write_text('tokens("ab cd");\n@alphabet "ab", "cd"\n')
    assert cli("run", "s.rasp").out == "\t =  [ab, cd] (strings)\n"


def test_each_drawing_of_a_script_is_kept(cli):
    Path("s.rasp").write_text('draw(indices + 1, "ab");\ndraw(length);\ndraw(indices + 2);')
    assert cli("run", "s.rasp").status == 0
    assert sorted(path.name for path in Path("comp_flows").iterdir()) == ["length.html", "out-2.html", "out.html"]


@pytest.mark.parametrize("given", [["a", "b"], ["ab"], ["a,b"], ["a b"], ["a, b"], ["a,", "b"]])
def test_ways_to_write_an_alphabet(given):
    assert alphabet_of(given) == ["a", "b"]


def test_a_comma_can_be_a_token():
    assert alphabet_of(["a", ",", "b"]) == ["a", ",", "b"] and alphabet_of(["ab,"]) == ["a", "b", ","]


@pytest.mark.parametrize(
    "saved, typed", [("hw.rasp.txt", "hw.rasp"), ("hw1.rasp", "HW1"), ("homework.rasp", "homwork")]
)
def test_a_program_that_is_not_found_gets_the_name_of_a_similar_one(cli, saved, typed):
    Path(saved).write_text("x = indices;")
    Path("main.rasp").write_text(f'load "{typed}";')
    for arguments in ([typed], [typed, "abc"], ["main.rasp"]):
        result = cli("run", *arguments)
        assert result.status == 2 and f"did you mean `{saved}`?" in result.err


def test_word_lists_with_byte_order_marks_may_be_joined(cli):
    Path("p.rasp").write_text("x = tokens;")
    Path("words.txt").write_bytes("ab\r\n".encode("utf-8-sig") * 2)
    assert [record["input"] for record in cli("run", "p.rasp", "--inputs", "words.txt", "--json").records] == [
        ["a", "b"]
    ] * 2


@pytest.mark.parametrize("word, warned", [("words.txt", True), ("[1, 2]", True), ("other.txt", False), ("[[]]", False)])
def test_a_word_that_looks_like_a_file_or_a_list_is_run_with_a_warning(cli, word, warned):
    Path("p.rasp").write_text("x = tokens;")
    Path("words.txt").write_text("ab")
    result = cli("run", "p.rasp", word, "--json")
    assert result.records[0]["output"] == list(word) and ("--inputs" in result.err) == warned


def test_a_drawing_does_not_hide_the_error_of_a_script(cli):
    Path("p.rasp").write_text("@output y\nx = indices;\ndraw(x);\ny = nothing;")
    result = cli("run", "p.rasp")
    assert "`nothing` is not defined" in result.err and Path("comp_flows/x.html").exists()
