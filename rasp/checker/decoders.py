"""The rules of `@next` and `@halt`."""

from __future__ import annotations

from collections.abc import Sequence

from rasp.checker.blame import refusal
from rasp.checker.outcomes import Outcomes
from rasp.errors import RaspError
from rasp.graph.built import Binding, Built
from rasp.graph.causality import Causality
from rasp.graph.graph import Graph
from rasp.graph.nodes import Kind
from rasp.graph.values import Values, in_order
from rasp.words import Atom, TokenSet, show, show_some


def require_decoder_rules(built: Built) -> None:
    if built.next is None:
        if built.halt:
            hint = "name the sequence that gives the next token: @next name"
            raise RaspError("@halt needs @next: only a decoder generates tokens", built.halt_origin, hint)
        return
    causality = Causality(built.graph)
    for role, binding in (("@next", built.next), ("a decoder's @output", built.output)):
        if binding and (culprit := causality.looks_ahead(binding.node)):
            message = f"{role} must be causal, but `{binding.name}` looks ahead here: it may read a later position"
            hint = "attend under the mask j <= i or j < i; the length so far is i + 1"
            raise refusal(built, binding.node, binding, culprit, message, hint)
    if built.alphabet is None:
        return
    if strays := _outside(built.halt, built.alphabet):
        message = f"the halt token {show(strays[0])} is not in the alphabet"
        raise RaspError(message, built.halt_origin, f"the alphabet is {show_some(built.alphabet)}")
    _require_tokens(built.graph, built.next, built.alphabet)


def _outside(tokens: Sequence[Atom], alphabet: Sequence[Atom]) -> list[Atom]:
    known = TokenSet(alphabet)
    return [token for token in tokens if token not in known]


def _require_tokens(graph: Graph, binding: Binding, alphabet: Sequence[Atom]) -> None:
    values = Values(alphabet)
    facts = values[binding.node]
    rule = f"@next must yield only tokens of the alphabet, but `{binding.name}`"
    if facts.values is None:
        hint = "choose among tokens with conditions, or cap a number with `min` and `max`"
        if Kind.FLOAT in facts.kind:
            hint = f"a mean or a quotient may be a fraction: `round` it, or {hint}"
        raise RaspError(f"{rule} may take too many values", binding.origin, hint)
    if _outside(facts.values, alphabet) and (strays := _outside(Outcomes(graph, values).of(binding.node), alphabet)):
        way_out = "extend it, or change the branch or default that gives this"
        if facts.kind is Kind.BOOL:
            way_out = "turn the Boolean into a token with `a if p else b`"
        hint = f"the alphabet is {show_some(alphabet)}; {way_out}"
        raise RaspError(f"{rule} may be {show_some(in_order(strays))}", binding.origin, hint)
