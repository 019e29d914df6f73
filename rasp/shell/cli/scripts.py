"""`rasp run FILE` with no word: shows what the file displays."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from contextlib import suppress

from rasp.builder import Session
from rasp.builder.events import Event
from rasp.checker import check
from rasp.errors import RaspError
from rasp.shell.display.events import Display
from rasp.shell.display.page_writer import Drawer
from rasp.shell.display.running_example import Examples
from rasp.shell.display.terminal import Progress, is_screen
from rasp.shell.paths import read_program


def run_script(path: str, define: Mapping[str, object]) -> bool:
    """Returns whether it displayed anything. What came before an error is shown, and then the error is raised."""
    source, fault = read_program(path, define), None
    session = Session(source.name, interactive=False)
    # Nothing is shown until the end, because the alphabet may be declared anywhere.
    events: list[Event] = []
    with Progress("running"):
        try:
            session.run(source, events.append)
            check(session.built())
        except RaspError as error:
            fault = error
        # After an error, `@output y` may name a `y` that was never reached. That must not hide the first error.
        drawer = Drawer(lambda: session.built_leniently(lambda _: None))
        display = Display(Examples(session.graph), drawer, definitions=False, screen=is_screen(sys.stdout))
        with suppress(RaspError):
            display.examples.adopt(session.alphabet(), session.spaced)
        display.show(events)
    if fault:
        raise fault
    return display.has_shown
