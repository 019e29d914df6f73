"""`rasp decompile`."""

from __future__ import annotations

from argparse import Namespace

import rasp
from rasp.errors import RaspError
from rasp.shell.arguments import Parser
from rasp.shell.display.terminal import Progress
from rasp.shell.paths import deliver, open_either, protect


def add_arguments(parser: Parser) -> None:
    parser.positional("model", "a .safetensors file")
    parser.destination("write the program to a file")


def run(options: Namespace) -> None:
    protect(options.destination, options.model, programs=False)
    model = open_either(options.model)
    if not isinstance(model, rasp.Model):
        raise RaspError(f"{options.model} is a program, and this takes a model file", hint="`rasp compile` makes one")
    with Progress("reading the tensors"):
        program = rasp.decompile(model)
    deliver(program.source, options.destination)
