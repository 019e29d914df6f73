"""The other subcommands, and mistakes in any of them."""

import shlex
from pathlib import Path

import numpy as np
import pytest

import rasp
from tests.support.extras import require


def test_check(cli):
    assert "language   star-free, regular, inside AC⁰, inside TC⁰" in cli("check", "tomita2.rasp").out
    (record,) = cli("check", "dyck1.rasp", "--json").records
    assert record == {
        "dialect": "crasp",
        "options": [],
        "depth": 2,
        "causal": True,
        "attention": "average-hard",
        "classes": ["TC0"],
        "output": "dyck",
        "decoder": False,
    }
    assert cli("check", "dyck1.rasp", "--json", "--output", "depth").records[0]["depth"] == 1


def test_warnings_go_to_standard_error(cli):
    Path("p.rasp").write_text("y = -indices ^ 2;")
    result = cli("run", "p.rasp", "ab", "--json")
    assert result.records[0]["output"] == [0, 1] and result.err.startswith("warning:")


def test_compile_writes_the_model_that_it_describes(cli):
    options = "--attention softmax --dtype float32 --max-len 1e2 --explain"
    result = cli("compile", "dyck1.rasp", "-o", "m.safetensors", *options.split())
    model = rasp.load_model("m.safetensors")
    assert (result.status, model.max_len, model.accepts("(())")) == (0, 100, True)
    assert f"parameters  {model.parameter_count:,} (float32)" in result.out
    assert "layer 1 head 0 (softmax, mask j<=i)" in result.out and "line 6: dyck(i)" in result.out
    assert result.out.count("\ndimension ") == model.tensors["embed.W_E"].shape[1]


def test_compile_proves_its_model_over_the_alphabet_that_it_was_given(cli):
    Path("p.rasp").write_text('y(i) := exists [j < i] (tokens(j) == "a")\nz(i) := i')
    result = cli("compile", "p.rasp", "--alphabet", "a", "b", "--output", "y", "--verify")
    assert result.status == 0 and "proved equal at every length" in result.out


def test_a_model_that_differs_is_not_written(cli, monkeypatch):
    good = rasp.load("tomita2.rasp").compile()
    wrong = good.with_tensors({name: -good.tensors[name] for name in ("readouts.output.W", "readouts.output.b")})
    monkeypatch.setattr(rasp.Program, "compile", lambda *_, **__: wrong)
    result = cli("compile", "tomita2.rasp", "-o", "m.safetensors", "--verify")
    assert result.status == 1 and "different" in result.out and not Path("m.safetensors").exists()


@pytest.mark.parametrize("file", ["parity.rasp", "m.safetensors"])
def test_generate(cli, file):
    cli("compile", "parity.rasp", "-o", "m.safetensors")
    assert (
        cli("generate", file, "1 0 1 1", "--steps", "n").out
        == "[odd] [odd] [even] accept\nhalted after 4 steps: accept\n"
    )
    assert cli("generate", file, "1 0", "1 1", "--verdict").out == "accept\nreject\n"
    record = {"input": ["1", "1"], "generated": ["[odd]", "reject"], "halted": True, "accept": False}
    assert cli("generate", file, "1 1", "--json").records == [record]
    cut = cli("generate", file, "1 0 1 1", "--steps", "n - 2")
    assert (cut.status, cut.out) == (2, "[odd] [odd]\n") and "ran out of steps" in cut.err
    cut = cli("generate", file, "1 1", "--steps", 1, "--json")
    assert (cut.status, cut.records) == (2, [{"input": ["1", "1"], "generated": ["[odd]"], "halted": False}])


def test_running_out_of_max_len_is_no_verdict(cli):
    cli("compile", "parity.rasp", "-o", "m.safetensors", "--max-len", 6)
    result = cli("generate", "m.safetensors", "1 0 1 1", "--verdict")
    assert (result.status, result.out) == (2, "") and "max_len of 6" in result.err


