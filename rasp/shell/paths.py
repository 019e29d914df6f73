"""What a path on the command line holds, and where a command's result goes."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from rasp.errors import RaspError, Source
from rasp.shell.display.terminal import Progress, say, warn, write

if TYPE_CHECKING:
    from rasp.model import Model
    from rasp.program import Program


def is_model(path: str) -> bool:
    """By its name or its first bytes: a length of less than 4 GB, then JSON. A pipe is not peeked at."""
    if path.lower().endswith(".safetensors"):
        return True
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return file.read(9)[4:] == b"\0\0\0\0{"
    return False


def read_program(path: str) -> Source:
    from rasp.builder.loading import similar_file
    from rasp.syntax import read_source

    try:
        return read_source(path)
    except RaspError as error:
        error.hint = error.hint if os.path.exists(path) else similar_file(path, "")
        raise


def open_program(path: str) -> Program:
    from rasp.program import checked

    if is_model(path):
        raise RaspError(f"{path} is a model file, and this takes a program", hint="give the .rasp file")
    with Progress("reading the program"):
        program = checked(read_program(path))
    for warning in program._built.warnings:
        warn(warning)
    return program


def open_either(path: str) -> Program | Model:
    if not is_model(path):
        return open_program(path)
    from rasp.model import load_model

    return load_model(path)


def with_output(program: Program, output: str | None) -> Program:
    return type(program)(replace(program._built, output=program._built.select(output))) if output else program


def suffix(path: str | None) -> str:
    return os.path.splitext(path or "")[1].lower()


def protect(destination: str | None, *sources: str | None) -> None:
    """Refuses to write a result that is no program over what it is made from, or over any program."""
    for source in filter(None, sources):
        with suppress(OSError):
            if destination and os.path.isfile(source) and os.path.samefile(source, destination):
                raise RaspError(f"-o would overwrite {source}, which this command reads", hint="choose another name")
    if destination and suffix(destination) == ".rasp" and os.path.isfile(destination) and not is_model(destination):
        raise RaspError(f"-o would overwrite the program {destination}", hint="choose another name")


def deliver(text: str, destination: str | None) -> None:
    """To that file, or else to standard output."""
    from rasp.files import write_atomically

    text = text.removesuffix("\n") + "\n"
    if destination in (None, "-"):
        write(text)
    elif destination is not None:
        write_atomically(destination, text.encode(errors="backslashreplace"))
        say(f"wrote {destination}")
