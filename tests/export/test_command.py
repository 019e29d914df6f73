"""`rasp export` on a program."""

import json

import pytest

import rasp
from rasp.shell.cli import main
from tests.export.models import ROOT, TURING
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
    header = exported(tmp_path, TURING.read_text(), "--output", "next")
    assert "1RZ" in header["readout"]["labels"] and header["max_len"] == 4096


def test_an_alphabet_is_for_a_program_only(tmp_path, capsys):
    assert exported(tmp_path, 'is_x = tokens == "x";', "--alphabet", "xy", "--max-len", "8")["alphabet"] == ["x", "y"]
    rasp.load(ROOT / "examples" / "dyck1.rasp").compile().save(tmp_path / "m.safetensors")
    assert main(["export", str(tmp_path / "m.safetensors"), "-o", str(tmp_path / "m.onnx"), "--alphabet", "ab"]) == 2
    assert "has its own" in capsys.readouterr().err
