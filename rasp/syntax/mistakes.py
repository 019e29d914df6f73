"""Says what is wrong where the grammar does not allow a token."""

from __future__ import annotations

import re

from lark import Token

from rasp.errors import RaspError, Source, Span

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_OPERAND_STARTS = frozenset({"NAME", "NUMBER", "STRING", "TRUTH_SIGN", "NOT", "NOT_SIGN", "LBRACE"})
_KEYWORDS = frozenset({"AND", "OR", "NOT", "IF", "ELSE", "FOR", "IN", "DEF", "RETURN", "LOAD", "DRAW", "EXIT"})
_STATEMENT_STARTS = frozenset({"NAME", "DEF", "FOR", "RETURN", "LOAD", "DRAW", "DIRECTIVE"})
_COMMANDS = frozenset({"SET_EXAMPLE", "SHOW_EXAMPLE", "SWITCH", "EXIT"})
_ONLY_IN_DEFINITIONS = frozenset(
    {"AND_SIGN", "OR_SIGN", "NOT_SIGN", "COMPARE_SIGN", "MINUS_SIGN", "TRUTH_SIGN", "IMPLIES", "IFF", "QMARK"}
)
_PLAIN_QUOTES = 'a string stands between plain double quotes: "a"'
_STRAY_HINTS = {**dict.fromkeys("'‘’“”„`", _PLAIN_QUOTES), "\\": "a statement goes on over the next line by itself"}
_ATTENTION = re.compile(r"(?:\b(?:leftmost|rightmost|max|min|count|sum|mean|exists|forall)\b|[◀▶])\s*\w*\s*\[")

_Diagnosis = tuple[str, str | None]


class Unfinished(RaspError):
    """The text stops in the middle of a statement, so more of it might mend this error."""


def unexpected(source: Source, token: Token, previous: Token, open_: list[Token], expected: set[str]) -> RaspError:
    def span(of: Token) -> Span:
        return Span(source, of.start_pos or 0, of.end_pos or 0)

    operand_due = "NUMBER" in expected and "SEMICOLON" not in expected
    if token.type == "$END":
        if open_:
            return Unfinished(f"this `{open_[-1]}` is never closed", span(open_[-1]), f"add `{_CLOSERS[open_[-1]]}`")
        return Unfinished(f"the text ends after `{previous}`", span(previous), _wanted(expected))
    here = span(token)
    new_line = "\n" in source.text[span(previous).end : here.start]
    if open_ and not operand_due and (token.type == "SEMICOLON" or (new_line and token.type in _STATEMENT_STARTS)):
        bracket = open_[-1]
        if bracket != "{" and _CLOSERS[bracket] not in source.text[here.start :].partition("\n")[0].partition("(")[0]:
            return RaspError(f"this `{bracket}` is never closed", span(bracket), f"add `{_CLOSERS[bracket]}`")
    if new_line and token.type in ("DEFINE", "EQUAL") and not open_:
        return RaspError(f"`{token}` has no name before it", here)
    if previous.type in _KEYWORDS and token.type in ("EQUAL", "DEFINE"):
        return RaspError(f"`{previous}` is a keyword, so it cannot be a name", span(previous), "choose another name")
    line = source.text[here.start - here.column + 1 : here.end]
    message, hint = (
        _lexical(token, expected)
        or _misplaced(token, line, open_)
        or (None if operand_due else _juxtaposed(token, line, open_, expected))
        or (f"unexpected `{token}`", _wanted(expected))
    )
    return RaspError(message, here, hint)


def _lexical(token: Token, expected: set[str]) -> _Diagnosis | None:
    if token == '"':
        return "this string is never closed", "a string ends on its own line, and has no escapes"
    if token.type == "STRAY":
        shown = f"`{token}`" if token.isprintable() else f"U+{ord(token):04X}"
        hint = "save the program with the encoding UTF-8" if token == "\0" else _STRAY_HINTS.get(token)
        return f"unexpected character {shown}", hint
    if token.type == "RESERVED":
        commands = "`set example ...`, `show example`, `examples on` or `examples off`"
        return f"`{token}` is a keyword, so it cannot be a name", f"choose another name, or write {commands}"
    if token == "if" and "DEF" in expected:
        return "there is no `if` statement", "write `x = a if condition else b`"
    if token.type in _KEYWORDS and "NAME" in expected and "NUMBER" not in expected:
        return f"`{token}` is a keyword, so it cannot be a name", "choose another name"
    return None


def _misplaced(token: Token, line: str, open_: list[Token]) -> _Diagnosis | None:
    if open_ and (token.type == "DIRECTIVE" or token.type in _COMMANDS):
        return f"`{token}` stands only at the top level of a file", "move it out of the brackets"
    if token in _CLOSERS.values() and not open_:
        return f"this `{token}` closes nothing", None
    if token in _CLOSERS.values() and token != _CLOSERS[open_[-1]] and open_[-1] != "{":
        return f"this `{token}` does not match the `{open_[-1]}` before it", f"close that with `{_CLOSERS[open_[-1]]}`"
    if token.type == "DEFINE":
        return "`:=` follows only the head of a definition", "check that the statement before this one is complete"
    if ":=" in line:
        return None
    if _ATTENTION.search(line) or token.type == "SELECTING":
        return "attention stands only in a definition", "write `y(i) := ...`, with `:=`"
    if token.type in _ONLY_IN_DEFINITIONS:
        return f"`{token}` works only in a definition", "write `y(i) := ...`, or use and, or, not, ==, !=, <=, >=, -"
    if token.type == "EQUAL":
        return "only names can be assigned to", "define a sequence with `y(i) := ...`, and compare with `==`"
    return None


def _juxtaposed(token: Token, line: str, open_: list[Token], expected: set[str]) -> _Diagnosis | None:
    if "SEMICOLON" not in expected or "PLUS" not in expected:
        return None
    if token.type in _OPERAND_STARTS:
        inside = open_ and open_[-1] != "{"
        hint = "put an operator or a comma" if inside else "put an operator, or `;` between two statements"
        return "two expressions with nothing between them", hint
    if token.type in _STATEMENT_STARTS and not open_:
        return "two statements on one line with nothing between them", "put `;` between them"
    if token == "," and open_ and open_[-1] == "(":
        return "there are no tuples", "write a list: [a, b]"
    if token == ":" and re.match(r"\s*(def|for)\b", line):
        return "a block stands between braces", "write `{ ... }`"
    if token == ":" and _ATTENTION.search(line):
        return "unexpected `:`", "only leftmost, rightmost, max and min take a default"
    return None


def _wanted(expected: set[str]) -> str | None:
    if "NUMBER" in expected:
        return None if "DEF" in expected else "an expression is due"
    names = {"ELSE": "`else`", "COLON": "`:`", "NAME": "a name", "STRING": "a path in quotes", "IN": "`in`"}
    names |= {"LPAR": "`(`", "LSQB": "`[`", "LBRACE": "`{`", "RPAR": "`)`", "RSQB": "`]`", "RBRACE": "`}`"}
    wanted = [text for kind, text in names.items() if kind in expected]
    return f"{' or '.join(wanted)} is due" if 0 < len(wanted) <= 2 else None
