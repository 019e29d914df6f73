"""Functions with too many arguments to try them all, which a sample alone would get wrong; and a lost parameter."""

import enum
import operator
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

import rasp
from tests.importers import stand_ins as t
from tests.importers.stand_ins import Map, Select, SelectorWidth, SequenceMap, indices, length


def guarded(size, place):
    try:
        return 1 if size == 3 and place == 1 else 0
    except:  # noqa: E722
        return 0


def test_a_bare_except_is_not_taken_for_the_formula():
    sop = SequenceMap(guarded, length, indices)
    assert rasp.from_tracr(sop, "a", 4).run("aaa").tolist() == [0, 1, 0]
    with pytest.raises(rasp.RaspError, match="too many for a table"):
        rasp.from_tracr(sop, "a", 1000)


def test_a_predicate_that_takes_none_with_one_key_is_not_missed():
    select = Select(indices, Map(lambda x: x or None, indices), lambda k, q: k == (0 if q is None else q))
    with pytest.raises(rasp.RaspError, match="too many for a table"):
        rasp.from_tracr(SelectorWidth(select), "a", 2000)


def test_a_parameter_is_not_replaced_by_a_line_that_reads_it_for_another_name():
    with pytest.raises(rasp.RaspError, match="sets it again"):
        rasp.parse("N = 5\nN, M = 1, N\ny(i) := i + N", define={"N": 7})


def inverse(size, place):
    try:
        return 1 / (size + place - 1)
    except ZeroDivisionError:
        return 0.0


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x, y: 1 if (x + y == 1) is True else 0, "tests identity"),
        (lambda x, y: (lambda: x is y)(), "tests identity"),
        (inverse, "exception handler"),
        (lambda x, y: inverse(x, y), "exception handler"),
        (lambda x, y: x + y == 1 and type(x) in (int,), "uses `type`"),
        (operator.is_, "uses `is_`"),
    ],
)
def test_what_could_tell_a_symbol_from_a_value_is_refused(function, reason):
    for sop in (SequenceMap(function, length, indices), SelectorWidth(Select(length, indices, function))):
        with pytest.raises(rasp.RaspError, match=reason):
            rasp.from_tracr(sop, "a", 400)


class Order(enum.Enum):
    BELOW = "<"

    def __call__(self, key, query):
        if key is None or query is None:
            raise ValueError
        return ORDERS[self](key, query)


ORDERS = {Order.BELOW: lambda key, query: key < query}
DOUBLE = Map(partial(operator.mul, 2), indices)


@pytest.mark.parametrize(
    "function", [Order.BELOW, lambda x, y: max(DOUBLE.f(y), 3) if x > y + 1 else -x, lambda x, y: (x is None) + y]
)
def test_plain_functions_are_translated_past_the_limit(function):
    sop = SequenceMap(function, length, indices)
    assert rasp.from_tracr(sop, "a", 400).run("aaaaa").tolist() == sop("aaaaa")


ALL = Select(indices, indices, lambda key, query: True)


@pytest.mark.parametrize(
    ("sop", "message"),
    [
        (t.ConstantSOp(3, True), "where a list belongs"),
        (SelectorWidth(t.ConstantSelector(3)), "raises on every value"),
        (Map(3, indices), "where a function belongs"),
        (Map(abs, ALL), "`inner` is a selector"),
        (SelectorWidth(indices), "`selector` is a sequence"),
        (SelectorWidth(t.SelectorNot(indices)), "`inner` is a sequence"),
        (t.Aggregate(ALL, ALL, 0), "`sop` is a selector"),
        *((t.Aggregate(ALL, Map(kind, indices), None), kind.__name__) for kind in (Fraction, complex, np.uint8)),
    ],
)
def test_malformed_expressions_and_odd_means_are_refused(sop, message):
    with pytest.raises(rasp.RaspError, match=message):
        rasp.from_tracr(sop, "a", 4)
