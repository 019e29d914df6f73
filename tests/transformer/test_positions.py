import random

import numpy as np
import pytest

from rasp.transformer.positions import terms


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("seed", range(20))
def test_terms_round_as_adding_each_feature_in_turn_does(seed, dtype):
    rng = random.Random(seed)
    features = []
    for _ in range(5):
        modulus = rng.choice([None, 1, 2, 7, 7, 40, 10**12])
        for _ in range(rng.randint(1, 6)):
            rest = rng.randrange(min(modulus or 1, 50))
            features.append({"mod": modulus, "rest": rest} if modulus else {"power": rng.randrange(3)})
    directions = np.random.default_rng(seed).normal(size=(len(features), 3)).astype(dtype)
    expected = np.zeros((90, 3), dtype)
    for p in range(90):
        for feature, direction in zip(features, directions):
            value = p ** feature["power"] if "power" in feature else p % feature["mod"] == feature["rest"]
            expected[p] += dtype(value) * direction
    found = sum(term.at(np.arange(90)) for term in terms(features, directions))
    assert found.dtype == dtype and np.array_equal(found, expected)
