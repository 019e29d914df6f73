"""Boolean circuits for words of one length, as users hold them."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rasp.alphabets import spelled
from rasp.automata.dot import quoted
from rasp.circuits.gates import FALSE, FIRST_INPUT, TRUE, Gate
from rasp.circuits.logic import Cases
from rasp.errors import RaspError
from rasp.words import Atom, Word, read_words

_KINDS = ("not", "and", "or", "majority")
_BLOCK_CELLS = 1 << 26
_TERMS_PER_LINE = 8


class Circuit:
    """There is an input for each position and token. A Boolean sequence has an output for each position; any other
    has one for each position and each value that it may take there. One from a file has the outputs that it names.

    A majority gate is on where more than half of its inputs are. It may read a wire, or a constant, several times.
    """

    def __init__(
        self,
        alphabet: tuple[Atom, ...],
        gates: Sequence[Gate],
        outputs: Sequence[Cases],
        boolean: bool,
        ports: tuple[Sequence[str], Sequence[str]] | None = None,
    ) -> None:
        """Keeps the gates that the outputs need. A Boolean sequence has only the case True.

        `ports` names the positions and the outputs. Without it there are as many of the one as of the other.
        """
        self.alphabet = alphabet
        self.length = len(ports[0] if ports else outputs)
        self._ports = ports
        self._boolean = boolean
        self._first_gate = first = FIRST_INPUT + self.length * len(alphabet)
        needed = {wire for cases in outputs for _, wire in cases}
        for wire in reversed(range(first, first + len(gates))):
            if wire in needed:
                needed.update(gates[wire - first].inputs)
        kept = sorted(needed.union(range(first)))
        number = {wire: new for new, wire in enumerate(kept)}.__getitem__
        self._gates = [
            (gate := gates[wire - first])._replace(inputs=tuple(map(number, gate.inputs))) for wire in kept[first:]
        ]
        self._outputs = [(i, value, number(wire)) for i, cases in enumerate(outputs) for value, wire in cases]

    @property
    def gates(self) -> Sequence[Gate]:
        """Each after those that it reads. Their wires are numbered in this order, after the inputs."""
        return self._gates

    @property
    def outputs(self) -> list[int]:
        """The wire of each output."""
        return [wire for _, _, wire in self._outputs]

    @property
    def input_names(self) -> list[str]:
        """For each position."""
        return list(self._ports[0]) if self._ports else [f"x[{i}]" for i in range(self.length)]

    @property
    def output_names(self) -> list[str]:
        if self._ports:
            return list(self._ports[1])
        return [f"y[{i}]" if self._boolean else f"y[{i}] = {spelled(value)}" for i, value, _ in self._outputs]

    @property
    def size(self) -> int:
        """The number of gates."""
        return len(self._gates)

    @property
    def gate_counts(self) -> dict[str, int]:
        """How many "not", "and", "or" and "majority" gates there are."""
        counts = Counter(gate.kind for gate in self._gates)
        return {kind: counts[kind] for kind in _KINDS}

    @property
    def wire_count(self) -> int:
        return sum(sum(gate.repeats) or len(gate.inputs) for gate in self._gates)

    @property
    def family(self) -> str:
        """ "TC0" if it has a majority gate, and otherwise "AC0"."""
        return "TC0" if self.gate_counts["majority"] else "AC0"

    @cached_property
    def depth(self) -> int:
        """The most gates on a path from an input to an output, `not` gates included."""
        depths = [0] * self._first_gate
        for gate in self._gates:
            depths.append(1 + max(map(depths.__getitem__, gate.inputs)))
        return max(depths)

    def run(self, word: Word) -> NDArray[Any]:
        """One value per position, or for a circuit from a file, per output."""
        return self.run_batch([word])[0]

    def run_batch(self, words: Iterable[Word]) -> list[NDArray[Any]]:
        bits = self.output_bits(words)
        if self._boolean:
            return list(bits.T)
        chosen = np.zeros((self.length, bits.shape[1]), int)
        for index, (position, _, _) in enumerate(self._outputs):
            chosen[position, bits[index]] = index
        values = [value for _, value, _ in self._outputs] or [0]
        array = np.array(values)
        # One dtype may not hold them all: 1 beside "a" becomes "1", and 2^53 + 1 beside 0.5 is rounded.
        kept = all(held == value or value != value for held, value in zip(array.tolist(), values))
        return list((array if kept else np.array(values, object))[chosen.T])

    def accepts(self, word: Word) -> bool:
        return bool(self.accepts_batch([word])[0])

    def accepts_batch(self, words: Iterable[Word]) -> NDArray[np.bool_]:
        if not self._boolean:
            raise RaspError("the circuit's output is not Boolean", hint="use `run`")
        return np.asarray(self.output_bits(words)[-1])

    def output_bits(self, words: Iterable[Word]) -> NDArray[np.bool_]:
        """A row per output and a column per word."""
        if isinstance(words, str) or not isinstance(words, Iterable):
            raise RaspError(f"a batch is a list of words, not {type(words).__name__}")
        read = read_words(words, self.alphabet)
        if len(wrong := read.lengths[read.lengths != self.length]):
            raise RaspError(f"the circuit reads words of length {self.length:,}, and this one has {wrong[0]:,} tokens")
        codes = read.codes.reshape(-1, self.length)
        blocks = 1 + len(codes) * (self._first_gate + self.size) // _BLOCK_CELLS
        return np.hstack([self._evaluate_block(block) for block in np.array_split(codes, blocks)])

    def _evaluate_block(self, codes: NDArray[Any]) -> NDArray[np.bool_]:
        wires = np.zeros((self._first_gate + self.size, len(codes)), bool)
        wires[TRUE] = True
        wires[FIRST_INPUT + np.arange(self.length) * len(self.alphabet) + codes, np.arange(len(codes))[:, None]] = True
        for wire, gate in enumerate(self._gates, self._first_gate):
            inputs = wires.take(gate.inputs, axis=0)
            if gate.kind == "majority":
                wires[wire] = np.array(gate.repeats) @ inputs > sum(gate.repeats) // 2
            elif gate.kind == "not":
                wires[wire] = ~inputs[0]
            else:
                wires[wire] = inputs.all(axis=0) if gate.kind == "and" else inputs.any(axis=0)
        return wires[self.outputs]

    def to_dot(self) -> str:
        """An edge's label says how many times a majority gate reads that wire."""
        read = {wire for gate in self._gates for wire in gate.inputs} | set(self.outputs)
        labels = ["0", "1", *(f"{name} = {spelled(token)}" for name in self.input_names for token in self.alphabet)]
        lines = ["digraph circuit {", "  rankdir=BT;"]
        lines += [f"  w{wire} [shape=box, label={quoted(text)}];" for wire, text in enumerate(labels) if wire in read]
        for wire, gate in enumerate(self._gates, self._first_gate):
            lines.append(f"  w{wire} [label={gate.kind}];")
            for source, times in zip(gate.inputs, gate.repeats or [1] * len(gate.inputs)):
                lines.append(f"  w{source} -> w{wire}{f' [label={times}]' if times > 1 else ''};")
        for index, (text, wire) in enumerate(zip(self.output_names, self.outputs)):
            lines += [f"  y{index} [shape=box, peripheries=2, label={quoted(text)}];", f"  w{wire} -> y{index};"]
        return "\n".join([*lines, "}", ""])

    def to_verilog(self) -> str:
        """A Verilog-2001 module, `circuit`. Its opening comment says what each bit stands for."""
        return "".join(f"{line}\n" for line in self._verilog())

    def _verilog(self) -> Iterator[str]:
        width = len(self.alphabet)
        yield f"// Words of length {self.length}. x[{width}*i + k] says whether position i holds token k."
        yield from (f"// token {k}: {json.dumps(token)}" for k, token in enumerate(self.alphabet))
        ports = f"input [{self.length * width - 1}:0] x, output [{len(self._outputs) - 1}:0] y"
        if self._boolean:
            yield f"// y[i] is the output{'' if self._ports else ' at position'} i, and accept is the last of them."
            if self._ports:
                yield from (f"// position {i}: {json.dumps(name)}" for i, name in enumerate(self.input_names))
                yield from (f"// y[{i}]: {json.dumps(name)}" for i, name in enumerate(self.output_names))
            ports += ", output accept"
        else:
            for index, (position, value, _) in enumerate(self._outputs):
                yield f"// y[{index}]: position {position} holds {json.dumps(value)}"
        yield f"module circuit({ports});"
        for wire, gate in enumerate(self._gates, self._first_gate):
            yield f"  wire {self._name(wire)} = {self._expression(gate)};"
        yield from (f"  assign y[{index}] = {self._name(wire)};" for index, (_, _, wire) in enumerate(self._outputs))
        if self._boolean:
            yield f"  assign accept = y[{len(self._outputs) - 1}];"
        yield "endmodule"

    def _name(self, wire: int) -> str:
        if wire in (FALSE, TRUE):
            return f"1'b{wire}"
        return f"x[{wire - FIRST_INPUT}]" if wire < self._first_gate else f"g{wire - self._first_gate}"

    def _expression(self, gate: Gate) -> str:
        names = list(map(self._name, gate.inputs))
        if gate.kind == "not":
            return f"~{names[0]}"
        if gate.kind != "majority":
            return f"{'&' if gate.kind == 'and' else '|'}{{{_wrapped(names, ',')}}}"
        total = sum(gate.repeats)
        sized = f"{total.bit_length()}'d"  # the sum is taken at the width of the widest operand
        terms = [name if times == 1 else f"{sized}{times} * {name}" for name, times in zip(names, gate.repeats)]
        return f"({_wrapped(terms, ' +')}) > {sized}{total // 2}"

    def __repr__(self) -> str:
        return f"<Circuit {self.family} length={self.length} depth={self.depth} size={self.size}>"


def _wrapped(terms: list[str], separator: str) -> str:
    lines = (
        f"{separator} ".join(terms[start : start + _TERMS_PER_LINE]) for start in range(0, len(terms), _TERMS_PER_LINE)
    )
    return f"{separator}\n    ".join(lines)
