import pytest

from rasp.proofs.finite_state import piecewise


@pytest.fixture(params=["whole", "by token"])
def splitting(request, monkeypatch):
    """Small machines are never split, so the second run splits them all."""
    if request.param == "by token":
        monkeypatch.setattr(piecewise, "WHOLE_STATES", 1)
