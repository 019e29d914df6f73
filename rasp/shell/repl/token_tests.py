"""A line such as `Q_a(i)`, which is a formula worth trying, and also the way a program declares the token `a`.

Declared at once, `a` would be the whole alphabet, and the running example `abab` would be gone. So while the lines may
be mere tries they are only shown, and they are declared together as soon as they look like an alphabet.
"""

from __future__ import annotations

import re

from rasp.alphabets import spells
from rasp.builder.names import symbol_of
from rasp.builder.statements import declared_symbol
from rasp.errors import RaspError
from rasp.shell.display.running_example import SOP
from rasp.shell.display.terminal import note
from rasp.shell.repl.workspace import Workspace
from rasp.syntax import parse, text_source, tree
from rasp.words import show, token_text

_STARTS_A_LINE = re.compile(r"^\s*Q_", re.MULTILINE)


def lone_token_test(workspace: Workspace, text: str) -> tree.Name | None:
    try:
        statements = parse(text_source(text)) if _STARTS_A_LINE.search(text) else ()
    except RaspError:
        return None
    name = declared_symbol(statements[0]) if len(statements) == 1 else None
    return name if name and name.name not in workspace.session.names else None


def run_token_test(workspace: Workspace, text: str, name: tree.Name, alone: bool) -> None:
    token, alphabet = symbol_of(name), workspace.examples.alphabet
    formula = text[: name.end] + re.sub(r"^\s*\(\s*j", "(i", text[name.end :])
    if token in map(token_text, alphabet or ()):
        return workspace.run(formula, formula=True)
    if alphabet or workspace.session.declares("alphabet"):
        workspace.tried_tokens.clear()
    elif not _is_alphabet(workspace, {*workspace.tried_tokens, token}, alone):
        workspace.run(formula, formula=True)
        workspace.tried_tokens[token] = name.name
        return
    earlier = {tried: test for tried, test in workspace.tried_tokens.items() if tried != token}
    workspace.run("".join(f"{test}(i); " for test in earlier.values()) + text)
    workspace.tried_tokens.clear()
    note(f"{name.name}(i) declares a token; the alphabet is {', '.join(map(show, workspace.examples.alphabet or ()))}")
    if alone:
        workspace.run(f"{name.name}(i)", formula=True)


def _is_alphabet(workspace: Workspace, tokens: set[str], alone: bool) -> bool:
    example = workspace.examples.word()
    if spells(tuple(tokens), example) or not (alone or SOP in workspace.examples.chosen):
        return True
    return not tokens <= set(map(token_text, example)) and (len(tokens) > 1 or not alone)
