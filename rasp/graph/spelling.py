"""How the printer writes each construct, and where it needs brackets."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial, reduce

from rasp.graph.nodes import Op
from rasp.graph.operators import COMPARISONS
from rasp.words import Atom, show

# A sequence under such a name would hide something that formulas rely on.
MEANINGFUL_NAME = re.compile(r"i|j|min|max|tokens|Q_\w+")


class Level(IntEnum):
    """How tightly a phrase binds."""

    FETCH, IF, OR, AND, NOT, COMPARISON, SUM, REDUCTION, PRODUCT, UNARY, POWER, ATOM = range(12)


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str
    level: Level = Level.ATOM


def _infix(ops: Iterable[Op], *levels: Level) -> dict[str, tuple[str, tuple[Level, ...]]]:
    return {op: (f"{{}} {op} {{}}", levels) for op in ops}


# Per construct: its template, the level of the result, and the least level that each operand may have unbracketed.
# An attention's operands are its square brackets' contents, then its value and default, or its one operand.
CONSTRUCTS: Mapping[str, tuple[str, tuple[Level, ...]]] = {
    **_infix([Op.OR], Level.OR, Level.OR, Level.AND),
    **_infix([Op.AND], Level.AND, Level.AND, Level.AND),
    **_infix([*COMPARISONS, Op.IN], Level.COMPARISON, Level.SUM, Level.SUM),
    **_infix([Op.ADD, Op.SUB], Level.SUM, Level.SUM, Level.REDUCTION),
    **_infix([Op.MUL, Op.DIV, Op.FLOORDIV, Op.MOD], Level.PRODUCT, Level.PRODUCT, Level.UNARY),
    **_infix([Op.POW], Level.POWER, Level.ATOM, Level.ATOM),
    Op.IF: ("{1} if {0} else {2}", (Level.IF, Level.OR, Level.OR, Level.IF)),
    Op.NOT: ("not {}", (Level.NOT, Level.SUM)),
    Op.NEG: ("-{}", (Level.UNARY, Level.ATOM)),
    Op.INDEX: ("{}[{}]", (Level.ATOM, Level.ATOM, Level.IF)),
    **{op: (f"{op}({{}}, {{}})", (Level.ATOM, Level.IF, Level.IF)) for op in (Op.MIN, Op.MAX)},
    **{op: (f"{op}({{}})", (Level.ATOM, Level.IF)) for op in (Op.ROUND, Op.INDICATOR)},
    **{
        f"{word} j": (f"{word} [{{}}] {{}} : {{}}", (Level.FETCH, Level.ATOM, Level.IF, Level.IF))
        for word in ("leftmost", "rightmost", "max", "min")
    },
    **{
        f"{word} j": (f"{word} [{{}}] {{}}", (Level.REDUCTION, Level.ATOM, Level.ATOM))
        for word in ("count", "sum", "mean", "exists", "forall")
    },
    "by": ("{} by {}", ()),
    "True": ("True", ()),
    "False": ("False", ()),
    "Q": ("Q_{}({})", ()),
    "at": ("{}({})", ()),
    "group": ("({})", ()),
    "list": ("[{}]", ()),
    "dict": ("{{{}}}", ()),
    "define": ("{}(i) := {}", ()),
    "bind": ("{} = {}", ()),
    "directive": ("@{} {}", ()),
}


@dataclass(frozen=True)
class Spelling:
    """`templates` replaces those of `CONSTRUCTS`. All of the user's own text passes through `name` or `string`."""

    templates: Mapping[str, str] = field(default_factory=dict)
    name: Callable[[str], str] = str
    string: Callable[[str], str] = show

    def fill(self, construct: str, *texts: str) -> str:
        return self.templates.get(construct, CONSTRUCTS[construct][0]).format(*texts)

    def join(self, construct: str, *operands: Phrase) -> Phrase:
        level, *least = CONSTRUCTS[construct][1]
        texts = (
            part.text if part.level >= low else self.fill("group", part.text) for part, low in zip(operands, least)
        )
        return Phrase(self.fill(construct, *texts), level)

    def conjunction(self, operands: Sequence[Phrase]) -> Phrase:
        return reduce(partial(self.join, Op.AND), operands)

    def items(self, values: Iterable[Atom]) -> Phrase:
        return Phrase(self.fill("list", ", ".join(self.atom(value).text for value in values)))

    def entries(self, table: Mapping[Atom, Atom]) -> Phrase:
        pairs = (f"{self.atom(key).text}: {self.atom(value).text}" for key, value in table.items())
        return Phrase(self.fill("dict", ", ".join(pairs)))

    def atom(self, value: Atom) -> Phrase:
        if isinstance(value, bool):
            return Phrase(self.fill(str(value)))
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, float) and math.isnan(value):
            return self.join(Op.MUL, self.atom(math.inf), self.atom(0))
        text = str(value).replace("inf", "1e999")
        return self.join(Op.NEG, Phrase(text[1:])) if text.startswith("-") else Phrase(text)

    def _text(self, value: str) -> Phrase:
        """Strings have no escapes, so line ends are made by formatting, as is `"` in one with both kinds of quote."""
        unspellable = r'(["\r\n])' if "'" in value else r"([\r\n])"
        pieces = [
            self.join(Op.MOD, self.atom("%c"), self.atom(ord(piece))) if index % 2 else Phrase(self.string(piece))
            for index, piece in enumerate(re.split(unspellable, value))
        ]
        return reduce(partial(self.join, Op.ADD), pieces)
