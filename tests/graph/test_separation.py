"""Parted expressions equal the originals at every pair."""

import random

import pytest

import rasp
from rasp.graph.nodes import Op
from rasp.graph.separation import branches, product_form, terms
from tests.support.literal import literal_row, literal_values

WORD = "abbab"
JS = range(len(WORD))
PREAMBLE = 'x(i) := 3 - i * i\np(i) := tokens(i) == "a"\n'


def expression(rng, depth):
    if depth == 0:
        return rng.choice(["i", "j", "x(i)", "x(j)", "p(j)", "2", "(x(j) < i)", "(i * j % 3)"])
    a, b = (expression(rng, rng.randrange(depth)) for _ in "ab")
    forms = ["({} + {})", "({} - {})", "({} * {})", "min({}, {})", "max({}, {})", "({} if j < i else {})", "(-{}^2)"]
    return rng.choice(forms).format(a, b)


def value_of(text):
    built = rasp.parse(f"{PREAMBLE}y(i) := sum [True] {text}")._built
    return built.graph, built.output.node.value


def cells(node):
    values = literal_values([node], WORD)
    return [cell for i in JS for cell in literal_row(node, values, i, JS)]


def test_terms_and_branches_add_up_to_the_value():
    parted = split = 0
    for seed in range(60):
        graph, value = value_of(expression(random.Random(seed), 3))
        if found := terms(graph, value):
            parted += all(term.is_parted for term in found)
            products = [[g * r * k for g, r, k in zip(*map(cells, term))] for term in found]
            assert list(map(sum, zip(*products))) == cells(value), seed
        if cases := branches(graph, value):
            split += 1
            products = [[g * v for g, v in zip(*map(cells, case))] for case in cases]
            assert list(map(sum, zip(*products))) == cells(value), seed
    assert parted > 30 and split > 15


@pytest.mark.parametrize("text", ["(-(j - x(i))^2)", "(i * x(j) + j)", "((x(j) - 1) / (i + 1) - j / 4)", "(j - i)"])
def test_product_form(text):
    graph, value = value_of(text)
    form = product_form(graph, value, reals=True)
    f, g, h, c = map(cells, (form.f, graph.key(form.g), graph.key(form.h), form.c))
    assert [a * b + d + e for a, b, d, e in zip(f, g, h, c)] == pytest.approx(cells(value))


@pytest.mark.parametrize("text", ["(i * j + x(i) * x(j))", "max(i, j)", "(i * j % 3)", "(j / 2 + i)"])
def test_what_has_no_exact_product_form(text):
    assert product_form(*value_of(text)) is None


def test_a_part_may_be_kept_whole():
    graph, value = value_of("(i * min(p(i), p(j)))")
    (term,) = terms(graph, value, keep_whole=lambda node: getattr(node, "op", None) is Op.MIN)
    assert term == (graph.true, graph.position, value.args[1])
