"""Writes a formula out, as temporal logic or as first-order logic, without recursion.

A notation turns one part into pieces. A piece is text, or a smaller part with the variable at which it is meant.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, cast

from rasp.automata.readers.parsing import MAX_FORMULA_LENGTH
from rasp.errors import RaspError
from rasp.formulas.temporal import Formula, Sign
from rasp.words import Atom, token_text

Piece = str | tuple[Formula, str]

_LETTERS = {(Sign.STEP, -1): "Y", (Sign.STEP, 1): "X", (Sign.SOMETIME, -1): "O", (Sign.SOMETIME, 1): "F"}
_NEXT_VARIABLE = {"x": "y", "y": "z", "z": "x"}  # three are enough for any formula


def _spelled(token: str) -> str | None:
    """None if no formula can spell it."""
    if len(token) == 1 and token in "abcdefghijklmnopqrstuvwxyz0123456789":
        return token
    quote = next((quote for quote in "\"'" if quote not in token), None)
    return f"{quote}{token}{quote}" if quote and token and not {"\n", "\r"} & set(token) else None


class Notation(ABC):
    """A subclass has the words for the connectives."""

    words: ClassVar[dict[Sign, str]]

    def __init__(self, alphabet: Sequence[Atom]) -> None:
        self._texts = list(map(token_text, alphabet))
        self._tests: dict[tuple[Formula, str], str] = {}

    def text(self, *pieces: Piece) -> str:
        written, pending = [], list(reversed(pieces))
        # Every part takes a character or more, so most formulas that are too long are refused at once.
        too_long = sum(piece[0].size for piece in pieces if not isinstance(piece, str)) > MAX_FORMULA_LENGTH
        length = 0
        while pending and not too_long:
            piece = pending.pop()
            if isinstance(piece, str):
                written.append(piece)
                length += len(piece)
                too_long = length > MAX_FORMULA_LENGTH
            else:
                pending += reversed(self._pieces(*piece))
        if too_long:
            hint = "a formula repeats a sequence wherever it is read, so it can grow exponentially with the depth"
            raise RaspError(f"the formula would be longer than {MAX_FORMULA_LENGTH:,} characters", hint=hint)
        return "".join(written)

    def _pieces(self, formula: Formula, at: str) -> Sequence[Piece]:
        match formula.sign:
            case Sign.TOKENS:
                if (formula, at) not in self._tests:
                    self._tests[formula, at] = self._test(formula.letters, at)
                return [self._tests[formula, at]]
            case Sign.NOT:
                return [self.words[Sign.NOT], *self.operand(formula.parts[0], at)]
            case Sign.AND | Sign.OR | Sign.IFF:
                word = self.words[formula.sign]
                return [piece for part in formula.parts for piece in (word, *self.operand(part, at))][1:]
        return self._timed(formula, at)

    def operand(self, formula: Formula, at: str) -> Sequence[Piece]:
        return ["(", (formula, at), ")"] if self._needs_brackets(formula) else [(formula, at)]

    def _test(self, letters: frozenset[int], at: str) -> str:
        """It names the tokens, or else the others if that is shorter, or the only way."""
        chosen, others = ([text for k, text in enumerate(self._texts) if (k in letters) == side] for side in (1, 0))
        if not chosen or not others:
            return "true" if chosen else "false"
        ways = [("", chosen), (self.words[Sign.NOT], others)]
        for prefix, texts in ways[::-1] if len(others) < len(chosen) else ways:
            names = [name for name in map(_spelled, texts) if name]
            if len(names) == len(texts):
                either = self.words[Sign.OR].join(self._token(name, at) for name in names)
                return prefix + (either if len(names) == 1 else f"({either})")
        token = next(text for text in chosen if not _spelled(text))
        raise RaspError(f"a formula cannot spell the token {token!r}: a token holds no line end, nor both quotes")

    @abstractmethod
    def _token(self, name: str, at: str) -> str: ...

    @abstractmethod
    def _needs_brackets(self, formula: Formula) -> bool: ...

    @abstractmethod
    def _timed(self, formula: Formula, at: str) -> Sequence[Piece]:
        """For the signs that depend on the position."""


class Temporal(Notation):
    words: ClassVar = {Sign.NOT: "!", Sign.AND: " & ", Sign.OR: " | ", Sign.IFF: " <-> "}

    def _token(self, name: str, at: str) -> str:
        return name

    def _needs_brackets(self, formula: Formula) -> bool:
        return formula.sign in (Sign.AND, Sign.OR, Sign.IFF, Sign.UNTIL)

    def _timed(self, formula: Formula, at: str) -> Sequence[Piece]:
        way, operands = cast(int, formula.detail), [self.operand(part, at) for part in formula.parts]
        if formula.sign is Sign.UNTIL:
            return [*operands[0], " S " if way < 0 else " U ", *operands[1]]
        return [_LETTERS[formula.sign, way] + " " * (operands[0][0] != "("), *operands[0]]


class FirstOrder(Notation):
    words: ClassVar = {Sign.NOT: "not ", Sign.AND: " and ", Sign.OR: " or ", Sign.IFF: " <-> "}

    def _token(self, name: str, at: str) -> str:
        return f"Q_{name}({at})"

    def _needs_brackets(self, formula: Formula) -> bool:
        return formula.sign not in (Sign.TOKENS, Sign.NOT)

    def _timed(self, formula: Formula, at: str) -> Sequence[Piece]:
        if formula.sign is Sign.REMAINDER:
            return ["{} % {} == {}".format(at, *cast(tuple[int, int], formula.detail))]
        back, there = formula.detail == -1, _NEXT_VARIABLE[at]
        if formula.sign is Sign.STEP:
            place = f"{there} + 1 == {at}" if back else f"{there} == {at} + 1"
        else:
            place = f"{there} {'<=' if back else '>='} {at}"
        pieces = [f"exists {there}. {place} and ", *self.operand(formula.parts[-1], there)]
        if formula.sign is Sign.UNTIL:
            other = _NEXT_VARIABLE[there]
            between = f"{there} < {other} <= {at}" if back else f"{at} <= {other} < {there}"
            pieces += [f" and forall {other}. {between} -> ", *self.operand(formula.parts[0], other)]
        return pieces
