"""Printing: results to standard output, remarks to standard error, and colour and progress only on a terminal."""

from __future__ import annotations

import os
import re
import shutil
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, ClassVar, NoReturn, TextIO

from rasp.errors import RaspError

if TYPE_CHECKING:
    from tqdm import tqdm

DONE, DIFFERENT, FAILED = 0, 1, 2

# ANSI codes. The first three are the original interpreter's, which scripts look for.
LABEL, VALUE, BAD, GOOD, CAUTION = "90", "36", "31", "32", "33"

# Bytes that are not UTF-8 are read as these surrogates, and UTF-16 is full of zeros.
NOT_TEXT = re.compile("[\0\udc80-\udcff]")

_CLOCK = "{desc}, {elapsed}"
_BAR = "|{bar:24}| {percentage:3.0f}% " + _CLOCK
_PATIENCE = 0.4  # seconds before work counts as long
_REDRAW = 0.1  # seconds


def is_screen(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def columns() -> int | None:
    """How wide standard output is. A pipe has no width."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def paint(text: str, colour: str, stream: TextIO | None = None) -> str:
    coloured = is_screen(stream or sys.stdout) and not os.environ.get("NO_COLOR")
    return f"\x1b[{colour}m{text}\x1b[0m" if coloured and text else text


def say(*lines: str) -> None:
    say_all(lines)


def say_all(lines: Iterable[str]) -> None:
    write("".join(f"{line}\n" for line in lines))


def write(text: str, stream: TextIO | None = None) -> None:
    """Writes and flushes, so that results and remarks keep their order and a reader down the pipe never waits."""
    stream = stream or sys.stdout
    with Progress.lock:
        if stream.isatty():
            Progress.erase()
        stream.write(text)
        stream.flush()


def note(text: str) -> None:
    write(f"{text}\n", sys.stderr)


def complain(error: RaspError, stream: TextIO | None = None) -> None:
    _diagnose("error", BAD, error, stream or sys.stderr)


def warn(warning: RaspError, stream: TextIO | None = None) -> None:
    _diagnose("warning", CAUTION, warning, stream or sys.stderr)


@contextmanager
def warnings_as_remarks() -> Iterator[None]:
    """Prints what the Python functions warn of as rasp's own warnings, each once and with no Python file name."""
    shown = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            warn(RaspError(str(message)))

    with warnings.catch_warnings(action="always", category=UserWarning):
        warnings.showwarning = show
        yield


def _diagnose(title: str, colour: str, error: RaspError, stream: TextIO) -> None:
    # A message may quote a token that holds an escape sequence, which the terminal would obey.
    text = "".join(c if c == "\n" or c.isprintable() else ascii(c)[1:-1] for c in str(error))
    write(f"{paint(f'{title}:', colour, stream)} {text}\n", stream)


class Progress:
    """A line on a terminal's standard error while long work goes on: a bar once `share` is set, else a clock.

    The work only sets `text` and `share`. A thread draws them, so the clock runs during one long computation too.
    """

    lock: ClassVar[threading.RLock] = threading.RLock()
    _running: ClassVar[list[Progress]] = []  # only the innermost draws
    _on_screen: ClassVar[tqdm[NoReturn] | None] = None

    def __init__(self, text: str, wanted: bool = True) -> None:
        self.text = text
        self.share: float | None = None
        self._bar: tqdm[NoReturn] | None = None
        self._over = threading.Event()
        self._wanted = wanted and is_screen(sys.stderr)

    def __enter__(self) -> Progress:
        if self._wanted:
            self._running.append(self)
            threading.Thread(target=self._tick, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self._over.set()
            if self._wanted:
                self._running.remove(self)
            self.erase()
            if self._bar is not None:
                self._bar.close()

    @staticmethod
    def erase() -> None:
        if Progress._on_screen is not None:
            Progress._on_screen.clear()
            Progress._on_screen = None

    def _tick(self) -> None:
        if self._over.wait(_PATIENCE):
            return
        from tqdm import tqdm

        tqdm.set_lock(self.lock)
        while not self._over.is_set():
            with self.lock:
                if self._running[-1:] == [self]:
                    if self._bar is None:
                        self.erase()
                        self._bar = tqdm(desc=self.text, total=1, bar_format=_CLOCK, leave=False, position=0, nrows=2)
                    self._draw(self._bar)
            self._over.wait(_REDRAW)

    def _draw(self, bar: tqdm[NoReturn]) -> None:
        bar.desc, bar.n = self.text, min(self.share or 0, 1)
        bar.bar_format = _CLOCK if self.share is None else _BAR
        bar.ncols = shutil.get_terminal_size().columns - 1
        bar.refresh()
        Progress._on_screen = bar
