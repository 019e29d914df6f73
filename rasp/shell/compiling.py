"""`rasp compile`."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from typing import Any

from rasp.model import Model
from rasp.program import Program
from rasp.shell.paths import open_program, protect
from rasp.shell.tables import aligned, cell, report
from rasp.shell.terminal import DIFFERENT, DONE, Progress, note, say, say_all

_TOKENS_SHOWN = 16


def compile_(options: Namespace) -> int:
    protect(options.destination, options.program)
    program = open_program(options.program)
    with Progress("compiling"):
        model = program.compile(options.attention, options.max_len, options.dtype, options.alphabet, options.output)
    if not present(program, model, options.output, options):
        return DIFFERENT
    if options.destination is None:
        note("nothing was written: -o MODEL saves the model")
    return DONE


def present(program: Program, model: Model, output: str | None, options: Namespace) -> bool:
    """Reports on the model, and explains, verifies and saves it as asked. False if it differs from the program."""
    say_all(_report(model))
    if options.explain:
        say_all(_explanation(model))
    if options.verify:
        from rasp.shell.verifying import verify_compiled

        if not verify_compiled(program, model, output, options):
            note("the model differs from its program, so it was not written: this is a bug in rasp")
            return False
    if options.destination is not None:
        model.save(options.destination)
        say(f"wrote {options.destination}")
    return True


def _report(model: Model) -> list[str]:
    weights = model._weights
    weightings = Counter(head.weighting for layer in weights.layers for head in layer.heads)
    tokens = " ".join(map(cell, model.alphabet[:_TOKENS_SHOWN]))
    limit = "no limit: exact at every length" if model.max_len is None else f"{model.max_len:,} tokens, guaranteed"
    return report(
        {
            "layers": str(len(weights.layers)),
            "heads": f"{weightings.total()} ({', '.join(weightings)})" if weightings else "0",
            "width": str(weights.width),
            "parameters": f"{model.parameter_count:,} ({weights.dtype})",
            "alphabet": tokens + (f" ... ({len(model.alphabet):,})" if len(model.alphabet) > _TOKENS_SHOWN else ""),
            "max_len": limit,
        }
    )


def _explanation(model: Model) -> Iterator[str]:
    weights, explanation = model._weights, model.explanation
    assert explanation is not None
    rows = []
    for number, (layer, uses) in enumerate(zip(weights.layers, explanation["layers"])):
        for index, (head, served) in enumerate(zip(layer.heads, uses["heads"])):
            rows += _served(f"layer {number} head {index} ({head.weighting}, mask {head.mask})", served)
        rows += _served(f"layer {number} feed-forward", uses["ffn"])
    yield from ["", *aligned(rows)] if rows else []
    dimensions = enumerate(zip(weights.header["residual"], explanation["residual"]))
    yield ""
    yield from aligned([[f"dimension {number}", label, _place(use)] for number, (label, use) in dimensions])
    yield ""


def _served(part: str, uses: list[dict[str, Any]]) -> list[list[str]]:
    return [[part if index == 0 else "", use["name"], _place(use, True)] for index, use in enumerate(uses)]


def _place(use: dict[str, Any], with_text: bool = False) -> str:
    if use["line"] is None:
        return ""
    return f"line {use['line']}: {use['text']}" if with_text else f"line {use['line']}"
