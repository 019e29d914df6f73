"""Places in source text, and the one diagnostic type that points at them."""

from __future__ import annotations

import difflib
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from types import FunctionType, GeneratorType
from typing import Any, ParamSpec, TypeVar

_EXCERPT_WIDTH = 100
_CALLS_SHOWN = 6

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Class = TypeVar("_Class", bound=type)


@dataclass(frozen=True, eq=False, slots=True)
class Source:
    """Program text with "\\n" line ends. `library` marks the standard library, which errors never blame."""

    name: str
    text: str = field(repr=False)
    library: bool = False


@dataclass(frozen=True, slots=True)
class Span:
    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def column(self) -> int:
        return self.start - self.source.text.rfind("\n", 0, self.start)

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    def excerpt(self) -> str:
        """The place, then its line with carets under the span. A long line is cut around them."""
        column = self.column - 1
        line = self.source.text[self.start - column :].partition("\n")[0].replace("\t", " ")
        cut = max(0, column - _EXCERPT_WIDTH // 2) if len(line) > _EXCERPT_WIDTH else 0
        shown = line[cut : cut + _EXCERPT_WIDTH]
        carets = "^" * max(1, min(self.end - self.start, len(shown) - (column - cut)))
        number = str(self.line)
        margin = " " * len(number)
        return (
            f"{margin}--> {self.source.name}:{number}:{self.column}\n"
            f"{number} | {shown}\n"
            f"{margin} | {' ' * (column - cut)}{carets}"
        )


@dataclass(frozen=True, slots=True)
class Origin:
    """Where something was written, and the calls and loads that led there, outermost first."""

    span: Span
    calls: tuple[Span, ...] = ()

    @property
    def user_span(self) -> Span | None:
        """The innermost place in the file that was run."""
        outermost = (self.calls[0] if self.calls else self.span).source
        if outermost.library:
            return None
        return next(span for span in (self.span, *reversed(self.calls)) if span.source is outermost)


class RaspError(Exception):
    """A fault of the user's. `line` and `column` count from 1, and are None where there is no source."""

    def __init__(self, message: str, origin: Origin | Span | None = None, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.origin = Origin(origin) if isinstance(origin, Span) else origin
        self.hint = hint

    @property
    def line(self) -> int | None:
        span = self.origin and self.origin.user_span
        return span.line if span else None

    @property
    def column(self) -> int | None:
        span = self.origin and self.origin.user_span
        return span.column if span else None

    def __str__(self) -> str:
        parts = [self.message]
        if self.origin:
            parts.append(self.origin.span.excerpt())
            calls = list(dict.fromkeys(reversed(self.origin.calls)))
            del calls[_CALLS_SHOWN - 1 : -1]
            parts += [f"reached from\n{call.excerpt()}" for call in calls]
        if self.hint:
            parts.append(f"hint: {self.hint}")
        return "\n".join(parts)


class OutOfSteps(RaspError):
    """Generation used up its steps, or the model's `max_len`, before a halt token."""

    def __init__(self, message: str, tokens: Sequence[Any] = (), hint: str | None = None) -> None:
        super().__init__(message, hint=hint)
        self.tokens = list(tokens)


def within_memory(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Makes running out of memory a RaspError, also while drawing from a generator that the function returns.

    It belongs on the public interface alone: code further in may catch RaspError and try another way.
    """

    @functools.wraps(function)
    def guarded(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> Any:
        try:
            result = function(*arguments, **options)
        except MemoryError:
            pass  # Leaving this block frees the failed call's arrays, which its traceback would keep.
        else:
            return _drawn(result) if isinstance(result, GeneratorType) else result
        raise _out_of_memory()

    return guarded


def _drawn(items: Iterator[Any]) -> Iterator[Any]:
    with suppress(MemoryError):
        yield from items
        return
    raise _out_of_memory()


def _out_of_memory() -> RaspError:
    return RaspError("ran out of memory", hint="try shorter words, fewer at once, or a smaller max_len")


def methods_within_memory(cls: _Class) -> _Class:
    """`within_memory` on each public method."""
    for name, member in list(vars(cls).items()):
        if isinstance(member, FunctionType) and not name.startswith("_"):
            setattr(cls, name, within_memory(member))
    return cls


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    close = difflib.get_close_matches(name, list(known), n=1)
    return f"did you mean `{close[0]}`?" if close else None
