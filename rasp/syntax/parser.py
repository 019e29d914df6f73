"""Feeds the grammar's tokens to Lark's LALR parser, supplying the semicolons that may be left out."""

from __future__ import annotations

import os
import re
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

import lark
from lark import Lark, Token, UnexpectedToken

from rasp.errors import RaspError, Source, Span
from rasp.files import shipped_folder
from rasp.syntax import cr
from rasp.syntax.mistakes import COMMANDS, Unfinished, unexpected
from rasp.syntax.reductions import Misshapen, Reductions
from rasp.syntax.tree import Broken, Statement

__all__ = ["MAX_NESTING", "MAX_OPERATORS", "Reader", "Unfinished", "bracket_balance", "parse", "scan"]

MAX_NESTING = 2000
MAX_OPERATORS = 500_000

_OPERATOR = re.compile(r""""[^"\n]*"|'[^'\n]*'|#.*|([-+*/%^<>=!&|−¬∧∨]=?|\b(?:and|or|not|if)\b)""")
_NAMELESS_HEAD = (("NAME", ""), ("LPAR", "("), ("NAME", "i"), ("RPAR", ")"), ("DEFINE", ":="))
_RESERVED = frozenset({"set", "show", "example", "examples", "selector", "on"})
_OPENING = frozenset({"LPAR", "LSQB", "LBRACE"})
_CLOSING = frozenset({"RPAR", "RSQB", "RBRACE"})
_OPERAND_ENDS = frozenset({"NAME", "NUMBER", "STRING", "TRUTH_SIGN", "RPAR", "RSQB"})
_SCORE_AHEAD = re.compile(r"[^\[\]\n]*(?:\[[^\[\]\n]*\][^\[\]\n]*)*\]")  # a `]` that is not opened on the way
_STATEMENT_ENDS = frozenset({"NAME", "NUMBER", "STRING", "RPAR", "RBRACE", "LBRACE", "SEMICOLON"})  # `#` is a comment


def _cache_path(grammar: str) -> str | bool:
    """Lark unpickles its cache, so it must not lie in a folder that others can write."""
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "rasp")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        version = f"{lark.__version__}-{sys.implementation.cache_tag}-{zlib.crc32(grammar.encode()):08x}"
        return str(folder / f"grammar-{version}")
    return False


@cache
def _grammar() -> tuple[Lark, re.Pattern[str], dict[str, str]]:
    """The parser, one pattern for all its terminals, and the terminal of each keyword."""
    grammar = (shipped_folder("grammar") / "rasp.lark").read_text(encoding="utf-8")
    options = {"parser": "lalr", "lexer": "basic", "keep_all_tokens": True, "maybe_placeholders": False}
    try:
        parser = Lark(grammar, transformer=Reductions(), cache=_cache_path(grammar), **options)
    except OSError:
        parser = Lark(grammar, transformer=Reductions(), **options)
    keywords = {terminal.pattern.value: terminal.name for terminal in parser.terminals}
    keywords = {word: name for word, name in keywords.items() if word.isalpha() and word.isascii()}
    terminals = sorted(parser.terminals, key=lambda terminal: -terminal.priority)
    signs = (f"(?P<{t.name}>{t.pattern.to_regexp()})" for t in terminals if t.name not in keywords.values())
    pattern = re.compile(r"\s*(?:" + "|".join(signs) + r"|(?P<END>\Z)|(?P<STRAY>.))")
    return parser, pattern, keywords | dict.fromkeys(_RESERVED, "RESERVED") | {"by": "NAME"}


def scan(text: str, previous: str | None = "SEMICOLON") -> Iterator[tuple[str, int, int]]:
    """The terminal, start and end of each token and comment, in text that need not parse.

    With no parser to ask, the token before a `#` decides whether it counts, and likewise for `by`.
    `previous` stands before the first.
    """
    _, pattern, keywords = _grammar()
    offset = 0
    while (match := pattern.match(text, offset)) and (kind := match.lastgroup or "END") != "END":
        start, offset = match.span(kind)
        if kind == "COMMENT" or (kind == "HASH" and previous in _STATEMENT_ENDS):
            kind, offset = "COMMENT", text.find("\n", start) % (len(text) + 1)
        else:
            is_score = match[kind] == "by" and previous in _OPERAND_ENDS and _SCORE_AHEAD.match(text, offset)
            previous = kind = "BY" if is_score else keywords.get(match[kind], kind)
        yield kind, start, offset


def bracket_balance(line: str) -> int:
    """How many more brackets the line opens than it closes, outside its strings and comments."""
    return sum((kind in _OPENING) - (kind in _CLOSING) for kind, _, _ in scan(line, None))


