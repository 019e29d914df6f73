"""Every error and warning of a program, each once, in the order of the text."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import islice

from rasp.builder.builtins import LIBRARY_ONLY, OUT
from rasp.builder.names import symbol_of
from rasp.builder.survey import Survey
from rasp.checker import broken_rules
from rasp.editor.scopes import Names
from rasp.errors import RaspError, Source, Span, did_you_mean
from rasp.syntax.recovery import MAX_ERRORS

_MOST_NAMES_COMPARED = 2000


def place_in(source: Source, error: RaspError) -> Span:
    """The innermost place in this text that led to the error, or else its start."""
    spans = (error.origin.span, *reversed(error.origin.calls)) if error.origin else ()
    return next((span for span in spans if span.source is source), Span(source, 0, 0))


def find_problems(survey: Survey, names: Names) -> tuple[list[RaspError], list[RaspError]]:
    """The errors and the warnings."""
    errors = [*survey.errors, *islice(broken_rules(survey.program), 10 * MAX_ERRORS)]
    warnings = list(survey.program.warnings)
    reported = {place_in(survey.source, error).start for error in errors}
    starts = [piece.start for piece in survey.pieces]
    for span, problem in islice(_unknown_names(survey, names), MAX_ERRORS):
        if span.start not in reported:
            # In a statement that ran, the name stands where nothing came by: the program works in spite of it.
            has_failed = starts[bisect_right(starts, span.start) - 1] in survey.failed
            (errors if has_failed else warnings).append(problem)
    return _once_each(survey.source, errors), _once_each(survey.source, warnings)


def _unknown_names(survey: Survey, names: Names) -> Iterator[tuple[Span, RaspError]]:
    """Also those that the builder never reached: after another error, or in a function that nothing calls."""
    if survey.lacks_a_load or names.has_inner_load:
        return
    known = list(islice(dict.fromkeys(m.name.name for m in names.mentions if m.definition), _MOST_NAMES_COMPARED))
    excused = {OUT, "i", "j", *LIBRARY_ONLY}  # and each name that has been reported
    for mention in names.mentions:
        name = mention.name
        if not (mention.definition or symbol_of(name) or name.name in excused):
            excused.add(name.name)
            span = Span(survey.source, name.start, name.end)
            hint = did_you_mean(name.name, [*known, *survey.predefined])
            yield span, RaspError(f"`{name.name}` is not defined", span, hint)


def _once_each(source: Source, problems: Iterable[RaspError]) -> list[RaspError]:
    distinct: dict[tuple[int, str], RaspError] = {}
    for problem in problems:
        distinct.setdefault((place_in(source, problem).start, problem.message), problem)
    return [distinct[key] for key in sorted(distinct)][:MAX_ERRORS]
