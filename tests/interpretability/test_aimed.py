"""Programs aimed at the corners of the realistic lowering, against the interpreter."""

from itertools import product

import pytest

import rasp

START = '@alphabet "a", "b", "c"\nx(i) := {"a": 0, "b": 1, "c": 2}[tokens(i)]\n'


@pytest.mark.parametrize(
    ("formula", "max_len"),
    [
        ("count [True] (1 // (x(j) - x(i)) > 0 or x(j) == x(i) or j < i)", 3),  # a fault that the `or` overrules
        ("count [True] (not (1 // (x(j) - x(i)) > 0 and x(j) != x(i)) or j < i)", 3),
        ("count [j <= i] Q_a(j)", 1),
        ("sum [j <= i] x(j)", 1),
    ],
)
def test_a_realistic_model_equals_its_program(formula, max_len):
    program = rasp.parse(f"{START}y(i) := {formula}")
    model, words = program.compile(style="realistic", max_len=max_len), list(product("abc", repeat=max_len))
    assert list(map(list, model.run_batch(words))) == list(map(list, program.run_batch(words)))


def test_a_location_lists_only_values_of_the_language():
    model = rasp.parse(f"{START}y(i) := max [j <= i] x(j) : 0").compile(style="realistic", max_len=4)
    location = model.locations["y"]
    assert location.values == (0, 1, 2)
    assert (model.forward("abac").residual[-1][1:] @ location.basis).argmax(1).tolist() == [0, 1, 1, 2]
