"""A causal program as a machine that reads a word from the left: a start vector, a step, and what each step puts out.

Two prefixes with the same vector of registers behave alike from then on, so a question about all words of some length
is a question about the far fewer vectors that they reach. Dyck-1 has a depth and a flag for "closed too early".
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rasp.automata.tables import Undecided
from rasp.graph.nodes import walk
from rasp.proofs.counters.terms import Bounds, Form, Register, Term, bounds, evaluated, registers_behind, under

Vectors = NDArray[np.int64]

_CELLS_AT_ONCE = 1 << 22
_MOST_FLAG_PATTERNS = 256


class CounterSystem:
    def __init__(self, outputs: Sequence[Term], letters: int) -> None:
        self.outputs, self.letters = outputs, letters
        self.registers = registers_behind(outputs)
        self.terms = under([*outputs, *(register.update for register in self.registers)])
        self.start: Vectors = np.zeros(len(self.registers), np.int64)
        self._rows = {term: _row(term) for term in self.terms if term.form is Form.BY_LETTER}
        self._flags = [column for column, register in enumerate(self.registers) if register.cap == 1][:62]
        self._live: dict[int, NDArray[np.bool_]] = {}

    def step(self, vectors: Vectors) -> tuple[Vectors, Vectors]:
        """For each vector and each letter: the next vector, and the outputs at that letter's position.

        Registers that can no longer matter come out as 0. Raises `Undecided` where 64 bits may not be enough.
        """
        if np.abs(vectors).max(initial=0) > self._largest:
            raise Undecided("a counter outgrows 64 bits")
        roots = [*(register.update for register in self.registers), *self.outputs]
        results = np.empty((len(vectors), self.letters, len(roots)), np.int64)
        rows = max(1, _CELLS_AT_ONCE // (self.letters * len(self.terms)))
        for first in range(0, len(vectors), rows):
            block = vectors[first : first + rows]
            values: dict[Term, Any] = self._rows | dict(zip(self.registers, block.T[:, :, None]))
            for term in self.terms:
                if term.args:
                    values[term] = evaluated(term.form, term.data, [values[arg] for arg in term.args])
            for column, root in enumerate(roots):
                results[first : first + rows, :, column] = values[root]
        following = results[:, :, : len(self.registers)]
        if self._flags:
            bits = 1 << np.arange(len(self._flags), dtype=np.int64)
            patterns, which = np.unique(following[:, :, self._flags] @ bits, return_inverse=True)
            following *= np.array(list(map(self._live_under, patterns.tolist())))[which.reshape(following.shape[:2])]
        return following, results[:, :, len(self.registers) :]

    def _live_under(self, pattern: int) -> NDArray[np.bool_]:
        """The registers that still matter once these flags are up. A flag stays up, so the others never will again."""
        if pattern not in self._live:
            if len(self._live) >= _MOST_FLAG_PATTERNS:
                return np.ones(len(self.registers), bool)
            up = {self.registers[column] for bit, column in enumerate(self._flags) if pattern >> bit & 1}
            ranges = self._ranges(dict.fromkeys(up, (1, 1)))

            def read_by(term: Term) -> Sequence[Term]:
                if ranges[term][0] == ranges[term][1]:
                    return ()
                return [term.update] if isinstance(term, Register) else term.args

            live = up | set(walk(self.outputs, inputs=read_by))
            self._live[pattern] = np.array([register in live for register in self.registers])
        return self._live[pattern]

    def _ranges(self, known: dict[Term, Bounds]) -> dict[Term, Bounds]:
        ranges = dict(known)
        for term in self.terms:
            if term.args:
                ranges[term] = bounds(term.form, term.data, [ranges[arg] for arg in term.args])
            else:
                ranges.setdefault(term, (term.low, term.high))
        return ranges

    @cached_property
    def _largest(self) -> int:
        """A size for the registers at which no term can overflow."""
        for size in (1 << 40, 1 << 28, 1 << 18, 1 << 10):
            ranges = self._ranges({term: (max(term.low, -size), min(term.high, size)) for term in self.registers})
            if all(abs(end) < 1 << 62 for ends in ranges.values() for end in ends):
                return size
        return -1


def _row(term: Term) -> Any:
    return np.int64(term.low) if term.low == term.high else np.array(term.data, np.int64)
