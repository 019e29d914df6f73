"""A line such as `Q_a(i)`, which is a formula worth trying, and also the way a program declares the token `a`.

Declared at once, `a` would be the whole alphabet, and the running example `abab` would be gone. So lines that name only
a part of the example are shown, and their declaration waits until they look like an alphabet or a command needs one.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from rasp.alphabets import spells
from rasp.builder.names import symbol_of
from rasp.builder.operators import is_token
from rasp.builder.statements import declared_symbol
from rasp.builder.values import Selector, Sop
from rasp.errors import RaspError
from rasp.graph.graph import Graph
from rasp.graph.nodes import Apply, Const, Node, Op, walk
from rasp.shell.display.running_example import SOP, Example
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
    elif _may_be_tries(workspace, {*workspace.tried_tokens, token}, alone):
        workspace.run(formula, formula=True)
        workspace.tried_tokens[token] = name.name
        return
    _declare(workspace, name.name, text)
    if alone:
        workspace.run(f"{name.name}(i)", formula=True)


def declare_tried_tokens(workspace: Workspace, word: Example = "") -> None:
    """For a command that needs the alphabet. They were mere tries if its word or a sequence has other tokens."""
    tried = workspace.tried_tokens
    if not tried or workspace.session.alphabet() or workspace.session.declares("alphabet"):
        return
    nodes = (value.node for value in workspace.session.names.values() if isinstance(value, Sop | Selector))
    if tested_tokens(workspace.session.graph, nodes) <= tried.keys() and (not word or spells(tuple(tried), word)):
        last = list(tried.values())[-1]
        _declare(workspace, last, f"{last}(i)")
    tried.clear()


def tested_tokens(graph: Graph, roots: Iterable[Node]) -> set[str]:
    """Those that these sequences compare the input with."""
    tests = (node for node in walk(roots) if isinstance(node, Apply) and node.op in (Op.EQ, Op.NE))
    return {
        token_text(other.value)
        for test in tests
        for side, other in (test.args, test.args[::-1])
        if is_token(graph, side) and isinstance(other, Const)
    }


def _may_be_tries(workspace: Workspace, tokens: set[str], alone: bool) -> bool:
    """They are some of the running example's tokens, but not all."""
    example = workspace.examples.word()
    return (alone or SOP in workspace.examples.chosen) and tokens < set(map(token_text, example))


def _declare(workspace: Workspace, test: str, text: str) -> None:
    """Runs the text, which holds that test, after the tests that were only shown."""
    workspace.run("".join(f"{other}(i); " for other in workspace.tried_tokens.values() if other != test) + text)
    workspace.tried_tokens.clear()
    note(f"{test}(i) declares a token; the alphabet is {', '.join(map(show, workspace.examples.alphabet or ()))}")
