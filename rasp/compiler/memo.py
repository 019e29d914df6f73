"""Work on demand, done once, on chains far deeper than Python's stack."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from rasp.compiler.network import Network
from rasp.compiler.target import Site

T = TypeVar("T")
_MAX_DEPTH = 30


class _Postponed(Exception):
    def __init__(self, task: Callable[[], object]) -> None:
        self.task = task


class Memo:
    """Work that is asked for too deep down is done first, from the top, and then what asked for it starts again."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._results: dict[object, Any] = {}
        self._depth = 0

    def __contains__(self, key: object) -> bool:
        return key in self._results

    def known(self, key: object) -> Any:
        """The result, or None if that work was never asked for."""
        return self._results.get(key)

    def get(self, key: object, site: Site, work: Callable[[], T]) -> T:
        if key not in self._results:
            if self._depth >= _MAX_DEPTH:
                raise _Postponed(lambda: self.get(key, site, work))
            network = self._network
            outer = network.site, network.blamed
            network.site, network.blamed = site, site if site.origin else network.blamed
            self._depth += 1
            try:
                self._results[key] = work()
            finally:
                self._depth -= 1
                network.site, network.blamed = outer
        result: T = self._results[key]
        return result

    def run(self, site: Site, work: Callable[[], T]) -> T:
        tasks: list[Callable[[], object]] = [lambda: self.get(work, site, work)]
        while tasks:
            try:
                tasks[-1]()
                tasks.pop()
            except _Postponed as postponed:
                tasks.append(postponed.task)
        return self.get(work, site, work)
