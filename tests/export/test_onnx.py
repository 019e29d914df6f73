import json

import numpy as np
import pytest

import rasp
from tests.export.models import (
    LONG,
    ODD_TEXT,
    assert_same,
    both_attentions,
    echo,
    every_example,
    example,
    words,
)
from tests.support.extras import require
from tests.transformer.models import majority, random_model

onnx, onnxruntime = require("onnx"), require("onnxruntime")


def opened(model, folder, **options):
    model.export(folder / "model.onnx", to="onnx", **options)
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(folder / "model.onnx", settings)


def compare(model, folder, longest):
    """Uses nothing but the file."""
    session = opened(model, folder)
    header = json.loads(session.get_modelmeta().custom_metadata_map["rasp"])
    for batch in words(model, longest):
        tokens = np.full((len(batch), max(map(len, batch))), -1)
        for row, word in zip(tokens, batch):
            row[: len(word)] = [header["alphabet"].index(token) for token in word]
        for name, values in zip(header["readouts"], session.run(list(header["readouts"]), {"tokens": tokens})):
            labels = header["readouts"][name].get("labels")
            assert_same(model, batch, np.array(labels, object)[values] if labels else values, name)


@every_example
@both_attentions
def test_examples(name, attention, dtype, tmp_path):
    compare(example(name, attention, dtype), tmp_path, LONG)


@pytest.mark.parametrize("seed", range(24))
def test_random_weights(seed, tmp_path):
    compare(random_model(seed, kind=("real", "symbol", "boolean", "integer")[seed % 4]), tmp_path, 60)


@both_attentions
@pytest.mark.parametrize("name", ["dyck2.rasp", "reverse.rasp"])
def test_a_word_of_several_blocks(name, attention, tmp_path):
    compare(example(name, attention), tmp_path, 700)


@pytest.mark.parametrize("alphabet", [*ODD_TEXT, ["\ud800", "\0x", "", "a b"]])
def test_odd_tokens(alphabet, tmp_path):
    compare(echo(alphabet), tmp_path, 30)


def test_logits_are_the_readouts_numbers(tmp_path):
    logits = opened(majority(), tmp_path).run(["output_logits"], {"tokens": [[0, 1, 1, 1]]})[0]
    assert logits.tolist() == [[[1], [0], [-1 / 3], [-0.5]]]


def test_a_long_word_or_an_unknown_id_is_an_error(tmp_path):
    session = opened(example("dyck1.rasp"), tmp_path, max_len=4)
    assert session.run(["output"], {"tokens": [[0, 0, 1, 1]]})[0].tolist() == [[False, False, False, True]]
    with pytest.raises(Exception, match="longer than the max_len of 4"):
        session.run(None, {"tokens": [[0] * 5]})
    with pytest.raises(Exception, match="not in the alphabet"):
        session.run(None, {"tokens": [[2]]})


def test_one_output_of_a_decoder(tmp_path):
    session = opened(example("decoders/parity.rasp"), tmp_path, output="next")
    assert [output.name for output in session.get_outputs()] == ["next", "next_logits"]


@pytest.mark.parametrize(("max_len", "cause"), [(9, "model's max_len of 8"), (0, "1 or more"), ("4", "whole number")])
def test_a_refusal_keeps_the_old_file(max_len, cause, tmp_path):
    (tmp_path / "model.onnx").write_text("old")
    with pytest.raises(rasp.RaspError, match=cause):
        majority(max_len=8).export(tmp_path / "model.onnx", to="onnx", max_len=max_len)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_only_minus_one_pads(tmp_path):
    session = opened(majority(), tmp_path)
    assert session.run(["output"], {"tokens": [[-1, 1, 0]]})[0][0, 1:].tolist() == [False, True]
    for bad in (-2, -7):
        with pytest.raises(Exception, match="not in the alphabet"):
            session.run(None, {"tokens": [[0, bad]]})


def test_the_metadata_of_an_edited_model_says_so(tmp_path):
    session = opened(example("dyck1.rasp").with_tensors({}), tmp_path)
    header = json.loads(session.get_modelmeta().custom_metadata_map["rasp"])
    assert "before the edit" in header["caveat"]
