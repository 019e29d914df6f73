"""The REPL's own commands, which start with a colon."""

from __future__ import annotations

import os
import re
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rasp.builder.values import Builtin, Function, Selector, Sop, Value, is_atom, noun
from rasp.checker import check, describe
from rasp.errors import RaspError, did_you_mean
from rasp.files import write_atomically
from rasp.generation import budget
from rasp.graph.nodes import Kind, walk
from rasp.program import Program
from rasp.shell import generating
from rasp.shell.arguments import Parser, compiler_options
from rasp.shell.checking import info_report
from rasp.shell.paths import is_model
from rasp.shell.runners import ModelRunner, ProgramRunner, Runner
from rasp.shell.tables import aligned, cell, counted, sequence_table
from rasp.shell.terminal import BAD, GOOD, Progress, paint, say, say_all, warn
from rasp.shell.workspace import Workspace
from rasp.words import Word, read_words

if TYPE_CHECKING:
    from rasp.model import Model

_ARGUMENT = re.compile(r'"[^"]*"|\[(?:"[^"]*"|[^]"])*\]|\S+')
_TRIAL_LENGTH = 32  # the max_len of a model that needs one
_KINDS = {Kind.BOOL: "bools", Kind.INT: "ints", Kind.FLOAT: "floats", Kind.STR: "strings"}
_TOLERANCES = {"float64": 1e-9, "float32": 1e-4}
_CLASSIC_HELP = [
    ['set example "WORD"', "Choose the running example; also `set s-op example`, `set selector example`"],
    ["show example", "Show it"],
    ["examples on, examples off", "Whether definitions are shown on it"],
    ["full seq display on, ... off", "Values aligned under their tokens, or on one line"],
    ['load "FILE"', "Run a file or a standard library, and take its names"],
    ['NAME("WORD")', "Run a sequence or a selector on another word"],
    ['draw(NAME, "WORD")', "Write a web page of the run"],
    ["exit", "Leave; so does Ctrl-D"],
]


def _help(_: Workspace, options: Namespace) -> None:
    if options.topic:
        return say(_parser(options.topic.lstrip(":")).format_help().rstrip())
    own = [[f":{name} {command.takes}", command.purpose] for name, command in COMMANDS.items()]
    say(
        "Type a definition in either notation, and see it on the running example:",
        '  before(i) := count [j < i] (tokens(j) == "l")',
        "  same = selector_width(select(tokens, tokens, ==));",
        "",
        *aligned([*own, ["", ""], *_CLASSIC_HELP]),
        "",
        "Tab completes. Alt-Enter adds a line. Ctrl-C drops the statement or stops the computation.",
    )


def _names(workspace: Workspace, options: Namespace) -> None:
    names = (dict(workspace.session.predefined) if options.all else {}) | workspace.session.names
    rows = aligned([[name, described(value)] for name, value in names.items()])
    say_all(rows or ["nothing is defined yet; `:names --all` lists what is built in"])


def described(value: Value) -> str:
    if isinstance(value, Sop):
        kind = value.node.kind
        return f"s-op of {' or '.join(name for part, name in _KINDS.items() if part in kind) or 'faults'}"
    if isinstance(value, Function | Builtin):
        return f"function({', '.join(value.parameters)})"
    if isinstance(value, list | dict):
        return f"{type(value).__name__} of {counted(len(value), 'item')}"
    name = "selector" if isinstance(value, Selector) else noun(value).removeprefix("a ")
    return f"{name} {cell(value)}" if is_atom(value) and len(cell(value)) < 30 else name


def _info(workspace: Workspace, options: Namespace) -> None:
    name, _ = _name_and_word(options.arguments, takes_word=False)
    if name is not None and not isinstance(value := workspace.value(name), Sop):
        return say(f"{name}: {described(value)}")
    built = workspace.built(name)
    output = built.select(None)
    info = check(replace(built, dialect=None)) if built.next else describe(built, output.node)
    say_all(info_report(output.name, info, built.next is not None))


def _trace(workspace: Workspace, options: Namespace) -> None:
    name, word = _name_and_word(options.arguments)
    built = workspace.built(name)
    output = built.select(None)
    needed = set(walk([output.node]))
    nodes = {key: binding.node for key, binding in built.sequences.items() if name is None or binding.node in needed}
    on = workspace.examples.evaluation(workspace.word(word))
    rows = [(key, on.values(node)) for key, node in (nodes | {output.name: output.node}).items()]
    say_all(sequence_table([("tokens", on.tokens), *rows]))
    on.require(output.node, output.origin)


