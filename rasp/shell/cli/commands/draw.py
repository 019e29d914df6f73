"""`rasp draw`."""

from __future__ import annotations

import sys
from argparse import Namespace

from rasp.errors import RaspError
from rasp.shell.arguments import Parser
from rasp.shell.display.terminal import Progress, note
from rasp.shell.generating import steps_of
from rasp.shell.paths import deliver, open_either, protect, suffix, with_output

_FORMATS = {"": "html", ".html": "html", ".htm": "html", ".tex": "latex", ".svg": "svg"}


def add_arguments(parser: Parser) -> None:
    parser.positional("file", "a program or a model file")
    parser.positional("word", "the word to run; LaTeX of the program itself needs none", nargs="?")
    parser.destination("the file to write; .html, .tex and .svg choose the format")
    parser.add_argument("--format", choices=["html", "latex", "svg"], help="default: by the file's name, else html")
    parser.output()
    parser.define()
    parser.add_argument("--model", metavar="MODEL", help="the compiled weights to show on a program's page")
    parser.add_argument("--generate", action="store_true", help="draw a decoder on the word and on what it generates")
    parser.steps()
    parser.set_defaults(steps=None)


def run(options: Namespace) -> None:
    from rasp import pictures
    from rasp.model import load_model
    from rasp.pictures.drawn_word import drawn_word
    from rasp.program import Program
    from rasp.runners import runner_of

    form = options.format or _FORMATS.get(suffix(options.destination))
    if form is None:
        raise RaspError(f"rasp does not draw {suffix(options.destination)} files", hint="use .html, .tex or .svg")
    if options.word is None and (form != "latex" or options.generate):
        raise RaspError("a drawing needs a word to run on", hint=f"as in `rasp draw {options.file} WORD -o page.html`")
    if form == "html" and options.destination is None and sys.stdout.isatty():
        raise RaspError("a page goes into a file", hint="add -o page.html")
    if form != "html" and options.model is not None:
        raise RaspError("--model is for a web page", hint="for a model's attention, draw the model file itself as SVG")
    if options.steps is not None and not options.generate:
        raise RaspError("--steps limits generation", hint="add --generate")
    generate, steps = options.generate, steps_of(options.steps or "1000")
    protect(options.destination, options.file, options.model)
    drawn = open_either(options.file, options.define)
    unsaid = ""  # what a table has no place for
    with Progress("drawing"):
        if form == "html":
            model = None if options.model is None else load_model(options.model)
            text = pictures.page(drawn, options.word, options.output, model, generate=generate, steps=steps)
        elif form == "svg":
            text = pictures.attention_svg(drawn, options.word, options.output, generate=generate, steps=steps)
        elif not isinstance(drawn, Program):
            raise RaspError("LaTeX shows a program or its trace, and this is a model", hint="give the .rasp file")
        elif options.word is None:
            text = pictures.latex_program(with_output(drawn, options.output))
        else:
            word = drawn_word(runner_of(drawn), options.word, generate, steps)
            text = pictures.latex_trace(with_output(drawn, options.output).trace(word.tokens), prompt=word.prompt)
            unsaid = "" if word.finished else word.note
    deliver(text, options.destination)
    if unsaid:
        note(unsaid)
