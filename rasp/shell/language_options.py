"""The arguments by which a command is given languages. `shell/languages.py` reads what they name."""

from __future__ import annotations

from argparse import Namespace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from rasp.errors import RaspError
from rasp.shell.arguments import Parser

if TYPE_CHECKING:
    from rasp.program import Program

NOTATIONS = {
    "pattern": 'a regular expression, such as "(ab)*"',
    "ltl": 'temporal logic, such as "G(a -> F b)"',
    "logic": 'first-order logic, such as "exists x. Q_a(x)"',
    "automaton": "an automaton in JSON, JFLAP's XML or DOT",
    "program": "a program",
}


class Named(NamedTuple):
    notation: str | None  # None for a bare argument, whose notation has to be told from its look
    text: str  # the language itself, or the path of its file
    held: Program | None = None  # a sequence of the REPL, which `text` only names


def add_language_options(parser: Parser, metavar: str = "LANGUAGE") -> None:
    help = "a file (a program, a model, an automaton or a formula), or a regular expression; re:PATTERN is never a file"
    parser.positional("languages", help, metavar, nargs="*", default=[])
    notations = parser.add_argument_group(f"in place of {metavar}, each as text or as a file")
    for notation, meaning in NOTATIONS.items():
        notations.add_argument(
            f"--{notation}", dest="notated", action="append", type=partial(Named, notation), metavar="X", help=meaning
        )
    parser.flag("--textbook", help="patterns are as in textbooks, where + is union")
    parser.flag("--python", help="patterns are as in Python, which is the default; this silences the warning")
    parser.add_argument("--at", choices=["first", "last"], help="where a temporal formula's verdict is read")
    parser.output()
    parser.define()
    parser.alphabet()
    parser.max_states()
    parser.set_defaults(assumed_tokens=())  # the REPL's guess at an alphabet, for when nothing declares one


def named_languages(options: Namespace, count: int) -> list[Named]:
    """The bare arguments, and then those that came with an option."""
    named = [*(Named(None, text) for text in options.languages), *(options.notated or ())]
    if len(named) != count:
        wanted = "one language" if count == 1 else "two languages"
        hint = "put a pattern or a formula in quotes" if len(named) > count else "a file or a pattern is required"
        raise RaspError(f"this command takes {wanted}, and was given {len(named) or 'none'}", hint=hint)
    return named
