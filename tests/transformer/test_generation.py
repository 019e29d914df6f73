import itertools

import numpy as np
import pytest
from numpy.random import default_rng

from rasp.errors import OutOfSteps, RaspError
from rasp.model import Model
from rasp.transformer import decoding, forward, lockstep
from rasp.transformer.fast import cache, past
from rasp.transformer.header import WEIGHTINGS
from rasp.transformer.masks import Mask
from rasp.transformer.sparse_step import sparse_step
from rasp.transformer.weights import Weights
from tests.transformer import heads
from tests.transformer.heads import head, textbook_head
from tests.transformer.models import PAST, majority, normed_model, random_model, random_word, textbook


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
    queries, keys, values = arrays
    kept = cache.Cache(Mask(mask), weighting, keys.shape[1], values.shape[1], keys.dtype)
    kept.extend(*(array[:prompt] for array in arrays))
    mixes = []
    for query, key, value in zip(*(array[prompt:].tolist() for array in arrays)):
        kept.add(key, value)
        _, mass, total = kept.attend(tuple(query))
        mixes.append(np.array(total, keys.dtype) / keys.dtype.type(mass))
    return np.array(mixes)


@pytest.fixture
def scored(monkeypatch):
    """How many scores each query took, with the index made cheap enough for short words."""
    counts, attend, scorer, scores_for = [], cache.Cache.attend, past.scorer, cache.scores_for

    def counted(score, number):
        def counting(query, keys):
            counts[-1] += number(keys)
            return score(query, keys)

        return counting

    monkeypatch.setattr(cache, "_INDEXING_COST", 1)
    monkeypatch.setattr(cache.Cache, "attend", lambda self, query: counts.append(0) or attend(self, query))
    monkeypatch.setattr(past, "scorer", lambda *form: counted(scorer(*form), lambda position: 1))
    monkeypatch.setattr(cache, "scores_for", counted(scores_for, len))
    return counts


def assert_generates_as_textbook(model, prompt, tokens):
    """The model is causal, so one pass over the whole word gives what each of its prefixes would."""
    assert tokens == textbook(model, [*prompt, *tokens[:-1]], "next")[len(prompt) - 1 :]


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


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_generation_equals_running_the_whole_word_afresh(dtype, monkeypatch):
    for seed in range(40):
        model, prompt = random_model(seed, masks=PAST, dtype=dtype), random_word(seed, 250 if seed == 0 else seed)
        assert sparse_step(model._weights)
        assert_generates_as_textbook(model, prompt, model.generate(prompt, steps=60 if dtype == "float64" else 20))
        with monkeypatch.context() as patch:
            patch.setattr(decoding, "sparse_step", lambda weights: None)
            assert_generates_as_textbook(model, prompt, model.generate(prompt, steps=8))


@pytest.mark.parametrize("prompt", ["a", "a" * 40])
@pytest.mark.parametrize("source", ["embed.W_E", "layers.0.ffn.b_out"])
def test_a_float32_model_generates_in_float32(source, prompt):
    """The next token is "b" if adding 1 to 2^24 changes it, which it does only in float64."""
    header = {"alphabet": ["a", "b"], "bos": False, "positions": [], "layers": [[], []]}
    header["readouts"] = {"output": {"kind": "boolean"}, "next": {"kind": "symbol", "labels": ["a", "b"]}}
    tensors = {"embed.W_E": [[0], [0]], "readouts.output.W": [[0]], "readouts.output.b": [0]}
    tensors |= {"readouts.next.W": [[0, 1]], "readouts.next.b": [2**24, 0]}
    for layer in range(2):
        parts = {"W_in": [[0]], "b_in": [0], "W_out": [[0]], "b_out": [layer]}
        tensors |= {f"layers.{layer}.ffn.{part}": tensor for part, tensor in parts.items()}
    tensors[source] = np.add(tensors[source], 2**24)
    for dtype, token in ("float32", "a"), ("float64", "b"):
        model = Model.from_tensors(header, {name: np.array(tensor, dtype) for name, tensor in tensors.items()})
        assert model.generate(prompt, steps=2) == [token] * 2 == textbook(model, "aa", "next")