def _compile(workspace: Workspace, options: Namespace) -> None:
    from rasp.shell.compiling import present

    name, written = _name_and_word(options.arguments)
    program, word = Program(workspace.built(name)), workspace.word(written)
    if options.destination and os.path.isfile(options.destination) and not is_model(options.destination):
        raise RaspError(f"{options.destination} exists, and is not a model file", hint="choose another name")
    model = _model(program, word, options)
    present(program, model, None, options)
    (tokens,) = ModelRunner(model).tokens([word])
    expected, found = program.run(tokens), model.run(tokens, precision=options.precision)
    rows = {"tokens": tokens, "interpreter": expected.tolist(), "weights": found.tolist()}
    say("", *sequence_table(rows.items()))
    _label_precision(options)
    wrong = _differences(expected, found, _TOLERANCES[options.dtype])
    say(paint(f"they differ at {counted(wrong, 'position')}", BAD) if wrong else paint("they agree", GOOD))


def _differences(expected: Any, found: Any, tolerance: float) -> int:
    if "f" in expected.dtype.kind + found.dtype.kind and {expected.dtype.kind, found.dtype.kind} <= set("bif"):
        allowed = tolerance * max(1, np.abs(expected.astype(float)).max())
        return int((~np.isclose(expected, found, rtol=0, atol=allowed)).sum())
    return sum(one != other for one, other in zip(expected.tolist(), found.tolist()))


def _model(program: Program, word: Word, options: Namespace) -> Model:
    """With no alphabet it is over the word's tokens, and where a max_len is needed it gets one."""
    alphabet = options.alphabet and list(map(_unquoted, options.alphabet))
    read = read_words([word], alphabet or program.alphabet)
    if alphabet is None and program.alphabet is None:
        alphabet = sorted(read.symbols, key=str)
    try:
        return program.compile(options.attention, options.max_len, options.dtype, alphabet)
    except RaspError:
        if options.max_len is None:
            with suppress(RaspError):
                return program.compile(options.attention, max(_TRIAL_LENGTH, len(read.codes)), options.dtype, alphabet)
        raise


def _label_precision(options: Namespace) -> None:
    if options.precision is not None:
        say(f"fixed point with {options.precision} fractional bits: outside the model's guarantee")


def _generate(workspace: Workspace, options: Namespace) -> None:
    name, written = _name_and_word(options.arguments)
    if name is not None:
        raise RaspError(f"`:generate` takes a word in quotes, not `{name}`", hint=f':generate "{name}"')
    built, word = workspace.built(), workspace.word(written)
    if built.next is None:
        raise RaspError("there is no decoder", hint="name the sequence of next tokens with `@next`")
    check(replace(built, dialect=None))
    program = Program(built)
    runner: Runner = ProgramRunner(program)
    if options.weights or options.precision is not None:
        model = program.compile(options.weights or "hard", options.max_len)
        runner = ModelRunner(model, precision=options.precision)
        _label_precision(options)
    (prompt,) = runner.tokens([word])
    steps = budget(generating.steps_of(_unquoted(options.steps)), len(prompt))
    generating.stream(runner, prompt, runner.stream(prompt, steps))


def _reload(workspace: Workspace, options: Namespace) -> None:
    path = _path(options.file) if options.file else workspace.last_loaded
    if path is None:
        raise RaspError("no file has been loaded", hint='load "FILE"')
    load(workspace, path)


def load(workspace: Workspace, path: str) -> None:
    if '"' in path or "\n" in path:
        raise RaspError("`load` cannot name a path that holds a quotation mark or a line break")
    workspace.run(f'load "{path}";')


def _save(workspace: Workspace, options: Namespace) -> None:
    path = _path(options.file)
    path += "" if os.path.splitext(path)[1] else ".rasp"
    if not workspace.session.names:
        raise RaspError("nothing is defined yet, so there is nothing to save")
    if not options.force and os.path.isfile(path) and workspace.saved.get(os.path.realpath(path)) != _stamp(path):
        raise RaspError(f"{path} exists", hint=f"to replace it: :save {options.file} --force")
    text, losses = workspace.transcript.program(workspace.whole(), workspace.examples.chosen, path)
    write_atomically(path, text.encode(errors="backslashreplace"))
    workspace.saved[os.path.realpath(path)] = _stamp(path)
    for loss in losses:
        warn(RaspError(loss), sys.stdout)
    say(f"wrote {path}")


