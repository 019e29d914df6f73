"""Turns what was typed in the REPL into a program, for `:save`.

The typed text is kept, so that its comments and functions stay. Statements that failed or only displayed something are
cut out, and so are those that a rebuild or a reload has superseded. The directives go on top. Each draft is built
again, from the tidiest to the most literal, until one means what the session does. If none does, the graph is printed.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

from rasp.builder import Session, build, loading
from rasp.builder.events import Commanded, Event, Loaded
from rasp.builder.values import Sop, Value
from rasp.checker import check
from rasp.checker.dialects import dialect_errors
from rasp.errors import RaspError, Source
from rasp.graph.built import Built
from rasp.graph.printer import print_program
from rasp.shell.display.running_example import SELECTOR, SOP, Example, kinds_in
from rasp.shell.repl.history import History, Step
from rasp.shell.repl.rebuilding import TRAILING_COMMENT
from rasp.shell.repl.remarks import listed
from rasp.shell.repl.sameness import Shapes, same
from rasp.syntax import parse, read_source, text_source, tree
from rasp.words import show

_SILENT = (tree.Directive, tree.Command, tree.Draw)
_TRIED = "_tried"  # names a formula that a later statement reads as `out`


class _Typed(NamedTuple):
    source: Source
    formula: bool
    finished: int  # how many of its statements ran
    loads: Sequence[Loaded]


_Parsed = tuple[_Typed, Sequence[tree.Statement]]


class Transcript:
    """The statements that ran, and the files that they loaded, as those were then."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._typed: list[_Typed] = []

    def add(self, source: Source, formula: bool, finished: int, loads: Sequence[Loaded]) -> None:
        self._typed.append(_Typed(source, formula, finished, loads))

    @contextmanager
    def undone_on_failure(self) -> Iterator[None]:
        count = len(self._typed)
        try:
            yield
        except BaseException:
            del self._typed[count:]
            raise

    def program(
        self, built: Built, names: Mapping[str, Value], examples: Mapping[str, Example], path: str
    ) -> tuple[str, list[str]]:
        """The text for a file at `path`, and a warning for each way in which it differs from what was typed."""
        parsed = _parsed(self._typed)
        passing = self._history.unused(lambda step: step.is_redone or _only_shows(step))
        literal = _Draft(_without_unused_loads(parsed), path, self._history.unused(_only_shows))
        if built.dialect is None and literal.dialect:
            built = replace(built, dialect=literal.dialect[0], options=frozenset(literal.dialect[1:]))
        # The tidier drafts must give every name its value. The literal one is the best there is for the rest.
        tidy = (_faithful(_Draft(loads, path, passing), built, names) for loads in _with_one_load_each(parsed))
        file = next(filter(None, tidy), None) or _faithful(literal, built, names, only_sequences=True)
        if file and built.dialect and not _passes(file.built):
            replaced = self._history.unused(lambda step: not isinstance(step.statement, tree.Load))
            lean = (_faithful(_Draft(loads, path, replaced), built, names) for loads in _with_one_load_each(parsed))
            if found := next((other for other in lean if other and _passes(other.built)), None):
                remark = f"definitions that were replaced are left out, since some are not in {built.dialect}"
                file = found._replace(remarks=[remark, *found.remarks])
        file = file or _printed(literal, built)
        if built.dialect and not _passes(file.built):
            remark = f"@dialect is left out: some definitions are not in {built.dialect}"
            text = re.sub(r"^@dialect\b.*\n", "", file.text, count=1, flags=re.MULTILINE)
            file = _File(text, [remark, *file.remarks], replace(file.built, dialect=None), file.events)
        check(file.built)
        return _with_examples(file, examples, path), file.remarks


def _only_shows(step: Step) -> bool:
    return step.is_formula or isinstance(step.statement, tree.Show)


def _parsed(typed: Sequence[_Typed]) -> list[_Parsed]:
    parsed: list[_Parsed] = []
    for entry in typed:
        with suppress(RaspError):
            parsed.append((entry, parse(entry.source, entry.formula)))
    return parsed


def _lone_load(entry: _Typed, statements: Sequence[tree.Statement]) -> Loaded | None:
    return entry.loads[0] if len(statements) == len(entry.loads) == 1 else None


def _without_unused_loads(parsed: Sequence[_Parsed]) -> list[_Parsed]:
    """A `load` is left out if the same file is loaded again before anything uses its names."""
    needed: list[_Parsed] = []
    unused: tuple[int, Loaded] | None = None
    for entry, statements in parsed:
        if load := _lone_load(entry, statements):
            if unused and _supersedes(load, unused[1]):
                del needed[unused[0]]
            unused = len(needed), load
        elif not all(isinstance(part, _SILENT) for part in statements[: entry.finished]):
            unused = None
        needed.append((entry, statements))
    return needed


def _with_one_load_each(parsed: Sequence[_Parsed]) -> Iterator[list[_Parsed]]:
    """Each file loaded once, as it was last: first where it was first loaded, then where it was last. Then as typed."""
    files = [loading.identity(load.source) if (load := _lone_load(*item)) else None for item in parsed]
    last = {file: place for place, file in enumerate(files) if file}
    first = {file: place for place, file in reversed(list(enumerate(files))) if file}
    for kept in [first, last] if first != last else []:
        places = (last[file] if file else place for place, file in enumerate(files) if not file or kept[file] == place)
        yield [parsed[place] for place in places]
    yield _without_unused_loads(parsed)


