"""`from_tracr`, against the stand-ins' own evaluation."""

import math
import operator
import random
from contextlib import suppress
from itertools import count, product
from pathlib import Path

import numpy as np
import pytest

import rasp
from tests.importers import stand_ins as t
from tests.importers.stand_ins import Aggregate, Map, Select, SelectorWidth, SequenceMap, indices, length, tokens

SO_FAR, SAME, NUMBERS = Select(indices, indices, operator.le), Select(tokens, tokens, operator.eq), [0, 1, 3]
BEFORE = Select(indices, indices, lambda key, query: key + 1 == query)
PREVIOUS, MEAN = Aggregate(BEFORE, tokens, None), Aggregate(SO_FAR, tokens, 0)
RANK = SelectorWidth(Select(tokens, tokens, operator.lt))
PAIR = SequenceMap(lambda x, y: (x, y), tokens, indices)


def reverse():
    opposite = SequenceMap(lambda size, place: size - place - 1, length, indices).named("opposite")
    return Aggregate(Select(indices, opposite, operator.eq), tokens, None).named("reverse")


# An expression, its vocab, and what stands for None in its output.
PROGRAMS = {
    "reverse": (reverse(), "ab", None),
    "None among strings": (PREVIOUS, ["a", "None"], "None_"),
    "None among numbers": (SequenceMap(operator.sub, tokens, PREVIOUS), NUMBERS, -4),
    "None from a function": (Map(lambda x: x or None, tokens), NUMBERS, -1),
    "None in a predicate": (SelectorWidth(Select(PREVIOUS, PREVIOUS, lambda k, q: k is None or k == q)), NUMBERS, None),
    "None in a mean": (Aggregate(Select(tokens, tokens, operator.lt), PREVIOUS, -2), NUMBERS, -3),
    "a rank with ties": (Aggregate(Select(RANK, indices, operator.eq), tokens, None), NUMBERS, -1),
    "a table of a mean": (Map(lambda x: math.floor(math.exp(x)), MEAN), NUMBERS, None),
    "a mean of equal values": (Aggregate(SAME, Map(lambda x: x * 0.1, tokens), None), NUMBERS, None),
    "a rounded mean": (Map(lambda x: 2 * x - 1, Aggregate(SO_FAR, tokens, 0)), [0.1, 0.7], None),
    "a string as default": (Aggregate(BEFORE, tokens, "none"), NUMBERS, None),
    "a number as default": (Aggregate(BEFORE, tokens, 0), "ab", None),
    "tuples": (Map(lambda pair: pair[0] * pair[1], PAIR), "ab", None),
    "a tuple as output": (PAIR, NUMBERS, None),
    "a mixed vocab": (Map(lambda x: x + 1 if isinstance(x, int) else 0, tokens), [1, 2, "x"], None),
    "numpy": (Map(lambda x: np.sign(x - 1), tokens), np.array(NUMBERS), None),
    "unreachable values": (SequenceMap(lambda n, i: [1, 5, 2, 7][n - i - 1] // (n - i), length, indices), "a", None),
    "a type test": (Map(lambda x: x + (type(x) is int), tokens), NUMBERS, None),
    "a relation": (SelectorWidth(Select(tokens, indices, lambda k, q: str(q) in "013"[k:])), NUMBERS, None),
    "combinations": (SelectorWidth(t.SelectorOr(t.SelectorAnd(SAME, t.SelectorNot(SO_FAR)), BEFORE)), "ab", None),
    "constants": (SequenceMap(max, t.ConstantSOp([3, 1, 4, 1], True), t.Full(2)), "a", None),
    "a constant selector": (SelectorWidth(t.ConstantSelector([[1, 0, 1, 1], [0, 0, 0, 1]] * 2)), "a", None),
}


def assert_same(sop, runner, words, none=None):
    cases = []
    for word in words:
        with suppress(TypeError):  # the mean of several values, of which one is no number
            cases.append((word, sop(word)))
    for (word, expected), values in zip(cases, runner.run_batch([word for word, _ in cases]), strict=True):
        expected = [none if value is None else value for value in expected]
        values = values.tolist()
        if isinstance(values[0], str):
            assert values == list(map(str, expected)), word
        else:
            assert list(map(float, values)) == pytest.approx(list(map(float, expected))), word
    assert cases


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_program_and_its_model_give_tracrs_values(name):
    sop, vocab, none = PROGRAMS[name]
    program = rasp.from_tracr(sop, vocab, 4)
    for runner in (program, program.compile()):
        assert_same(sop, runner, [list(word) for size in range(1, 5) for word in product(vocab, repeat=size)], none)


def test_reverse_is_as_small_as_by_hand():
    models = [rasp.from_tracr(reverse(), set("abcde"), 16).compile()]
    models.append(rasp.load(Path(__file__).parents[2] / "examples/reverse.rasp").compile(max_len=16))
    imported, by_hand = (sum(tensor.size for tensor in model.tensors.values()) for model in models)
    assert imported <= by_hand


@pytest.mark.parametrize(
    ("function", "formula"),
    [
        (lambda x, y: 1 * x + -2 * y, "tokens_int(i) - 2 * i"),
        (lambda x, y: sum([3] * x) + int(str(y)), "3 * tokens_int(i) + i"),
        (lambda x, y: int(str(x)), "tokens_int(i)"),
        (lambda x, y: x in range(y), "tokens_int(i) < i"),
        (lambda x, y: int(y % 2 == 0), "indicator(i % 2 == 0)"),
        (lambda x, y: x if y > 4 else 0, "tokens_int(i) if i > 4 else 0"),
        (lambda x, y: {0: "a", 1: "b"}[x], '{0: "a", 1: "b"}[tokens_int(i)]'),
    ],
)
def test_a_function_is_written_as_its_formula(function, formula):
    source = rasp.from_tracr(SequenceMap(function, tokens, indices).named("y"), NUMBERS, 9).source
    assert source.endswith(f"y(i) := {formula}\n")


def test_any_name_is_kept_as_nearly_as_the_language_allows():
    sop = indices
    for name in ["if", "2nd", "Q_a", "round", "a-b", 'x\nload "y"', "", "same", "same"]:
        sop = Map(lambda x: x + 1, sop).named(name)
    trace = rasp.from_tracr(sop, "a", 3).trace("a")
    names = ["my_if", "my_2nd", "my_Q_a", "my_round", "a_b", "x_load_y", "step", "same_2", "same"]
    assert [trace[name][0] for name in names] == list(range(1, 10))


def test_a_long_chain_needs_no_recursion():
    sop = indices
    for _ in range(1002):
        sop = Map(operator.neg, sop)
    assert rasp.from_tracr(sop, "a", 2).run("aa").tolist() == [0, 1]


def test_arithmetic_on_too_many_values_to_list():
    gap = SequenceMap(lambda mean, place: mean - place / 7, MEAN, Aggregate(BEFORE, indices, None))
    sop = Map(lambda x: x > -3, gap)
    word = random.Random(0).choices(NUMBERS, k=50)
    assert_same(sop, rasp.from_tracr(sop, NUMBERS, 2000), [word], -1)


def test_a_mean_of_floats_may_be_tested_far_from_any_tie():
    sop = Map(lambda x: x > 0.333, MEAN)
    assert_same(sop, rasp.from_tracr(sop, [0.1, 0.7], 4), product([0.1, 0.7], repeat=4))


@pytest.mark.parametrize(
    ("sop", "vocab", "max_len", "message"),
    [
        (Map(lambda x: x > 0.2, MEAN), [0.1, 0.2, 0.3], 4, "last digits"),
        (Map(lambda x: (x - 0.2) * 3 == 0, MEAN), [0.1, 0.3], 4, "last digits"),
        (Map(math.floor, MEAN), [0.1, 1.9], 4, "last digits"),
        (SelectorWidth(Select(MEAN, MEAN, operator.lt)), [0.1, 0.2], 4, "last digits"),
        (Map(str, MEAN).named("text"), NUMBERS, 4, "Map `text` of `aggregate`.* 1 and 1.0"),
        (Map(lambda x, calls=count(): next(calls), tokens), "ab", 4, "two results"),  # noqa: B008
        (Map(lambda x: x + 1, tokens), "ab", 4, "raises on every value"),
        (Map(lambda x: object(), tokens), "ab", 4, "gives a value of type object"),
        (Map(abs, Map(lambda x: math.nan, tokens)), "ab", 4, "NaN"),
        (SequenceMap(math.gcd, length, indices), "a", 1000, "too many for a table"),
        (Aggregate(SO_FAR, tokens, 0), [1, "x"], 4, "not all numbers"),
        (t.ConstantSOp([1], False), "a", 4, "check_length"),
        (SAME, "a", 4, "this is a selector"),
        (reverse, "a", 4, "knows no function"),
        (tokens, [1, "1"], 4, "print alike"),
        (tokens, [(1, 2)], 4, "cannot be a token"),
        (tokens, "a", 0, "whole number"),
    ],
)
def test_what_cannot_be_translated_is_refused(sop, vocab, max_len, message):
    with pytest.raises(rasp.RaspError, match=message):
        rasp.from_tracr(sop, vocab, max_len)
