"""Patterns as papers write them, such as (ab + ba)^*, as expressions."""

from __future__ import annotations

import re
import unicodedata

from lark import Token

from rasp.automata.expressions import Character, Choice, Expression, Repeat, Sequence, Symbol
from rasp.automata.readers.parsing import Reader, leaves, parse, span_of
from rasp.errors import RaspError, Source

_IN_DOLLARS = re.compile(r"[\s\ufeff]*\$+[^$]+\$+\s*")
_SYNTAX = (
    "a textbook pattern has + for a union, * or ^*, ^+ for one or more, ^3, Σ for any token, ε and ∅; "
    'a sign that is a token needs a backslash or quotes, as in \\( or "("; '
    "intersection and complement are & and ~ between patterns, in Python"
)


def read_textbook(pattern: str) -> Expression:
    # Dollars around the whole are LaTeX's. Any other is a token, as it often marks the end of a word.
    source = Source("<pattern>", pattern.replace("$", " ") if _IN_DOLLARS.fullmatch(pattern) else pattern)
    tree = parse("textbook_pattern", source, "pattern", _SYNTAX)
    if any(token.isdigit() for token in leaves(tree, "TOKEN")):
        for power in leaves(tree, "POWER"):
            if digits := re.fullmatch(r"\^\s*(\d)(\d+)", power):
                first, rest = digits.groups()
                hint = f"write ^{{{first}{rest}}} or ^{{{first}}}{rest}"
                raise RaspError("digits are tokens here, so this power is ambiguous", span_of(power, source), hint)
    return _Expressions().read(tree)


class _Expressions(Reader[Expression]):
    def start(self, whole: Expression) -> Expression:
        return whole

    def choice(self, *options: Expression) -> Choice:
        return Choice(options)

    def sequence(self, *items: Expression) -> Sequence:
        return Sequence(items)

    def star(self, body: Expression, _: Token) -> Repeat:
        return Repeat(body, 0, None)

    def plus(self, body: Expression, _: Token) -> Repeat:
        return Repeat(body, 1, None)

    def optional(self, body: Expression, _: Token) -> Repeat:
        return Repeat(body, 0, 1)

    def power(self, body: Expression, exponent: Token) -> Repeat:
        count = int(re.sub(r"\D", "", unicodedata.normalize("NFKC", exponent)))
        return Repeat(body, count, count)

    def token(self, text: str) -> Character:
        return Character(re.escape(text), ((ord(text), ord(text)),), required=True)

    def spelled(self, text: Token) -> Sequence:
        inside = text[1:-1] if text[0] == '"' else text[1] if len(text) == 2 else text[text.index("{") + 1 : -1]
        return Sequence(tuple(map(self.token, inside)))

    def any_token(self, _: Token) -> Symbol:
        return Symbol.ANY_TOKEN

    def empty_word(self, _: Token) -> Sequence:
        return Sequence(())

    def empty_language(self, _: Token) -> Choice:
        return Choice(())