class _Draft:
    """The typed text without the `omitted` steps, edited to work as a file at `path`."""

    def __init__(self, parsed: Sequence[_Parsed], path: str, omitted: Iterable[Step]) -> None:
        self.path = path
        self.remarks: dict[str, None] = {}
        self.dialect: list[str] = []  # of the loaded file that this one replaces
        self._omitted = {(step.source, step.statement.start): step for step in omitted}
        self.text = "".join(f"{text}\n" for item in parsed if (text := self._edited(*item).strip()))

    def _edited(self, entry: _Typed, statements: Sequence[tree.Statement]) -> str:
        source, formula, finished, loads = entry
        if formula and not finished:
            return ""
        text = source.text[: statements[finished].start] if finished < len(statements) else source.text
        loaded = {event.statement: event.source for event in loads}
        for part in reversed(statements[:finished]):
            omitted = self._omitted.get((source, part.start))
            if omitted and omitted.is_redone and (comment := TRAILING_COMMENT.match(text, part.end)):
                text = text[: part.start] + text[comment.end() :]  # the comment has moved with its statement
            elif omitted or isinstance(part, _SILENT):
                text = text[: part.start] + _after(text, part)
            elif isinstance(part, tree.Load) and (copy := self._copy(loaded[part])) is not None:
                text = f"{text[: part.start]}{copy}\n{_after(text, part)}"
            elif isinstance(part, tree.Load):
                text = self._with_path_from_here(text, part, source)
            elif formula:
                text = f"{_TRIED}(i) := {text.strip()}"
            elif isinstance(part, tree.Show) and not text[part.start].isalnum():
                text = f"{text[: part.start]}; {text[part.start :]}"  # or it would go on with the line before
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
        dropped = (*_SILENT, *([] if re.search(r"\bout\b", text) else [tree.Show]))
        for part in reversed(parse(source)):
            if isinstance(part, tree.Load):
                text = self._with_path_from_here(text, part, source)
            elif isinstance(part, tree.Command) and part.words == ("exit",):
                text = f"{text[: part.start]}\n{_as_comments(text[part.start :])}"
            elif isinstance(part, tree.Directive) or (not is_replaced and isinstance(part, dropped)):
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


class _File(NamedTuple):
    text: str
    remarks: list[str]
    built: Built
    events: list[Event]


def _faithful(draft: _Draft, built: Built, names: Mapping[str, Value], only_sequences: bool = False) -> _File | None:
    """The draft under its directives, if it builds the session's output and gives these names their values.

    With `only_sequences`, any other name that differs gets a remark.
    """
    for names_output in (False, True):
        text = "".join(f"{line}\n" for line in _directives(built, names_output)) + draft.text
        session, events, shapes = Session(draft.path, interactive=False), list[Event](), Shapes()
        try:
            session.run(text_source(text, draft.path), events.append)
            again = session.built()
        except RaspError:
            return None
        found = session.names
        lost = [name for name, value in names.items() if not same(value, found.get(name), shapes)]
        if any(not only_sequences or isinstance(names[name], Sop) for name in lost):
            return None
        if same(_ends(built), _ends(again), shapes):
            losses = [f"the file builds every sequence as it is here, but not {listed(lost)}"] if lost else []
            return _File(text, [*draft.remarks, *losses], again, events)
    return None


def _ends(built: Built) -> list[Value]:
    return [binding and [binding.name, Sop(binding.node)] for binding in (built.output, built.next)]


def _printed(draft: _Draft, built: Built) -> _File:
    text = f"{print_program(built)}\n# As it was typed:\n{_as_comments(draft.text)}"
    remark = "what was typed no longer builds the same: the sequences are written out, and the rest is in comments"
    return _File(text, [remark], build(text_source(text, draft.path)), [])


def _passes(built: Built) -> bool:
    return next(dialect_errors(built), None) is None


def _with_examples(file: _File, examples: Mapping[str, Example], path: str) -> str:
    if commands := "".join(_example_commands(examples, file.events)):
        with suppress(RaspError):  # a computed example may be too long for a file, or hold what has no spelling
            build(text_source(file.text + commands, path))
            return file.text + commands
    return file.text


def _supersedes(later: Loaded, earlier: Loaded) -> bool:
    same_file = loading.identity(later.source) == loading.identity(earlier.source)
    return same_file and {bound.name for bound in earlier.bound} <= {bound.name for bound in later.bound}


def _after(text: str, statement: tree.Statement) -> str:
    return re.sub(r"^\s*;[ \t]*", "", text[statement.end :])


def _as_comments(text: str) -> str:
    return "".join(f"# {line}".rstrip() + "\n" for line in text.rstrip().split("\n"))


def _directives(built: Built, names_output: bool) -> Iterator[str]:
    """The directives in force. The typed ones will not do, since in the REPL a later one replaces an earlier one."""
    last = next(reversed(list(built.sequences.values())), None)
    implied = not names_output and built.output == last and not (last and last.origin.calls)
    arguments = {
        "dialect": [built.dialect, *sorted(built.options)] if built.dialect else [],
        "alphabet": list(map(show, built.alphabet or ())),
        "next": [built.next.name] if built.next else [],
        "halt": list(map(show, built.halt)),
        "max_len": [str(built.max_len)] if built.max_len else [],
        "words": ["spaced"] * built.spaced,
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
