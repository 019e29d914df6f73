"""How much work building a program may take."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rasp.errors import Origin, RaspError
from rasp.graph.graph import Graph

MAX_STEPS = 2_000_000  # an operator, a call, a statement or a turn of a loop is a step
MAX_CALL_DEPTH = 5_000
MAX_OPEN_PARTS = 200_000  # operators, calls and statements that wait for a result
MAX_ITEMS = 2_000_000  # in one list
MAX_TOTAL_ITEMS = 12_000_000  # ever made; eight characters, or 64 bits of an integer, count as an item
MAX_NODES = 250_000
OPERATOR_STEPS, ATTENTION_STEPS = 3, 15  # making a node takes longer than a step of arithmetic
FORECAST_AFTER = 100_000  # steps of one statement, which take about as long as a forecast can
LONG_LOOP = 5_000  # turns, from which a loop's operations are foreseen


class BuildBudget:
    def __init__(self, graph: Graph) -> None:
        self.steps = 0
        self.next_check = MAX_STEPS  # once there are more steps, call `check`
        self._foreseen: Callable[[], int] = lambda: 0
        self._items = 0
        self._graph = graph
        self._most_nodes = len(graph) + MAX_NODES

    @property
    def spent(self) -> bool:
        return self.steps > MAX_STEPS or len(self._graph) > self._most_nodes

    @contextmanager
    def expecting(self, least_steps: Callable[[], int]) -> Iterator[None]:
        """Around a statement. If it turns out long, `least_steps` is asked what it is sure to take in all."""
        start = self.steps
        self._foreseen, self.next_check = lambda: start + least_steps(), min(start + FORECAST_AFTER, MAX_STEPS)
        try:
            yield
        finally:
            self.next_check = MAX_STEPS

    def check(self, origin: Origin) -> None:
        self.next_check = MAX_STEPS
        if self.steps <= MAX_STEPS and self._foreseen() > MAX_STEPS:
            self.steps = MAX_STEPS + 1
        if self.steps > MAX_STEPS:
            raise self.refusal(origin)

    def require_room(self, least_nodes: int, origin: Origin) -> None:
        """For a number that the whole graph is sure to reach."""
        if least_nodes > self._most_nodes:
            raise self.refusal(origin)

    def refusal(self, origin: Origin) -> RaspError:
        hint = "look for a loop or a recursion that runs away"
        if self.steps > MAX_STEPS:
            return RaspError(f"building the program takes more than the limit of {MAX_STEPS:,} steps", origin, hint)
        return RaspError(f"the program has more than the limit of {MAX_NODES:,} operations", origin, hint)

    def allocate(self, items: int, origin: Origin) -> None:
        """Call it before making the list."""
        if items > MAX_ITEMS:
            message = f"the list would be longer than the limit of {MAX_ITEMS:,} items"
            raise RaspError(message, origin, "lists are made in full; for the positions of a word, use `indices`")
        self._items += max(items, 0)
        if self._items > MAX_TOTAL_ITEMS:
            message = f"the program's lists, dicts and strings pass the limit of {MAX_TOTAL_ITEMS:,} items in all"
            raise RaspError(message, origin, "make a large table once, outside loops and functions")
