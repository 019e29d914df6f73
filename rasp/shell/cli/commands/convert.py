"""`rasp convert`."""

from __future__ import annotations

from argparse import Namespace

from rasp.errors import RaspError
from rasp.shell.arguments import Parser, given
from rasp.shell.display.terminal import Progress
from rasp.shell.language_options import add_language_options
from rasp.shell.languages import Language, read_language
from rasp.shell.paths import deliver, suffix

_BY_SUFFIX = {".ltl": "ltl", ".ltlf": "ltl", ".fo": "logic", ".fol": "logic"}


def add_arguments(parser: Parser) -> None:
    add_language_options(parser)
    parser.add_argument("--to", choices=["ltl", "logic"], help="temporal logic, or first-order logic")
    parser.destination("write the formula to a file; .ltl and .fo choose the logic")


def run(options: Namespace) -> None:
    logic = options.to or _BY_SUFFIX.get(suffix(options.destination))
    if logic is None:
        raise RaspError("say which logic to write", hint="use --to ltl or --to logic")
    language = read_language(options)
    if language.notation == "model":
        program = language.decompiled()
    elif language.notation in ("program", "ltl"):
        program = language.program()
    else:
        _require_formula(language, logic)
        program = language.synthesized(None, None)
    with Progress("writing the formula"):
        write = program.to_ltl if logic == "ltl" else program.to_logic
        text = write(output=options.output if language.notation == "program" else None, alphabet=options.alphabet)
    deliver(text, options.destination)


def _require_formula(language: Language, logic: str) -> None:
    """Temporal logic says just the star-free languages. With its remainders, first-order logic says those in AC⁰."""
    from rasp.automata import classify

    found = classify(language.automaton, **given(language.options, "max_states"))
    if logic == "ltl" and not found.star_free:
        hint = "first-order logic has remainders of positions, which are enough: use --to logic" if found.ac0 else None
        raise RaspError(f"the language is not star-free, so it has no formula: {found.reason('star_free')}", hint=hint)
    if not found.ac0:
        raise RaspError(f"the language is not in AC0, so it has no formula: {found.reason('ac0')}")
