"""The VS Code grammar, against the lexer that uses the parser's own scanner."""

import json
import re
from pathlib import Path

from pygments.token import Comment, Keyword, Name, Number, Operator, String

from rasp.pictures.lexer import RaspLexer

ROOT = Path(__file__).parents[2]
SCOPES = {
    Comment.Single: "comment.line",
    Keyword: "keyword.control",
    Keyword.Constant: "constant.language",
    Operator.Word: "keyword.control",
    Name: "variable.other",
    Name.Builtin: "support.function",
    Name.Decorator: "storage.modifier",
    Name.Function: "entity.name",
    Number: "constant.numeric",
    String.Double: "string.quoted",
}
TRAPS = """count = "#" + '"'  # sum [j <= i] is a comment here
by = 1.5e3; C_)(i) := #[(j <= i)] Q_((j) + # j [j < i by -j] ⊤ + ◀ [j < i] by : 0
"""


def scopes_by_offset(text):
    """As TextMate applies rules that only `match`: line by line, the earliest match, and then the first rule."""
    rules = json.loads((ROOT / "editors/vscode/syntaxes/rasp.json").read_text("utf-8"))["patterns"]
    pattern = re.compile("|".join(f"({rule['match']})" for rule in rules))
    matches = (match for line in re.finditer(".+", text) for match in pattern.finditer(text, *line.span()))
    return {match.start(): rules[match.lastindex - 1]["name"] for match in matches}


def test_the_grammar_colours_every_shipped_program_as_the_lexer_does():
    paths = [*(ROOT / "examples").rglob("*.rasp"), *(ROOT / "stdlib").glob("*.rasp")]
    for text in (TRAPS, *(path.read_text("utf-8") for path in paths)):
        scopes = scopes_by_offset(text)
        for offset, colour, word in RaspLexer().get_tokens_unprocessed(text):
            assert scopes.get(offset, "").startswith(SCOPES.get(colour, "")), (word, text[offset : offset + 60])
