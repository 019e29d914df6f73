"""Warns where text reads otherwise than its writer may expect: from Python, or from a paper."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rasp.errors import RaspError, Source, Span
from rasp.syntax.tree import Binary, Conditional, Define, Expression, Statement, Unary, parts

_COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})
_LOOSER_THAN_IN = _COMPARISONS | {"and", "or", "if", "in", "not in"}
_COUNT_AS_COMMENT = re.compile(r"[ \t]*(#\w?\[[^\]\n]*[<>≤≥][^\]\n]*\])")

# For each operator, the unbracketed operators on its left and on its right that Python would not let it contain.
_SURPRISES: dict[str, tuple[frozenset[str] | set[str], frozenset[str] | set[str]]] = {
    **dict.fromkeys(["*", "/", "//", "+", "-"], ({"not"}, set())),
    **dict.fromkeys(_COMPARISONS, (_COMPARISONS | {"not"}, set())),
    **dict.fromkeys(["in", "not in"], (_LOOSER_THAN_IN | {"not"}, _LOOSER_THAN_IN)),
    "^": ({"not", "sign", "^"}, set()),
    "%": ({"not"}, {"*", "/", "//"}),
    "and": ({"or"}, set()),
    "if": ({"if"}, set()),
}


def _operator(node: Expression) -> str | None:
    if isinstance(node, Unary):
        return "not" if node.op == "not" else "sign"
    return node.op if isinstance(node, Binary) else "if" if isinstance(node, Conditional) else None


def _brief(text: str, start: int, end: int) -> str:
    return text[start:end] if end - start <= 60 else f"{text[start : start + 28]} ... {text[end - 28 : end]}"


def precedence_warnings(source: Source, statements: tuple[Statement, ...]) -> Iterator[RaspError]:
    """One for each chain of classic operators, and for each count that is read as a comment."""
    warned = -1
    for node in parts(statements):
        if isinstance(node, Define) and (lost := _COUNT_AS_COMMENT.match(source.text, node.end)):
            message = "this `#` starts a comment, since no operator stands before it"
            yield RaspError(message, Span(source, *lost.span(1)), "to count, write the operator: 2 * #[j <= i] a(j)")
        if not isinstance(node, Binary | Conditional) or not node.classic or node.start == warned:
            continue
        sides = (node.left, node.right) if isinstance(node, Binary) else (node.then, node.otherwise)
        for side, surprises in zip(sides, _SURPRISES.get(_operator(node) or "", ())):
            if _operator(side) in surprises and node.start != warned:
                warned = node.start
                cuts = (node.start, side.start, side.end, node.end)
                before, inside, after = (_brief(source.text, *cut) for cut in zip(cuts, cuts[1:]))
                grouped = " ".join(f"{before}({inside}){after}".split())
                message = f"classic RASP reads this as `{grouped}`, and Python would not"
                yield RaspError(message, Span(source, node.start, node.end), "add brackets to say which you mean")
