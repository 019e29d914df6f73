"""Prints the events that the builder reports as it runs a script or a statement of the REPL.

An event says that a name was bound, a file loaded or an expression asked for. Its sequences and selectors are evaluated
on the running example. A terminal gets tables and grids, and a pipe gets the original interpreter's lines.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TextIO

from rasp.builder.events import Bound, Commanded, Drawn, Event, Loaded, Loading, Shown, Warned
from rasp.builder.values import Application, Selector, Sop, Value, is_atom
from rasp.errors import Origin, RaspError
from rasp.graph.nodes import Attend, Node, walk
from rasp.graph.values import Values
from rasp.interpreter import Evaluation
from rasp.shell.display import classic, grids
from rasp.shell.display.running_example import SELECTOR, SOP, Example, Examples, kinds_in
from rasp.shell.display.tables import counted, quoted_word, sequence_table, verdict_word
from rasp.shell.display.terminal import LABEL, complain, note, paint, say, say_all, warn

MAX_LINES = 10_000  # printed for one list or dict
MAX_DEPTH = 20  # how deeply nested lists are printed
MAX_GRID = 2_000  # positions of a selector that is printed whole

_POSITIONS_ON_SCREEN = 200
_GRIDS_ON_SCREEN = 3
_ATTENTION_POSITIONS = 20
_NAMES_ON_SCREEN = 12
_TITLE = 36


class Display:
    """A script shows only what it asks for; the REPL shows `definitions` too."""

    def __init__(
        self, examples: Examples, draw: Callable[[Drawn, Example], None], definitions: bool, screen: bool
    ) -> None:
        self.examples = examples
        self._draw = draw
        self._definitions = definitions
        self._remarks: TextIO = sys.stdout if definitions else sys.stderr
        self._screen = self._full = screen
        self._on = {SOP: True, SELECTOR: True}
        self._outside_load: dict[str, bool] | None = None
        self._last_names: dict[Sop | Selector, str] = {}
        self._verdicts: list[str] = []
        self.has_shown = False
        self.shows_formula = False
        self.is_decoder = False  # whose verdict comes only after generation

    def show(self, events: Iterable[Event]) -> None:
        try:
            for event in events:
                try:
                    self._show(event)
                except RaspError as error:
                    if not self._definitions:
                        raise
                    complain(error, self._remarks)  # the statements after it have run, so they are shown too
        finally:
            self._end_load()

    @property
    def _tabular(self) -> bool:
        return self._screen and self._full

    def _show(self, event: Event) -> None:
        for named in event.bound if isinstance(event, Loaded) else [event] if isinstance(event, Bound) else ():
            if isinstance(named.value, Sop | Selector):
                self._last_names[named.value] = named.name
        match event:
            case Warned(warning):
                warn(warning, self._remarks)
            case Commanded(words, example):
                self._obey(words, example)
            case Loading():
                self._outside_load, self._on = self._on, dict.fromkeys(self._on, False)
            case Loaded(path, bound):
                if self._definitions:
                    self._loaded(path, bound)
                self._end_load()
            case Drawn(name, sequence, word, origin):
                word = self.examples.word() if word is None else word
                self._value(name, Application(sequence, word), origin)
                self._draw(event, word)
            case Shown(name, value, origin) | Bound(name, value, origin):
                if self._definitions or isinstance(event, Shown):
                    self._value(name, value, origin)

    def verdict(self, name: str | None, node: Node, on: Evaluation, indent: str = "") -> Iterator[str]:
        """The line for a Boolean sequence in the REPL.

        Scripts read the lines of a pipe, so there the verdict goes to standard error, unless a formula was asked for.
        """
        values = on.values(node)
        if not self._definitions or self.is_decoder or not self._is_boolean(node, values):
            return
        if self._screen or self.shows_formula:
            yield indent + verdict_word(bool(values[-1]))
        else:
            self._verdicts.append(f"{name or 'out'}({quoted_word(on.tokens)}): {'accept' if values[-1] else 'reject'}")

    def say(self, lines: Iterable[str]) -> None:
        """Prints the lines, and then the verdicts that they left for standard error."""
        say_all(lines)
        while self._verdicts:
            note(self._verdicts.pop(0))

    def _is_boolean(self, node: Node, values: list[Any]) -> bool:
        if not set(values) <= {0, 1}:  # the analysis takes time, and most sequences need none
            return False
        return set(map(type, values)) == {bool} or Values(self.examples.alphabet)[node].is_boolean

    def table(self, bound: Sequence[Bound]) -> None:
        """Several names at once, with the verdict of the last sequence."""
        if not self._tabular:
            for binding in bound:
                self._value(binding.name, binding.value, binding.origin)
            return
        sequences = [binding for binding in bound if isinstance(binding.value, Sop)][-_NAMES_ON_SCREEN:]
        if sequences and (self._outside_load or self._on)[SOP]:
            last, word = sequences[-1], self.examples.word()
            try:
                on = self.examples.evaluation(word)
                say_all(_table(on, [(binding.name, on.values(binding.value.node)) for binding in sequences]))
                on.require(last.value.node, last.origin)
                say_all(self.verdict(last.name, last.value.node, on, "  "))
            except RaspError as error:
                self._warn(last.name, SOP, error)

    def _end_load(self) -> None:
        self._on, self._outside_load = self._outside_load or self._on, None

    def _obey(self, words: tuple[str, ...], example: Example | None) -> None:
        kinds = kinds_in(words)
        if example is not None:
            self.examples.chosen |= dict.fromkeys(kinds, example)
        elif words[0] == "show":
            self.has_shown = True
            say_all(f"\t{kind} example: {classic.word(self.examples.word(kind))}" for kind in kinds)
        elif words[0] == "full":
            self._full = words[-1] == "on"
        elif "examples" in words:
            self._on = self._on | dict.fromkeys(kinds, words[-1] == "on")

    def _loaded(self, path: str, bound: Sequence[Bound]) -> None:
        if self._tabular:
            names = [binding.name for binding in bound]
            hidden = len(names) - _NAMES_ON_SCREEN
            more = f" and {hidden:,} more (:names lists them)" * (hidden > 0)
            say(f"{paint(f'loaded {path}:', LABEL)} {', '.join(names[:_NAMES_ON_SCREEN]) or 'no names'}{more}")
        self.table(bound)

    def _value(self, name: str, value: Value, origin: Origin) -> None:
        self.has_shown = True
        if not isinstance(value, list | dict):
            return self._print(name, value, origin, "")
        parts = self._parts(name, value, "", 0)
        for part in islice(parts, MAX_LINES):
            if isinstance(part, str):
                say(part)
            else:
                self._print(part[0], part[1], origin, part[2])
        if next(parts, None) is not None:
            say(f"... cut after {MAX_LINES:,} items")

    def _parts(self, name: str, value: Value, indent: str, depth: int) -> Iterator[str | tuple[str, Value, str]]:
        """Flattens nested lists and dicts to their bracket lines, and a (name, value, indent) for each item inside."""
        items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        if all(map(is_atom, items)):
            yield name, value, indent
            return
        opening, closing = "{}" if isinstance(value, dict) else "[]"
        margin = "" if self._tabular else "     "
        yield indent + margin + classic.heading(type(value).__name__, f"{name} =  {opening}").lstrip(" ")
        inner = indent + ("  " if self._tabular else "\t\t\t" if isinstance(value, dict) else "\t\t")
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if depth >= MAX_DEPTH:
                yield f"{inner}..."
                break
            own = self._last_names.get(item) if isinstance(item, Sop | Selector) else None
            if own and isinstance(value, dict):
                yield f"{inner}{classic.atom(key)} : "
            yield from self._parts(own or f"{name}[{classic.atom(key)}]", item, inner, depth + 1)
        yield indent + margin + closing

    def _print(self, name: str, value: Value, origin: Origin, indent: str) -> None:
        def show(lines: Iterable[str]) -> None:
            self.say(indent + line for line in lines)

        def titled(line: str) -> list[str]:
            # The classic layouts start with spaces that would only push a table aside.
            return [line.lstrip(" ") if self._tabular else line]

        if isinstance(value, Application):
            try:
                show(self._on_word(None, value.target, value.word, origin))
            except RaspError as error:
                raise RaspError(error.message, error.origin or origin, error.hint) from None
        elif isinstance(value, Sop | Selector):
            kind = SOP if isinstance(value, Sop) else SELECTOR
            show(titled(classic.heading(kind, name)))
            try:
                show(self._on_word(name, value, self.examples.word(kind), origin) if self._on[kind] else ())
            except RaspError as error:
                self._warn(name, kind, error)
        else:
            show(titled(classic.plain_value(name, value)))

    def _warn(self, name: str, kind: str, error: RaspError) -> None:
        example = classic.word(self.examples.word(kind))
        example = example if len(example) <= _TITLE else f"{example[:_TITLE]}..."
        hint = "; ".join(filter(None, [error.hint, 'to choose another: set example "..."']))
        message = f"`{name}` fails on the running example {example}: {error.message}"
        warn(RaspError(message, error.origin, hint), self._remarks)

    def _on_word(self, name: str | None, target: Sop | Selector, word: Example, origin: Origin) -> Iterator[str]:
        """The lines for a sequence or a selector on a word. `name` is None for an application, such as `s("hi")`."""
        on = self.examples.evaluation(word)
        if isinstance(target, Selector):
            yield from self._selector(name, target.node, on)
            return
        on.require(target.node, origin)
        values = on.values(target.node)
        if self._tabular:
            yield from _table(on, [(name or "=", values)])
            yield from self.verdict(name, target.node, on, "  ")
            yield from _attention(on, target.node, origin) if name else ()
            return
        if self._full and not classic.is_constant(values):
            yield " \t Example:" if name else "\t = "
            yield from classic.full_sequence(on.tokens, values)
        else:
            lead = f" \t Example: {name}({classic.word(word)}) = " if name else "\t =  "
            yield lead + classic.short_sequence(values) + " [skipped full display: identical values]" * self._full
        yield from self.verdict(name, target.node, on, " \t ")

    def _selector(self, name: str | None, node: Node, on: Evaluation) -> Iterator[str]:
        length = len(on.tokens)
        if self._tabular:
            rows = on.grid(node, range(min(length, grids.MOST_ROWS)))[:, : grids.MOST_ROWS].tolist()
            yield from grids.side_by_side(on.tokens, [("", rows)])
        elif length > MAX_GRID:
            yield f" \t a grid of {length:,} positions is not shown: the limit is {MAX_GRID:,}"
        else:
            rows = on.grid(node).tolist()
            yield " \t Example:" if name else "\t = "
            yield from classic.selector(on.tokens, rows)


def _table(on: Evaluation, rows: list[tuple[str, list[Any]]]) -> Iterator[str]:
    shown = ((name, values[:_POSITIONS_ON_SCREEN]) for name, values in [("tokens", on.tokens), *rows])
    yield from sequence_table(shown, "  ")
    if len(on.tokens) > _POSITIONS_ON_SCREEN:
        yield paint(f"  and {counted(len(on.tokens) - _POSITIONS_ON_SCREEN, 'more position')}; :trace shows all", LABEL)


def _attention(on: Evaluation, node: Node, origin: Origin) -> Iterator[str]:
    """A grid for each attention in the statement at `origin`. Those of earlier statements were shown with them."""
    if len(on.tokens) > _ATTENTION_POSITIONS:
        return
    written = [
        (" ".join(part.origin.span.text.split()), part)
        for part in walk([node])
        if isinstance(part, Attend)
        and part.origin is not None
        and part.origin.span.source is origin.span.source
        and part.origin.span.start >= origin.span.start
    ]
    titled = [
        (text if len(text) <= _TITLE else f"{text[: _TITLE - 1]}…", on.attended(part).tolist())
        for text, part in written[:_GRIDS_ON_SCREEN]
    ]
    yield from grids.side_by_side(on.tokens, titled) if titled else ()
