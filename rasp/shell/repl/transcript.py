"""Turns what was typed in the REPL into a program, for `:save`.

The typed text is kept, so that its comments and functions stay. Statements that failed or only displayed something are
cut out, and the directives go on top. The result is built again, and if its sequences differ from the session's, the
graph is printed in its place.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from rasp.builder import build, loading
from rasp.builder.events import Commanded, Event, Loaded
from rasp.checker import check
from rasp.errors import RaspError, Source
from rasp.graph.built import Built
from rasp.graph.printer import print_program
from rasp.shell.display.running_example import SELECTOR, SOP, Example, kinds_in
from rasp.syntax import parse, read_source, text_source, tree
from rasp.words import show


class _Typed(NamedTuple):
    source: Source
    finished: int  # how many of its statements ran
    loads: Sequence[Loaded]


class Transcript:
    """The statements that ran, and the files that they loaded, as those were then."""

    def __init__(self) -> None:
        self._typed: list[_Typed] = []

    def add(self, source: Source, finished: int, loads: Sequence[Loaded]) -> None:
        self._typed.append(_Typed(source, finished, loads))

    def program(self, built: Built, examples: Mapping[str, Example], path: str) -> tuple[str, list[str]]:
        """The text for a file at `path`, and a warning for each way in which it differs from what was typed."""
        draft = _Draft(self._typed, path)
        if built.dialect is None and draft.dialect:
            built = replace(built, dialect=draft.dialect[0], options=frozenset(draft.dialect[1:]))
        try:
            return _checked(draft, built, examples)
        except RaspError:
            if built.dialect is None:
                raise
        text, remarks = _checked(draft, replace(built, dialect=None, options=frozenset()), examples)
        return text, [f"@dialect is left out: some definitions are not in {built.dialect}", *remarks]


class _Draft:
    """The typed text, edited to work as a file at `path`."""

    def __init__(self, typed: Sequence[_Typed], path: str) -> None:
        self.path = path
        self.remarks: dict[str, None] = {}
        self.dialect: list[str] = []  # of the loaded file that this one replaces
        reads_out = any(re.search(r"\bout\b", entry.source.text) for entry in typed)
        self._dropped = (tree.Directive, tree.Command, tree.Draw, *([] if reads_out else [tree.Show]))
        self.text = "".join(f"{text}\n" for entry in self._needed(typed) if (text := self._edited(*entry).strip()))

    def _needed(self, typed: Sequence[_Typed]) -> list[tuple[_Typed, Sequence[tree.Statement]]]:
        """Parses each entry. A `load` is left out if the same file is loaded again before anything uses its names."""
        needed: list[tuple[_Typed, Sequence[tree.Statement]]] = []
        unused: tuple[int, Loaded] | None = None
        for entry in typed:
            try:
                statements = parse(entry.source)
            except RaspError:
                continue
            if len(statements) == len(entry.loads) == 1:
                if unused and _supersedes(entry.loads[0], unused[1]):
                    del needed[unused[0]]
                unused = len(needed), entry.loads[0]
            elif not all(isinstance(part, self._dropped) for part in statements[: entry.finished]):
                unused = None
            needed.append((entry, statements))
        return needed

    def _edited(self, entry: _Typed, statements: Sequence[tree.Statement]) -> str:
        source, finished, loads = entry
        text = source.text[: statements[finished].start] if finished < len(statements) else source.text
        loaded = {event.statement: event.source for event in loads}
        for part in reversed(statements[:finished]):
            if isinstance(part, tree.Load) and (copy := self._copy(loaded[part])) is not None:
                text = f"{text[: part.start]}{copy}\n{_after(text, part)}"
            elif isinstance(part, tree.Load):
                text = self._with_path_from_here(text, part, source)
            elif isinstance(part, self._dropped):
                text = text[: part.start] + _after(text, part)
        return text

    def _copy(self, source: Source) -> str | None:
        """The text of a loaded file, if `load` would no longer find it: it has changed, or is about to be replaced."""
        if source.library:
            if os.path.basename(source.name) == os.path.basename(self.path):
                raise RaspError(
                    f"{self.path} would hide the standard library that it loads", hint="choose another name"
                )
            return None
        is_replaced = loading.identity(source) == os.path.realpath(self.path)
        if not is_replaced:
            with suppress(RaspError):
                if read_source(source.name).text == source.text:
                    return None
            remark = f"{source.name} has changed since it was loaded, or --define changed it, so what ran is copied in"
            self.remarks[remark] = None
        text = source.text
        for part in reversed(parse(source)):
            if isinstance(part, tree.Load):
                text = self._with_path_from_here(text, part, source)
            elif isinstance(part, tree.Command) and part.words == ("exit",):
                text = f"{text[: part.start]}\n{_as_comments(text[part.start :])}"
            elif isinstance(part, tree.Directive) or (not is_replaced and isinstance(part, self._dropped)):
                if is_replaced and isinstance(part, tree.Directive) and part.name == "dialect":
                    self.dialect = [text[word.start : word.end].strip("\"'") for word in part.arguments]
                text = text[: part.start] + _after(text, part)
        return text.strip()

    def _with_path_from_here(self, text: str, load: tree.Load, loader: Source) -> str:
        found, path = loading.file_named(load.path, loader), load.path
        if found and not os.path.isabs(path):
            named = found if found.endswith(path) else found.removesuffix(".rasp")
            path = _path_from(os.path.realpath(os.path.dirname(self.path)), named)
        return f"{text[: load.start]}load {show(path)}{text[load.end :]}"


def _path_from(folder: str, path: str) -> str:
    """With forward slashes, which every system reads. On Windows no relative path leads to another drive."""
    try:
        path = os.path.relpath(path, folder)
    except ValueError:
        path = os.path.abspath(path)
    return path.replace(os.sep, "/")


def _checked(draft: _Draft, built: Built, examples: Mapping[str, Example]) -> tuple[str, list[str]]:
    """The draft if it builds the session's sequences, or else the printed graph with the draft in comments."""
    text, remarks = "".join(f"{line}\n" for line in _directives(built)) + draft.text, list(draft.remarks)
    again, events = None, list[Event]()
    with suppress(RaspError):
        again = build(text_source(text, draft.path), events.append)
    if again is None or _outline(again) != _outline(built):
        text, events = f"{print_program(built)}\n# As it was typed:\n{_as_comments(draft.text)}", []
        again = build(text_source(text, draft.path))
        remarks = [
            "what was typed no longer builds the same: the sequences are written out, and the rest is in comments"
        ]
    check(again)
    if commands := "".join(_example_commands(examples, events)):
        with suppress(RaspError):  # a computed example may be too long for a file, or hold what has no spelling
            build(text_source(text + commands, draft.path))
            text += commands
    return text, remarks


