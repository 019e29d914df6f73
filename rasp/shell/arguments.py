"""The parser of a command's arguments, with the options that several commands share."""

from __future__ import annotations

import argparse
import re
from typing import Any, NoReturn

from rasp.errors import RaspError, did_you_mean

_LITERAL = "\0"  # marks what follows `--`, which argparse loses track of when options and words are mixed


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, purpose: str) -> None:
        # No abbreviations: a later option would make them ambiguous, and break the scripts that used them.
        super().__init__(prog=command, description=f"{purpose}.", allow_abbrev=False)

    def read(self, arguments: list[str]) -> argparse.Namespace:
        """Options and positional arguments may come in any order."""
        if "--" in arguments:
            cut = arguments.index("--")
            arguments = [*arguments[:cut], "--", *(_LITERAL + text for text in arguments[cut + 1 :])]
        return self.parse_intermixed_args(arguments)

    def error(self, message: str) -> NoReturn:
        hint = f"`{self.prog} --help` lists what it takes"
        if stray := re.match(r"unrecognized arguments: (-[^\s=]+)", message):
            known = [flag for action in self._actions for flag in action.option_strings]
            hint = did_you_mean(stray[1], known) or f"a word that starts with `-` goes after `--`; {hint}"
        raise RaspError(message.replace(_LITERAL, ""), hint=hint)

    def positional(self, name: str, help: str, metavar: str | None = None, **more: Any) -> None:
        self.add_argument(name, metavar=metavar or name.upper(), help=help, type=_unmarked, **more)

    def flag(self, *names: str, help: str) -> None:
        self.add_argument(*names, action="store_true", help=help)

    def number(self, name: str, help: str, metavar: str = "N", **more: Any) -> None:
        self.add_argument(name, type=whole_number, metavar=metavar, help=help, **more)

    def destination(self, what: str, metavar: str = "FILE", required: bool = False) -> None:
        self.add_argument("-o", dest="destination", metavar=metavar, required=required, help=what)

    def output(self) -> None:
        self.add_argument("--output", metavar="NAME", help="the sequence to use in place of the program's output")

    def define(self) -> None:
        help = "give a parameter of the program another value, as in N=11; it may be repeated"
        self.add_argument("--define", metavar="NAME=VALUE", action=_Define, default={}, help=help)

    def alphabet(self) -> None:
        self.add_argument(
            "--alphabet", nargs="+", metavar="TOKEN", action=_Alphabet, help="the tokens: a b c, or a,b,c, or abc"
        )

    def dialect(self) -> None:
        help = "of the program that is written for a language; default: the weakest that holds it"
        self.add_argument("--dialect", choices=["brasp", "crasp", "rasp"], help=help)

    def max_states(self) -> None:
        self.number("--max-states", "the most states that an automaton on the way may have")

    def words(self) -> None:
        self.positional("words", "a token per character, or tokens with spaces between", "WORD", nargs="*", default=[])
        self.add_argument(
            "--inputs", nargs="?", const="-", metavar="FILE", help="a word per line; - or no FILE is standard input"
        )
        self.flag("--jsonl", help="each line is a JSON list of tokens, as in a file named *.jsonl")
        self.flag("--trace", help="print a table with a row per sequence")
        self.flag("--json", help="print a line of JSON per word")
        self.flag("--verdict", help="print the verdict alone")
        self.precision()

    def precision(self) -> None:
        self.number("--precision", "run a model with P fractional bits, outside its guarantee", "P")
        self.number("--integer-bits", "likewise, with numbers that saturate past B integer bits", "B")

    def steps(self) -> None:
        help = 'a number, or an expression in the length n, such as "n^2"; default: 1000'
        self.add_argument("--steps", default="1000", help=help)


class _Alphabet(argparse.Action):
    def __call__(self, parser: Any, options: Any, given: Any, option: str | None = None) -> None:
        options.alphabet = alphabet_of(given)


class _Define(argparse.Action):
    def __call__(self, parser: Any, options: Any, given: Any, option: str | None = None) -> None:
        from rasp.builder import Typed

        parts = re.fullmatch(r"\s*(\w+)(?:=|\s+=\s*)(.*)", given, re.DOTALL)
        if not parts:
            raise RaspError(f"--define takes a name and a value, not {given!r}", hint="as in --define N=11")
        if parts[1] in options.define:
            raise RaspError(f"--define gives `{parts[1]}` twice")
        options.define = options.define | {parts[1]: Typed(parts[2])}


def alphabet_of(given: list[str]) -> list[str]:
    if len(given) == 1:
        (text,) = given
        if len(text.split()) > 1:
            return alphabet_of(text.split())
        return text.split(",") if re.fullmatch(r"[^,]+(,[^,]+)+", text) else list(text)
    listed = all(len(token) > 1 and token.endswith(",") for token in given[:-1])
    return [*(token[:-1] for token in given[:-1]), given[-1]] if listed else given


def whole_number(text: str) -> int:
    """Reads 1000000, also when it is written 1,000,000 or 1e6."""
    digits = re.fullmatch(r"(\d{1,30}|\d{1,3}(?:[,_]\d{3}){1,9})(?:[eE](\d{1,2}))?", text.strip())
    if not digits:
        raise argparse.ArgumentTypeError(f"expected a whole number, not {text!r}")
    return int(digits[1].replace(",", "") + "0" * int(digits[2] or 0))


def _unmarked(text: str) -> str:
    return text.removeprefix(_LITERAL)


def at_most_one(options: argparse.Namespace, *flags: str) -> str | None:
    """The one of these flags that was given, if any."""
    given = [flag for flag in flags if getattr(options, flag)]
    if len(given) > 1:
        raise RaspError(f"--{given[0]} and --{given[1]} do not go together")
    return given[0] if given else None


def fixed_point_flag(options: argparse.Namespace) -> str | None:
    """One of the options of `Parser.precision`, if any was given."""
    if options.precision is not None:
        return "--precision"
    return None if options.integer_bits is None else "--integer-bits"


def given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the options that were given, so that the rest keep the defaults of the function that takes them."""
    return {name: getattr(options, name) for name in names if getattr(options, name) is not None}
