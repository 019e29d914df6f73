"""The word that a picture shows: as it was given, or a prompt with what a decoder generates from it."""

from __future__ import annotations

from dataclasses import dataclass

from rasp.errors import OutOfSteps, RaspError
from rasp.generation import Steps
from rasp.pictures.text import counted
from rasp.runners import Runner
from rasp.words import Atom, TokenSet, Word

MAX_TOKENS = 100_000


@dataclass(frozen=True)
class DrawnWord:
    tokens: list[Atom]
    prompt: int | None = None  # how many of the tokens were given, if the rest were generated
    note: str = ""  # on a decoder: how generation ended, or that it has not begun
    finished: bool = True  # whether the output at the last position is the answer


def drawn_word(subject: Runner, word: Word, generate: bool, steps: Steps) -> DrawnWord:
    read = subject.read([word])
    if len(read.codes) > MAX_TOKENS:
        raise RaspError(f"the word has {len(read.codes):,} tokens, and a picture holds at most {MAX_TOKENS:,}")
    tokens = read.tokens()
    if generate:
        return _continued(subject, tokens, steps)
    if subject.halt is None or tokens[-1] in TokenSet(subject.halt):
        return DrawnWord(tokens)
    note = (
        "This decoder is drawn on the word as given, and has not answered yet. "
        "To see its run, add --generate, or generate=True in Python."
    )
    return DrawnWord(tokens, note=note, finished=False)


def _continued(decoder: Runner, prompt: list[Atom], steps: Steps) -> DrawnWord:
    """A run that does not halt is drawn as far as it went, since that is where one looks for the reason."""
    tokens, finished = list(prompt), True
    try:
        for token in decoder.stream(prompt, steps):
            tokens.append(token)
            if len(tokens) > MAX_TOKENS:
                raise RaspError(
                    f"generation passed {MAX_TOKENS:,} tokens, the most that a picture holds", hint="allow fewer steps"
                )
    except OutOfSteps as error:
        ending, finished = f"{error.message}, so it has given no answer", False
    else:
        ending = f"{'halted' if decoder.halt else 'stopped'} after {counted(len(tokens) - len(prompt), 'step')}"
        if (verdict := decoder.final_verdict(tokens)) is not None:
            ending += " and accepts" if verdict else " and rejects"
    note = f"A line marks the end of the prompt, after {counted(len(prompt), 'token')}. The decoder {ending}."
    return DrawnWord(tokens, len(prompt), note, finished)
