"""What a path on the command line holds, and where a command's result goes."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from rasp.errors import RaspError, Source
from rasp.files import is_model
from rasp.shell.arguments import fixed_point_flag
from rasp.shell.display.terminal import Progress, note, say, warn, write

if TYPE_CHECKING:
    from rasp.model import Model
    from rasp.program import Program
    from rasp.runners import Runner

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


def read_program(path: str, define: Mapping[str, object] | None = None) -> Source:
    from rasp.builder import with_parameters
    from rasp.builder.loading import similar_file
    from rasp.syntax import read_source

    try:
        return with_parameters(read_source(path), define)
    except RaspError as error:
        if not os.path.exists(path):
            is_pattern = any(sign in path for sign in "()|") or path.endswith("*")
            as_program = "this takes a program's file, which `rasp synthesize PATTERN -o FILE.rasp` writes"
            error.hint = as_program if is_pattern and not suffix(path) else similar_file(path, "")
        raise


def open_program(path: str, define: Mapping[str, object]) -> Program:
    if is_model(path):
        raise RaspError(f"{path} is a model file, and this takes a program", hint="give the .rasp file")
    return checked_program(read_program(path, define))


def checked_program(source: Source) -> Program:
    from rasp.program import checked
    from rasp.runners import runner_of

    with Progress("reading the program"):
        program = checked(source)
    for warning in runner_of(program).built.warnings:
        warn(warning)
    return program


def open_either(path: str, define: Mapping[str, object] | None = None) -> Program | Model:
    if not is_model(path):
        return open_program(path, define or {})
    from rasp.model import load_model

    if define:
        raise RaspError(f"--define is for a program, and {path} is a model file", hint="give it to `rasp compile`")
    return load_model(path)


def with_output(program: Program, output: str | None) -> Program:
    """It refuses a program that has no such sequence, or none at all."""
    from rasp.runners import runner_of

    built = runner_of(program).built
    return type(program)(replace(built, output=built.select(output or None)))


def open_runner(path: str, output: str | None, options: Namespace) -> Runner:
    """A model runs in the fixed point that the options ask for, and a note says if it is outside its guarantee."""
    from rasp.model import Model
    from rasp.runners import runner_of

    if not is_model(path):
        program = open_program(path, options.define)
        if flag := fixed_point_flag(options):
            raise RaspError(
                f"{flag} rounds a model's numbers, and this is a program",
                hint=f"compile it first: rasp compile {path} -o model.safetensors",
            )
        return runner_of(with_output(program, output))
    model = open_either(path, options.define)
    assert isinstance(model, Model)
    runner = runner_of(model).with_output(output)
    runner = runner.in_fixed_point(options.precision, options.integer_bits)
    for caveat in runner.caveats():
        note(caveat)
    return runner


def suffix(path: str | None) -> str:
    return os.path.splitext(path or "")[1].lower()


def protect(destination: str | None, *sources: str | None, programs: bool = True) -> None:
    """Refuses a destination that is one of the command's inputs and, with `programs`, any existing .rasp program."""
    for source in filter(None, sources):
        with suppress(OSError):
            if destination and os.path.isfile(source) and os.path.samefile(source, destination):
                raise RaspError(f"-o would overwrite {source}, which this command reads", hint="choose another name")
    if not programs or not destination:
        return
    if suffix(destination) in (".rasp", ".cr") and os.path.isfile(destination) and not is_model(destination):
        raise RaspError(f"-o would overwrite the program {destination}", hint="choose another name")


def refuse_cr(destination: str | None) -> None:
    """Nothing is written in the notation of `.cr` files, so a file of that name could not be read back."""
    if suffix(destination) == ".cr":
        message = f"{destination} would be read in the notation of .cr files, which rasp does not write"
        raise RaspError(message, hint="end the name of a program with .rasp")


def deliver(text: str, destination: str | None) -> None:
    """Writes a command's result to the file that -o names, or else to standard output."""
    from rasp.files import write_atomically

    refuse_cr(destination)
    text = text.removesuffix("\n") + "\n"
    if destination in (None, "-"):
        write(text)
    elif destination is not None:
        write_atomically(destination, text.encode(errors="backslashreplace"))
        say(f"wrote {destination}")
