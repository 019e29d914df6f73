"""Reads combinational BLIF, as yosys writes it. A word has a token 0 or 1 for each input, in their order.

`.names a b y` defines the wire y by the rows that follow it. A row such as `1- 1` says that y is 1 where a is 1,
whatever b is. So a definition is an `or` of `and`s, negated if its rows end in 0.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from rasp.circuits.circuit import Circuit
from rasp.circuits.gates import FIRST_INPUT, Gates
from rasp.errors import RaspError, Source, Span

MAX_CHARACTERS = 20_000_000

_IGNORED = (".attr", ".param", ".cname", ".area", ".delay", ".wire_load_slope", ".input_arrival", ".output_required")
_FLATTEN = "have yosys flatten the design to plain gates: synth -flatten; write_blif"
_REFUSED = {
    ".latch": ("the circuit has a latch, so it is not combinational", "a circuit here has no state and no clock"),
    ".subckt": ("the circuit uses a cell or another model, and only `.names` can be read", _FLATTEN),
    ".gate": ("the circuit uses a library's gate, and only `.names` can be read", _FLATTEN),
    ".blackbox": ("the circuit is a black box, with no gates", _FLATTEN),
}


@dataclass
class _Cover:
    span: Span
    inputs: list[str]
    rows: list[str] = field(default_factory=list)
    value: str | None = None  # what its rows end in


def load_circuit(path: str | os.PathLike[str]) -> Circuit:
    """Reads the first model of a combinational BLIF file. Its last output is its verdict."""
    if not isinstance(path, str | os.PathLike):
        raise RaspError(f"`load_circuit` takes a path, not {type(path).__name__}")
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except (OSError, ValueError) as error:
        raise RaspError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if len(text) > MAX_CHARACTERS:
        raise RaspError(f"{path} is longer than the limit of {MAX_CHARACTERS:,} characters")
    return _Netlist(Source(str(path), text)).circuit()


def _statements(source: Source) -> Iterator[tuple[Span, list[str]]]:
    """The words of each line, without its comment. A backslash at the end joins the next line to it."""
    words: list[str] = []
    start = end = 0
    for line in f"{source.text}\n".split("\n"):
        code = line.partition("#")[0].rstrip()
        start, end = start if words else end, end + len(line) + 1
        words += code.removesuffix("\\").split()
        if words and not code.endswith("\\"):
            yield Span(source, start, end - 1), words
            words = []


class _Netlist:
    def __init__(self, source: Source) -> None:
        self._name = source.name
        self._inputs: dict[str, Span] = {}
        self._outputs: dict[str, Span] = {}
        self._covers: dict[str, _Cover] = {}
        cover = None
        for span, (keyword, *names) in _statements(source):
            if keyword in (".end", ".exdc") or (keyword == ".model" and self._outputs):
                break
            if keyword.startswith("."):
                cover = self._declare(span, keyword, names)
            elif cover:
                _add_row(cover, span, [keyword, *names])
            else:
                raise RaspError("this line is neither a BLIF command nor a row of a `.names`", span)

    def _declare(self, span: Span, keyword: str, names: list[str]) -> _Cover | None:
        """Gives the definition that the next rows belong to, if this begins one."""
        if keyword in _REFUSED:
            raise RaspError(_REFUSED[keyword][0], span, _REFUSED[keyword][1])
        if keyword == ".inputs":
            for name in names:
                self._inputs[self._new(name, span)] = span
        elif keyword == ".outputs":
            for name in names:
                if name in self._outputs:
                    hint = f"list it once, or copy it to another wire with `.conn {name} NEW`"
                    raise RaspError(f"the output `{name}` is listed twice", span, hint)
                self._outputs[name] = span
        elif keyword == ".names" and names:
            cover = self._covers[self._new(names[-1], span)] = _Cover(span, names[:-1])
            return cover
        elif keyword in (".conn", ".barbuf") and len(names) == 2:
            self._covers[self._new(names[1], span)] = _Cover(span, names[:1], ["1"], "1")
        elif keyword not in (".model", *_IGNORED):
            raise RaspError(f"this `{keyword}` cannot be read", span, "a circuit has .inputs, .outputs and .names")
        return None

    def _new(self, name: str, span: Span) -> str:
        if name in self._inputs or name in self._covers:
            raise RaspError(f"the wire `{name}` is defined twice", span)
        return name

    def circuit(self) -> Circuit:
        for ports, word in ((self._inputs, ".inputs"), (self._outputs, ".outputs")):
            if not ports:
                raise RaspError(f"{self._name} has no `{word}`", hint="a circuit is read from BLIF, as yosys writes it")
        gates = Gates(2 * len(self._inputs))
        wires = {name: FIRST_INPUT + 2 * place + 1 for place, name in enumerate(self._inputs)}
        for name in self._in_order():
            cover = self._covers[name]
            operands = [wires[operand] for operand in cover.inputs]
            rows = (
                [wire if bit == "1" else gates.negation(wire) for bit, wire in zip(row, operands) if bit != "-"]
                for row in cover.rows
            )
            wire = gates.any_of(map(gates.all_of, rows))
            wires[name] = gates.negation(wire) if cover.value == "0" else wire
        outputs = [((True, wires[name]),) for name in self._outputs]
        return Circuit(("0", "1"), list(gates.wires), outputs, True, (tuple(self._inputs), tuple(self._outputs)))

    def _in_order(self) -> list[str]:
        """The definitions that the outputs need, each after those that it reads."""
        readers, needed = dict(self._outputs), list(self._outputs)
        order: TopologicalSorter[str] = TopologicalSorter()
        for name in needed:
            if cover := self._covers.get(name):
                order.add(name, *cover.inputs)
                new = [operand for operand in dict.fromkeys(cover.inputs) if operand not in readers]
                readers |= dict.fromkeys(new, cover.span)
                needed += new
            elif name not in self._inputs:
                raise RaspError(f"nothing defines the wire `{name}`", readers[name])
        try:
            return [name for name in order.static_order() if name in self._covers]
        except CycleError as error:
            name = error.args[1][0]
            message = f"the wire `{name}` depends on itself, so the circuit is not combinational"
            raise RaspError(message, self._covers[name].span) from None


def _add_row(cover: _Cover, span: Span, words: list[str]) -> None:
    row, value = "".join(words[:-1]), words[-1]
    if len(row) != len(cover.inputs) or row.strip("01-") or value not in ("0", "1"):
        raise RaspError(f"a row here is {len(cover.inputs)} of 0, 1 and -, then a space, then 0 or 1", span)
    if cover.value not in (None, value):
        raise RaspError("the rows of one `.names` must all end in 1, or all in 0", span)
    cover.rows.append(row)
    cover.value = value
