"""Which sequences recognise a language."""

from __future__ import annotations

from rasp.errors import RaspError
from rasp.graph.built import Binding, Built
from rasp.graph.nodes import Kind, Node
from rasp.graph.values import Values


def gives_verdict(built: Built, node: Node) -> bool:
    """A number that can only be 0 or 1 stands for a Boolean."""
    if node.kind is Kind.BOOL:
        return True
    return Values(built.alphabet)[node].is_boolean


def one_pass(built: Built, output: str | None) -> Binding:
    if built.next and output is None:
        hint = "name an output to take one pass of it"
        raise RaspError("a decoder's verdict comes after generation, which has no automaton or circuit", hint=hint)
    return built.select(output)
