"""Work on demand, done once, on chains far deeper than Python's stack.

A construction asks for its operands with `await`. Nothing runs concurrently: `await` only hands the new piece of work
to `Memo.run`, which keeps the waiting ones in a list. So a chain of ten thousand definitions takes no recursion.
"""

from __future__ import annotations

import types
from collections.abc import Callable, Coroutine, Generator
from typing import Any, TypeVar

from rasp.compiler.gadgets.network import Network
from rasp.compiler.provenance import Purpose
from rasp.compiler.target import NeedsStart

T = TypeVar("T")
Work = Coroutine[Any, Any, T]


@types.coroutine
def _hand_over(request: Work[Any] | NeedsStart) -> Generator[Any, Any, Any]:
    return (yield request)


class Memo:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._results: dict[object, Any] = {}

    def __contains__(self, key: object) -> bool:
        return key in self._results

    def known(self, key: object) -> Any:
        """The result, or None if that work was never asked for."""
        return self._results.get(key)

    async def get(self, key: object, purpose: Purpose, work: Callable[[], Work[T]]) -> T:
        """The registers that the work makes serve `purpose`."""
        if key not in self._results:
            network = self._network
            outer = network.purpose, network.blamed
            network.purpose, network.blamed = purpose, purpose if purpose.origin else network.blamed
            self._results[key] = await _hand_over(work())
            network.purpose, network.blamed = outer
        result: T = self._results[key]
        return result

    async def require_start(self) -> None:
        """Without a start token, the work ends here, and `run` returns `NeedsStart`."""
        if not self._network.target.start:
            await _hand_over(NeedsStart())

    def run(self, work: Work[T]) -> T | NeedsStart:
        waiting: list[Work[Any]] = [work]
        result: Any = None
        while waiting:
            try:
                request = waiting[-1].send(result)
            except StopIteration as finished:
                del waiting[-1]
                result = finished.value
                continue
            if isinstance(request, NeedsStart):
                return request
            waiting.append(request)
            result = None
        found: T = result
        return found
