"""What may be typed at a place. The statement there is usually unfinished, so its words are read without its tree."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from rasp.builder.directives import DIRECTIVES, OPTIONS
from rasp.builder.loading import library_names
from rasp.builder.survey import Survey
from rasp.builder.values import Builtin, Function, Sop
from rasp.editor.hovers import summary
from rasp.editor.scopes import Definition, Names
from rasp.syntax import cr, scan, tree
from rasp.syntax.storage import Storage

_KEYWORDS = "and by count def draw else exists for forall if in leftmost load mean not or return rightmost sum"


class Offer(NamedTuple):
    label: str
    kind: str  # "sequence", "function", "variable", "keyword" or "file"
    detail: str = ""


def offers(survey: Survey, names: Names, storage: Storage, offset: int) -> tuple[int, list[Offer]]:
    """Where the text begins that an offer replaces, and the offers. The editor narrows them to what is typed."""
    text = survey.source.text
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    start = offset - len(re.split(r"\W", line)[-1])
    if cr.is_cr(survey.source):
        return start, _in_cr(names, line, start)
    tokens = [(kind, line[start:end]) for kind, start, end in scan(line, None if _goes_on(line) else "SEMICOLON")]
    if tokens and tokens[-1][0] == "COMMENT":
        return offset, []
    if path := re.search(r"""\bload\s*["']([^"']*/)?([^"'/]*)$""", line):
        return offset - len(path[2]), list(_files(survey, storage, path[1] or ""))
    if any(word in ("'", '"') for _, word in tokens):
        return offset, []
    if re.fullmatch(r"\s*@\w*", line):
        return start, [Offer(name, "keyword", "directive") for name in DIRECTIVES]
    if dialect := re.fullmatch(r"\s*@dialect\s+(?:(\w+)\s*,.*)?\w*", line):
        return start, [Offer(word, "keyword") for word in (OPTIONS.get(dialect[1], ()) if dialect[1] else OPTIONS)]
    if re.fullmatch(r"\s*@words\s+\w*", line):
        return start, [Offer("spaced", "keyword")]
    found = {offer.label: offer for offer in reversed(list(_names(survey, names, start, offset)))}
    if re.match(r"\s*@(?:output|next)\s", line):
        return start, [offer for offer in reversed(found.values()) if offer.kind == "sequence"]
    keywords = [Offer(word, "keyword") for word in _KEYWORDS.split() if word not in found]
    return start, [*reversed(found.values()), *keywords]


def _in_cr(names: Names, line: str, start: int) -> list[Offer]:
    if re.search(r'//|"', re.sub(r'"[^"]*"', "", line)):
        return []
    defined = (names.top.resolve(name, start) for name, known in names.top.names.items() if known[0][0] < start)
    own = [Offer(found.name, "sequence", summary(found, found.value)) for found in defined if found]
    return own + [Offer(word, "keyword") for word in (*cr.KEYWORDS, *cr.OFFSETS, cr.EVEN)]


def _goes_on(line: str) -> bool:
    """Whether a `#` at the start of the line may count: an indented line may go on with a formula."""
    return line[:1].isspace()


def _files(survey: Survey, storage: Storage, folder: str) -> Iterator[Offer]:
    beside, own = os.path.split(survey.source.name)
    for entry in storage.entries(os.path.join(beside, folder)):
        if entry.endswith((".rasp", ".cr")) and (folder or entry != own):
            yield Offer(entry.removesuffix(".rasp"), "file", entry)
    if not folder:
        yield from (Offer(name, "file", "standard library") for name in library_names() if name != "classic")


def _names(survey: Survey, names: Names, start: int, offset: int) -> Iterator[Offer]:
    """The nearest first."""
    text = survey.source.text
    piece = next((piece for piece in reversed(survey.pieces) if piece.start <= start), None)
    if piece is not None and offset > piece.end and not isinstance(piece, tree.Broken):
        piece = None
    sees_all = piece is not None and text.startswith(("def", "@"), piece.start)
    if piece is not None:
        for kind, first, last in scan(text[piece.start : start]):
            word = text[piece.start + first : piece.start + last]
            is_local = first > 0 and not names.top.resolve(word, start) and not word.startswith("Q_")
            if kind == "NAME" and is_local:
                yield Offer(word, "variable", "local")
    for scope in (names.top, names.predefined):
        for name, known in scope.names.items():
            if (sees_all or known[0][0] <= start) and (definition := scope.resolve(name, start)):
                yield Offer(name, _kind(definition), summary(definition, definition.value))
    tests = (f"Q_{token}" for token in survey.program.alphabet or ())
    yield from (Offer(test, "sequence", "token test") for test in tests if test.isidentifier())


def _kind(definition: Definition) -> str:
    if isinstance(definition.value, Function | Builtin) or isinstance(definition.statement, tree.Def):
        return "function"
    is_sequence = isinstance(definition.value, Sop) or isinstance(definition.statement, tree.Define)
    return "sequence" if is_sequence else "variable"