def _stamp(path: str) -> tuple[int, int]:
    """It changes when an editor saves the file."""
    status = os.stat(path)
    return status.st_mtime_ns, status.st_size


def _reset(workspace: Workspace, _: Namespace) -> None:
    workspace.reset()
    workspace.announce_example()


def _quit(workspace: Workspace, _: Namespace) -> None:
    workspace.is_over = True


def _name_and_word(arguments: list[str], takes_word: bool = True) -> tuple[str | None, str | None]:
    words = [text for text in arguments if takes_word and text[0] in '"[']
    names = [text for text in arguments if text not in words]
    if len(words) > 1 or len(names) > 1 or not all(name.isidentifier() for name in names):
        wanted = "a name, a word in quotes, or both" if takes_word else "one name"
        raise RaspError(f"this command takes {wanted}, not `{' '.join(arguments)}`")
    return next(iter(names), None), next(iter(words), None)


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text


def _path(text: str) -> str:
    return os.path.expanduser(_unquoted(text))


def _subject(parser: Parser) -> None:
    parser.positional("arguments", "the output by default, and the running example", "NAME", nargs="*", default=[])


def _compile_options(parser: Parser) -> None:
    _subject(parser)
    compiler_options(parser)
    parser.precision()


def _generate_options(parser: Parser) -> None:
    parser.positional("arguments", "the running example by default", '"WORD"', nargs="*", default=[])
    parser.steps()
    parser.add_argument(
        "--weights", nargs="?", const="hard", choices=["hard", "softmax"], help="compile, and run those"
    )
    parser.number("--max-len", "of the model")
    parser.precision()


def _save_options(parser: Parser) -> None:
    parser.positional("file", "the program to write")
    parser.flag("--force", help="replace a file that exists")


class Command(NamedTuple):
    run: Callable[[Workspace, Namespace], None]
    add_arguments: Callable[[Parser], None]
    takes: str
    purpose: str


COMMANDS = {
    "help": Command(_help, lambda p: p.positional("topic", "a command", nargs="?"), "[COMMAND]", "This, or more"),
    "names": Command(_names, lambda p: p.flag("--all", help="built-in ones too"), "", "The names, with their types"),
    "info": Command(_info, _subject, "[NAME]", "A sequence's dialect and depth"),
    "trace": Command(_trace, _subject, '[NAME] ["WORD"]', "A row for each sequence that it reads"),
    "compile": Command(_compile, _compile_options, '[NAME] ["WORD"]', "Run its weights beside the interpreter"),
    "generate": Command(_generate, _generate_options, '["WORD"]', "Let the decoder write its chain of thought"),
    "reload": Command(_reload, lambda p: p.positional("file", "a file", nargs="?"), "", "Load the last file again"),
    "save": Command(_save, _save_options, "FILE", "Write the definitions as a program"),
    "reset": Command(_reset, lambda p: None, "", "Forget every definition and directive"),
    "quit": Command(_quit, lambda p: None, "", "Leave"),
}


def _parser(name: str) -> Parser:
    if name not in COMMANDS:
        hint = did_you_mean(f":{name}", (f":{known}" for known in COMMANDS))
        raise RaspError(f"there is no command `:{name}`", hint=hint or "`:help` lists the commands")
    parser = Parser(prog=f":{name}", description=f"{COMMANDS[name].purpose}.", allow_abbrev=False)
    COMMANDS[name].add_arguments(parser)
    return parser


def run_command(workspace: Workspace, line: str) -> None:
    name, *arguments = _ARGUMENT.findall(line.strip().removeprefix(":").removesuffix(";")) or ["help"]
    try:
        options = _parser(name).parse_intermixed_args(arguments)
    except SystemExit:  # argparse, after --help
        return
    if getattr(options, "destination", None):
        options.destination = _path(options.destination)
    with Progress("working", wanted=name != "generate"):
        COMMANDS[name].run(workspace, options)
