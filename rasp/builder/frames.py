"""The state of one running piece of a program, and the loop that runs pieces without Python's stack."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass
from types import GeneratorType
from typing import Any

from rasp.builder.limits import MAX_CALL_DEPTH, MAX_OPEN_PARTS
from rasp.builder.site import SyntaxSite, Workshop
from rasp.builder.values import Scope, Value
from rasp.errors import RaspError, Source, Span
from rasp.syntax.tree import Define, Tree

# It yields the tasks whose results it needs. A yielded value that is not a task comes straight back.
Task = Generator[Any, Value, Value]

_OUTER_CALLS_KEPT = 8
_INNER_CALLS_KEPT = 24


@dataclass(slots=True)
class Frame:
    workshop: Workshop
    scope: Scope
    source: Source
    calls: tuple[Span, ...] = ()
    depth: int = 0
    defining: Define | None = None

    def site(self, tree: Tree) -> SyntaxSite:
        return SyntaxSite(self.workshop, self.source, self.calls, tree)

    def within(self, names: dict[str, Value], defining: Define | None = None) -> Frame:
        scope = Scope(names, self.scope)
        return Frame(self.workshop, scope, self.source, self.calls, self.depth, defining or self.defining)

    def enter(self, site: SyntaxSite, scope: Scope, source: Source) -> Frame:
        """For a call or a load at `site`."""
        if self.depth >= MAX_CALL_DEPTH:
            raise site.error(
                f"calls nest deeper than the limit of {MAX_CALL_DEPTH:,}",
                "a recursion stops only at a condition on constants: one on a sequence builds both branches",
            )
        calls = self.calls[:_OUTER_CALLS_KEPT] + self.calls[_OUTER_CALLS_KEPT:][-_INNER_CALLS_KEPT:] + (site.span,)
        return Frame(self.workshop, scope, source, calls, self.depth + 1)


def finish(task: Task | Value, site: SyntaxSite) -> Value:
    """Runs a task. `site` takes the blame if the budget runs out."""
    stack: list[Task] = []
    try:
        return _drive(task, stack, site)
    finally:
        # After a refusal or Ctrl-C, the tasks tidy up now and not when they are collected.
        while stack:
            stack.pop().close()


def _drive(task: Task | Value, stack: list[Task], site: SyntaxSite) -> Value:
    budget = site.workshop.budget
    result, error = task, None
    while True:
        if type(result) is GeneratorType:
            budget.steps += 1
            if budget.steps > budget.next_check:
                budget.check(site.origin)
            if len(stack) > MAX_OPEN_PARTS:
                message = f"operators and calls nest deeper than the limit of {MAX_OPEN_PARTS:,}"
                raise site.error(message, "give the inner parts names")
            stack.append(result)
            result = None
        if not stack:
            if error is not None:
                raise error
            return result
        try:
            if error is None:
                result = stack[-1].send(result)
            else:
                thrown, error = error, None
                result = stack[-1].throw(thrown)
        except StopIteration as stop:
            stack.pop()
            result = stop.value
        except RaspError as raised:
            stack.pop()
            result, error = None, raised.with_traceback(None)
