import json
import os
import stat
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from rasp.errors import RaspError
from rasp.files import write_atomically
from rasp.model import load_model
from rasp.transformer import storage
from tests.support import plain_forward
from tests.transformer.models import majority, random_model, random_word


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "model.safetensors"
    majority().save(path)
    return path


def rewrite(path, header=(), tensors=(), keep_checksum=False):
    """As someone would by hand. None takes an entry out."""
    old_header, old_tensors = plain_forward.load(path)
    header = old_header | dict(header) | ({} if keep_checksum else {"checksum": None})
    header, tensors = ({k: v for k, v in d.items() if v is not None} for d in (header, old_tensors | dict(tensors)))
    safetensors.numpy.save_file(tensors, path, {"rasp": json.dumps(header, indent=2)})


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_saved_model_means_what_the_textbook_says(path, dtype):
    for seed in range(8):
        model, word = random_model(seed, kind="symbol", dtype=dtype), random_word(seed, 20)
        model.save(path)
        assert load_model(path).run(word).tolist() == model.run(word).tolist()
        assert plain_forward.run(plain_forward.load(path), word) == model.run(word).tolist()


def test_a_file_of_the_first_release_opens_and_answers():
    """Never save this file again. It has a checksum and every kind of tensor."""
    model = load_model(Path(__file__).with_name("format1.safetensors"))
    assert model.run("abcabbacca").tolist() == ["x", "x", 2, 2, "x", "x", 2, 2, "x", 2]
    assert (model.generate("ab"), model.max_len) == (list("aaaac"), 15)


def test_every_save_gives_the_same_bytes(path):
    first = path.read_bytes()
    load_model(path).save(path)
    assert path.read_bytes() == first


def test_a_transposed_tensor_is_saved_by_its_values(path):
    majority().with_tensors({"embed.W_E": np.array([[1.0, 2], [3, 4]]).T}).save(path)
    assert plain_forward.load(path)[1]["embed.W_E"].tolist() == [[1, 3], [2, 4]]


def test_every_cut_is_refused(path):
    data = path.read_bytes()
    for end in range(0, len(data), 7):
        path.write_bytes(data[:end])
        with pytest.raises(RaspError, match="cut short"):
            load_model(path)


def test_every_changed_byte_is_refused_but_in_the_name_of_the_checksum(path):
    data = path.read_bytes()
    name = data.index(b"checksum")
    for place in set(range(len(data))) - set(range(name, name + 8)):
        path.write_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
        with pytest.raises(RaspError, match=path.name):
            load_model(path)


def test_the_checksum_covers_the_meaning_of_the_header_and_not_its_layout(path):
    header, tensors = plain_forward.load(path)
    safetensors.numpy.save_file(tensors, path, {"rasp": json.dumps(dict(reversed(header.items())), indent=2)})
    assert load_model(path).accepts("a")
    rewrite(path, {"alphabet": ["b", "a"]}, keep_checksum=True)
    with pytest.raises(RaspError, match="checksum does not match"):
        load_model(path)


def test_a_newer_format_is_not_taken_for_damage(path):
    rewrite(path, {"format": 3, "layers": None}, keep_checksum=True)
    with pytest.raises(RaspError, match="format 3, newer"):
        load_model(path)


def test_a_file_written_by_hand_needs_only_what_the_textbook_reads(path):
    tensors = {"layers.0.heads.0.W_V": np.array([[-1], [0]], np.int8), "notes": np.ones(2, np.float16)}
    rewrite(path, {"format": None, "residual": None, "author": "me"}, tensors)
    assert load_model(path).run("abb").tolist() == plain_forward.run(plain_forward.load(path), "abb")


