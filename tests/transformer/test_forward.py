import pytest

import rasp
from rasp.errors import RaspError
from rasp.transformer import forward
from tests.transformer.models import PAST, example, random_model, random_word, textbook

POSITIONAL = {"embed.W_pos", "embed.table"}


@pytest.mark.parametrize("kind", ["real", "boolean", "integer", "symbol"])
def test_random_models_give_the_textbook_outputs(kind):
    for seed in range(25):
        model = random_model(seed, kind=kind)
        for length in (1, 2, 17, 300):
            word = random_word(seed, length)
            assert model.run(word).tolist() == pytest.approx(textbook(model, word), abs=1e-9), seed


def test_a_batch_of_mixed_lengths_gives_each_word_its_own_outputs():
    words = [random_word(length, length) for length in (5, 1, 300, 320, 64, 2, 5, 191, 192, 193, *range(30, 70))]
    for seed in range(12):
        model = random_model(seed)
        for word, outputs in zip(words, model.run_batch(iter(words)), strict=True):
            assert outputs.tolist() == pytest.approx(textbook(model, word), abs=1e-9), seed


@pytest.fixture
def in_blocks(monkeypatch):
    """Blocks of 16 positions, and for each long word whether it went through in them."""
    outcomes, run_in_blocks = [], forward._run_in_blocks
    monkeypatch.setattr(forward, "_BLOCK", 16)
    monkeypatch.setattr(forward, "_SAMPLE", 8)
    monkeypatch.setattr(
        forward, "_run_in_blocks", lambda *given: outcomes.append(run_in_blocks(*given)) or outcomes[-1]
    )
    return outcomes


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_a_word_in_blocks_gives_the_textbook_outputs(dtype, in_blocks):
    """The first c comes late, so that a word may have to start again for a new query."""
    for seed in range(40):
        model, word = random_model(seed, PAST, dtype=dtype, layers=1 + seed % 2), random_word(seed, 70)
        word = word[:40].replace("c", "a") + word[40:]
        if seed % 4:  # Queries that hold no position are few.
            model = model.with_tensors({name: 0 * model.tensors[name] for name in model.tensors.keys() & POSITIONAL})
        tolerance = 1e-9 if dtype == "float64" else 1e-3
        assert model.run(word).tolist() == pytest.approx(textbook(model, word), rel=tolerance, abs=tolerance), seed
    assert 10 < sum(in_blocks) < len(in_blocks)


@pytest.mark.parametrize("attention", ["hard", "softmax"])
def test_compiled_models_take_words_in_blocks(attention, in_blocks):
    for name, word in ("dyck1", "(()" * 20 + ")" * 21), ("dyck_depth2", "(())" * 16), ("recall", "a1b2" * 12 + "c3bac"):
        model = example(name).compile(attention, 100)
        assert model.run(word).tolist() == textbook(model, word) and in_blocks[-1]


def test_blocks_round_as_a_whole_word_does_in_fixed_point(in_blocks):
    for seed in range(16):
        model, word = random_model(seed, PAST, layers=1), random_word(seed, 40)
        whole = model.run(word[:31], precision=3, integer_bits=4).tolist()
        assert model.run(word, precision=3, integer_bits=4)[:31].tolist() == pytest.approx(whole, abs=1e-9), seed
    assert sum(in_blocks) > 3


def test_an_integer_output_past_64_bits_is_refused():
    model = random_model(0, kind="integer").with_tensors({"readouts.output.W": [[0]] * 5})
    assert model.with_tensors({"readouts.output.b": [-(2.0**63)]}).run("a").tolist() == [-(2**63)]
    for number in (2.0**63, -1e19):
        with pytest.raises(RaspError, match="does not fit in 64 bits"):
            model.with_tensors({"readouts.output.b": [number]}).run("ab")


def test_only_the_positions_of_the_word_need_integers_of_64_bits():
    """The start token has a huge output, which nobody reads."""
    header = {"alphabet": ["a", "b"], "bos": True, "positions": [], "layers": []}
    tensors = {"embed.W_E": [[1e30], [7], [1e30]], "readouts.output.W": [[1.0]], "readouts.output.b": [0.0]}
    model = rasp.Model.from_tensors(header | {"readouts": {"output": {"kind": "integer"}}}, tensors)
    assert [values.tolist() for values in model.run_batch(["b", "bb"])] == [[7], [7, 7]]
    assert model.run("b").tolist() == model.forward("b").output.tolist() == [7]
    assert set(model.run("b" * 40_000).tolist()) == {7}