@pytest.mark.parametrize("prompt", ["3", "03", "0" * 40 + "3"])
def test_huge_numbers_that_the_next_token_does_not_meet_are_no_overflow(prompt):
    """The dimensions of 3 have no finite sum, and the logit after 0 overflows, though nothing is generated there."""
    embedding = np.ldexp([[0, -3.0], [0, 0], [0, 0], [3, 1]], 1022)
    model = countdown().with_tensors({"embed.W_E": embedding, "readouts.next.W": [[-1], [3]]})
    assert model.generate(prompt, steps=1) == [0]


@pytest.mark.parametrize("seed", range(30))
def test_a_sparse_step_gives_the_textbook_numbers(seed, monkeypatch):
    """Tokens would hide most errors. Every weight is edited, and sums are cut into many lines."""
    monkeypatch.setattr("rasp.transformer.sparse_step._TERMS_PER_LINE", 2)
    weights, rng = (
        random_model(seed, masks=PAST, weightings=["softmax"] if seed % 2 else WEIGHTINGS)._weights,
        default_rng(seed),
    )
    tensors = {name: tensor * rng.choice([0, 0.125, 1, 3], tensor.shape) for name, tensor in weights.tensors.items()}
    tensors |= {f"readouts.next.{part}": tensors[f"readouts.output.{part}"] for part in "Wb"}
    edited = Weights(weights.header | {"readouts": dict.fromkeys(weights.readouts, {"kind": "real"})}, tensors)
    word, prompt = random_word(seed, 90), 1 + 2 * seed
    codes = forward.with_start(edited, np.array([["abc".index(token) for token in word]]))
    step = decoding._by_sparse_step(edited, sparse_step(edited), codes[:, :prompt])
    expected = textbook(Model(edited), word, "next")[prompt - edited.bos :]
    assert [step(code) for code in codes[0, prompt:].tolist()] == pytest.approx(expected, rel=1e-9, abs=1e-9)


def test_equal_tokens_tie_whether_they_are_in_the_prompt_or_follow_it():
    """All keys round, and none depends on the position, so the rightmost best key is the last copy of some token."""
    for seed in range(10):
        rng = default_rng(seed)
        header = {"alphabet": list("abc"), "bos": False, "positions": [{"power": 1}]}
        header |= {"layers": [[{"mask": "j<=i", "weighting": "rightmost"}]]}
        header |= {"readouts": dict.fromkeys(["output", "next"], {"kind": "integer"})}
        position, result, rounding = np.eye(9)[7:8], np.eye(9)[8:], np.arange(9) < 7
        head = {part: rng.normal(size=(9, 2 + seed)) * rounding[:, None] for part in ("W_Q", "W_K")}
        head |= {"W_V": position.T, "W_O": result}
        tensors = {f"layers.0.heads.0.{part}": matrix for part, matrix in head.items()}
        tensors |= {"embed.W_E": rng.normal(size=(3, 9)) * rounding, "embed.W_pos": position}
        for name in header["readouts"]:
            tensors |= {f"readouts.{name}.W": result.T, f"readouts.{name}.b": [0.0]}
        weights, codes = Weights(header, tensors), np.arange(60) % 3
        step = decoding._by_sparse_step(weights, sparse_step(weights), codes[None, :30])
        assert all(at - step(int(codes[at])) < 3 for at in range(30, 60))


