import ast
import pickle
from pathlib import Path

import numpy as np
import pytest

import rasp.transformer
from rasp.errors import RaspError
from rasp.transformer import dense, forward
from tests.transformer.models import PAST, majority, random_model, random_word, textbook


def test_verdicts():
    assert majority().accepts("aba") is True
    assert majority().accepts_batch(["b", "abba", "a" * 300 + "b" * 301]).tolist() == [False, True, False]
    assert majority().run_batch([]) == [] and majority().accepts_batch([]).tolist() == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: majority(max_len=3).run("abab"), "4 tokens, more than the model's max_len of 3"),
        (lambda: random_model(0).run("a" * 1001), "max_len of 1,000"),
        (lambda: majority().run("abc"), "position 2"),
        (lambda: majority().run(""), "empty"),
        (lambda: majority().run_batch("ab"), "a list of words"),
        (lambda: majority().run("a", "vote"), "no output `vote`"),
        (lambda: random_model(0).accepts("a"), "not Boolean"),
        (lambda: majority().run("a", precision=-1), "fractional bits"),
        (lambda: majority().run("a", precision=2.5), "fractional bits"),
        (lambda: majority().forward("a")["led"], "did you mean `lead`"),
        (lambda: majority().forward("a" * 20_000).attention[0][0], "too large to build"),
        (lambda: majority().with_tensors({"embed.WE": 0}), "did you mean `embed.W_E`"),
        (
            lambda: majority().with_tensors({"embed.W_E": np.eye(3)}),
            r"shape \(3, 3\), where the model needs \(2, any\)",
        ),
        (lambda: majority().with_tensors({"embed.W_E": [[1], [2, 3]]}), "not an array of numbers"),
        (lambda: majority().with_tensors({"readouts.output.b": [np.nan]}), "not finite"),
        (lambda: majority().with_tensors({"embed.W_E": np.full((2, 2), 1e308)}).run("aa"), "overflow"),
    ],
)
def test_faults_are_named(call, message):
    with pytest.raises(RaspError, match=message):
        call()


def test_nothing_that_a_user_holds_can_change_a_model():
    given = np.array([[-1.0, 0], [1, 0]])
    original = majority(explanation={"residual": []})
    model = original.with_tensors({"embed.W_E": given})
    given[:] = 0
    model.explanation["residual"].append(1)
    tensor = model.tensors["embed.W_E"]
    with pytest.raises(ValueError):
        tensor.flags.writeable = True
    tensor.shape = (4,)
    assert (model.accepts("abb"), original.accepts("abb")) == (True, False)
    assert model.explanation == {"residual": []} and model.tensors["embed.W_E"].shape == (2, 2)


def test_edits_keep_the_dtype():
    model = random_model(1, dtype="float32")
    edited = model.with_tensors({"embed.W_E": model.tensors["embed.W_E"].astype(float) * 2})
    assert edited.run("abc").dtype == np.float32
    assert edited.run("abc").tolist() == pytest.approx(textbook(edited, "abc"), abs=1e-3)


def test_a_pickled_model_is_the_same_model():
    model = pickle.loads(pickle.dumps(majority(max_len=9)))
    assert (model.max_len, model.parameter_count, model.alphabet) == (9, 15, ("a", "b"))
    assert model.run("abb").tolist() == [True, True, False]
    assert not model.tensors["embed.W_E"].flags.writeable


def test_forward_gives_the_labelled_stream():
    seen = majority().forward("abb")
    assert (seen.tokens, seen.labels, seen.output.tolist()) == (list("abb"), ["vote", "lead"], [True, True, False])
    assert seen["lead"].tolist() == [[0, 0, 0], [1, 0, -1 / 3]]
    assert seen.attention[0].rows(0, [1]).tolist() == [[0.5, 0.5, 0]]


@pytest.mark.parametrize("seed", range(10))
def test_the_patterns_account_for_what_the_heads_add(seed):
    model = random_model(seed, layers=1)
    model = model.with_tensors({name: 0 * w for name, w in model.tensors.items() if ".ffn." in name})
    seen = model.forward(random_word(seed, 200))
    stream = seen.residual[0]
    for index, pattern in enumerate(seen.attention[0]):
        W_V, W_O = (model.tensors[f"layers.0.heads.{index}.W_{part}"] for part in "VO")
        stream = stream + pattern @ seen.residual[0] @ W_V @ W_O
    np.testing.assert_allclose(seen.residual[1], stream, atol=1e-9)


