"""`rasp draw`, and `draw(...)` in scripts and the REPL."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from rasp import pictures
from rasp.builder.events import Drawn
from rasp.errors import RaspError
from rasp.files import write_atomically
from rasp.graph.built import Binding, Built
from rasp.program import Program
from rasp.shell.paths import deliver, open_either, protect, suffix, with_output
from rasp.shell.terminal import Progress, say
from rasp.words import Word

_FORMATS = {"": "html", ".html": "html", ".htm": "html", ".tex": "latex", ".svg": "svg"}
_FOLDER = "comp_flows"  # where the original interpreter puts its drawings


def draw(options: Namespace) -> None:
    form = options.format or _FORMATS.get(suffix(options.destination))
    if form is None:
        raise RaspError(f"rasp does not draw {suffix(options.destination)} files", hint="use .html, .tex or .svg")
    if options.word is None and form != "latex":
        raise RaspError("a drawing needs a word to run on", hint=f"as in `rasp draw {options.file} WORD -o page.html`")
    if form == "html" and options.destination is None and sys.stdout.isatty():
        raise RaspError("a page goes into a file", hint="add -o page.html")
    if form != "html" and options.model is not None:
        raise RaspError("--model is for a web page", hint="for a model's attention, draw the model file itself as SVG")
    protect(options.destination, options.file, options.model)
    drawn = open_either(options.file)
    with Progress("drawing"):
        if form == "html":
            from rasp.model import load_model

            model = None if options.model is None else load_model(options.model)
            text = pictures.page(drawn, options.word, options.output, model)
        elif form == "svg":
            text = pictures.attention_svg(drawn, options.word, options.output)
        elif not isinstance(drawn, Program):
            raise RaspError("LaTeX shows a program or its trace, and this is a model", hint="give the .rasp file")
        elif options.word is None:
            text = pictures.latex_program(with_output(drawn, options.output))
        else:
            text = pictures.latex_trace(with_output(drawn, options.output).trace(options.word))
    deliver(text, options.destination)


class Drawer:
    """Writes a page for each `draw(...)`. A name that is drawn again gets a number, so both pages stay."""

    def __init__(self, built: Callable[[], Built]) -> None:
        self._built = built
        self._drawn: Counter[str] = Counter()

    def __call__(self, event: Drawn, word: Word) -> None:
        built, name, node = self._built(), event.name, event.sequence.node
        known = built.sequences.get(name)
        binding = known if known and known.node is node else Binding(name, node, event.origin)
        built = replace(built, sequences={**built.sequences, name: binding}, output=binding, next=None, halt=())
        page = pictures.page(Program(built), word, name)
        self._drawn[name] += 1
        stem = "".join(character if character.isalnum() else "_" for character in name)
        path = os.path.join(_FOLDER, f"{stem}{f'-{self._drawn[name]}' if self._drawn[name] > 1 else ''}.html")
        try:
            os.makedirs(_FOLDER, exist_ok=True)
        except OSError as error:
            raise RaspError(f"cannot make the folder {_FOLDER}: {error.strerror}", event.origin) from None
        write_atomically(path, page.encode(errors="backslashreplace"))
        say(f"wrote {path}")
