"""Models with layer norms in each export: it gives the model's outputs, or refuses."""

import copy

import numpy as np
import pytest

import rasp
from rasp.transformer.header import WEIGHTINGS
from tests.export import test_huggingface, test_lens, test_onnx
from tests.export.models import assert_same, words
from tests.support.extras import require
from tests.transformer.models import normed_model, normed_parts

torch, transformers = require("torch"), require("transformers")

KINDS = ("real", "symbol", "boolean", "integer")
CAUSAL = ["j<=i"]


@pytest.mark.parametrize("seed", range(4))
def test_pytorch_and_onnx_hold_every_norm(seed, tmp_path):
    dtype = ("float64", "float32")[seed // 3]
    model = normed_model(seed, weightings=WEIGHTINGS, kind=KINDS[seed], dtype=dtype, standard=False)
    module, (batch, _) = model.to_torch(), words(model, 30)
    assert_same(model, batch, module.decode(module(module.encode(batch))))
    assert module.state_dict().keys() == model.tensors.keys()
    test_onnx.compare(model, tmp_path, 30)


@pytest.mark.parametrize("seed", range(4))
def test_a_causal_model_is_a_stock_float32_gpt2(seed, tmp_path):
    model = normed_model(seed, CAUSAL, kind=KINDS[seed], dtype="float32")
    test_huggingface.compare(model, tmp_path, 20, "output")
    gpt2 = transformers.AutoModelForCausalLM.from_pretrained(tmp_path)
    assert (gpt2.dtype, gpt2.config.layer_norm_epsilon, gpt2.config.scale_attn_weights) == (torch.float32, 1e-5, True)
    assert max(tensor.abs().max() for tensor in gpt2.parameters()) < 10
    assert min(tensor.min() for name, tensor in gpt2.named_parameters() if ".ln_" in name and "weight" in name) >= 0.5


def test_gpt2_generates_as_the_model_does(tmp_path):
    model = normed_model(5, CAUSAL, dtype="float32")
    tokenizer, gpt2 = test_huggingface.loaded(model, tmp_path, max_len=20)
    output = gpt2.generate(**tokenizer("ab", return_tensors="pt"))
    assert tokenizer.decode(output[0], skip_special_tokens=True) == "ab" + "".join(model.generate("ab", 18))


@pytest.mark.parametrize("seed", range(3))
def test_transformer_lens(seed):
    test_lens.compare(normed_model(seed, weightings=WEIGHTINGS, kind=KINDS[seed]), 30)


@pytest.mark.parametrize(
    ("flag", "hook", "tensor"),
    [
        ("set_use_attn_result", "attn.hook_result", "W_O"),
        ("set_use_split_qkv_input", "hook_v_input", "W_V"),
        ("set_use_attn_in", "hook_attn_in", "W_V"),
    ],
)
def test_an_edge_hook_reaches_one_head(flag, hook, tensor):
    """With no bias in the norm, a head whose input is 0 writes nothing, as if its weights were 0."""
    header, tensors = normed_parts(0, dtype="float32")
    layer = list(map(len, header["layers"])).index(2)
    tensors[f"layers.{layer}.attention_norm.bias"] *= 0
    model, name = rasp.Model.from_tensors(header, tensors), f"layers.{layer}.heads.1.{tensor}"
    lens = copy.deepcopy(model.to_transformer_lens())
    getattr(lens, flag)(True)

    def silence(activations, hook):
        activations[:, :, 1] = 0

    whole, silenced = model.run("abcab"), model.with_tensors({name: 0 * tensors[name]}).run("abcab")
    assert np.abs(whole - silenced).max() > 0.01
    logits, cache = lens.run_with_cache("abcab")
    np.testing.assert_allclose(lens.decode(logits)[0], whole, atol=1e-5)
    np.testing.assert_allclose(cache["pattern", layer][0], list(model.forward("abcab").attention[layer]), atol=1e-5)
    logits = lens.run_with_hooks("abcab", fwd_hooks=[(f"blocks.{layer}.{hook}", silence)])
    np.testing.assert_allclose(lens.decode(logits)[0], silenced, atol=1e-5)


def test_padding_does_not_make_a_norm_without_an_epsilon_divide_by_0():
    header, tensors = normed_parts(0, eps=0)
    del tensors["embed.table"]
    test_lens.compare(rasp.Model.from_tensors(header, tensors), 30)


def test_norms_that_a_framework_lacks_are_refused(tmp_path):
    header, tensors = normed_parts(0, CAUSAL)
    partial = {name: tensor for name, tensor in tensors.items() if not name.startswith("final_norm")}
    projected = tensors | {"final_norm.P": np.eye(len(tensors["final_norm.gain"]))}
    for changed, cause in [(partial, "lacks `final_norm`"), (projected, "projection")]:
        model = rasp.Model.from_tensors(header, changed)
        with pytest.raises(rasp.RaspError, match=cause):
            model.to_transformer_lens()
        with pytest.raises(rasp.RaspError, match=cause):
            model.export(tmp_path / "model")
    with pytest.raises(rasp.RaspError, match="only the mask `j<=i`"):
        normed_model(0, ["j<i"]).export(tmp_path / "model")
    assert not list(tmp_path.iterdir())
