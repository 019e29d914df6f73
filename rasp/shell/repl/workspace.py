"""What the REPL holds: the definitions so far, the running example, and the text that made them."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import islice

from rasp.alphabets import spells
from rasp.builder import Session, loading, with_parameters
from rasp.builder.builtins import LAST_VALUE, OUT
from rasp.builder.events import Bound, Commanded, Event, Loaded, Loading, Shown
from rasp.builder.values import Sop, Value, noun
from rasp.checker.dialects import dialect_errors, require_dialect
from rasp.errors import Origin, RaspError, Source, Span
from rasp.files import is_model
from rasp.graph.built import Binding, Built
from rasp.shell.display import classic
from rasp.shell.display.events import Display
from rasp.shell.display.page_writer import Drawer
from rasp.shell.display.running_example import SOP, Example, Examples
from rasp.shell.display.terminal import LABEL, note, paint, say, warn
from rasp.shell.paths import read_program
from rasp.shell.repl import remarks
from rasp.shell.repl.history import History, Version
from rasp.shell.repl.rebuilding import Rebuild
from rasp.shell.repl.sameness import same
from rasp.shell.repl.transcript import Transcript
from rasp.syntax import text_source, tree


class _OnlyTried(Exception):
    """Undoes a rebuild that was made to see what it would change."""


def _warn_all(warnings: Iterable[RaspError]) -> None:
    for warning in warnings:
        warn(warning, sys.stdout)


class Workspace:
    def __init__(self, screen: bool) -> None:
        self._screen = screen
        self.is_over = False
        self.last_loaded: str | None = None
        self._parameters: tuple[Source, Mapping[str, object]] | None = None
        self.reset()

    def reset(self) -> None:
        self.session = Session(classic.CONSOLE)
        self._dialect_waits = False  # it has not yet been held against the earlier sequences
        self.history = History()
        self.session.watch(self.history)
        self._apply_parameters()
        self.examples = Examples(self.session.graph)
        self.transcript = Transcript(self.history)
        self.tried_tokens: dict[str, str] = {}  # each with its test, as in "a": "Q_a"; they may yet be an alphabet
        self.saved: dict[str, tuple[int, int]] = {}  # the time and size of each file that `:save` wrote
        self.display = Display(self.examples, Drawer(self.whole), definitions=True, screen=self._screen)

    def set_parameters(self, path: str, define: Mapping[str, object]) -> None:
        """They hold for every later load of that file."""
        self._parameters = read_program(loading.file_named(path, Source(classic.CONSOLE, "")) or path, define), define
        self._apply_parameters()

    def _apply_parameters(self) -> None:
        if self._parameters:
            file, define = self._parameters
            self.session.edit_on_load(file, lambda source: with_parameters(source, define))

    def run(self, text: str, formula: bool = False) -> None:
        """Shows what the statements before an error or Ctrl-C did, and then raises it."""
        source, events, count = text_source(text, classic.CONSOLE), list[Event](), len(self.history.typed)
        try:
            self._run_quietly(source, formula, events)
        finally:
            warnings = self._settle()
            # On a screen the warnings stand next to the prompt. In a pipe the value stays the last line, for scripts.
            _warn_all(() if self._screen else warnings)
            self._show(events, formula)
            _warn_all(warnings if self._screen else ())
        if self.session.declares("dialect"):
            statements = (step.statement for step in self.history.typed[count:])
            is_new = any(isinstance(part, tree.Directive) and part.name == "dialect" for part in statements)
            tried = [event.value for event in events if formula and isinstance(event, Shown)]
            self._hold_to_dialect(is_new, tried)

    def _run_quietly(self, source: Source, formula: bool, events: list[Event]) -> None:
        count, start = len(self.history.typed), len(events)
        try:
            self.session.run(source, events.append, formula)
        finally:
            self.history.end(self.session.finished, count)
            loads = [event for event in events[start:] if isinstance(event, Loaded)]
            self.transcript.add(source, formula, self.session.finished, loads)

    def _settle(self, ignored: Collection[Version] = ()) -> list[RaspError]:
        if not (found := self.history.settle(ignored)):
            return []
        found = {name: left._replace(movable=self._would_change(name, left.movable)) for name, left in found.items()}
        self.history.offered.update(name for name, left in found.items() if left.movable)
        return list(remarks.left_behind_warnings(found, others_wait=bool(self.history.offered - found.keys())))

    def _would_change(self, redefined: str, names: list[str]) -> list[str]:
        """One loop may make several names, of which only some read the redefined one. A trial shows which."""
        made = [self.history.current[name].step for name in names]
        if len(set(made)) == len(made):
            return names
        with suppress(RaspError, _OnlyTried), self._undone_on_failure():
            before = self.session.names
            Rebuild(self.history, [redefined], partial(self._run_quietly, events=[])).carry_out()
            after = self.session.names
            names = [name for name in names if not same(before[name], after[name])]
            raise _OnlyTried
        return names

    @contextmanager
    def _undone_on_failure(self) -> Iterator[None]:
        with self.session.undone_on_failure(), self.history.undone_on_failure(), self.transcript.undone_on_failure():
            yield

    def rebuild(self, redefined: list[str]) -> None:
        """Moves everything that reads an old version of these names to the new one, or else changes nothing."""
        events: list[Event] = []
        rebuild = Rebuild(self.history, redefined, partial(self._run_quietly, events=events))
        before = self.session.names
        try:
            with self._undone_on_failure():
                names = rebuild.carry_out()
        except RaspError as error:
            raise RaspError(f"nothing was rebuilt: {error.message}", error.origin, error.hint) from None
        for step in rebuild.stale:
            step.is_redone = True
        # If the new `f` reads `y`, then `y = f(x)` is still made from the old one, and would grow with every rebuild.
        self.history.offered.difference_update(redefined)
        warnings = self._settle(rebuild.passing)
        after = self.session.names
        names = [name for name in names if not same(before[name], after[name])] or names
        say(f"{paint('rebuilt:', LABEL)} {', '.join(names)}")
        steps = ((name, self.history.current[name].step) for name in names)
        places = {name: Span(step.source, step.statement.start, step.statement.end) for name, step in steps if step}
        self.display.table([Bound(name, after[name], Origin(place)) for name, place in places.items()])
        _warn_all(warnings)
        if self.session.declares("dialect"):
            self._hold_to_dialect(is_new=True, tried=())

    def load(self, path: str) -> None:
        if '"' in path or "\n" in path:
            raise RaspError("`load` cannot name a path that holds a quotation mark or a line break")
        if is_model(path):
            hint = f"give the .rasp file, or run the model: rasp run {path} WORD"
            raise RaspError(f"{path} is a model file, and the REPL takes a program", hint=hint)
        self.run(f'load "{path}";')

    def _show(self, events: list[Event], formula: bool) -> None:
        for event in events:
            if isinstance(event, Loading) and not (event.library and self.last_loaded):
                self.last_loaded = event.path
            self.is_over |= isinstance(event, Commanded) and event.words == ("exit",)
        before = self.examples.word()
        with suppress(RaspError):  # it comes up again when a command needs the alphabet
            self.examples.adopt(self.session.alphabet(), self.session.spaced)
        sets_example = any(isinstance(event, Commanded) and event.example is not None for event in events)
        if self.examples.word() != before and not sets_example:
            self.announce_example()
        self.display.is_decoder, self.display.shows_formula = self.session.declares("next") and not formula, formula
        try:
            self.display.show(events)
        finally:
            self.display.is_decoder, self.display.shows_formula = self.session.declares("next"), False

    def announce_example(self, kind: str = SOP) -> None:
        word = self.examples.word(kind)
        say(f"running example is: {word if isinstance(word, str) else ' '.join(map(str, word))}")

    def _hold_to_dialect(self, is_new: bool, tried: Iterable[Sop]) -> None:
        """Warns of a definition outside the declared dialect. It stays bound, as one that fails on the example does.

        A dialect that `is_new` is held against all the sequences so far.
        """
        try:
            built = replace(self.session.built(), output=None, next=None)
        except RaspError:
            self._dialect_waits |= is_new
            return  # a directive may name what is defined later
        is_new, self._dialect_waits = is_new or self._dialect_waits, False
        if is_new:
            return _warn_all(remarks.dialect_warnings(built))
        try:
            _warn_all(islice(dialect_errors(built), 1))
            for sequence in tried:
                require_dialect(built, sequence.node, built.dialect or "", built.options)
        except RaspError as error:
            warn(error, sys.stdout)

    def lookup(self, name: str) -> Value:
        """None if the name has no value."""
        if name == OUT and name not in self.history.current:
            name = LAST_VALUE
        version = self.history.current.get(name)
        return version.value if version else self.session.predefined.get(name)

    def has_just_tried(self) -> bool:
        """Whether the last statement was a formula with no name."""
        return bool(self.history.typed) and self.history.typed[-1].is_formula

    def spells(self, word: str) -> bool:
        """Whether an alphabet is declared, and has the word's tokens."""
        return self.examples.alphabet is not None and spells(self.examples.alphabet, word)

    def value(self, expression: str) -> Value:
        return self.session.evaluate(text_source(expression, classic.CONSOLE))

    def word(self, expression: str) -> Example:
        word = self.value(expression)
        if not isinstance(word, str | list):
            raise RaspError(f"a word is a string or a list of tokens, not {noun(word)}")
        return word if isinstance(word, str) else tuple(word)

    def whole(self) -> Built:
        return self.session.built_leniently(lambda warning: warn(warning, sys.stdout))

    def built(self, name: str | None = None) -> Built:
        """The definitions as a program. With `name`, that sequence is its output and it is not a decoder."""
        built = self.whole()
        if name is None and built.output:
            if self.has_just_tried():
                note(f"this is about `{built.output.name}`; the formula that was tried is `{OUT}`")
            return built
        if name is None and not self.has_just_tried():
            raise RaspError("no sequence is defined yet", hint='define one: y(i) := tokens(i) == "h"')
        name = name or OUT
        if name in built.sequences:
            return replace(built, output=built.sequences[name], next=None, halt=())
        source = text_source(name, classic.CONSOLE)
        value = self.session.evaluate(source)
        if not isinstance(value, Sop):
            raise RaspError(f"`{name}` is {noun(value)}, not a sequence")
        binding = Binding(name, value.node, Origin(Span(source, 0, len(name))))
        return replace(built, output=binding, next=None, halt=())
