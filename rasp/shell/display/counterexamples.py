"""Both sides of a comparison, traced on the word where they differ."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from rasp.errors import RaspError
from rasp.program import Program
from rasp.proofs import Verification
from rasp.runners import runner_of
from rasp.shell.display.tables import cell, sequence_table
from rasp.words import show

_POSITIONS_SHOWN = 200


def counterexample_traces(result: Verification, sides: tuple[object, object], titles: tuple[str, str]) -> Iterator[str]:
    if result.difference is None or result.counterexample is None:
        return
    word, difference = result.counterexample, result.difference
    if result.generated:  # a trace of the prompt would not show where the verdict comes from
        said = [{True: "accepts it", False: "rejects it", None: "has a fault"}[row[-1]] for row in difference.values]
        yield f"{titles[0]} {said[0]} and {titles[1]} {said[1]}"
        return
    start = max(0, min(difference.position - _POSITIONS_SHOWN // 2, len(word) - _POSITIONS_SHOWN))
    shown = slice(start, start + _POSITIONS_SHOWN)
    for side, title, name, values in zip(sides, titles, difference.outputs, difference.values):
        rows: dict[str, list[Any]] = {"tokens": word}
        fault = None
        if isinstance(side, Program):
            runner = runner_of(side)
            try:
                rows = runner.with_output(name if name in runner.built.sequences else None).trace(word)
            except RaspError as error:
                fault = error.message
        rows[name or "matches"] = values
        yield ""
        yield title + (f", from position {start:,}" if start else "")
        yield from sequence_table(((label, row[shown]) for label, row in rows.items()), "  ")
        yield from [f"  fault: {fault}"] if fault else []
    pair = [values[difference.position] for values in difference.values]
    one, other = map(cell, pair)
    if one == other:  # two close reals, or the number 1 and the token "1"
        one, other = map(show, pair)
    yield ""
    yield f"at position {difference.position:,}, {titles[0]} gives {one} and {titles[1]} gives {other}"
