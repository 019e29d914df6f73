"""`count [j <= i] Q_a(i)` is legal, and nearly always a slip for `Q_a(j)`."""

import warnings

import pytest

import rasp


@pytest.mark.parametrize("formula", ["count [j <= i] Q_a(i)", "rightmost [j < i] tokens(i) : 'a'"])
def test_a_value_that_ignores_the_attended_position_is_warned_of(formula):
    with pytest.warns(UserWarning, match="the same at every `j`"):
        rasp.parse(f"y(i) := {formula}")


@pytest.mark.parametrize(
    "formula",
    ["count [j <= i] Q_a(j)", "count [j <= i] True", "exists [j < i, Q_b(j)] Q_a(i)", "exists [Q_b(j)] Q_a(i)"],
)
def test_other_attentions_are_not(formula):
    with warnings.catch_warnings(action="error"):
        assert len(rasp.parse(f"y(i) := {formula}").run("ab")) == 2
