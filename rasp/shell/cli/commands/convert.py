"""`rasp convert`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from rasp.errors import RaspError
from rasp.shell.arguments import Parser, given
from rasp.shell.display.terminal import Progress
from rasp.shell.language_options import add_language_options, named_languages
from rasp.shell.languages import Language, read_language
from rasp.shell.paths import deliver, suffix

_BY_SUFFIX = {".ltl": "ltl", ".ltlf": "ltl", ".fo": "logic", ".fol": "logic", ".rasp": "rasp"}


def add_arguments(parser: Parser) -> None:
    add_language_options(parser)
    parser.add_argument(
        "--to", choices=["ltl", "logic", "rasp"], help="temporal or first-order logic, or for a .cr file ours"
    )
    parser.destination("write to a file; .ltl, .fo and .rasp choose the notation")


def run(options: Namespace) -> None:
    logic = options.to or _BY_SUFFIX.get(suffix(options.destination))
    if logic in (None, "rasp"):
        if any(suffix(named.text) == ".cr" for named in named_languages(options, 1)):
            return _rewrite(options)
        if logic is None:
            raise RaspError("say which logic to write", hint="use --to ltl or --to logic")
        raise RaspError("only a .cr file is rewritten as a program", hint="for a language, use `rasp synthesize`")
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


def _rewrite(options: Namespace) -> None:
    from rasp.alphabets import read_alphabet
    from rasp.converting import in_our_notation
    from rasp.runners import runner_of

    built = runner_of(read_language(options, writes_program=True).program()).built
    alphabet = options.alphabet and read_alphabet(options.alphabet)
    deliver(
        in_our_notation(replace(built, output=built.select(options.output), alphabet=alphabet)), options.destination
    )


def _require_formula(language: Language, logic: str) -> None:
    """Temporal logic says just the star-free languages. With its remainders, first-order logic says those in AC⁰."""
    from rasp.automata import classify

    found = classify(language.automaton, **given(language.options, "max_states"))
    if logic == "ltl" and not found.star_free:
        hint = "first-order logic has remainders of positions, which are enough: use --to logic" if found.ac0 else None
        raise RaspError(f"the language is not star-free, so it has no formula: {found.reason('star_free')}", hint=hint)
    if not found.ac0:
        raise RaspError(f"the language is not in AC0, so it has no formula: {found.reason('ac0')}")
