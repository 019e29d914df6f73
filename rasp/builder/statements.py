"""Runs statements, and keeps the record of what they bound."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rasp.builder import containers, loading
from rasp.builder.builtins import LAST_VALUE, OUT
from rasp.builder.events import Bound, Commanded, Drawn, Event, Loaded, Loading, Shown
from rasp.builder.expressions import Expressions
from rasp.builder.forecast import forecast, least_operations
from rasp.builder.frames import Frame, Task
from rasp.builder.limits import LONG_LOOP
from rasp.builder.names import require_bindable, symbol_of, usable_names
from rasp.builder.positions import aligned, positioned
from rasp.builder.values import At, Function, Scope, Sop, Value, noun
from rasp.errors import Origin, Span
from rasp.graph.built import Binding
from rasp.syntax import tree
from rasp.syntax.cr import is_cr
from rasp.syntax.precedence import precedence_warnings

_LOAD_STEPS = 20  # for each file that is open


@dataclass(eq=False)
class File:
    """The top level of a file, or of the REPL."""

    frame: Frame
    bound: dict[str, Bound] = field(default_factory=dict)  # in the order of their last bindings
    listed: set[str] = field(default_factory=set)  # last bound outside any loop
    directives: list[tuple[Frame, tree.Directive]] = field(default_factory=list)
    symbols: list[str] = field(default_factory=list)  # from bare lines such as Q_a(i)
    counters: set[str] = field(default_factory=set)  # last bound as the variable of a loop
    loops: int = 0

    def copy(self) -> File:
        records = dict(self.bound), set(self.listed), list(self.directives), list(self.symbols), set(self.counters)
        return File(self.frame, *records)


def is_exit(statement: tree.Statement) -> bool:
    return isinstance(statement, tree.Command) and statement.words == ("exit",)


def declared_symbol(statement: tree.Statement) -> tree.Name | None:
    """The name in a bare line such as `Q_a(i)`."""
    match statement:
        case tree.Show(value=tree.Call(function=tree.Name() as name, arguments=(tree.Name(name="i" | "j"),))):
            return name if symbol_of(name) else None
    return None


class Statements(Expressions):
    def __init__(self, predefined: Scope) -> None:
        super().__init__()
        self.predefined = predefined
        self.files: list[File] = []  # the one that is run, then those being loaded
        self.bindings: list[Binding] = []
        self.listen: Callable[[Event], None] = lambda event: None
        self.last_loaded: File | None = None
        self.loaded_names: set[tuple[str, Span]] = set()  # each with the `load` that bound it
        self._rules[tree.Predefined] = lambda _, name: predefined.names[name.name]
        self._actions: dict[type, Callable[[Frame, Any], Task | None]] = {
            tree.Show: self._show,
            tree.Assign: self._assign,
            tree.Define: self._define,
            tree.Def: self._def,
            tree.For: self._for,
            tree.Load: self._load,
            tree.Draw: self._draw,
            tree.Directive: self._directive,
            tree.Command: self._command,
        }

    def block(self, frame: Frame, statements: Sequence[tree.Statement]) -> Task:
        for statement in statements:
            if is_exit(statement) and len(self.files) > 1:
                return
            if frame.workshop.watcher and frame is self.files[-1].frame and not self.files[-1].loops:
                frame.workshop.watcher.begins(statement, frame.source, frame.scope, len(self.files) - 1)
            # A file that is loaded inside a call may be cut short by a fault, in a branch that few positions take.
            if frame is self.files[-1].frame and not self.files[-1].loops and frame.depth < len(self.files):
                with frame.workshop.budget.expecting(forecast(statement, frame.scope)):
                    yield self._actions[type(statement)](frame, statement)
            else:
                yield self._actions[type(statement)](frame, statement)

    def _in_view(self, frame: Frame) -> bool:
        return frame is self.files[0].frame and not self.files[0].loops

    def _bind(self, frame: Frame, name: str, value: Value, origin: Origin) -> None:
        frame.scope.names[name] = value
        file = self.files[-1]
        if frame is file.frame:
            file.bound.pop(name, None)
            file.bound[name] = Bound(name, value, origin)
            (file.listed.discard if file.loops else file.listed.add)(name)
            file.counters.discard(name)
            if frame.workshop.watcher:
                frame.workshop.watcher.binds(name, origin, frame.scope)

    def _name(self, frame: Frame, name: tree.Name, value: Value) -> None:
        require_bindable(frame, name, value)
        frame.workshop.budget.steps += 1
        origin = frame.site(name).origin
        self._bind(frame, name.name, value, origin)
        if isinstance(value, Sop):
            self.bindings.append(Binding(name.name, value.node, origin))
        if self._in_view(frame):
            self.listen(Bound(name.name, value, origin))

    def _directive(self, frame: Frame, directive: tree.Directive) -> None:
        self.files[-1].directives.append((frame, directive))
        frame.workshop.spaced |= directive.name == "words"

    def _show(self, frame: Frame, statement: tree.Show) -> Task:
        name = declared_symbol(statement)
        if name and frame is self.files[-1].frame and not frame.scope.holder(name.name):
            self.files[-1].symbols.append(symbol_of(name))
            return
        value = frame.scope.names[LAST_VALUE] = yield self.value(frame, statement.value)
        if self._in_view(frame):
            self.listen(Shown(_mentioned(statement.value), value, frame.site(statement).origin))

    def _assign(self, frame: Frame, statement: tree.Assign) -> Task:
        value = frame.scope.names[LAST_VALUE] = yield self.value(frame, statement.value)
        for name, part in zip(statement.names, containers.unpack(frame.site(statement), value, len(statement.names))):
            self._name(frame, name, part)

    def _define(self, frame: Frame, statement: tree.Define) -> Task:
        require_bindable(frame, statement.position)
        site = frame.site(statement.value)
        own = (frame.workshop.variable(statement.position.name),)
        inner = frame.within({own[0].name: At(site.graph.position, own)}, statement)
        value = positioned(site, (yield self.value(inner, statement.value)))
        if isinstance(value, At) and value.variables not in ((), own):
            raise site.error(
                "a definition sees only its own position, but this reads a value at another",
                "pass the function a whole sequence: `a` for `a(j)`",
            )
        sequence = frame.scope.names[LAST_VALUE] = Sop(aligned(site, value, own))
        if statement.name.name:
            self._name(frame, statement.name, sequence)
        else:  # a formula that is only tried
            self.listen(Shown(OUT, sequence, frame.site(statement).origin))

    def _def(self, frame: Frame, statement: tree.Def) -> Task:
        defaults = {}
        for name, default in statement.parameters:
            require_bindable(frame, name)
            if default is not None:
                defaults[name.name] = yield self.value(frame, default)
        self._name(frame, statement.name, Function(statement, frame.source, frame.scope, defaults))

    def _for(self, frame: Frame, statement: tree.For) -> Task:
        site, file = frame.site(statement.over), self.files[-1]
        for name in statement.names:
            require_bindable(frame, name)
        origins = [frame.site(name).origin for name in statement.names]
        items = containers.items_of(site, (yield self.value(frame, statement.over)))
        site.spend(len(items) * len(origins))  # in advance, so that a huge loop is refused before its first turn
        file.loops += 1
        try:
            for turn, item in enumerate(items):
                # By its second turn `x = x + s` has made a sequence of x.
                if turn == 1 and len(items) >= LONG_LOOP and not self._open_branches:
                    operations = least_operations(statement, list(items)[1:], frame.scope)
                    frame.workshop.budget.require_room(operations, site.origin)
                for name, origin, part in zip(statement.names, origins, containers.unpack(site, item, len(origins))):
                    self._bind(frame, name.name, part, origin)
                    if frame is file.frame:
                        file.counters.add(name.name)
                yield self.block(frame, statement.body)
        finally:
            file.loops -= 1

    def _load(self, frame: Frame, statement: tree.Load) -> Task:
        site = frame.site(statement)
        found = loading.find(site, statement.path)
        if self._in_view(frame):
            self.listen(Loading(statement.path, library=found is None))
        source, statements = (
            loading.read(site, found) if found else loading.library(statement.path.removesuffix(".rasp"))
        )
        open_files = [loading.identity(file.frame.source, frame.workshop.storage) for file in self.files]
        if (identity := loading.identity(source, frame.workshop.storage)) in open_files:
            cycle = [file.frame.source.name for file in self.files[open_files.index(identity) :]]
            hint = "move what they share into a file that loads neither"
            if len(cycle) == 1:
                hint = "a file beside this one comes before the standard library: to load from there, rename it"
            raise site.error(f"files load each other in a cycle: {' -> '.join([*cycle, source.name])}", hint)
        site.spend(_LOAD_STEPS * len(open_files))
        if not source.library:
            for warning in precedence_warnings(source, statements):
                frame.workshop.warn(warning)
        file = File(frame.enter(site, Scope(parent=self.predefined), source))
        self.files.append(file)
        try:
            yield self.block(file.frame, statements)
        finally:
            self.files.remove(file)
        if is_cr(source):
            usable = usable_names(file.bound)
            file.bound = {usable[name]: replace(bound, name=usable[name]) for name, bound in file.bound.items()}
            file.listed = set(file.bound)
        public = [bound for name, bound in file.bound.items() if not name.startswith("_")]
        for bound in public:
            self._bind(frame, bound.name, bound.value, bound.origin)
            if frame is self.files[0].frame:
                self.loaded_names.add((bound.name, site.span))
        if self._in_view(frame):
            self.last_loaded = file
            listed = tuple(bound for bound in public if bound.name in file.listed)
            self.listen(Loaded(statement.path, listed, source, statement))

    def _draw(self, frame: Frame, statement: tree.Draw) -> Task:
        site = frame.site(statement)
        sequence = yield self.value(frame, statement.sequence)
        if not isinstance(sequence, Sop):
            raise site.at(statement.sequence).error(f"`draw` takes a sequence, not {noun(sequence)}")
        word = None
        if statement.word is not None:
            word = containers.as_word(site.at(statement.word), (yield self.value(frame, statement.word)))
        self.listen(Drawn(_mentioned(statement.sequence), sequence, word, site.origin))

    def _command(self, frame: Frame, statement: tree.Command) -> Task:
        example = None
        if statement.example is not None:
            # A loaded file's example may use the names of the file that is run.
            console = replace(frame, scope=Scope(frame.scope.names, self.files[0].frame.scope))
            example = containers.as_word(frame.site(statement.example), (yield self.value(console, statement.example)))
        self.listen(Commanded(statement.words, example, frame.site(statement).origin))


def _mentioned(expression: tree.Expression) -> str:
    return expression.name if isinstance(expression, tree.Name) else OUT
