import random

import pytest

import rasp
from tests.compiler.agreement import first_difference, long_words, short_words, textbook
from tests.support.cases import assert_runs, assert_same, cases

both_attentions = pytest.mark.parametrize("attention", ["hard", "softmax"])


def assert_equal_on_many_words(program, model, output=None):
    """Words on which the program has a fault are left out."""
    alphabet, runs = model.alphabet, []
    for word in [*short_words(alphabet, 30), *long_words(random.Random(0), alphabet, min(model.max_len or 64, 64))]:
        try:
            runs.append((word, program.run(word, output=output).tolist(), textbook(model, word)))
        except rasp.RaspError:
            continue
    assert runs
    assert first_difference(model, runs) is None


@both_attentions
@pytest.mark.parametrize("case", cases("notation"))
def test_the_papers_notation(case, attention):
    program = rasp.parse(case["source"])
    model = program.compile(attention, max_len=64 if case["dialect"] == "rasp" else None)
    assert_runs(model, case["runs"])
    assert_equal_on_many_words(program, model)


@both_attentions
@pytest.mark.parametrize("case", cases("miscompiled"))
def test_programs_that_other_compilers_get_wrong(case, attention):
    program = rasp.parse(case["source"])
    model = program.compile(attention, max_len=64, alphabet=case["alphabet"])
    assert_runs(model, case["runs"])
    assert_equal_on_many_words(program, model)


@both_attentions
@pytest.mark.parametrize("case", cases("classic", lambda case: case["name"].startswith("algo_")))
def test_classic_algorithms(case, attention):
    program = rasp.parse(case["source"])
    model = program.compile(attention, max_len=32, alphabet=list(dict.fromkeys(case["input"])), output="result")
    assert_same(model.run(case["input"]), case["expected"])
    assert_equal_on_many_words(program, model, "result")
