"""The text in the editor: its colours, its errors and the checker's report. Offsets count UTF-16 code units."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from pygments.token import Whitespace

from rasp.converting import in_our_notation
from rasp.editor import Analysis
from rasp.graph.built import Built
from rasp.pictures.lexer import RaspLexer
from rasp.program import Program
from rasp.shell.display.reports import info_report
from rasp.shell.display.tables import cell
from rasp.words import token_text

_MOST_TOKENS_OFFERED = 30
_LONGEST_COLOURED = 100_000  # characters


@lru_cache(1)
def _analysis(program: str) -> Analysis:
    return Analysis(program)


def _built(analysis: Analysis) -> Built:
    if analysis.built is None:
        raise analysis.errors[0]
    return analysis.built


@lru_cache(1)
def checked(program: str) -> Program:
    return Program(_built(_analysis(program)))


def fields(report: Iterable[str]) -> list[list[str]]:
    """A report of the command line, as its names and texts."""
    return [[part.strip() for part in line.split("  ", 1)] for line in report]


def colour(program: str) -> dict[str, Any]:
    """Each token's start, end, and kind as Pygments names it."""
    spans, start = [], 0
    for _, kind, text in RaspLexer().get_tokens_unprocessed(program[:_LONGEST_COLOURED]):
        end = start + len(text.encode("utf-16-le", "surrogatepass")) // 2
        if kind is not Whitespace:
            spans.append([start, end, " ".join(kind)])
        start = end
    return {"spans": spans}


def check(program: str) -> dict[str, Any]:
    analysis = _analysis(program)
    result: dict[str, Any] = {"problems": list(map(asdict, analysis.diagnostics))}
    if (built := analysis.built) and built.output:
        offered = built.alphabet if built.alphabet and len(built.alphabet) <= _MOST_TOKENS_OFFERED else ()
        result |= {
            "report": fields(info_report(built.output.name, checked(program).info, built.next is not None)),
            "decoder": built.next is not None,
            "alphabet": [[token_text(token), cell(token)] for token in offered],
        }
    return result


def hover(program: str, line: int, character: int, word: str) -> dict[str, Any]:
    found = _analysis(program).hover(line, character, word or None)
    return {"hover": found and asdict(found)}


def complete(program: str, line: int, character: int) -> dict[str, Any]:
    return {"offers": list(map(asdict, _analysis(program).completions(line, character)))}


def convert(name: str, program: str) -> dict[str, Any]:
    """The text of a `.cr` file, in our notation."""
    return {"program": in_our_notation(_built(Analysis(program, name)))}
