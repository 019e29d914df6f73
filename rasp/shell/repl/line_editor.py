"""The line editor: highlighting, history, and an Enter key that knows when a statement is complete."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import PygmentsLexer
from prompt_toolkit.styles import Style

from rasp.pictures.lexer import RaspLexer
from rasp.shell.repl.completion import Completions
from rasp.shell.repl.splitting import is_ready
from rasp.shell.repl.workspace import Workspace
from rasp.syntax.parser import bracket_balance

_INDENT = "  "
# The terminal's own colours, which its owner has made readable on its background.
_STYLE = {
    "pygments.comment": "ansibrightblack",
    "pygments.keyword": "ansimagenta",
    "pygments.literal.number": "ansicyan",
    "pygments.literal.string": "ansigreen",
    "pygments.name.builtin": "ansiblue",
    "pygments.name.decorator": "ansiyellow",
    "pygments.name.function": "bold",
    "pygments.operator.word": "ansimagenta",
}


class Editor:
    def __init__(self, workspace: Workspace) -> None:
        self._session: PromptSession[str] = PromptSession(
            ">> ",
            multiline=True,
            prompt_continuation=".. ",
            lexer=PygmentsLexer(RaspLexer),
            style=Style.from_dict(_STYLE),
            include_default_pygments_style=False,
            completer=Completions(workspace),
            complete_while_typing=False,
            history=_history(),
            key_bindings=_keys(workspace),
        )

    def read(self) -> str:
        return self._session.prompt()


class _History(FileHistory):
    def store_string(self, string: str) -> None:
        with suppress(OSError, UnicodeError):  # a full disk must not end the REPL
            super().store_string(string)


def _history() -> History:
    with suppress(OSError, RuntimeError):
        path = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "rasp", "history")
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.open("a+").close()
        return _History(path)
    return InMemoryHistory()


def _keys(workspace: Workspace) -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def _run_or_go_on(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.complete_state = None
        elif is_ready(buffer.text, workspace.lookup):
            buffer.validate_and_handle()
        else:
            _add_line(event)

    @keys.add("escape", "enter")
    def _add_line(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        depth = sum(map(bracket_balance, buffer.document.text_before_cursor.split("\n")))
        buffer.insert_text("\n" + _INDENT * depth)

    @keys.add("}")
    def _close_block(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if (before := buffer.document.current_line_before_cursor).isspace() and before.endswith(_INDENT):
            buffer.delete_before_cursor(len(_INDENT))
        buffer.insert_text("}")

    return keys
