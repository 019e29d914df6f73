"""Gives questions to worker processes, and ends a worker whose answer is overdue.

A document has one question running at a time, so a slow program delays only itself. Most answers take milliseconds,
and then a single worker serves every document.
"""

from __future__ import annotations

import asyncio
import os
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from collections import defaultdict
from contextlib import suppress
from typing import Any

from rasp.shell.lsp.worker import HEADER_BYTES, Failure, Question

_MOST_WORKERS = 4
# Seconds that an answer still gets once it is out of date. Waiting a little is cheaper than starting a new worker,
# and an editor does use the completions that it asked for two keystrokes ago.
_GRACE = 1.5


class Pool:
    def __init__(self, time_limit: float) -> None:
        self._time_limit = time_limit
        self._idle: list[Process] = []
        self._places = asyncio.Semaphore(_MOST_WORKERS)
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._jobs: dict[asyncio.Task[Any], tuple[str, asyncio.Timeout]] = {}

    async def ask(self, question: Question) -> Any:
        """The answer, or a `Failure`."""
        deadline = asyncio.timeout(None)
        job = asyncio.create_task(self._run(question, deadline))
        self._jobs[job] = question.snapshot.path, deadline
        job.add_done_callback(self._jobs.pop)
        try:
            return await asyncio.shield(job)
        except asyncio.CancelledError:
            _shorten(deadline, _GRACE)
            raise

    def outdate(self, path: str) -> None:
        """The questions so far about that document are about an old text."""
        for asked_about, deadline in self._jobs.values():
            if asked_about == path:
                _shorten(deadline, _GRACE)

    async def close(self) -> None:
        for job in self._jobs:
            job.cancel()
        await asyncio.gather(*self._jobs, return_exceptions=True)
        while self._idle:
            await _end(self._idle.pop())

    async def _run(self, question: Question, deadline: asyncio.Timeout) -> Any:
        try:
            async with deadline, self._turns[question.snapshot.path], self._places:
                _shorten(deadline, self._time_limit)
                return await self._exchange(question)
        except TimeoutError:
            message = f"this takes longer than the editor's limit of {self._time_limit:g} seconds"
            return Failure(message, "look for a loop that runs away; `rasp check` has no limit of time")
        except (EOFError, OSError):
            return Failure("the process that checks this program has died", "it may have run out of memory")

    async def _exchange(self, question: Question) -> Any:
        self._idle = [worker for worker in self._idle if worker.returncode is None]
        worker = self._idle.pop() if self._idle else await _start()
        assert worker.stdin and worker.stdout
        try:
            worker.stdin.write(pickle.dumps(question))
            size = int.from_bytes(await worker.stdout.readexactly(HEADER_BYTES))
            answer = await worker.stdout.readexactly(size)
        except BaseException:
            await _end(worker)
            raise
        self._idle.append(worker)
        return pickle.loads(answer)


def _shorten(deadline: asyncio.Timeout, seconds: float) -> None:
    when = asyncio.get_running_loop().time() + seconds
    with suppress(RuntimeError):  # The job has ended, or has not begun.
        deadline.reschedule(min(when, deadline.when() or when))


async def _start() -> Process:
    # -P keeps the folder being edited off the module path: a `numpy.py` in it must not run.
    command = [sys.executable, "-P", "-c", "from rasp.shell.lsp.worker import work; work()"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE, env=environment)


async def _end(worker: Process) -> None:
    with suppress(ProcessLookupError):
        worker.kill()
    await worker.communicate()
