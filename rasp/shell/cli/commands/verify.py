"""`rasp verify`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from rasp.shell.arguments import Parser, given
from rasp.shell.display.tables import json_line
from rasp.shell.display.terminal import DIFFERENT, DONE, FAILED, Progress, say
from rasp.shell.language_options import add_language_options
from rasp.shell.languages import read_languages

if TYPE_CHECKING:
    from rasp.proofs import Verification


def add_arguments(parser: Parser) -> None:
    add_language_options(parser, "SIDE")
    parser.number("--search-length", "the longest word that a search tries")
    parser.number("--seed", "picks the random words of a search")
    parser.add_argument("--steps", help="the most tokens that a decoder generates for its verdict, such as 100 or n^2")
    parser.flag("--json", help="print the result as JSON")


def run(options: Namespace) -> int:
    from rasp import proofs
    from rasp.shell.display.counterexamples import counterexample_traces

    one, other = read_languages(options, 2)
    sides = one.comparable, other.comparable
    with Progress("verifying"):
        result = proofs.verify(
            *sides, **given(options, "output", "alphabet", "max_states", "search_length", "seed", "steps")
        )
    if options.json:
        say(json_line(_record(result)))
    else:
        say(str(result), *counterexample_traces(result, sides, (one.title, other.title)))
    return FAILED if result.all_skipped else DONE if result.equal else DIFFERENT


def _record(result: Verification) -> dict[str, Any]:
    fields: tuple[str, ...] = ("equal", "proved", "compared", "counterexample", "shortest", "reason", "max_len")
    fields += ("exhaustive_to", "skipped", "all_skipped", "tolerance", "generated")
    difference = result.difference
    return {name: getattr(result, name) for name in fields} | {
        "difference": difference and {"position": difference.position, "values": difference.values},
        "searched": result.searched and asdict(result.searched),
    }