def _supersedes(later: Loaded, earlier: Loaded) -> bool:
    same_file = loading.identity(later.source) == loading.identity(earlier.source)
    return same_file and {bound.name for bound in earlier.bound} <= {bound.name for bound in later.bound}


def _after(text: str, statement: tree.Statement) -> str:
    return re.sub(r"^\s*;[ \t]*", "", text[statement.end :])


def _as_comments(text: str) -> str:
    return "".join(f"# {line}".rstrip() + "\n" for line in text.rstrip().split("\n"))


def _outline(built: Built) -> str:
    """A text that is the same for two builds of the same sequences, whatever else was defined on the way."""
    return print_program(replace(built, bindings=()))


def _directives(built: Built) -> Iterator[str]:
    """The directives in force. The typed ones will not do, since in the REPL a later one replaces an earlier one."""
    last = next(reversed(list(built.sequences.values())), None)
    implied = built.output == last and not (last and last.origin.calls)
    arguments = {
        "dialect": [built.dialect, *sorted(built.options)] if built.dialect else [],
        "alphabet": list(map(show, built.alphabet or ())),
        "next": [built.next.name] if built.next else [],
        "halt": list(map(show, built.halt)),
        "max_len": [str(built.max_len)] if built.max_len else [],
        "output": [built.output.name] if built.output and not implied else [],
    }
    return (f"@{name} {', '.join(items)};" for name, items in arguments.items() if items)


def _example_commands(examples: Mapping[str, Example], events: Sequence[Event]) -> list[str]:
    """The `set example` lines that restore the running examples, unless a loaded file already sets them."""
    left: dict[str, Example] = {}
    for event in events:
        if isinstance(event, Commanded) and event.example is not None:
            left |= dict.fromkeys(kinds_in(event.words), event.example)
    wanted = {kind: _spelled(word) for kind, word in examples.items() if repr(word) != repr(left.get(kind))}
    if SOP in wanted and wanted[SOP] == wanted.get(SELECTOR):
        return [f"set example {wanted[SOP]}\n"]
    return [f"set {kind} example {word}\n" for kind, word in wanted.items()]


def _spelled(word: Example) -> str:
    return show(word) if isinstance(word, str) else f"[{', '.join(map(show, word))}]"
