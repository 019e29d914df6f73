"""One text, built once, and the answers that an editor wants from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from rasp.builder import loading
from rasp.builder.names import symbol_of
from rasp.builder.survey import Survey
from rasp.builder.values import Sop
from rasp.editor.completions import offers
from rasp.editor.hovers import Describer
from rasp.editor.places import Lines, Location, Position, Range
from rasp.editor.problems import find_problems, place_in
from rasp.editor.scopes import Definition, Mention, Names
from rasp.errors import RaspError, Source, Span
from rasp.graph.built import Built
from rasp.graph.nodes import Op
from rasp.syntax import scan, text_source, tree
from rasp.syntax.storage import Buffers, Storage
from rasp.words import Atom


@dataclass(frozen=True)
class Diagnostic:
    severity: str  # "error" or "warning"
    range: Range
    message: str
    hint: str | None
    cause: Location | None  # the place in another file where it arose


@dataclass(frozen=True)
class Hover:
    """Plain text, in parts that may be empty. `values` needs a font of fixed width."""

    range: Range
    title: str
    facts: str
    values: str
    comment: str


@dataclass(frozen=True)
class Completion:
    range: Range  # what the label replaces
    label: str
    kind: str  # "sequence", "function", "variable", "keyword" or "file"
    detail: str


class Analysis:
    """No error in the text makes it raise. With no `storage`, only the standard library can be loaded.

    Lines and characters count from 0, and characters are code units of `encoding`.
    """

    def __init__(
        self, text: str, path: str = "program.rasp", storage: Storage | None = None, encoding: str = "utf-16"
    ) -> None:
        self._storage, self._encoding = storage or Buffers({}), encoding
        refusals = []
        try:
            self._source = text_source(text, path)
        except RaspError as error:
            self._source, refusals = Source(path, ""), [error]
        self._lines = Lines(self._source.text, encoding, marked=text.startswith("\ufeff"))
        self._survey = Survey(self._source, self._storage)
        self._survey.run_to_end()
        self._names = Names(self._survey)
        errors, self.warnings = find_problems(self._survey, self._names)
        self.errors: list[RaspError] = refusals + errors

    @property
    def built(self) -> Built | None:
        """The program, if it has no errors."""
        return None if self.errors else self._survey.program

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        """The errors, then the warnings."""
        problems = [("error", error) for error in self.errors] + [("warning", warning) for warning in self.warnings]
        return [self._diagnostic(severity, problem) for severity, problem in problems]

    def hover(self, line: int, character: int, example: str | Sequence[Atom] | None = None) -> Hover | None:
        """`example` takes the place of the program's running example."""
        mention = self._mention(self._lines.offset(line, character))
        if mention is None or not (definition := mention.definition or self._token_test(mention.name)):
            return None
        said = Describer(self._survey, example).describe(definition, mention.reading)
        span = Span(self._source, mention.name.start, mention.name.end)
        return Hover(self._lines.range(span), said.title, said.facts, said.values, said.comment)

    def definition(self, line: int, character: int) -> Location | None:
        """Of a name, or the file of a `load`. A path in the standard library begins with `<stdlib>/`."""
        offset = self._lines.offset(line, character)
        for part in tree.parts(tuple(piece for piece in self._survey.pieces if piece.start <= offset <= piece.end)):
            if isinstance(part, tree.Load) and part.start <= offset <= part.end:
                return self._file(part.path)
        mention = self._mention(offset)
        span = mention and mention.definition and mention.definition.span
        return self._location(span) if span else None

    def completions(self, line: int, character: int) -> list[Completion]:
        offset = self._lines.offset(line, character)
        start, found = offers(self._survey, self._names, self._storage, offset)
        replaced = self._lines.range(Span(self._source, start, offset))
        return [Completion(replaced, *offer) for offer in found]

    def _mention(self, offset: int) -> Mention | None:
        """In a statement with a syntax error, a word is taken for the top-level name that it spells."""
        if mention := self._names.at(offset):
            return mention
        for piece in self._survey.pieces:
            if isinstance(piece, tree.Broken) and piece.start <= offset <= piece.end:
                text = self._source.text[piece.start : piece.end]
                for kind, start, end in scan(text):
                    if kind == "NAME" and start <= offset - piece.start <= end:
                        name = tree.Name(piece.start + start, piece.start + end, text[start:end])
                        return Mention(name, self._names.top.resolve(name.name, offset))
        return None

    def _token_test(self, name: tree.Name) -> Definition | None:
        if not (symbol := symbol_of(name)):
            return None
        graph = self._survey.graph
        test = graph.apply(Op.EQ, graph.apply(Op.STR, graph.token), graph.const(symbol))
        return Definition(name.name, None, value=Sop(test))

    def _file(self, path: str) -> Location | None:
        found, library = loading.file_named(path, self._source, self._storage), path.removesuffix(".rasp")
        if found is None and library in loading.library_names():
            found = loading.library(library)[0].name
        return None if found is None else Location(found, Range(Position(0, 0), Position(0, 0)))

    def _location(self, span: Span) -> Location:
        lines = self._lines if span.source is self._source else Lines(span.source.text, self._encoding)
        return Location(span.source.name, lines.range(span))

    def _diagnostic(self, severity: str, problem: RaspError) -> Diagnostic:
        place = place_in(self._source, problem)
        cause = problem.origin and problem.origin.span
        elsewhere = self._location(cause) if cause and cause.source is not self._source else None
        return Diagnostic(severity, self._lines.range(place), problem.message, problem.hint, elsewhere)