def test_run_gives_no_verdict_for_a_decoder(cli):
    result = cli("run", "parity.rasp", "1")
    assert result.out == 'accept("1") = [F]\n' and "rasp generate" in result.err


def test_verify(cli):
    cli("compile", "tomita2.rasp", "-o", "m.safetensors")
    cli("dfa", "(10)*", "-o", "a.json")
    for other in ("(10)*", "re:(10)+", "m.safetensors", "a.json"):
        result = cli("verify", "tomita2.rasp", other)
        assert result.status == 0 and result.out.startswith("proved equal")
    result = cli("verify", "tomita2.rasp", "(10){1,2}")
    assert result.status == 1 and "length 6: 101010" in result.out
    assert "alternates  T T T T T T" in result.out and "matches  F T F T F F" in result.out
    (record,) = cli("verify", "a*", "(aa)*", "--json").records
    assert (record["equal"], record["counterexample"]) == (False, ["a"])


def test_a_search_proves_nothing(cli):
    result = cli("verify", "parity.rasp", "0*1(0|10*1)*", "--search-length", 4, "--steps", "2 * n")
    assert result.status == 0 and "no difference found" in result.out and "proved" not in result.out


def test_verify_shows_a_fault_as_a_difference(cli):
    Path("a.rasp").write_text('@alphabet "a", "b"\ny(i) := {"a": 1}[tokens(i)]')
    Path("b.rasp").write_text("y(i) := 1 if Q_a(i) else 2")
    result = cli("verify", "a.rasp", "b.rasp")
    assert result.status == 1 and "fault:" in result.out


def test_automata_and_logic(cli):
    assert cli("dfa", "tomita2.rasp").out.endswith('4 states; a shortest accepted word is "10"\n')
    assert cli("dfa", "(10)*", "--dot").out.startswith("digraph")
    assert cli("star-free", "(ab)*").out.startswith("star-free")
    assert 'after "b", repeating "a" cycles' in cli("star-free", "b(aa)*").out
    assert cli("star-free", "(aa)*", "--json").records[0]["cycle"]["word"] == ["a"]
    cli("ltl", "G(a -> F b)", "--alphabet", "ab", "-o", "p.rasp")
    assert cli("verify", "p.rasp", "[ab]*b").out.startswith("proved")


def test_circuit(cli):
    circuits = [rasp.load("dyck1.rasp").to_circuit(length) for length in (4, 6)]
    records = cli("circuit", "dyck1.rasp", "--length", 4, 6, "--json").records
    assert [(record["depth"], record["gates"]) for record in records] == [(c.depth, c.size) for c in circuits]
    assert len(cli("circuit", "dyck1.rasp").out.splitlines()) == 5
    cli("circuit", "dyck1.rasp", "--length", 4, "-o", "c.v")
    assert Path("c.v").read_text() == circuits[0].to_verilog()


@pytest.mark.parametrize(
    ("arguments", "sign"),
    [
        ("dyck1.rasp (()) -o out.html", "<html"),
        ("m.safetensors (()) -o out.html", "<html"),
        ("dyck1.rasp (()) --model m.safetensors -o out.html", "<html"),
        ("dyck1.rasp (()) -o out.svg", "<svg"),
        ("dyck1.rasp (()) -o out.tex", "tabular"),
        ("dyck1.rasp -o out.tex", "align*"),
    ],
)
def test_draw(cli, arguments, sign):
    cli("compile", "dyck1.rasp", "-o", "m.safetensors")
    assert cli("draw", *arguments.split()).status == 0
    assert sign in Path(arguments.split()[-1]).read_text(encoding="utf-8")


