"""What Tab offers: names, commands, directives and paths."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from rasp.builder.directives import DIRECTIVES
from rasp.builder.loading import library_names
from rasp.shell.repl.commands import COMMANDS
from rasp.shell.repl.value_kinds import described
from rasp.shell.repl.workspace import Workspace

_KEYWORDS = "and count def draw else exists for forall if in leftmost load mean not or return rightmost sum"
_CLASSIC_COMMANDS = [
    *(f"{verb} {kind}example" for verb in ("set", "show") for kind in ("", "s-op ", "selector ")),
    *(f"{kind}examples {state}" for kind in ("", "s-op ", "selector ") for state in ("on", "off")),
    "full seq display on",
    "full seq display off",
    "exit",
    "quit",
]


class Completions(Completer):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        line = document.current_line_before_cursor.lstrip()
        if path := re.search(r'\bload\s*"([^"]*)$|^:(?:save|reload)\s+"?([^"]*)$', line):
            loading = path[1] is not None
            typed = path[1] if loading else path[2]
            paths = PathCompleter(file_filter=lambda name: os.path.isdir(name) or name.endswith((".rasp", ".cr")))
            for found in paths.get_completions(Document(typed), event):
                ending = "/" if found.display_text.endswith("/") else '"' * loading
                yield Completion(found.text + ending, display=found.display)
            yield from _matching(typed, ((f'{name}"', "standard library") for name in library_names() if loading))
        elif re.fullmatch(r":\w*", line):
            yield from _matching(line, ((f":{name}", command.purpose) for name, command in COMMANDS.items()))
        elif re.fullmatch(r"@\w*", line):
            yield from _matching(line, ((f"@{name}", "") for name in DIRECTIVES))
        elif line.count('"') % 2 == 0:
            commands = list(_matching(line, ((command, "command") for command in _CLASSIC_COMMANDS if line)))
            yield from commands
            if not (commands and " " in line):
                yield from _matching(re.split(r"\W", line)[-1], self._names(keywords=not line.startswith(":")))

    def _names(self, keywords: bool) -> Iterable[tuple[str, str]]:
        session = self._workspace.session
        own = session.names
        values = own | {name: value for name, value in session.predefined.items() if name not in own}
        names = {name: described(value) for name, value in values.items()}
        tests = (f"Q_{token}" for token in self._workspace.examples.alphabet or ())
        names |= {test: "token test" for test in tests if test.isidentifier() and test not in names}
        return (names | {word: "" for word in _KEYWORDS.split() if keywords and word not in names}).items()


def _matching(typed: str, choices: Iterable[tuple[str, str]]) -> Iterator[Completion]:
    for choice, meaning in choices:
        if choice.startswith(typed):
            yield Completion(choice, -len(typed), display=choice.removesuffix('"'), display_meta=meaning)