def test_patterns_are_built_only_when_read(monkeypatch):
    monkeypatch.delattr(dense, "pattern")
    assert len(majority().forward("ab" * 50_000).attention[0]) == 1


@pytest.mark.parametrize("length", [31, 32, 511, 512])
def test_fixed_point_loses_an_even_weight_once_it_is_half_the_last_bit(length):
    bits = 4 if length < 100 else 8
    assert majority().accepts("b" * length, precision=bits) == (length >= 2 ** (bits + 1))


@pytest.mark.parametrize("seed", range(8))
def test_fixed_point_rounds_weights_and_activations_and_says_so(seed):
    model = random_model(seed, layers=1)
    model = model.with_tensors({name: w * (".ffn." not in name) for name, w in model.tensors.items()})
    seen = model.forward(random_word(seed, 220), precision=5)
    stream = seen.residual[0]
    for index, pattern in enumerate(seen.attention[0]):
        assert (pattern * 32 % 1 == 0).all()
        W_V, W_O = (model.tensors[f"layers.0.heads.{index}.W_{part}"] for part in "VO")
        stream = stream + pattern @ seen.residual[0] @ W_V @ W_O
    assert (seen.residual[1] == stream).all()
    assert "outside the model's guarantee" in repr(seen)


def test_the_transformer_knows_nothing_of_programs():
    allowed = {"errors", "words", "files", "generation", "heap", "transformer"}
    for path in Path(rasp.transformer.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), path
                for alias in node.names:
                    parts = [*getattr(node, "module", "").split("."), *alias.name.split(".")]
                    parts = [part for part in parts if part]
                    assert parts[0] != "rasp" or set(parts[1:2]) & allowed, (path, parts)


def test_integer_bits_saturate_as_twos_complement_does():
    model = majority().with_tensors({"embed.W_E": [[100, 0], [-100, 0]]})
    seen = model.forward("ab", precision=2, integer_bits=3)
    assert seen.residual[1].tolist() == [[7.75, 7.75], [-8, 0]]  # The mean, -0.125, rounds to even.
    assert "2 fractional bits and 3 integer bits" in repr(seen)
    assert model.accepts("ab") and not model.accepts("ab", integer_bits=3)
    assert model.accepts_batch(["ab"], precision=8, integer_bits=7).tolist() == [True]
    with pytest.raises(RaspError, match="`integer_bits` is a number of bits"):
        model.run("a", integer_bits=-1)


@pytest.mark.parametrize("seed", range(4))
def test_every_way_of_running_saturates_alike(seed):
    model, bits = random_model(seed, PAST, ["leftmost", "rightmost"]), {"precision": 1, "integer_bits": 2}
    word = random_word(seed, 200)
    seen = model.forward(word, **bits)
    assert np.abs(seen.residual).max() <= 4 < np.abs(model.forward(word).residual).max()
    assert model.run(word[:50], **bits).tolist() == pytest.approx(seen.output[:50].tolist())
    generated = model.generate("ab", 10, **bits)
    assert generated == model.run(["a", "b", *generated], "next", **bits)[1:-1].tolist()


@pytest.mark.parametrize("labels", [[2**63 + 1, -1], [1, "a"], [1, True], [1, 2.5], ["a\0", "a"]])
def test_labels_come_back_as_they_are(labels):
    header = {"alphabet": ["a", "b"], "bos": False, "positions": [], "layers": []}
    tensors = {"embed.W_E": np.eye(2), "readouts.output.W": np.eye(2), "readouts.output.b": [0, 0]}
    model = rasp.Model.from_tensors(header | {"readouts": {"output": {"kind": "symbol", "labels": labels}}}, tensors)
    assert repr(model.run("ab").tolist()) == repr(labels)


def test_running_out_of_memory_is_an_error_like_any_other(monkeypatch):
    model = random_model(0, PAST)
    monkeypatch.setattr(forward, "embed", lambda *arguments: np.empty(2**55))
    tokens, program = model.stream("ab" * 20), rasp.parse('@alphabet "a", "b"\nseen(i) := exists [j < i] Q_a(j)')
    calls = [lambda: model.run("ab"), lambda: model.generate("ab" * 20), lambda: next(tokens)]
    calls.append(lambda: model.generate_batch(["ab"] * 20))
    for call in (*calls, program.compile, lambda: rasp.verify(model, model)):
        with pytest.raises(RaspError, match="out of memory"):
            call()
