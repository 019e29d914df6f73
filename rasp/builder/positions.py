"""Position variables: reading sequences at them, and bringing values at different ones into one node.

A formula may name its positions freely, but the graph knows only i and j. So each value remembers which variables it
reads. When two meet, as in `a(k) < b(m)`, the one bound further in becomes j, and its side is wrapped in a `Key`.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from operator import attrgetter

from rasp.builder.site import SyntaxSite
from rasp.builder.values import At, PositionVariable, Selector, Sop, Value, is_atom, noun
from rasp.errors import RaspError
from rasp.graph.nodes import Const, Key, Kind, Node


def variables_of(site: SyntaxSite, values: Sequence[Value]) -> tuple[PositionVariable, ...]:
    found = {variable for value in values if isinstance(value, At) for variable in value.variables}
    variables = tuple(sorted(found, key=attrgetter("serial")))
    if len(variables) > 2:
        raise too_many_positions(site, variables)
    return variables


def too_many_positions(site: SyntaxSite, variables: Sequence[PositionVariable]) -> RaspError:
    names = [f"`{variable.name}`" for variable in variables]
    return site.error(
        f"one attention sees only two positions, its own and the one it attends from, but this reads "
        f"{', '.join(names[:-1])} and {names[-1]}",
        "define the inner attention as a sequence of its own, which reads one position; "
        "or give the formula to `rasp.logic`, which takes any number of variables",
    )


def aligned(site: SyntaxSite, value: Value, variables: tuple[PositionVariable, ...]) -> Node:
    """The node of an atom or of a value at a position, reading the second of `variables` as j."""
    if not isinstance(value, At):
        return site.graph.const(value)
    return site.graph.key(value.node) if len(variables) == 2 and value.variables == variables[1:] else value.node


def positioned(site: SyntaxSite, value: Value) -> Value:
    """`value` where a value at a position is due."""
    if isinstance(value, At) or is_atom(value):
        return value
    text = site.span.text
    name = text if text.isidentifier() else "s"
    if isinstance(value, Sop) and site.source.library:
        raise site.error(
            "this call mixes whole sequences with values at a position", "pass whole sequences: f(a, b)(i)"
        )
    if isinstance(value, Sop):
        subject = f"`{text}` is" if text == name else "this is"
        way = f"write {text}(i) or {text}(j)" if text == name else "write s(i) or s(j) for each sequence s in it"
        if text != name and re.search(r"\blength\b(?!\s*\()", text):
            way += ", and so length(i) for `length`"  # which looks like a constant
        raise site.error(
            f"{subject} a whole sequence, where a value at a position is due", f"give it a position: {way}"
        )
    hint = f"give it two positions: write {name}(i, j)" if isinstance(value, Selector) else None
    raise site.error(f"a value at a position is due here, not {noun(value)}", hint)


def boolean(site: SyntaxSite, value: Value) -> Value:
    """`value` where a definition needs a Boolean."""
    if is_atom(value):
        if value in (0, 1):
            return bool(value)
        raise site.error(f"{noun(value)} is not a Boolean", "of the constants, only 0 and 1 may stand for one")
    if not isinstance(value, At | Sop | Selector):
        raise site.error(f"{noun(value)} is not a Boolean")
    if value.node.kind is Kind.BOOL:
        return value
    if value.node.kind is Kind.STR:
        raise site.error("a token or other string is not a Boolean", 'compare it, with brackets: (tokens(j) == "a")')
    site.spend(2)
    site.workshop.booleans.append((value.node, site.origin))
    return value


def are_variables(site: SyntaxSite, values: Sequence[Value]) -> bool:
    return all(isinstance(value, At) and value.node is site.graph.position for value in values)


def read(site: SyntaxSite, target: Sop | Selector, arguments: Sequence[Value]) -> At:
    """`s(j)` or `sel(i, j)`."""
    graph = site.graph
    wanted = 1 if isinstance(target, Sop) else 2
    if len(arguments) != wanted:
        shape, example = ("one position", "s(j)") if wanted == 1 else ("two positions", "count [True] sel(i, j)")
        raise site.error(f"{noun(target)} is read at {shape}", f"write {example}")
    if not are_variables(site, arguments):
        raise site.error(
            f"{noun(target)} is read at a position variable, not at a computed position",
            "attend to that position: rightmost [j == i - 1] s(j) : default",
        )
    written = tuple(argument.variables[0] for argument in arguments)
    variables = variables_of(site, arguments)
    if written == variables:
        return At(target.node, variables)

    site.spend_on_condition(target.node, 3)

    def moved(node: Node) -> Node | None:
        if isinstance(node, Key):
            return node.sequence
        return None if node.pairwise or isinstance(node, Const) or len(variables) == 1 else graph.key(node)

    return At(graph.substitute(target.node, moved), variables)
