import runpy
import sys
from types import ModuleType
from xml.etree import ElementTree

import numpy as np
import pytest

import rasp
from tests.data.languages import EXAMPLES, balanced, language, texts
from tests.support.extras import require

DYCK = language("dyck1")[0]


def each(function):
    return lambda words: [function(word) for word in texts(words)]


def test_a_right_function_scores_one_and_has_no_counterexample():
    result = rasp.evaluate(DYCK, each(balanced), [10, 4, 7], count=40)
    assert result.accuracy == {10: 1, 4: 1, 7: 1} and result.counterexample is None
    assert result.one_sided == {7: False} and "only rejected words" in str(result)


def test_the_sets_are_balanced_and_come_one_length_at_a_time():
    def constant(words):
        assert len(words) <= 30 and len(set(map(len, words))) == 1
        return np.ones(len(words), int)

    result = rasp.evaluate(DYCK, constant, range(10, 31, 10), count=30)
    assert result.accuracy == {10: 0.5, 20: 0.5, 30: 0.5}
    assert (result.counterexample, result.expected) == (["("], False)


def test_near_misses_catch_a_function_that_only_counts():
    result = rasp.evaluate(DYCK, each(lambda word: word.count("(") * 2 == len(word)), [60])
    assert 0.5 < result.accuracy[60] < 1 and result.counterexample == [")", "("]


def test_a_counterexample_is_shrunk_inside_a_sparse_language():
    result = rasp.evaluate(DYCK, each(lambda word: balanced(word) and "(" * 7 not in word), [100], count=60)
    assert (texts([result.counterexample]), result.expected) == (["(" * 7 + ")" * 7], True)


def test_the_same_seed_gives_the_same_result():
    first, second = (rasp.evaluate(DYCK, each(lambda word: word[-1] == ")"), [20], 50, seed=5) for _ in range(2))
    assert first == second


@pytest.mark.parametrize(
    ("predict", "lengths", "message"),
    [
        (lambda words: True, [4], "for each word of a list"),
        (lambda words: [True], [4], "gave 1 verdicts for 200 words"),
        (lambda words: [0.7] * len(words), [4], "True, False, 1 or 0"),
        (lambda words: np.ones((len(words), 2)), [4], "True, False, 1 or 0"),
        (DYCK, [4], "must be a function"),
        (each(balanced), 4, "a list or a range"),
        (each(balanced), [], "no lengths"),
        (each(balanced), [0], "a length"),
    ],
)
def test_refusals(predict, lengths, message):
    with pytest.raises(rasp.RaspError, match=message):
        rasp.evaluate(DYCK, predict, lengths)


def test_it_plots_itself(tmp_path):
    require("matplotlib")
    result = rasp.evaluate(DYCK, lambda words: [False] * len(words), [4, 2, 3], count=8)
    ax = result.plot(tmp_path / "plot.svg")
    assert ax.lines[0].get_xydata().tolist() == [[2, 0.5], [3, 1], [4, 0.5]]
    assert ElementTree.parse(tmp_path / "plot.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize("absent", ["torch", "matplotlib.figure"])
def test_the_experiment_says_what_to_install(monkeypatch, absent):
    monkeypatch.setitem(sys.modules, "torch", ModuleType("torch"))
    monkeypatch.setitem(sys.modules, absent, None)
    with pytest.raises(SystemExit, match=rf"{absent}.*pip install"):
        runpy.run_path(str(EXAMPLES / "length_generalisation.py"), run_name="__main__")


def test_the_experiment_runs(tmp_path, monkeypatch, capsys):
    require("torch"), require("matplotlib")
    options = ["(ab)*", "--steps", "10", "--seeds", "1", "--longest", "32", "--plot", tmp_path / "plot.svg"]
    monkeypatch.setattr("sys.argv", ["experiment", *map(str, options)])
    runpy.run_path(str(EXAMPLES / "length_generalisation.py"), run_name="__main__")
    report = capsys.readouterr().out
    assert "(ab)* is in C-RASP" in report and "compiled         1.000 1.000 1.000  none" in report
    assert "trained, seed 0" in report and (tmp_path / "plot.svg").exists()
