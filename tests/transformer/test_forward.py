import pytest

from tests.transformer.models import random_model, random_word, textbook


@pytest.mark.parametrize("kind", ["real", "boolean", "integer", "symbol"])
def test_random_models_give_the_textbook_outputs(kind):
    for seed in range(25):
        model = random_model(seed, kind=kind)
        for length in (1, 2, 17, 300):
            word = random_word(seed, length)
            assert model.run(word).tolist() == pytest.approx(textbook(model, word), abs=1e-9), seed


def test_a_batch_of_mixed_lengths_gives_each_word_its_own_outputs():
    words = [random_word(length, length) for length in (5, 1, 300, 64, 2, 5, 191, 192, 193, *range(30, 70))]
    for seed in range(12):
        model = random_model(seed)
        for word, outputs in zip(words, model.run_batch(iter(words)), strict=True):
            assert outputs.tolist() == pytest.approx(textbook(model, word), abs=1e-9), seed
