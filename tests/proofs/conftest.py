import pytest

from rasp.proofs import piecewise


@pytest.fixture(params=["whole", "by token"])
def splitting(request, monkeypatch):
    """Small machines are never split, so the second run splits them all."""
    if request.param == "by token":
        monkeypatch.setattr(piecewise, "WHOLE_STATES", 1)