def parse(source: Source, formula: bool = False) -> tuple[Statement, ...]:
    """The statements up to the end of the text, or up to `exit`.

    With `formula`, the text starts with a formula in i, which becomes a definition with an empty name.
    """
    require_few_operators(source)
    if cr.is_cr(source):
        return tuple(map(_whole, cr.read_lines(source)))
    reader = Reader(source, 0, len(source.text))
    for kind, word in _NAMELESS_HEAD if formula else ():
        reader.parser.feed_token(Token(kind, word, 0, end_pos=0))
    try:
        return reader.read()
    except RaspError as error:
        raise (cr.misnamed(error) if not formula and cr.recognises(source.text) else error) from None


def _whole(piece: Statement | Broken) -> Statement:
    if isinstance(piece, Broken):
        raise piece.error
    return piece


def require_few_operators(source: Source) -> None:
    if len(source.text) > MAX_OPERATORS:  # counting is far quicker than parsing
        operators = (match for match in _OPERATOR.finditer(source.text) if match[1])
        if extra := next(islice(operators, MAX_OPERATORS, None), None):
            message = f"the text has more than the limit of {MAX_OPERATORS:,} operators"
            raise RaspError(message, Span(source, *extra.span()), "let a loop or a function do what repeats")


class Reader:
    """Reads the statements between two offsets. After an error, `starts` holds where each top-level one began."""

    def __init__(self, source: Source, start: int, end: int) -> None:
        self.source, self.start, self.end = source, start, end
        self.parser = _grammar()[0].parse_interactive("")
        self.previous = Token("SEMICOLON", "", start, end_pos=start)
        self.open: list[Token] = []
        self.command: str | None = None
        self.starts: list[int] = []

    def read(self) -> tuple[Statement, ...]:
        try:
            return self._read()
        except Misshapen as fault:
            rest = re.sub(r"#.*", "", self.source.text[fault.end :])
            error = Unfinished if fault.may_go_on and not rest.strip() else RaspError
            raise error(fault.message, Span(self.source, fault.start, fault.end), fault.hint) from None

    def _read(self) -> tuple[Statement, ...]:
        _, pattern, keywords = _grammar()
        text, offset = self.source.text, self.start
        while True:
            match = pattern.match(text, offset, self.end)
            assert match is not None and match.lastgroup is not None
            kind = match.lastgroup
            start, offset = match.span(kind)
            if kind in ("SELECTING", "REDUCING", "HASH") and kind not in self._choices():
                kind = "COMMENT" if kind == "HASH" else "NAME" if text[start].isalpha() else kind
            if kind == "COMMENT":
                offset = min(text.find("\n", start) % (len(text) + 1), self.end)
                continue
            word = text[start:offset]
            if kind == "NAME":
                kind = "BY" if word == "by" and self._score_may_follow() else keywords.get(word, kind)
            if kind == "END" or (self.command == "EXIT" and self._ends_statement(kind, start)):
                return self._finish()
            self._take(Token(kind, word, start, end_pos=offset))

    def _choices(self) -> Mapping[str, object]:
        """By the types of the tokens that may come next."""
        choices: Mapping[str, object] = self.parser.choices()  # type: ignore[no-untyped-call]
        return choices

    def _score_may_follow(self) -> bool:
        return bool(self.open) and self.open[-1] == "[" and "BY" in self._choices() and "NAME" not in self._choices()

    def _ends_statement(self, kind: str, start: int) -> bool:
        """Whether a statement may end before this token."""
        return kind in ("RBRACE", "SEMICOLON") or self.source.text.find("\n", self.previous.end_pos, start) >= 0

    def _take(self, token: Token) -> None:
        kind, start = token.type, token.start_pos or 0
        if self.command and not self.open and self._ends_statement(kind, start) and self._feed(_SEMICOLON):
            self.command = None
        if not self._feed(token):
            expected = set(self._choices())
            if not (self._ends_statement(kind, start) and self._feed(_SEMICOLON) and self._feed(token)):
                raise unexpected(self.source, token, self.previous, self.open, expected)
        if kind in _OPENING:
            self.open.append(token)
            if len(self.open) > MAX_NESTING:
                message = f"brackets are nested deeper than the limit of {MAX_NESTING:,}"
                raise RaspError(message, Span(self.source, start, start + 1), "give the inner parts names")
        elif kind in _CLOSING:
            self.open.pop()
        elif kind in COMMANDS:
            self.command = kind
        self.previous = token

    def _feed(self, token: Token) -> bool:
        choices = self._choices()
        if "DEF" in choices and not self.open and token.start_pos is not None:
            self.starts.append(token.start_pos)
        if token.type not in choices:
            return False
        try:
            self.parser.feed_token(token)
        except UnexpectedToken:
            return False
        return True

    def _finish(self) -> tuple[Statement, ...]:
        end = Token("$END", "")
        if self.open or not self._feed(_SEMICOLON):
            raise unexpected(self.source, end, self.previous, self.open, set(self._choices()))
        statements: tuple[Statement, ...] = self.parser.feed_token(end)
        return statements


_SEMICOLON = Token("SEMICOLON", ";")
