"""Brings what a redefinition left behind up to date, by running its statements again as if they were typed now.

Before a statement runs again, each name that it read must hold what it held then, or its rebuilt or redefined self. If
the name has been used for something else since, the statement that gave the value runs first, and the name is put back
at the end. Since nothing happens but statements, the transcript remains a program that means what the REPL shows.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from rasp.builder.builtins import LAST_VALUE, OUT
from rasp.builder.values import Function, Value
from rasp.errors import RaspError, Source, Span
from rasp.shell.repl.history import History, Step, Version, made_from
from rasp.shell.repl.sameness import same
from rasp.syntax import cr, tree

TRAILING_COMMENT = re.compile(r"[ \t]*;?[ \t]*(#.*)")
_TRIES_PER_STEP = 20  # beyond these, two statements keep taking a name from each other


class Rebuild:
    """`run` takes a text and whether it is a formula. The caller undoes everything if `carry_out` fails."""

    def __init__(self, history: History, redefined: Iterable[str], run: Callable[[Source, bool], None]) -> None:
        self._history, self._run = history, run
        self._goal = {name: version for name, version in history.current.items() if name != LAST_VALUE}
        self._scope = history.typed[-1].scope
        self._redirected: dict[Step, dict[str, Version]] = {}
        self._again: dict[Step, Step] = {}
        self.passing: set[Version] = set()  # made on the way, and no redefinition of the user's
        for name in redefined:
            self._redirect(name)
        self._order = list(made_from((version.step for version in self._goal.values()), self._reads))
        self.stale = self._find_stale()
        self._tries_left = _TRIES_PER_STEP * len(self._order)

    def _reads(self, step: Step) -> dict[str, Version]:
        return step.reads | self._redirected.get(step, {})

    def _redirect(self, name: str) -> None:
        new = self._goal[name]
        ingredients = set(made_from([new.step], self._reads))
        for version in self._history.old[name]:
            for reader in version.readers:
                if reader not in ingredients:
                    self._redirected.setdefault(reader, {})[name] = new

    def _find_stale(self) -> set[Step]:
        stale, count = self._redirected.keys() & self._order, -1
        while count != len(stale):  # more than one pass, since a file's functions may call each other
            count = len(stale)
            for step in self._order:
                reads = self._reads(step).values()
                if any(read.step in stale for read in reads):
                    stale.add(step)
                if step.calls_early and step in stale:
                    # Left in the file, its functions would read the file's last versions, not those of that moment.
                    stale.update(read.step for read in reads if read.step and isinstance(read.value, Function))
        return stale

    def carry_out(self) -> list[str]:
        """Returns the names that were built again."""
        names = [
            name
            for step in self._order
            if step in self.stale
            for name, version in step.writes.items()
            if self._goal.get(name) is version and not version.is_counter
        ]
        wanted = {name: self._goal[name] for name in names} | self._goal
        count = -1
        while count != len(self._history.typed):  # putting one name back may take another away
            count = len(self._history.typed)
            for version in self._with_late_reads(wanted):
                self._bring(version)
        return names

    def _with_late_reads(self, given: dict[str, Version], may_differ: bool = False) -> list[Version]:
        """A file's function that is defined again at the REPL needs the names that it reads there too."""
        wanted, pending = dict(given), list(given.values())
        while pending:
            version = pending.pop()
            step = version.step
            if not (step and step.late_reads and (step in self._again or not self._is_bound(version))):
                continue
            for name in sorted(step.late_reads):
                read = self._reads(step)[name]
                if name not in wanted:
                    wanted[name] = read
                    pending.append(read)
                elif not (may_differ or same(wanted[name].value, read.value)):
                    raise _refusal(step, f"its `{name}` is not the `{name}` of the REPL")
        # Every statement changes `out`, so that comes last.
        return sorted(wanted.values(), key=lambda version: version.name == LAST_VALUE)

    def _is_bound(self, version: Version) -> bool:
        holder = self._scope.holder(version.name)
        return self._is_rebuilt(version, holder and holder.names[version.name])

    def _is_rebuilt(self, version: Version, value: Value) -> bool:
        """Whether the value is what that version should be by now."""
        if version.step in self._again:
            fresh = self._again[version.step].writes.get(version.name)
            return fresh is None or same(value, fresh.value)  # a loop that now takes no turn binds nothing
        return version.step not in self.stale and same(value, version.value)

    def _bring(self, wanted: Version) -> None:
        pending: list[tuple[Version, Step | None]] = [(wanted, None)]
        while pending:
            version, reader = pending[-1]
            if self._is_bound(version):
                pending.pop()
                continue
            if (step := version.step) is None:
                raise _refusal(reader, f"it needs an earlier `{version.name}`, which no statement gives back")
            self._tries_left -= 1
            if self._tries_left < 0:
                raise _refusal(reader or step, f"it needs `{version.name}` to mean two things at once")
            early = {name: read for name, read in self._reads(step).items() if name not in step.late_reads}
            if missing := [read for read in self._with_late_reads(early, step.calls_early) if not self._is_bound(read)]:
                pending += [(read, step) for read in reversed(missing)]
            else:
                self._run_again(step)

    def _run_again(self, step: Step) -> None:
        if LAST_VALUE in step.reads and self._scope.holder(OUT):
            raise _refusal(step, "it read `out`, which now names a sequence")
        self._run(_alone(step), step.is_formula)
        again = self._history.typed[-1]
        for name, version in step.writes.items():
            if name in again.writes and version not in (self._goal.get(name), *self._history.old.get(name, ())):
                self.passing.add(again.writes[name])
        # A redefined function may read names that the old one did not, and those may still be waiting for their turn.
        too_early = {
            name: self._goal[name]
            for name in (again.reads.keys() - step.reads.keys()) & self._goal.keys()
            if not self._is_rebuilt(self._goal[name], again.reads[name].value)
            and step not in made_from([self._goal[name].step], self._reads)
        }
        if too_early:
            self._redirected.setdefault(step, {}).update(too_early)
            again.is_redone = True
        elif step in self.stale or step.late_reads:
            self._again[step] = again


def _alone(step: Step) -> Source:
    """The statement with its comment, on its own line and column, so that an error in it points into its file."""
    source, statement = step.source, step.statement
    span = Span(source, statement.start, statement.end)
    if cr.is_cr(source):
        hint = f"load it in our notation, which `rasp convert {source.name} -o FILE.rasp` writes"
        raise RaspError("a line of a .cr file cannot be run again by itself", span, hint)
    end = "" if isinstance(statement, tree.Def | tree.For) else ";"
    comment = TRAILING_COMMENT.match(source.text, statement.end)
    text = "\n" * (span.line - 1) + " " * (span.column - 1) + span.text + end + (f"  {comment[1]}" if comment else "")
    return Source(source.name, text)


def _refusal(step: Step | None, reason: str) -> RaspError:
    place = Span(step.source, step.statement.start, step.statement.end) if step else None
    hint = "type the definitions again, with a name of its own for each value"
    return RaspError(f"this cannot be run again: {reason}", place, hint)
