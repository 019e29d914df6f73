"""What each rule of the grammar makes. Every method takes the rule's children, punctuation included."""

from __future__ import annotations

from typing import Any, NamedTuple

from lark import Token

from rasp.syntax import tree

Children = list[Any]

_SPELLINGS = {
    **dict.fromkeys(["&", "&&", "∧"], "and"),
    **dict.fromkeys(["|", "||", "∨"], "or"),
    **dict.fromkeys(["!", "¬"], "not"),
    **{"→": "->", "↔": "<->", "=": "==", "≠": "!=", "≤": "<=", "≥": ">=", "−": "-", "**": "^"},
    **{"◀": "leftmost", "▶": "rightmost", "#": "count"},
}
_MAX_DIGITS = 4000


class Misshapen(Exception):
    """Text that the grammar lets through so that the message can be precise."""

    def __init__(self, message: str, start: int, end: int, hint: str | None = None, may_go_on: bool = False) -> None:
        self.message, self.start, self.end, self.hint, self.may_go_on = message, start, end, hint, may_go_on


class _Return(NamedTuple):
    start: int
    end: int
    value: tree.Expression


class _Keyword(NamedTuple):
    name: tree.Name
    value: tree.Expression


def _op(token: Token) -> str:
    return "not in" if token.type == "NOT_IN" else _SPELLINGS.get(token.value, str(token.value))


def _name(token: Any) -> tree.Name:
    return tree.Name(token.start_pos, token.end_pos, token.value)


def _one(values: tuple[tree.Expression, ...]) -> tree.Expression:
    return values[0] if len(values) == 1 else tree.ListOf(values[0].start, values[-1].end, values)


def _body(statements: Children) -> tuple[tree.Statement, ...]:
    for statement in statements:
        if isinstance(statement, _Return):
            hint = "to choose between results, write `return a if condition else b`"
            raise Misshapen("`return` stands only at the end of a function", statement.start, statement.end, hint)
    return tuple(statement for statement in statements if statement is not None)


