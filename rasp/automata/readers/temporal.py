"""Linear temporal logic over finite words, as `brasp` source text.

Each temporal operator is one attention, so it becomes one definition: `F b` is `exists [j >= i] Q_b(j)`.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, replace

from lark import Token, Tree

from rasp.alphabets import Alphabet, read_alphabet
from rasp.automata.readers.parsing import Reader, formula_source, leaves, parse, span_of, warn
from rasp.errors import RaspError, Source
from rasp.words import Atom, show, show_some

_INLINE_WIDTH = 50

_SYNTAX = "operators are ! & | -> <->, X WX F G U W R M and Y Z O H S T; other tokens than a-z and 0-9 need quotes"
_SPELLINGS = {
    **dict.fromkeys([*"○◯", "X[!]", "\\bigcirc"], "X"),
    **dict.fromkeys([*"◇◊♢", "<>", "\\Diamond", "\\lozenge"], "F"),
    **dict.fromkeys([*"□◻☐", "[]", "\\Box", "\\square"], "G"),
    "P": "O",
}
_FUTURE = {
    "X": ("next", "leftmost [j > i] {p} : False"),
    "WX": ("weak_next", "leftmost [j > i] {p} : True"),
    "F": ("eventually", "exists [j >= i] {p}"),
    "G": ("always", "forall [j >= i] {p}"),
    "U": ("until", "leftmost [j >= i, {q} or not {p}] {q} : False"),
    "W": ("weak_until", "leftmost [j >= i, {q} or not {p}] {q} : True"),
    "R": ("release", "leftmost [j >= i, {p} or not {q}] {q} : True"),
    "M": ("strong_release", "leftmost [j >= i, {p} or not {q}] {q} : False"),
}
_PAST = {
    "Y": ("previous", "rightmost [j < i] {p} : False"),
    "Z": ("weak_previous", "rightmost [j < i] {p} : True"),
    "O": ("once", "exists [j <= i] {p}"),
    "H": ("historically", "forall [j <= i] {p}"),
    "S": ("since", "rightmost [j <= i, {q} or not {p}] {q} : False"),
    "T": ("trigger", "rightmost [j <= i, {p} or not {q}] {q} : True"),
}
_ENDS = {"last": "forall [j > i] False", "start": "forall [j < i] False"}


def ltl(formula: str, alphabet: Alphabet | None = None, *, at: str | None = None) -> str:
    """The source of a `brasp` program whose verdict is the formula's truth `at` the "first" or the "last" position.

    That is the last for a formula whose temporal operators all look back, and the first for any other.
    """
    source = formula_source(formula)
    if at not in (None, "first", "last"):
        raise RaspError(f'a formula is evaluated at the "first" or the "last" position, not at {at!r}')
    tokens = None if alphabet is None else read_alphabet(alphabet)
    tree = _parse(source)
    writer = _Writer(source, tokens)
    whole = writer.read(tree)
    for doubt in [*writer.doubts.values(), *_two_kinds_of_next(tree, source)]:
        warn(doubt)
    at = at or ("last" if writer.used and writer.used <= _PAST.keys() else "first")
    lines = [
        f"# {' '.join(source.text.split())}",
        f"# The verdict is its truth at the {at} position.",
        "@dialect brasp",
    ]
    if tokens:
        lines.append(f"@alphabet {', '.join(map(_literal, tokens))}")
    lines += ["", *writer.lines, f"holds(i) := {whole.at('i')}"]
    if at == "first":
        lines.append("verdict(i) := leftmost [True] holds(j) : False")
    return "\n".join([*lines, ""])


def temporal_tokens(formula: str) -> list[str]:
    """Those that the formula names."""
    return sorted(set(map(_token_text, leaves(_parse(formula_source(formula)), "TOKEN", "QUOTED", "PREDICATE"))))


def _parse(source: Source) -> Tree[Token]:
    return parse("temporal", source, "formula", _SYNTAX)


def _token_text(token: Token) -> str:
    text = token.removeprefix("Q_")
    return text[1:-1] if token.type == "QUOTED" else text


def _two_kinds_of_next(tree: Tree[Token], source: Source) -> list[RaspError]:
    operators = leaves(tree, "UNARY")
    bare = [operator for operator in operators if operator == "X"]
    if not bare or not any("[!]" in operator for operator in operators):
        return []
    message = "X is the strong next here, as X[!] is, but tools that write X[!] mean the weak one by X"
    return [RaspError(message, span_of(bare[0], source), "write WX for the weak next")]


def _literal(token: Atom) -> str:
    if isinstance(token, str) and ("\r" in token or "\n" in token or {"'", '"'} <= set(token)):
        raise RaspError(f"a program cannot spell the token {token!r}: a string holds no line end, nor both quotes")
    return show(token)


@dataclass(frozen=True)
class _Formula:
    """`pieces` is its text, cut where the position goes: Q_a(i) is ("Q_a(", ")").

    If it can hold only at certain tokens, `only_at` has them.
    """

    pieces: tuple[str, ...]
    compound: bool = False
    only_at: frozenset[str] | None = None

    def at(self, position: str) -> str:
        return position.join(self.pieces)

    @property
    def operand(self) -> _Formula:
        return _written("(", self, ")") if self.compound else self


def _written(*parts: str | _Formula, compound: bool = False) -> _Formula:
    pieces = [""]
    for part in parts:
        first, *rest = [part] if isinstance(part, str) else part.pieces
        pieces[-1:] = [pieces[-1] + first, *rest]
    return _Formula(tuple(pieces), compound)


class _Writer(Reader[_Formula]):
    """Collects the definitions in `lines`, and one warning of each kind in `doubts`."""

    def __init__(self, source: Source, alphabet: tuple[Atom, ...] | None) -> None:
        self.source = source
        self.lines: list[str] = []
        self.doubts: dict[str, RaspError] = {}
        self.used: set[str] = set()
        self._alphabet = alphabet
        self._names: dict[str, str] = {}
        self._counts: Counter[str] = Counter()

    def start(self, whole: _Formula) -> _Formula:
        return whole

    def token(self, token: Token) -> _Formula:
        text, span = _token_text(token), span_of(token, self.source)
        if self._alphabet and text not in map(str, self._alphabet):
            if token in _ENDS:
                return self._defined(text, _ENDS[text])
            raise RaspError(f"token {show(text)} is not in the alphabet", span, f"it is {show_some(self._alphabet)}")
        if not self._alphabet and token in _ENDS:
            hint = f'for that end of the word, pass an alphabet that lacks it; for the token, write "{text}"'
            self.doubts.setdefault(text, RaspError(f"with no alphabet, `{text}` is a token", span, hint))
        if text.isascii() and text.isalnum():
            return _Formula((f"Q_{text}(", ")"), only_at=frozenset([text]))
        return _Formula(("tokens(", f") == {_literal(text)}"), compound=True, only_at=frozenset([text]))

    def truth(self, word: Token) -> _Formula:
        return _Formula((str(word.type == "TRUE"),))

    def negation(self, operand: _Formula) -> _Formula:
        return _written("not ", self._short(operand), compound=True)

    def conjunction(self, left: _Formula, right: _Formula) -> _Formula:
        both = left.only_at & right.only_at if left.only_at and right.only_at else left.only_at or right.only_at
        return replace(self._connected(left, "and", right), only_at=both)

    def disjunction(self, left: _Formula, right: _Formula) -> _Formula:
        either = left.only_at | right.only_at if left.only_at and right.only_at else None
        return replace(self._connected(left, "or", right), only_at=either)

    def implication(self, left: _Formula, right: _Formula) -> _Formula:
        return self._connected(left, "->", right)

    def equivalence(self, left: _Formula, right: _Formula) -> _Formula:
        return self._connected(left, "<->", right)

    def binary(self, left: _Formula, operator: Token, right: _Formula) -> _Formula:
        return self.prefixed(operator, left, right)

    def prefixed(self, operator: Token, *operands: _Formula) -> _Formula:
        letter = re.sub(r"\\\w+\{|[\s}]", "", operator)  # without a font, as in \mathbf{G}
        letter = _SPELLINGS.get(letter, letter)
        self.used.add(letter)
        name, template = (_FUTURE | _PAST)[letter]
        text = template.format(**{key: self._short(part).at("j") for key, part in zip("pq", operands)})
        # These operators ask that their last operand hold now.
        return replace(self._defined(name, text), only_at=operands[-1].only_at if letter in "GHRMT" else None)

    def _connected(self, left: _Formula, operator: str, right: _Formula) -> _Formula:
        if operator != "or" and left.only_at and right.only_at and left.only_at.isdisjoint(right.only_at):
            message = f"{show(min(left.only_at))} and {show(min(right.only_at))} can never hold together"
            hint = "a position has one token; give each set of atoms that may hold together a token of its own"
            self.doubts.setdefault("together", RaspError(message, hint=hint))
        return _written(self._short(left), f" {operator} ", self._short(right), compound=True)

    def _short(self, formula: _Formula) -> _Formula:
        return formula.operand if len(text := formula.at("i")) <= _INLINE_WIDTH else self._defined("part", text)

    def _defined(self, kind: str, text: str) -> _Formula:
        if text not in self._names:
            self._counts[kind] += 1
            self._names[text] = f"{kind}{self._counts[kind]}"
            self.lines.append(f"{self._names[text]}(i) := {text}")
        return _Formula((f"{self._names[text]}(", ")"))
