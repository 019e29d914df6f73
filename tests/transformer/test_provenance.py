"""Only the compiler's own weights are called guaranteed."""

import hashlib
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import rasp
from tests.support import plain_forward
from tests.transformer.models import majority, random_model

BIAS = "readouts.output.b"


@pytest.fixture(scope="module")
def compiled():
    return rasp.load(Path(__file__).parents[2] / "examples/majority.rasp").compile(max_len=8)


def write_as_another_tool(path, header, tensors, checksum=True):
    """By the manual's definition of the checksum, which is also how version 0.1.0 saves."""
    header = {key: value for key, value in header.items() if key != "checksum"}
    index = [[name, tensors[name].dtype.name, tensors[name].shape] for name in sorted(tensors)]
    data = json.dumps([header, index], sort_keys=True, separators=(",", ":")).encode()
    digest = hashlib.sha256(data + b"".join(tensors[name].tobytes() for name in sorted(tensors))).hexdigest()
    header |= {"checksum": f"sha256:{digest}"} if checksum else {}
    safetensors.numpy.save_file(tensors, path, {"rasp": json.dumps(header)})


def test_the_standing_survives_saving_and_pickling(compiled, tmp_path):
    edited = compiled.with_tensors({BIAS: [1.0]})
    models = [compiled, edited, majority(), majority().with_tensors({})]
    assert [model.guaranteed for model in models] == [True, False, False, False]
    for model in models:
        model.save(tmp_path / "model")
        for copy in (rasp.load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
            assert (copy.guaranteed, copy.caveat) == (model.guaranteed, model.caveat)


def test_an_edited_model_says_so_wherever_it_is_shown(compiled):
    edited = compiled.with_tensors({BIAS: [1.0]})
    for model in (compiled, edited):
        for shown in map(repr, (model, model.forward("01"), model.explanation)):
            assert ("labels describe the weights before the edit" in shown) == (model is edited)
            assert "guaranteed" not in shown
    assert edited.explanation == compiled.explanation and "by hand" in repr(majority())


def test_files_that_other_tools_wrote(compiled, tmp_path):
    path = tmp_path / "model"
    compiled.save(path)
    header, tensors = plain_forward.load(path)
    released = {key: value for key, value in header.items() if key != "guarantee"}
    changed = tensors | {BIAS: np.ones(1)}
    for *parts, guaranteed in [
        (released, tensors, True, True),
        (released, changed, False, False),
        (header, changed, True, False),
        (header | {"max_len": 99}, tensors, True, False),
        (header | {"guarantee": [True]}, tensors, True, False),
    ]:
        write_as_another_tool(path, *parts)
        rasp.load_model(path).save(path)
        assert rasp.load_model(path).guaranteed == guaranteed
    assert not rasp.Model.from_tensors(header, tensors).guaranteed
    assert not rasp.load_model(Path(__file__).with_name("format1.safetensors")).guaranteed


def test_an_edit_keeps_the_limit_unless_given_another(compiled):
    assert compiled.with_tensors({}).max_len == 8
    assert compiled.with_tensors({}, max_len=None).max_len is None
    longer = compiled.with_tensors({}, max_len=np.int64(200))
    assert (longer.max_len, longer.guaranteed, longer.accepts("1" * 200)) == (200, False, True)
    for max_len, cause in [(0, "1 or more"), (True, "whole number"), (2000, "`embed.table` ends after 1,000")]:
        with pytest.raises(rasp.RaspError, match=cause):
            random_model(0).with_tensors({}, max_len=max_len)


def test_an_infinite_label_is_written_as_strict_json_and_read_in_both_spellings(tmp_path):
    header = {"alphabet": ['"Infinity\\', "NaN"], "bos": False, "positions": [], "layers": []}
    header["readouts"] = {"output": {"kind": "symbol", "labels": [np.inf, -np.inf]}}
    tensors = {"embed.W_E": np.eye(2), "readouts.output.W": np.eye(2), BIAS: np.zeros(2)}
    rasp.Model.from_tensors(header, tensors).save(tmp_path / "strict")
    with safetensors.safe_open(tmp_path / "strict", "np") as file:
        json.loads(file.metadata()["rasp"], parse_constant=pytest.fail)
    write_as_another_tool(tmp_path / "loose", header, tensors)
    assert b"[Infinity, -Infinity]" in (tmp_path / "loose").read_bytes()
    for name in ("strict", "loose"):
        assert rasp.load_model(tmp_path / name).run(header["alphabet"]).tolist() == [np.inf, -np.inf]
    header["readouts"]["output"]["labels"] = [np.nan, "x"]
    rasp.Model.from_tensors(header | {"note": np.nan}, tensors).save(tmp_path / "nan")
    assert plain_forward.load(tmp_path / "nan")[0]["readouts"]["output"]["labels"] == [None, "x"]
    assert repr(rasp.load_model(tmp_path / "nan").run(header["alphabet"]).tolist()) == "[nan, 'x']"
