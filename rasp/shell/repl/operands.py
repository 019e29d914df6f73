"""The names, words and paths that follow a colon command."""

from __future__ import annotations

import os

from rasp.errors import RaspError
from rasp.shell.arguments import Parser


def add_name_and_word(parser: Parser) -> None:
    parser.positional("arguments", "the output by default, and the running example", "NAME", nargs="*", default=[])


def name_and_word(arguments: list[str], takes_word: bool = True) -> tuple[str | None, str | None]:
    words = [text for text in arguments if takes_word and text[0] in '"[']
    names = [text for text in arguments if text not in words]
    if len(words) > 1 or len(names) > 1 or not all(name.isidentifier() for name in names):
        wanted = "a name, a word in quotes, or both" if takes_word else "one name"
        raise RaspError(f"this command takes {wanted}, not `{' '.join(arguments)}`")
    return next(iter(names), None), next(iter(words), None)


def unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text


def typed_path(text: str) -> str:
    return os.path.expanduser(unquoted(text))
