"""The REPL's definitions as a program that runs."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from rasp.builder import build
from rasp.checker import check
from rasp.errors import RaspError, Source
from rasp.graph.built import Built
from rasp.graph.printer import print_program
from rasp.syntax import parse, text_source, tree
from rasp.words import show


class Transcript:
    """The statements that ran."""

    def __init__(self) -> None:
        self._typed: list[tuple[Source, int]] = []

    def add(self, source: Source, end: int) -> None:
        """Of this source, the statements that end by `end` ran."""
        self._typed.append((source, end))

    def program(self, built: Built, path: str) -> tuple[str, list[str]]:
        """The text for a file at `path`, and what had to be given up.

        It is what was typed, provided that this still builds the same sequences: a loaded file may have changed.
        """
        try:
            return self._checked(built, path)
        except RaspError:
            if built.dialect is None:
                raise
        text, losses = self._checked(replace(built, dialect=None, options=frozenset()), path)
        return text, [f"@dialect is left out: some definitions are not in {built.dialect}", *losses]

    def _checked(self, built: Built, path: str) -> tuple[str, list[str]]:
        text = "".join(f"{line}\n" for line in (*_directives(built), *self._statements(os.path.dirname(path))))
        again = None
        with suppress(RaspError):
            again = build(text_source(text, path))
        losses = []
        if again is None or _outline(again) != _outline(built):
            text = print_program(built)
            again = build(text_source(text, path))
            losses = ["what was typed no longer builds the same, so the sequences are written out without functions"]
        check(again)
        return text, losses

    def _statements(self, folder: str) -> Iterator[str]:
        reads_out = any(re.search(r"\bout\b", source.text) for source, _ in self._typed)
        dropped = (tree.Directive, tree.Command, tree.Draw, *([] if reads_out else [tree.Show]))
        for source, end in self._typed:
            try:
                statements = parse(source)
            except RaspError:
                continue
            # The text is edited, not written anew, so that its comments stay.
            text = source.text[: next((part.start for part in statements if part.end > end), None)]
            for part in reversed([part for part in statements if part.end <= end]):
                if isinstance(part, tree.Load):
                    text = f'{text[: part.start]}load "{_seen_from(folder, part.path)}"{text[part.end :]}'
                elif isinstance(part, dropped):
                    text = text[: part.start] + re.sub(r"^\s*;[ \t]*", "", text[part.end :])
            yield from filter(None, [text.strip()])


def _outline(built: Built) -> str:
    """Equal for two builds of the same sequences, whatever was defined and dropped on the way."""
    return print_program(replace(built, bindings=()))


def _directives(built: Built) -> Iterator[str]:
    """As they stand now, since the REPL lets a later one replace an earlier one."""
    last = next(reversed(list(built.sequences.values())), None)
    implied = built.output == last and not (last and last.origin.calls)
    arguments = {
        "dialect": [built.dialect, *sorted(built.options)] if built.dialect else [],
        "alphabet": list(map(show, built.alphabet or ())),
        "next": [built.next.name] if built.next else [],
        "halt": list(map(show, built.halt)),
        "output": [built.output.name] if built.output and not implied else [],
    }
    return (f"@{name} {', '.join(items)};" for name, items in arguments.items() if items)


def _seen_from(folder: str, path: str) -> str:
    is_local = not os.path.isabs(path) and any(map(os.path.isfile, (path, f"{path}.rasp")))
    return os.path.relpath(path, os.path.realpath(folder)) if is_local else path
