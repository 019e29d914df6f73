"""messages.txt holds each source beside its message. `python -m tests.syntax.test_messages` rewrites the messages."""

from pathlib import Path

import pytest

from tests.support.snapshots import refusal, rewrite, snapshots

SNAPSHOTS = Path(__file__).with_name("messages.txt")


@pytest.mark.parametrize("source, message", snapshots(SNAPSHOTS))
def test_message_is_as_recorded(source, message):
    assert str(refusal(source)) == message


if __name__ == "__main__":
    rewrite(SNAPSHOTS)
