"""What the page holds and what it refuses. `test_browser.py` tries how it behaves."""

import json
import re

import pytest

import rasp
from rasp.model import Model
from rasp.pictures import contents, drawn_word, page
from rasp.shell.cli import main
from rasp.transformer.weights import Weights
from tests.pictures.samples import MARKUP, ROOT, example, markup_program, without


def data_of(text):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', text)[1])


def rows_of(text):
    data = data_of(text)
    return [(row["name"], data["columns"][row["column"]].split(" ")) for row in data["trace"]]


@pytest.mark.parametrize(
    ("name", "word"),
    [("dyck2", "([])"), ("classic/sort", "hello"), ("decoders/parity", "1 0 1"), ("languages/tomita3", "1")],
)
def test_the_page_holds_the_trace_and_the_weights_agree(name, word):
    program = example(name)
    rows = rows_of(page(program, word))
    trace = [
        (name, [str(int(value) if isinstance(value, bool) else value) for value in values.tolist()])
        for name, values in program.trace(word).items()
    ]
    assert rows[: len(trace)] == trace
    assert rows[len(trace)] in trace


def test_an_output_narrows_the_page():
    assert [name for name, _ in rows_of(page(example("dyck1"), "()", "depth"))] == ["tokens", "depth", "depth"]


def test_a_given_model_is_run_as_it_is():
    program = example("dyck1")
    model = program.compile()
    bias = model.tensors["readouts.output.b"] - 100
    rows = rows_of(page(program, "()", model=model.with_tensors({"readouts.output.b": bias})))
    assert rows[-2:] == [("dyck", ["0", "1"]), ("dyck", ["0", "0"])]


def test_a_model_of_another_program_points_at_no_line():
    data = data_of(page(rasp.parse("\n" * 4 + "a = tokens\nb = a"), "()", model=example("dyck1").compile()))
    assert data["boxes"] and not any(box["lines"] for box in data["boxes"])


def test_a_program_that_needs_a_length_is_compiled_for_the_word():
    text = page(rasp.parse("cube(i) := (i * i * i) % (i + 7)"), "abcde")
    assert "max_len 5, compiled for the symbols of this word" in text
    assert rows_of(text)[-1] == ("cube", [str(i**3 % (i + 7)) for i in range(5)])


def test_lines_of_a_loaded_file_are_shown(tmp_path):
    (tmp_path / "part.rasp").write_text("\n\nseen(i) := count [j < i] True\n")
    (tmp_path / "main.rasp").write_text('load "part"\nlate(i) := seen(i) > 1\n')
    text = page(rasp.load(tmp_path / "main.rasp"), "aaa")
    lines = [re.sub("<.*?>", "", line) for line in re.findall("<li>(.*?)</li>", text)]
    assert [lines[line] for line in data_of(text)["patterns"][0]["lines"]] == ["seen(i) := count [j &lt; i] True"]


@pytest.mark.parametrize("explanation", [None, 7, {"layers": [[]], "residual": [{"name": 1, "line": "x"}]}])
def test_a_model_from_another_tool(explanation):
    weights = example("dyck1").compile()._weights
    header = {key: value for key, value in weights.header.items() if key not in ("source", "output", "residual")}
    text = page(Model(Weights(header | {"explanation": explanation}, weights.tensors)), "()")
    assert "holds no source" in text and rows_of(text)[-1] == ("output", ["0", "1"])


def test_markup_never_reaches_the_page_as_markup():
    text = page(markup_program(), MARKUP)
    assert text.count("<script") == text.count("</script") == 2 and "<img" not in text and "<!--" not in text
    assert rows_of(text)[0] == ("tokens", MARKUP)


def test_a_fault_that_the_output_avoids_is_a_question_mark():
    program = rasp.parse("part(i) := 6 // i\nsafe(i) := part(i) if i > 0 else 0")
    assert rows_of(page(program, "abc"))[1] == ("part", ["?", "6", "3"])
    with pytest.raises(rasp.RaspError, match="zero"):
        page(program, "abc", "part")


def test_too_large_a_residual_stream_leaves_the_trace(monkeypatch):
    monkeypatch.setattr(contents, "MAX_CELLS", 50)
    text = page(example("dyck1"), "()()()()")
    assert "the residual stream has" in text and data_of(text)["residual"] is None and len(rows_of(text)) == 3
    with pytest.raises(rasp.RaspError, match="the trace has"):
        page(example("dyck1"), "()" * 20)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("",), "empty"),
        (("(x",), "not in the alphabet"),
        (("()", "dept"), "did you mean `depth`"),
        (("(" * 100_001,), "at most 100,000"),
        (("()", None, "dyck.safetensors"), "`model` is a Model"),
    ],
)
def test_refusals(arguments, cause):
    with pytest.raises(rasp.RaspError, match=cause):
        page(example("dyck1"), *arguments)


