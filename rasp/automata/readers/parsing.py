"""What the readers share: their Lark parsers, the places of errors, and warnings."""

from __future__ import annotations

import warnings
from functools import cache
from typing import Generic, TypeVar

from lark import Lark, Token, Tree, UnexpectedInput

from rasp.errors import RaspError, Source, Span
from rasp.files import shipped_folder

MAX_FORMULA_LENGTH = 1_000_000

Result = TypeVar("Result")


class LanguageWarning(UserWarning):
    """A language was read, but perhaps not as it was meant. `error` has the message, the place and the hint."""

    def __init__(self, error: RaspError) -> None:
        super().__init__(error)
        self.error = error


def warn(error: RaspError) -> None:
    """To be called by a public function, whose caller gets the blame."""
    warnings.warn(LanguageWarning(error), stacklevel=3)


@cache
def parser(name: str, start: str = "start", ignored: tuple[str, ...] = ()) -> Lark:
    folder = shipped_folder("grammar")
    grammar = (folder / f"{name}.lark").read_text(encoding="utf-8") + "".join(f"%ignore {part}\n" for part in ignored)
    return Lark(grammar, start=start, parser="lalr", import_paths=[str(folder)])


def formula_source(formula: str) -> Source:
    if not isinstance(formula, str):
        raise RaspError(f"a formula is a string, not {formula!r}")
    if len(formula) > MAX_FORMULA_LENGTH:
        raise RaspError(f"the formula is longer than the limit of {MAX_FORMULA_LENGTH:,} characters")
    return Source("<formula>", formula.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def parse(grammar: str, source: Source, what: str, hint: str) -> Tree[Token]:
    try:
        return parser(grammar).parse(source.text)
    except UnexpectedInput as error:
        ended = getattr(getattr(error, "token", None), "type", None) == "$END"
        place = len(source.text.rstrip()) if ended else error.pos_in_stream or 0
        message = f"the {what} ends too soon" if ended else f"the {what} cannot be read from here"
        raise RaspError(message, Span(source, place, place + 1), hint) from None


def span_of(token: Token, source: Source) -> Span:
    return Span(source, token.start_pos or 0, token.end_pos or 0)


def leaves(tree: Tree[Token], *kinds: str) -> list[Token]:
    """The tokens of those kinds, in the order of the text."""
    children = (child for node in _bottom_up(tree) for child in node.children)
    found = [child for child in children if isinstance(child, Token) and child.type in kinds]
    return sorted(found, key=lambda token: token.start_pos or 0)


def _bottom_up(tree: Tree[Token]) -> list[Tree[Token]]:
    """Each node after its parts, and those from left to right."""
    order, pending = [], [tree]
    while pending:
        order.append(node := pending.pop())
        pending += [child for child in node.children if isinstance(child, Tree)]
    return order[::-1]


class Reader(Generic[Result]):
    """Has a method for each rule, which takes the results of the rule's parts."""

    def read(self, tree: Tree[Token]) -> Result:
        """Lark's own transformers are slower, and most recurse, which would limit the depth of a formula."""
        results: dict[int, Result] = {}
        for node in _bottom_up(tree):
            parts = [results.pop(id(child)) if isinstance(child, Tree) else child for child in node.children]
            results[id(node)] = getattr(self, node.data)(*parts)
        return results[id(tree)]
