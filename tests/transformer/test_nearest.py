"""Heads that match several integers at once."""

import itertools

import numpy as np
import pytest

from rasp.transformer.fast import attention, nearest
from rasp.transformer.fast.boxes import Boxes
from rasp.transformer.header import MASKS, WEIGHTINGS
from tests.transformer.heads import assert_as_textbook, columns, head, walk
from tests.transformer.models import example, textbook

N = 300


def matching(wanted, offered, bonus=0):
    return columns(*(2 * wanted), 1), columns(*offered, bonus - (offered**2).sum(0))


def two_integers(rng, n):
    """Most queries miss, and many lie equally far from several keys."""
    return matching(*rng.integers(-20, 20, (2, 2, n)))


def two_walks(rng, n):
    points = np.array([walk(rng, n), walk(rng, n)])
    return matching(points - [[0], [1]], points)


def two_arms(rng, n):
    """As on a deep nest followed by many pairs. Either half of the keys says nothing of one coordinate."""
    points = np.maximum([np.arange(n) - n // 2, n // 2 - np.arange(n)], 0)
    return matching(points - [[0], [1]], points)


def three_integers(rng, n):
    return matching(*rng.integers(0, 14, (2, 3, n)))


def with_penalties(rng, n):
    return matching(*rng.integers(0, 30, (2, 2, n)), -(10**5) * rng.integers(3, size=n))


def with_a_token(rng, n):
    queries, keys = two_integers(rng, n)
    asked, offered = np.eye(2)[rng.integers(2, size=(2, n))]
    return np.hstack([queries, 10**4 * asked]), np.hstack([keys, offered])


def with_a_default(rng, n):
    """Matches score 1 and the others less than 0, which is what a start token scores."""
    wanted, offered = rng.integers(0, 18, (2, 2, n))
    queries, keys = matching(wanted, offered)
    return columns(*(2 * queries.T), 1 - 2 * (wanted**2).sum(0)), columns(*keys.T, 1)


def noisy_reals(rng, n):
    return matching(*rng.normal(size=(2, 2, n)), rng.normal(size=n) / 20)


def near_ties(rng, n):
    return matching(*rng.integers(0, 24, (2, 2, n)), rng.integers(-2, 3, n) * 2.0 ** rng.integers(-46, -40))


def huge_integers(rng, n):
    return matching(*rng.integers(0, 24, (2, 2, n)), 2.0 ** rng.integers(48, 56))


def unstructured(rng, n):
    return columns(*rng.normal(size=(2, n)), 1), rng.normal(size=(n, 3))


@pytest.fixture(autouse=True)
def short_words_take_the_tree(monkeypatch):
    monkeypatch.setattr(attention, "_TREE_COST", 0)
    monkeypatch.setattr(nearest, "_DIRECTIONS_FOR_ENVELOPE", 4)
    monkeypatch.setattr(nearest, "_FIRST_ROWS", 32)
    monkeypatch.setattr(nearest, "_MOST_DIRECTIONS", 4)


def forms(offset):
    """Every mask and every weighting, in other pairs for each offset."""
    return [(seed + offset, mask, WEIGHTINGS[(seed + offset) % 4]) for seed, mask in enumerate(MASKS)]


COMPILED = [two_integers, two_walks, two_arms, three_integers, with_penalties, with_a_token, with_a_default]


@pytest.mark.parametrize("kind", COMPILED)
def test_compiled_heads_take_the_tree_and_give_the_textbook_values_to_the_bit(kind, answered):
    for seed, mask, weighting in forms(COMPILED.index(kind)):
        answered.update(dict.fromkeys(answered, 0))
        queries, keys, values = head(kind, seed, N, weighting, seed % 3 > 0, tie_break=seed % 8 == 3)
        assert_as_textbook(mask, weighting, (queries * 4096, keys, values), exactly=True)
        assert answered["by_nearest"] > 0.7 * N, (mask, weighting, answered)


@pytest.mark.parametrize("kind", [two_integers, noisy_reals, near_ties, huge_integers, unstructured])
def test_edited_heads_and_softmax_that_is_not_saturated_give_the_textbook_values(kind):
    for seed, mask, weighting in forms(0) + forms(2):
        if kind is not huge_integers or weighting != "softmax":  # There the last bit of a score shows.
            queries, keys, values = head(kind, seed, N, weighting, start=seed % 3 == 0)
            assert_as_textbook(mask, weighting, (queries * 32, keys, values))


def test_float32(answered):
    for seed, mask, weighting in forms(1):
        queries, keys, values = (array.astype(np.float32) for array in head(two_integers, seed, N, weighting))
        assert_as_textbook(mask, weighting, (queries * 512, keys, values))
    assert answered["by_nearest"] > 0.7 * sum(answered.values())


@pytest.mark.parametrize("attention", ["hard", "softmax"])
def test_classic_dyck_on_a_deep_word(attention, answered):
    model = example("classic/dyck_k").compile(attention, N, alphabet="()[]{}")
    for middle, verdict in ("{}", True), ("{]", False):
        word = "([" * 35 + middle + "])" * 35 + "[]" * 70
        assert model.run(word).tolist() == textbook(model, word) == [verdict] * len(word)
    assert answered["by_nearest"] > N


def test_the_tree_lists_just_the_keys_in_reach():
    for size, reach in itertools.product([1, 2, 3, 37, 64], [0, 6]):
        rng = np.random.default_rng(size)
        places, targets = rng.integers(9, size=(size, 2)) * 1.0, rng.integers(-3, 12, (50, 2)) * 1.0
        bonuses, times, limits = rng.integers(-9, 0, size) * 1.0, rng.permutation(size), rng.integers(size + 1, size=50)
        floors, seen = rng.choice([-np.inf, -12], 50), times < limits[:, None]
        scores = np.where(seen, bonuses - np.square(targets[:, None] - places).sum(2), -np.inf)
        expected = seen & (scores >= np.maximum(scores.max(1), floors)[:, None] - reach)
        askers, keys, given_up = Boxes(places, bonuses, times).contenders(
            targets, limits, floors, np.full(50, reach), 64
        )
        assert sorted(zip(askers, keys)) == list(zip(*expected.nonzero())) and not given_up.any()
