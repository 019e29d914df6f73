"""What one stage hands to the next: a whole program in the head form, or in the register form."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rasp.compiler.ir.labels import built_in_label
from rasp.compiler.ir.registers import LinearForm, Register
from rasp.compiler.ir.simplify import Simplifier
from rasp.compiler.provenance import Purpose
from rasp.compiler.target import Target
from rasp.graph.nodes import Node, walk
from rasp.graph.values import Facts
from rasp.words import Atom


class Approximation(NamedTuple):
    node: Node
    error: float  # of the program's own floats, which the node does not show


@dataclass(frozen=True)
class HeadForm:
    """A graph whose attentions are `OneHead`s, apart from sums and means that give reals.

    Each of those has a quotient for readers that must be exact, an approximation for a real output, or both.
    """

    simplifier: Simplifier  # the graph, the target, and the values and purpose of each node
    output: Node
    output_purpose: Purpose
    written_output: Facts  # of the output as it was written: rewriting keeps values, and not their types
    next: Node | None
    token_of: Mapping[Atom, Atom]  # for each value of `next` that can occur
    quotients: Mapping[Node, tuple[Node, Node]]  # two integers: the node is the float nearest to their quotient
    approximations: Mapping[Node, Approximation]
    # Products, and reciprocals 1 / x, with no exact operand. Each has the least size of its divisor, with its sign.
    between_reals: Mapping[Node, float]
    sources: Sequence[tuple[Purpose, Node]]  # each node of the written program, and the node that has its values
    needs_tolerance: bool = (
        False  # whether the output may round otherwise than the program's, so that no table gives it
    )

    def nodes(self) -> Iterator[Node]:
        """All that the model may have to compute, inputs first."""
        return walk(filter(None, (self.output, self.next)), inputs=self.needs)

    def needs(self, node: Node) -> Sequence[Node]:
        approximation = self.approximations.get(node)
        return [*self.quotients.get(node, ()), *([approximation.node] if approximation else [])] or node.inputs


@dataclass(frozen=True)
class OutputForms:
    kind: str  # as the model file names the kinds of readout
    columns: Sequence[LinearForm]
    labels: Sequence[Atom] = ()


@dataclass(frozen=True)
class RegisterForm:
    target: Target
    outputs: Mapping[str, OutputForms]  # "output", and for a decoder "next"
    exact_labels: Mapping[Register, str]  # of the registers that hold one of the program's own expressions
    constructions: Sequence[tuple[Purpose, str]]  # the name of each that was chosen, and for what
    names: Container[str] = ()  # that the program has given to sequences of its own

    def registers(self) -> list[Register]:
        """Those that the outputs need, inputs first."""
        columns = (column for output in self.outputs.values() for column in output.columns)
        return list(walk(register for column in columns for register in column.terms))

    def label(self, register: Register) -> str:
        """A register that serves an expression without holding it is marked as a part."""
        if register in self.exact_labels:
            return self.exact_labels[register]
        if not register.is_computed:
            return self.built_in(register.label)
        claims = register.purpose.written and register.label == register.purpose.label
        return f"{register.label} (part)" if claims else register.label

    def built_in(self, label: str) -> str:
        """For a dimension of the embedding."""
        return built_in_label(label, self.names)
