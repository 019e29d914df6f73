"""Regular expressions in Python's syntax, read by Python's own parser, as automata."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

from rasp.alphabets import Alphabet, choose_alphabet, read_alphabet
from rasp.automata.dfa import Cycle, Dfa, dfa_of, verdict_machine
from rasp.automata.tables import MAX_STATES, Budget, explore
from rasp.errors import RaspError
from rasp.words import Atom, Word, read_words, show, show_some

MAX_PATTERN_SIZE = 100_000

_CHARACTERS = ("LITERAL", "NOT_LITERAL", "ANY", "IN")
_REPEATS = ("MAX_REPEAT", "MIN_REPEAT")
_ANCHORS = {"AT_BEGINNING": "^", "AT_BEGINNING_STRING": "^", "AT_END": "$", "AT_END_STRING": "$"}
_REFUSED = {
    "GROUPREF": "back-references",
    "GROUPREF_EXISTS": "conditional groups",
    "ASSERT": "look-ahead and look-behind",
    "ASSERT_NOT": "look-ahead and look-behind",
    "FAILURE": "look-ahead and look-behind",
    "POSSESSIVE_REPEAT": "possessive repeats",
    "ATOMIC_GROUP": "atomic groups",
    "AT": "word boundaries",
    "SUBPATTERN": "flags on a group",
}
_TEXTBOOK_SIGNS = {
    "Σ": "write `.` for any token",
    "ε": "write (a|) or a? for `a or the empty word`",
    "∅": "write [^\\s\\S] for the empty language",
    "∪": "write `|` for a union",
    "∗": "write a plain `*`",
    "·": "write the parts side by side",
}


@dataclass(frozen=True)
class Regex:
    """The non-empty words that the pattern matches in full, with their tokens written end to end."""

    pattern: str
    alphabet: tuple[Atom, ...] | None

    def to_dfa(self, alphabet: Alphabet | None = None, max_states: int = MAX_STATES) -> Dfa:
        """With no alphabet at all, over the characters that the pattern names."""
        budget, nfa = Budget(max_states), Nfa(self.pattern)
        tokens = choose_alphabet(self.alphabet, alphabet or self.alphabet or nfa.characters() or None, "the pattern")
        nfa.require_literals(self.alphabet or tokens)
        spellings = list(map(str, tokens))
        work = 0

        def successors(state: frozenset[int]) -> list[frozenset[int]]:
            nonlocal work
            targets = [nfa.after(state, spelling) for spelling in spellings]
            work += len(state) + sum(map(len, targets))
            budget.allow(cells=work)
            return targets

        states, table = explore(nfa.start, successors, budget)
        return dfa_of(verdict_machine(table, list(map(nfa.accepting, states))), tokens)

    def accepts(self, word: Word) -> bool:
        nfa = Nfa(self.pattern)
        return nfa.accepting(nfa.after(nfa.start, "".join(map(str, read_words([word], self.alphabet).tokens()))))

    def is_star_free(self, max_states: int = MAX_STATES) -> bool:
        return self.cycle(max_states) is None

    def cycle(self, max_states: int = MAX_STATES) -> Cycle | None:
        """A shortest word that cycles states of `to_dfa()`, or None if the language is star-free."""
        return self.to_dfa(max_states=max_states).cycle(max_states)


def regex(pattern: str, alphabet: Alphabet | None = None) -> Regex:
    """A regular expression to verify against. Without an alphabet, it takes that of what it is compared with."""
    if not isinstance(pattern, str):
        raise RaspError(f"a pattern is a string, not {pattern!r}")
    nfa = Nfa(pattern)
    tokens = None if alphabet is None else read_alphabet(alphabet)
    if tokens:
        nfa.require_literals(tokens)
    return Regex(pattern, tokens)


class Nfa:
    """Thompson's construction. State 0 starts and state 1 accepts. It runs in linear time, which `re` does not."""

    def __init__(self, pattern: str) -> None:
        self._parsed = _parse(pattern)
        self._free: list[list[tuple[str, int]]] = [[], []]  # moves that read nothing, each with its anchor or ""
        self._reading: list[list[tuple[re.Pattern[str], int]]] = [[], []]
        self._tests: dict[str, tuple[re.Pattern[str], Any]] = {}
        pending = [(self._parsed, 0, 1)]
        for items, source, end in pending:
            for item in items:
                target = self._state()
                for part in self._add(item, source, target):
                    pending.append(part)
                    _limit(len(pending))
                source = target
            self._free[source].append(("", end))
        self.start = self._closure([0], "^")

    def _state(self) -> int:
        self._free.append([])
        self._reading.append([])
        _limit(len(self._free) // 2)
        return len(self._free) - 1

    def _add(self, item: Any, source: int, target: int) -> Iterator[tuple[Any, int, int]]:
        """Yields the parts that are still to be put between two states."""
        name, argument = str(item[0]), item[1]
        if name in _CHARACTERS:
            if repr(item) not in self._tests:
                self._tests[repr(item)] = _compiler.compile(_parser.SubPattern(self._parsed.state, [item])), item
            self._reading[source].append((self._tests[repr(item)][0], target))
        elif name == "AT" and str(argument) in _ANCHORS and not self._parsed.state.flags & re.MULTILINE:
            self._free[source].append((_ANCHORS[str(argument)], target))
        elif name == "BRANCH":
            yield from ((branch, source, target) for branch in argument[1])
        elif name == "SUBPATTERN" and not any(argument[1:3]):
            yield argument[3], source, target
        elif name in _REPEATS:
            least, most, body = argument
            endless = most == _parser.MAXREPEAT
            for count in range(least if endless else most):
                if count >= least:
                    self._free[source].append(("", target))
                yield body, source, (source := self._state())
            if endless:
                self._free[source].append(("", source := self._state()))
                yield body, source, source
            self._free[source].append(("", target))
        else:
            what = "anchors under (?m)" if str(argument) in _ANCHORS else _REFUSED.get(name, name)
            hint = "a pattern has characters, classes, `.`, groups, `|`, `*`, `+`, `?` and {m,n}"
            raise RaspError(f"patterns cannot have {what}", hint=hint)

    def characters(self) -> list[str]:
        """Those that stand in the pattern, alone or in a class, to serve as its alphabet."""
        codes: set[int] = set()
        for _, item in self._tests.values():
            for kind, argument in item[1] if str(item[0]) == "IN" else [item]:
                if str(kind) not in ("LITERAL", "RANGE"):
                    return []
                codes.update(range(argument[0], argument[1] + 1) if str(kind) == "RANGE" else [argument])
        if signs := sorted(_TEXTBOOK_SIGNS.keys() & set(map(chr, codes))):
            hint = f"{_TEXTBOOK_SIGNS[signs[0]]}; if it is a token, pass an alphabet that has it"
            raise RaspError(f"in a pattern, {signs[0]} is an ordinary character", hint=hint)
        return [chr(code) for code in sorted(codes)]

    def require_literals(self, alphabet: tuple[Atom, ...]) -> None:
        text = "".join(map(str, alphabet))
        for test, (kind, code) in self._tests.values():
            if str(kind) == "LITERAL" and not test.search(text):
                hint = _TEXTBOOK_SIGNS.get(chr(code), f"the alphabet is {show_some(alphabet)}")
                raise RaspError(f"the pattern has {show(chr(code))}, which is not in the alphabet", hint=hint)

    def _closure(self, states: Iterable[int], anchor: str = "") -> frozenset[int]:
        reached = set(states)
        pending = list(reached)
        for state in pending:
            for needed, target in self._free[state]:
                if needed in ("", anchor) and target not in reached:
                    reached.add(target)
                    pending.append(target)
        return frozenset(reached)

    def after(self, states: frozenset[int], text: str) -> frozenset[int]:
        for character in text:
            states = self._closure(to for state in states for test, to in self._reading[state] if test.match(character))
        return states

    def accepting(self, states: frozenset[int]) -> bool:
        return 1 in self._closure(states, "$")


def _limit(size: int) -> None:
    if size > MAX_PATTERN_SIZE:
        raise RaspError(f"with its repeats written out, the pattern is over the limit of {MAX_PATTERN_SIZE:,} parts")


def _parse(pattern: str) -> Any:
    _limit(len(pattern))
    try:
        with warnings.catch_warnings(action="ignore"):  # about what `[[` may mean in a later Python
            return _parser.parse(pattern)
    except (re.error, OverflowError, ValueError) as error:
        hint = "write a backslash before a bracket or an operator that stands for itself, as in \\("
        raise RaspError(f"the pattern is not a regular expression: {error}", hint=hint) from None
    except RecursionError:
        raise RaspError("the pattern's groups are nested too deeply") from None
