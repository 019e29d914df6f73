"""The running example: the word on which sequences and selectors are shown.

Sequences and selectors each have their own. Until the user sets one it is "hello", or a word made up from the declared
alphabet if that cannot spell "hello".
"""

from __future__ import annotations

from rasp.errors import RaspError, Source
from rasp.graph.built import Built
from rasp.graph.graph import Graph
from rasp.interpreter import Evaluation
from rasp.words import Atom, read_words

Example = str | tuple[Atom, ...]

SOP, SELECTOR = "s-op", "selector"

_GREETING = "hello"
_TWO_TOKENS = (0, 0, 1, 1, 0, 1)  # places in the alphabet; for brackets this is the balanced word "(())()"
_MORE_TOKENS = (0, -3, 1, -2, 0, -1, 1)  # with repeats, and with both ends of the alphabet


def kinds_in(command: tuple[str, ...]) -> list[str]:
    """Which examples a command is about: `set selector example` names one kind, and `set example` means both."""
    return [kind for kind in (SOP, SELECTOR) if kind in command] or [SOP, SELECTOR]


class Examples:
    def __init__(self, graph: Graph) -> None:
        self.alphabet: tuple[Atom, ...] | None = None
        self.chosen: dict[str, Example] = {}
        self._default: Example = _GREETING
        self._graph = graph
        self._evaluations: dict[str, Evaluation] = {}

    def word(self, kind: str = SOP) -> Example:
        return self.chosen.get(kind, self._default)

    def adopt(self, alphabet: tuple[Atom, ...] | None) -> None:
        """Takes a newly declared alphabet, and drops any example that it cannot spell."""
        if repr(alphabet) != repr(self.alphabet):
            self.alphabet = alphabet
            self.chosen = {kind: word for kind, word in self.chosen.items() if self._fits(word)}
            self._default = self._made_up()

    def evaluation(self, word: Example) -> Evaluation:
        """The values on a word. They are kept for the running examples, so a new definition computes only new nodes."""
        key = self._key(word)
        if key in self._evaluations:
            return self._evaluations[key]
        evaluation = Evaluation(Built(self._graph, Source("", ""), alphabet=self.alphabet), word)
        running = {self._key(self.word(kind)) for kind in (SOP, SELECTOR)}
        kept = self._evaluations | {key: evaluation}
        self._evaluations = {key: kept[key] for key in running & kept.keys()}
        return evaluation

    def forget(self) -> None:
        """Drops the kept values, which Ctrl-C or an error may have left half computed."""
        self._evaluations = {}

    def _key(self, word: Example) -> str:
        return repr((self.alphabet, word))  # 1, 1.0 and True are equal, yet different tokens

    def _fits(self, word: Example) -> bool:
        try:
            read_words([word], self.alphabet)
        except RaspError:
            return False
        return True

    def _made_up(self) -> Example:
        if self.alphabet is None or self._fits(_GREETING):
            return _GREETING
        # A decoder's longer tokens are usually its own notes, and no part of a prompt.
        usable = [token for token in self.alphabet if len(str(token)) == 1] or self.alphabet
        tokens = [str(usable[index % len(usable)]) for index in (_MORE_TOKENS if len(usable) > 2 else _TWO_TOKENS)]
        by_character = all(len(str(token)) == 1 for token in self.alphabet)
        return "".join(tokens) if by_character else tuple(tokens)
