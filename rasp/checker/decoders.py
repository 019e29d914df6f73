"""The rules of `@next` and `@halt`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import product

from rasp.checker.blame import blame
from rasp.errors import RaspError
from rasp.graph.built import Binding, Built
from rasp.graph.causality import Causality
from rasp.graph.nodes import Apply, Node, walk
from rasp.graph.values import Values, outcome
from rasp.words import Atom, show, show_some

_MAX_EVALUATIONS = 1 << 17


def require_decoder_rules(built: Built) -> None:
    if built.next is None:
        if built.halt:
            hint = "name the sequence that gives the next token: @next name"
            raise RaspError("@halt needs @next: only a decoder generates tokens", None, hint)
        return
    causality = Causality(built.graph)
    for role, binding in (("@next", built.next), ("a decoder's @output", built.output)):
        if binding and (culprit := causality.looks_ahead(binding.node)):
            raise RaspError(
                f"{role} must be causal, but `{binding.name}` looks ahead here: it may read a later position",
                blame(binding.node, culprit, binding),
                "attend under the mask j <= i or j < i; the length so far is i + 1",
            )
    if built.alphabet is None:
        return
    if strays := _outside(built.halt, built.alphabet):
        message = f"the halt token {show(strays[0])} is not in the alphabet"
        raise RaspError(message, None, f"the alphabet is {show_some(built.alphabet)}")
    _require_tokens(built.next, built.alphabet)


def _outside(tokens: Sequence[Atom], alphabet: Sequence[Atom]) -> list[Atom]:
    spellings = set(map(str, alphabet))
    return [token for token in tokens if str(token) not in spellings]


def _require_tokens(binding: Binding, alphabet: Sequence[Atom]) -> None:
    values = Values(alphabet)
    listed = values[binding.node].values
    rule = f"@next must yield only tokens of the alphabet, but `{binding.name}`"
    if listed is None:
        hint = "choose among tokens with conditions, or cap a number with `min` and `max`"
        raise RaspError(f"{rule} may take too many values", binding.origin, hint)
    if _outside(listed, alphabet) and (strays := _outside(_jointly(binding.node, values) or listed, alphabet)):
        hint = f"the alphabet is {show_some(alphabet)}; extend it, or change the branch or default that gives this"
        raise RaspError(f"{rule} may be {show_some(strays)}", binding.origin, hint)


def _jointly(root: Node, values: Values) -> list[Atom] | None:
    """Tighter than `Values`, which forgets that the two `x` in `x + 1 if x < 3 else 0` are one. None if too costly."""

    def operands(node: Node) -> tuple[Node, ...]:
        finite = isinstance(node, Apply) and all(values[arg].values is not None for arg in node.args)
        return node.inputs if finite else ()

    nodes = list(walk([root], inputs=operands))
    choices = {node: values[node].values or () for node in nodes if not operands(node)}
    steps = [node for node in nodes if isinstance(node, Apply) and node not in choices]
    if math.prod(map(len, choices.values())) * len(nodes) > _MAX_EVALUATIONS:
        return None
    results: dict[str, Atom] = {}
    for choice in product(*choices.values()):
        known: dict[Node, Atom | None] = dict(zip(choices, choice))
        for node in steps:
            known[node] = outcome(node, [known[arg] for arg in node.args])
        if (result := known[root]) is not None:
            results[str(result)] = result
    return list(results.values())
