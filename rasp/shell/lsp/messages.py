"""The answers of `Analysis`, in the types of the Language Server Protocol."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence

from lsprotocol import types

from rasp.editor.analysis import Completion, Diagnostic, Hover
from rasp.editor.places import Location, Position, Range
from rasp.shell.lsp.worker import Failure

UriOf = Callable[[str], str]

_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}
_KINDS = {
    "sequence": types.CompletionItemKind.Variable,
    "function": types.CompletionItemKind.Function,
    "variable": types.CompletionItemKind.Constant,
    "keyword": types.CompletionItemKind.Keyword,
    "file": types.CompletionItemKind.File,
}
_MARKUP = re.compile(r"[\\`*_~\[<&]")  # no more than needed, since Neovim shows the backslashes


def _range(place: Range) -> types.Range:
    return types.Range(*(types.Position(end.line, end.character) for end in (place.start, place.end)))


def location(place: Location, uri_of: UriOf) -> types.Location:
    return types.Location(uri_of(place.path), _range(place.range))


def diagnostics(answer: Sequence[Diagnostic] | Failure, uri_of: UriOf) -> list[types.Diagnostic]:
    if isinstance(answer, Failure):
        first_line = Range(Position(0, 0), Position(1, 0))
        answer = [Diagnostic("warning", first_line, f"not checked: {answer.message}", answer.hint, None)]
    return [_diagnostic(problem, uri_of) for problem in answer]


def _diagnostic(problem: Diagnostic, uri_of: UriOf) -> types.Diagnostic:
    message, related = problem.message, None
    if cause := problem.cause:
        message += f" (in {os.path.basename(cause.path)}, line {cause.range.start.line + 1})"
        related = [types.DiagnosticRelatedInformation(location(cause, uri_of), problem.message)]
    if problem.hint:
        message += f"\nhint: {problem.hint}"
    severity = _SEVERITIES[problem.severity]
    return types.Diagnostic(_range(problem.range), message, severity, source="rasp", related_information=related)


def hover(answer: Hover | Failure, markdown: bool) -> types.Hover:
    """A program's own words are escaped or fenced, so a comment cannot become a link or an image."""
    prose, code = (_escaped, _fenced) if markdown else (str, str)
    if isinstance(answer, Failure):
        parts, place = [(prose, f"no values: {answer.message}")], None
    else:
        parts = [(code, answer.title), (prose, answer.facts), (code, answer.values), (prose, answer.comment)]
        place = _range(answer.range)
    kind = types.MarkupKind.Markdown if markdown else types.MarkupKind.PlainText
    return types.Hover(types.MarkupContent(kind, "\n\n".join(style(text) for style, text in parts if text)), place)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def completions(offers: Sequence[Completion]) -> list[types.CompletionItem]:
    return [
        types.CompletionItem(
            offer.label,
            kind=_KINDS[offer.kind],
            detail=offer.detail or None,
            sort_text=f"{rank:06}",
            text_edit=types.TextEdit(_range(offer.range), offer.label),
        )
        for rank, offer in enumerate(offers)
    ]
