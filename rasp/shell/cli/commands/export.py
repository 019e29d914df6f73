"""`rasp export`."""

from __future__ import annotations

from argparse import Namespace
from contextlib import suppress
from typing import TYPE_CHECKING

from rasp.errors import RaspError
from rasp.shell.arguments import Parser, given
from rasp.shell.display.terminal import Progress, say
from rasp.shell.language_options import add_language_options
from rasp.shell.languages import read_language
from rasp.shell.paths import suffix

if TYPE_CHECKING:
    from rasp.model import Model
    from rasp.program import Program


def add_arguments(parser: Parser) -> None:
    add_language_options(parser)
    parser.dialect()
    parser.destination("the folder (huggingface) or file (onnx) to write", "PATH", required=True)
    parser.add_argument(
        "--to", choices=["huggingface", "onnx"], help="default: onnx if PATH ends in .onnx, else huggingface"
    )
    parser.number("--max-len", "the longest word that the export takes")


def run(options: Namespace) -> None:
    target = options.to or ("onnx" if suffix(options.destination) == ".onnx" else "huggingface")
    language = read_language(options)
    with Progress("exporting"):
        if language.notation == "model":
            if options.alphabet is not None:
                raise RaspError("--alphabet is for a program, and a model file has its own")
            model = language.value
        else:
            model = _compiled(language.program(options.dialect, options.max_len), target, options)
        model.export(options.destination, target, **given(options, "output", "max_len"))
    say(f"wrote {options.destination}")


def _compiled(program: Program, target: str, options: Namespace) -> Model:
    """For Hugging Face, max_len is the checkpoint's own length: a longer one would leave less room for rounding."""
    from rasp.export.choices import USUAL_LENGTH
    from rasp.runners import runner_of

    output = None if options.output == "next" and runner_of(program).halt is not None else options.output

    def up_to(max_len: int | None) -> Model:
        return program.compile("hard" if target == "onnx" else "softmax", max_len, "float64", options.alphabet, output)

    if target == "onnx" or options.max_len is not None:
        return up_to(options.max_len)
    try:
        return up_to(USUAL_LENGTH)
    except RaspError:
        with suppress(RaspError):
            return up_to(None)
        raise
