"""Highlighting as semantic tokens, for editors that have no grammar of the language."""

from __future__ import annotations

from lsprotocol import types
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from rasp.editor.places import Lines, Position
from rasp.pictures.lexer import CrLexer, RaspLexer
from rasp.syntax import cr, text_source

_LONGEST_COLOURED = 200_000  # characters; the server does this itself, and hears nothing meanwhile
_TYPES = {
    Comment.Single: "comment",
    Keyword: "keyword",
    Keyword.Constant: "keyword",
    Operator.Word: "keyword",
    Operator: "operator",
    Name.Builtin: "macro",
    Name.Decorator: "decorator",
    Name.Function: "function",
    Number: "number",
    String.Double: "string",
}
LEGEND = types.SemanticTokensLegend(sorted(set(_TYPES.values())), [])


def semantic_tokens(text: str, path: str, encoding: str) -> types.SemanticTokens:
    """Five numbers for a token. Its place is counted from the start of the one before."""
    source = text_source(text[:_LONGEST_COLOURED], path)
    lexer = CrLexer() if cr.is_cr(source) else RaspLexer()
    lines = Lines(source.text, encoding, marked=text.startswith("\ufeff"))
    data, last = [], Position(0, 0)
    for offset, colour, word in lexer.get_tokens_unprocessed(source.text):
        if colour in _TYPES:
            start = lines.position(offset)
            column = start.character - last.character * (start.line == last.line)
            length = lines.units(word.partition("\n")[0])
            data += [start.line - last.line, column, length, LEGEND.token_types.index(_TYPES[colour]), 0]
            last = start
    return types.SemanticTokens(data)
