"""Runs a line that starts with a colon as one of the `commands`, or answers `:help`."""

from __future__ import annotations

import re
from argparse import Namespace
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType

from rasp.errors import RaspError, did_you_mean
from rasp.shell.arguments import Parser
from rasp.shell.display.tables import aligned
from rasp.shell.display.terminal import Progress, say, warnings_as_remarks
from rasp.shell.repl.commands import COMMANDS
from rasp.shell.repl.operands import typed_path, unquoted
from rasp.shell.repl.workspace import Workspace

_ARGUMENT = re.compile(r"""(?:--[\w-]+=)?(?:"[^"]*"|'[^']*'),?|\[(?:"[^"]*"|[^]"])*\](?!\S)|\S+""")
_VALUES_IN_QUOTES = ("--alphabet", "--steps", "--output", "--define", "--at")
_CLASSIC_HELP = [
    ["set example WORD", "Choose the running example; also `set s-op example`, `set selector example`"],
    ["show example", "Show it"],
    ["examples on, examples off", "Whether definitions are shown on it"],
    ["full seq display on, ... off", "Values aligned under their tokens, or on one line"],
    ['load "FILE"', "Run a file or a standard library, and take its names"],
    ["NAME(WORD)", "Run a sequence or a selector on another word"],
    ["draw(NAME, WORD)", "Write a web page of the run"],
    ["exit", "Leave; so does Ctrl-D"],
]

# What other prompts have as commands, and how it is done here.
_IN_PLACE_OF = {
    "load": 'write load "FILE", with no colon',
    "run": "write NAME(WORD), or `:trace WORD`",
    "draw": "write draw(NAME, WORD), with no colon",
    "set": "write `set example WORD`, with no colon",
    "undo": "define the name again, or start afresh with `:reset`",
    **dict.fromkeys(["q", "exit"], "`:quit` leaves"),
}


def run_command(workspace: Workspace, line: str) -> None:
    name, *arguments = _ARGUMENT.findall(line.strip().removeprefix(":").removesuffix(";")) or ["help"]
    try:
        options = _parser(name).read(list(_as_from_a_shell(arguments)))
    except SystemExit:  # argparse, after --help
        return
    if name == "help":
        return _help(options)
    if getattr(options, "destination", None):
        options.destination = typed_path(options.destination)
    with warnings_as_remarks(), Progress("working", wanted=name != "generate"):
        _module(name).run(workspace, options)


def meant_as_command(text: str) -> str | None:
    """A hint for a line that failed as a statement, if it looks like a command of the REPL or of the shell."""
    if re.match(r"\s*(?:\$ )?(?:rasp|python3?|pip|make) +[a-z-]", text):
        return "this is the REPL, and that is a command for your shell: Ctrl-D goes back to it"
    if text.strip() in ("?", "help()", "ls", "clear"):
        return "`:help` lists the commands"
    word = re.fullmatch(r"\s*(\w+)(?: +(?!(?:and|or|if|in|not)\b)[\w\"].*)?\s*", text)
    return f"a command starts with a colon: `:{word[1]}`" if word and word[1] in COMMANDS else None


def _as_from_a_shell(arguments: list[str]) -> Iterator[str]:
    """Takes the quotes off the values of options. The other arguments keep theirs, which tell a word from a name."""
    option = None
    for text in arguments:
        if text.startswith("-"):
            flag, sign, value = text.partition("=")
            option = None if sign else flag
            yield flag + sign + unquoted(value)
        elif option in _VALUES_IN_QUOTES:
            yield unquoted(text.removesuffix(",")) + "," * text.endswith(",")
            option = option if option == "--alphabet" else None
        else:
            yield text


def _module(name: str) -> ModuleType:
    return import_module(f"rasp.shell.repl.commands.{name}")


def _parser(name: str) -> Parser:
    if name not in COMMANDS:
        hint = _IN_PLACE_OF.get(name) or did_you_mean(f":{name}", (f":{known}" for known in COMMANDS))
        raise RaspError(f"there is no command `:{name}`", hint=hint or "`:help` lists the commands")
    parser = Parser(f":{name}", COMMANDS[name].purpose)
    if name == "help":
        parser.positional("topic", "a command", nargs="?")
    else:
        _module(name).add_arguments(parser)
    return parser


def _help(options: Namespace) -> None:
    if options.topic:
        return say(_parser(options.topic.lstrip(":")).format_help().rstrip())
    own = [[f":{name} {command.takes}", command.purpose] for name, command in COMMANDS.items()]
    say(
        "Type a definition in either notation, and see it on the running example:",
        '  before(i) := count [j < i] (tokens(j) == "l")',
        "  same = selector_width(select(tokens, tokens, ==));",
        "A formula in i needs no name, and a word needs no quotes:",
        "  #[j <= i] Q_l(j) > 1",
        "",
        *aligned([*own, ["", ""], *_CLASSIC_HELP]),
        "",
        "Tab completes. Alt-Enter adds a line. Ctrl-C drops the statement or stops the computation.",
    )
