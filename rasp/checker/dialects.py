"""Holds sequences to a dialect, and finds the smallest one that they obey."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from rasp.checker.blame import refusal
from rasp.checker.brasp import Brasp
from rasp.checker.crasp import Crasp
from rasp.checker.rules import Rules
from rasp.errors import RaspError
from rasp.graph.built import Binding, Built
from rasp.graph.nodes import Node

_RULES: dict[str, type[Rules]] = {"brasp": Brasp, "crasp": Crasp}


def smallest_dialect(built: Built, nodes: Sequence[Node]) -> tuple[str, frozenset[str]]:
    for dialect, rules in _RULES.items():
        options = set()
        for breach in chain.from_iterable(map(rules(built).breaches, nodes)):
            if breach.option is None:
                break
            options.add(breach.option)
        else:
            return dialect, frozenset(options)
    return "rasp", frozenset()


def require_dialect(built: Built, node: Node, dialect: str, options: Collection[str] = ()) -> None:
    """Raises a RaspError that names the first rule that `node` breaks."""
    if dialect in _RULES:
        binding = next((binding for binding in reversed(built.bindings) if binding.node is node), None)
        for error in _refusals(built, _RULES[dialect](built), set(options), node, binding):
            raise error


def dialect_errors(built: Built) -> Iterator[RaspError]:
    """`@dialect` binds what the file itself defines. Of libraries and loaded files, it binds what the file uses.

    A missing option is named once.
    """
    if built.dialect in _RULES:
        rules, options = _RULES[built.dialect](built), set(built.options)
        own = [binding for binding in built.bindings if binding.origin.span.source is built.source]
        for binding in filter(None, [*own, built.output, built.next]):
            yield from _refusals(built, rules, options, binding.node, binding)


def _refusals(
    built: Built, rules: Rules, options: set[str], root: Node, binding: Binding | None
) -> Iterator[RaspError]:
    for breach in rules.breaches(root):
        if breach.option not in options:
            yield refusal(built, root, binding, breach.node, breach.message, breach.hint, breach.part)
            options.update(filter(None, [breach.option]))
