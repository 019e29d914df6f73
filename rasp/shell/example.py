"""The running example: the word on which sequences and selectors are shown."""

from __future__ import annotations

from rasp.errors import RaspError, Source
from rasp.graph.built import Built
from rasp.graph.graph import Graph
from rasp.interpreter import Evaluation
from rasp.words import Atom, Word, read_words

SOP, SELECTOR = "s-op", "selector"

_GREETING = "hello"
_TWO_TOKENS = (0, 0, 1, 1, 0, 1)  # balanced, if they are brackets
_MORE_TOKENS = (0, -3, 1, -2, 0, -1, 1)  # with repeats, and with both ends of the alphabet


class Examples:
    """There is one for sequences and one for selectors. Until the user sets it, it is a word of the alphabet."""

    def __init__(self, graph: Graph) -> None:
        self.alphabet: tuple[Atom, ...] | None = None
        self.chosen: dict[str, Word] = {}
        self._graph = graph
        self._evaluations: dict[str, Evaluation] = {}

    def word(self, kind: str = SOP) -> Word:
        return self.chosen[kind] if kind in self.chosen else self._default()

    def evaluation(self, word: Word) -> Evaluation:
        """Those of the running examples are kept, so a new definition costs only its new part."""
        key = self._key(word)
        if key in self._evaluations:
            return self._evaluations[key]
        evaluation = Evaluation(Built(self._graph, Source("", ""), alphabet=self.alphabet), word)
        running = {self._key(self.word(kind)) for kind in (SOP, SELECTOR)}
        kept = self._evaluations | {key: evaluation}
        self._evaluations = {key: kept[key] for key in running & kept.keys()}
        return evaluation

    def forget(self) -> None:
        """An evaluation that was interrupted may be half done."""
        self._evaluations = {}

    def _key(self, word: Word) -> str:
        return repr((self.alphabet, word))  # 1, 1.0 and True are equal, yet different tokens

    def _default(self) -> Word:
        if self.alphabet is None:
            return _GREETING
        try:
            read_words([_GREETING], self.alphabet)
        except RaspError:
            size = len(self.alphabet)
            tokens = tuple(self.alphabet[index % size] for index in (_MORE_TOKENS if size > 2 else _TWO_TOKENS))
            return "".join(map(str, tokens)) if all(len(str(token)) == 1 for token in self.alphabet) else tokens
        return _GREETING
