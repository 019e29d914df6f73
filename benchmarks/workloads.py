"""The programs and the words that are measured. Every word is the same in every run."""

from __future__ import annotations

import random
from collections.abc import Sequence
from pathlib import Path

import rasp

ROOT = Path(__file__).resolve().parent.parent
LETTERS = "abcde"


def example(name: str) -> rasp.Program:
    return rasp.load(ROOT / "examples" / f"{name}.rasp")


def compared_path(name: str) -> Path:
    """Our text of one of the programs of Tracr's library."""
    return ROOT / "benchmarks" / "programs" / f"{name}.rasp"


def random_word(length: int, alphabet: Sequence[object] = LETTERS, seed: int = 0) -> str:
    return "".join(random.Random(seed).choices([str(symbol) for symbol in alphabet], k=length))


def balanced_word(length: int, pairs: Sequence[str] = ("()",), deepest: int | None = None) -> str:
    """A random walk that ends at depth 0, so that no program can stop early."""
    rng = random.Random(0)
    word: list[str] = []
    closers: list[str] = []
    for left in range(length, 0, -1):
        if closers and (len(closers) in (left, deepest) or rng.random() < 0.5):
            word.append(closers.pop())
        else:
            opener, closer = rng.choice(pairs)
            word.append(opener)
            closers.append(closer)
    return "".join(word)


def word_for(name: str, length: int) -> str:
    """For `example(name)`."""
    match name:
        case "dyck1":
            return balanced_word(length)
        case "dyck_depth2":
            return balanced_word(length, deepest=2)
        case "dyck2":
            return balanced_word(length, ["()", "[]"])
        case "classic/dyck_k":
            return balanced_word(length, ["()", "[]", "{}"])
        case "recall":
            return random_word(length, "abc123")
    return random_word(length)
