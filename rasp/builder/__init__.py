"""Runs a program's functions, loops and loads, and leaves the graph.

It is an interpreter of the syntax tree in which a sequence is a node: `tokens == "a"` computes nothing, and adds to the
graph. `session` is the way in, `statements` and `expressions` walk the tree, and `values` lists what a name can hold.
"""

from __future__ import annotations

from collections.abc import Mapping

from rasp.builder.parameters import Typed, assigned_names, with_parameters
from rasp.builder.session import Listener, Session
from rasp.builder.values import Value
from rasp.errors import Source
from rasp.graph.built import Built
from rasp.syntax import text_source

__all__ = ["Session", "Typed", "assigned_names", "build", "evaluate_expression", "with_parameters"]


def build(source: Source, listen: Listener | None = None) -> Built:
    session = Session(source.name, interactive=False)
    session.run(source, listen)
    return session.built()


def evaluate_expression(text: str, names: Mapping[str, Value]) -> Value:
    return Session().evaluate(text_source(text, "<expression>"), names)
