"""Patterns run a token at a time, with no table built: Thompson's automaton, and Boolean combinations of such."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, Protocol

from rasp.automata.expressions import Character, Choice, Expression, Sequence, Symbol, limit_size

# What the anchors that a run has passed allow the rest of the word to be. In Python, `$` also holds before a last "\n".
_ANYTHING, _NEWLINE_AT_MOST, _NOTHING = range(3)
_ALLOWED_AFTER = {Symbol.END_OR_LAST_NEWLINE: _NEWLINE_AT_MOST, Symbol.END: _NOTHING}
_FINAL = 1

Run = tuple[int, int]  # a state, and what may follow


class Matcher(Protocol):
    """A deterministic automaton whose states are made as they are reached."""

    @property
    def start(self) -> Hashable: ...

    @property
    def characters(self) -> Iterable[Character]: ...

    def after(self, state: Any, token: str) -> Hashable: ...

    def accepting(self, state: Any) -> bool: ...

    def size(self, state: Any) -> int: ...


class Nfa:
    """Thompson's construction. State 0 starts and state 1 accepts. It runs in linear time, which `re` does not."""

    def __init__(self, expression: Expression) -> None:
        self._free: list[list[tuple[Symbol | None, int]]] = [[], []]  # moves that read nothing, some past an anchor
        self._reading: dict[int, list[tuple[re.Pattern[str], int]]] = {}
        self._skipping: dict[int, list[int]] = {}  # moves that read any one token
        self.characters: dict[Character, re.Pattern[str]] = {}
        pending = [(expression, 0, _FINAL)]
        for part in pending:
            for smaller in self._add(*part):
                pending.append(smaller)
                limit_size(len(pending) // 3)
        self.start = self._closure([(0, _ANYTHING)], at_start=True)

    def _state(self) -> int:
        self._free.append([])
        limit_size(len(self._free) // 2)
        return len(self._free) - 1

    def _add(self, expression: Expression, source: int, target: int) -> Iterator[tuple[Expression, int, int]]:
        """Puts the expression between two states. It yields the smaller expressions that are still to be put."""
        if isinstance(expression, Character):
            if expression not in self.characters:
                self.characters[expression] = re.compile(expression.test)
            self._reading.setdefault(source, []).append((self.characters[expression], target))
        elif expression is Symbol.ANY_TOKEN:
            self._skipping.setdefault(source, []).append(target)
        elif isinstance(expression, Symbol):
            self._free[source].append((expression, target))
        elif isinstance(expression, Choice):
            yield from ((option, source, target) for option in expression.options)
        elif isinstance(expression, Sequence):
            for item in expression.items[:-1]:
                yield item, source, (source := self._state())
            if expression.items:
                yield expression.items[-1], source, target
            else:
                self._free[source].append((None, target))
        else:
            for count in range(expression.least if expression.most is None else expression.most):
                if count >= expression.least:
                    self._free[source].append((None, target))
                yield expression.body, source, (source := self._state())
            if expression.most is None:
                # The loop gets a state of its own. In a*|b, a loop at the shared source would let `ab` through.
                self._free[source].append((None, source := self._state()))
                yield expression.body, source, source
            self._free[source].append((None, target))

    def _closure(self, runs: Iterable[Run], at_start: bool = False) -> frozenset[Run]:
        reached = set(runs)
        pending = list(reached)
        for state, allowed in pending:
            for anchor, target in self._free[state]:
                run = target, allowed if anchor is None else max(allowed, _ALLOWED_AFTER.get(anchor, _ANYTHING))
                if run not in reached and (at_start or anchor is not Symbol.START):
                    reached.add(run)
                    pending.append(run)
        return frozenset(pending)

    def after(self, state: frozenset[Run], token: str) -> frozenset[Run]:
        runs = state
        for character in token:
            runs = self._closure(
                (target, _NOTHING if allowed else _ANYTHING)
                for source, allowed in runs
                if allowed == _ANYTHING or (allowed == _NEWLINE_AT_MOST and character == "\n")
                for test, target in self._reading.get(source, ())
                if test.match(character)
            )
        if self._skipping:
            runs |= self._closure((to, allowed) for source, allowed in state for to in self._skipping.get(source, ()))
        return runs

    def accepting(self, state: frozenset[Run]) -> bool:
        return any((_FINAL, allowed) in state for allowed in (_ANYTHING, _NEWLINE_AT_MOST, _NOTHING))

    def size(self, state: frozenset[Run]) -> int:
        return len(state)


class SideBySide:
    """Several matchers on the same word. `operator` is "&", "|" or "~", which accepts where none of them does."""

    def __init__(self, operator: str, parts: Iterable[Matcher]) -> None:
        self._operator = operator
        self._parts = list(parts)
        self.start = tuple(part.start for part in self._parts)
        self.characters = [character for part in self._parts for character in part.characters]

    def after(self, state: tuple[Hashable, ...], token: str) -> tuple[Hashable, ...]:
        return tuple(part.after(own, token) for part, own in zip(self._parts, state))

    def accepting(self, state: tuple[Hashable, ...]) -> bool:
        verdicts = [part.accepting(own) for part, own in zip(self._parts, state)]
        return {"&": all(verdicts), "|": any(verdicts), "~": not any(verdicts)}[self._operator]

    def size(self, state: tuple[Hashable, ...]) -> int:
        return sum(1 + part.size(own) for part, own in zip(self._parts, state))
