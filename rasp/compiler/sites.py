"""Which name and which place in the user's file each node belongs to."""

from __future__ import annotations

from collections.abc import Sequence

from rasp.compiler.target import Site
from rasp.graph.built import Binding, Built
from rasp.graph.nodes import Node, Op, walk

_LONGEST_QUOTE = 40


def sites(built: Built, outputs: Sequence[Binding]) -> dict[Node, Site]:
    """A node belongs to the first definition, outside the standard library, that needs it."""
    tokens = Site("tokens", "tokens")
    found = {built.graph.token: tokens, built.graph.position: Site("position", "i")}
    found[built.graph.apply(Op.STR, built.graph.token)] = tokens
    own = [binding for binding in built.bindings if not binding.origin.span.source.library]
    # What a function computes is better known by the name that its result is given at the top level.
    names = {binding.node: binding.name for binding in reversed([*built.sequences.values(), *own, *outputs])}
    for binding in [*own, *outputs]:
        for node in walk([binding.node], found):
            span = node.origin and node.origin.user_span
            name = names[binding.node]
            label = names.get(node, name)
            if node not in names and span and len(span.text) <= _LONGEST_QUOTE:
                label = f"{name}: {' '.join(span.text.split())}"
            found[node] = Site(names.get(node, name), label, node.origin if span else binding.origin)
    return found
