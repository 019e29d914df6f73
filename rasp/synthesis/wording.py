"""Words and sets of states, as they stand in the names and comments of a program."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby

from rasp.alphabets import spelled
from rasp.synthesis.knowledge import Knowledge
from rasp.synthesis.machine import Machine, States, members

_LONGEST_NAME, _LONG_RUN, _LONGEST_LIST = 20, 4, 110
_SYMBOLS = {
    **dict.fromkeys("([{<", "open"),
    **dict.fromkeys(")]}>", "close"),
    **dict.fromkeys("\"'", "quote"),
    **{"+": "plus", "-": "minus", "*": "star", "/": "slash", "=": "equals", "#": "hash", "$": "dollar"},
    **{".": "dot", ",": "comma", ":": "colon", ";": "semicolon", " ": "space"},
}


class Wording:
    """A letter is written as the first of its tokens."""

    def __init__(self, tokens: Sequence[tuple[str, ...]]) -> None:
        self._tokens = [group[0] for group in tokens]
        self._compact = all(len(spelled(token)) == 1 for group in tokens for token in group)

    def word(self, letters: Sequence[int]) -> str:
        parts = []
        for letter, run in groupby(letters):
            token, length = spelled(self._tokens[letter]), len(list(run))
            parts += [f"{token}{{{length}}}"] if length > _LONG_RUN else [token] * length
        return ("" if self._compact else " ").join(parts)

    def name(self, stem: str, letters: Sequence[int], fallback: str) -> str:
        """Such as `since_ab` or `since_open_open`, unless that cannot be a name or is too long."""
        parts = []
        for letter, run in groupby(letters):
            token, length = _SYMBOLS.get(self._tokens[letter], self._tokens[letter]), len(list(run))
            parts += [f"{token}_x{length}"] if length > _LONG_RUN else [token] * length
        text = ("" if all(len(part) == 1 for part in parts) else "_").join(parts)
        usable = text.isascii() and f"_{text}".isidentifier() and 0 < len(text) <= _LONGEST_NAME
        return f"{stem}_{text}" if usable else fallback


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else "".join(items)


def if_short(text: str, otherwise: str = "") -> str:
    return text if len(text) <= _LONGEST_LIST else otherwise


def state_set(machine: Machine, states: States) -> str:
    """Such as 4, or {0, 2-5}."""
    numbers = sorted(number for state in members(states) for number in machine.numbers[state])
    parts: list[str] = []
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        parts += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else map(str, run)
    return f"{{{', '.join(parts)}}}" if len(numbers) > 1 else parts[0]


def narrowing(before: Knowledge, after: Knowledge, origins: Iterable[int], order: Iterable[int]) -> str:
    """What one more remembered value says about the state. `order` sorts the new situations by that value."""
    parts: dict[States, dict[States, int]] = {}
    for origin, states, rank in zip(origins, after.possible, order):
        if states != before.possible[origin]:
            parts.setdefault(before.possible[origin], {}).setdefault(states, rank)
    if not parts:
        return ""
    machine = before.machine
    clauses = []
    for whole, own in parts.items():
        outcomes = [state_set(machine, part) for part in sorted(own, key=own.__getitem__)]
        clauses.append(f"{state_set(machine, whole)} to {listed(outcomes, 'or')}")
    most = max(sum(len(machine.numbers[state]) for state in members(states)) for states in set(after.possible))
    rest = f" It leaves at most {most} states possible." if most > 1 else " It settles the state."
    return if_short(f" It narrows the state from {'; from '.join(clauses)}.", rest)
