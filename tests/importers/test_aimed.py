"""Functions with too many arguments to try them all, which a sample alone would get wrong; and a lost parameter."""

import pytest

import rasp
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
