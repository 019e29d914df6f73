"""Source text as coloured lines, and the lines to which a value belongs."""

from __future__ import annotations

import html
from collections.abc import Iterator
from itertools import groupby

from pygments import token

from rasp.errors import Origin, Source, Span
from rasp.pictures.lexer import CrLexer, RaspLexer
from rasp.pictures.text import printable
from rasp.syntax import cr

# The colours are set inline, since notebooks drop style sheets. No one colour has enough contrast on both light and
# dark, so each is mixed with that of the text around it.
_COLOURS = {
    kind: f"color-mix(in srgb,{hue} 58%,currentColor)"
    for kind, hue in {
        token.Comment: "#7b8491",
        token.Keyword: "#c03cf0",
        token.Operator.Word: "#c03cf0",
        token.Name.Decorator: "#d66a00",
        token.Name.Function: "#1478ff",
        token.Name.Builtin: "#009bb0",
        token.String: "#12a038",
        token.Number: "#d66a00",
    }.items()
}


def coloured_lines(source: Source) -> list[str]:
    """The HTML of each line. The source in a model has no file's name, so there the text shows its notation."""
    lexer = CrLexer() if cr.is_cr(source) or cr.recognises(source.text) else RaspLexer()
    lines: list[list[str]] = [[]]
    for _, kind, piece in lexer.get_tokens_unprocessed(source.text.rstrip("\n")):
        colour = _COLOURS.get(kind) or _COLOURS.get(kind.parent or kind)
        for index, part in enumerate(piece.split("\n")):
            if index:
                lines.append([])
            safe = html.escape(printable(part.replace("\t", "    ")))
            lines[-1].append(f'<span style="color:{colour}">{safe}</span>' if colour else safe)
    return ["".join(line) for line in lines]


def written_at(origin: Origin | None) -> Span | None:
    """The innermost place outside the standard library."""
    places = (origin.span, *reversed(origin.calls)) if origin else ()
    return next((span for span in places if not span.source.library), None)


class Listing:
    """The files that a page shows. Their lines are indexed from 0, one file after another."""

    def __init__(self) -> None:
        self._files: dict[Source, tuple[int, list[str]]] = {}  # the index of the first line, and the lines
        self._length = 0

    def add(self, source: Source) -> int:
        if source not in self._files:
            lines = source.text.rstrip("\n").split("\n")
            self._files[source] = self._length, lines
            self._length += len(lines)
        return self._files[source][0]

    def lines(self, origin: Origin | None) -> list[int]:
        if not (span := written_at(origin)):
            return []
        first = self.add(span.source) + span.line - 1
        return list(range(first, first + span.text.rstrip().count("\n") + 1))

    def find(self, number: int, text: str) -> list[int]:
        """The line that a model's explanation names. The text must match too, as the model may be of another file."""
        for start, lines in self._files.values():
            if text and 0 < number <= len(lines) and lines[number - 1].strip().startswith(text):
                return [start + number - 1]
        return []

    def html(self) -> Iterator[str]:
        """A heading and a list per file. Sources of one name, such as the REPL's statements, share a list."""
        for name, sources in groupby(self._files, lambda source: source.name):
            lines = "".join(f"<li>{line}</li>" for source in sources for line in coloured_lines(source))
            yield f"<h3>{html.escape(printable(name))}</h3><ol>{lines}</ol>"
