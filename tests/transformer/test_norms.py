import numpy as np
import pytest

import rasp
from rasp.transformer.header import WEIGHTINGS
from tests.support import plain_forward
from tests.transformer.models import PAST, majority, normed_model, normed_parts, random_word, textbook
from tests.transformer.test_provenance import write_as_another_tool


@pytest.mark.parametrize("seed", range(8))
def test_norms_mean_what_the_textbook_says(seed, tmp_path):
    normed_model(seed, weightings=WEIGHTINGS, standard=False, eps=seed % 3 / 100).save(tmp_path / "model")
    model, plain = rasp.load_model(tmp_path / "model"), plain_forward.load(tmp_path / "model")
    assert plain[0]["format"] == 2
    words = [random_word(seed, length) for length in (1, 9, 9, 30, 220)]
    for word, outputs in zip(words, model.run_batch(words)):
        np.testing.assert_allclose(outputs, plain_forward.run(plain, word), atol=1e-9)
        np.testing.assert_allclose(model.forward(word).output, outputs, atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_generation(seed):
    model, word = normed_model(seed, PAST, WEIGHTINGS, standard=False), list("abc")
    for token in model.generate(word, 12):
        assert token == textbook(model, word, "next")[-1]
        word.append(token)


def test_patterns_are_of_the_normed_stream():
    header, tensors = normed_parts(1, ["none"], standard=False)
    layer = list(map(len, header["layers"])).index(1)
    seen = rasp.Model.from_tensors(header, tensors).forward("abcab")
    rows = plain_forward.normed((header, tensors), f"layers.{layer}.attention_norm", seen.residual[layer])
    W_V, W_O = (tensors[f"layers.{layer}.heads.0.W_{part}"] for part in "VO")
    added = seen.attention[layer][0] @ rows @ W_V @ W_O
    np.testing.assert_allclose(seen.residual[layer + 1], seen.residual[layer] + added, atol=1e-12)


def test_verify_and_the_notebook_take_a_norm_with_a_projection():
    model = normed_model(1, weightings=["rightmost"], standard=False)
    assert any(name.endswith(".P") for name in model.tensors)
    assert "layer norm" in str(rasp.verify(model, model, search_length=3))
    assert "layer norm" in model._repr_html_()


def test_a_model_without_a_norm_is_written_as_format_1(tmp_path):
    majority(format=2, norm_eps=1e-5).save(tmp_path / "model")
    assert plain_forward.load(tmp_path / "model")[0]["format"] == 1


def test_a_format_1_file_keeps_its_answers_and_warns_of_tensors_named_as_norms(tmp_path):
    plain = majority()
    tensors = dict(plain.tensors) | {"final_norm.gain": -np.ones(2), "final_norm.bias": np.zeros(2)}
    write_as_another_tool(tmp_path / "model", plain._weights.header | {"norm_eps": 1e-5}, tensors)
    with pytest.warns(UserWarning, match="`final_norm.bias` is ignored"):
        model = rasp.load_model(tmp_path / "model")
    assert model.run("abbaa").tolist() == plain.run("abbaa").tolist() == textbook(model, "abbaa")


def test_a_norm_without_an_epsilon_fails_only_on_a_word_that_makes_it_divide_by_0():
    header = {"alphabet": ["a", "b"], "bos": False, "positions": [{"power": 1}], "layers": [], "norm_eps": 0}
    tensors = {"embed.W_E": [[0, 1], [0, 9]], "embed.W_pos": [[1, 0]], "readouts.output.W": [[0], [1]]}
    tensors |= {"readouts.output.b": [0], "final_norm.gain": [1, 1], "final_norm.bias": [0, 0]}
    model = rasp.Model.from_tensors(header | {"readouts": {"output": {"kind": "real"}}}, tensors)
    assert [outputs.tolist() for outputs in model.run_batch(["a", "ab"])] == [[1], [1, 1]]
    with pytest.raises(rasp.RaspError, match="divides by 0"):
        model.run("aa")


@pytest.mark.parametrize(
    ("header", "tensors", "cause"),
    [
        ({"format": 1}, {}, "belongs to a layer norm"),
        ({"format": None, "norm_eps": None}, {}, "belongs to a layer norm"),
        ({"norm_eps": None}, {}, "no `norm_eps`"),
        ({"norm_eps": -1}, {}, "`norm_eps` must be a finite number"),
        ({"norm_eps": "1e-5"}, {}, "`norm_eps` must be a finite number"),
        ({"output": ["a", "b"]}, {}, "`output` must be a string"),
        ({"alphabet": {"a", "b", "c"}}, {}, "cannot be stored as JSON"),
        ({}, {"final_norm.gain": None}, "`final_norm.gain` is missing"),
        ({}, {"final_norm.bias": np.ones(2)}, r"`final_norm.bias` has shape \(2,\)"),
        ({}, {"final_norm.P": np.ones((2, 2))}, "`final_norm.P` has shape"),
        ({}, {"layers.9.heads.0.W_Q": np.ones((2, 2))}, "no place for the tensor `layers.9.heads.0.W_Q`"),
        ({}, {"embed.W_E": None, "embed.w_e": np.ones((2, 2))}, "(?s)is missing.*named `embed.w_e`"),
        ({}, {"readouts.output.W": np.ones((1, 12))}, "transpose it"),
        ({}, {"readouts.output.b": "one"}, "dtype"),
        ({}, {"embed.table": np.ones((0, 12))}, "no row for the first token"),
        ({}, {0: np.ones(1)}, "name is a string"),
    ],
)
def test_from_tensors_names_each_misfit(header, tensors, cause):
    parts = (own | changes for own, changes in zip(normed_parts(0), (header, tensors)))
    with pytest.raises(rasp.RaspError, match=cause):
        rasp.Model.from_tensors(*({key: value for key, value in part.items() if value is not None} for part in parts))
