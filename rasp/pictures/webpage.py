"""One self-contained HTML page of a program or a model on a word."""

from __future__ import annotations

import base64
import hashlib
import html
import json
from contextlib import suppress
from importlib import resources
from string import Template

from rasp.checker import describe
from rasp.errors import RaspError
from rasp.model import Model
from rasp.pictures.contents import Contents
from rasp.pictures.parts import summary
from rasp.pictures.patterns import read_word
from rasp.pictures.text import cell, counted, printable, shortened
from rasp.program import Program
from rasp.words import Atom, Word

_SEARCHED_NODES = 2000  # finding the longest max_len compiles many times over, which is too slow in a larger graph


def page(program: Program | Model, word: Word, output: str | None = None, model: Model | None = None) -> str:
    """The source, the trace, the flow of layers and heads, their attention, and the residual stream.

    `output` narrows the page to one sequence and what it needs. Without `model`, the program is compiled; if it
    cannot be, the page shows the rest and says why.
    """
    if not isinstance(model, Model | None):
        raise RaspError(f"`model` is a Model, not {type(model).__name__}", hint="see `rasp.load_model`")
    tokens = read_word(program, word)
    contents = Contents(tokens)
    facts, refusal = [counted(len(tokens), "token")], ""
    if isinstance(program, Model):
        model = model or program
        model._readout(output)
        title, weights = str(model._weights.header.get("output", "output")), summary(model)
        last = contents.add_model(model)
    else:
        built, binding = program._built, program._select(output)
        title, info = binding.name, describe(built, binding.node)
        facts += [", ".join([info.dialect, *sorted(info.options)]), f"depth {info.depth}", *["causal"] * info.causal]
        last = contents.add_program(built, binding, whole=output is None)
        if model:
            contents.add_model(model)
            weights = summary(model)
        else:
            try:
                model = _compiled(program, tokens, output)
                contents.add_model(model)
                weights = summary(model) + ("" if program.alphabet else ", compiled for the symbols of this word")
            except RaspError as error:
                weights, refusal = "The page has no weights:", str(error)
    if isinstance(last, bool):
        facts.append("true at the last position" if last else "false at the last position")
    spelled = [cell(token) for token in tokens[:60]]
    shown = shortened(("" if all(len(token) == 1 for token in spelled) else " ").join(spelled), 48)
    return _filled(contents, title=title, word=shown, facts=" · ".join(facts), weights=weights, refusal=refusal)


def _compiled(program: Program, tokens: list[Atom], output: str | None) -> Model:
    """The model that `compile` gives by default, if that reaches this word's length."""
    alphabet = None if program.alphabet else sorted({str(token): token for token in tokens}.values(), key=str)
    if len(program._built.graph) <= _SEARCHED_NODES:
        with suppress(RaspError):
            model = program.compile(alphabet=alphabet, output=output)
            if model.max_len is None or model.max_len >= len(tokens):
                return model
    return program.compile(alphabet=alphabet, output=output, max_len=len(tokens))


def _filled(contents: Contents, **texts: str) -> str:
    def asset(name: str) -> str:
        return resources.files("rasp.pictures").joinpath(name).read_text(encoding="utf-8")

    script = asset("rows.js") + asset("page.js")
    return Template(asset("page.html")).substitute(
        {key: html.escape("\n".join(map(printable, text.split("\n")))) for key, text in texts.items()},
        style=asset("page.css"),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        source="".join(contents.listing.html()) or "<p>The model file holds no source.</p>",
        # With no "<" in it, nothing in the data can end its element or open a comment.
        data=json.dumps(contents.data(), separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c"),
    )
