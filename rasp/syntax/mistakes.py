"""Says what is wrong where the grammar does not allow a token."""

from __future__ import annotations

import re

from lark import Token

from rasp.errors import RaspError, Source, Span

COMMANDS = frozenset({"SET_EXAMPLE", "SHOW_EXAMPLE", "SWITCH", "EXIT"})

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_OPERAND_STARTS = frozenset({"NAME", "NUMBER", "STRING", "TRUTH_SIGN", "NOT", "NOT_SIGN", "LBRACE"})
_KEYWORDS = frozenset({"AND", "OR", "NOT", "IF", "ELSE", "FOR", "IN", "DEF", "RETURN", "LOAD", "DRAW", "EXIT"})
_STATEMENT_STARTS = frozenset({"NAME", "DEF", "FOR", "RETURN", "LOAD", "DRAW", "DIRECTIVE"})
_ONLY_IN_DEFINITIONS = frozenset(
    {"AND_SIGN", "OR_SIGN", "NOT_SIGN", "COMPARE_SIGN", "MINUS_SIGN", "TRUTH_SIGN", "IMPLIES", "IFF", "QMARK"}
)
_PRIME = "a name holds letters, digits and `_`: write P2 or P_prime"
_STRAY_HINTS = {
    **dict.fromkeys("‘’“”„`", 'a string stands between plain quotes: "a"'),
    **dict.fromkeys("–—‐‑", "write a minus sign: -"),
    **dict.fromkeys("×·⋅", "to multiply, write *"),
    **dict.fromkeys("⩽≦", "write <="),
    **dict.fromkeys("⩾≧", "write >="),
    **dict.fromkeys("⇒⟹⟶⊃", "for an implication, write ->"),
    **dict.fromkeys("⇔⟺⟷", "for an equivalence, write <->"),
    **dict.fromkeys("⊕⊻", "for exclusive or, write !="),
    **dict.fromkeys("►▸▷⊳", "write `rightmost`, or ▶"),
    **dict.fromkeys("◄◂◁⊲", "write `leftmost`, or ◀"),
    **dict.fromkeys("′″", _PRIME),
    **dict.fromkeys("≜≝←", "a definition is written `y(i) := ...`"),
    **dict.fromkeys("♯＃", "to count, write #[j <= i] a(j)"),
    "∃": "write exists j [j < i] a(j)",
    "∀": "write forall j [j < i] a(j)",
    "∑": "write sum j [j <= i] x(j), or count j [j <= i] a(j)",
    "∈": 'write `in` and a list: tokens(i) in ["a", "b"]',
    "∉": 'write `not in` and a list: tokens(i) not in ["a", "b"]',
    "≡": "write i % 2 == 0 for a congruence, and <-> for an equivalence",
    "∗": "to multiply, write *",
    "∶": "write a plain colon",
    **dict.fromkeys("~∼", "for negation, write `not`"),
    "\\": "a statement goes on over the next line by itself",
    "\0": "save the program with the encoding UTF-8",
    ".": "values have no fields or methods: call a function, as in selector_width(sel)",
}
_ATTENTION_WORD = r"(?:\b(?:leftmost|rightmost|max|min|count|sum|mean|exists|forall)\b|[◀▶])"
_ATTENTION = rf"{_ATTENTION_WORD}\s*(?:\w+\s*)?\["
_LOOK_BACK = 200  # characters

