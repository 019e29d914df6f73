"""How a label names the values at which its dimension is 1."""

from __future__ import annotations

from collections.abc import Sequence

from rasp.words import Atom

_MOST_NAMED = 4


def members_label(name: str, members: Sequence[Atom]) -> str:
    """The one value "a|b" is quoted, so that it does not pass for two."""
    texts = [str(member) for member in members[:_MOST_NAMED]]
    texts = [f'"{text}"' if text == "..." or (len(text) > 1 and "|" in text) else text for text in texts]
    return f"{name}={'|'.join(texts + ['...'] * (len(members) > _MOST_NAMED))}"
