"""A program on a word: its trace, the answer of its weights, their drawing and their file."""

from __future__ import annotations

import base64
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from playground.backend.editing import checked, fields
from rasp.errors import OutOfSteps, RaspError
from rasp.generation import budget
from rasp.runners import Runner, runner_of
from rasp.shell.display.reports import model_report
from rasp.shell.display.tables import cell, cells, counted
from rasp.shell.generating import steps_of
from rasp.words import Atom, TokenSet, token_text

if TYPE_CHECKING:
    from rasp.model import Model

MAX_TOKENS = 200_000  # in a word, with what is generated from it
_POSITIONS_SHOWN, _ROWS_SHOWN, _VALUES_SHOWN, _LAST_SHOWN, _CELL_WIDTH = 100, 200, 40, 8, 60


@dataclass(frozen=True)
class Run:
    """One side's work on a word. `word` is the prompt, and then whatever a decoder generated."""

    runner: Runner
    word: list[Atom]
    prompt_length: int
    values: list[Any]  # None at a fault
    unfinished: str | None  # why a decoder stopped before a halt token

    def summary(self) -> dict[str, Any]:
        generated = self.word[self.prompt_length :]
        if self.runner.halt is None:
            verdict = self.runner.verdict(self.values)
            return {"verdict": verdict, "text": _spelled(self.values), "note": self._output_note(verdict)}
        halted = f"{'halted' if self.runner.halt else 'stopped'} after {counted(len(generated), 'step')}"
        verdict = None if self.unfinished else self.runner.final_verdict(self.word)
        if verdict is not None and generated:  # The verdict is shown in place of the tokens.
            halted += f": `{'… ' * (len(generated) > _LAST_SHOWN)}{_spelled(generated[-_LAST_SHOWN:])}`"
        return {"verdict": verdict, "text": _spelled(generated), "note": self.unfinished or halted}

    def _output_note(self, verdict: bool | None) -> str:
        place = "at each position" if verdict is None else f"is {str(verdict).lower()} at the last position"
        return f"{self.runner.name} {place}"


def _run(runner: Runner, prompt: list[Atom], steps: str) -> Run:
    if runner.halt is None:
        return Run(runner, prompt, len(prompt), runner.run([prompt])[0].tolist(), None)
    allowed, unfinished = budget(steps_of(steps), len(prompt)), None
    _require_length(len(prompt) + allowed, "with its steps, the word may reach")
    try:
        word = prompt + list(runner.stream(prompt, allowed))
    except OutOfSteps as error:
        word, unfinished = prompt + error.tokens, error.message
    values, faults = runner.run_past_faults(runner.read([word]))
    shown = [None if fault else value for value, fault in zip(values.tolist(), faults.tolist())]
    return Run(runner, word, len(prompt), shown, unfinished)


def _require_length(length: int, what: str) -> None:
    if length > MAX_TOKENS:
        message = f"{what} {length:,} tokens, and the playground takes {MAX_TOKENS:,}"
        raise RaspError(message, hint="the `rasp` command takes longer words")


@lru_cache(1)
def _program_run(program: str, word: str, steps: str) -> Run:
    runner = runner_of(checked(program))
    (prompt,) = runner.tokens([word])
    _require_length(len(prompt), "the word has")
    return _run(runner, prompt, steps)


@lru_cache(1)
def _trace(program: str, word: str, steps: str) -> dict[str, list[Any]]:
    done = _program_run(program, word, steps)
    return done.runner.trace(done.word)


def run(program: str, word: str, steps: str, first: int) -> dict[str, Any]:
    """The program's answer, and its trace from the position `first`."""
    done, trace = _program_run(program, word, steps), _trace(program, word, steps)
    shown, output = _window(done, first), done.runner.name
    names = [name for place, name in enumerate(trace) if place < _ROWS_SHOWN or name == output]
    return done.summary() | {
        "rows": [{"name": name, "cells": _cells(trace[name][shown])} for name in names],
        "rows_left_out": len(trace) - len(names),
        "output": output,
        "first": shown.start,
        "length": len(done.word),
        "prompt_length": done.prompt_length,
    }


def _window(done: Run, first: int) -> slice:
    start = max(0, min(first, len(done.word) - _POSITIONS_SHOWN))
    return slice(start, start + _POSITIONS_SHOWN)


