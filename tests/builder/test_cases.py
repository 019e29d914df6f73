import re

import pytest

import rasp
from tests.support.cases import assert_runs, assert_same, cases
from tests.support.snapshots import refusal


@pytest.mark.parametrize("case", cases("notation"))
def test_the_papers_notation(case):
    program = rasp.parse(case["source"])
    assert (program.info.dialect, program.info.depth) == (case["dialect"], case["depth"])
    assert_runs(program, case["runs"])


@pytest.mark.parametrize("case", cases("rejected"))
def test_refusals_name_their_line_and_cause(case):
    error = refusal(case["source"])
    assert error.line == case["line"]
    said = iter(re.findall(r"\w+", f"{error.message} {error.hint}"))
    assert all(word in said for word in re.findall(r"\w+", case["cause"])), "the cause's words, in their order"


@pytest.mark.parametrize("case", cases("classic"))
def test_classic_programs(case):
    if case.get("error"):
        with pytest.raises(rasp.RaspError):
            rasp.parse(case["source"]).run(case["input"], output="result")
    else:
        assert_same(rasp.parse(case["source"]).run(case["input"], output="result"), case["expected"])


def test_python_hears_of_a_grouping_that_is_not_its_own():
    with pytest.warns(UserWarning, match=r"\(not tokens\)"):
        rasp.parse('y = not tokens == "a";')
