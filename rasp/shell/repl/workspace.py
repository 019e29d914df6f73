"""What the REPL holds: the definitions so far, the running example, and the text that made them."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from rasp.builder import Session, loading, with_parameters
from rasp.builder.events import Commanded, Event, Loaded, Loading
from rasp.builder.values import Sop, Value, noun
from rasp.checker.dialects import dialect_errors
from rasp.errors import Origin, RaspError, Source, Span
from rasp.graph.built import Binding, Built
from rasp.shell.display import classic
from rasp.shell.display.events import Display
from rasp.shell.display.page_writer import Drawer
from rasp.shell.display.running_example import Example, Examples
from rasp.shell.display.terminal import say, warn
from rasp.shell.paths import read_program
from rasp.shell.repl.transcript import Transcript
from rasp.syntax import text_source


class Workspace:
    def __init__(self, screen: bool) -> None:
        self._screen = screen
        self.is_over = False
        self.last_loaded: str | None = None
        self._parameters: tuple[Source, Mapping[str, object]] | None = None
        self.reset()

    def reset(self) -> None:
        self.session = Session(classic.CONSOLE)
        self._apply_parameters()
        self.examples = Examples(self.session.graph)
        self.transcript = Transcript()
        self.saved: dict[str, tuple[int, int]] = {}  # the time and size of each file that `:save` wrote
        self._display = Display(self.examples, Drawer(self.whole), definitions=True, screen=self._screen)

    def set_parameters(self, path: str, define: Mapping[str, object]) -> None:
        """They hold for every later load of that file."""
        self._parameters = read_program(loading.file_named(path, Source(classic.CONSOLE, "")) or path, define), define
        self._apply_parameters()

    def _apply_parameters(self) -> None:
        if self._parameters:
            file, define = self._parameters
            self.session.edit_on_load(file, lambda source: with_parameters(source, define))

    def run(self, text: str) -> None:
        """Shows what the statements before an error or Ctrl-C did, and then raises it."""
        source = text_source(text, classic.CONSOLE)
        events: list[Event] = []
        try:
            self.session.run(source, events.append)
        finally:
            self.transcript.add(source, self.session.finished, [event for event in events if isinstance(event, Loaded)])
            self._show(events)
        if self.session.declares("dialect"):
            self._hold_to_dialect()

    def load(self, path: str) -> None:
        if '"' in path or "\n" in path:
            raise RaspError("`load` cannot name a path that holds a quotation mark or a line break")
        self.run(f'load "{path}";')

    def _show(self, events: list[Event]) -> None:
        for event in events:
            if isinstance(event, Loading) and not (event.library and self.last_loaded):
                self.last_loaded = event.path
            self.is_over |= isinstance(event, Commanded) and event.words == ("exit",)
        before = self.examples.word()
        with suppress(RaspError):  # it comes up again when a command needs the alphabet
            self.examples.adopt(self.session.alphabet())
        sets_example = any(isinstance(event, Commanded) and event.example is not None for event in events)
        if self.examples.word() != before and not sets_example:
            self.announce_example()
        self._display.show(events)

    def announce_example(self) -> None:
        word = self.examples.word()
        say(f"running example is: {word if isinstance(word, str) else ' '.join(map(str, word))}")

    def _hold_to_dialect(self) -> None:
        """Warns of a definition outside the declared dialect. It stays bound, as one that fails on the example does."""
        try:
            built = self.session.built()
        except RaspError:
            return  # a directive may name what is defined later
        if error := next(dialect_errors(replace(built, output=None, next=None)), None):
            warn(error, sys.stdout)

    def value(self, expression: str) -> Value:
        return self.session.evaluate(text_source(expression, classic.CONSOLE))

    def word(self, expression: str | None) -> Example:
        if expression is None:
            return self.examples.word()
        word = self.value(expression)
        if not isinstance(word, str | list):
            raise RaspError(f"a word is a string or a list of tokens, not {noun(word)}")
        return word if isinstance(word, str) else tuple(word)

    def whole(self) -> Built:
        return self.session.built_leniently(lambda warning: warn(warning, sys.stdout))

    def built(self, name: str | None = None) -> Built:
        """The definitions as a program. With `name`, that sequence is its output and it is not a decoder."""
        built = self.whole()
        if name is None:
            if built.output is None:
                raise RaspError("no sequence is defined yet", hint='define one: y(i) := tokens(i) == "h"')
            return built
        if name in built.sequences:
            return replace(built, output=built.sequences[name], next=None, halt=())
        source = text_source(name, classic.CONSOLE)
        value = self.session.evaluate(source)
        if not isinstance(value, Sop):
            raise RaspError(f"`{name}` is {noun(value)}, not a sequence")
        binding = Binding(name, value.node, Origin(Span(source, 0, len(name))))
        return replace(built, output=binding, next=None, halt=())
