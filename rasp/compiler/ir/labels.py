"""Puts labels together so that each can be read in only one way."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence

from rasp.compiler.provenance import Purpose
from rasp.graph.built import Built
from rasp.words import Atom

_MOST_NAMED = 4


def own_names(built: Built) -> set[str]:
    """Those that the program has given to sequences of its own."""
    is_word = "tokens" in built.sequences and built.sequences["tokens"].node is built.graph.token
    return set(built.sequences) - ({"tokens"} if is_word else set())


def built_in_label(label: str, names: Container[str]) -> str:
    """In a program that defines `start`, that name means the program's."""
    return f"{label} (built in)" if re.split(r"\W", label)[0] in names else label


def operand_label(purpose: Purpose) -> str:
    """A quotation needs brackets before `^2` or `=a`, which would otherwise go with its last operand."""
    return f"({purpose.label})" if purpose.written and ": " in purpose.label else purpose.label


def members_label(name: str, members: Sequence[Atom]) -> str:
    """The one value "a|b" is quoted, so that it does not pass for two."""
    texts = [str(member) for member in members[:_MOST_NAMED]]
    texts = [f'"{text}"' if text == "..." or (len(text) > 1 and "|" in text) else text for text in texts]
    return f"{name}={'|'.join(texts + ['...'] * (len(members) > _MOST_NAMED))}"
