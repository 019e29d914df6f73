"""`:compile`."""

from __future__ import annotations

import os
from argparse import Namespace
from contextlib import suppress

from rasp.errors import RaspError
from rasp.files import is_model
from rasp.model import Model
from rasp.program import Program
from rasp.runners import runner_of
from rasp.runners.agreement import differing, widest_gap
from rasp.shell.arguments import Parser, given
from rasp.shell.compiling import compiler_options, present
from rasp.shell.display.tables import counted, sequence_table
from rasp.shell.display.terminal import BAD, GOOD, paint, say
from rasp.shell.repl.operands import add_name_and_word, name_and_word
from rasp.shell.repl.workspace import Workspace
from rasp.words import Word, read_words

_TRIAL_LENGTH = 32  # the max_len of a model that needs one


def add_arguments(parser: Parser) -> None:
    add_name_and_word(parser)
    compiler_options(parser)
    parser.alphabet()
    parser.max_states()
    parser.precision()


def run(workspace: Workspace, options: Namespace) -> None:
    name, word = name_and_word(workspace, options.arguments)
    program = Program(workspace.built(name))
    if options.destination and os.path.isfile(options.destination) and not is_model(options.destination):
        raise RaspError(f"{options.destination} exists, and is not a model file", hint="choose another name")
    model = _model(program, word, options)
    present(model, program, None, options)
    weights = runner_of(model).in_fixed_point(options.precision, options.integer_bits)
    (tokens,) = weights.tokens([word])
    expected, found = program.run(tokens), weights.run([tokens])[0]
    rows = {"tokens": tokens, "interpreter": expected.tolist(), "weights": found.tolist()}
    say("", *sequence_table(rows.items()))
    say(*weights.caveats())
    wrong = len(differing(expected.tolist(), found.tolist(), weights))
    if wrong:
        say(paint(f"they differ at {counted(wrong, 'position')}", BAD))
    else:
        gap = widest_gap(expected.tolist(), found.tolist())
        say(paint(f"they agree to within {gap}" if gap else "they agree", GOOD))


def _model(program: Program, word: Word, options: Namespace) -> Model:
    """Compiles for a quick look: the word's tokens stand in for a missing alphabet, and a needed max_len is chosen."""
    alphabet = options.alphabet
    read = read_words([word], alphabet) if alphabet else runner_of(program).read([word])
    if alphabet is None and program.alphabet is None:
        alphabet = sorted(read.symbols, key=str)
    asked = given(options, "attention", "dtype", "style", "seed", "width")
    try:
        return program.compile(max_len=options.max_len, alphabet=alphabet, **asked)
    except RaspError:
        if options.max_len is None:
            with suppress(RaspError):
                return program.compile(max_len=max(_TRIAL_LENGTH, len(read.codes)), alphabet=alphabet, **asked)
        raise
