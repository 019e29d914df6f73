"""The Pygments lexers for `.rasp` and `.cr`. Ours lets the parser's scanner cut up the text, and only gives colours."""

import re
from collections.abc import Iterator
from typing import Any

from pygments.lexer import Lexer, RegexLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Text, Whitespace

_BUILTINS = (
    "aggregate",
    "indicator",
    "indices",
    "len",
    "length",
    "max",
    "min",
    "range",
    "round",
    "select",
    "selector_width",
    "tokens",
    "tokens_asis",
    "tokens_bool",
    "tokens_float",
    "tokens_int",
    "tokens_str",
    "zip",
)
_TERMINALS = {
    Keyword: "DEF DRAW ELSE FOR IF LOAD RETURN SET_EXAMPLE SHOW_EXAMPLE SWITCH EXIT SELECTING REDUCING HASH BY",
    Keyword.Constant: "TRUTH_SIGN",
    Operator.Word: "AND OR NOT IN NOT_IN",
    Punctuation: "LPAR RPAR LSQB RSQB LBRACE RBRACE COMMA SEMICOLON",
    Name: "NAME RESERVED",
    Name.Decorator: "DIRECTIVE",
    Number: "NUMBER",
    String.Double: "STRING",
    Comment.Single: "COMMENT",
    Text: "STRAY",
}
_COLOURS = {terminal: colour for colour, terminals in _TERMINALS.items() for terminal in terminals.split()}
_REST_OF_HEAD = re.compile(r"[ \t]*\(\w+\)[ \t]*(?::=|≔)")


class RaspLexer(Lexer):
    """Classic RASP and the notation of the B-RASP and C-RASP papers."""

    name = "RASP"
    aliases = ["rasp"]
    filenames = ["*.rasp"]
    mimetypes = ["text/x-rasp"]

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, Any, str]]:
        # Pygments loads every registered lexer, also to colour other languages, so the parser is imported late.
        from rasp.syntax import scan

        offset, previous = 0, ""
        for terminal, start, end in scan(text):
            if start > offset:
                yield offset, Whitespace, text[offset:start]
            colour = _COLOURS.get(terminal, Operator)
            if terminal == "NAME":
                defined = previous == "DEF" or _REST_OF_HEAD.match(text, end)
                colour = Name.Function if defined else _colour_of_name(text[start:end])
            yield start, colour, text[start:end]
            offset, previous = end, terminal
        if offset < len(text):
            yield offset, Whitespace, text[offset:]


class CrLexer(RegexLexer):
    tokens = {
        "root": [
            (r"//.*", Comment.Single),
            (r'"[^"\n]*"', String.Double),
            (r"#[ \t]*import\b", Name.Decorator),
            (r"#|(?:if|else|true|false)\b", Keyword),
            (r"\w+(?=[ \t]*=(?!=))", Name.Function),
            (r"(?:min|max|pred4?|pos_even)\b", Name.Builtin),
            (r"\d+", Number),
            (r"\w+|\s+|.", Text),
        ]
    }


def _colour_of_name(name: str) -> Any:
    if name in ("True", "False"):
        return Keyword.Constant
    return Name.Builtin if name in _BUILTINS or name.startswith("Q_") else Name