def test_no_text_of_a_header_reaches_the_code_of_a_step():
    weights, text = random_model(1, masks=PAST)._weights, "a\"'\n)]; ours = 1 #"
    readouts = weights.header["readouts"] | {"next": {"kind": "symbol", "labels": ["c", text, "b"]}}
    header = weights.header | {"alphabet": [text, "b", "c"], "residual": [text] * 5, "readouts": readouts}
    model = Model(Weights(header | {"source": text, "output": text}, weights.tensors))
    assert sparse_step(model._weights).run.__code__ == sparse_step(weights).run.__code__
    assert_generates_as_textbook(model, "bc", model.generate(["b", "c"], steps=10))


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_an_overflow_in_generation_is_named(dtype):
    model = random_model(3, masks=PAST, dtype=dtype)
    huge = {name: tensor * np.finfo(dtype).max ** 0.4 for name, tensor in model.tensors.items()}
    for prompt in ("ab", "ab" * 20):
        with pytest.raises(RaspError, match=f"word 0 of the batch: the model's activations overflow {dtype}"):
            model.with_tensors(huge).generate_batch([prompt] * 20, steps=30)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_batch_generates_as_the_textbook_does(dtype, monkeypatch):
    """Some words end early, some outgrow the batch, and one is too long to join it."""
    monkeypatch.setattr(lockstep, "_LONGEST", 40)
    monkeypatch.setattr(lockstep, "_LONGEST_PROMPT", 30)
    monkeypatch.setattr(lockstep, "_FEWEST_WORDS", 3)
    monkeypatch.setattr(lockstep, "_MOST_WORDS", 8)
    prompts = [random_word(length, length) for length in (35, 1, 1, 2, 3, 5, 8, 13, 21, 22, 23, 4, 4)]
    models = [random_model(seed, masks=PAST, dtype=dtype) for seed in range(10)]
    for model in [*models, normed_model(1, masks=PAST, dtype=dtype)]:
        for prompt, tokens in zip(prompts, model.generate_batch(iter(prompts), steps="n"), strict=True):
            assert len(tokens) == len(prompt)
            assert_generates_as_textbook(model, prompt, tokens)


def test_a_batch_with_no_queries_generates_as_the_textbook_does():
    prompts = [random_word(seed, 1 + seed % 5) for seed in range(16)]
    for seed in range(5):
        weights = random_model(seed, masks=PAST)._weights
        blind = {name: 0 * tensor for name, tensor in weights.tensors.items() if name.endswith("W_Q")}
        assert blind
        model = Model(Weights(weights.header, {**weights.tensors, **blind}))
        for prompt, tokens in zip(prompts, model.generate_batch(prompts, 4), strict=True):
            assert_generates_as_textbook(model, prompt, tokens)


def test_a_batch_in_fixed_point_equals_a_loop():
    prompts = [random_word(seed, 1 + seed % 5) for seed in range(20)]
    for seed in range(5):
        model, bits = random_model(seed, masks=PAST), {"precision": 3, "integer_bits": 4}
        assert model.generate_batch(prompts, 4, **bits) == [model.generate(word, 4, **bits) for word in prompts]


def test_a_batch_shares_its_steps_and_stops_each_word_at_its_halt_token(monkeypatch):
    monkeypatch.setattr(decoding, "sparse_step", None)  # No word runs alone.
    assert countdown(halt=[0]).generate_batch(["3", "01", "2"] * 20) == [[2, 1, 0], [0], [1, 0]] * 20
    assert countdown().generate_batch(["3"] * 20, steps=0) == [[]] * 20
    assert countdown().generate_batch([]) == []


@pytest.mark.parametrize(
    ("options", "steps", "cause"),
    [({}, 2, "ran out of steps"), ({"max_len": 4}, 9, "reached the model's max_len"), ({}, "3 - 2 * n", "the number")],
)
def test_a_batch_names_the_first_prompt_that_fails(options, steps, cause):
    with pytest.raises(RaspError, match=f"word 20 of the batch: {cause}"):
        countdown(halt=[0], **options).generate_batch(["1"] * 20 + ["03"] * 20, steps)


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
    model.generate("abcab", steps=10, precision=8)
    assert embedded == [4 + model._weights.bos] + [1] * 10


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
