"""A circuit as a program. One attention fetches each input to every position, and the gates are then position-wise.

So the program has depth 1, every position holds the same values, and a model has a feed-forward block for at most each
level of gates.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from rasp.alphabets import spelled
from rasp.circuits import Circuit
from rasp.circuits.gates import FIRST_INPUT, Gate
from rasp.errors import Origin, RaspError, Source, Span
from rasp.graph.built import Binding, Built
from rasp.graph.nodes import Const, Node, Op, Reducer
from rasp.graph.printer import Notes, print_program
from rasp.program import parse
from rasp.synthesis.draft import Draft

MAX_WIRES = 50_000


def circuit_source(circuit: Circuit) -> tuple[str, list[str]]:
    """The program's text, and the name of the sequence of each output."""
    if sum(len(gate.inputs) for gate in circuit.gates) + circuit.length > MAX_WIRES:
        raise RaspError(f"a program is made for a circuit of at most {MAX_WIRES:,} wires, and this one has more")
    if not circuit.outputs:
        raise RaspError("the circuit has no outputs: its program fails on every word")
    return _Writer(circuit).source()


class _Writer:
    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit
        self._draft = Draft()
        self._origin = Origin(Span(Source("<synthesized>", ""), 0, 0))
        self._taken: set[str] = set()
        self._sequences: dict[str, Binding] = {}
        self._comments: dict[str, str] = {}
        self._named: set[Node] = set()

    def source(self) -> tuple[str, list[str]]:
        circuit, graph = self._circuit, self._draft.graph
        outputs = [self._fresh(label) for label in circuit.output_names]
        own = set(circuit.outputs)
        read = {*circuit.outputs, *(wire for gate in circuit.gates for wire in gate.inputs)}
        nodes = [graph.false, graph.true, *self._inputs(read)]
        for number, gate in enumerate(circuit.gates):
            nodes.append(self._gate(gate, nodes))
            if gate.kind != "not" and len(nodes) - 1 not in own and nodes[-1] not in self._named:
                self._define(self._fresh(f"g{number}"), nodes[-1])
        for name, label, wire in zip(outputs, circuit.output_names, circuit.outputs):
            self._define(name, nodes[wire], f"The output {label}.")
        heading = [
            f"A circuit of {circuit.size:,} gates and depth {circuit.depth:,}, for words of {circuit.length:,} tokens.",
            "Every position holds the same values. In a shorter word, a missing token "
            + (
                f"counts as {spelled(circuit.alphabet[0])}."
                if len(circuit.alphabet) == 2
                else "is none of the alphabet."
            ),
        ]
        built = Built(graph, self._origin.span.source, alphabet=circuit.alphabet, max_len=circuit.length)
        built = replace(built, sequences=self._sequences, output=self._sequences[outputs[-1]])
        return print_program(built, notes=Notes(heading, self._comments)), outputs

    def _inputs(self, read: set[int]) -> Iterable[Node]:
        """The node of each input wire. Of two tokens one is the negation of the other, and one bit is fetched."""
        draft, graph, tokens = self._draft, self._draft.graph, list(map(str, self._circuit.alphabet))
        for place, label in enumerate(self._circuit.input_names):
            here = graph.key(draft.apply(Op.EQ, graph.position, place))
            if len(tokens) == 2:
                holds = graph.all_of([here, graph.key(draft.apply(Op.EQ, draft.tokens, tokens[1]))])
                fetched, meaning = graph.attend(Reducer.EXISTS, holds), f"whether token {place} is {spelled(tokens[1])}"
                yield from (draft.apply(Op.NOT, fetched), fetched)
            else:
                fetched = graph.attend(Reducer.LEFTMOST, here, graph.key(draft.tokens), graph.const(""))
                meaning = f"token {place}"
                yield from (draft.apply(Op.EQ, fetched, token) for token in tokens)
            first = FIRST_INPUT + place * len(tokens)
            if not read.isdisjoint(range(first, first + len(tokens))):
                self._define(self._fresh(label), fetched, f"The input {label}: {meaning}.")

    def _gate(self, gate: Gate, nodes: list[Node]) -> Node:
        draft, operands = self._draft, [nodes[wire] for wire in gate.inputs]
        if gate.kind == "not":
            return draft.apply(Op.NOT, operands[0])
        if gate.kind != "majority":
            return draft.joined(Op(gate.kind), operands)
        terms, half = [], sum(gate.repeats) // 2
        for operand, times in zip(operands, gate.repeats):
            if isinstance(operand, Const):
                half -= times * bool(operand.value)
            else:
                bit = draft.apply(Op.INDICATOR, operand)
                terms.append(bit if times == 1 else draft.apply(Op.MUL, times, bit))
        return draft.apply(Op.GT, draft.joined(Op.ADD, terms or [draft.graph.const(0)]), half)

    def _define(self, name: str, node: Node, comment: str = "") -> None:
        self._sequences[name], self._comments[name] = Binding(name, node, self._origin), comment
        self._named.add(node)

    def _fresh(self, label: str) -> str:
        """The label as a name that the language allows: `sum[3]` is `sum_3`, and `in` is `in_`."""
        name = re.sub(r"\W+", "_", label, flags=re.ASCII).strip("_")
        if not name[:1].isalpha() or name.startswith("Q_"):
            name = f"w_{name}"
        while name in self._taken or not _can_be_defined(name):
            name += "_"
        self._taken.add(name)
        return name


def _can_be_defined(name: str) -> bool:
    """The language is asked. No word of its own ends in a digit."""
    if name[-1].isdigit():
        return True
    try:
        parse(f"{name}(i) := True\nother_1(i) := not {name}(i)\n@output {name}")
    except RaspError:
        return False
    return name not in ("i", "j", "min", "max", "tokens")
