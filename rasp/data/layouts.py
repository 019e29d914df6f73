"""Examples as the lines of files: JSON Lines, or the layout of FLaRe (Butoi et al. 2025)."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np

from rasp.data.following import Follower
from rasp.data.splits import Example
from rasp.data.subject import Subject, Verdict
from rasp.errors import RaspError
from rasp.graph.nodes import KIND_OF_TYPE, Kind
from rasp.graph.values import Values
from rasp.runners.model import ModelRunner
from rasp.runners.program import ProgramRunner
from rasp.words import Atom, show, token_text

Column = Callable[[list[Any]], list[Any]]


def _column(kind: Kind) -> Column:
    """Gives all of a column's values one type, as Arrow needs. A fault, an infinity and a NaN become null."""
    if kind in (Kind.BOOL, Kind.INT, Kind.STR):
        return lambda values: values
    convert = token_text if kind & Kind.STR else _finite if kind & Kind.FLOAT else int
    return lambda values: [None if value is None else convert(value) for value in values]


def _finite(value: Any) -> float | None:
    try:
        return float(value) if math.isfinite(value) else None
    except OverflowError:
        return None


def _column_of(values: Iterable[Atom]) -> Column:
    kind = Kind.NONE
    for value in values:
        kind |= KIND_OF_TYPE[type(value)]
    return _column(kind)


def _token_column(alphabet: Sequence[Atom]) -> Column:
    """1, 1.0 and True are three tokens, so those of an alphabet with several types are written as they print."""
    types = set(map(type, alphabet))
    as_they_are = len(types) == 1 and (float not in types or None not in map(_finite, alphabet))
    return (lambda tokens: tokens) if as_they_are else _column(Kind.ANY)


class Records:
    """A JSON object for each example."""

    def __init__(self, subject: Subject, trace: bool) -> None:
        runner = subject.runner
        if trace and runner is None:
            hint = "`rasp synthesize` writes a program for it"
            raise RaspError("--trace adds a program's sequences, and a pattern or an automaton has none", hint=hint)
        self._subject, self._trace = subject, trace
        self._tokens = _token_column(subject.side.alphabet or subject.tokens)
        self._generated = self._tokens if subject.side.alphabet else _column(Kind.ANY)
        self._rows: dict[str, Column] = {"tokens": _column(Kind.ANY)}
        if isinstance(runner, ProgramRunner):
            values = Values(runner.alphabet or (None if subject.decodes else subject.tokens))
            for name, binding in {**runner.built.sequences, runner.name: runner.output}.items():
                self._rows[name] = _column(values[binding.node].kind)
        elif isinstance(runner, ModelRunner):
            kinds = {"boolean": Kind.BOOL, "integer": Kind.WHOLE, "real": Kind.FLOAT}
            readout = runner.readout
            self._rows[runner.name] = (
                _column(kinds[readout.kind]) if readout.kind in kinds else _column_of(readout.labels)
            )

    def of(self, examples: Sequence[Example]) -> Iterable[dict[str, Any]]:
        subject, runner = self._subject, self._subject.runner
        words = [example.word for example in examples]
        outputs = None if subject.recognises or subject.decodes else subject.outputs(words)
        for index, (example, tokens) in enumerate(zip(examples, subject.token_lists(words))):
            record: dict[str, Any] = {"input": self._tokens(tokens)}
            if subject.decodes:
                record["generated"] = self._generated(chain := subject.chain(example.word))
                tokens = tokens + chain
            if subject.recognises:
                record |= {"label": int(example.verdict), "near": example.near}
            if runner and outputs:
                record["output"] = self._rows[runner.name](outputs[index])
            if runner and self._trace:
                rows = runner.trace(tokens).items()
                record["trace"] = {name: self._rows.get(name, _RESIDUAL)(row) for name, row in rows}
            yield record


_RESIDUAL = _column(Kind.FLOAT)


class Flare:
    """The text that each example adds to each file."""

    WORDS, LABELS, NEXT = "main.tok", "labels.txt", "next-symbols.jsonl"

    def __init__(self, subject: Subject) -> None:
        subject.require_recogniser("FLaRe's layout holds verdicts, and JSON Lines holds outputs too")
        self._subject = subject
        self._texts = list(map(token_text, subject.tokens))
        for token, text in zip(subject.tokens, self._texts):
            if text.split() != [text]:
                message = f"FLaRe's layout puts spaces between tokens, so it cannot hold the token {show(token)}"
                raise RaspError(message, hint="JSON Lines can")
        self._entry = cache(self._spelled_entry)

    def lines(self, examples: Sequence[Example], follower: Follower | None) -> dict[str, list[str]]:
        spaced = [f"{text} " for text in self._texts]
        lines = {
            self.WORDS: [example.word.translate(spaced)[:-1] for example in examples],
            self.LABELS: [str(int(example.verdict)) for example in examples],
        }
        if follower:
            accepted = [example.word for example in examples if example.verdict is Verdict.ACCEPT]
            lines[self.NEXT] = []
            for allowed, ends in follower.allowed(accepted) if accepted else ():
                rows = np.column_stack([allowed, ends])
                entries = map(self._entry, rows.view((np.void, rows.shape[1])).ravel().tolist())
                lines[self.NEXT].append(f"[{', '.join(entries)}]")
        return lines

    def _spelled_entry(self, flags: bytes) -> str:
        following = " ".join(text for text, flag in zip(self._texts, flags) if flag)
        return json.dumps({"s": following, "e": bool(flags[-1])}, ensure_ascii=False)
