"""Which name and which place in the user's file each node serves. Labels, explanations and refusals come from this.

A label must be true. So a node bears a bare name only if the program leaves that name bound to it, and a quotation only
if the quoted expression came to that very node. One whose names mean something else elsewhere says where it stands.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rasp.errors import Origin, Span
from rasp.graph.built import Binding, Built
from rasp.graph.nodes import Apply, Attend, Node, Op, TopScore, walk

_LONGEST_QUOTE = 40
_MAY_HOLD_COMMENT = re.compile(r"#.*\n")  # on one line, it would swallow the rest
_WORD = re.compile(r"\w+")
_STRING_OR_SPACE = re.compile(r"""("[^"]*"|'[^']*')|\s+""")


@dataclass(frozen=True)
class Purpose:
    """The part of the program that some weights serve."""

    name: str
    label: str
    origin: Origin | None = None
    written: bool = True  # the label is a name or an expression of the program, and not of a step on the way to one
    depth: int = field(default=0, compare=False)  # the longest chain of attentions that ends in this part

    @property
    def is_named(self) -> bool:
        return self.label == self.name

    def step(self, role: str = "part") -> Purpose:
        """For something on the way to this part, whose values are not the part's own."""
        return replace(self, label=f"{self.label.removesuffix(' (part)')} ({role})", written=False)


def purposes(built: Built, outputs: Sequence[Binding]) -> dict[Node, Purpose]:
    """A node belongs to the first definition, outside the standard library, that needs it.

    Those that the outputs leave out come last, so that no head is said to serve only a line that the model lacks.
    """
    tokens = Purpose("tokens", "tokens")
    found = {built.graph.token: tokens, built.graph.position: Purpose("position", "i")}
    found[built.graph.apply(Op.STR, built.graph.token)] = tokens
    own = [binding for binding in built.bindings if not binding.origin.span.source.library]
    # What a function computes is better known by the name that its result is given at the top level.
    names = {binding.node: binding.name for binding in reversed([*built.sequences.values(), *own, *outputs])}
    library_names = {binding.node: binding.name for binding in built.bindings if binding.origin.span.source.library}
    final = {binding.node: binding.name for binding in reversed([*built.sequences.values(), *outputs])}
    local = [binding for binding in reversed(own) if binding.node not in final]
    labels = {binding.node: f"{binding.name} {_place(built, binding.origin.span)}" for binding in local} | final
    ambiguous = set(_WORD.findall(" ".join(built.ambiguous_names)))
    kept, left_out, borrowed = _by_need([*own, *outputs], outputs)
    for binding in [*kept, *left_out]:
        for node in walk([binding.node], found):
            name, quoted = names[binding.node], built.expressions.get(node)
            if node in labels:
                label = labels[node]
            elif node in library_names:
                label = f"{name}: {library_names[node]} (library)"
            elif quoted and quoted.end - quoted.start <= _LONGEST_QUOTE and not _MAY_HOLD_COMMENT.search(quoted.text):
                label = f"{name}: {_on_one_line(quoted.text)}"
                if ambiguous.intersection(_WORD.findall(quoted.text)):
                    label += f" {_place(built, quoted)}"
            else:
                label = ""
            origin = node.origin if node.origin and node.origin.user_span and node not in borrowed else binding.origin
            attends = isinstance(node, Attend) and not isinstance(node, TopScore)
            depth = max((found[part].depth for part in node.inputs), default=0) + attends
            found[node] = Purpose(names.get(node, name), label or f"{name} (part)", origin, bool(label), depth)
    return found


def _by_need(bindings: Sequence[Binding], outputs: Sequence[Binding]) -> tuple[list[Binding], list[Binding], set[Node]]:
    """Those that the outputs need, the others, and the needed nodes that were first written in one of the others."""
    needed = set(walk(binding.node for binding in outputs))
    kept, left_out = [], []
    seen: set[Node] = set()
    borrowed: set[Node] = set()
    for binding in bindings:
        node, new = binding.node, list(walk([binding.node], seen))
        seen.update(new)
        # Two negations cancel, so `not ok` reads the operand of a negated `ok`.
        if node in needed or (isinstance(node, Apply) and node.op is Op.NOT and node.args[0] in needed):
            kept.append(binding)
        else:
            left_out.append(binding)
            borrowed |= needed.intersection(new)
    return kept, left_out, borrowed


def _on_one_line(text: str) -> str:
    """The spaces in a string are part of its value."""
    return _STRING_OR_SPACE.sub(lambda found: found[1] or " ", text)


def _place(built: Built, span: Span) -> str:
    """For a name inside a function, or one that is bound again later. The bare name may be another sequence's."""
    file = "" if span.source.name == built.source.name else f" of {os.path.basename(span.source.name)}"
    return f"(line {span.line}{file})"
