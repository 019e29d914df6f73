"""Runs a text that is no command: as a statement if it is one, and otherwise as one of the REPL's shorthands."""

from __future__ import annotations

import re
import sys

from rasp.errors import RaspError
from rasp.shell.display.terminal import note, warn
from rasp.shell.repl import shorthand
from rasp.shell.repl.token_tests import lone_token_test, run_token_test
from rasp.shell.repl.workspace import Workspace
from rasp.syntax.parser import Unfinished


def run_text(workspace: Workspace, text: str, alone: bool) -> None:
    """`alone` says that it was typed at a terminal, and not piped or pasted among other lines."""
    if shorthand.is_count(text):
        return _run_count(workspace, text, alone)
    if test := lone_token_test(workspace, text):
        return run_token_test(workspace, text, test, alone)
    if shorthand.starts_as_count(text):
        error = shorthand.formula_error(text)
        reason = error.message if error else "what it counts has no position, as in a(j)"
        if alone:
            warn(RaspError(f"this line is a comment, since it is no formula: {reason}"), sys.stdout)
        elif isinstance(error, Unfinished) and re.search(r"\(j\)", text):
            _note_comment(text, "a formula that starts with `#` takes one line, and one with `count` may take more")
    try:
        return workspace.run(text)
    except RaspError:
        if workspace.session.finished:
            raise
        word = _quoted(workspace, text)
        if word is None and not shorthand.is_meant_as_formula(text, workspace.session.names):
            raise
    if word is None:
        return _run_shorthand(workspace, text, formula=True)
    _run_shorthand(workspace, word, formula=False)
    if word.startswith("set"):
        workspace.announce_example("selector" if word.split()[1] == "selector" else "s-op")


def _run_shorthand(workspace: Workspace, text: str, formula: bool) -> None:
    workspace.run(text, formula)
    workspace.tried_tokens.clear()  # this is no file, so an earlier `Q_a(i)` was only tried


def _run_count(workspace: Workspace, text: str, alone: bool) -> None:
    """In a file that is piped or pasted, a count that cannot be built is the comment that it is when loaded."""
    try:
        _run_shorthand(workspace, text, formula=True)
    except RaspError as error:
        if alone or workspace.session.finished:
            raise
        _note_comment(text, error.message)
        workspace.run(text)


def _note_comment(text: str, reason: str) -> None:
    note(f"`{text.strip()}` is taken for a comment: {reason}")


def _quoted(workspace: Workspace, text: str) -> str | None:
    """The text with quotes around its word, if it has a bare one."""
    if not (match := shorthand.bare_word(text)):
        return None
    parts, word = match.groupdict(), match["word"]
    if name := parts.get("name") or parts.get("drawn"):
        if not shorthand.takes_a_word(name, workspace.lookup):
            return None
        if re.search(r"\b[ij]\b", word) and not workspace.spells(word):
            return None
        if parts["name"] and re.match(r"\s*i\s*(?:\)|$)", word):
            return None
        has_digits = any(character.isdigit() for character in str(workspace.examples.word()))
        if re.fullmatch(r"-?[1-9]?\d", word) and not (has_digits or workspace.spells(word)):
            return None  # `y(3)` more likely asks for a position
    # With a name in it, it is more likely an expression that went wrong, and its error should be seen.
    if any(workspace.lookup(part) is not None for part in re.findall(r"\w+", word)) and not workspace.spells(word):
        return None
    return shorthand.with_quotes(match, split=workspace.examples.alphabet is None)