def test_a_path_is_not_a_program():
    with pytest.raises(rasp.RaspError, match="Program or a Model"):
        page("dyck1.rasp", "()")


def differences_of(text):
    trace = data_of(text)["trace"]
    return {trace[row["against"]]["name"]: row["differs"] for row in trace if "differs" in row}


def test_a_model_is_compared_with_the_sequence_that_it_was_compiled_from():
    program = example("dyck1")
    assert differences_of(page(program, "(()", model=program.compile(output="depth"))) == {"depth": []}
    assert differences_of(page(program, "(()", "depth", program.compile())) == {}
    other = rasp.parse('closes(i) := tokens(i) == ")"')
    assert differences_of(page(other, "(())", model=program.compile())) == {"closes": [2]}


@pytest.mark.parametrize(("dtype", "shift", "wrong"), [("float32", 0, []), ("float64", 1e-7, [0, 1, 2])])
def test_rounding_is_no_difference(dtype, shift, wrong):
    program = rasp.parse('@alphabet "a", "b"\nshare(i) := mean [j <= i] indicator(Q_a(j))')
    model = program.compile(dtype=dtype, max_len=8)
    model = model.with_tensors({"readouts.output.b": model.tensors["readouts.output.b"] + shift})
    assert differences_of(page(program, "abb", model=model)) == {"share": wrong}


def test_next_tokens_are_compared_too():
    program = example("decoders/parity")
    model = without(program.compile(), "readouts.next.W")
    word = [1, 0, 1, *program.generate("1 0 1")]
    wrong = [
        at for at, pair in enumerate(zip(program.run(word, "step"), model.run(word, "next"))) if pair[0] != pair[1]
    ]
    assert wrong and differences_of(page(program, "1 0 1", model=model, generate=True)) == {"accept": [], "step": wrong}


@pytest.mark.parametrize("compiled", [False, True])
def test_a_decoder_has_a_verdict_only_once_it_has_halted(compiled):
    decoder = example("decoders/parity").compile() if compiled else example("decoders/parity")
    assert "at the last position" not in (text := page(decoder, "1 1 1")) and "has not answered yet" in text
    text = page(decoder, "1 1 1", generate=True, steps="n - 1")
    assert "at the last position" not in text and "ran out of steps" in text and data_of(text)["length"] == 5
    text = page(decoder, "1 1 1", generate=True)
    assert "true at the last position" in text and data_of(text)["prompt"] == 3
    assert "true at the last position" in page(decoder, [1, 1, 1, *decoder.generate("1 1 1")])


def test_generation_is_refused_where_there_is_none_or_too_much(monkeypatch):
    with pytest.raises(rasp.RaspError, match="not a decoder"):
        page(example("dyck1"), "()", generate=True)
    with pytest.raises(rasp.RaspError, match="with what the program generates, the word has 6 tokens"):
        page(example("decoders/parity"), "1 1 1", model=example("decoders/parity").compile(max_len=5), generate=True)
    monkeypatch.setattr(drawn_word, "MAX_TOKENS", 5)
    with pytest.raises(rasp.RaspError, match="generation passed 5 tokens"):
        page(example("decoders/parity"), "1 1 1", generate=True)


@pytest.mark.parametrize(
    ("flags", "status", "said"),
    [
        ("--generate --format html", 0, "halted after 3 steps and accepts"),
        ("--generate --format svg", 0, "stroke-dasharray"),
        ("--generate --format latex", 0, "{r|ccc||ccc}"),
        ("--generate --steps 1 --format latex", 0, "ran out of steps"),
        ("--format latex", 0, "add --generate"),
        ("--steps 5 --format svg", 2, "--steps limits generation"),
    ],
)
def test_the_command_generates(capsys, flags, status, said):
    assert main(["draw", str(ROOT / "examples/decoders/parity.rasp"), "1 1 1", *flags.split()]) == status
    assert said in "".join(capsys.readouterr())


def test_a_word_that_only_the_model_refuses_is_blamed_on_the_model():
    program = rasp.parse("y = tokens")
    with pytest.raises(rasp.RaspError, match='the model cannot read this word: token "c"'):
        page(program, "abc", model=program.compile(alphabet="ab"))
