"""Reads a `.cr` file into the same tree as our own notation, with its spans in that file.

Each line becomes a definition: `x = # p` is `x(i) := count [j <= i] p(j)`. The file's names may be anything, `i` and
`tokens` included, so what the translation adds is named in ways that no text can spell. The file has no loops or
loads, so its names are checked here.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput

from rasp.errors import RaspError, Source, Span, did_you_mean
from rasp.files import shipped_folder
from rasp.syntax import tree

SUFFIX = ".cr"
KEYWORDS = ("true", "false", "if", "else", "min", "max")
OFFSETS = {"pred": 1, "pred4": 4}  # `#[pred4]` counts only at j == i - 4
EVEN = "pos_even"

_MAX_DIGITS = 4000
_OPERATORS = {"&&": "and", "||": "or", "!": "not"}
_HEAD = re.compile(r"\s*([^\W\d]\w*)")
_HINTS = {
    **dict.fromkeys(["and", "&"], "write &&"),
    **dict.fromkeys(["or", "|"], "write ||"),
    "=": "each line is one `name = expression`; to compare, write ==",
    "'": 'a token stands between double quotes: "a"',
    '"': "this string is never closed",
    "/": "a comment starts with //, and there is no division",
    ".": "numbers are whole",
    **dict.fromkeys("“”‘’", 'a token stands between straight double quotes: "a"'),
    ";": "a line ends with no semicolon",
    "#": "a comment starts with //",
    **dict.fromkeys(["==", "!=", "<=", ">=", "<", ">"], "a comparison has two sides: add brackets, or join two by &&"),
}


def is_cr(source: Source) -> bool:
    return source.name.lower().endswith(SUFFIX)


@cache
def _parser() -> Lark:
    grammar = (shipped_folder("grammar") / "cr.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", keep_all_tokens=True, maybe_placeholders=False)


def read_lines(source: Source) -> Iterator[tree.Statement | tree.Broken]:
    """A line with an error is a broken piece, and the others are read all the same."""
    yield tree.Directive(0, 0, "words", (tree.Literal(0, 0, "spaced"),))
    translation = _Translation(source)
    for line in re.finditer(r"\S.*", source.text):
        try:
            if statement := translation.line(line.start(), line[0]):
                yield statement
        except RaspError as error:
            head = _HEAD.match(source.text, line.start(), line.end())
            names = (tree.Name(*head.span(1), head[1]),) if head else ()
            translation.is_boolean |= {name.name: False for name in names}
            yield tree.Broken(line.start(), line.end(), error, names)


def recognises(text: str) -> bool:
    """Whether the text is a `.cr` program, whatever its name: each line reads as one, and some line counts."""
    counts = False
    for piece in read_lines(Source("", text)):
        if isinstance(piece, tree.Broken):
            return False
        counts = counts or any(isinstance(part, tree.Attention) for part in tree.parts(piece))
    return counts


def misnamed(error: RaspError) -> RaspError:
    """In place of the error that our own notation finds in a text that `recognises` takes."""
    hint = "save it in a file whose name ends in .cr, and open that"
    return RaspError("this is a program in the notation of .cr files", error.origin, hint)


def _position(depth: int, offset: int) -> tree.Name:
    """The variable of the count that many deep. It takes up no room in the text."""
    return tree.Name(offset, offset, f"position {depth}")


def _at(sequence: tree.Expression, depth: int) -> tree.Call:
    return tree.Call(sequence.start, sequence.end, sequence, (_position(depth, sequence.start),), ())


class _Translation:
    """Has a method for each rule, which takes how many counts it stands in, and its parts."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._imported: set[str] = set()
        self._start = 0  # of the line
        self.is_boolean: dict[str, bool] = {}  # for each name so far

    def line(self, start: int, text: str) -> tree.Define | None:
        self._start = start
        try:
            root = _parser().parse(text)
        except UnexpectedInput as error:
            raise self._unreadable(text, error) from None
        order, pending = [], [(root, 0)]
        while pending:
            order.append(pending.pop())
            node, depth = order[-1]
            pending += [(part, depth + (node.data == "count")) for part in node.children if isinstance(part, Tree)]
        results: dict[int, Any] = {}
        for node, depth in reversed(order):
            parts = [results.pop(id(part)) if isinstance(part, Tree) else self._word(part) for part in node.children]
            results[id(node)] = getattr(self, f"_{node.data}")(depth, *parts)
        statement: tree.Define | None = results[id(root)]
        return statement

    def _word(self, token: Token) -> tree.Name:
        return tree.Name(self._start + (token.start_pos or 0), self._start + (token.end_pos or 0), str(token))

    def _error(self, place: tree.Expression, message: str, hint: str | None) -> RaspError:
        return RaspError(message, Span(self._source, place.start, place.end), hint)

    def _unreadable(self, text: str, error: UnexpectedInput) -> RaspError:
        start = error.pos_in_stream or 0
        token = Token("", text[start]) if isinstance(error, UnexpectedCharacters) else vars(error)["token"]
        place = tree.Name(self._start + start, self._start + start + max(1, len(token)), token)
        if token.type == "$END":
            unclosed = "RPAR" in vars(error)["expected"] and text.count("(") > text.count(")")
            hint = "add `)`" if unclosed else "each line is one whole `name = expression`"
            return self._error(place, "the line ends too soon", hint)
        shown = f"`{token[:40]}`" if token.isprintable() else f"character U+{ord(token[0]):04X}"
        return self._error(place, f"unexpected {shown}", _HINTS.get(token, "a .cr line is `name = expression`"))

    def _nothing(self, depth: int) -> None:
        return None

    def _imports(self, depth: int, *words: tree.Name) -> None:
        self._imported.update(name.name for name in words[1::2])
        for name in words[1::2]:
            if name.name not in (*OFFSETS, EVEN):
                hint = f"the known ones are {', '.join(OFFSETS)} and {EVEN}; for another, use a .rasp file"
                self.is_boolean.setdefault(name.name, True)  # so that its uses give no more errors
                raise self._error(name, f"there is no predicate `{name.name}`", hint)

    def _require_imported(self, name: tree.Name) -> None:
        if name.name not in self._imported:
            self._imported.add(name.name)
            raise self._error(name, f"`{name.name}` is not imported", f"add a line above: #import {name.name}")

    def _define(self, depth: int, name: tree.Name, _: tree.Name, value: tree.Expression) -> tree.Define:
        if name.name in ("true", "false", "if", "else"):
            raise self._error(name, f"`{name.name}` is a keyword, so it cannot be a name", "choose another name")
        self.is_boolean[name.name] = self._gives_boolean(value)
        return tree.Define(name.start, value.end, name, _position(0, name.end), value)

    def _gives_boolean(self, node: tree.Expression) -> bool:
        while isinstance(node, tree.Bracketed | tree.Conditional):
            node = node.inner if isinstance(node, tree.Bracketed) else node.then
        match node:
            case tree.Call(function=tree.Name(name=name)):
                return self.is_boolean[name]
            case tree.Literal(value=bool()) | tree.Unary(op="not") | tree.Chain() | tree.Connective():
                return True
        return False

    def _unambiguous(self, *operands: tree.Expression) -> None:
        """In `p && q if r else s`, Python would choose between `p && q` and `s`, and this grammar `q` and `s`."""
        for node in operands:
            if isinstance(node, tree.Conditional) and any(map(self._gives_boolean, (node.then, node.otherwise))):
                raise self._error(node, "it is unclear how far this choice of Booleans reaches", "add brackets")

    def _connective(
        self, depth: int, left: tree.Expression, sign: tree.Name, right: tree.Expression
    ) -> tree.Expression:
        self._unambiguous(left, right)
        return tree.Connective(left.start, right.end, _OPERATORS[sign.name], left, right)

    def _comparison(
        self, depth: int, left: tree.Expression, sign: tree.Name, right: tree.Expression
    ) -> tree.Expression:
        self._unambiguous(left, right)
        return tree.Chain(left.start, right.end, (sign.name,), (left, right))

    def _binary(self, depth: int, left: tree.Expression, sign: tree.Name, right: tree.Expression) -> tree.Expression:
        return tree.Binary(left.start, right.end, sign.name, left, right, False)

    def _unary(self, depth: int, sign: tree.Name, operand: tree.Expression) -> tree.Expression:
        self._unambiguous(operand)
        return tree.Unary(sign.start, operand.end, _OPERATORS.get(sign.name, sign.name), operand, False)

    def _conditional(self, depth: int, *parts: tree.Expression) -> tree.Expression:
        then, condition, otherwise = parts[::2]
        return tree.Conditional(then.start, otherwise.end, condition, then, otherwise, False)

    def _bracketed(self, depth: int, opening: tree.Name, inner: tree.Expression, closing: tree.Name) -> tree.Expression:
        return tree.Bracketed(opening.start, closing.end, inner)

    def _number(self, depth: int, digits: tree.Name) -> tree.Expression:
        if len(digits.name) > _MAX_DIGITS:
            raise self._error(digits, f"the number is longer than the limit of {_MAX_DIGITS:,} digits", None)
        return tree.Literal(digits.start, digits.end, int(digits.name))

    def _token(self, depth: int, string: tree.Name) -> tree.Expression:
        start, end, text = string
        tokens = _at(tree.Predefined(start, end, "tokens"), depth)
        return tree.Chain(start, end, ("==",), (tokens, tree.Literal(start, end, text[1:-1])))

    def _name(self, depth: int, name: tree.Name) -> tree.Expression:
        start, end, word = name
        if word in ("true", "false"):
            return tree.Literal(start, end, word == "true")
        if word in self.is_boolean:
            return _at(name, depth)
        if word == EVEN:
            self._require_imported(name)
            remainder = tree.Binary(start, end, "%", _position(depth, start), tree.Literal(start, end, 2), False)
            return tree.Chain(start, end, ("==",), (remainder, tree.Literal(start, end, 0)))
        if word in OFFSETS:
            raise self._error(name, f"`{word}` relates two positions", f"count with it: #[{word}] p")
        hint = did_you_mean(word, [*list(self.is_boolean)[-1000:], "true", "false", EVEN])
        raise self._error(name, f"`{word}` is not defined", hint or f'define it above, or test a token: "{word}"')

    def _call(self, depth: int, name: tree.Name, *rest: tree.Expression) -> tree.Expression:
        arguments = rest[1::2]
        if name.name not in ("min", "max"):
            raise self._error(name, f"`{name.name}` cannot be called", "the only functions are min and max")
        if len(arguments) < 2:
            raise self._error(name, f"`{name.name}` takes two or more numbers", f"write {name.name}(x, y)")
        return tree.Call(name.start, rest[-1].end, tree.Predefined(*name), arguments, ())

    def _count(self, depth: int, sign: tree.Name, *rest: Any) -> tree.Expression:
        start, operand = sign.start, rest[-1]
        i, j = _position(depth, start), _position(depth + 1, start)
        mask = tree.Chain(start, sign.end, ("<=",), (j, i))
        if len(rest) > 1:
            name = rest[1]
            if name.name not in OFFSETS:
                hint = f"write {' or '.join(f'#[{known}]' for known in OFFSETS)}; or count a conjunction: # (p && q)"
                raise self._error(name, f"`{name.name}` is not a relation of two positions", hint)
            self._require_imported(name)
            back = tree.Binary(start, name.end, "-", i, tree.Literal(start, name.end, OFFSETS[name.name]), False)
            mask = tree.Chain(start, rest[2].end, ("==",), (j, back))
        return tree.Attention(start, operand.end, "count", j.name, mask, None, None, operand, None)
