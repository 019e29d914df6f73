"""Printing: results to standard output, remarks to standard error, and colour and progress only on a terminal."""

from __future__ import annotations

import os
import re
import shutil
import sys
import threading
import time
from collections.abc import Iterable
from typing import ClassVar, TextIO

from rasp.errors import RaspError

DONE, DIFFERENT, FAILED = 0, 1, 2

# ANSI codes. The first three are the original interpreter's, which scripts look for.
LABEL, VALUE, BAD, GOOD, CAUTION = "90", "36", "31", "32", "33"

# Bytes that are not UTF-8 are read as these surrogates, and UTF-16 is full of zeros.
NOT_TEXT = re.compile("[\0\udc80-\udcff]")

_BAR_WIDTH = 24
_PATIENCE = 0.4  # seconds before work counts as long
_REDRAW = 0.1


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
    """At once, so that results and remarks keep their order and a reader down the pipe never waits."""
    stream = stream or sys.stdout
    with Progress.lock:
        if Progress.drawn and stream.isatty():
            Progress.erase()
        stream.write(text)
        stream.flush()


def note(text: str) -> None:
    write(f"{text}\n", sys.stderr)


def complain(error: RaspError, stream: TextIO | None = None) -> None:
    _diagnose("error", BAD, error, stream or sys.stderr)


def warn(warning: RaspError, stream: TextIO | None = None) -> None:
    _diagnose("warning", CAUTION, warning, stream or sys.stderr)


def _diagnose(title: str, colour: str, error: RaspError, stream: TextIO) -> None:
    # A message may quote a token, and a token must not steer the terminal.
    text = "".join(c if c == "\n" or c.isprintable() else ascii(c)[1:-1] for c in str(error))
    write(f"{paint(f'{title}:', colour, stream)} {text}\n", stream)


class Progress:
    """A line on a terminal's standard error while long work goes on: a bar once `share` is set, else a clock.

    prompt_toolkit's bar takes as long to import as numpy, and takes over the terminal that results stream to.
    """

    lock: ClassVar[threading.RLock] = threading.RLock()
    drawn: ClassVar[bool] = False
    _running: ClassVar[list[Progress]] = []  # only the innermost draws

    def __init__(self, text: str, wanted: bool = True) -> None:
        self.text = text
        self.share: float | None = None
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
            if Progress.drawn:
                self.erase()

    @staticmethod
    def erase() -> None:
        sys.stderr.write("\r\x1b[K")
        sys.stderr.flush()
        Progress.drawn = False

    def _tick(self) -> None:
        start = time.monotonic()
        self._over.wait(_PATIENCE)
        while True:
            with self.lock:
                if self._over.is_set():
                    return
                if self._running[-1] is self:
                    line = f"{self._bar()}{self.text}, {time.monotonic() - start:.0f} s"
                    sys.stderr.write(f"\r{line[: shutil.get_terminal_size().columns - 1]}\x1b[K")
                    sys.stderr.flush()
                    Progress.drawn = True
            self._over.wait(_REDRAW)

    def _bar(self) -> str:
        if self.share is None:
            return ""
        share = min(self.share, 1)
        return f"[{'#' * int(share * _BAR_WIDTH):-<{_BAR_WIDTH}}] {share:4.0%} "
