"""These need none of the frameworks."""

import sys

import pytest

import rasp
from tests.export.models import echo, example


@pytest.mark.parametrize(
    ("missing", "call", "extra"),
    [
        ("torch", lambda model, path: model.to_torch(), "torch"),
        ("torch", lambda model, path: model.to_transformer_lens(), "transformer-lens"),
        ("transformers", lambda model, path: model.export(path, to="huggingface"), "huggingface"),
        ("onnx", lambda model, path: model.export(path, to="onnx"), "onnx"),
    ],
)
def test_a_missing_framework_gives_the_install_command(missing, call, extra, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(rasp.RaspError) as caught:
        call(echo(["a"]), tmp_path / "model")
    assert f'pip install ".[{extra}]"' in str(caught.value)


def test_an_unknown_target(tmp_path):
    with pytest.raises(rasp.RaspError, match='"huggingface" or "onnx", not \'jax\''):
        echo(["a"]).export(tmp_path / "model", to="jax")


@pytest.mark.parametrize(
    ("name", "attention", "cause"),
    [("dyck1.rasp", "hard", "(?s)is hard.*--attention softmax"), ("reverse.rasp", "softmax", "layer 0 looks ahead")],
)
def test_hugging_face_takes_only_causal_softmax(name, attention, cause, tmp_path):
    with pytest.raises(rasp.RaspError, match=cause):
        example(name, attention).export(tmp_path / "model", to="huggingface")
    assert not list(tmp_path.iterdir())


def test_a_name_for_onnx_does_not_become_a_checkpoints_folder(tmp_path):
    with pytest.raises(rasp.RaspError, match='to="onnx"'):
        echo(["a"]).export(tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())
