"""`rasp check`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import asdict

from rasp.checker import Info, describe
from rasp.shell.paths import open_program
from rasp.shell.tables import json_line, report
from rasp.shell.terminal import say, say_all

_CLASSES = {"AC0": "inside AC⁰", "TC0": "inside TC⁰"}


def check(options: Namespace) -> None:
    program = open_program(options.program)
    built = program._built
    output = built.output if options.output is None else built.select(options.output)
    info = program.info if output is None or options.output is None else describe(built, output.node)
    decoder = built.next is not None and options.output is None
    if options.json:
        record = asdict(info) | {"options": sorted(info.options)}
        say(json_line(record | {"output": output and output.name, "decoder": decoder}))
    elif output is None:
        say(f"{options.program} has no errors, and defines no sequence")
    else:
        say_all(info_report(output.name, info, decoder))


def info_report(name: str, info: Info, decoder: bool = False) -> list[str]:
    unknown = "not bounded by one step: it is a decoder" if decoder else "no bound is known"
    return report(
        {
            "output": name,
            "dialect": info.dialect,
            "options": ", ".join(sorted(info.options)) or "none",
            "depth": str(info.depth),
            "causal": "yes" if info.causal else "no",
            "attention": info.attention,
            "language": ", ".join(_CLASSES.get(name, name) for name in info.classes) or unknown,
        }
    )
