import itertools

import numpy as np
import pytest

from rasp.transformer.fast import attention, lines, scans
from rasp.transformer.fast.hull import Hull
from rasp.transformer.header import MASKS, WEIGHTINGS
from rasp.transformer.masks import Mask
from tests.transformer import heads
from tests.transformer.heads import assert_as_textbook, head, textbook_head

HEADS = list(enumerate(itertools.product(MASKS, WEIGHTINGS)))
PATH_OF = {
    heads.zero_scores: "by_query",
    heads.few_queries: "by_query",
    heads.maximum: "by_query",
    heads.few_keys: "by_key",
}


@pytest.mark.parametrize("kind", heads.COMPILED)
def test_compiled_heads_take_their_path_and_give_the_textbook_values_to_the_bit(kind, answered):
    n = 400
    for seed, (mask, weighting) in HEADS:
        answered.update(dict.fromkeys(answered, 0))
        assert_as_textbook(mask, weighting, head(kind, seed, n, weighting, start=seed % 3 > 0), exactly=True)
        assert answered[PATH_OF.get(kind, "by_envelope")] > 0.4 * n, (mask, weighting, answered)
        assert answered["by_table"] < 0.1 * n, (mask, weighting, answered)


@pytest.mark.parametrize("kind", [heads.few_queries, heads.maximum, heads.repeated_keys, heads.further_dimensions])
def test_softmax_with_a_position_term_stays_fast(kind, answered):
    for seed, (mask, side) in enumerate(itertools.product(MASKS, (1, -1))):
        assert_as_textbook(mask, "softmax", head(kind, seed, 400, "softmax", seed % 3 > 0, side), exactly=True)
    assert answered["by_table"] < 0.05 * sum(answered.values())


@pytest.mark.parametrize("kind", heads.EDITED)
def test_edited_heads_give_the_textbook_values(kind):
    for seed, (mask, weighting) in HEADS:
        if kind is not heads.huge_integers or weighting != "softmax":  # There the last bit of a score shows.
            assert_as_textbook(mask, weighting, head(kind, seed, 300, weighting, start=seed % 3 == 0))


def test_where_only_rounding_breaks_a_tie_a_best_key_is_taken():
    """Which one depends on the order of a matrix product's sums, in the textbook pass too."""
    for seed, mask in enumerate(["none", "j<=i", "j>=i"]):
        queries, keys, _ = head(heads.rescaled, seed, 300, "leftmost")
        taken = attention.attend(Mask(mask), "leftmost", queries, keys, keys, None)
        best = textbook_head(mask, "leftmost", queries, keys, keys)
        np.testing.assert_allclose((queries * taken).sum(1), (queries * best).sum(1), atol=1e-11)


def test_hard_heads_of_random_reals_in_a_plane_take_the_envelope(answered):
    for seed, mask in enumerate(MASKS):
        assert_as_textbook(mask, "average", head(heads.plane_of_reals, seed, 300, "average"))
    assert answered["by_envelope"] > 0.95 * sum(answered.values())


@pytest.mark.parametrize("kind", heads.EXACT)
def test_softmax_that_is_not_saturated_is_not_taken_for_hard_attention(kind):
    for seed, mask in enumerate(MASKS):
        queries, keys, values = head(kind, seed, 300, "average")
        assert_as_textbook(mask, "softmax", (queries * 4.0 ** (seed - 1), keys, values))


@pytest.mark.parametrize("kind", heads.EXACT)
def test_float32(kind):
    for seed, (mask, weighting) in HEADS[::3]:
        assert_as_textbook(mask, weighting, [array.astype(np.float32) for array in head(kind, seed, 250, weighting)])


def test_a_slope_competes_with_its_best_key_even_if_a_slightly_lower_one_came_later():
    k = np.arange(300) % 150
    keys = heads.columns(k, -(k**2) - 2.0**-37 * (np.arange(300) >= 150) * (k % 2))
    assert_as_textbook("none", "rightmost", (heads.columns(2 * k + 1, 1), keys, keys))
    keys = heads.columns(k, -(k**2) - 0.125 * (np.arange(300) >= 150) * (k % 2))
    assert_as_textbook("none", "softmax", (heads.columns(2 * k + 1.0625, 1) * 8192, keys, keys))


def test_a_huge_value_does_not_blur_the_sums_that_follow_it():
    queries, keys, values = head(heads.few_queries, 0, 300, "average")
    keys[0], values[0] = -1, 1e30
    assert_as_textbook("j<=i", "average", (queries, keys, values), exactly=True)


def test_scores_that_overflow_go_to_the_table(answered):
    queries, keys, values = head(heads.position_lookup, 0, 300, "leftmost")
    with np.errstate(all="ignore"):
        assert_as_textbook("none", "leftmost", (abs(queries[:, :1]) * 1e200, keys[:, :1] * 1e200, values))
    assert answered["by_table"] == 300


def test_rows_that_differ_by_less_than_a_fingerprint_shows_are_told_apart():
    rows = np.array([[1e20, 0], [1e20, 1], [1e20, 0], [-0.0, 1], [0.0, 1]])
    examples, kinds = scans.kinds_of(rows)
    assert len(examples) == 3 and (rows[examples[kinds]] == rows).all()


@pytest.mark.parametrize("seed", range(40))
def test_both_searches_find_the_highest_line_so_far(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 80)
    slopes = np.sort(rng.choice(200, n, replace=False)) - 100.0
    heights, times = rng.integers(-300, 300, n) - seed % 2 * slopes**2, rng.permutation(n)
    points, limits = rng.integers(-60, 60, seed + 1) * 1.0, rng.integers(1, n + 1, seed + 1)
    table = np.where(times < limits[:, None], heights + slopes * points[:, None], -np.inf)
    found = lines.highest(lines.Lines(slopes, heights, times), points, limits)
    assert (table[np.arange(len(points)), found] == table.max(1)).all()
    hull = Hull()
    for time, line in enumerate(np.argsort(times)):
        hull.add(slopes[line], heights[line])
        for row in np.flatnonzero(limits == time + 1):
            left, right = hull.slopes_at(points[row], points[row] + 9)
            assert table[row, slopes == left] == table[row].max()
            assert (table[row] + 9 * slopes)[slopes == right] == (table[row] + 9 * slopes).max()
