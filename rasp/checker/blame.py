"""Finds the place in the user's own text to show for a node.

A node that breaks a rule may have been made inside the standard library, or have no place at all. The error then goes
up through what reads the node until it reaches the user's text, and names the library function that it came from.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from rasp.errors import Origin, RaspError, Span
from rasp.graph.built import Binding, Built
from rasp.graph.nodes import Node, walk

_LOAD = re.compile(r"load\b")
_CALLED = re.compile(r"\w+(?=\s*\()")


def refusal(
    built: Built, root: Node, binding: Binding | None, node: Node, message: str, hint: str, part: Node | None = None
) -> RaspError:
    """An error at `node`, which `root` reads. `part` narrows it to a piece of the node."""
    origins = [*(reader.origin for reader in _readers(root, node)), binding.origin if binding else None]
    places = [place for place in map(_outside_library, origins) if place]
    if not places:
        return RaspError(message, hint=hint)
    place = places[0]
    if name := _library_name(built, node):
        message += f" (this happens inside `{name}`)"
        place = place if _outside_library(node.origin) else _at_name(place, name)
    elif (piece := part and _outside_library(part.origin)) and _contains(place, piece):
        # Nodes are shared, so a piece that was first written elsewhere is passed over.
        place = piece
    if _made_by_load(place) and (use := next((other for other in places if not _made_by_load(other)), None)):
        # Loading a file breaks no rule. Using this sequence of it does.
        place = Origin(place.span, (*use.calls, use.span, *place.calls[1:]))
    return RaspError(message, place, hint)


def _readers(root: Node, node: Node) -> Iterator[Node]:
    """`node`, then what reads it, and so on up to `root`."""
    readers = {operand: reader for reader in reversed(list(walk([root]))) for operand in reader.inputs}
    yield node
    while node in readers:
        yield (node := readers[node])


def _outside_library(origin: Origin | None) -> Origin | None:
    spans = [] if origin is None else [span for span in (*origin.calls, origin.span) if not span.source.library]
    return Origin(spans[-1], tuple(spans[:-1])) if spans else None


def _library_name(built: Built, node: Node) -> str | None:
    """The function or the predefined sequence of the standard library that holds the node."""
    origin = node.origin
    if origin is None or not origin.span.source.library:
        return None
    if place := _outside_library(origin):
        called = _CALLED.match(place.span.text)
        return called[0] if called else None
    return next((binding.name for binding in built.bindings if binding.node is node), None)


def _at_name(place: Origin, name: str) -> Origin:
    span = place.span
    found = re.search(rf"\b{name}\b", span.text)
    return (
        Origin(Span(span.source, span.start + found.start(), span.start + found.end()), place.calls) if found else place
    )


def _made_by_load(place: Origin) -> bool:
    return bool(place.calls and _LOAD.match(place.calls[0].text))


def _contains(outer: Origin, inner: Origin) -> bool:
    same_text = outer.calls == inner.calls and outer.span.source is inner.span.source
    return same_text and outer.span.start <= inner.span.start and inner.span.end <= outer.span.end
