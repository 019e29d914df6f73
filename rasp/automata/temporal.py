"""Linear temporal logic over finite words, as `brasp` source text."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from rasp.alphabets import Alphabet, read_alphabet
from rasp.errors import RaspError, Source, Span
from rasp.words import Atom, show, show_some

MAX_FORMULA_LENGTH = 100_000
_INLINE_WIDTH = 50

_GRAMMAR = r"""
?iff: implies | iff ("<->" | "<=>" | "↔") implies -> equivalence
?implies: either | either ("->" | "=>" | "→") implies -> implication
?either: both | either ("||" | "|" | "∨" | "or") both -> disjunction
?both: timed | both ("&&" | "&" | "∧" | "and") timed -> conjunction
?timed: unary | unary BINARY timed -> binary
?unary: ("!" | "~" | "¬" | "not") unary -> negation
      | UNARY unary -> prefixed
      | "(" iff ")"
      | (TOKEN | QUOTED | PREDICATE) -> token
      | TRUTH -> truth
UNARY: /WX|[XFGYZOPH○◯◇◊♢□◻☐]|\[\]|<>/
BINARY: /[UWRMST]/
TRUTH.2: /(?:[Tt]rue|[Ff]alse)(?![a-z0-9_])|[⊤⊥]/
TOKEN: /[a-z0-9_]+/
PREDICATE: /Q_(?:[a-z0-9_]+|[^\s"'])/
QUOTED: /"[^"\n]+"|'[^'\n]+'/
%ignore /[\s\ufeff]+/
"""
_SYNTAX = "operators are ! & | -> <->, X WX F G U W R M and Y Z O H S T; other tokens than a-z and 0-9 need quotes"
_SPELLINGS = {
    **dict.fromkeys("○◯", "X"),
    **dict.fromkeys([*"◇◊♢", "<>"], "F"),
    **dict.fromkeys([*"□◻☐", "[]"], "G"),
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


def ltl(formula: str, alphabet: Alphabet | None = None, *, at: str | None = None) -> str:
    """The source of a `brasp` program whose verdict is the formula's truth `at` the "first" or the "last" position.

    That is the last for a formula whose temporal operators all look back, and the first for any other.
    """
    if not isinstance(formula, str):
        raise RaspError(f"a formula is a string, not {formula!r}")
    if len(formula) > MAX_FORMULA_LENGTH:
        raise RaspError(f"the formula is longer than the limit of {MAX_FORMULA_LENGTH:,} characters")
    if at not in (None, "first", "last"):
        raise RaspError(f'a formula is evaluated at the "first" or the "last" position, not at {at!r}')
    tokens = None if alphabet is None else read_alphabet(alphabet)
    writer = _Writer(Source("<formula>", formula), tokens)
    try:
        whole = Lark(_GRAMMAR, start="iff", parser="lalr", transformer=writer).parse(formula)
    except UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", None) == "$END"
        place = len(formula.rstrip()) if ended else error.pos_in_stream or 0
        message = "the formula ends too soon" if ended else "the formula cannot be read from here"
        raise RaspError(message, Span(writer.source, place, place + 1), _SYNTAX) from None
    assert isinstance(whole, _Formula)
    at = at or ("last" if writer.used and writer.used <= _PAST.keys() else "first")
    lines = [f"# {' '.join(formula.split())}", f"# The verdict is its truth at the {at} position.", "@dialect brasp"]
    if tokens:
        lines.append(f"@alphabet {', '.join(map(_literal, tokens))}")
    lines += ["", *writer.lines, f"holds(i) := {whole.at('i')}"]
    if at == "first":
        lines.append("verdict(i) := leftmost [True] holds(j) : False")
    return "\n".join([*lines, ""])


def _literal(token: Atom) -> str:
    if isinstance(token, str) and any(character in token for character in '"\r\n'):
        raise RaspError(f"a program cannot spell the token {token!r}: its strings hold no double quote or line end")
    return show(token)


@dataclass(frozen=True)
class _Formula:
    pieces: tuple[str, ...]  # of its text, with the position variable due between them
    compound: bool = False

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


@v_args(inline=True)
class _Writer(Transformer[Token, _Formula]):
    """Runs as the parser reduces, so depth costs no recursion. Each temporal operator becomes one definition."""

    def __init__(self, source: Source, alphabet: tuple[Atom, ...] | None) -> None:
        super().__init__()
        self.source = source
        self.lines: list[str] = []
        self.used: set[str] = set()
        self._alphabet = alphabet
        self._names: dict[str, str] = {}
        self._counts: Counter[str] = Counter()

    def token(self, token: Token) -> _Formula:
        text = token[1:-1] if token.type == "QUOTED" else token.removeprefix("Q_")
        if self._alphabet and text not in map(str, self._alphabet):
            span = Span(self.source, token.start_pos or 0, token.end_pos or 0)
            raise RaspError(f"token {show(text)} is not in the alphabet", span, f"it is {show_some(self._alphabet)}")
        if text.isascii() and text.isalnum():
            return _Formula((f"Q_{text}(", ")"))
        return _Formula(("tokens(", f") == {_literal(text)}"), compound=True)

    def truth(self, word: Token) -> _Formula:
        return _Formula((str(word[0] in "Tt⊤"),))

    def negation(self, operand: _Formula) -> _Formula:
        return _written("not ", self._short(operand), compound=True)

    def conjunction(self, left: _Formula, right: _Formula) -> _Formula:
        return self._connected(left, "and", right)

    def disjunction(self, left: _Formula, right: _Formula) -> _Formula:
        return self._connected(left, "or", right)

    def implication(self, left: _Formula, right: _Formula) -> _Formula:
        return self._connected(left, "->", right)

    def equivalence(self, left: _Formula, right: _Formula) -> _Formula:
        return self._connected(left, "<->", right)

    def binary(self, left: _Formula, operator: Token, right: _Formula) -> _Formula:
        return self.prefixed(operator, left, right)

    def prefixed(self, operator: Token, *operands: _Formula) -> _Formula:
        letter = _SPELLINGS.get(operator, str(operator))
        self.used.add(letter)
        name, template = (_FUTURE | _PAST)[letter]
        return self._defined(
            name, template.format(**{key: self._short(part).at("j") for key, part in zip("pq", operands)})
        )

    def _connected(self, left: _Formula, operator: str, right: _Formula) -> _Formula:
        return _written(self._short(left), f" {operator} ", self._short(right), compound=True)

    def _short(self, formula: _Formula) -> _Formula:
        return formula.operand if len(text := formula.at("i")) <= _INLINE_WIDTH else self._defined("part", text)

    def _defined(self, kind: str, text: str) -> _Formula:
        if text not in self._names:
            self._counts[kind] += 1
            self._names[text] = f"{kind}{self._counts[kind]}"
            self.lines.append(f"{self._names[text]}(i) := {text}")
        return _Formula((f"{self._names[text]}(", ")"))
