"""Regular expressions as users hold them, and the checks that one was read as it was meant.

`(aa + b)*` is a pattern both in Python and in a textbook, with different languages. So where the syntax is not named,
a pattern is read as Python's and also tried the other way.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property

from rasp.alphabets import Alphabet, choose_alphabet, read_alphabet
from rasp.automata.dfa import Cycle, Dfa, minimal
from rasp.automata.expressions import limit_size
from rasp.automata.matchers import Matcher, Nfa, SideBySide
from rasp.automata.readers.parsing import warn
from rasp.automata.readers.python_patterns import read_python
from rasp.automata.readers.textbook_patterns import read_textbook
from rasp.automata.tables import MAX_STATES, Budget, Work, explore
from rasp.errors import RaspError
from rasp.words import Atom, Word, read_words, show, show_some

MAX_OPERATOR_DEPTH = 100

_READERS = {"python": read_python, "textbook": read_textbook}
_TEXTBOOK_SIGNS = {
    "Σ": "write `.` for any token",
    "ε": "write (a|) or a? for `a or the empty word`",
    "∅": "write [^\\s\\S] for the empty language",
    "∪": "write `|` for a union",
    "∗": "write a plain `*`",
    "·": "write the parts side by side",
}
_NAME_TEXTBOOK = 'pass syntax="textbook" (--textbook on the command line)'
_SAME_IN_BOTH = re.compile(r"[a-zA-Z0-9()*]*")
# Whoever writes a|b, a?, a$, \(, a{2} or a{2,3} means Python's syntax.
_ONLY_PYTHON = re.compile(r"[|?$]|\\[^\w{}]|(?<!\^)\{(?:[^,{}]*|\d*,\d*)\}")
# Unless it stands beside a sign that Python's syntax has no use for, as in (a | b)*, (a|λ)b or $(a+b)*$.
_ONLY_TEXTBOOK = re.compile(r"\s[|+]\s|[ϵλ]|\A\s*\$.")
# What other notations mean by these is not in a textbook pattern, where each character would be a token.
_FOREIGN = re.compile(
    r'"[^"]+"|\\[a-zA-Z]+\{?|\\.|([&~ᶜ]|\s[-U]\s|epsilon|lambda|(?<=[a-zA-Z)])\{\d+(?:,\d*)?\}(?![*^]))'
)
# As in a^n b^n. Python reads that ^ as the start of the word and {n} as three characters, so nothing is refused.
_VARIABLE_POWER = re.compile(r"\\.|\[[^]]*\]|(?<=[\w)])(\^\{?[nmk]\}?|\{[nmk]\})")
# Intersection and complement, which neither syntax has. Escaped or in a class, such a sign is surely a token.
_SET_OPERATOR = re.compile(r"\\.|\[[^]]*\]|([&∩∧~¬ᶜ])")
# Textbook patterns that have a meaning here, and another in some books.
_DIFFERENCE = re.compile(r"\s\\\s")
_A_AS_ALPHABET = re.compile(r"A(?:\^\{?)?[*∗]|A\^\{?\+")
_COMPARISON_BUDGET = Budget(2_000)


@dataclass(frozen=True)
class Regex:
    """The non-empty words that the pattern matches in full, with their tokens written end to end."""

    pattern: str
    alphabet: tuple[Atom, ...] | None
    syntax: str = field(default="python", repr=False)

    @cached_property
    def matcher(self) -> Matcher:
        limit_size(len(self.pattern))
        return Nfa(_READERS[self.syntax](self.pattern))

    def named_tokens(self) -> list[str] | None:
        """The characters that stand in the pattern, alone or in a class. None if it also has one such as `.`."""
        codes: set[int] = set()
        for character in self.matcher.characters:
            if character.named is None:
                return None
            codes.update(code for first, last in character.named for code in range(first, last + 1))
        named = [chr(code) for code in sorted(codes)]
        if self.syntax == "python" and (signs := sorted(_TEXTBOOK_SIGNS.keys() & named)):
            hint = f"{_TEXTBOOK_SIGNS[signs[0]]}; if it is a token, pass an alphabet that has it"
            with self._suggesting_textbook(None):
                raise RaspError(f"in a pattern, {signs[0]} is an ordinary character", hint=hint)
        if self.syntax == "textbook" and (foreign := next(filter(None, _FOREIGN.findall(self.pattern)), None)):
            hint = "a union is +, a power is ^3 and the empty word is ε; if these are tokens, pass an alphabet"
            raise RaspError(f"in a textbook pattern, {foreign.strip()} is no operator", hint=hint)
        return named

    def to_dfa(self, alphabet: Alphabet | None = None, max_states: int = MAX_STATES) -> Dfa:
        """With no alphabet at all, over the characters that the pattern names."""
        budget = Budget(max_states)
        tokens = choose_alphabet(self.alphabet, alphabet or self.alphabet or self.named_tokens() or None, "the pattern")
        self.check(self.alphabet or tokens)
        return _determinised(self.matcher, tokens, budget)

    def check(self, alphabet: tuple[Atom, ...] | None) -> None:
        """Raises if the pattern cannot be read, or spells out a character that no token has."""
        with self._suggesting_textbook(alphabet):
            characters = self.matcher.characters
            text = "".join(map(str, alphabet or ()))
            for character in characters:
                if alphabet and character.required and character.named and not re.search(character.test, text):
                    missing = chr(character.named[0][0])
                    hint = _TEXTBOOK_SIGNS.get(missing, f"the alphabet is {show_some(alphabet)}")
                    raise RaspError(f"the pattern has {show(missing)}, which is not in the alphabet", hint=hint)

    def accepts(self, word: Word) -> bool:
        state = self.matcher.start
        for token in read_words([word], self.alphabet).tokens():
            state = self.matcher.after(state, str(token))
        return self.matcher.accepting(state)

    def is_empty(self) -> bool:
        return self.to_dfa().is_empty()

    def shortest_word(self) -> list[Atom] | None:
        return self.to_dfa().shortest_word()

    def is_star_free(self, max_states: int = MAX_STATES) -> bool:
        return self.cycle(max_states) is None

    def cycle(self, max_states: int = MAX_STATES) -> Cycle | None:
        """A shortest word that cycles states of `to_dfa()`, or None if the language is star-free."""
        return self.to_dfa(max_states=max_states).cycle(max_states)

    def __and__(self, other: Regex | Dfa) -> Regex | Dfa:
        return _combined("&", self, other) if isinstance(other, Regex | Dfa) else NotImplemented

    def __or__(self, other: Regex | Dfa) -> Regex | Dfa:
        return _combined("|", self, other) if isinstance(other, Regex | Dfa) else NotImplemented

    def __rand__(self, other: Dfa) -> Regex | Dfa:
        return _combined("&", other, self) if isinstance(other, Dfa) else NotImplemented

    def __ror__(self, other: Dfa) -> Regex | Dfa:
        return _combined("|", other, self) if isinstance(other, Dfa) else NotImplemented

    def __invert__(self) -> Regex | Dfa:
        return ~self.to_dfa() if self.alphabet else _Combination.of("~", [self])

    def _textbook_reading(self, alphabet: tuple[Atom, ...] | None) -> Regex | None:
        with suppress(RaspError):
            (reading := Regex(self.pattern, alphabet, "textbook")).check(alphabet)
            return reading
        return None

    @contextmanager
    def _suggesting_textbook(self, alphabet: tuple[Atom, ...] | None) -> Iterator[None]:
        try:
            yield
        except RaspError as error:
            if self.syntax == "python" and self._textbook_reading(alphabet):
                otherwise = f"; otherwise {error.hint}" if error.hint else ""
                error.hint = f"if this is a textbook pattern, {_NAME_TEXTBOOK}{otherwise}"
            raise


@dataclass(frozen=True)
class _Combination(Regex):
    """Of patterns with no alphabet. A complement depends on the alphabet, so no automaton is built until one comes."""

    operator: str = field(default="&", repr=False)
    parts: tuple[Regex, ...] = field(default=(), repr=False)
    depth: int = field(default=1, repr=False)

    @staticmethod
    def of(operator: str, operands: Iterable[Regex]) -> _Combination:
        parts: list[Regex] = []
        for operand in operands:
            parts += (
                operand.parts
                if isinstance(operand, _Combination) and operand.operator == operator != "~"
                else [operand]
            )
        depth = 1 + max(part.depth if isinstance(part, _Combination) else 0 for part in parts)
        if depth > MAX_OPERATOR_DEPTH:
            message = f"&, | and ~ on patterns with no alphabet are nested more than {MAX_OPERATOR_DEPTH} deep"
            raise RaspError(message, hint="give the patterns an alphabet")
        text = "~" * (operator == "~") + f" {operator} ".join(f"({part.pattern})" for part in parts)
        return _Combination(text, None, "combination", operator, tuple(parts), depth)

    @cached_property
    def matcher(self) -> Matcher:
        return SideBySide(self.operator, (part.matcher for part in self.parts))

    def named_tokens(self) -> list[str] | None:
        named = [part.named_tokens() for part in self.parts]
        return None if None in named else sorted({token for tokens in named for token in tokens or ()})


def regex(pattern: str, alphabet: Alphabet | None = None, *, syntax: str | None = None) -> Regex:
    """A regular expression. Without an alphabet, it takes that of what it is compared with.

    `syntax` is "python" or "textbook". Left out, it is "python", with a warning if the other gives another language.
    """
    if not isinstance(pattern, str):
        raise RaspError(f"a pattern is a string, not {pattern!r}")
    if syntax not in (None, *_READERS):
        raise RaspError(f'the syntax of a pattern is "python" or "textbook", not {syntax!r}')
    read = Regex(pattern, None if alphabet is None else read_alphabet(alphabet), syntax or "python")
    read.check(read.alphabet)
    if syntax is None and (power := next(filter(None, _VARIABLE_POWER.findall(pattern)), None)):
        warn(
            RaspError(
                f"{power} is not read as a power: a regular expression has no variables",
                hint="write * for any number of repeats; a language that compares counts needs a crasp program",
            )
        )
    elif syntax is None and not read.alphabet and (sign := next(filter(None, _SET_OPERATOR.findall(pattern)), None)):
        hint = f"for intersection and complement, write regex(...) & ~regex(...) in Python; for the token, \\{sign}"
        warn(RaspError(f"{sign} is read as a token, not as an operator", hint=hint))
    elif syntax is None and _is_ambiguous(read):
        warn(
            RaspError(
                f"{pattern.strip()} is read in Python's syntax, but is another language as a textbook pattern",
                hint=f'if it is one, {_NAME_TEXTBOOK}; to keep this reading, pass syntax="python" (--python)',
            )
        )
    if syntax == "textbook" and (doubt := _textbook_doubt(read)):
        warn(doubt)
    return read


def _textbook_doubt(textbook: Regex) -> RaspError | None:
    text = textbook.pattern
    if _DIFFERENCE.search(text):
        hint = "for a difference of languages, write regex(...) & ~regex(...) in Python"
        return RaspError("a backslash before a space is read as LaTeX's space, and means nothing", hint=hint)
    capitals = set(re.findall(r"(?<!\\)[A-Z]", text))
    if not textbook.alphabet and _A_AS_ALPHABET.search(text) and capitals == {"A"} and re.search("[a-z]", text):
        return RaspError("A is read as a token", hint='write Σ for any token, or "A" for this one')
    return None


def _is_ambiguous(python: Regex) -> bool:
    text = python.pattern
    if _SAME_IN_BOTH.fullmatch(text) or (_ONLY_PYTHON.search(text) and not _ONLY_TEXTBOOK.search(text)):
        return False
    if not (textbook := python._textbook_reading(python.alphabet)):
        return False
    tokens = python.alphabet or tuple(sorted(set(python.pattern)))
    with suppress(RaspError):
        one, other = (_determinised(reading.matcher, tokens, _COMPARISON_BUDGET) for reading in (python, textbook))
        return one != other
    return True


def _combined(operator: str, left: Regex | Dfa, right: Regex | Dfa) -> Regex | Dfa:
    alphabet = left.alphabet or right.alphabet
    if alphabet is None and isinstance(left, Regex) and isinstance(right, Regex):
        return _Combination.of(operator, [left, right])
    one, other = (side.to_dfa(side.alphabet or alphabet) for side in (left, right))
    return one & other if operator == "&" else one | other


def _determinised(matcher: Matcher, tokens: tuple[Atom, ...], budget: Budget) -> Dfa:
    spellings, work = list(map(str, tokens)), Work(budget)

    def successors(state: Hashable) -> list[Hashable]:
        targets = [matcher.after(state, spelling) for spelling in spellings]
        work.spend(matcher.size(state) + sum(map(matcher.size, targets)))
        return targets

    states, table = explore(matcher.start, successors, budget)
    return minimal(table, list(map(matcher.accepting, states)), tokens)
