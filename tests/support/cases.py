"""The sample programs of tests/cases."""

import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent.parent / "cases"


def cases(name, keep=lambda case: True):
    read = map(json.loads, (FOLDER / f"{name}.jsonl").read_text(encoding="utf-8").splitlines())
    return [pytest.param(case, id=case["name"]) for case in read if keep(case)]


def assert_same(values, expected):
    """1, 1.0 and True are equal, and fractions agree to 1e-9."""
    values = values.tolist()
    assert len(values) == len(expected)
    for value, wanted in zip(values, expected):
        assert value == wanted or (not isinstance(value, str) and value == pytest.approx(wanted, abs=1e-9)), values


def assert_runs(runner, runs):
    for run in runs:
        if "accept" in run:
            assert runner.accepts(run["input"]) == run["accept"], run
        if "output" in run:
            assert_same(runner.run(run["input"]), run["output"])
