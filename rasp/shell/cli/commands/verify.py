"""`rasp verify`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from rasp.errors import RaspError
from rasp.shell.arguments import Parser, given
from rasp.shell.display.tables import cell, json_line
from rasp.shell.display.terminal import DIFFERENT, DONE, Progress, note, say

if TYPE_CHECKING:
    from rasp.proofs import Verification
    from rasp.shell.languages import Comparable


def add_arguments(parser: Parser) -> None:
    parser.positional("a", "a program, a model file, a regular expression, or an automaton in a .json file")
    parser.positional("b", "another; re:PATTERN is always a regular expression")
    parser.output()
    parser.alphabet()
    parser.max_states()
    parser.number("--search-length", "the longest word that a search tries")
    parser.number("--seed", "picks the random words of a search")
    parser.flag("--json", help="print the result as JSON")


def run(options: Namespace) -> int:
    from rasp import proofs
    from rasp.shell.display.counterexamples import counterexample_traces
    from rasp.shell.languages import open_comparable

    sides = open_comparable(options.a), open_comparable(options.b)
    _settle_patterns(sides, options)
    with Progress("verifying"):
        result = proofs.verify(*sides, **given(options, "output", "alphabet", "max_states", "search_length", "seed"))
    if options.json:
        say(json_line(_record(result)))
    else:
        say(str(result), *counterexample_traces(result, sides, (options.a, options.b)))
    return DONE if result.equal else DIFFERENT


def _settle_patterns(sides: tuple[Comparable, Comparable], options: Namespace) -> None:
    from rasp import automata

    """Gives patterns an alphabet. A mistyped file name reads as a pattern, and must not count as a difference."""
    patterns = [side.pattern for side in sides if isinstance(side, automata.Regex)]
    alphabet = options.alphabet or sides[0].alphabet or sides[1].alphabet
    if alphabet is None and len(patterns) == 2:
        options.alphabet = automata.find_alphabet(sides)
        if options.alphabet:
            note(f"over the characters that the patterns name: {' '.join(map(cell, options.alphabet))}")
    for text in {options.a, options.b} & set(patterns):
        try:
            automata.regex(text, alphabet, syntax="python")
        except RaspError as error:
            hint = f"there is no file {text}, so it was read as a pattern; re:{text} compares it all the same"
            raise RaspError(error.message, hint=hint) from None


def _record(result: Verification) -> dict[str, Any]:
    fields: tuple[str, ...] = ("equal", "proved", "compared", "counterexample", "shortest", "reason", "max_len")
    fields += ("exhaustive_to", "skipped", "all_skipped", "tolerance")
    difference = result.difference
    return {name: getattr(result, name) for name in fields} | {
        "difference": difference and {"position": difference.position, "values": difference.values},
        "searched": result.searched and asdict(result.searched),
    }
