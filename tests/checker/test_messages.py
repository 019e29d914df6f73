"""messages.txt holds each source beside its message. `python -m tests.checker.test_messages` rewrites the messages."""

import json
import re
from pathlib import Path

import pytest

from tests.support.snapshots import refusal, rewrite, snapshots

SNAPSHOTS = Path(__file__).with_name("messages.txt")
REJECTED = [json.loads(line) for line in (SNAPSHOTS.parents[1] / "cases/rejected.jsonl").read_text().splitlines()]
DIALECT_CASES = [
    case for case in REJECTED if re.match("@dialect [bc]rasp", case["source"]) and "default" not in case["name"]
]


@pytest.mark.parametrize("source, message", snapshots(SNAPSHOTS))
def test_message_is_as_recorded(source, message):
    assert str(refusal(source)) == message


@pytest.mark.parametrize("case", DIALECT_CASES, ids=lambda case: case["name"])
def test_rejected_case_names_its_line_and_cause(case):
    error = refusal(case["source"])
    assert error.line == case["line"]
    assert case["cause"] in error.message


if __name__ == "__main__":
    rewrite(SNAPSHOTS)
