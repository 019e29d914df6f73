"""What each subcommand takes. This module imports nothing heavy, so help and mistakes are answered at once."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from typing import Any, NoReturn

from rasp.errors import RaspError, did_you_mean

_LITERAL = "\0"  # marks what follows `--`, which argparse loses track of when options and words are mixed
_FILE = "a program or a model file"
_LANGUAGE = "a brasp program, a regular expression, or an automaton in a .json file"


class Parser(argparse.ArgumentParser):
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

    def alphabet(self) -> None:
        self.add_argument(
            "--alphabet", nargs="+", metavar="TOKEN", action=_Alphabet, help="the tokens: a b c, or a,b,c, or abc"
        )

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

    def steps(self) -> None:
        help = 'a number, or an expression in the length n, such as "n^2"; default: 1000'
        self.add_argument("--steps", default="1000", help=help)


class _Alphabet(argparse.Action):
    def __call__(self, parser: Any, options: Any, given: Any, option: str | None = None) -> None:
        options.alphabet = alphabet_of(given)


def alphabet_of(given: list[str]) -> list[str]:
    if len(given) == 1:
        (text,) = given
        if len(text.split()) > 1:
            return alphabet_of(text.split())
        return text.split(",") if re.fullmatch(r"[^,]+(,[^,]+)+", text) else list(text)
    listed = all(len(token) > 1 and token.endswith(",") for token in given[:-1])
    return [*(token[:-1] for token in given[:-1]), given[-1]] if listed else given


def whole_number(text: str) -> int:
    """Also as rasp prints it, 1,000,000, and as 1e6."""
    digits = re.fullmatch(r"(\d{1,30}|\d{1,3}(?:[,_]\d{3}){1,9})(?:[eE](\d{1,2}))?", text.strip())
    if not digits:
        raise argparse.ArgumentTypeError(f"expected a whole number, not {text!r}")
    return int(digits[1].replace(",", "") + "0" * int(digits[2] or 0))


def _unmarked(text: str) -> str:
    return text.removeprefix(_LITERAL)


def _repl(parser: Parser) -> None:
    parser.positional("file", "a program to start with", nargs="?")


def _run(parser: Parser) -> None:
    parser.positional("file", _FILE)
    parser.words()
    parser.output()


def _check(parser: Parser) -> None:
    parser.positional("program", "a .rasp file")
    parser.output()
    parser.flag("--json", help="print the report as JSON")


def _compile(parser: Parser) -> None:
    parser.positional("program", "a .rasp file")
    parser.output()
    compiler_options(parser)


def compiler_options(parser: Parser) -> None:
    parser.destination("the model file to write; without it, nothing is written", "MODEL")
    parser.add_argument("--attention", choices=["hard", "softmax"], default="hard", help="default: hard")
    parser.number("--max-len", "the longest word to guarantee; default: as long as possible")
    parser.add_argument("--dtype", choices=["float32", "float64"], default="float64", help="default: float64")
    parser.alphabet()
    parser.flag("--explain", help="say which line each head, feed-forward block and residual dimension serves")
    parser.flag("--verify", help="prove the weights equal to the program, or else search for a difference")
    parser.max_states()


def _generate(parser: Parser) -> None:
    parser.positional("file", f"a decoder: {_FILE}")
    parser.words()
    parser.steps()


def _verify(parser: Parser) -> None:
    parser.positional("a", "a program, a model file, a regular expression, or an automaton in a .json file")
    parser.positional("b", "another; re:PATTERN is always a regular expression")
    parser.output()
    parser.alphabet()
    parser.max_states()
    parser.number("--search-length", "the longest word that a search tries")
    parser.number("--seed", "picks the random words of a search")
    parser.flag("--json", help="print the result as JSON")


def _dfa(parser: Parser) -> None:
    _star_free(parser)
    parser.flag("--dot", help="print it for Graphviz")
    parser.destination("write it to a file; .json and .dot choose the format")


def _star_free(parser: Parser) -> None:
    parser.positional("language", _LANGUAGE)
    parser.output()
    parser.alphabet()
    parser.max_states()
    parser.flag("--json", help="print JSON")


def _ltl(parser: Parser) -> None:
    parser.positional("formula", 'such as "G(a -> F b)"')
    parser.alphabet()
    parser.add_argument("--at", choices=["first", "last"], help="the position whose truth is the verdict")
    parser.destination("write the program to a file")


def _circuit(parser: Parser) -> None:
    parser.positional("program", "a brasp or crasp program")
    parser.number("--length", "the words' lengths; default: 4 8 16 32", nargs="+")
    parser.output()
    parser.alphabet()
    parser.flag("--dot", help="print the circuit for Graphviz")
    parser.flag("--verilog", help="print the circuit as a Verilog module")
    parser.flag("--json", help="print a line of JSON per length")
    parser.destination("write it to a file; .dot, .v and .json choose the format")


def _export(parser: Parser) -> None:
    parser.positional("file", "a model file, or a program to compile for the target")
    parser.destination("the folder (huggingface) or file (onnx) to write", "PATH", required=True)
    parser.add_argument(
        "--to", choices=["huggingface", "onnx"], help="default: onnx if PATH ends in .onnx, else huggingface"
    )
    parser.number("--max-len", "the longest word that the export takes")
    parser.output()
    parser.alphabet()


def _draw(parser: Parser) -> None:
    parser.positional("file", _FILE)
    parser.positional("word", "the word to run; LaTeX of the program itself needs none", nargs="?")
    parser.destination("the file to write; .html, .tex and .svg choose the format")
    parser.add_argument("--format", choices=["html", "latex", "svg"], help="default: by the file's name, else html")
    parser.output()
    parser.add_argument("--model", metavar="MODEL", help="the compiled weights to show on a program's page")


# Each command's handler as module.function, its arguments, and what it does.
_COMMANDS: dict[str, tuple[str, Callable[[Parser], None], str]] = {
    "run": ("running.run", _run, "Run a program or a model on words; with no word, run a program as a script"),
    "check": ("checking.check", _check, "Check a program, and report its dialect, depth and what follows"),
    "compile": ("compiling.compile_", _compile, "Compile a program to transformer weights"),
    "generate": ("generating.generate", _generate, "Let a decoder write its chain of thought"),
    "verify": ("verifying.verify", _verify, "Prove two things equal at every length, or find a counterexample"),
    "dfa": ("languages.dfa", _dfa, "Print the minimal automaton of a language"),
    "star-free": ("languages.star_free", _star_free, "Say whether masked hard attention can recognise a language"),
    "ltl": ("languages.ltl", _ltl, "Translate a formula of linear temporal logic to a brasp program"),
    "circuit": ("circuits.circuit", _circuit, "Turn a program into AC0 or TC0 circuits"),
    "export": ("exporting.export", _export, "Write a model for Hugging Face or ONNX"),
    "draw": ("drawing.draw", _draw, "Draw a run as a web page, or as LaTeX or SVG for a paper"),
    "repl": ("repl.repl", _repl, "Try definitions on a running example; `rasp` alone does the same"),
}


def parse_arguments(argv: list[str]) -> tuple[str, argparse.Namespace]:
    """The handler of the command, and its options."""
    name, *rest = argv or ["repl"]
    if name == "help":
        name, rest = rest[0] if rest else "--help", ["--help"]
    if name in ("-h", "--help", "--version"):
        _overview().parse_args([name])
    if name not in _COMMANDS:
        hint = f"to run a file: rasp run {name}" if "." in name else did_you_mean(name, _COMMANDS)
        raise RaspError(f"there is no command `{name}`", hint=hint or "`rasp --help` lists the commands")
    handler, add_arguments, purpose = _COMMANDS[name]
    # No abbreviations: a later option would make them ambiguous, and break the scripts that used them.
    parser = Parser(prog=f"rasp {name}", description=f"{purpose}.", allow_abbrev=False)
    add_arguments(parser)
    if "--" in rest:
        cut = rest.index("--")
        rest = [*rest[:cut], "--", *(_LITERAL + text for text in rest[cut + 1 :])]
    return handler, parser.parse_intermixed_args(rest)


def _overview() -> argparse.ArgumentParser:
    from importlib.metadata import version

    commands = "\n".join(f"  {name:<10} {purpose}" for name, (_, _, purpose) in _COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="rasp",
        usage="rasp [COMMAND ...]",
        description=f"Check, run and compile RASP, B-RASP and C-RASP programs.\n\ncommands:\n{commands}",
        epilog="`rasp COMMAND --help` says more.\nExit status: 0 done, 1 `verify` found a difference, 2 error.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"rasp {version('rasp-lang')}")
    return parser


def at_most_one(options: argparse.Namespace, *flags: str) -> str | None:
    """The one of these flags that was given, if any."""
    given = [flag for flag in flags if getattr(options, flag)]
    if len(given) > 1:
        raise RaspError(f"--{given[0]} and --{given[1]} do not go together")
    return given[0] if given else None


def given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the options that were given, so that the rest keep the defaults of the function that takes them."""
    return {name: getattr(options, name) for name in names if getattr(options, name) is not None}
