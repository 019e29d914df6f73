import pytest

from rasp import words
from rasp.interpreter import interpreter
from rasp.interpreter.attention import evaluator
from rasp.interpreter.columns import arrays
from rasp.interpreter.pairs import ranges, scans, search


@pytest.fixture(params=["as on short words", "as on long words", "as in large programs"])
def every_path(request, monkeypatch):
    """The literal evaluator is too slow for the lengths at which the fast paths start, so start them at once."""
    if request.param == "as in large programs":
        monkeypatch.setattr(interpreter, "LARGE_PROGRAM", 0)
    if request.param == "as on long words":
        monkeypatch.setattr(search, "FEW_PAIRS", 0)
        monkeypatch.setattr(search, "PAIRS_PER_INDEX", 0)
        monkeypatch.setattr(search, "WIDE", 3)
        monkeypatch.setattr(search, "FEW_CLASSES", 3)
        monkeypatch.setattr(ranges, "BLOCK", 40)
        monkeypatch.setattr(arrays, "_BRANCH_FREE_FROM", 0)
        monkeypatch.setattr(evaluator, "_KEPT_UP_TO", 0)
        monkeypatch.setattr(evaluator, "_BY_CLASS_FROM", 1)
        monkeypatch.setattr(evaluator, "_BEST_PAIRS_FROM", 0)
        monkeypatch.setattr(interpreter, "LONG_WORD", 0)
        monkeypatch.setattr(scans, "CARRY_FROM", 0)
        monkeypatch.setattr(scans, "_STRETCH", 4)
        monkeypatch.setattr(words, "_LONG_TEXT", 0)
