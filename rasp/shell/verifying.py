"""`rasp verify`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from rasp import automata, proofs
from rasp.automata.patterns import Nfa
from rasp.errors import RaspError
from rasp.model import Model
from rasp.program import Program
from rasp.shell.arguments import given
from rasp.shell.languages import Comparable, open_comparable
from rasp.shell.runners import ProgramRunner
from rasp.shell.tables import cell, json_line, sequence_table
from rasp.shell.terminal import DIFFERENT, DONE, Progress, note, say

_POSITIONS_SHOWN = 200


def verify(options: Namespace) -> int:
    sides = open_comparable(options.a), open_comparable(options.b)
    _settle_patterns(sides, options)
    with Progress("verifying"):
        result = proofs.verify(*sides, **given(options, "output", "alphabet", "max_states", "search_length", "seed"))
    if options.json:
        say(json_line(_record(result)))
    else:
        say(str(result), *_traces(result, sides, (options.a, options.b)))
    return DONE if result.equal else DIFFERENT


def _settle_patterns(sides: tuple[Comparable, Comparable], options: Namespace) -> None:
    """Gives patterns an alphabet. A mistyped file name reads as a pattern, and must not count as a difference."""
    patterns = [side.pattern for side in sides if isinstance(side, automata.Regex)]
    alphabet = options.alphabet or sides[0].alphabet or sides[1].alphabet
    if alphabet is None and len(patterns) == 2:
        options.alphabet = sorted({character for text in patterns for character in Nfa(text).characters()}) or None
        if options.alphabet:
            note(f"over the characters that the patterns name: {' '.join(map(cell, options.alphabet))}")
    for text in {options.a, options.b} & set(patterns):
        try:
            automata.regex(text, alphabet)
        except RaspError as error:
            hint = f"there is no file {text}, so it was read as a pattern; re:{text} compares it all the same"
            raise RaspError(error.message, hint=hint) from None


def verify_compiled(program: Program, model: Model, output: str | None, options: Namespace) -> bool:
    # As the compiler saw it: --alphabet may have tokens that the program does not declare.
    program = Program(replace(program._built, alphabet=model.alphabet, output=program._built.select(output)))
    with Progress("verifying"):
        result = proofs.verify(program, model, **given(options, "max_states"))
    say(str(result), *_traces(result, (program, model), ("the program", "the model")))
    return result.equal


def _record(result: proofs.Verification) -> dict[str, Any]:
    fields = ("equal", "proved", "compared", "counterexample", "shortest", "reason", "max_len")
    difference = result.difference
    return {name: getattr(result, name) for name in fields} | {
        "difference": difference and {"position": difference.position, "values": difference.values},
        "searched": result.searched and asdict(result.searched),
    }


def _traces(
    result: proofs.Verification, sides: tuple[Comparable, Comparable], titles: tuple[str, str]
) -> Iterator[str]:
    if result.difference is None or result.counterexample is None:
        return
    word, difference = result.counterexample, result.difference
    start = max(0, min(difference.position - _POSITIONS_SHOWN // 2, len(word) - _POSITIONS_SHOWN))
    shown = slice(start, start + _POSITIONS_SHOWN)
    for side, title, name, values in zip(sides, titles, difference.outputs, difference.values):
        rows: dict[str, list[Any]] = {"tokens": word}
        fault = None
        if isinstance(side, Program):
            try:
                rows = ProgramRunner(side, name if name in side._built.sequences else None).trace(word)
            except RaspError as error:
                fault = error.message
        rows[name or "matches"] = values
        yield ""
        yield title + (f", from position {start:,}" if start else "")
        yield from sequence_table(((label, row[shown]) for label, row in rows.items()), "  ")
        yield from [f"  fault: {fault}"] if fault else []
    one, other = (cell(values[difference.position]) for values in difference.values)
    yield ""
    yield f"at position {difference.position:,}, {titles[0]} gives {one} and {titles[1]} gives {other}"
