"""Which statement read which definition, so that a redefinition can say what it leaves behind.

After `x = 1; y = x + 1; x = 2` the name `x` has had two *versions*, and the *step* that made `y` read the first. The
builder reports each read and each binding as it happens, so one inside a function or a loop counts for the statement
that ran it. The statements of a loaded file are steps too, and the `load` hands their versions on to the REPL.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from rasp.builder.builtins import LAST_VALUE, OUT
from rasp.builder.statements import declared_symbol
from rasp.builder.values import Scope, Selector, Sop, Value
from rasp.errors import Origin, Source
from rasp.graph.nodes import walk
from rasp.shell.repl.sameness import free_names, same
from rasp.syntax import tree


@dataclass(eq=False)
class Version:
    name: str
    value: Value
    step: Step | None  # None for a built-in name
    readers: list[Step] = field(default_factory=list)
    is_counter: bool = False  # of a loop


@dataclass(eq=False)
class Step:
    """A statement at the top level of the REPL or of a loaded file."""

    statement: tree.Statement
    source: Source
    scope: Scope
    reads: dict[str, Version] = field(default_factory=dict)
    writes: dict[str, Version] = field(default_factory=dict)
    own_reads: set[str] = field(default_factory=set)  # what a loop reads after binding it itself
    late_reads: set[str] = field(default_factory=set)  # those of `reads` that a file's function makes when it is called
    calls_early: bool = False  # it called a function that read a name which the file changed afterwards
    is_redone: bool = False  # `:rebuild` has run it again

    @property
    def is_formula(self) -> bool:
        return isinstance(self.statement, tree.Define) and not self.statement.name.name


class LeftBehind(NamedTuple):
    """The names that are built on an old version of one name."""

    movable: list[str]
    fixed: list[str]  # the new version is made from them, or a loop made them together with the old one
    is_circular: bool  # the first of those two


class History:
    """The `Watcher` of the REPL's session."""

    def __init__(self) -> None:
        self.typed: list[Step] = []
        self.current: dict[str, Version] = {}
        self.old: dict[str, list[Version]] = {}  # replaced at the REPL, and perhaps still built upon
        self.offered: set[str] = set()  # the redefined names for which a rebuild was offered, and has not been made
        self._open: list[tuple[Step, dict[str, Version]]] = []  # the typed step, then one for each open file
        self._by_origin: dict[Origin, Version] = {}
        self._new_steps: list[Step] = []
        self._replaced: list[Version] = []

    def begins(self, statement: tree.Statement, source: Source, scope: Scope, loads: int) -> None:
        # A library is one step, and so is a loop or a call with a `load` inside.
        if loads and (source.library or loads > len(self._open) or not self._is_load(loads - 1)):
            return
        self._close_from(loads + 1)
        names = self._close() if loads < len(self._open) else {} if loads else self.current
        self._open.append((Step(statement, source, scope), names))

    def reads(self, name: str, source: Source, scope: Scope) -> None:
        if not self._open or source.library:
            return
        step, names = self._open[-1]
        if scope is step.scope and source is not step.source:
            return  # a directive, which is read again after every statement
        if name == OUT and not scope.holder(OUT):
            name = LAST_VALUE
        inner: Scope | None = scope
        while inner is not step.scope:
            if inner is None or name in inner.names:
                return  # a local name, or one of another file
            inner = inner.parent
        if name in step.writes:
            step.own_reads.add(name)
        elif name not in step.reads:
            step.reads[name] = _version(name, names, step.scope)

    def binds(self, name: str, origin: Origin, scope: Scope) -> None:
        depth = next((depth for depth, (step, _) in enumerate(self._open) if step.scope is scope), None)
        if depth is None:
            return
        self._close_from(depth + 1)
        step, _ = self._open[depth]
        version = self._by_origin.get(origin) if self._is_load(depth) else None
        if version is None or version.value is not scope.names[name]:
            is_counter = any(loop.start < origin.span.start < loop.over.start for loop in _loops(step.statement))
            version = self._by_origin[origin] = Version(name, scope.names[name], step, is_counter=is_counter)
        step.writes[name] = version

    def end(self, finished: int, before: int) -> None:
        """A text has stopped after that many statements. `before` was the number of typed steps when it began."""
        if self._open and len(self.typed) - before < finished:
            self._close_from(0)
        elif self._open:
            step, _ = self._open[0]
            # The statement is undone, except that in `a, True = 1, 2` the name `a` stays bound.
            for name, version in step.writes.items():
                if step.scope.names.get(name) is version.value is not getattr(self.current.get(name), "value", None):
                    self.current[name] = Version(name, version.value, None)
        self._open.clear()
        self._by_origin.clear()

    def _is_load(self, depth: int) -> bool:
        return isinstance(self._open[depth][0].statement, tree.Load)

    def _close_from(self, depth: int) -> None:
        while len(self._open) > depth:
            scope, is_file = self._open[-1][0].scope, len(self._open) > 1
            names = self._close()
            for step in self._new_steps if is_file else ():
                if step.scope is scope:
                    _bind_functions(step, names)

    def _close(self) -> dict[str, Version]:
        step, names = self._open.pop()
        statement, last = step.statement, step.scope.names.get(LAST_VALUE)
        shows = isinstance(statement, tree.Show | tree.Assign | tree.Define) and not declared_symbol(statement)
        if shows or last is not getattr(names.get(LAST_VALUE), "value", None):
            step.writes[LAST_VALUE] = Version(LAST_VALUE, last, step)
        if names is self.current:
            self.typed.append(step)
            self._replaced += [names[name] for name in step.writes if name in names and name != LAST_VALUE]
        names |= step.writes
        self._new_steps.append(step)
        return names

    @contextmanager
    def undone_on_failure(self) -> Iterator[None]:
        count, current = len(self.typed), dict(self.current)
        try:
            yield
        except BaseException:
            del self.typed[count:]
            self.current, self._new_steps, self._replaced = current, [], []
            raise

    def settle(self, ignored: Collection[Version] = ()) -> dict[str, LeftBehind]:
        """Takes in the steps since the last call, and says what their redefinitions leave behind."""
        for step in self._new_steps:
            for version in step.reads.values():
                version.readers.append(step)
        replaced = [version for version in self._replaced if version not in ignored and not version.is_counter]
        self._new_steps, self._replaced = [], []
        for version in replaced:
            self.old.setdefault(version.name, []).append(version)
        names = dict.fromkeys(version.name for version in replaced)
        for name in names:
            self._merge_equal_versions(name)
        found = {name: left for name in names if (left := self._left_behind(name)).movable or left.fixed}
        for name in names.keys() - found:
            del self.old[name]
        return found

    def waiting(self) -> dict[str, list[str]]:
        """For each redefined name, the names that a rebuild would move to its new version."""
        offered = (name for name in self.old if name in self.offered)
        return {name: movable for name in offered if (movable := self._left_behind(name).movable)}

    def _merge_equal_versions(self, name: str) -> None:
        """A definition that is given again, as by `:reload`, takes over the readers of its earlier self."""
        new = self.current[name]
        equal = [version for version in self.old[name] if same(version.value, new.value)]
        ingredients = set(made_from([new.step])) if any(version.readers for version in equal) else set()
        for version in equal:
            self.old[name].remove(version)
            for reader in version.readers:
                if reader not in ingredients:
                    reader.reads[name] = new
                    new.readers.append(reader)
            version.readers = [reader for reader in version.readers if reader in ingredients]

    def _left_behind(self, name: str) -> LeftBehind:
        new = self.current[name].step
        readers = [reader for version in self.old[name] for reader in version.readers if reader is not new]
        ingredients = set(made_from([new])) if readers else set()
        made_now = new.writes if new else {}
        movable = self._built_on([reader for reader in readers if reader not in ingredients], name)
        fixed = [reader for reader in readers if reader in ingredients]
        is_circular = bool(fixed)
        if not (new and isinstance(new.statement, tree.For)):  # loops often share a name for what they work on
            sequences = (version for version in self.old[name] if isinstance(version.value, Sop | Selector))
            fixed += [version.step for version in sequences if version.step and name in version.step.own_reads]
        stuck = [other for other in self._built_on(fixed, name) if other not in movable and other not in made_now]
        return LeftBehind(movable, stuck, is_circular)

    def _built_on(self, steps: list[Step], name: str) -> list[str]:
        """The names in scope that these steps made, or that are made from those by another way than through `name`."""

        def made(step: Step) -> list[Version]:
            return [version for version in step.writes.values() if version.name != name]

        reached = walk(steps[::-1], inputs=lambda step: [r for version in made(step) for r in version.readers[::-1]])
        versions = [version for step in reversed(list(reached)) for version in made(step)]
        return [
            version.name
            for version in versions
            if self.current.get(version.name) is version and version.name != LAST_VALUE and not version.is_counter
        ]

    def unused(self, may_go: Callable[[Step], bool]) -> list[Step]:
        """Those typed steps that may go, and that neither a name in scope nor a step that stays is made from."""
        in_scope = [version.step for name, version in self.current.items() if name != LAST_VALUE]
        used = set(made_from([*in_scope, *(step for step in self.typed if not may_go(step))]))
        return [step for step in self.typed if step not in used]


