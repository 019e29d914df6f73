"""Realistic models in the libraries that researchers use."""

from pathlib import Path

import pytest

import rasp
from tests.support.extras import require

torch = require("torch")
WORD = "a1b2c3a"


@pytest.fixture(scope="module")
def model():
    program = rasp.load(Path(__file__).parents[2] / "examples" / "recall.rasp")
    return program.compile(style="realistic", max_len=8, width=64)


@pytest.mark.parametrize(
    ("option", "hook"),
    [("use_split_qkv_input", "hook_k_input"), ("use_attn_in", "hook_attn_in"), ("use_attn_result", "attn.hook_result")],
)
def test_the_hooks_of_edge_methods_reach_each_head(model, option, hook):
    require("transformer_lens")
    lens = model.to_transformer_lens()
    getattr(lens, f"set_{option}")(True)
    _, layer, _, head = model.locations["recalled"].part.split(".")
    name = f"blocks.{layer}.{hook}"
    _, other = lens.run_with_cache("b2a3c1a")

    def answer(heads):
        def patch(value, hook):
            value = value.clone()
            value[:, :, heads] = other[name][:, :, heads]
            return value

        return lens.decode(lens.run_with_hooks(WORD, fwd_hooks=[(name, patch)]))[0, -1]

    assert answer([index for index in range(lens.cfg.n_heads) if index != int(head)]) == "1"
    assert answer([int(head)]) != "1"


def test_a_causal_model_is_a_stock_float32_gpt2(model, tmp_path):
    transformers = require("transformers")
    model.export(tmp_path / "recall")
    gpt2 = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "recall")
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "recall")
    assert type(gpt2) is transformers.GPT2LMHeadModel and gpt2.dtype == torch.float32
    assert gpt2.config.layer_norm_epsilon == 1e-5 and max(w.abs().max() for w in gpt2.parameters()) <= 100
    best = gpt2(**tokenizer(WORD, return_tensors="pt")).logits[0, 1:].argmax(-1)
    assert tokenizer.convert_ids_to_tokens(best.tolist()) == model.run(WORD).tolist()
