"""The Python side of the page, run natively."""

import base64
import json
import re

import numpy as np
import pytest
import safetensors.numpy

import rasp
from playground.backend import running
from playground.backend.tensor_file import safetensors_bytes
from tests.playground.built import ROOT
from tests.playground.jobs import ask

DYCK, PARITY = ((ROOT / "examples" / name).read_text("utf-8") for name in ("dyck1.rasp", "decoders/parity.rasp"))


def run(program, word, steps="1000", first=0):
    return ask("run", program=program, word=word, steps=steps, first=first)


def run_weights(program, word, steps="1000", attention="hard"):
    return ask("run_weights", program=program, word=word, steps=steps, attention=attention, first=0)


def test_colours_count_utf16_units():
    text = 'x = "😀"; # c'
    units = text.encode("utf-16-le")
    spans = ask("colour", program=text)["spans"]
    found = {units[2 * start : 2 * end].decode("utf-16-le"): kind for start, end, kind in spans}
    assert "String" in found['"😀"'] and "Comment" in found["# c"]


def test_a_long_trace_is_shown_a_part_at_a_time():
    trace = run(DYCK, "(" * 300, first=1000)
    depths = [value for _, value in trace["rows"][1]["cells"]]
    assert (trace["first"], trace["length"], depths) == (200, 300, list(range(201, 301)))


def test_limits_are_named():
    assert "the playground takes 200,000" in run(DYCK, "(" * 200_001)["error"]
    assert "the playground takes 200,000" in run(PARITY, "1", steps="1e9")["error"]
    many = run("".join(f"x{k} = indices + {k}; " for k in range(300)), "ab")
    assert (many["rows_left_out"], many["rows"][-1]["name"]) == (100, "x299")


def test_values_that_json_lacks_are_text():
    for program in ("y = indices * 1e308 * 10;", "y = 10 ** 400 + indices;"):
        answer = run(program, "ab")
        assert answer["rows"][1]["cells"][1][1] is None and json.dumps(answer, allow_nan=False)


def test_a_decoder_that_runs_out_of_steps_has_no_verdict():
    for answer in (run(PARITY, "1 0 1 1", "2"), run_weights(PARITY, "1 0 1 1", "2")):
        assert (answer["verdict"], answer["text"]) == (None, "[odd] [odd]") and "out of steps" in answer["note"]


def test_a_verdict_comes_with_the_last_tokens_generated():
    assert run(PARITY, "1 0")["note"].endswith("`[odd] accept`")
    assert run(PARITY, "1 " * 20)["note"].endswith("`… " + "[odd] [even] " * 3 + "[odd] reject`")


def test_a_cr_file_with_an_error_names_its_place():
    assert "more.cr:2" in ask("convert", name="more.cr", program='A = "a"\nMore = (# "b"')["error"]


@pytest.mark.parametrize(
    ("program", "word", "old", "new", "position"),
    [(DYCK, "(())", "== 0", "== 2", 1), (PARITY, "1 0 1", '["odd"]', '["even"]', 5)],
)
def test_wrong_weights_are_shown_to_differ(monkeypatch, program, word, old, new, position):
    right = run_weights(program, word)
    monkeypatch.setattr(running, "_model", lambda *_: rasp.parse(program.replace(old, new)).compile())
    wrong = run_weights(program, word)
    assert (right["differs_at"], wrong["differs_at"]) == (None, position) and wrong["verdict"] != right["verdict"]


def test_a_model_needs_no_word_unless_there_is_no_alphabet():
    assert run_weights(DYCK, "x").keys() == {"report", "warnings"}
    assert "alphabet" in run_weights("y = tokens == 'a';", "")["error"]
    assert dict(run_weights("y = tokens == 'a';", "bab")["report"])["alphabet"] == "a b"


def test_a_decoder_with_no_alphabet_has_a_model_before_it_halts():
    answer = run_weights('y(i) := "z" if i > 3 else "q"\n@next y\n@halt "z"', "aa", "2")
    assert (answer["text"], answer["differs_at"]) == ("q q", None)


def test_the_file_is_the_one_that_save_writes(tmp_path):
    answer = ask("model_file", program=DYCK, word="", steps="", attention="softmax")
    (tmp_path / answer["name"]).write_bytes(base64.b64decode(answer["base64"]))
    model, wanted = rasp.load_model(tmp_path / "dyck.safetensors"), rasp.parse(DYCK).compile("softmax")
    assert model.guaranteed and repr(model) == repr(wanted)
    assert all(np.array_equal(model.tensors[name], tensor) for name, tensor in wanted.tensors.items())


def test_the_library_reads_what_the_writer_writes():
    tensors = {"z": np.arange(6.0).reshape(2, 3).T, "empty": np.zeros((0, 4)), "a": np.ones(3, np.float32)}
    read = safetensors.numpy.load(safetensors_bytes(tensors, {"k": "é"}))
    assert {name: (t.dtype, t.shape, t.tolist()) for name, t in read.items()} == {
        name: (t.dtype, t.shape, t.tolist()) for name, t in tensors.items()
    }


@pytest.mark.parametrize(
    ("pattern", "notation", "letters", "same"),
    [
        (" (ab)* ", "python", "", "(ab)*"),
        ("(a+b)*a", "textbook", "", "[ab]*a"),
        ("F a", "ltl", "a, b", "b*a[ab]*"),
        ("exists x. Q_a(x)", "logic", "ab", "b*a[ab]*"),
    ],
)
def test_each_notation_gives_its_program(pattern, notation, letters, same):
    made = ask("synthesize", pattern=pattern, notation=notation, letters=letters, dialect="", longest="")
    assert rasp.verify(rasp.parse(made["program"]), rasp.regex(same)).proved and re.fullmatch(same, made["word"])


def test_a_doubtful_pattern_has_its_warning():
    assert "textbook" in ask("classify", pattern="(a+b)*", notation="python", letters="")["warnings"][0]


def test_the_lock_file_names_no_host():
    assert "://" not in (ROOT / "playground/package-lock.json").read_text("utf-8")
