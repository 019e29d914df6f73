import copy

import numpy as np
import pytest

import rasp
from tests.export.models import (
    LONG,
    ODD_TEXT,
    TURING,
    assert_same,
    both_attentions,
    echo,
    every_example,
    example,
    text,
    words,
)
from tests.support.extras import require
from tests.transformer.models import majority, random_model

torch, patching = require("torch"), require("transformer_lens.patching")


def compare(model, longest, output=None):
    lens = model.to_transformer_lens(output=output)
    for batch in words(model, longest):
        with torch.no_grad():
            logits = lens([text(model, word) for word in batch])
        assert_same(model, batch, lens.decode(logits)[:, int(lens.cfg.default_prepend_bos) :], output)


@every_example
@both_attentions
def test_examples(name, attention, dtype):
    compare(example(name, attention, dtype), LONG)


@pytest.mark.parametrize("seed", range(12))
def test_random_weights(seed):
    compare(random_model(seed, kind=("real", "symbol", "boolean", "integer")[seed % 4]), 60)


def test_a_word_longer_than_usual_contexts():
    compare(example("reverse.rasp", "softmax"), 1100)


@pytest.mark.parametrize("alphabet", ODD_TEXT)
def test_odd_tokens(alphabet):
    compare(echo(alphabet), 30)
    compare(echo(alphabet), 30, "next")


@both_attentions
@pytest.mark.parametrize(("name", "word"), [("sort.rasp", "cabbac"), ("recall.rasp", "a1b2a"), ("dyck2.rasp", "([])(")])
def test_the_cache_holds_the_models_stream_and_patterns(name, word, attention):
    model = example(name, attention)
    lens, expected = model.to_transformer_lens(), model.forward(word)
    _, cache = lens.run_with_cache(word)
    assert lens.residual_labels == list(expected.labels)
    assert lens.to_str_tokens(word) == ["<s>"] * expected.bos + list(word)
    for layer, patterns in enumerate(expected.attention):
        np.testing.assert_array_equal(cache["resid_post", layer][0], expected.residual[layer + 1])
        for head, pattern in enumerate(patterns):
            np.testing.assert_array_equal(cache["pattern", layer][0, head], pattern)


@both_attentions
@pytest.mark.parametrize("part", ["out", "v"])
def test_patching_finds_the_head_that_the_explanation_names(part, attention):
    model = example("recall.rasp", attention)
    lens = model.to_transformer_lens()
    _, cache = lens.run_with_cache("a1b2a")

    def recalls_one(logits):
        return (logits[0, -1].argmax() == lens.readout_labels.index("1")).double()

    patch = getattr(patching, f"get_act_patch_attn_head_{part}_all_pos")
    effects = patch(lens, lens.to_tokens("a3b2a"), cache, recalls_one)
    [(layer, head)] = effects.nonzero().tolist()
    assert "recalled" in [use["name"] for use in model.explanation["layers"][layer]["heads"][head]]


def test_a_hook_may_edit_the_pattern_in_place():
    def first_only(pattern, hook):
        pattern.zero_()[..., 0] = 1

    lens = majority().to_transformer_lens()
    logits = lens.run_with_hooks("abbb", fwd_hooks=[("blocks.0.attn.hook_pattern", first_only)])
    assert logits.flatten().tolist() == [1, 1, 1, 1]


def test_gradients_pass_through_the_pattern():
    lens, gradients = majority().to_transformer_lens(), []
    with lens.hooks(bwd_hooks=[("blocks.0.attn.hook_pattern", lambda gradient, hook: gradients.append(gradient))]):
        lens("abb")[0, -1, 0].backward()
    assert gradients[0][0, 0, -1].tolist() == [1, -1, -1]


def test_generate_stops_at_the_halt():
    model = rasp.load(TURING).compile()
    lens = model.to_transformer_lens(output="next")
    generated = lens.generate("^", max_new_tokens=200, do_sample=False, verbose=False)
    assert generated.split() == ["^", *model.generate(["^"])]


def test_a_word_is_refused_and_never_cut():
    lens = example("dyck1.rasp").to_transformer_lens(max_len=4)
    assert lens.decode(lens("(())"))[0, -1]
    with pytest.raises(rasp.RaspError, match="5 tokens, more than .* 4"):
        lens.run_with_cache("(())(")
    with pytest.raises(rasp.RaspError, match='"x" at position 1'):
        lens("(x")


def test_a_table_too_large_is_refused_before_it_is_built():
    with pytest.raises(rasp.RaspError, match="parameters, and the limit"):
        example("dyck1.rasp").to_transformer_lens(max_len=10**12)


def test_a_copy_runs_and_the_random_state_is_untouched():
    state = torch.get_rng_state()
    lens = copy.deepcopy(example("reverse.rasp").to_transformer_lens())
    assert lens.decode(lens("abc"))[0, 1:].tolist() == ["c", "b", "a"]
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("name", ["dyck1.rasp", "recall.rasp", "histogram.rasp"])
def test_compatibility_mode_changes_no_logit(name):
    model = example(name)
    lens, word = model.to_transformer_lens(), text(model, model.alphabet * 2)
    before = lens(word)
    lens.enable_compatibility_mode()
    logits, cache = lens.run_with_cache(word)
    assert torch.equal(logits, before)
    np.testing.assert_array_equal(cache["resid_post", -1][0], model.forward(word).residual[-1])


def test_a_tokens_direction_is_that_of_its_label():
    lens = example("recall.rasp").to_transformer_lens()
    one, two = (lens.W_U[:, lens.readout_labels.index(label)] for label in "12")
    assert lens.to_single_token("1") != lens.readout_labels.index("1")
    assert torch.equal(lens.tokens_to_residual_directions("1"), one)
    assert torch.equal(lens.tokens_to_residual_directions(lens.to_single_token("2")), two)
    assert torch.equal(lens.tokens_to_residual_directions(lens.to_tokens("12"))[0], torch.stack([one, two]))
    logits, cache = lens.run_with_cache("a1b2b")
    shares = cache.logit_attrs(cache.decompose_resid(), "1", "2")[:, 0, -1]
    difference = (logits - lens.b_U)[0, -1, [lens.readout_labels.index(label) for label in "21"]].diff()
    assert shares.sum().item() == difference.item() != 0
    with pytest.raises(rasp.RaspError, match="no logit for the token 'a'"):
        majority().to_transformer_lens().tokens_to_residual_directions("a")


def test_only_a_next_token_generates_and_it_needs_no_halt():
    model = echo(["a", "b"])
    lens = model.to_transformer_lens(output="next")
    assert lens.generate("ab", max_new_tokens=3, do_sample=False, verbose=False) == "abbbb"
    for generate in (model.to_transformer_lens().generate, model.to_transformer_lens().generate_stream):
        with pytest.raises(rasp.RaspError, match='output="next"'):
            generate("ab")
