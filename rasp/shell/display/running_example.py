"""The running example: the word on which sequences and selectors are shown.

Sequences and selectors each have their own. Until the user sets one it is "hello", or a word made up from the declared
alphabet if that cannot spell "hello".
"""

from __future__ import annotations

from rasp.alphabets import made_up_word, spells
from rasp.errors import Source
from rasp.graph.built import Built
from rasp.graph.graph import Graph
from rasp.interpreter import Evaluation
from rasp.words import Atom

Example = str | tuple[Atom, ...]

SOP, SELECTOR = "s-op", "selector"


def kinds_in(command: tuple[str, ...]) -> list[str]:
    """Which examples a command is about: `set selector example` names one kind, and `set example` means both."""
    return [kind for kind in (SOP, SELECTOR) if kind in command] or [SOP, SELECTOR]


class Examples:
    def __init__(self, graph: Graph) -> None:
        self.alphabet: tuple[Atom, ...] | None = None
        self.chosen: dict[str, Example] = {}
        self._default = made_up_word(None)
        self._graph = graph
        self._spaced = False
        self._evaluations: dict[str, Evaluation] = {}

    def word(self, kind: str = SOP) -> Example:
        return self.chosen.get(kind, self._default)

    def adopt(self, alphabet: tuple[Atom, ...] | None, spaced: bool = False) -> None:
        """Takes a newly declared alphabet or `@words spaced`, and drops any example that the alphabet cannot spell."""
        if repr((alphabet, spaced)) != repr((self.alphabet, self._spaced)):
            self.alphabet, self._spaced = alphabet, spaced
            self.chosen = {kind: word for kind, word in self.chosen.items() if spells(alphabet, word)}
            self._default = made_up_word(alphabet, self._built().tested_tokens)

    def evaluation(self, word: Example) -> Evaluation:
        """The values on a word. They are kept for the running examples, so a new definition computes only new nodes."""
        key = self._key(word)
        if key in self._evaluations:
            return self._evaluations[key]
        evaluation = Evaluation(self._built(), word)
        running = {self._key(self.word(kind)) for kind in (SOP, SELECTOR)}
        kept = self._evaluations | {key: evaluation}
        self._evaluations = {key: kept[key] for key in running & kept.keys()}
        return evaluation

    def forget(self) -> None:
        """Drops the kept values, which Ctrl-C or an error may have left half computed."""
        self._evaluations = {}

    def _built(self) -> Built:
        return Built(self._graph, Source("", ""), alphabet=self.alphabet, spaced=self._spaced)

    def _key(self, word: Example) -> str:
        return repr((self.alphabet, self._spaced, word))  # 1, 1.0 and True are equal, yet different tokens
