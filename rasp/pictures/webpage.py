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
from rasp.compiler import compile_program
from rasp.errors import RaspError
from rasp.generation import Steps
from rasp.graph.built import Built
from rasp.pictures.contents import Contents
from rasp.pictures.drawn_word import DrawnWord, drawn_word
from rasp.pictures.parts import summary
from rasp.pictures.patterns import subject_of
from rasp.pictures.text import cell, counted, printable, shortened
from rasp.runners import Runnable, Runner, runner_of
from rasp.runners.model import ModelRunner
from rasp.runners.program import ProgramRunner
from rasp.transformer.weights import Weights
from rasp.words import Atom, Word

_SEARCHED_NODES = 2000  # finding the longest max_len compiles many times over, which is too slow in a larger graph
_SCRIPTS = ("data.js", "grids.js", "tables.js", "flow.js", "inspector.js", "controls.js")  # they share one scope


def page(
    program: Runnable[Runner],
    word: Word,
    output: str | None = None,
    model: Runnable[ModelRunner] | None = None,
    *,
    generate: bool = False,
    steps: Steps = 1000,
) -> str:
    """The source, the trace, the flow of layers and heads, their attention, and the residual stream.

    `output` narrows the page to one sequence and what it needs. Without `model`, the program is compiled; if it
    cannot be, the page shows the rest and says why. With `generate`, a decoder is drawn on the word and on what it
    generates from it within `steps`.
    """
    if model is not None and not (isinstance(model, Runnable) and isinstance(runner_of(model), ModelRunner)):
        raise RaspError(f"`model` is a Model, not {type(model).__name__}", hint="see `rasp.load_model`")
    return page_of(subject_of(program), word, output, None if model is None else runner_of(model), generate, steps)


def page_of(
    subject: ProgramRunner | ModelRunner,
    word: Word,
    output: str | None,
    model: ModelRunner | None = None,
    generate: bool = False,
    steps: Steps = 1000,
) -> str:
    drawn = drawn_word(subject, word, generate, steps)
    tokens, contents = drawn.tokens, Contents(drawn)
    facts, refusal = [counted(len(tokens), "token")], ""
    if isinstance(subject, ModelRunner):
        model = model or subject
        model.with_output(output)  # refuses a name that the model lacks
        title, weights = model.name, summary(model.weights)
        last = contents.add_model(model)
    else:
        built, binding = subject.built, subject.with_output(output).output
        # As `rasp check` does: a decoder is described with its step, unless one sequence was asked for.
        step = [built.next.node] if built.next and output is None else []
        title, info = binding.name, describe(built, binding.node, *step)
        facts += [", ".join([info.dialect, *sorted(info.options)]), f"depth {info.depth}", *["causal"] * info.causal]
        last = contents.add_program(built, binding, whole=output is None)
        step_name = built.next.name if built.next else None
        if model:
            _require_reach(model, drawn)
            # A model knows which sequence it was compiled from, unless it is of another program.
            compared = model.name if model.weights.output_name in built.sequences else subject.name
            contents.add_model(model, compared, step_name)
            weights = summary(model.weights)
        else:
            try:
                model = ModelRunner(_compiled(built, tokens, output))
                contents.add_model(model, binding.name, step_name)
                weights = summary(model.weights) + ("" if built.alphabet else ", compiled for the symbols of this word")
            except RaspError as error:
                weights, refusal = "The page has no weights:", str(error)
    if isinstance(last, bool) and drawn.finished:
        facts.append("true at the last position" if last else "false at the last position")
    spelled = [cell(token) for token in tokens[: drawn.prompt][:60]]
    shown = shortened(("" if all(len(token) == 1 for token in spelled) else " ").join(spelled), 48)
    caveat = "; ".join(model.caveats()) if model else ""
    texts = {"facts": " · ".join(facts), "weights": weights, "refusal": refusal, "caveat": caveat}
    return _filled(contents, title=title, word=shown, generation=drawn.note, **texts)


def _require_reach(model: ModelRunner, word: DrawnWord) -> None:
    """The model's own refusals would seem to be the program's, or speak of a longer word than the user gave."""
    if word.prompt is not None and model.max_len is not None and len(word.tokens) > model.max_len:
        raise RaspError(
            f"with what the program generates, the word has {len(word.tokens):,} tokens, "
            f"more than the model's max_len of {model.max_len:,}",
            hint="compile with a larger max_len, or allow fewer steps",
        )
    try:
        model.read([word.tokens])
    except RaspError as error:
        raise RaspError(f"the model cannot read this word: {error.message}", hint=error.hint) from None


def _compiled(built: Built, tokens: list[Atom], output: str | None) -> Weights:
    """The model that `compile` gives by default, if that reaches this word's length."""
    alphabet = None if built.alphabet else sorted({str(token): token for token in tokens}.values(), key=str)
    if len(built.graph) <= _SEARCHED_NODES:
        with suppress(RaspError):
            weights = compile_program(built, alphabet=alphabet, output=output)
            if weights.max_len is None or weights.max_len >= len(tokens):
                return weights
    return compile_program(built, alphabet=alphabet, output=output, max_len=len(tokens))


def _filled(contents: Contents, **texts: str) -> str:
    def asset(name: str) -> str:
        return resources.files("rasp.pictures").joinpath(name).read_text(encoding="utf-8")

    script = "".join(map(asset, _SCRIPTS))
    return Template(asset("page.html")).substitute(
        {key: html.escape("\n".join(map(printable, text.split("\n")))) for key, text in texts.items()},
        style=asset("page.css"),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        source="".join(contents.listing.html()) or "<p>The model file holds no source.</p>",
        # With no "<" in it, nothing in the data can end its element or open a comment.
        data=json.dumps(contents.data(), separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c"),
    )
