"""`rasp generate`."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from rasp.errors import OutOfSteps, RaspError
from rasp.shell.arguments import Parser, at_most_one
from rasp.shell.display.tables import json_line, sequence_table, verdict_word
from rasp.shell.display.terminal import Progress, say, say_all
from rasp.shell.generating import ending, steps_of, stream
from rasp.shell.paths import open_runner

if TYPE_CHECKING:
    from rasp.runners import Runner
    from rasp.words import Atom, Word


def add_arguments(parser: Parser) -> None:
    parser.positional("file", "a decoder: a program or a model file")
    parser.words()
    parser.steps()
    parser.define()


def run(options: Namespace) -> int:
    from rasp.generation import budget
    from rasp.shell.cli.word_lists import Inputs

    at_most_one(options, "verdict", "json")
    at_most_one(options, "verdict", "trace")
    quiet = options.verdict or options.json or options.trace
    runner = open_runner(options.file, None, options)
    if runner.halt is None:
        raise RaspError(f"{options.file} is not a decoder", hint="a decoder names its next tokens with `@next`")
    if not options.words and options.inputs is None:
        raise RaspError("a decoder needs a word to start from", hint=f"as in `rasp generate {options.file} WORD`")
    steps = steps_of(options.steps)
    inputs = Inputs(options, runner.alphabet)
    # Tokens that stream to the screen are their own sign of progress.
    with Progress("generating", wanted=not inputs.typed and (quiet or not sys.stdout.isatty())) as progress:

        def answer(words: list[Word]) -> None:
            (prompt,) = runner.tokens(words)
            allowed = budget(steps, len(prompt))
            tokens = _watched(runner.stream(prompt, allowed), allowed, progress, not options.inputs)
            if quiet:
                _conclude(runner, prompt, tokens, options)
            else:
                stream(runner, prompt, tokens)

        return inputs.answer(answer, progress, one_by_one=True)


def _watched(tokens: Iterator[Atom], allowed: int, progress: Progress, has_bar: bool) -> Iterator[Atom]:
    for step, token in enumerate(tokens, 1):
        if has_bar:
            progress.text, progress.share = f"step {step:,} of at most {allowed:,}", step / allowed
        yield token


def _conclude(runner: Runner, prompt: list[Atom], tokens: Iterator[Atom], options: Namespace) -> None:
    """Prints nothing until generation has stopped."""
    record: dict[str, Any] = {"input": prompt}
    try:
        generated = list(tokens)
    except OutOfSteps as error:
        if options.json:
            say(json_line(record | {"generated": error.tokens, "halted": False} | runner.caveat_fields()))
        elif options.trace:
            say_all(sequence_table(runner.trace(prompt + error.tokens).items()))
        raise
    verdict = runner.final_verdict(prompt + generated)
    if options.json:
        record |= {"generated": generated, "halted": bool(runner.halt)}
        record |= {} if verdict is None else {"accept": verdict}
        record |= {"trace": runner.trace(prompt + generated)} if options.trace else {}
        say(json_line(record | runner.caveat_fields()))
    elif options.trace:
        say(*sequence_table(runner.trace(prompt + generated).items()), ending(runner, generated, verdict))
    else:
        say(ending(runner, generated, None) if verdict is None else verdict_word(verdict))
