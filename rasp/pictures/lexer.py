"""The Pygments lexer for `.rasp`. It only colours: `grammar/rasp.lark` says what parses."""

from pygments.lexer import RegexLexer, default, words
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
# None of the attention words is reserved: they are keywords only before a mask, and so is `#`.
_MASK_AHEAD = r"(?=\s*(?:(?!(?:in|if|else|and|or)\b)\w+\s*)?\[)"
_COUNT_SIGN = (
    r"#(?=[ \t]*(?:[a-z]\d*[ \t]*)?\[\s*(?:(?:True|1|⊤)\s*[,\]]|(?:(?:[a-z]|[-+−\d \t])(?![a-z]{2}))+[<>=≤≥≠!]))"
    r"|#(?=\w*\[ *\w+ *(?:[<>]=?|[≤≥]) *\w+ *[,\]])"
)
_COMMAND = (
    r"(?:set|show)[ \t]+(?:(?:s-op|selector)[ \t]+)?example\b"
    r"|(?:(?:(?:s-op|selector)[ \t]+)?examples|full[ \t]+seq[ \t]+display)[ \t]+(?:on|off)\b"
    r"|(?:exit|quit)\b"
)
# After these an operand is due, and only there does `#` count.
_SIGN = r"[:=!<>]=|≔|<->|->|[-+*/%^<>=!&|?:∧∨¬→↔≠≤≥−]"
_WORD_OPERATOR = r"(?:and|or|not|in)\b"


class RaspLexer(RegexLexer):
    """Classic RASP and the notation of the B-RASP and C-RASP papers."""

    name = "RASP"
    aliases = ["rasp"]
    filenames = ["*.rasp"]
    mimetypes = ["text/x-rasp"]

    tokens = {
        "root": [
            (r"\s+", Whitespace),
            (r"#.*", Comment.Single),
            (r'"[^"\n]*"?', String.Double),
            (r"@\w+", Name.Decorator),
            (_COMMAND, Keyword),
            (r"(?<=\bdef )[^\W\d]\w*", Name.Function),
            (r"[^\W\d]\w*(?=[ \t]*\(\w+\)[ \t]*(?::=|≔))", Name.Function),
            (rf"(?:leftmost|rightmost|max|min|count|sum|mean|exists|forall)\b{_MASK_AHEAD}", Keyword),
            (r"[◀▶][\ufe0e\ufe0f]?_?", Keyword),
            (r"(?:if|else)\b", Keyword, "operand"),
            (words(("def", "draw", "for", "load", "return"), suffix=r"\b"), Keyword),
            (_WORD_OPERATOR, Operator.Word, "operand"),
            (r"(?:True|False)\b|[⊤⊥]", Keyword.Constant),
            (words(_BUILTINS, suffix=r"\b"), Name.Builtin),
            (r"Q_[^\w\s](?=[ \t]*\([ijk]\))|Q_\w+", Name.Builtin),
            (r"[^\W\d]\w*", Name),
            (r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?", Number),
            (_SIGN, Operator, "operand"),
            (r"[(\[,]", Punctuation, "operand"),
            (r"[)\]{};]", Punctuation),
            (r".", Text),
        ],
        "operand": [
            (r"\s+", Whitespace),
            (_COUNT_SIGN, Keyword, "#pop"),
            default("#pop"),
        ],
    }
