import itertools

import numpy as np
import pytest

from rasp.errors import OutOfSteps, RaspError
from rasp.model import Model
from rasp.transformer import forward
from rasp.transformer.fast import cache
from rasp.transformer.header import WEIGHTINGS
from rasp.transformer.masks import Mask
from rasp.transformer.weights import Weights
from tests.transformer import heads
from tests.transformer.heads import head, textbook_head
from tests.transformer.models import PAST, majority, random_model, random_word, textbook


def countdown(**extra):
    """Each digit is followed by the one below it, and 0 by itself. It accepts at a 0."""
    readouts = {"output": {"kind": "boolean"}, "next": {"kind": "integer"}}
    header = {"alphabet": [0, 1, 2, 3], "bos": False, "positions": [], "layers": [], "readouts": readouts}
    tensors = {
        "embed.W_E": [[0.0, 0], [1, 0], [2, 1], [3, 2]],
        "readouts.output.W": [[-1.0], [0]],
        "readouts.output.b": [0.5],
        "readouts.next.W": [[0.0], [1]],
        "readouts.next.b": [0.0],
    }
    return Model(Weights(header | extra, tensors))


def stepwise(mask, weighting, arrays, prompt):
    kept = cache.Cache(Mask(mask), weighting, *(array[:prompt].copy() for array in arrays), None)
    return np.vstack([kept.attend(*(array[[i]] for array in arrays)) for i in range(prompt, len(arrays[0]))])


@pytest.fixture
def scored(monkeypatch):
    """How many scores each step computed, with the index made cheap enough for short words."""
    counts, scores_for = [], cache.scores_for
    monkeypatch.setattr(cache, "_INDEXING_COST", 4)
    monkeypatch.setattr(cache, "scores_for", lambda query, keys: counts.append(len(keys)) or scores_for(query, keys))
    return counts


@pytest.mark.parametrize("kind", heads.COMPILED + heads.EDITED)
def test_a_cached_head_gives_the_textbook_values(kind, scored):
    for seed, weighting in enumerate(WEIGHTINGS[: 3 if kind is heads.huge_integers else 4]):
        mask, prompt = PAST[seed % 2], 1 + 40 * (seed // 2)
        arrays = head(kind, seed, 300, weighting, start=seed != 1)
        expected = textbook_head(mask, weighting, *arrays)[prompt:]
        np.testing.assert_allclose(stepwise(mask, weighting, arrays, prompt), expected, rtol=0, atol=1e-9)
        if kind in heads.COMPILED and kind is not heads.few_keys:
            assert np.median(scored[-100:]) <= 6, weighting


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_cached_head_with_a_position_term(dtype, scored):
    for seed, (mask, side) in enumerate(itertools.product(PAST, (1, -1))):
        arrays = [array.astype(dtype) for array in head(heads.repeated_keys, seed, 160, "softmax", True, side)]
        assert (stepwise(mask, "softmax", arrays, 2) == textbook_head(mask, "softmax", *arrays)[2:]).all()
        assert np.median(scored[-50:]) <= 6


def test_a_key_that_breaks_the_pattern_of_the_earlier_ones_is_not_missed(scored):
    queries, keys, values = head(heads.count_of_equal_keys, 0, 300, "average", start=True)
    keys[250, 2] = -1
    expected = textbook_head("j<=i", "average", queries, keys, values)[1:]
    assert (stepwise("j<=i", "average", (queries, keys, values), 1) == expected).all()


@pytest.mark.parametrize("seed", range(24))
def test_generation_equals_running_the_whole_word_afresh(seed, scored):
    model, word = random_model(seed, masks=PAST), list(random_word(seed, 250 if seed == 0 else seed))
    for token in model.generate(word, steps=30):
        assert token == textbook(model, word, "next")[-1]
        word.append(token)


def test_a_decoder_that_looks_ahead_runs_afresh():
    for seed in range(6):
        weights = random_model(seed, masks=PAST)._weights
        layers = [[head | {"mask": "none"} for head in layer] for layer in weights.header["layers"]]
        model, word = Model(Weights(weights.header | {"layers": layers}, weights.tensors)), list("abc")
        for token in model.generate(word, steps=12):
            assert token == textbook(model, word, "next")[-1]
            word.append(token)


def test_fixed_point_generation_equals_running_afresh():
    for seed in range(8):
        model, word = random_model(seed, masks=PAST), list("cab")
        for token in model.generate(word, steps=20, precision=3):
            assert token == model.run(word, "next", precision=3)[-1]
            word.append(token)


def test_no_position_is_computed_twice(monkeypatch):
    embedded, embed = [], forward.embed
    monkeypatch.setattr(forward, "embed", lambda w, codes, *rest: embedded.append(codes.size) or embed(w, codes, *rest))
    model = random_model(3, masks=PAST)
    model.generate("abcab", steps=10)
    assert embedded == [5 + model._weights.bos] + [1] * 9


def test_generation_stops_at_a_halt_token_or_after_its_steps():
    assert countdown(halt=[0]).generate("3") == [2, 1, 0]
    assert countdown().generate("13", steps=lambda n: 2 * n) == [2, 1, 0, 0]
    assert next(countdown(halt=[0]).stream("3", steps=1)) == 2


@pytest.mark.parametrize(("max_len", "steps", "cause"), [(None, 2, "ran out of steps"), (3, 9, "max_len")])
def test_running_out_is_never_a_verdict(max_len, steps, cause):
    with pytest.raises(OutOfSteps, match=cause) as caught:
        countdown(halt=[0], max_len=max_len).accepts("3", steps=steps)
    assert caught.value.tokens == [2, 1]


def test_a_decoder_generates_before_its_verdict_but_not_in_run():
    assert countdown(halt=[0]).accepts("3") is True
    assert countdown(halt=[1]).accepts_batch(["3", "02"]).tolist() == [False, False]
    assert countdown(halt=[0]).run("3").tolist() == [False]


def test_faults_in_generation_are_named():
    with pytest.raises(RaspError, match="not a decoder"):
        majority().stream("a")
    with pytest.raises(RaspError, match="generated 9, which is not in its alphabet"):
        countdown().with_tensors({"readouts.next.b": [7]}).generate("3")
