"""What `rasp generate` and the REPL's `:generate` share."""

from __future__ import annotations

from argparse import ArgumentTypeError
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rasp.shell.arguments import whole_number
from rasp.shell.display.tables import cell, counted, verdict_word
from rasp.shell.display.terminal import say, write

if TYPE_CHECKING:
    from rasp.generation import Steps
    from rasp.runners import Runner
    from rasp.words import Atom


def steps_of(text: str) -> Steps:
    try:
        return whole_number(text)
    except ArgumentTypeError:
        return text


def stream(runner: Runner, prompt: list[Atom], tokens: Iterator[Atom]) -> None:
    """Prints each token as it comes, then how generation ended."""
    generated: list[Atom] = []
    try:
        for token in tokens:
            write(f" {cell(token)}" if generated else cell(token))
            generated.append(token)
    finally:
        if generated:
            write("\n")
    say(ending(runner, generated, runner.final_verdict(prompt + generated)))


def ending(runner: Runner, generated: list[Atom], verdict: bool | None) -> str:
    how = f"{'halted' if runner.halt else 'stopped'} after {counted(len(generated), 'step')}"
    return how if verdict is None else f"{how}: {verdict_word(verdict)}"
