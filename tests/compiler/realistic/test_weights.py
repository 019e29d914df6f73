"""Realistic weights look ordinary, bear noise, and keep within their error bound."""

import random
from pathlib import Path

import numpy as np
import pytest

import rasp
from rasp.runners import runner_of
from tests.support import plain_forward
from tests.support.extras import require

EXAMPLES = Path(__file__).parents[3] / "examples"


def compiled(name, max_len=32, **options):
    program = rasp.load(EXAMPLES / f"{name}.rasp")
    return program, program.compile(style="realistic", max_len=max_len, **options)


def words_for(model):
    """Runs of one token take counts to their extremes."""
    rng = random.Random(0)
    mixed = [rng.choices(model.alphabet, k=length) for length in (1, 2, *[model.max_len] * 3)]
    return mixed + [[token] * model.max_len for token in model.alphabet[:2]]


def agrees(model, program):
    words = words_for(model)
    return all(map(np.array_equal, model.run_batch(words), program.run_batch(words)))


def moved(model, size, direction):
    rms = {name: np.sqrt(np.mean(tensor**2)) for name, tensor in model.tensors.items()}
    return model.with_tensors({name: w + size * rms[name] * direction(w.shape) for name, w in model.tensors.items()})


@pytest.mark.parametrize("name", ["recall", "dyck2", "sort", "languages/tomita3"])
def test_the_weights_are_dense_and_small_and_bear_noise(name):
    program, model = compiled(name)
    weights, rng = runner_of(model).weights, np.random.default_rng(0)
    assert weights.dtype == np.float32 and weights.final_norm.eps == 1e-5 and weights.table is not None
    assert all(np.abs(w).max() <= 100 for w in model.tensors.values())
    assert sum((w == 0).sum() for w in model.tensors.values()) < 0.002 * model.parameter_count
    assert agrees(model, program)
    assert agrees(moved(model, 1e-4, rng.standard_normal), program)
    assert not agrees(moved(model, 1, rng.standard_normal), program)


def test_attention_is_soft_and_the_textbook_pass_agrees(tmp_path):
    program, model = compiled("recall")
    best = model.forward("a1a2a3a").attention[0][0][-1].max()
    assert 0.99 < best < 0.99995
    model.save(tmp_path / "recall.safetensors")
    assert plain_forward.run(plain_forward.load(tmp_path / "recall.safetensors"), "a1b2a") == list(program.run("a1b2a"))


def test_the_seed_chooses_the_basis():
    one, same, other = (compiled("recall", 8, seed=seed)[1].tensors["embed.W_E"] for seed in (1, 1, 2))
    assert np.array_equal(one, same) and not np.allclose(one, other, atol=0.1)


def test_spare_parts_are_not_zero_and_change_nothing():
    (program, plain), (_, wide) = compiled("dyck1", 8), compiled("dyck1", 8, width=100)
    weights = runner_of(wide).weights
    assert weights.width == 100 and all(layer.heads and layer.ffn for layer in weights.layers)
    assert all(w.any() for w in wide.tensors.values())
    assert agrees(wide, program) and len(wide.edges) == len(plain.edges)


def test_a_decoder_generates_and_gives_its_verdict():
    program, model = compiled("decoders/parity", 12)
    assert model.generate("1 0 1 1") == program.generate("1 0 1 1")
    assert [model.accepts(word) for word in ("1 0 1 1", "1 1")] == [True, False]


@pytest.mark.parametrize("name", ["histogram", "recall"])
def test_noise_of_the_allowed_size_changes_no_answer_even_when_it_is_aimed(name):
    """Each weight moves in the direction that most lowers the margin of one word, as its gradient says."""
    torch = require("torch")
    program, model = compiled(name, 16)
    module = model.to_torch().double()
    logits = module(module.encode(words_for(model)[2:]))
    best = logits.topk(2).values
    (best[..., 0] - best[..., 1]).sum().backward()
    signs = {key: -torch.sign(parameter.grad).numpy() for key, parameter in module.named_parameters()}

    def aimed(size):
        changes = {key: w + size * np.sqrt(np.mean(w**2)) * signs[key] for key, w in model.tensors.items()}
        return model.with_tensors(changes)

    assert agrees(aimed(model.noise_allowed), program)
    assert not agrees(aimed(3e-2), program)
