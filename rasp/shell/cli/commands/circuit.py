"""`rasp circuit`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from rasp.errors import RaspError
from rasp.shell.arguments import Parser, at_most_one, given
from rasp.shell.display.tables import aligned, json_line
from rasp.shell.display.terminal import Progress
from rasp.shell.language_options import add_language_options
from rasp.shell.languages import Language, read_language
from rasp.shell.paths import deliver, suffix

if TYPE_CHECKING:
    from rasp.circuits import Circuit

_LENGTHS = (4, 8, 16, 32)
_FORMS = {".dot": "dot", ".gv": "dot", ".v": "verilog", ".sv": "verilog", ".json": "json", ".jsonl": "json"}


def add_arguments(parser: Parser) -> None:
    add_language_options(parser)
    parser.dialect()
    parser.number("--length", "the words' lengths; default: 4 8 16 32", nargs="+")
    parser.flag("--dot", help="print the circuit for Graphviz")
    parser.flag("--verilog", help="print the circuit as a Verilog module")
    parser.flag("--json", help="print a line of JSON per length")
    parser.destination("write it to a file; .dot, .v and .json choose the format")


def run(options: Namespace) -> None:
    form = at_most_one(options, "dot", "verilog", "json") or _FORMS.get(suffix(options.destination))
    language = read_language(options)
    lengths = options.length or ([language.value.length] if language.notation == "circuit" else _LENGTHS)
    if form in ("dot", "verilog") and len(lengths) != 1:
        raise RaspError("a circuit is for words of one length", hint="choose it, as in --length 8")
    build = _builder(language, max(lengths), options)
    rows = []
    with Progress("building") as progress:
        for length in lengths:
            progress.text = f"building the circuit for length {length:,}"
            made = build(length)
            sizes = {"length": length, "class": made.family, "depth": made.depth, "gates": made.size}
            rows.append(sizes | made.gate_counts | {"wires": made.wire_count})
    if form is None:
        cells = [[value if isinstance(value, str) else f"{value:,}" for value in row.values()] for row in rows]
        text = "\n".join(aligned([list(rows[0]), *cells], numbers=True))
    elif form == "json":
        text = "\n".join(map(json_line, rows))
    else:
        text = made.to_dot() if form == "dot" else made.to_verilog()
    deliver(text, options.destination)


def _builder(language: Language, longest: int, options: Namespace) -> Callable[[int], Circuit]:
    """What gives the circuit for a length. A model's is read off its tensors, and a BLIF file is one already."""
    if language.notation not in ("model", "circuit"):
        program = language.program(options.dialect, longest)
        return partial(program.to_circuit, output=options.output, alphabet=options.alphabet)
    for flag in given(options, "dialect", "output", "alphabet"):
        raise RaspError(f"--{flag} is for a program or a language, and {language.title} is a {language.notation}")
    if language.notation == "model":
        return partial(language.value.to_circuit)
    if set(options.length or ()) - {language.value.length}:
        raise RaspError(f"{language.title} reads words of {language.value.length:,} tokens", hint="leave out --length")
    return lambda _: language.value
