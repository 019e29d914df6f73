import copy
import pickle

import numpy as np
import pytest

import rasp
from tests.export.models import LONG, assert_same, both_attentions, echo, every_example, example, readouts, words
from tests.support.extras import require
from tests.transformer.models import majority, random_model

torch = require("torch")


def compare(model, longest):
    module = model.to_torch()
    for batch in words(model, longest):
        for output in readouts(model):
            with torch.no_grad():
                logits = module(module.encode(batch), output)
            assert_same(model, batch, module.decode(logits, output), output)


@every_example
@both_attentions
def test_examples(name, attention, dtype):
    compare(example(name, attention, dtype), LONG)


@pytest.mark.parametrize("seed", range(24))
def test_random_weights(seed):
    compare(random_model(seed, kind=("real", "symbol", "boolean", "integer")[seed % 4]), 60)


@both_attentions
@pytest.mark.parametrize("name", ["dyck2.rasp", "reverse.rasp"])
def test_a_word_of_several_blocks(name, attention):
    compare(example(name, attention), 1300)


def test_padding_on_the_left_changes_nothing():
    module = example("reverse.rasp").to_torch()
    assert module.decode(module(torch.tensor([[-1, -1, 0, 1, 2]])))[0, 2:].tolist() == ["c", "b", "a"]


def test_parameters_are_copies_of_the_tensors():
    model = example("sort.rasp", "softmax", "float32")
    model.run("cab")  # What a run caches must not become a parameter.
    state = model.to_torch().state_dict()
    assert state.keys() == model.tensors.keys()
    for name, tensor in state.items():
        np.testing.assert_array_equal(tensor.numpy(), model.tensors[name], strict=True)
        tensor.zero_()
    assert model.run("cab").tolist() == ["a", "b", "c"]


@both_attentions
def test_training_learns_the_opposite_and_comes_back_as_a_model(attention):
    model = example("majority.rasp", attention)
    module, batch = model.to_torch(), ["1", "0", "110", "00100", "1110"]
    tokens = module.encode(batch)
    wanted = torch.tensor(~module.decode(module(tokens))).double()
    optimiser = torch.optim.Adam(module.parameters(), lr=0.05)
    for _ in range(200):
        optimiser.zero_grad()
        logits = module(tokens)[..., 0]
        torch.nn.functional.binary_cross_entropy_with_logits(logits[tokens >= 0], wanted[tokens >= 0]).backward()
        optimiser.step()
    assert (
        model.with_tensors(module.state_dict()).accepts_batch(batch).tolist() == (~model.accepts_batch(batch)).tolist()
    )


@pytest.mark.parametrize("mask", ["j<i", "j>i", "none"])
def test_gradients_match_finite_differences_with_padding_and_empty_masks(mask):
    module = random_model(3, masks=[mask], weightings=["softmax"], layers=1).to_torch()
    tokens, name = module.encode(["abca", "b"]), "layers.0.heads.0.W_Q"
    start = (module.get_parameter(name).detach() * 0.1 + 0.013).requires_grad_()
    assert torch.autograd.gradcheck(lambda W: torch.func.functional_call(module, {name: W}, tokens), start)


@both_attentions
def test_nothing_is_tied_to_the_cpu(attention):
    module = example("sort.rasp", attention).to_torch(device="meta")
    logits = module(module.encode(["abc", "a"]))
    assert logits.device.type == "meta" and logits.shape[:2] == (2, 3)


def test_copies_and_pickles():
    module = example("dyck1.rasp").to_torch()
    for other in (copy.deepcopy(module), pickle.loads(pickle.dumps(module))):
        assert other.decode(other(other.encode(["(())"]))).tolist() == [[False, False, False, True]]


def test_bad_input():
    module = majority(max_len=3).to_torch()
    with pytest.raises(rasp.RaspError, match="4 tokens, more than .* 3"):
        module(module.encode(["abab"]))
    with pytest.raises(rasp.RaspError, match='"x" at position 1'):
        module.encode(["ax"])
    with pytest.raises(rasp.RaspError, match="tensor of token ids"):
        module("ab")
    with pytest.raises(rasp.RaspError, match="no output `next`"):
        module(module.encode(["ab"]), "next")


def test_the_start_token_is_no_id():
    module = example("dyck1.rasp").to_torch()
    with pytest.raises(IndexError):
        module(torch.tensor([[2]]))


def test_logits_in_bfloat16_decode():
    module = majority().to_torch().bfloat16()
    assert module.decode(module(module.encode(["abb"]))).tolist() == [[True, True, False]]


def test_a_label_keeps_its_trailing_nul():
    model, word = echo(["a", "a\0"]), ["a\0", "a"]
    module = model.to_torch()
    assert model.run(word).tolist() == module.decode(module(module.encode([word])))[0].tolist() == word


def test_a_module_is_not_taken_for_the_model_that_it_came_from():
    model = example("dyck1.rasp")
    with pytest.raises(rasp.RaspError):
        rasp.verify(model, model.to_torch())
    assert "before the edit" in repr(model.with_tensors({}).to_torch())
    assert "before the edit" not in repr(model.to_torch())


def test_only_minus_one_pads():
    with pytest.raises(IndexError):
        example("dyck1.rasp").to_torch()(torch.tensor([[0, -7]]))


def test_apples_gpus_are_refused_float64():
    with pytest.raises(rasp.RaspError, match="lack float64"):
        example("dyck1.rasp").to_torch(device="mps")


@pytest.mark.parametrize("number", [2.0**63, -1e19, float("nan"), float("inf")])
def test_an_integer_past_64_bits_is_refused(number):
    module = random_model(0, kind="integer").to_torch()
    assert module.decode(torch.tensor([[[2.6], [-3.0]]], dtype=torch.float16)).tolist() == [[3, -3]]
    with pytest.raises(rasp.RaspError, match="does not fit in 64 bits"):
        module.decode(torch.tensor([[[1.0], [number]]]))
