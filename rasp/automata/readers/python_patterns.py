"""Patterns in the syntax of Python's `re`, as expressions.

The grammar gives the structure. `re` itself says what is wrong with a bad pattern, and which characters a class or a
flag such as (?i) lets through, so those agree with Python by construction.
"""

from __future__ import annotations

import re
import warnings
from dataclasses import replace

from lark import Token, UnexpectedInput

from rasp.automata.expressions import Character, Choice, Expression, Repeat, Sequence, Symbol
from rasp.automata.readers.parsing import Reader, leaves, parser
from rasp.errors import RaspError

MAX_NESTING = 2_000

_VERBOSE = re.compile(r"(?:\(\?[aimsu]+\)|\(\?#(?:\\.|[^\\)])*\))*\(\?[aimsu]*x", re.DOTALL)
_ANCHORS = {"^": Symbol.START, "A": Symbol.START, "$": Symbol.END_OR_LAST_NEWLINE, "Z": Symbol.END, "z": Symbol.END}
_MEMBERS = ("MEMBER", "CHARACTER_RANGE", "CATEGORY")
_COUNTS = {"*": "0,", "+": "1,", "?": "0,1"}
_REFUSED = {
    r"\\[bB]": "word boundaries",
    r"\\|\(\?P=": "back-references",
    r"\(\?\(": "conditional groups",
    r"\(\?<?[=!]": "look-ahead and look-behind",
    r"\(\?>": "atomic groups",
    r"\(\?": "flags on a group",
}


def read_python(pattern: str) -> Expression:
    ignored = ("COMMENT", "SPACE") if _VERBOSE.match(pattern) else ("COMMENT",)
    with warnings.catch_warnings(action="ignore"):  # about what `[[` may mean in a later Python
        _validate(pattern)
        try:
            tree = parser("python_pattern", "pattern", ignored).parse(pattern)
        except UnexpectedInput as error:
            raise _not_a_pattern(f"it cannot be read at position {error.pos_in_stream}") from None
        flags = "".join(flag for flag in "aims" if any(flag in str(group) for group in tree.children[:-1]))
        return _Expressions(flags).read(tree)


def _validate(pattern: str) -> None:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, ValueError) as error:
        raise _not_a_pattern(error) from None
    except RecursionError:
        # `re` gives up at a few hundred groups. The grammar can go on, and each character is still checked alone.
        depth = 0
        for bracket in re.findall(r"\\.|[()]", pattern):
            depth += {"(": 1, ")": -1}.get(bracket, 0)
            if depth > MAX_NESTING:
                raise RaspError("the pattern's groups are nested too deeply") from None


def _not_a_pattern(cause: object) -> RaspError:
    hint = "write a backslash before a bracket or an operator that stands for itself, as in \\("
    return RaspError(f"the pattern is not a regular expression: {cause}", hint=hint)


def _refusal(what: str) -> RaspError:
    hint = "a pattern has characters, classes, `.`, groups, `|`, `*`, `+`, `?` and {m,n}"
    return RaspError(f"patterns cannot have {what}", hint=hint)


def _code(text: str) -> int:
    """Of a character or an escape."""
    is_named = len(text) > 1 and text[1].isascii() and text[1].isalnum()
    return ord(text.encode().decode("unicode_escape") if is_named else text[-1])


class _Expressions(Reader[Expression]):
    def __init__(self, flags: str) -> None:
        self._flags = flags

    def pattern(self, *parts: Expression) -> Expression:
        return parts[-1]

    def choice(self, *options: Sequence) -> Expression:
        if len(options) == 1:
            return options[0]
        # (a|b|c) says the same as [abc], so an alphabet may lack c. The same goes for (ab|ac).
        if len({option.items[:-1] for option in options}) == 1:
            ends = [end for option in options for end in option.items[-1:] if isinstance(end, Character)]
            if len(ends) == len(options):
                return Sequence((*options[0].items[:-1], Choice(tuple(replace(end, required=False) for end in ends))))
        return Choice(options)

    def sequence(self, *items: Expression) -> Sequence:
        return Sequence(items)

    def capture(self, body: Expression) -> Expression:
        return body

    def repeat(self, body: Expression, sign: Token) -> Repeat:
        if len(sign) > 1 and sign.endswith("+"):
            raise _refusal("possessive repeats")
        least, comma, most = _COUNTS.get(sign[0], sign.strip("{}?")).partition(",")
        _validate(f"a{sign}")
        return Repeat(body, int(least or 0), int(most) if most else None if comma else int(least))

    def literal(self, text: Token) -> Character:
        test = self._test(text if len(text) > 1 else re.escape(text))
        return Character(test, ((_code(text), _code(text)),), required=True)

    def category(self, text: Token) -> Character:
        return Character(self._test(text), None)

    def character_class(self, text: Token) -> Character:
        test = self._test(text)
        if text[1] == "^":
            return Character(test, None)
        ranges = set()
        for member in leaves(parser("python_pattern", "members").parse(text[1:-1]), *_MEMBERS):
            if member.type == "CATEGORY":
                return Character(test, None)
            # A range is cut at the dash after its first character, which may itself be a dash or an escape.
            ends = re.fullmatch(r"(\\N\{.*?\}|\\.\w*|.)-(.+)", member, re.DOTALL) if member.type != "MEMBER" else None
            ranges.add((_code(ends[1]), _code(ends[2])) if ends else (_code(member), _code(member)))
        return Character(test, tuple(sorted(ranges)), required=len(ranges) == 1 and member.type == "MEMBER")

    def anchor(self, text: Token) -> Symbol:
        if "m" in self._flags:
            raise _refusal("anchors under (?m)")
        return _ANCHORS[text[-1]]

    def refused(self, opening: Token, *_: Expression) -> Expression:
        raise _refusal(next(what for start, what in _REFUSED.items() if re.match(start, opening)))

    def _test(self, text: str) -> str:
        test = f"(?{self._flags}){text}" if self._flags else str(text)
        _validate(test)
        return test
