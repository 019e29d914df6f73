import pytest

from rasp import words
from rasp.interpreter import attention, column, interpreter, ranges, scans, selection


@pytest.fixture(params=["as on short words", "as on long words", "as in large programs"])
def every_path(request, monkeypatch):
    """The literal evaluator is too slow for the lengths at which the fast paths start, so start them at once."""
    if request.param == "as in large programs":
        monkeypatch.setattr(interpreter, "LARGE_PROGRAM", 0)
    if request.param == "as on long words":
        monkeypatch.setattr(selection, "FEW_PAIRS", 0)
        monkeypatch.setattr(selection, "PAIRS_PER_INDEX", 0)
        monkeypatch.setattr(selection, "WIDE", 3)
        monkeypatch.setattr(selection, "FEW_CLASSES", 3)
        monkeypatch.setattr(ranges, "BLOCK", 40)
        monkeypatch.setattr(column, "_BRANCH_FREE_FROM", 0)
        monkeypatch.setattr(attention, "_KEPT_UP_TO", 0)
        monkeypatch.setattr(attention, "_BY_CLASS_FROM", 1)
        monkeypatch.setattr(interpreter, "LONG_WORD", 0)
        monkeypatch.setattr(scans, "CARRY_FROM", 0)
        monkeypatch.setattr(scans, "_STRETCH", 4)
        monkeypatch.setattr(words, "_LONG_TEXT", 0)
