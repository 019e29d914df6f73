"""A program being built, a statement at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from rasp.builder import directives, loading
from rasp.builder.builtins import LAST_VALUE, LIBRARY_ONLY, builtins
from rasp.builder.events import Bound, Event, Loaded, Shown, Warned
from rasp.builder.frames import Frame, finish
from rasp.builder.limits import BuildBudget
from rasp.builder.names import Unbindable
from rasp.builder.site import Watcher, Workshop
from rasp.builder.statements import File, Statements, declared_symbol, is_exit
from rasp.builder.values import Scope, Sop, Value
from rasp.errors import RaspError, Source, Span, did_you_mean
from rasp.graph.built import Binding, Built
from rasp.graph.graph import Graph
from rasp.graph.nodes import Kind
from rasp.graph.values import Values
from rasp.syntax import parse, tree
from rasp.syntax.precedence import precedence_warnings
from rasp.syntax.storage import DISK, Storage
from rasp.words import Atom, TokenSet, show, show_some, token_text

Listener = Callable[[Event], None]


class Session:
    """An interactive session undoes a statement that fails, and adopts the directives of loaded files."""

    def __init__(self, source_name: str = "<repl>", interactive: bool = True, storage: Storage = DISK) -> None:
        self._interactive = interactive
        self.finished = 0  # how many statements of the last text ran to their ends
        self._workshop = Workshop(storage)
        self._warnings: dict[tuple[str, Span], RaspError] = {}
        self._predefined = Scope(builtins(self.graph), Scope(dict(LIBRARY_ONLY)))
        self._statements = Statements(self._predefined)
        source, library = loading.library("classic")
        frame = Frame(self._workshop, self._predefined, source)
        self._statements.files = [File(frame)]
        finish(self._statements.block(frame, library), frame.site(library[0]))
        self._predefined.names.pop(LAST_VALUE)
        self._source = Source(source_name, "")
        self._statements.files = [File(Frame(self._workshop, Scope(parent=self._predefined), self._source))]

    @property
    def graph(self) -> Graph:
        return self._workshop.graph

    @property
    def names(self) -> dict[str, Value]:
        """The user's top-level names, in the order of their last bindings."""
        return {name: bound.value for name, bound in self._file.bound.items()}

    @property
    def predefined(self) -> Mapping[str, Value]:
        return self._predefined.names

    @property
    def spaced(self) -> bool:
        """As `Built.spaced`."""
        return self._workshop.spaced

    def loads_binding(self, name: str) -> list[Span]:
        """Each `load` that has bound this top-level name, inside a loop too."""
        return [place for bound, place in self._statements.loaded_names if bound == name]

    @property
    def _file(self) -> File:
        return self._statements.files[0]

    def edit_on_load(self, source: Source, edit: Callable[[Source], Source]) -> None:
        """Whenever a `load` reads that file, it runs the edited text."""
        self._workshop.edits[loading.identity(source)] = edit

    def watch(self, watcher: Watcher) -> None:
        self._workshop.watcher = watcher

    def run(self, source: Source, listen: Listener | None = None, formula: bool = False) -> None:
        """Stops at the first error, and at `exit`. `formula` is as for `parse`."""
        self.finished = 0
        statements = parse(source, formula)
        frame = self._begin(source, listen)
        self._source = source
        directives.require_well_formed(frame, (part for part in statements if isinstance(part, tree.Directive)))
        for warning in precedence_warnings(source, statements):
            self._workshop.warn(warning)
        # An @alphabet may follow the statements that it applies to, so in such a text their checks wait for the end.
        declares = any(isinstance(part, tree.Directive) or declared_symbol(part) for part in statements)
        for statement in statements:
            self._warn()
            last = statement is statements[-1] or is_exit(statement)
            if self._interactive:
                self._run_or_undo(frame, statement, settle=last or not declares)
            else:
                finish(self._statements.block(frame, [statement]), frame.site(statement))
                if last:
                    self._settle()
            self.finished += 1
            if last:
                break
        self._warn()

    def _run_or_undo(self, frame: Frame, statement: tree.Statement, settle: bool) -> None:
        """Events are held back until the statement succeeds, so that no binding is shown and then undone."""
        listen, events = self._statements.listen, list[Event]()
        self._statements.listen = events.append
        refusal = None
        try:
            with self.undone_on_failure():
                try:
                    finish(self._statements.block(frame, [statement]), frame.site(statement))
                except Unbindable as error:
                    if not (isinstance(statement, tree.Assign) and events):
                        raise
                    refusal = error  # the names to its left stay bound
                if isinstance(statement, tree.Load) and (loaded := self._statements.last_loaded):
                    self._file.directives += [written for written in loaded.directives if written[1].name != "dialect"]
                    self._file.symbols += loaded.symbols
                if settle or refusal:
                    self._settle()
        except BaseException:
            events[:] = [event for event in events if not isinstance(event, Bound | Shown | Loaded)]
            raise
        finally:
            self._statements.listen = listen
            for event in events:
                listen(event)
        if refusal:
            raise refusal

    def evaluate(self, source: Source, names: Mapping[str, Value] | None = None) -> Value:
        """One expression. It binds nothing."""
        statements = parse(source)
        if len(statements) != 1 or not isinstance(statements[0], tree.Show):
            raise RaspError("one expression is due here", Span(source, 0, len(source.text)))
        frame = self._begin(source, None).within(dict(names or {}))
        with self.undone_on_failure():
            value = finish(self._statements.value(frame, statements[0].value), frame.site(statements[0]))
            self._settle()
        return value

    def built(self) -> Built:
        sequences = self._sequences()
        defined = [binding for binding in sequences.values() if binding.name not in self._file.counters]
        own = [binding for binding in defined if self._interactive or not binding.origin.calls]
        last = next(reversed(own or defined or list(sequences.values())), None)
        halt = self._directive("halt")
        return Built(
            self.graph,
            self._source,
            tuple(self._statements.bindings),
            sequences,
            self.alphabet(),
            *directives.dialect(self._directive("dialect")),
            output=directives.named_sequence(self._directive("output"), sequences) or last,
            next=directives.named_sequence(self._directive("next"), sequences),
            expressions=self._workshop.expressions,
            ambiguous_names=self._ambiguous_names(),
            halt=self._halt_tokens(),
            halt_origin=halt[0].site(halt[1]).origin if halt else None,
            warnings=tuple(self._warnings.values()),
            max_len=directives.max_len(self._statements, self._directive("max_len")),
            spaced=self.spaced,
        )

    def _ambiguous_names(self) -> frozenset[str]:
        final, read = self._file.frame.scope.visible(), self._workshop.first_read
        replaced = {name for name, value in read.items() if final.get(name, value) is not value}
        return frozenset(replaced | self._workshop.read_otherwise)

    def _sequences(self) -> dict[str, Binding]:
        return {
            name: Binding(name, bound.value.node, bound.origin)
            for name, bound in self._file.bound.items()
            if isinstance(bound.value, Sop)
        }

    def alphabet(self) -> tuple[Atom, ...] | None:
        tokens = directives.tokens(self._statements, self._directive("alphabet"))
        return (
            *tokens.values(),
            *(symbol for symbol in dict.fromkeys(self._file.symbols) if symbol not in tokens),
        ) or None

    def declares(self, directive: str) -> bool:
        return self._directive(directive) is not None

    def built_leniently(self, warn: Callable[[RaspError], None]) -> Built:
        """A directive may name what comes later, so only now can it turn out wrong. It is then dropped for good."""
        while True:
            try:
                return self.built()
            except RaspError as error:
                spans = (*error.origin.calls, error.origin.span) if error.origin else ()
                wrong = [
                    (frame, directive)
                    for frame, directive in self._file.directives
                    if any(
                        span.source is frame.source and directive.start <= span.start < directive.end for span in spans
                    )
                ]
                if not wrong:
                    raise
                self._file.directives = [written for written in self._file.directives if written[1] is not wrong[-1][1]]
                warn(RaspError(f"@{wrong[-1][1].name} is dropped: {error.message}", error.origin))

    def _begin(self, source: Source, listen: Listener | None) -> Frame:
        self._workshop.budget = BuildBudget(self.graph)
        self._statements.listen = listen or (lambda event: None)
        self._file.frame = Frame(self._workshop, self._file.frame.scope, source)
        return self._file.frame

    @contextmanager
    def undone_on_failure(self) -> Iterator[None]:
        file, scope, bindings = self._file.copy(), self._file.frame.scope, self._statements.bindings
        names, count, spaced = dict(scope.names), len(bindings), self.spaced
        try:
            yield
        except BaseException:
            self._statements.files, scope.names, self._workshop.spaced = [file], names, spaced
            workshop = self._workshop
            for record in (workshop.booleans, workshop.symbols, workshop.spelled_tokens, workshop.warnings):
                record.clear()
            del bindings[count:]
            self._workshop.budget = BuildBudget(self.graph)
            raise

    def _warn(self) -> None:
        for identity, warning in self._workshop.warnings.items():
            if identity not in self._warnings:
                self._warnings[identity] = warning
                self._statements.listen(Warned(warning))
        self._workshop.warnings.clear()

    def _directive(self, name: str) -> directives.Written | None:
        return next((written for written in reversed(self._file.directives) if written[1].name == name), None)

    def _halt_tokens(self) -> tuple[Atom, ...]:
        declared = TokenSet(self.alphabet() or ())
        tokens = directives.tokens(self._statements, self._directive("halt"))
        return tuple(declared.token(token) if token in declared else token for token in tokens.values())

    def _settle(self) -> None:
        alphabet = self.alphabet()
        for error in self._misfits(alphabet):
            raise error
        self._doubt_spelled_tokens(alphabet)
        self._workshop.symbols.clear()
        self._workshop.booleans.clear()

    def _doubt_spelled_tokens(self, alphabet: tuple[Atom, ...] | None) -> None:
        spellings = set(map(token_text, alphabet or ()))
        for text, origin in self._workshop.spelled_tokens:
            if alphabet and text not in spellings:
                message = f"{show(text)} is not in the alphabet, so no token equals it"
                self._workshop.warn(RaspError(message, origin, f"the alphabet is {show_some(alphabet)}"))
        self._workshop.spelled_tokens.clear()

    def _misfits(self, alphabet: tuple[Atom, ...] | None) -> Iterator[RaspError]:
        """Checks what needs the alphabet: each `Q_a` names a token, and each number used as a Boolean is 0 or 1."""
        spellings = set(map(token_text, alphabet or ()))
        for symbol, origin in self._workshop.symbols:
            if alphabet is not None and symbol not in spellings:
                close = did_you_mean(f"Q_{symbol}", (f"Q_{spelling}" for spelling in spellings))
                hint = close if len(symbol) > 1 and close else f"the alphabet is {show_some(alphabet)}"
                if len(alphabet) == 1 and symbol in token_text(alphabet[0]):
                    hint += ', which is one token: write each in quotes of its own, as in @alphabet "a", "b"'
                yield RaspError(f"{show(symbol)} is not in the alphabet", origin, hint)
        values = Values(alphabet)
        for node, origin in self._workshop.booleans:
            facts = values[node]
            if not facts.is_boolean:
                what = "a token or other string" if Kind.STR in facts.kind else "a count or other number"
                hint = f"only 0 and 1 may stand for one; compare it, with brackets: ({origin.span.text} > 0)"
                yield RaspError(f"{what} is not a Boolean", origin, hint)
