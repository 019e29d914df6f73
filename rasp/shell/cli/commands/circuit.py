"""`rasp circuit`."""

from __future__ import annotations

from argparse import Namespace

from rasp.errors import RaspError
from rasp.shell.arguments import Parser, at_most_one
from rasp.shell.display.tables import aligned, json_line
from rasp.shell.display.terminal import Progress
from rasp.shell.language_options import add_language_options
from rasp.shell.languages import read_language
from rasp.shell.paths import deliver, suffix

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
    lengths = options.length or _LENGTHS
    if form in ("dot", "verilog") and len(lengths) != 1:
        raise RaspError("a circuit is for words of one length", hint="choose it, as in --length 8")
    program = read_language(options).program(options.dialect, max(lengths))
    rows = []
    with Progress("building") as progress:
        for length in lengths:
            progress.text = f"building the circuit for length {length:,}"
            made = program.to_circuit(length, output=options.output, alphabet=options.alphabet)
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
