"""Two things that only the REPL takes: a formula with no name, and a word with no quotes.

Neither takes anything away from the language. A text is first run as a statement, and is read in one of these ways only
if that fails: after `for i in range(3) { ... }`, the line `i + 1` still shows 3.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Container

from rasp.builder.values import Selector, Sop, Value
from rasp.errors import RaspError
from rasp.syntax import parse, scan, text_source, tree
from rasp.syntax.parser import Unfinished
from rasp.words import show

Lookup = Callable[[str], Value]  # None for a name that has no value

_FORMULA_SIGNS = re.compile(
    r"\b[ij]\b|[⊤⊥◀▶]|(?:#|\b(?:count|sum|mean|exists|forall|leftmost|rightmost|max|min)\b)[\w ]*\["
)
_READ_AT_I = re.compile(r"\(\s*i\s*\)")
# `y = ...` and `y(i) = ...` would parse as comparisons, and hide that `:=` was meant.
_STATEMENT = re.compile(r"\s*(?:(?!i\b)\w+\s*(?:\(\w+\)\s*)?=(?!=)|@|(?:def|for|set|load|draw|return)\b)|.*(?::=|≔)")
_COUNT = re.compile(r"\s*#\w*\[")
_EXAMPLE = re.compile(
    r"\s*(?P<head>set\s+(?:(?:s-op|selector)\s+)?example[ \t]+)(?P<word>[^\"'\n]+?)(?P<tail>\s*;?(?:\s+#.*)?)\s*"
)
_APPLICATION = re.compile(
    r"\s*(?P<head>(?:draw\(\s*(?P<drawn>\w+)\s*,\s*|(?P<name>\w+)\())(?P<word>[^\"'\n,]+?)(?P<tail>\)\s*;?(?:\s+#.*)?)\s*"
)
_BRACKET_WORD = re.compile(r"[^\s,]*[()\[\]{}][^\s,]*")


def may_be_formula(text: str) -> bool:
    code = re.sub(r"""("[^"\n]*"|'[^'\n]*')|^\s*#(?!\w*\[).*""", "", text, flags=re.MULTILINE)
    return bool(_FORMULA_SIGNS.search(code)) and not _STATEMENT.match(code)


def formula_error(text: str) -> RaspError | None:
    """Why the text is not one formula."""
    try:
        statements = parse(text_source(text), formula=True)
    except RaspError as error:
        return error
    return None if len(statements) == 1 else RaspError("a formula is tried alone")


def is_open_formula(text: str) -> bool:
    return may_be_formula(text) and not starts_as_count(text) and isinstance(formula_error(text), Unfinished)


def is_meant_as_formula(text: str, names: Container[str]) -> bool:
    """Of a text that failed as a statement. It decides which of the two readings gets to report its error."""
    if not may_be_formula(text):
        return False
    try:
        statements = parse(text_source(text))
    except RaspError:
        return True
    if len(statements) != 1 or not isinstance(statements[0], tree.Show):
        return False
    parts = list(tree.parts(statements[0]))
    own = {name.name for part in parts if isinstance(part, tree.Comprehension) for name in part.names}
    free = {part.name for part in parts if isinstance(part, tree.Name) and part.name not in names} - own
    return bool(free & {"i", "j"}) or ("i" in names and bool(_READ_AT_I.search(text)))


def starts_as_count(line: str) -> bool:
    return bool(_COUNT.match(line)) and next(scan(line, None))[0] == "HASH"


def is_count(line: str) -> bool:
    """Whether a line that a file would take for a comment is a formula, such as `#[j <= i] Q_a(j)`.

    It stays a comment if a space follows the `#`, if words follow the mask, as in `#[j <= i] counts`, or if the count
    speaks of no position, as in `#[1] Weiss (2021)`.
    """
    if not starts_as_count(line) or formula_error(line):
        return False
    counts = (part for part in tree.parts(parse(text_source(line), formula=True)) if isinstance(part, tree.Attention))
    count = next(counts)
    if isinstance(count.value, tree.Name) and count.value.name not in ("True", "False"):
        return False
    positions = {"i", "j", line[line.index("#") + 1 : line.index("[")]}
    return any(isinstance(part, tree.Name) and part.name in positions for part in tree.parts(count))


def bare_word(text: str) -> re.Match[str] | None:
    """The parts of `set example abab`, `y(abab)` or `draw(y, abab)`."""
    match = _EXAMPLE.fullmatch(text) or _APPLICATION.fullmatch(text)
    return None if not match or re.match(r"\[.*,", match["word"]) else match


def may_hide_brackets(line: str) -> bool:
    """Whether the line has the shape of `set example (()` or `y(ab#ba)`, where a bare word upsets the brackets."""
    match = bare_word(line)
    if match and re.fullmatch(r"\S+#\S*", match["word"]):
        return True  # the `#` would hide the closing bracket
    if not match or not _BRACKET_WORD.fullmatch(word := match["word"]):
        return False
    if not word.strip("()[]{}"):
        return word not in ("(", "[", "{")
    return match.re is _EXAMPLE and word[0] != "[" and word[-1] not in "([{"


def has_bracket_word(line: str, lookup: Lookup) -> bool:
    """Whether the line is whole, though its brackets say otherwise. `f(1#c)` is not, if `f` is a function."""
    if not (may_hide_brackets(line) and (match := bare_word(line))):
        return False
    name = match.groupdict().get("name") or match.groupdict().get("drawn")
    if name and not takes_a_word(name, lookup):
        return False
    # A word may be computed, as in `y(w#c)` or `set example f((w)`, and then a later line closes the bracket.
    code = match["word"].partition("#")[0]
    values = map(lookup, re.findall(r"\w+", code))
    return not re.search(r"\[-?\d", code) and all(isinstance(value, Sop | Selector | None) for value in values)


def takes_a_word(name: str, lookup: Lookup) -> bool:
    value = lookup(name)
    return name.startswith("Q_") if value is None else isinstance(value, Sop | Selector)


def with_quotes(match: re.Match[str], split: bool) -> str:
    """With `split`, spaces part the tokens. An alphabet makes them do so in a string too."""
    tokens = match["word"].split()
    word = f"[{', '.join(map(show, tokens))}]" if split and len(tokens) > 1 else show(match["word"].strip())
    return match["head"] + word + match["tail"]
