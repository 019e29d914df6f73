"""Runs a decoder a position at a time. Each attention keeps a summary of the past, so no position is computed twice."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence

import numpy as np

from rasp.errors import RaspError
from rasp.graph.built import Binding, Built
from rasp.graph.nodes import Apply, Attend, Const, Kind, Node, Position, Token, walk
from rasp.interpreter.columns.faults import fault_error
from rasp.interpreter.decoding.memory import AttentionMemory, PastChanged
from rasp.interpreter.decoding.scalars import Failure, Value, outcome
from rasp.interpreter.pairs.formulas import Formulas
from rasp.interpreter.shortcuts import shortcut
from rasp.words import Atom, TokenSet, Words, show, show_some


def decode(built: Built, formulas: Formulas, prompt: Words, afresh: Callable[[Binding, Words], Atom]) -> Iterator[Atom]:
    """`afresh` gives a sequence's value at the end of a word."""
    assert built.next is not None
    root, origin, alphabet = built.next.node, built.next.origin, built.alphabet
    symbols = TokenSet(alphabet or ())
    word = prompt.tokens()
    stepper: _Stepper | None = _Stepper(formulas, root, built.token_carriers)
    value: Value = False
    while True:
        try:
            while stepper is not None and stepper.position < len(word):
                value = stepper.step(word[stepper.position])
        except PastChanged:
            stepper = None
        if stepper is None:
            value = afresh(built.next, Words(tuple(word), np.arange(len(word)), np.array([len(word)])))
        if isinstance(value, Failure):
            raise fault_error(value.node, value.cause, value.position, root, origin)
        if alphabet is not None:
            if value not in symbols:
                raise RaspError(
                    f"`{built.next.name}` gave {show(value)} at position {len(word) - 1}, which is not in the alphabet",
                    origin,
                    hint=f"the alphabet is {show_some(alphabet)}",
                )
            value = symbols.token(value)
        word.append(value)
        yield value


class _Stepper:
    def __init__(self, formulas: Formulas, root: Node, may_mix: Container[Node]) -> None:
        self.position = 0
        self._root = root
        self._may_mix = may_mix
        self._parted: dict[Node, Node] = {}  # computed in place of each key

        def needs(node: Node) -> Sequence[Node]:
            # `sum (a(j) - b(i))` would keep a class for each value of a, and its parts keep one in all.
            may_part = isinstance(node, Attend) and node.kind in Kind.NUMBER and not formulas.top_score(node)
            if may_part and (other := shortcut(formulas.graph, node)):
                self._parted[node] = other
                return [other]
            return formulas.needs(node)

        order = list(walk([root], inputs=needs))
        attentions = [node for node in order if isinstance(node, Attend) and node not in self._parted]
        self._values: dict[Node, Value] = {node: node.value for node in order if isinstance(node, Const)}
        memories: dict[Node, AttentionMemory] = {
            node: AttentionMemory(formulas, node, self._values) for node in attentions
        }
        self._steps = [(node, memories.get(node)) for node in order if not isinstance(node, Const)]
        self._textual: dict[Node, bool] = {}

    def step(self, token: Atom) -> Value:
        values, position, textual = self._values, self.position, self._textual
        for node, memory in self._steps:
            if memory is not None:
                value = memory.step(position)
            elif isinstance(node, Apply):
                value = outcome(node, [values[arg] for arg in node.args], position)
            elif isinstance(node, Attend):
                value = values[self._parted[node]]
            else:
                assert isinstance(node, Token | Position)
                values[node] = token if isinstance(node, Token) else position
                continue
            if type(value) is not Failure and textual.setdefault(node, type(value) is str) != (type(value) is str):
                self._require_may_mix(node)
            values[node] = value
        self.position += 1
        return values[self._root]

    def _require_may_mix(self, node: Node) -> None:
        """Mixing strings and numbers makes a fault of every position, the earlier ones too."""
        if node not in self._may_mix:
            raise PastChanged
