"""Builds as much of a program as can be built, and gathers its errors on the way.

When a statement fails, each name that it binds is marked. A later statement that reads a marked name fails too, but
says nothing, so one mistake gives one error. A `load` that fails might have bound any name, so after it no name is
called unknown.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from rasp.builder import directives
from rasp.builder.builtins import LAST_VALUE, NEVER_BOUND, OUT
from rasp.builder.events import Bound, Commanded, Event, Loaded
from rasp.builder.frames import Frame, finish
from rasp.builder.names import FAILED, Consequence, UnknownName, look_up
from rasp.builder.session import Session
from rasp.builder.values import Selector, Sop, Value, is_atom
from rasp.errors import RaspError, Source, Span
from rasp.graph.built import Built
from rasp.syntax import tree
from rasp.syntax.precedence import precedence_warnings
from rasp.syntax.recovery import MAX_ERRORS, parse_past_errors
from rasp.syntax.storage import Storage
from rasp.words import Atom

_MISFITS_READ = 10 * MAX_ERRORS  # a loop meets the same one many times


class Reading(NamedTuple):
    """What a name meant the last time that it was read at one place."""

    value: Value
    varies: bool  # whether it had meant something else there


def _same(one: Value, other: Value) -> bool:
    if isinstance(one, Sop) and isinstance(other, Sop):
        return one.node is other.node
    return one is other or (is_atom(one) and type(one) is type(other) and one == other)


class Survey(Session):
    """Nothing is shown, drawn or written. `program` holds the sequences and the directives that have no error."""

    def __init__(self, source: Source, storage: Storage) -> None:
        super().__init__(source.name, interactive=False, storage=storage)
        self.source = self._source = source
        self.pieces: list[tree.Statement | tree.Broken] = []
        self.errors: list[RaspError] = []
        self.failed: set[int] = set()  # where the statements start that did not run to their ends
        self.bound: dict[int, Bound] = {}  # by where the name starts, for top-level bindings outside loops
        self.loads: dict[int, list[Bound]] = {}  # by where a top-level `load` starts
        self.readings: dict[int, Reading] = {}  # by where the name starts
        self.examples: dict[type, str | tuple[Atom, ...]] = {}  # for a `Sop` and for a `Selector`
        self.lacks_a_load = False
        self.program = Built(self.graph, source)
        self._lost_directives: set[str] = set()
        self._statements._rules[tree.Name] = self._look_up

    def run_to_end(self) -> None:
        self.pieces = parse_past_errors(self.source)
        frame = self._begin(self.source, self._note)
        statements = tuple(piece for piece in self.pieces if not isinstance(piece, tree.Broken))
        for warning in precedence_warnings(self.source, statements):
            self._workshop.warn(warning)
        for piece in self.pieces:
            if not self._ran(frame, piece):
                self._mark(piece)
        self._read_directives()
        if "alphabet" not in self._lost_directives:
            self.errors += islice(self._misfits(self.alphabet()), _MISFITS_READ)
            self._doubt_spelled_tokens(self.alphabet())
        self._warn()
        self.program = self.built()
        if "alphabet" in self._lost_directives or self.lacks_a_load:  # The rules cannot be judged fairly.
            self.program = replace(self.program, dialect=None, next=None, halt=())
        elif "next" in self._lost_directives:
            self.program = replace(self.program, halt=())
        if self.failed and not self.declares("output"):  # The last sequence that ran may not be the output.
            self.program = replace(self.program, output=None)

    def _note(self, event: Event) -> None:
        match event:
            case Bound(origin=origin):
                self.bound[origin.span.start] = event
            case Loaded(statement=statement) if loaded := self._statements.last_loaded:
                self.loads[statement.start] = [bound for name, bound in loaded.bound.items() if name[0] != "_"]
            case Commanded(words, example, origin) if example is not None and origin.span.source is self.source:
                kinds = [Selector] if "selector" in words else [Sop] if "s-op" in words else [Sop, Selector]
                self.examples |= dict.fromkeys(kinds, example)

    def _look_up(self, frame: Frame, name: tree.Name) -> Value:
        value = look_up(frame, name)
        if frame.source is self.source:
            last = self.readings.get(name.start)
            self.readings[name.start] = Reading(value, bool(last and (last.varies or not _same(last.value, value))))
        return value

    def _ran(self, frame: Frame, piece: tree.Statement | tree.Broken) -> bool:
        if isinstance(piece, tree.Broken):
            self.errors.append(piece.error)
        elif len(self.errors) < MAX_ERRORS and not self._out_of_budget():
            bindings = len(self._statements.bindings)
            with self._noting_errors():
                if isinstance(piece, tree.Directive):
                    earlier = (other for _, other in self._file.directives)
                    directives.require_well_formed(frame, [*earlier, piece])
                finish(self._statements.block(frame, [piece]), frame.site(piece))
                return True
            del self._statements.bindings[bindings:]
        return False

    def _out_of_budget(self) -> bool:
        """Once it has been reported. Every later statement would only report it again."""
        return self._workshop.budget.spent and any(" the limit of " in error.message for error in self.errors)

    @contextmanager
    def _noting_errors(self) -> Iterator[None]:
        try:
            yield
        except RaspError as error:
            if not (isinstance(error, Consequence) or (isinstance(error, UnknownName) and self.lacks_a_load)):
                self.errors.append(error)

    def _mark(self, piece: tree.Statement | tree.Broken) -> None:
        self.failed.add(piece.start)
        if isinstance(piece, tree.Broken):
            names = [name.name for name in piece.names]
            text = Span(self.source, piece.start, piece.end).text
            self.lacks_a_load |= text.startswith(("load", "import", "from"))
            self._lost_directives.update(name for name in directives.DIRECTIVES if text.startswith(f"@{name}"))
        else:
            names = [name.name for name, _ in tree.bindings([piece])]
            runs_its_parts = not isinstance(piece, tree.Def)
            self.lacks_a_load |= runs_its_parts and any(isinstance(part, tree.Load) for part in tree.parts(piece))
            if isinstance(piece, tree.Directive) and not self.declares(piece.name):
                known = piece.name in directives.DIRECTIVES
                self._lost_directives.update([piece.name] if known else ["alphabet", "next"])
        for name in (*names, LAST_VALUE):
            if name not in NEVER_BOUND or name == OUT:
                self._file.frame.scope.names[name] = FAILED
                self._file.bound.pop(name, None)

    def _read_directives(self) -> None:
        """Drops each one that has an error."""
        sequences = self._sequences()
        readers: dict[str, Callable[[directives.Written], object]] = {
            **dict.fromkeys(["alphabet", "halt"], partial(directives.tokens, self._statements)),
            **dict.fromkeys(["output", "next"], lambda written: directives.named_sequence(written, sequences)),
            "max_len": partial(directives.max_len, self._statements),
        }
        self._begin(self.source, None)  # with a new budget, since a runaway loop may have spent the last
        for written in list(self._file.directives):
            if (name := written[1].name) in readers:
                self._lost_directives.add(name)
                with self._noting_errors():
                    readers[name](written)
                    self._lost_directives.remove(name)
                    continue
                self.failed.add(written[1].start)
                self._file.directives = [other for other in self._file.directives if other is not written]
        self._begin(self.source, None)
        if "alphabet" in self._lost_directives:
            self._file.symbols.clear()
