"""An `or` of many alternatives does not cost layers for each of them."""

import random

import pytest

import rasp
from tests.compiler.agreement import literal_difference, short_words

HEADER = '@alphabet "a", "b", "c"\n@max_len 6\ncode(i) := 0 if Q_a(i) else 6 if Q_b(i) else 12\n'


def compiled(definitions):
    program = rasp.parse(HEADER + definitions)
    model, rng = program.compile(), random.Random(0)
    words = [*short_words(program.alphabet, 40), *(rng.choices("abc", k=6) for _ in range(20))]
    assert literal_difference(program, model, words) is None
    return model._weights.layers


@pytest.mark.parametrize("x", ["code(i) + i % 6", "(code(i) * count [j < i] Q_a(j) + 7 * count [j > i] Q_b(j)) % 18"])
def test_tests_of_one_sequence_share_one_table(x):
    def among(alternatives):
        clause = " or ".join(f"x(j) in [{k}, {(5 * k + 1) % 18}] and x(i) == {k + 1}" for k in range(alternatives))
        return compiled(f'x(i) := {x}\ny(i) := leftmost [{clause}] tokens(j) : "-"')

    few, many = ([len(layer.heads) for layer in among(count)] for count in (3, 15))
    assert sum(many) == sum(few) and len(many) < 8


@pytest.mark.parametrize("reducer", ["leftmost", "rightmost"])
def test_the_cases_are_compared_half_against_half(reducer):
    def layers(alternatives):
        counts = "".join(f"n{k}(i) := count [j < i] (code(j) + j > {k})\n" for k in range(alternatives))
        clause = " or ".join(f"n{k}(j) == n{k}(i) - 2" for k in range(alternatives))
        return len(compiled(f'{counts}y(i) := {reducer} [{clause}] tokens(j) : "-"'))

    few, more, most = map(layers, (2, 4, 8))
    assert most - more <= more - few