class Reductions:
    def start(self, c: Children) -> tuple[tree.Statement, ...]:
        return _body(c)

    def some(self, c: Children) -> tuple[Any, ...]:
        return tuple(c[::2])

    list = entry = some

    def names(self, c: Children) -> tuple[tree.Name, ...]:
        return tuple(map(_name, c[::2]))

    def block(self, c: Children) -> tuple[Children, int]:
        return [statement for statement in c[1:-1] if statement is not None], c[-1].end_pos

    def nothing(self, c: Children) -> None:
        return None

    def show(self, c: Children) -> tree.Show:
        return tree.Show(c[0].start, c[0].end, c[0])

    def assign(self, c: Children) -> tree.Assign:
        return tree.Assign(c[0][0].start, c[2][-1].end, c[0], _one(c[2]))

    def update(self, c: Children) -> tree.Assign:
        name, value = _name(c[0]), c[2]
        updated = tree.Binary(name.start, value.end, c[1][:-1], name, value, False)
        return tree.Assign(name.start, value.end, (name,), updated)

    def define(self, c: Children) -> tree.Define:
        match c[0]:
            case tree.Call(function=tree.Name() as name, arguments=(tree.Name() as position,), keywords=()):
                return tree.Define(name.start, c[2].end, name, position, c[2])
        message = "a definition starts with a name and one position variable"
        raise Misshapen(message, c[0].start, c[0].end, "write `y(i) := ...`, or `y = ...` for a classic assignment")

    def parameter(self, c: Children) -> tuple[tree.Name, tree.Expression | None]:
        return _name(c[0]), c[2] if len(c) > 1 else None

    def function(self, c: Children) -> tree.Def:
        name, (body, end) = _name(c[1]), c[5]
        if not body or not isinstance(body[-1], _Return):
            _body(body)
            raise Misshapen(
                f"the function `{name.name}` does not end with `return`",
                name.start,
                name.end,
                "add `return value` before its `}`",
            )
        return tree.Def(c[0].start_pos, end, name, c[3], _body(body[:-1]), body[-1].value)

    def result(self, c: Children) -> _Return:
        return _Return(c[0].start_pos, c[0].end_pos, _one(c[1]))

    def loop(self, c: Children) -> tree.For:
        return tree.For(c[0].start_pos, c[4][1], c[1], c[3], _body(c[4][0]))

    def load(self, c: Children) -> tree.Load:
        return tree.Load(c[0].start_pos, c[1].end_pos, c[1][1:-1])

    def draw(self, c: Children) -> tree.Draw:
        if len(c[2]) not in (1, 2):
            raise Misshapen(
                "`draw` takes a sequence and, if you like, an input",
                c[0].start_pos,
                c[3].end_pos,
                'write draw(s) or draw(s, "hello")',
            )
        return tree.Draw(c[0].start_pos, c[3].end_pos, c[2][0], c[2][1] if len(c[2]) > 1 else None)

    def directive(self, c: Children) -> tree.Directive:
        return tree.Directive(c[0].start_pos, c[1][-1].end, c[0][1:], c[1])

    def command(self, c: Children) -> tree.Command:
        if len(c) == 3:
            return tree.Command(c[0].start_pos, c[1].end, tuple(c[0].split()), c[1])
        words = ("exit",) if c[0].type == "EXIT" else tuple(c[0].split())
        return tree.Command(c[0].start_pos, c[0].end_pos, words, None)

    def binary(self, c: Children, classic: bool = True) -> tree.Binary:
        return tree.Binary(c[0].start, c[2].end, _op(c[1]), c[0], c[2], classic)

    def binary_formula(self, c: Children) -> tree.Binary:
        return self.binary(c, classic=False)

    def unary(self, c: Children, classic: bool = True) -> tree.Unary:
        return tree.Unary(c[0].start_pos, c[1].end, _op(c[0]), c[1], classic)

    def unary_formula(self, c: Children) -> tree.Unary:
        return self.unary(c, classic=False)

    def conditional(self, c: Children, classic: bool = True) -> tree.Conditional:
        return tree.Conditional(c[0].start, c[4].end, c[2], c[0], c[4], classic)

    def formula_conditional(self, c: Children) -> tree.Conditional:
        return self.conditional(c, classic=False)

    def question(self, c: Children) -> tree.Conditional:
        return tree.Conditional(c[0].start, c[4].end, c[0], c[2], c[4], False)

    def connective(self, c: Children) -> tree.Connective:
        return tree.Connective(c[0].start, c[2].end, _op(c[1]), c[0], c[2])

    def chain(self, c: Children) -> tree.Chain:
        return tree.Chain(c[0].start, c[-1].end, tuple(map(_op, c[1::2])), tuple(c[::2]))

    def attended(self, c: Children) -> tuple[str, tree.Expression, tree.Expression | None, tree.Expression | None]:
        binder = c.pop(0).value if c[0].type == "NAME" else "j"
        after = {sign.value: part for sign, part in zip(c[::2], c[1::2])}
        return binder, after["["], after.get(","), after.get("by")

    def attention(self, c: Children) -> tree.Attention:
        word, start, end = _SPELLINGS.get(c[0][0], c[0].value), c[0].start_pos, c[-1].end
        if c[0].type == "SELECTING" and len(c) == 3:
            hint = f"end it with the value to take when no position matches: `{word} [...] value : default`"
            raise Misshapen(f"{word} needs a default", start, end, hint, may_go_on=True)
        binder, mask, condition, score = c[1]
        return tree.Attention(start, end, word, binder, mask, condition, score, c[2], c[4] if len(c) > 3 else None)

    def name(self, c: Children) -> tree.Name:
        return _name(c[0])

    def literal(self, c: Children) -> tree.Literal:
        start, end, text = c[0].start_pos, c[0].end_pos, c[0].value
        if c[0].type != "NUMBER":
            return tree.Literal(start, end, text[1:-1] if c[0].type == "STRING" else text == "⊤")
        if len(text) > _MAX_DIGITS:
            raise Misshapen(f"the number is longer than the limit of {_MAX_DIGITS:,} digits", start, end)
        return tree.Literal(start, end, int(text) if text.isdigit() else float(text))

    def bracketed(self, c: Children) -> tree.Bracketed:
        return tree.Bracketed(c[0].start_pos, c[2].end_pos, c[1])

    def list_of(self, c: Children) -> tree.ListOf:
        return tree.ListOf(c[0].start_pos, c[2].end_pos, c[1])

    def dict_of(self, c: Children) -> tree.DictOf:
        return tree.DictOf(c[0].start_pos, c[2].end_pos, c[1])

    def comprehension(self, c: Children) -> tree.Comprehension:
        key, value = c[1] if c[0] == "{" else (None, c[1])
        return tree.Comprehension(c[0].start_pos, c[6].end_pos, key, value, c[3], c[5])

    def comparator(self, c: Children) -> tree.Comparator:
        return tree.Comparator(c[0].start_pos, c[0].end_pos, _op(c[0]))

    def keyword(self, c: Children) -> _Keyword:
        return _Keyword(_name(c[0]), c[2])

    def call(self, c: Children) -> tree.Call:
        keywords = tuple(argument for argument in c[2] if isinstance(argument, _Keyword))
        arguments = c[2][: len(c[2]) - len(keywords)]
        if keywords and keywords != c[2][len(arguments) :]:
            first = keywords[0].name
            raise Misshapen("named arguments come after the others", first.start, first.end, "to compare, write ==")
        return tree.Call(c[0].start, c[3].end_pos, c[0], arguments, keywords)

    def subscript(self, c: Children) -> tree.Subscript:
        return tree.Subscript(c[0].start, c[3].end_pos, c[0], c[2])

    def slice(self, c: Children) -> tree.Slice:
        between = (c[k] for k in range(1, len(c) - 1) if isinstance(c[k + 1], Token))
        bounds = tuple(None if isinstance(bound, Token) else bound for bound in between)
        return tree.Slice(c[0].start, c[-1].end_pos, c[0], bounds)
