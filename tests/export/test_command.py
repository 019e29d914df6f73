"""`rasp export` on a program."""

import json

import pytest

import rasp
from rasp.shell.cli import main
from tests.export.models import ROOT
from tests.support.extras import require

require("torch")
require("transformers")


def exported(folder, source, *options):
    (folder / "program.rasp").write_text(source)
    assert main(["export", str(folder / "program.rasp"), "-o", str(folder / "model"), *options]) == 0
    return json.loads((folder / "model" / "config.json").read_text())["rasp"]


def test_a_program_is_compiled_for_the_length_of_the_checkpoint(tmp_path):
    source = '@alphabet "a", "b"\nsquare(i) := (i * i * i) % 7 == 1 or i * i * i < 100'
    with pytest.raises(rasp.RaspError, match="max_len"):
        rasp.parse(source).compile("softmax")
    assert exported(tmp_path, source)["max_len"] == 4096


def test_or_for_as_much_as_can_be_guaranteed(tmp_path):
    source = '@alphabet "a", "b"\ntotal(i) := sum [j <= i] (10000000000000 if Q_a(j) else 1)'
    assert exported(tmp_path, source)["max_len"] == rasp.parse(source).compile("softmax").max_len < 4096


def test_the_next_token_can_be_asked_for_by_name(tmp_path):
    source = '@alphabet "a", "b"\n@next step\n@output is_a\nis_a(i) := Q_a(i)\nstep(i) := "b" if is_a(i) else "a"'
    header = exported(tmp_path, source, "--output", "next", "--max-len", "128")
    assert sorted(header["readout"]["labels"]) == ["a", "b"]


def test_an_alphabet_is_for_a_program_only(tmp_path, capsys):
    assert exported(tmp_path, 'is_x = tokens == "x";', "--alphabet", "xy", "--max-len", "8")["alphabet"] == ["x", "y"]
    rasp.load(ROOT / "examples" / "dyck1.rasp").compile().save(tmp_path / "m.safetensors")
    assert main(["export", str(tmp_path / "m.safetensors"), "-o", str(tmp_path / "m.onnx"), "--alphabet", "ab"]) == 2
    assert "has its own" in capsys.readouterr().err