def made_from(
    steps: Iterable[Step | None], reads: Callable[[Step], dict[str, Version]] = lambda step: step.reads
) -> Iterator[Step]:
    """The steps, each after all that it is made from."""
    return walk(filter(None, steps), inputs=lambda step: [read.step for read in reads(step).values() if read.step])


def _version(name: str, names: dict[str, Version], scope: Scope) -> Version:
    if name not in names:
        holder = scope.holder(name)
        names[name] = Version(name, holder and holder.names[name], None)
    return names[name]


def _loops(statement: tree.Statement) -> Iterator[tree.For]:
    pending = [statement]
    while pending:
        if isinstance(loop := pending.pop(), tree.For):
            yield loop
            pending += loop.body


def _bind_functions(step: Step, names: dict[str, Version]) -> None:
    """When a file ends, its functions are tied for good to its last versions, so they count as reading those."""
    parts = list(tree.parts(step.statement))
    mentioned = {LAST_VALUE, *(part.name for part in parts if isinstance(part, tree.Name))}
    through_calls = [name for name in step.reads if name not in mentioned]
    step.calls_early = any(step.reads[name] is not names[name] for name in through_calls)
    for name in () if step.calls_early else through_calls:
        del step.reads[name]  # the function reads it, and the step reads the function
    for function in (part for part in parts if isinstance(part, tree.Def)):
        for name in sorted(free_names(function) - step.reads.keys()):
            if step.scope.holder(name):
                step.reads[name] = _version(name, names, step.scope)
                step.late_reads.add(name)
