"""The process in which the language server builds programs, so that it can end one that takes too long.

It reads pickled questions from its standard input. Each answer is a pickle, after eight bytes that give its size.
"""

from __future__ import annotations

import pickle
import signal
import sys
import threading
import traceback
from dataclasses import dataclass, field
from functools import lru_cache
from queue import SimpleQueue

from rasp.editor.analysis import Analysis
from rasp.syntax.storage import DISK, Buffers

HEADER_BYTES = 8
_ANALYSES_KEPT = 4


@dataclass(frozen=True)
class Snapshot:
    """A document at one moment. `revision` is new whenever its text, or a file that it may load, has changed."""

    revision: int
    path: str
    text: str = field(compare=False)
    buffers: dict[str, str] = field(compare=False)
    encoding: str


@dataclass(frozen=True)
class Question:
    snapshot: Snapshot
    member: str  # of `Analysis`
    position: tuple[int, int] | None = None


@dataclass(frozen=True)
class Failure:
    """Why a question has no answer."""

    message: str
    hint: str


@lru_cache(_ANALYSES_KEPT)
def _analysis(snapshot: Snapshot) -> Analysis:
    return Analysis(snapshot.text, snapshot.path, Buffers(snapshot.buffers, DISK), snapshot.encoding)


def _answer(question: Question) -> object:
    try:
        member = getattr(_analysis(question.snapshot), question.member)
        return member if question.position is None else member(*question.position)
    except MemoryError:
        return Failure("ran out of memory", "try a shorter running example")
    except Exception as error:
        traceback.print_exc()
        return Failure(f"this is a bug in rasp: {error!r}", "the language server's log has the traceback")


def _listen(questions: SimpleQueue[Question]) -> None:
    """The input ends when the server does, however it died. The work in hand is then of use to nobody."""
    try:
        while True:
            questions.put(pickle.load(sys.stdin.buffer))
    except (EOFError, pickle.UnpicklingError):
        signal.raise_signal(signal.SIGTERM)


def work() -> None:
    questions: SimpleQueue[Question] = SimpleQueue()
    threading.Thread(target=_listen, args=(questions,), daemon=True).start()
    while True:
        answer = pickle.dumps(_answer(questions.get()))
        sys.stdout.buffer.write(len(answer).to_bytes(HEADER_BYTES) + answer)
        sys.stdout.buffer.flush()
