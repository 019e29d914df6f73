"""Writes the web page that `draw(...)` asks for, in scripts and in the REPL."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from rasp.builder.events import Drawn
from rasp.errors import RaspError
from rasp.files import write_atomically
from rasp.graph.built import Binding, Built
from rasp.runners.program import ProgramRunner
from rasp.shell.display.terminal import say
from rasp.words import Word

_FOLDER = "comp_flows"  # where the original interpreter puts its drawings


class Drawer:
    """Writes a page for each `draw(...)`. A name that is drawn again gets a number, so both pages stay."""

    def __init__(self, built: Callable[[], Built]) -> None:
        self._built = built
        self._drawn: Counter[str] = Counter()

    def __call__(self, event: Drawn, word: Word) -> None:
        from rasp.pictures.webpage import page_of

        built, name, node = self._built(), event.name, event.sequence.node
        known = built.sequences.get(name)
        binding = known if known and known.node is node else Binding(name, node, event.origin)
        built = replace(built, sequences={**built.sequences, name: binding}, output=binding, next=None, halt=())
        page = page_of(ProgramRunner(built), word, name)
        self._drawn[name] += 1
        stem = "".join(character if character.isalnum() else "_" for character in name)
        path = os.path.join(_FOLDER, f"{stem}{f'-{self._drawn[name]}' if self._drawn[name] > 1 else ''}.html")
        try:
            os.makedirs(_FOLDER, exist_ok=True)
        except OSError as error:
            raise RaspError(f"cannot make the folder {_FOLDER}: {error.strerror}", event.origin) from None
        write_atomically(path, page.encode(errors="backslashreplace"))
        say(f"wrote {path}")