def _cells(values: list[Any]) -> list[list[Any]]:
    """Each value's text, with the value itself if it is a Boolean or a number that can be shaded."""
    return [
        [_shortened(cell(value)), value if isinstance(value, int | float) and abs(value) < 1e300 else None]
        for value in values
    ]


def _shortened(text: str) -> str:
    return text if len(text) <= _CELL_WIDTH else f"{text[:_CELL_WIDTH]}…"


def _spelled(values: list[Any]) -> str:
    return " ".join(map(_shortened, cells(values[:_VALUES_SHOWN]))) + " …" * (len(values) > _VALUES_SHOWN)


@lru_cache(4)
def _compiled(program: str, attention: str, alphabet: tuple[Atom, ...] | None, max_len: int | None) -> Model | str:
    """Or the refusal, which is worth keeping too."""
    try:
        return checked(program).compile(attention, max_len, alphabet=alphabet)
    except RaspError as error:
        return str(error)


def _model(program: str, word: str, steps: str, attention: str) -> Model:
    """The model that `rasp compile` gives by default, or else one that just reaches this word's length."""
    try:
        tokens = _program_run(program, word, steps).word
    except RaspError:
        if not checked(program).alphabet:
            raise RaspError("with no @alphabet, a model needs a word on which the program runs") from None
        tokens = []
    met = TokenSet([*tokens, *(runner_of(checked(program)).halt or ())])  # A decoder may not have halted yet.
    alphabet = None if checked(program).alphabet else tuple(sorted(met.tokens, key=token_text))
    model = _compiled(program, attention, alphabet, None)
    if tokens and (isinstance(model, str) or (model.max_len is not None and model.max_len < len(tokens))):
        model = _compiled(program, attention, alphabet, len(tokens))
    if isinstance(model, str):
        raise RaspError(model)
    return model


def run_weights(program: str, word: str, steps: str, attention: str, first: int) -> dict[str, Any]:
    """The model's report, and its answer if the program has one. A decoder's weights generate for themselves."""
    model = _model(program, word, steps, attention)
    result: dict[str, Any] = {"report": fields(model_report(runner_of(model).weights))}
    if not checked(program).alphabet:
        result["report"].append(["note", "the program has no @alphabet, so this is for the tokens of the word"])
    try:
        wanted = _program_run(program, word, steps)
    except RaspError:
        return result
    done = _run(runner_of(model), wanted.word[: wanted.prompt_length], steps)
    found = {
        "cells": _cells(done.values[_window(wanted, first)]),
        "differs_at": _difference(program, model, wanted, done),
    }
    return result | done.summary() | found


def _difference(program: str, model: Model, wanted: Run, done: Run) -> int | None:
    """The first position at which the weights differ from the program, by the rule of `rasp verify`."""
    from rasp.proofs.comparands import comparand_of
    from rasp.proofs.comparison import Comparison

    one, other = ([*map(token_text, side.word), None] for side in (wanted, done))
    if one != other:
        return next(position for position, tokens in enumerate(zip(one, other)) if tokens[0] != tokens[1])
    sides = comparand_of(checked(program), model, None), comparand_of(model, checked(program), None)
    comparison, letters = Comparison(sides, model.alphabet, one_pass=False), runner_of(model).read([done.word]).codes
    word = letters.tolist()
    return comparison.difference(word).position if comparison.trial([word]).differ[0] else None


def draw(program: str, word: str, steps: str, attention: str) -> dict[str, Any]:
    from rasp.pictures import page

    done = _program_run(program, word, steps)
    try:
        model = _model(program, word, steps, attention)
    except RaspError:
        model = None  # The page shows the program alone, and says why.
    prompt, generate = done.word[: done.prompt_length], done.runner.halt is not None
    return {"page": page(checked(program), prompt, model=model, generate=generate, steps=steps_of(steps))}


def model_file(program: str, word: str, steps: str, attention: str) -> dict[str, Any]:
    from playground.backend.tensor_file import safetensors_bytes
    from rasp.transformer.storage import metadata

    weights = runner_of(_model(program, word, steps, attention)).weights
    data = safetensors_bytes(weights.tensors, metadata(weights))
    return {"name": f"{runner_of(checked(program)).name}.safetensors", "base64": base64.b64encode(data).decode()}