# Habits from other languages and slips with attention: a pattern for the line up to the end of the token that the
# grammar refused, the rule, and a way out.
_HABITS = [
    (r"^\s*if$", "there is no `if` statement", "write `x = a if condition else b`"),
    (r"^\s*while\b[^=]*$", "there is no `while` loop", "give it a fixed number of turns: for k in range(10) { ... }"),
    (r"^\s*(?:import|from)\s+\w+$", "there is no `import`", 'write load "temporal"'),
    (r"^\s*load\s+\w+$", "the path of `load` stands in quotes", 'write load "temporal"'),
    (r"\blambda\s*(?:\w+|:)$", "there is no `lambda`", "name the function: def f(x) { return x + 1 }"),
    (r"(?:^|;)\s*//?$", "a comment starts with `#`", "put `#` before each of its lines"),
    (r"^\s*(?:def|for)\b[^{\[]*(?:\[.*\]\)*)?\s*:$", "a block stands between braces", "write `{ ... }`, with no colon"),
    (r"\bselect\s*\(.*,\s*=$", "`=` is not a comparison", "write select(keys, queries, ==)"),
    (r":=.*=>$", "there is no `=>`", "write `->` for an implication, and `>=` for a comparison"),
    (r"=[<>]$", "the `=` of a comparison comes second", "write `<=` or `>=`"),
    (r"\S\s+(?:AND|OR|And|Or)$|\b(?:NOT|Not)\s+\w+$", "case matters", "write `and`, `or` and `not` in small letters"),
    (r"\S\s+(?:xor|XOR)$", "there is no `xor`", "for exclusive or, write `!=`"),
    (r"=\s*if$", "a choice starts with its first value", "write `a if condition else b`"),
    (r"^\s*>$", "`>>` is the REPL's prompt", "leave it out"),
    (r"^\s*(?:alphabet|dialect|output)\s+\S+$", "a directive starts with `@`", 'write @alphabet "a", "b"'),
    (r"^\s*@\w+\s*[=:]$", "a directive takes no `=` or `:`", 'write @alphabet "a", "b"'),
    (r"\S\s+mod$", "there is no `mod`", "write `%` for a remainder"),
    (r"\]\s*=$", "lists and dicts cannot be changed", "make a new one: xs = xs[:k] + [x] + xs[k + 1:]"),
    (
        r"^\s*@\w+.*[\w\"']\s+(?:\w+|\"[^\"]*\"|'[^']*')$",
        "the items of a directive need commas",
        'write @alphabet "a", "b"',
    ),
    (r"[\[{].*\bfor\b.*\bfor$", "a comprehension has one `for`", "join the lists in a loop: xs += [...]"),
    (
        r"[\[{].*\bfor\b.*\bif\b(?!.*\belse\b).*[\]}]$",
        "a comprehension has no filter",
        "keep items in a loop: for x in xs { kept += [x] if condition else [] }",
    ),
    (
        r":=.*\b(?:leftmost|rightmost|count|sum|mean|exists|forall)\s+\w+$",
        "attention needs a mask",
        "put it in square brackets after the word: [j <= i], or [True] for every position",
    ),
    (
        rf":=.*{_ATTENTION_WORD}\s*\(\s*j\s*[<>≤≥=][^()]*\)\s*\w+$",
        "the mask of an attention stands in square brackets",
        "write [j <= i], not (j <= i)",
    ),
    (
        rf":=.*{_ATTENTION}(?:[^\]]*,)?\s*by\s+\w+$",
        "`by` follows a mask or a condition",
        "write [True by s(j)], [j <= i by s(j)] or [j <= i, a(j) by s(j)]",
    ),
    (
        rf":=.*{_ATTENTION}[^\]]*[\w)]\s+by\b[^\]]+(?:,|\sby)$",
        "an attention has one `by`, and it comes last",
        "write [mask, condition by score]",
    ),
    (
        rf":=.*{_ATTENTION}[^\]]*,[^\]]*,$",
        "the square brackets of an attention hold a mask and at most one score",
        "join the scores with `and`",
    ),
    (
        rf":=.*{_ATTENTION}[^\]]*\]\s*(?:[^\w\s]{{1,2}}|and|or|if|else)$",
        "in a definition this word before `[` starts an attention, which needs an operand",
        "write count [j <= i] a(j); to index a list of that name, bracket it: (count)[0]",
    ),
]

_Diagnosis = tuple[str, str]


class Unfinished(RaspError):
    """The text stops in the middle of a statement, so more of it might mend this error."""


def unexpected(source: Source, token: Token, previous: Token, open_: list[Token], expected: set[str]) -> RaspError:
    """`open_` holds the brackets that are not yet closed, and `expected` the types of token that could stand here."""

    def span(of: Token) -> Span:
        return Span(source, of.start_pos or 0, of.end_pos or 0)

    if token.type == "$END":
        if open_:
            return Unfinished(f"this `{open_[-1]}` is never closed", span(open_[-1]), f"add `{_CLOSERS[open_[-1]]}`")
        return Unfinished(f"the text ends after `{_brief(previous)}`", span(previous), _wanted(expected))
    here = span(token)
    new_line = "\n" in source.text[span(previous).end : here.start]
    rest = source.text[here.start : here.start + _LOOK_BACK].partition("\n")[0]
    operand_due = "NUMBER" in expected and "SEMICOLON" not in expected
    if open_ and not operand_due and (token.type == "SEMICOLON" or (new_line and token.type in _STATEMENT_STARTS)):
        bracket = open_[-1]
        if bracket != "{" and _CLOSERS[bracket] not in rest.partition("(")[0]:
            return RaspError(f"this `{bracket}` is never closed", span(bracket), f"add `{_CLOSERS[bracket]}`")
    if new_line and token.type in ("DEFINE", "EQUAL") and not open_:
        return RaspError(
            f"`{token}` has no name before it", here, f"write `y{'(i) ' if token != '=' else ' '}{token} ...`"
        )
    if previous.type in _KEYWORDS and token.type in ("EQUAL", "DEFINE"):
        return RaspError(_keyword(previous), span(previous), "choose another name")
    if token.type in _KEYWORDS and re.match(r"\w+\s*(?:\(\w+\)\s*:)?=(?!=)", rest):
        return RaspError(_keyword(token), here, "choose another name")
    line = source.text[max(here.start - here.column + 1, here.start - _LOOK_BACK) : here.end]
    message, hint = (
        _typeset(token, line, rest)
        or _lexical(token, expected)
        or _unmatched(token, open_)
        or next(((rule, way_out) for habit, rule, way_out in _HABITS if re.search(habit, line)), None)
        or _misplaced(token, line, open_)
        or (None if operand_due else _juxtaposed(token, line, open_))
        or (f"unexpected `{_brief(token)}`", _wanted(expected))
    )
    return RaspError(message, here, hint)


