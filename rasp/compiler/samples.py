"""Words on which the compiler tries a program, and what the program gives on them.

They are the same at every compile. Runs of one token take counts to their extremes, and lopsided words come near.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from rasp.errors import RaspError
from rasp.graph.built import Built
from rasp.graph.nodes import Apply, Const, Node, Op, Position, walk
from rasp.graph.values import outcome
from rasp.interpreter import Interpreter
from rasp.transformer.weights import Array
from rasp.words import Atom, Words

# The length and the number of the words on which a real output is measured, and on which it is if it stays 0 on those.
_MEASURED = ((16, 64), (300, 8))
_SEARCHED = ((16, 2048), (300, 64), (4000, 4))


def sample_words(symbols: int, length: int) -> Iterator[list[int]]:
    """Endless words of that length, as places in an alphabet of that many symbols."""
    rng, codes, last = random.Random(length), range(symbols), symbols - 1
    yield rng.choices(codes, k=length)
    yield [0] * length
    yield [last] * (length // 2) + [0] * (length - length // 2)
    yield [last] * length
    yield [0] * (length - 1) + [last]
    while True:
        few = rng.sample(codes, min(symbols, rng.randint(2, 4)))
        yield rng.choices(few, [rng.random() ** 3 for _ in few], k=length)
        yield rng.choices(codes, k=length)


def as_words(alphabet: tuple[Atom, ...], words: Sequence[Sequence[int]]) -> Words:
    return Words(alphabet, np.fromiter(chain.from_iterable(words), np.int32), np.array(list(map(len, words)), np.int64))


def _without_faults(words: Words, faults: Array) -> Array:
    """For each position, whether its whole word is free of faults."""
    return np.repeat(~np.logical_or.reduceat(faults, words.starts), words.lengths)


class Samples:
    """Runs a program with an alphabet on sample words."""

    def __init__(self, built: Built, max_len: int | None) -> None:
        assert built.alphabet and built.output
        self.built = built
        self._max_len = max_len or math.inf
        self.alphabet = built.alphabet
        self.output = built.output
        graph = built.graph.copy()
        self._next_token = built.next and graph.apply(Op.STR, built.next.node)
        self._interpreter = Interpreter(replace(built, graph=graph))
        self._largest: dict[tuple[int, int], float] = {}

    def outputs(self, words: Words) -> tuple[Array, Array]:
        """The output at each position, and whether it counts: a word with a fault promises nothing."""
        values, faults = map(np.concatenate, zip(*self._interpreter.run_past_faults(self.output.node, words)))
        return values, _without_faults(words, faults)

    def fault(self, word: Words) -> RaspError | None:
        """What running the program on one word raises."""
        try:
            list(self._interpreter.run(self.output, word))
        except RaspError as error:
            return error
        return None

    def next_tokens(self, words: Words) -> tuple[Array, Array]:
        """Likewise, as they print. Each position counts by itself, since a decoder goes on from its last alone."""
        assert self._next_token
        tokens, faults = map(np.concatenate, zip(*self._interpreter.run_past_faults(self._next_token, words)))
        return tokens, ~faults

    def largest_output(self, length: float, enough: float = 0.0) -> float:
        """A size that the output really reaches on some word up to that length. 0 if none was found.

        It looks no further once the size is more than `enough`.
        """
        length = min(length, self._max_len)  # the planner rounds lengths up, and no word of the model is that long
        reached = _at_position(self.output.node, int(length) - 1) if length < math.inf else None
        size = abs(reached) if isinstance(reached, int | float) and abs(reached) < 1e300 else 0.0
        for rounds, wanted in ((_MEASURED, enough), (_SEARCHED, 0.0)):
            for longest, count in rounds:
                if size <= wanted:
                    size = max(size, self._measured(int(min(length, longest)), count))
        return size

    def length_with_size(self) -> int | None:
        """The shortest length of sample words on which the output is not always 0."""
        return next((length for length, _ in _SEARCHED if self.largest_output(length)), None)

    def _measured(self, length: int, count: int) -> float:
        if (length, count) not in self._largest:
            symbols = len(self.alphabet)
            words = list(islice(sample_words(symbols, length), count))
            words += [word[: 1 + k % length] for k, word in enumerate(words)]
            values, counts = self.outputs(as_words(self.alphabet, words))
            sizes = (abs(value) for value in set(values[counts].tolist()) if not isinstance(value, str))
            self._largest[length, count] = float(max((size for size in sizes if size < 1e300), default=0))
        return self._largest[length, count]


def _at_position(root: Node, position: int) -> Atom | None:
    """The value there of a function of the position alone, which is known however long the word. Else None."""
    values: dict[Node, Atom | None] = {}
    for node in walk([root]):
        if isinstance(node, Apply):
            values[node] = outcome(node, [values[arg] for arg in node.args])
        elif isinstance(node, Const | Position):
            values[node] = node.value if isinstance(node, Const) else position
        else:
            return None
    return values[root]
