"""`rasp run`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rasp.errors import RaspError
from rasp.files import is_model
from rasp.shell.arguments import Parser, at_most_one
from rasp.shell.display.tables import cells, json_line, quoted_word, sequence_table, verdict_word
from rasp.shell.display.terminal import DONE, VALUE, Progress, note, paint, say_all
from rasp.shell.paths import open_runner

if TYPE_CHECKING:
    from rasp.runners import Runner
    from rasp.words import Word


def add_arguments(parser: Parser) -> None:
    parser.positional("file", "a program or a model file")
    parser.words()
    parser.output()
    parser.define()


def run(options: Namespace) -> int:
    from rasp.shell.cli.word_lists import Inputs

    at_most_one(options, "verdict", "json")
    at_most_one(options, "verdict", "trace")
    if not options.words and options.inputs is None:
        _without_words(options)
        return DONE
    runner = open_runner(options.file, options.output, options)
    if runner.halt is not None and options.output is None:
        if options.verdict:
            raise RaspError("a decoder's verdict comes after generation", hint="use `rasp generate --verdict`")
        note("this is a decoder, and `run` makes one pass: `rasp generate` gives its verdict")
    inputs = Inputs(options, runner.alphabet)
    with Progress("running", wanted=not inputs.typed) as progress:
        return inputs.answer(lambda words: say_all(_lines(runner, words, options)), progress)


def _without_words(options: Namespace) -> None:
    hint = f"give a word, as in `rasp run {options.file} WORD`, or a file of words with --inputs"
    if is_model(options.file):
        raise RaspError("a model needs a word to run on", hint=hint)
    for flag in ("trace", "json", "jsonl", "verdict", "output", "precision", "integer_bits"):
        if (value := getattr(options, flag)) is not None and value is not False:
            raise RaspError(f"--{flag.replace('_', '-')} needs a word", hint=hint)
    from rasp.shell.cli.scripts import run_script

    if not run_script(options.file, options.define):
        note(f"{options.file} displays nothing: {hint}")


def _lines(runner: Runner, words: list[Word], options: Namespace) -> Iterator[str]:
    judges = runner.halt is None or options.output is not None
    for tokens, row in zip(runner.tokens(words), runner.run(words)):
        values = row.tolist()
        verdict = runner.verdict(values)
        if options.json:
            record = {"input": tokens, "output": values} | ({} if verdict is None else {"accept": verdict})
            yield json_line(
                record | ({"trace": runner.trace(tokens)} if options.trace else {}) | runner.caveat_fields()
            )
        elif options.verdict:
            if verdict is None:
                raise RaspError(f"`{runner.name}` is not Boolean, so it gives no verdict", hint="leave out --verdict")
            yield verdict_word(verdict)
        elif options.trace:
            yield from sequence_table(runner.trace(tokens).items())
            yield from [verdict_word(verdict)] if judges and verdict is not None else []
            yield from [""] if len(options.words) > 1 or options.inputs else []
        else:
            ending = f"  {verdict_word(verdict)}" if judges and verdict is not None else ""
            yield f"{runner.name}({quoted_word(tokens)}) = {paint('[' + ', '.join(cells(values)) + ']', VALUE)}{ending}"