def _brief(token: Token) -> str:
    return token if len(token) <= 40 else f"{token[:40]}..."


def _keyword(token: Token) -> str:
    return f"`{token}` is a keyword, so it cannot be a name"


def _typeset(token: Token, line: str, rest: str) -> _Diagnosis | None:
    """What comes along when a program is copied from a paper, or from its LaTeX."""
    if command := re.match(r"\\[A-Za-z]{2,}", rest):
        return f"`{command[0]}` is LaTeX", "write the sign itself, such as ¬ ∧ ∨ ≤, or not, and, or, <="
    if token == "{" and re.search(r"\w_\{$", line):
        return "a subscript takes no braces", "write Q_a(i) for Q_{a}(i)"
    if token[0] in "'’" and re.search(r"\w$", line[: -len(token)]) and re.match(r"['’]+\(", rest):
        return "a name cannot have a prime", _PRIME
    return None


def _lexical(token: Token, expected: set[str]) -> _Diagnosis | None:
    if token in ('"', "'"):
        return "this string is never closed", "a string ends on its own line, and has no escapes"
    if token.type == "STRAY":
        if token.isprintable():
            return f"unexpected character `{token}`", _STRAY_HINTS.get(token, "it may stand in a string or a comment")
        return f"unexpected character U+{ord(token):04X}", _STRAY_HINTS.get(token, "it is invisible: delete it")
    if token.type == "RESERVED":
        commands = "`set example ...`, `show example`, `examples on` or `examples off`"
        return _keyword(token), f"choose another name, or write {commands}"
    if token.type in _KEYWORDS and "NAME" in expected and "NUMBER" not in expected:
        return _keyword(token), "choose another name"
    return None


def _unmatched(token: Token, open_: list[Token]) -> _Diagnosis | None:
    if token not in _CLOSERS.values():
        return None
    if not open_ or (open_[-1] == "{" and token != "}"):
        return f"this `{token}` closes nothing", "delete it, or add the bracket that it should close"
    if token != _CLOSERS[open_[-1]]:
        return f"this `{token}` does not match the `{open_[-1]}` before it", f"close that with `{_CLOSERS[open_[-1]]}`"
    return None


def _misplaced(token: Token, line: str, open_: list[Token]) -> _Diagnosis | None:
    if open_ and (token.type == "DIRECTIVE" or token.type in COMMANDS):
        return f"`{token}` stands only at the top level of a file", "move it out of the brackets"
    if token.type == "DEFINE":
        hint = "the statement before it is incomplete, so it ran on to here; `#` counts only before a mask: #[j <= i]"
        return "`:=` follows only the head of a definition", hint
    if ":=" in line or "≔" in line:
        return None
    if re.search(_ATTENTION, line) or token.type == "SELECTING":
        return "attention stands only in a definition", "write `y(i) := ...`, with `:=`"
    if token.type in _ONLY_IN_DEFINITIONS:
        return f"`{token}` works only in a definition", "write `y(i) := ...`, or use and, or, not, ==, !=, <=, >=, -"
    if token.type == "EQUAL":
        return "only names can be assigned to", "define a sequence with `y(i) := ...`, and compare with `==`"
    return None


def _juxtaposed(token: Token, line: str, open_: list[Token]) -> _Diagnosis | None:
    follows_operand = re.search(r"[\w\"')\]}⊤⊥]\s*$", line[: -len(token)]) and not re.match(
        r"\s*(def|for)\b[^{]*$", line
    )
    if not follows_operand:
        return None
    if token.type in _OPERAND_STARTS:
        inside = open_ and open_[-1] != "{"
        hint = f"put an operator, a comma or `{_CLOSERS[open_[-1]]}`" if inside else None
        return "two expressions with nothing between them", hint or "put an operator, or `;` between two statements"
    if token.type in _STATEMENT_STARTS and not open_:
        return "two statements on one line with nothing between them", "put `;` between them"
    if token == "," and open_ and open_[-1] != "[":
        return "there are no tuples or sets", "write a list: [a, b]"
    if token == ":" and re.search(_ATTENTION, line):
        return "only leftmost, rightmost, max and min take a default", "leave out the `:` and what follows it"
    return None


def _wanted(expected: set[str]) -> str:
    if "NUMBER" in expected:
        return "a statement is due" if "DEF" in expected else "an expression is due"
    names = {"ELSE": "`else`", "COLON": "`:`", "NAME": "a name", "STRING": "a path in quotes"}
    names |= {"LBRACE": "`{`", "RPAR": "`)`", "RSQB": "`]`", "RBRACE": "`}`", "EQUAL": "`=`"}
    if "NOT_IN" not in expected:  # where an operator may stand, these three may as well
        names |= {"IN": "`in`", "LPAR": "`(`", "LSQB": "`[`"}
    else:
        del names["EQUAL"]
    wanted = [text for kind, text in names.items() if kind in expected]
    return f"{' or '.join(wanted)} is due" if 0 < len(wanted) <= 2 else "an operator or the end of the statement is due"
