"""`verify`, `dfa` and `classify`: the questions about languages, which the command line and the REPL both ask.

Each has a function that adds its arguments to a parser, and one that reads the languages and prints the answer.
"""

from __future__ import annotations

from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from rasp.shell.arguments import Parser, at_most_one, given
from rasp.shell.display.tables import counted, json_line, quoted_word
from rasp.shell.display.terminal import DIFFERENT, DONE, FAILED, Progress, say
from rasp.shell.language_options import add_language_options
from rasp.shell.languages import read_language, read_languages
from rasp.shell.paths import deliver, suffix

if TYPE_CHECKING:
    from rasp.proofs import Verification


def add_verify_arguments(parser: Parser) -> None:
    add_language_options(parser, "SIDE")
    parser.number("--search-length", "the longest word that a search tries")
    parser.number("--seed", "picks the random words of a search")
    parser.add_argument("--steps", help="the most tokens that a decoder generates for its verdict, such as 100 or n^2")
    parser.flag("--json", help="print the result as JSON")


def answer_verify(options: Namespace) -> int:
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
    fields += ("exhaustive_to", "skipped", "all_skipped", "tolerance", "relative", "widest_gap", "generated")
    difference = result.difference
    return {name: getattr(result, name) for name in fields} | {
        "difference": difference and {"position": difference.position, "values": difference.values},
        "searched": result.searched and asdict(result.searched),
    }


def add_dfa_arguments(parser: Parser) -> None:
    add_language_options(parser)
    parser.flag("--json", help="print JSON")
    parser.flag("--dot", help="print it for Graphviz")
    parser.destination("write it to a file; .json and .dot choose the format")


def answer_dfa(options: Namespace) -> None:
    by_name = {".json": "json", ".dot": "dot", ".gv": "dot"}.get(suffix(options.destination))
    form = at_most_one(options, "json", "dot") or by_name
    automaton = read_language(options).automaton
    if form is not None:
        return deliver(automaton.to_json() if form == "json" else automaton.to_dot(), options.destination)
    word = automaton.shortest_word()
    found = "the language is empty" if word is None else f"a shortest accepted word is {quoted_word(word, whole=True)}"
    deliver(f"{automaton.table()}\n{counted(len(automaton), 'state')}; {found}", options.destination)


def add_classify_arguments(parser: Parser) -> None:
    add_language_options(parser)
    parser.flag("--json", help="print the classes and the witnesses as JSON")


def answer_classify(options: Namespace) -> None:
    from rasp.automata import classify

    automaton = read_language(options).automaton
    with Progress("classifying"):
        found = classify(automaton, **given(options, "max_states"))
        say(json_line(found.as_dict()) if options.json else str(found))