@pytest.mark.parametrize("source", ["dyck1.rasp", "m.safetensors"])
def test_an_onnx_export_runs_and_takes_its_target_from_the_name(cli, source):
    _, onnxruntime = require("onnx"), require("onnxruntime")
    cli("compile", "dyck1.rasp", "-o", "m.safetensors")
    assert cli("export", source, "-o", "m.onnx") == (0, "wrote m.onnx\n", "")
    (output,) = onnxruntime.InferenceSession("m.onnx").run(
        ["output"], {"tokens": np.array([[0, 1, 1, 0], [0, 0, 1, 1]])}
    )
    assert output.tolist() == [[False, True, False, False], [False, False, False, True]]


def test_a_hugging_face_export_of_a_program_generates(cli):
    transformers, _ = require("transformers"), require("torch")
    Path("p.rasp").write_text('@alphabet "a", "b"\n@next n\nn(i) := "b" if count [j <= i] Q_b(j) < 2 else "a"')
    result = cli("export", "p.rasp", "-o", "checkpoint", "--max-len", 16)
    assert (result.status, result.out) == (0, "wrote checkpoint\n")
    tokenizer = transformers.AutoTokenizer.from_pretrained("checkpoint")
    model = transformers.AutoModelForCausalLM.from_pretrained("checkpoint")
    ids = model.generate(**tokenizer("a", return_tensors="pt"), max_new_tokens=3, do_sample=False)
    assert tokenizer.convert_ids_to_tokens(ids[0, -3:]) == ["b", "b", "a"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("rn", "did you mean `run`?"),
        ("dyck1.rasp", "rasp run dyck1.rasp"),
        ("run", "required: FILE"),
        ("run missing.rasp a", "cannot read missing.rasp"),
        ("run dyck1.rasp --inputs missing.txt", "cannot read missing.txt"),
        ("run dyck1.rasp () --jsn", "did you mean `--json`?"),
        ("run dyck1.rasp ''", "the word is empty"),
        ("run dyck1.rasp --trace", "--trace needs a word"),
        ("run dyck1.rasp () --precision 3", "compile it first"),
        ("run dyck1.rasp () --output depth --verdict", "not Boolean"),
        ("run m.safetensors", "a model needs a word"),
        ("run cut.safetensors ()", "cut short"),
        ("check m.safetensors", "is a model file"),
        ("compile dyck1.rasp -o ./dyck1.rasp", "would overwrite"),
        ("compile dyck1.rasp --max-len many", "expected a whole number"),
        ("compile dyck1.rasp -o missing/m.safetensors", "cannot write"),
        ("generate dyck1.rasp ()", "not a decoder"),
        ("generate parity.rasp 101", "put spaces between them"),
        ("generate parity.rasp 1 --steps m", "`m` is not defined"),
        ("verify tomita2.rasp tomita3.rasp", "cannot read tomita3.rasp"),
        ("verify tomita2.rasp tomita2", "write tomita2.rasp"),
        ("verify tomita2.rasp tomita", "there is no file tomita"),
        ("dfa dyck1.rasp", "no finite automaton"),
        ("dfa a* --json --dot", "do not go together"),
        ("circuit dyck1.rasp --verilog", "--length"),
        ("export m.safetensors -o folder", "softmax"),
        ("draw dyck1.rasp () -o page.pdf", "does not draw .pdf"),
        ("draw dyck1.rasp -o page.html", "needs a word"),
    ],
)
def test_a_mistake_has_status_2_and_names_its_cause(cli, arguments, cause):
    cli("compile", "dyck1.rasp", "-o", "m.safetensors")
    Path("cut.safetensors").write_bytes(Path("m.safetensors").read_bytes()[:-9])
    result = cli(*shlex.split(arguments))
    assert result.status == 2 and result.err.startswith("error: ") and cause in result.err


def test_every_command_has_help(cli):
    listing = cli("--help").out.partition("commands:\n")[2].partition("\n\n")[0]
    names = [line.split()[0] for line in listing.splitlines()]
    assert {"run", "check", "compile", "generate", "verify", "dfa", "circuit", "export", "draw"} <= set(names)
    for name in names:
        assert cli(name, "--help").out.startswith(f"usage: rasp {name}")
