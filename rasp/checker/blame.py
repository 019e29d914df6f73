"""Finds the place in the user's own text to show for a node."""

from __future__ import annotations

from rasp.errors import Origin
from rasp.graph.built import Binding
from rasp.graph.nodes import Node, walk


def blame(root: Node, node: Node, binding: Binding | None = None, part: Node | None = None) -> Origin | None:
    """Where the user wrote `node`, or else the nearest thing under `root` that reads it, or else the binding.

    `part` narrows that to a piece of the node. Nodes are shared, so a piece first written elsewhere is passed over.
    """
    readers = {operand: reader for reader in reversed(list(walk([root]))) for operand in reader.inputs}
    while (origin := _outside_library(node.origin)) is None:
        if node not in readers:
            return _outside_library(binding.origin) if binding else None
        node = readers[node]
    inner = part and _outside_library(part.origin)
    return inner if inner and _contains(origin, inner) else origin


def _outside_library(origin: Origin | None) -> Origin | None:
    spans = [] if origin is None else [span for span in (*origin.calls, origin.span) if not span.source.library]
    return Origin(spans[-1], tuple(spans[:-1])) if spans else None


def _contains(outer: Origin, inner: Origin) -> bool:
    same_text = outer.calls == inner.calls and outer.span.source is inner.span.source
    return same_text and outer.span.start <= inner.span.start and inner.span.end <= outer.span.end