@pytest.mark.parametrize(
    ("header", "tensors", "cause"),
    [
        ({"format": "1"}, {}, "`format` must be 1"),
        ({"layers": None}, {}, "no `layers`"),
        ({"layers": [[{"mask": "causal", "weighting": "average"}]]}, {}, r"layers\[0\]\[0\].mask.*not 'causal'"),
        ({"layers": [[{"mask": "none"}]]}, {}, "weighting"),
        ({"layers": [[{"mask": "none", "weighting": "average"}] * 2]}, {}, "`layers.0.heads.1.W_Q` is missing"),
        ({"alphabet": ["a", "a"]}, {}, "without repeats"),
        ({"alphabet": "ab"}, {}, "a list of tokens"),
        ({"bos": True}, {}, r"`embed.W_E` has shape \(2, 2\), where the model needs \(3, any\)"),
        ({"max_len": -1}, {}, "max_len"),
        ({"positions": [{"mod": 0, "rest": 0}]}, {}, r"positions\[0\]"),
        ({"positions": [{"power": 1}]}, {}, "`embed.W_pos` is missing"),
        ({"readouts": {}}, {}, "`output`"),
        ({"readouts": {"output": {"kind": "symbol", "labels": ["x", "y"]}}}, {}, "`readouts.output.W` has shape"),
        ({"residual": ["x"]}, {}, "1 labels for 2 dimensions"),
        ({}, {"layers.0.heads.0.W_K": np.zeros((2, 3))}, "W_K` has shape"),
        ({}, {"layers.0.ffn.W_in": np.zeros((2, 3))}, "`layers.0.ffn.b_in` is missing"),
        ({}, {"readouts.output.b": np.array([np.inf])}, "not finite"),
        ({}, {"readouts.output.b": np.zeros(1, np.complex64)}, "dtype"),
    ],
)
def test_an_inconsistent_file_is_refused_with_the_cause(path, header, tensors, cause):
    rewrite(path, header, tensors)
    with pytest.raises(RaspError, match=cause):
        load_model(path)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"dyck(i) := True\n", "not a model file"),
        (safetensors.numpy.save({"w": np.ones(1)}), "not a rasp model"),
        (safetensors.numpy.save({}, {"rasp": "{"}), "not valid JSON"),
        (safetensors.numpy.save({}, {"rasp": "[]"}), "not a JSON object"),
    ],
    ids=["program", "other tensors", "broken JSON", "a list"],
)
def test_other_files_are_refused(path, data, cause):
    path.write_bytes(data)
    with pytest.raises(RaspError, match=cause):
        load_model(path)


def test_paths_that_cannot_be_used(tmp_path):
    with pytest.raises(RaspError, match="cannot read .*No such file"):
        load_model(tmp_path / "none")
    for target in (tmp_path / "none" / "model", tmp_path):
        with pytest.raises(RaspError, match="cannot write"):
            majority().save(target)


def test_a_new_file_has_ordinary_permissions_and_an_old_one_keeps_its_own(path):
    ordinary, link = path.with_name("ordinary"), path.with_name("link")
    ordinary.touch()
    assert path.stat().st_mode == ordinary.stat().st_mode
    path.chmod(0o640)
    link.symlink_to(path)
    write_atomically(link, b"new")
    assert link.is_symlink() and path.read_bytes() == b"new" and stat.S_IMODE(path.stat().st_mode) == 0o640


def test_a_failed_write_leaves_the_old_file_and_nothing_else(path, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(RaspError, match="No space left"):
        write_atomically(path, b"new")
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("key", ["output", "source", "explanation"])
def test_keys_that_running_does_not_need_may_hold_anything(path, key):
    rewrite(path, {key: ["a", {"b": 1}]})
    assert load_model(path).run("abb", "output").tolist() == [True, True, False]


def test_a_header_too_large_is_refused_and_the_old_file_stays(path, monkeypatch):
    before = path.read_bytes()
    monkeypatch.setattr(storage, "_LARGEST_INDEX", 500)
    for call in (majority(source="#" * 500).save, load_model):
        with pytest.raises(RaspError, match="header is too large"):
            call(path)
    assert path.read_bytes() == before
