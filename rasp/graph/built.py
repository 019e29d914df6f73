"""A built program: the graph, the names that the source gave its sequences, and the directives."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from rasp.errors import Origin, RaspError, Source, Span, did_you_mean
from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Attend, Const, Key, Node, Op, Reducer, Token, walk
from rasp.words import Atom, Word, Words, read_words


@dataclass(frozen=True, slots=True)
class Binding:
    name: str
    node: Node
    origin: Origin


@dataclass(frozen=True)
class Built:
    graph: Graph  # first, so that pickling meets nodes in their order
    source: Source
    # Every time a sequence was given a name, in order: in loops, functions and loaded files too.
    bindings: tuple[Binding, ...] = ()
    # The names that the program leaves bound to sequences at its top level, without the predefined ones.
    sequences: Mapping[str, Binding] = field(default_factory=dict)
    alphabet: tuple[Atom, ...] | None = None
    dialect: str | None = None
    options: frozenset[str] = frozenset()
    output: Binding | None = None
    next: Binding | None = None
    halt: tuple[Atom, ...] = ()
    halt_origin: Origin | None = None
    warnings: tuple[RaspError, ...] = ()
    max_len: int | None = None  # the longest word that the program is meant for
    # The first expression that came to each node. An origin says less: `forall` makes an `exists` on its way.
    expressions: Mapping[Node, Span] = field(default_factory=dict)
    # Those that were read with several values, or with another than the one that the top level is left with.
    ambiguous_names: frozenset[str] = frozenset()
    spaced: bool = False  # with no alphabet, a word is cut at its spaces

    @cached_property
    def token_carriers(self) -> frozenset[Node]:
        """`@next`, and whatever hands its values on to it unchanged.

        These may mix strings and numbers, as in `"E" if done(i) else digit(i)`, since a token is only how it prints.
        """
        return frozenset(walk([self.next.node], inputs=_handed_on) if self.next else ())

    @cached_property
    def tested_tokens(self) -> frozenset[str]:
        """Those that a `brasp` or spaced program with no alphabet tests for. They show how to cut a word."""
        if self.alphabet is not None or not (self.spaced or self.dialect == "brasp"):
            return frozenset()
        nodes = self.graph if self.spaced else walk(binding.node for binding in self.sequences.values())
        tests = (node.args for node in nodes if isinstance(node, Apply) and node.op is Op.EQ)
        return frozenset(
            text.value
            for sides in tests
            for token, text in (sides, sides[::-1])
            if _is_token(token) and isinstance(text, Const) and isinstance(text.value, str)
        )

    def read(self, words: Iterable[Word]) -> Words:
        if self.spaced and self.alphabet is None and isinstance(words, Iterable) and not isinstance(words, str):
            words = [self._cut(word) if isinstance(word, str) else word for word in words]
        return read_words(words, self.alphabet, self.tested_tokens)

    def _cut(self, word: str) -> list[str]:
        """At its spaces. With none, a run of tested characters such as "udu" is still a token per character."""
        parts = word.split()
        is_run = len(parts) == 1 and parts[0] not in self.tested_tokens and self.tested_tokens >= set(parts[0])
        return list(parts[0]) if is_run else parts

    def past_max_len(self, length: int, what: str = "the word has") -> RaspError | None:
        """The error for words of that length, if they are too long."""
        if self.max_len is None or length <= self.max_len:
            return None
        message = f"{what} {length:,} tokens, more than the program's @max_len of {self.max_len:,}"
        return RaspError(message, hint="the program is meant only for words up to that length")

    def model_max_len(self, asked: int | None) -> int | None:
        """A model takes the program's limit, unless a shorter one is asked for."""
        if error := self.past_max_len(asked or 0, "the model is asked to take"):
            raise error
        return asked or self.max_len

    def select(self, name: str | None) -> Binding:
        """The sequence of that name, or the program's output."""
        if name is None:
            if self.output is None:
                raise RaspError(f"{self.source.name} defines no sequence", hint='define one: y(i) := tokens(i) == "a"')
            return self.output
        if name not in self.sequences:
            raise RaspError(f"the program has no sequence `{name}`", hint=did_you_mean(str(name), self.sequences))
        return self.sequences[name]


def _is_token(node: Node) -> bool:
    """The token, or its text."""
    return isinstance(node.args[0] if isinstance(node, Apply) and node.op is Op.STR else node, Token)


def _handed_on(node: Node) -> tuple[Node, ...]:
    """The inputs whose values may come out of the node as they went in."""
    match node:
        case Apply(op=Op.IF):
            return node.args[1:]
        case Attend(reducer=Reducer.LEFTMOST | Reducer.RIGHTMOST | Reducer.MEAN):
            return node.value, node.default
        case Attend():
            return (node.default,)
    return node.inputs if isinstance(node, Key) else ()
