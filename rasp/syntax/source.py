"""Program text, from a file or a string."""

from __future__ import annotations

import os

from rasp.errors import RaspError, Source
from rasp.files import is_model

MAX_SOURCE_LENGTH = 5_000_000


def text_source(text: str, name: str = "<string>") -> Source:
    if not isinstance(text, str):
        raise RaspError(f"a program is text, not {type(text).__name__}")
    if len(text) > MAX_SOURCE_LENGTH:
        raise RaspError(f"{name} is longer than the limit of {MAX_SOURCE_LENGTH:,} characters")
    return Source(name, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def read_source(path: str | os.PathLike[str]) -> Source:
    if not isinstance(path, str | os.PathLike):
        raise RaspError(f"a path is a string, not {type(path).__name__}")
    name = os.fspath(path)
    if os.path.isfile(name) and is_model(name):
        raise RaspError(f"{name} is a model file, not a program", hint="in Python, `rasp.load_model` reads it")
    try:
        with open(name, encoding="utf-8") as file:
            return text_source(file.read(MAX_SOURCE_LENGTH + 1), name)
    except UnicodeDecodeError as error:
        message = f"{name} is not UTF-8 text: it holds the byte 0x{error.object[error.start]:02X}"
        raise RaspError(message, hint="save the program with the encoding UTF-8") from None
    except (OSError, ValueError) as error:
        raise RaspError(f"cannot read {name}: {getattr(error, 'strerror', error)}") from None
